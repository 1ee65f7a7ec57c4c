// Says what a zod schema takes, in the words of its own error messages wherever it has them.
import type { z } from "zod";
import { code, either, sentences, table } from "./markdown.js";

// biome-ignore lint/suspicious/noExplicitAny: each kind of schema and check has keys of its own
type Definition = Record<string, any>;

const definitionOf = (schema: z.core.$ZodType | z.core.$ZodCheck): Definition => schema._zod.def;

/** A schema and all that it wraps or pipes, in the order in which a value meets them. */
function layersOf(schema: z.ZodType): z.ZodType[] {
  const { innerType, in: first, out: last } = definitionOf(schema);
  return [schema, ...[innerType, first, last].filter(Boolean).flatMap(layersOf)];
}

/** The layer that decides what is taken. */
function coreOf(schema: z.ZodType): z.ZodType {
  const wrappers = /optional|default|prefault|nullable|pipe|transform/;
  return layersOf(schema).findLast(({ type }) => !wrappers.test(type)) ?? schema;
}

/** The schema of the value itself, or of each item if it is a list. */
export function itemOf(schema: z.ZodType): z.ZodType {
  const core = coreOf(schema);
  return core.type === "array" ? itemOf(definitionOf(core).element) : core;
}

/** Of a plain union, the first choice's. An object that takes any key, such as a JWK, lists none. */
export function keysOf(schema: z.ZodType): [string, z.ZodType][] {
  const { shape = {}, catchall, options, discriminator } = definitionOf(itemOf(schema));
  if (options && !discriminator) return keysOf(options[0]);
  return catchall?.type === "unknown" ? [] : Object.entries(shape);
}

export function descriptionOf(schema: z.ZodType): string | undefined {
  return layersOf(schema).find(({ description }) => description)?.description;
}

export function defaultOf(schema: z.ZodType): string {
  if (!schema.safeParse(undefined).success) return "required";
  const values = layersOf(schema).map((layer) => definitionOf(layer).defaultValue);
  const value = values.find((each) => each !== undefined);
  const isEmpty = typeof value === "object" && Object.keys(value).length === 0;
  if (value === undefined || isEmpty) return "";
  return code(Array.isArray(value) ? `[${value.join(", ")}]` : value);
}

function messageOf(definition: Definition): string {
  return definition.error?.({ input: null }) ?? "";
}

function checksOf(schema: z.ZodType): Definition[] {
  return (definitionOf(schema).checks ?? []).map(definitionOf);
}

export function takes(schema: z.ZodType): string {
  const kind = kindOf(coreOf(schema));
  const rules = layersOf(schema)
    .flatMap(checksOf)
    .filter(({ check, path }) => check === "custom" && !path)
    .map(messageOf)
    .filter((message) => /^(must|may|needs) /.test(message) && !message.endsWith(kind));
  return [kind, ...rules.map((rule) => `it ${rule}`)].join("; ");
}

function kindOf(schema: z.ZodType): string {
  const definition = definitionOf(schema);
  const { type, element, options, values, entries, valueType } = definition;
  const checks = checksOf(schema);
  if (type === "enum" || type === "literal")
    return either((values ?? Object.keys(entries)).map(code));
  if (type === "boolean") return "`true` or `false`";
  if (type === "object") return keysOf(schema).length > 0 ? "keys of its own" : "an object";
  if (type === "record") return `named entries, each ${takes(valueType)}`;
  if (type === "array") {
    const each = keysOf(schema).length > 0 ? "" : `, each ${takes(element)}`;
    return `a list${range(checks, " of ")}${each}`;
  }
  const [, said] =
    [definition, ...checks.filter(({ format }) => format)]
      .map((each) => /^must be (.*)/.exec(messageOf(each)))
      .find(Boolean) ?? [];
  if (said) return said;
  if (type === "union") return either([...new Set<string>(options.map(takes))]);
  if (type === "number") {
    const isWhole = [definition, ...checks].some(({ format }) => format === "safeint");
    return `${isWhole ? "a whole number" : "a number"}${range(checks, ", ")}`;
  }
  if (definition.format === "datetime") return "a time with its zone";
  return type === "string" ? `text${range(checks, " of ", " characters")}` : "any JSON";
}

function range(checks: readonly Definition[], before: string, after = ""): string {
  const [least, most] = [/min_length|greater_than/, /max_length|less_than/].map((kind) => {
    const { minimum, maximum, value } = checks.findLast(({ check }) => kind.test(check)) ?? {};
    return (minimum ?? maximum ?? value)?.toLocaleString("en");
  });
  if (!most) return least ? `${before}${least} or more${after}` : "";
  return `${before}${least ?? "up"} to ${most}${after}`;
}

/** The fields of a message, with those of the objects in it. */
export function fieldsTable(heading: string, schema: z.ZodType): string {
  const rowsOf = (parent: z.ZodType, prefix: string): string[][] =>
    keysOf(parent).flatMap(([name, field]) => [
      [code(prefix + name), takes(field), defaultOf(field), sentences(descriptionOf(field))],
      ...rowsOf(field, `${prefix}${name}${coreOf(field).type === "array" ? "[]" : ""}.`),
    ]);
  return table([heading, "Takes", "Default", "Meaning"], rowsOf(schema, ""));
}
