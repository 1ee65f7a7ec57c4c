import { canonicalJson } from "../../lib/json.js";
import { isObject, show, textOf } from "./json.js";
import { isComputed, minorOf, resolve, type Scope } from "./values.js";

type Test = (actual: unknown, argument: unknown, scope: Scope) => boolean;

function fits(actual: unknown, pattern: unknown, scope: Scope): boolean {
  return mismatch(actual, pattern, scope) === undefined;
}

/** Counts, amounts and times all have an order. Anything else compares false. */
function rank(value: unknown, { currency }: Scope): number {
  if (typeof value === "number") return value;
  return minorOf(value, currency) ?? Date.parse(textOf(value));
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

const TESTS: Record<string, Test> = {
  $present: (actual, wanted) => (actual !== undefined) === wanted,
  $not: (actual, pattern, scope) => !fits(actual, pattern, scope),
  $any: (actual, patterns, scope) => itemsOf(patterns).some((one) => fits(actual, one, scope)),
  $at_most: (actual, most, scope) => rank(actual, scope) <= rank(resolve(most, scope), scope),
  $at_least: (actual, least, scope) => rank(actual, scope) >= rank(resolve(least, scope), scope),
  $matches: (actual, source) =>
    typeof actual === "string" && new RegExp(String(source), "i").test(actual),
  $some: (actual, pattern, scope) => itemsOf(actual).some((item) => fits(item, pattern, scope)),
  $every: (actual, pattern, scope) =>
    Array.isArray(actual) && actual.every((item) => fits(item, pattern, scope)),
  $one: (actual, pattern, scope) =>
    itemsOf(actual).filter((item) => fits(item, pattern, scope)).length === 1,
  $includes: (actual, wanted, scope) =>
    itemsOf(wanted).every((item) => itemsOf(actual).some((each) => fits(each, item, scope))),
};

/** Each completes "should be …". */
const WORDS: Record<string, string> = {
  $not: "other than",
  $any: "one of",
  $at_most: "at most",
  $at_least: "at least",
  $matches: "text that matches",
  $some: "a list with an item like",
  $every: "a list with every item like",
  $one: "a list with exactly one item like",
  $includes: "a list that includes",
};

function inWords(test: string, argument: unknown): string {
  if (test === "$present") return argument ? "present" : "absent";
  return `${WORDS[test]} ${show(argument)}`;
}

/** How the value departs from the pattern, if it does. An object's pattern names only what matters. */
export function mismatch(
  actual: unknown,
  pattern: unknown,
  scope: Scope,
  path = "",
): string | undefined {
  const fault = (wanted: string): string =>
    `${path || "the answer"} is ${show(actual)}, and should be ${wanted}`;
  const inside = (key: string | number, member: unknown): string | undefined =>
    mismatch(
      (actual as Record<string, unknown> | null | undefined)?.[key],
      member,
      scope,
      path ? `${path}.${key}` : String(key),
    );

  if (Array.isArray(pattern)) {
    if (!Array.isArray(actual) || actual.length !== pattern.length)
      return fault(`a list of ${pattern.length}`);
    return pattern.map((member, index) => inside(index, member)).find(Boolean);
  }
  if (!isObject(pattern) || isComputed(pattern)) {
    const wanted = resolve(pattern, scope);
    if (canonicalJson(actual) === canonicalJson(wanted)) return undefined;
    return firstDifference(actual, wanted, path);
  }
  for (const [key, member] of Object.entries(pattern)) {
    if (!key.startsWith("$")) {
      const found = inside(key, member);
      if (found) return found;
      continue;
    }
    const test = TESTS[key];
    if (!test) throw new TypeError(`${key} is no test of the case format`);
    if (!test(actual, member, scope)) return fault(inWords(key, resolve(member, scope)));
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
