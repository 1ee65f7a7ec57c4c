// Reads a tool's arguments as hosts and models really send them. Whatever it cannot mend is left
// for the tool's own checks to refuse. It imports nothing, because a page's script bundles it.

/** The part of JSON Schema that it goes by. */
interface Schema {
  readonly type?: string | readonly string[];
  readonly anyOf?: readonly Schema[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  readonly items?: Schema;
  readonly minItems?: number;
}

/**
 * Drops optional arguments that stand for "none", reads JSON that was sent as text, and takes a
 * whole number for the text of its digits. It goes no deeper than the schema does.
 */
export function mendArguments(input: unknown, jsonSchema: object): unknown {
  return mend(input === undefined || input === null || input === "" ? {} : input, jsonSchema);
}

function mend(sent: unknown, schema: Schema): unknown {
  const value = asType(sent, typesOf(schema));
  const { items, properties, required = [] } = schema;
  if (Array.isArray(value)) return items ? value.map((item) => mend(item, items)) : value;
  if (!properties || typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).flatMap(([name, given]) => {
    const property = Object.hasOwn(properties, name) ? properties[name] : undefined;
    if (!property) return [[name, given]];
    const mended = mend(given, property);
    return isUnset(mended, property) && !required.includes(name) ? [] : [[name, mended]];
  });
  return Object.fromEntries(entries);
}

function typesOf({ type = [], anyOf = [] }: Schema): string[] {
  return [type, ...anyOf.map(typesOf)].flat();
}

function asType(value: unknown, types: readonly string[]): unknown {
  if (types.length === 0) return value;
  if (Number.isSafeInteger(value) && types.every((type) => type === "string")) return String(value);
  // Where text is allowed it is never parsed: the SKU "007" and the query "null" mean themselves.
  if (typeof value !== "string" || types.includes("string")) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/** An empty list counts only where the schema does not allow one, and so gives it no meaning. */
function isUnset(value: unknown, { minItems = 0 }: Schema): boolean {
  return (
    value === null || value === "" || (Array.isArray(value) && value.length === 0 && minItems > 0)
  );
}
