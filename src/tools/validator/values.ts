import { SECOND } from "../../lib/time.js";
import { formatMoney, type Minor, parseMoney } from "../../protocol/money.js";
import { Unchecked } from "./exchange.js";
import { at, isObject, mapValues, show, textOf } from "./json.js";

/** What the references in one run of a case stand for. */
export interface Scope {
  readonly currency: string;
  readonly names: Record<string, unknown>;
  readonly ids: Map<string, string>;
}

export function minorOf(value: unknown, currency: string): Minor | undefined {
  if (typeof value !== "string") return undefined;
  const parsed = parseMoney(value, currency);
  return "amount" in parsed ? parsed.amount : undefined;
}

function amount(value: unknown, { currency }: Scope): Minor {
  const minor = minorOf(value, currency);
  if (minor === undefined) throw new Unchecked(`an amount in ${currency}, not ${show(value)}`);
  return minor;
}

function money(minor: Minor, { currency }: Scope): string {
  if (!Number.isSafeInteger(minor)) throw new Unchecked("a cheaper product");
  return formatMoney(Math.max(0, minor), currency);
}

const FUNCTIONS: Record<string, (args: unknown[], scope: Scope) => unknown> = {
  $percent: ([of, percent], scope) =>
    money(Math.floor((amount(of, scope) * Number(percent)) / 100), scope),
  $minus: ([a, b], scope) =>
    typeof a === "number" ? a - Number(b) : money(amount(a, scope) - amount(b, scope), scope),
  $before: ([time, seconds]) =>
    new Date(Date.parse(textOf(time)) - Number(seconds) * SECOND).toJSON(),
  $number: ([text]) => Number(textOf(text)),
  $repeat: ([value, count]) =>
    typeof value === "string" ? value.repeat(Number(count)) : Array(Number(count)).fill(value),
  $mistyped: ([code]) => ` ${[...textOf(code).toLowerCase().replaceAll("-", "")].join(" ")}-`,
};

function lookUp(path: string, { names, ids }: Scope): unknown {
  if (path === "new_id") return crypto.randomUUID();
  if (!path.startsWith("id.")) return at(names, path);
  if (!ids.has(path)) ids.set(path, crypto.randomUUID());
  return ids.get(path);
}

/** A value of a case with each `$reference` and function replaced. */
export function resolve(value: unknown, scope: Scope): unknown {
  if (typeof value === "string" && value.startsWith("$")) {
    const found = lookUp(value.slice(1), scope);
    if (found === undefined) throw new Unchecked(`an earlier answer that gives ${value}`);
    return found;
  }
  if (Array.isArray(value)) return value.map((item) => resolve(item, scope));
  if (!isObject(value)) return value;
  const [name = ""] = Object.keys(value);
  const compute = name.startsWith("$") ? FUNCTIONS[name] : undefined;
  if (compute) return compute(resolve(value[name], scope) as unknown[], scope);
  return mapValues(value, (member) => resolve(member, scope));
}

export function isComputed(value: Record<string, unknown>): boolean {
  return Object.keys(value).some((key) => Object.hasOwn(FUNCTIONS, key));
}
