// Compares how low a product's price can go before and after a change, for every request that could
// be made from now on. Requests are not tried one by one. A request falls under one rule before the
// change and one after it, so it is enough to find the pairs of rules that can meet in this way.

import { type Conditions, type Policy, RANGES, type Rule, type Tier } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { memoize } from "../../lib/memoize.js";
import type { Instant } from "../../lib/time.js";
import { isWithin } from "../../protocol/labels.js";
import type { Minor } from "../../protocol/money.js";
import type { Product } from "../catalog/catalog.js";
import { ownLimitsOver } from "../catalog/own-limits.js";
import { includedTax, limitsOf, priceToCover } from "../pricing/limits.js";
import { covers } from "../pricing/policy-table.js";
import {
  EXCLUDED,
  exclusionTest,
  foldBrand,
  foldTag,
  type LineSettings,
  quantityBands,
  settingsUnder,
  tiersUnder,
} from "../pricing/rules.js";
import { type Danger, isCutByMoreThan, isTakenAway, THRESHOLDS } from "./changes.js";

const CACHED_SELECTIONS = 10_000;

type Terms = Pick<Config, "store" | "policy" | "ownLimits">;

/** The settings that some request gets before the change, and after it. */
export interface SettingsChange {
  readonly before: LineSettings;
  readonly after: LineSettings;
  readonly startsAt?: Instant;
  /** The age that the stock must have reached. */
  readonly stockAge?: number;
}

/** When the outcome begins for the product, if not at once. */
function startOf(
  outcome: SettingsChange,
  { stockedAt }: Product,
  now: Instant,
): Instant | undefined {
  const { startsAt = now, stockAge } = outcome;
  const oldAt = stockAge === undefined || stockedAt === undefined ? now : stockedAt + stockAge;
  const start = Math.max(startsAt, oldAt);
  return start > now ? start : undefined;
}

export interface LimitComparison {
  outcomes(before: Product, after: Product): readonly SettingsChange[];
  lowestPrices(
    before: Product,
    after: Product,
    outcome: SettingsChange,
  ): { from: Minor; to: Minor };
  startsAt(product: Product, outcome: SettingsChange): Instant | undefined;
  /** At most one for each cause. Both products must have the same regular price. */
  dangers(before: Product, after: Product, outcomes?: readonly SettingsChange[]): Danger[];
}

/** One way for a product to be priced, in the policy's order. The last has no conditions. */
interface Branch {
  readonly when: Conditions;
  readonly tiers: readonly Tier[];
  settingsAt(quantity: number): LineSettings;
}

export function compareLimits(before: Terms, after: Terms, now: Instant): LimitComparison {
  const [earlier, later] = [branchFinder(before.policy, now), branchFinder(after.policy, now)];
  const [taxBefore, taxAfter] = [includedTax(before.store), includedTax(after.store)];
  const [ownBefore, ownAfter] = [ownLimitsOver(before), ownLimitsOver(after)];
  // Most products share their rules with many others, so each selection is worked out once.
  const outcomesOf = memoize(CACHED_SELECTIONS, (selections: string) => {
    const [was = "", is = ""] = selections.split("|");
    return distinct(outcomesBetween(earlier.branches(was), later.branches(is), now));
  });
  const outcomes: LimitComparison["outcomes"] = (was, is) =>
    outcomesOf(`${earlier.selectionOf(was)}|${later.selectionOf(is)}`);

  return {
    outcomes,
    lowestPrices: (was, is, outcome) => ({
      from: lowestPrice(ownBefore(was), outcome.before, taxBefore),
      to: lowestPrice(ownAfter(is), outcome.after, taxAfter),
    }),
    startsAt: (product, outcome) => startOf(outcome, product, now),
    dangers(served, proposed, among = outcomes(served, proposed)) {
      const [was, is] = [ownBefore(served), ownAfter(proposed)];
      const found: Danger[] = [];
      for (const outcome of among) {
        const from = lowestPrice(was, outcome.before, taxBefore);
        const to = lowestPrice(is, outcome.after, taxAfter);
        const isAtLoss = setsCostAside(outcome) && to < priceToCover(is.cost ?? 0, taxAfter);
        const cause = isAtLoss ? "below_cost" : causeOf(outcome, from, to);
        if (!cause || found.some((danger) => danger.cause === cause)) continue;
        const startsAt = startOf(outcome, is, now);
        found.push({ cause, from, to, startsAt, rule: outcome.after.rule });
      }
      return found;
    },
  };
}

/** At the regular price, because a sale that hides a low limit will end. */
function lowestPrice(product: Product, settings: LineSettings, tax: number): Minor {
  const limit = settings.excluded ? undefined : limitsOf(product, settings, tax).limit;
  return Math.min(product.price, limit ?? product.price);
}

export function setsCostAside({ before, after }: SettingsChange): boolean {
  return !!after.belowCost && !before.belowCost;
}

function causeOf(
  { before, after }: SettingsChange,
  from: Minor,
  to: Minor,
): Danger["cause"] | undefined {
  if (after.excluded) return undefined;
  if (before.excluded) return "exclusion";
  if (isTakenAway(before.minMargin, after.minMargin)) return "margin";
  return isCutByMoreThan(THRESHOLDS.lowestPrice, from, to) ? "lowest_price" : undefined;
}

interface BranchFinder {
  /** Names the rules that pick the product by its SKU, tags or brand. */
  selectionOf(product: Product): string;
  branches(selection: string): Branch[];
}

function branchFinder(policy: Policy, now: Instant): BranchFinder {
  const isExcluded = exclusionTest(policy);
  const bySku = indexRules(policy, ({ skus }) => skus);
  const byTag = indexRules(policy, ({ tags }) => tags?.map(foldTag));
  const byBrand = indexRules(policy, ({ brands }) => brands?.map(foldBrand));
  const namesBrands = byBrand.size > 0 || policy.exclude.brands !== undefined;

  function select(product: Product): string {
    if (isExcluded(product, now)) return "excluded";
    const { sku, shopSku } = product;
    const named = (bySku.get(sku) ?? []).concat((shopSku && bySku.get(shopSku)) || []);
    const tags = byTag.size > 0 ? (product.tags ?? []) : [];
    const tagged = tags.flatMap((tag) => byTag.get(foldTag(tag)) ?? []);
    const branded = byBrand.get(foldBrand(product.brand ?? "")) ?? [];
    const fits = (index: number): boolean => {
      const { skus, tags, brands } = policy.rules[index]?.when ?? {};
      return (
        (!skus || named.includes(index)) &&
        (!tags || tagged.includes(index)) &&
        (!brands || branded.includes(index))
      );
    };
    return [...new Set([...named, ...tagged, ...branded])].filter(fits).sort().join();
  }

  // Few products are named, and the others share their brand and tags with many more.
  const namedSkus = new Set([...bySku.keys(), ...(policy.exclude.skus ?? [])]);
  const selectUnnamed = memoize(CACHED_SELECTIONS, (names) => {
    const [brand, ...tags] = names.split("\0");
    return select({ sku: "", title: "", price: 0, brand, tags });
  });

  function branchOf(rule: Rule | undefined): Branch {
    return {
      when: rule?.when ?? {},
      tiers: tiersUnder(policy, rule),
      settingsAt: (quantity) => settingsUnder(policy, rule, quantity),
    };
  }

  return {
    selectionOf(product) {
      const { sku, shopSku = sku, tags = [] } = product;
      const isNamed = namedSkus.has(sku) || namedSkus.has(shopSku);
      const brand = (namesBrands && product.brand) || "";
      return isNamed ? select(product) : selectUnnamed(`${brand}\0${tags.join("\0")}`);
    },

    branches(selection) {
      if (selection === "excluded") return [{ when: {}, tiers: [], settingsAt: () => EXCLUDED }];
      const picked = new Set(selection.split(","));
      const rules = policy.rules.filter(
        ({ when }, index) => !(when.skus ?? when.tags ?? when.brands) || picked.has(String(index)),
      );
      return [...rules, undefined].map(branchOf);
    },
  };
}

/** The positions of the rules that have each name. */
function indexRules(
  { rules }: Policy,
  namesOf: (when: Conditions) => readonly string[] | undefined,
): Map<string, number[]> {
  const index = new Map<string, number[]>();
  for (const [position, { when }] of rules.entries()) {
    for (const name of namesOf(when) ?? []) index.set(name, [...(index.get(name) ?? []), position]);
  }
  return index;
}

/**
 * Two branches can meet unless their conditions contradict each other, or one earlier branch takes
 * every request that fits both. Where only several earlier ones do so together, the pair is still
 * listed. So a harmless change may now and then be held, but a dangerous one is never missed.
 */
function* outcomesBetween(
  before: readonly Branch[],
  after: readonly Branch[],
  now: Instant,
): Generator<SettingsChange> {
  const firstToTake = (branches: readonly Branch[], requests: Conditions): number =>
    branches.findIndex(({ when }) => takesAll(when, requests, now));
  // A rule that has not changed meets only itself, so most pairs end here.
  const lastAfter = before.map(({ when }) => firstToTake(after, when));

  for (const [j, is] of after.entries()) {
    for (const [i, was] of before.slice(0, firstToTake(before, is.when) + 1).entries()) {
      const both = j <= (lastAfter[i] ?? j) && intersection(was.when, is.when, now);
      if (!both) continue;
      for (const band of quantityBands([...was.tiers, ...is.tiers], both)) {
        const requests = { ...both, ...band };
        if (firstToTake(before, requests) < i || firstToTake(after, requests) < j) continue;
        const { min_quantity: quantity, from = now } = requests;
        const startsAt = from > now ? from : undefined;
        yield {
          before: was.settingsAt(quantity),
          after: is.settingsAt(quantity),
          startsAt,
          stockAge: requests.min_stock_age,
        };
      }
    }
  }
}

function distinct(outcomes: Iterable<SettingsChange>): SettingsChange[] {
  const boundsOf = ({ excluded, maxDiscount, minMargin, belowCost }: LineSettings): string =>
    [excluded, maxDiscount, minMargin, !!belowCost].join();
  const byBounds = new Map<string, SettingsChange>();
  for (const outcome of outcomes) {
    const key = `${boundsOf(outcome.before)} ${boundsOf(outcome.after)} ${outcome.stockAge}`;
    if (!byBounds.has(key)) byBounds.set(key, outcome);
  }
  return [...byBounds.values()];
}

/** As `covers`, at any time from now on, with any stock of any age, and with or without a sale. */
function takesAll(outer: Conditions, inner: Conditions, now: Instant): boolean {
  return (
    (outer.from ?? now) <= Math.max(now, inner.from ?? now) &&
    (outer.until ?? Infinity) >= (inner.until ?? Infinity) &&
    RANGES.every(
      ([min, max]) =>
        (outer[min] ?? -Infinity) <= (inner[min] ?? -Infinity) &&
        (outer[max] ?? Infinity) >= (inner[max] ?? Infinity),
    ) &&
    (outer.on_sale === undefined || outer.on_sale === inner.on_sale) &&
    covers(outer, inner)
  );
}

/** The requests from now on that meet both, unless there can be none. SKUs, tags and brands are settled already. */
function intersection(a: Conditions, b: Conditions, now: Instant): Conditions | undefined {
  const both: Conditions = {
    buyer_type: a.buyer_type ?? b.buyer_type,
    on_sale: a.on_sale ?? b.on_sale,
    agents: join(a.agents, b.agents, (x, y) => x.filter((agent) => y.includes(agent))),
    markets: join(a.markets, b.markets, (x, y) => [...marketsWithin(x, y), ...marketsWithin(y, x)]),
    min_reputation: join(a.min_reputation, b.min_reputation, Math.max),
    min_delivery_slack: join(a.min_delivery_slack, b.min_delivery_slack, Math.max),
  };
  for (const [min, max] of [...RANGES, ["from", "until"] as const]) {
    both[min] = join(a[min], b[min], Math.max);
    both[max] = join(a[max], b[max], Math.min);
  }

  const isContradictory =
    RANGES.some(([min, max]) => (both[min] ?? 0) > (both[max] ?? Infinity)) ||
    Math.max(now, both.from ?? now) >= (both.until ?? Infinity) ||
    (["buyer_type", "on_sale"] as const).some((key) => (a[key] ?? b[key]) !== (b[key] ?? a[key])) ||
    [both.agents, both.markets].some((names) => names?.length === 0);
  return isContradictory ? undefined : both;
}

function join<T>(x: T | undefined, y: T | undefined, ofBoth: (x: T, y: T) => T): T | undefined {
  return x === undefined || y === undefined ? (x ?? y) : ofBoth(x, y);
}

function marketsWithin(markets: readonly string[], areas: readonly string[]): string[] {
  return markets.filter((market) => areas.some((area) => isWithin(market, area)));
}
