// The small language of the case files, which conformance/README.md describes: `$references` and
// functions in values, and patterns that a response must match.
import { canonicalJson } from "../../lib/json.js";
import { SECOND } from "../../lib/time.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import { NotCheckedError } from "./exchange.js";
import { at, isObject, minorOf, show, textOf } from "./json.js";

/** What the references in one run of a case stand for. */
export interface Scope {
  readonly currency: string;
  readonly variables: Record<string, unknown>;
  /** The UUIDs that `$id.name` has stood for so far. */
  readonly ids: Map<string, string>;
}

interface Matcher {
  /** Completes "should be …", and is followed by the argument. */
  readonly wording?: string;
  test(actual: unknown, argument: unknown, scope: Scope): boolean;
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

const MATCHERS: Record<string, Matcher> = {
  $present: { test: (actual, wanted) => (actual !== undefined) === wanted },
  $not: { wording: "other than", test: (actual, pattern, scope) => !fits(actual, pattern, scope) },
  $any: {
    wording: "one of",
    test: (actual, patterns, scope) => itemsOf(patterns).some((one) => fits(actual, one, scope)),
  },
  $at_most: {
    wording: "at most",
    test: (actual, most, scope) => rank(actual, scope) <= rank(resolve(most, scope), scope),
  },
  $at_least: {
    wording: "at least",
    test: (actual, least, scope) => rank(actual, scope) >= rank(resolve(least, scope), scope),
  },
  $matches: {
    wording: "text that matches",
    test: (actual, source) => typeof actual === "string" && RegExp(`${source}`, "i").test(actual),
  },
  $contains: {
    wording: "text that contains",
    test: (actual, part, scope) =>
      typeof actual === "string" && actual.includes(`${resolve(part, scope)}`),
  },
  $some: {
    wording: "a list with an item like",
    test: (actual, pattern, scope) => itemsOf(actual).some((item) => fits(item, pattern, scope)),
  },
  $every: {
    wording: "a list with every item like",
    test: (actual, pattern, scope) =>
      Array.isArray(actual) && actual.every((item) => fits(item, pattern, scope)),
  },
  $one: {
    wording: "a list with exactly one item like",
    test: (actual, pattern, scope) =>
      itemsOf(actual).filter((item) => fits(item, pattern, scope)).length === 1,
  },
  $includes: {
    wording: "a list that includes",
    test: (actual, patterns, scope) =>
      itemsOf(patterns).every((one) => itemsOf(actual).some((item) => fits(item, one, scope))),
  },
};

/** A value from a case file, with each `$reference` and function replaced. */
export function resolve(value: unknown, scope: Scope): unknown {
  if (typeof value === "string" && value.startsWith("$")) {
    const found = lookUp(value.slice(1), scope);
    if (found === undefined) throw new NotCheckedError(`an earlier answer that gives ${value}`);
    return found;
  }
  if (Array.isArray(value)) return value.map((item) => resolve(item, scope));
  if (!isObject(value)) return value;
  const [name = ""] = Object.keys(value);
  const compute = name.startsWith("$") ? FUNCTIONS[name] : undefined;
  if (compute) return compute(resolve(value[name], scope) as unknown[], scope);
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, resolve(member, scope)]),
  );
}

/** Says how the value differs from the pattern, if it does. Members that it omits are ignored. */
export function mismatch(
  actual: unknown,
  pattern: unknown,
  scope: Scope,
  path = "",
): string | undefined {
  const shouldBe = (wanted: string): string =>
    `${path || "the answer"} is ${show(actual)}, and should be ${wanted}`;
  const mismatchAt = (key: string | number, member: unknown): string | undefined => {
    const value = (actual as Record<string, unknown> | null | undefined)?.[key];
    return mismatch(value, member, scope, path ? `${path}.${key}` : String(key));
  };

  if (Array.isArray(pattern)) {
    if (!Array.isArray(actual) || actual.length !== pattern.length)
      return shouldBe(`a list of ${pattern.length}`);
    return pattern.map((member, index) => mismatchAt(index, member)).find(Boolean);
  }
  if (!isObject(pattern) || Object.keys(pattern).some((key) => Object.hasOwn(FUNCTIONS, key))) {
    const wanted = resolve(pattern, scope);
    if (canonicalJson(actual) === canonicalJson(wanted)) return undefined;
    return firstDifference(actual, wanted, path);
  }
  for (const [key, member] of Object.entries(pattern)) {
    if (!key.startsWith("$")) {
      const found = mismatchAt(key, member);
      if (found) return found;
      continue;
    }
    const matcher = MATCHERS[key];
    if (!matcher) throw new TypeError(`${key} is no test of the case format`);
    if (matcher.test(actual, member, scope)) continue;
    if (key === "$present") return shouldBe(member ? "present" : "absent");
    return shouldBe(`${matcher.wording} ${show(resolve(member, scope))}`);
  }
  return undefined;
}

function firstDifference(actual: unknown, wanted: unknown, path: string): string {
  if (typeof actual === "object" && actual && typeof wanted === "object" && wanted) {
    const [ours, theirs] = [new Map(Object.entries(wanted)), new Map(Object.entries(actual))];
    const key = [...ours.keys(), ...theirs.keys()].find(
      (name) => canonicalJson(ours.get(name)) !== canonicalJson(theirs.get(name)),
    );
    if (key !== undefined) return firstDifference(theirs.get(key), ours.get(key), `${path}.${key}`);
  }
  return `${path} is ${show(actual)}, and should be ${show(wanted)}`;
}

function fits(actual: unknown, pattern: unknown, scope: Scope): boolean {
  return mismatch(actual, pattern, scope) === undefined;
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A count, an amount or a time as a number. Anything else is NaN, which fails every comparison. */
function rank(value: unknown, { currency }: Scope): number {
  if (typeof value === "number") return value;
  return minorOf(value, currency) ?? Date.parse(textOf(value));
}

function lookUp(path: string, { variables, ids }: Scope): unknown {
  if (path === "new_id") return crypto.randomUUID();
  if (!path.startsWith("id.")) return at(variables, path);
  if (!ids.has(path)) ids.set(path, crypto.randomUUID());
  return ids.get(path);
}

function amount(value: unknown, { currency }: Scope): Minor {
  const minor = minorOf(value, currency);
  if (minor !== undefined) return minor;
  throw new NotCheckedError(`an amount in ${currency}, not ${show(value)}`);
}

function money(minor: Minor, { currency }: Scope): string {
  if (!Number.isSafeInteger(minor)) throw new NotCheckedError("a cheaper product");
  return formatMoney(Math.max(0, minor), currency);
}
