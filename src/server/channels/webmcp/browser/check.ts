import type { InputSchema } from "../settings.js";

export interface Fault {
  readonly field: string;
  readonly message: string;
}

function isOfType(value: unknown, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  return (Array.isArray(value) ? "array" : value === null ? "null" : typeof value) === type;
}

/** Browsers do not hold a tool's input to its schema. */
export function faultsOf(input: unknown, { properties = {}, required = [] }: InputSchema): Fault[] {
  if (!isOfType(input, "object")) return [{ field: "input", message: "must be an object" }];
  const fields = input as Record<string, unknown>;
  return Object.entries(properties).flatMap(([field, schema]) => {
    const value = fields[field];
    const type = typeof schema === "object" ? schema.type : undefined;
    if (value === undefined) {
      return required.includes(field) ? [{ field, message: "is required" }] : [];
    }
    if (typeof type === "string" && !isOfType(value, type)) {
      return [{ field, message: `must be of type ${type}` }];
    }
    // It becomes part of a path, where ".." would lead to another route.
    if (field === "offer_id" && !/^[\w-]{1,128}$/.test(String(value))) {
      return [{ field, message: "must be the offer_id of an Offer" }];
    }
    return [];
  });
}
