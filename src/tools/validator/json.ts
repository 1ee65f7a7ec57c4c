// Reads JSON of any shape without throwing, since the store under test may send anything.
import { isCurrency, type Minor, parseMoney } from "../../protocol/money.js";

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a dotted path such as `lines.0.sku`. */
export function at(value: unknown, path: string): unknown {
  let found = value;
  for (const key of path.split(".")) {
    if (typeof found !== "object" || found === null || !Object.hasOwn(found, key)) return undefined;
    found = (found as Record<string, unknown>)[key];
  }
  return found;
}

/** A string or a number as text. `String` would throw on JSON such as `{"toString": 1}`. */
export function textOf(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

/** An amount such as `"12.50"` in minor units, or undefined if the value is not one. */
export function minorOf(value: unknown, currency: string): Minor | undefined {
  if (typeof value !== "string" || !isCurrency(currency)) return undefined;
  const parsed = parseMoney(value, currency);
  return "amount" in parsed ? parsed.amount : undefined;
}

/** A value as a failure's message quotes it. */
export function show(value: unknown): string {
  return value === undefined ? "absent" : truncate(JSON.stringify(value), 200);
}

export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
