// Compares and merges policies as they are written, key by key. It knows only which lists have
// entries that keep their identity when they move, so a new key needs nothing here.

import { canonicalJson, isSameJson } from "../../lib/json.js";

export type Written = Readonly<Record<string, unknown>>;

export const LISTS = ["rules", "perks", "payment_terms"] as const;
export type ListName = (typeof LISTS)[number];

export interface Difference {
  readonly part: "policy" | ListName | "products" | "store" | "identity";
  /** A rule's name, a product's SKU, or the code of a perk or of payment terms. */
  readonly name?: string;
  /** Such as `when.from`. An entry that comes, goes or moves has a `position`, from 1. */
  readonly key: string;
  readonly from?: unknown;
  readonly to?: unknown;
}

export function isWritten(value: unknown): value is Written {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function entriesOf(policy: Written, list: ListName): readonly Written[] {
  const entries = policy[list];
  return Array.isArray(entries) ? entries.filter(isWritten) : [];
}

export function nameOf(entry: Written, index: number): string {
  return String(entry.name ?? entry.code ?? `rule ${index + 1}`);
}

export function policyDifferences(before: Written, after: Written): Difference[] {
  const general = ({ rules, perks, payment_terms, ...rest }: Written): Written => rest;
  return [
    ...keyDifferences({ part: "policy" }, general(before), general(after)),
    ...LISTS.flatMap((list) =>
      listDifferences(list, byIdentity(before, list), byIdentity(after, list)),
    ),
  ];
}

export function keyDifferences(
  owner: Pick<Difference, "part" | "name">,
  before: Written = {},
  after: Written = {},
  prefix = "",
): Difference[] {
  return keysOf(before, after).flatMap((key) => {
    const [from, to] = [before[key], after[key]];
    if ((from === undefined || isWritten(from)) && (to === undefined || isWritten(to)))
      return keyDifferences(owner, from, to, `${prefix}${key}.`);
    return isSameJson(from, to) ? [] : [{ ...owner, key: prefix + key, from, to }];
  });
}

function listDifferences(part: ListName, before: Entries, after: Entries): Difference[] {
  const [was, is] = [[...before.keys()], [...after.keys()]];
  const [keptWas, keptIs] = [was.filter((id) => after.has(id)), is.filter((id) => before.has(id))];
  return [...new Set([...is, ...was])].flatMap((id) => {
    const [from, to] = [was, is].map((ids) => ids.indexOf(id) + 1 || undefined);
    const name = nameOf(after.get(id) ?? before.get(id) ?? {}, (to ?? from ?? 1) - 1);
    const hasMoved = !from || !to || keptWas.indexOf(id) !== keptIs.indexOf(id);
    const settings = (entries: Entries): Written => ({
      ...entries.get(id),
      name: undefined,
      code: undefined,
    });
    return [
      ...(hasMoved && from !== to ? [{ part, name, key: "position", from, to }] : []),
      ...keyDifferences({ part, name }, settings(before), settings(after)),
    ];
  });
}

/** Makes in `theirs` the changes that lead from `base` to `mine`. Where both changed a key, mine stands. */
export function mergePolicies(base: Written, mine: Written, theirs: Written): Written {
  const lists = LISTS.map((list) => {
    const [was, is, other] = [
      byIdentity(base, list),
      byIdentity(mine, list),
      byIdentity(theirs, list),
    ];
    const entries = mergeOrder([...was.keys()], [...is.keys()], [...other.keys()]);
    const merged = [...new Set([...entries, ...is.keys()])].flatMap(
      (id) => mergeValues(was.get(id), is.get(id), other.get(id)) ?? [],
    );
    return [list, merged.length > 0 ? merged : undefined];
  });
  return { ...(mergeValues(base, mine, theirs) as Written), ...Object.fromEntries(lists) };
}

function mergeValues(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (isSameJson(base, mine)) return theirs;
  if (!isWritten(mine) || !isWritten(theirs)) return mine;
  const was = isWritten(base) ? base : {};
  const keys = keysOf(theirs, mine);
  return Object.fromEntries(
    keys.map((key) => [key, mergeValues(was[key], mine[key], theirs[key])]),
  );
}

/** The order of whoever reordered, with each of the other's entries after the one that it followed. */
function mergeOrder(base: string[], mine: string[], theirs: string[]): string[] {
  const among = (ids: string[], others: string[]): string[] =>
    ids.filter((id) => others.includes(id));
  const [first, second] = isSameJson(among(base, mine), among(mine, base))
    ? [theirs, mine]
    : [mine, theirs];
  const order = [...first];
  for (const [index, id] of second.entries())
    if (!order.includes(id)) order.splice(order.indexOf(second[index - 1] ?? "") + 1, 0, id);
  return order;
}

type Entries = ReadonlyMap<string, Written>;

/** A rule that has no name is known by its conditions. */
function byIdentity(policy: Written, list: ListName): Entries {
  const entries = new Map<string, Written>();
  for (const entry of entriesOf(policy, list)) {
    const id = canonicalJson(entry.name ?? entry.code ?? entry.when ?? {});
    entries.set(entries.has(id) ? id + entries.size : id, entry);
  }
  return entries;
}

function keysOf(a: Written, b: Written): string[] {
  return [...new Set([...Object.keys(a), ...Object.keys(b)])];
}
