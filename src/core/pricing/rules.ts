import type { Conditions, FixedStance, Policy, Rule, Tier } from "../../config/policy.js";
import type { Instant } from "../../lib/time.js";
import { isWithin } from "../../protocol/labels.js";
import type { BasisPoints, Minor } from "../../protocol/money.js";
import { fold, listPrice, type Product } from "../catalog/catalog.js";
import type { LimitSettings } from "./limits.js";
import type { Draw } from "./tactics.js";
import type { Basket } from "./types.js";

/** The policy as it applies to one line. */
export interface LineSettings extends LimitSettings {
  readonly rule?: string;
  readonly excluded: boolean;
  readonly stance: FixedStance;
  /** The day's tactic, which takes the place of `stance`. */
  readonly draw?: Draw;
  readonly openingDiscount?: BasisPoints;
  /** Whether the line's quantity earned these settings. */
  readonly forVolume: boolean;
}

/** What a condition can know of a request, beyond the line that it is tried on. */
export interface RequestFacts
  extends Pick<Basket, "buyerType" | "market" | "agent" | "reputation"> {
  readonly now: Instant;
  readonly listTotal: Minor;
  /** How much longer the buyer will wait than the store needs, in milliseconds. */
  readonly deliverySlack?: number;
}

export type ProductTest = (product: Product, now: Instant) => boolean;
export type LineTest = (line: Basket["lines"][number], facts: RequestFacts) => boolean;

export const EXCLUDED: LineSettings = { excluded: true, stance: "firm", forVolume: false };

type Rulebook = (line: Basket["lines"][number], facts: RequestFacts) => LineSettings;

/** Exclusions come first, and then the first rule that matches. */
export function rulebook(policy: Policy): Rulebook {
  const isExcluded = exclusionTest(policy);
  const rules = policy.rules.map((rule) => ({ rule, matches: lineTest(rule.when) }));
  return (line, facts) => {
    if (isExcluded(line.product, facts.now)) return EXCLUDED;
    const first = rules.find(({ matches }) => matches(line, facts));
    const settings = settingsUnder(policy, first?.rule, line.quantity);
    const { draw } = line;
    if (!draw || settings.excluded || first?.rule.stance) return settings;
    // A negotiation keeps its draw, and may outlast the adaptive stance that made it.
    return policy.stance === "adaptive" || draw.why === "control"
      ? { ...settings, draw }
      : settings;
  };
}

/** Whether `policy.exclude` names the product, by SKU, tag or brand. */
export function exclusionTest({ exclude: { skus, tags, brands } }: Policy): ProductTest {
  const lists = [skus && { skus }, tags && { tags }, brands && { brands }];
  const tests = lists.flatMap((list) => (list ? productTest(list) : []));
  return (product, now) => tests.some((names) => names(product, now));
}

/** Each setting comes from the first that has it: the rule's tiers, the rule, the policy's tiers, the policy. */
export function settingsUnder(
  policy: Policy,
  rule: Rule | undefined,
  quantity: number,
): LineSettings {
  if (rule?.exclude) return { ...EXCLUDED, rule: rule.name };
  const reached = (tiers: readonly Tier[] = []): Tier[] =>
    tiers.filter((tier) => tier.min_quantity <= quantity).reverse();
  const layers = [...reached(rule?.tiers), rule, ...reached(policy.tiers), policy];
  const opening = layers.find((layer) => layer?.opening_discount !== undefined);
  const deepest = layers.find((layer) => layer?.max_discount !== undefined);
  const tiered = [opening, deepest].some((layer) => layer && "min_quantity" in layer);
  return {
    rule: rule?.name,
    excluded: false,
    stance: rule?.stance ?? (policy.stance === "adaptive" ? "balanced" : policy.stance),
    openingDiscount: opening?.opening_discount,
    maxDiscount: deepest?.max_discount,
    minMargin: rule?.below_cost ? undefined : (rule?.min_margin ?? policy.min_margin),
    belowCost: rule?.below_cost,
    forVolume: quantity > 1 && (tiered || (rule?.when.min_quantity ?? 1) > 1),
  };
}

/** Splits a range of quantities into bands, within each of which no tier begins. */
export function quantityBands(
  tiers: readonly Tier[],
  { min_quantity: first = 1, max_quantity: last = Infinity }: Conditions,
): { min_quantity: number; max_quantity: number }[] {
  const starts = [...new Set([first, ...tiers.map((tier) => tier.min_quantity)])]
    .filter((quantity) => quantity >= first && quantity <= last)
    .sort((a, b) => a - b);
  return starts.map((start, index) => ({
    min_quantity: start,
    max_quantity: (starts[index + 1] ?? last + 1) - 1,
  }));
}

export function tiersUnder(policy: Policy, rule: Rule | undefined): Tier[] {
  return [...(rule?.tiers ?? []), ...(policy.tiers ?? [])];
}

/** An unknown value fails any bound that is set. */
function between(value: number | undefined, min?: number, max?: number): boolean {
  if (value === undefined) return min === undefined && max === undefined;
  return value >= (min ?? -Infinity) && value <= (max ?? Infinity);
}

export function foldTag(tag: string): string {
  return tag.normalize().toLowerCase();
}

/** Shops spell one brand in several ways, such as "De'Longhi", "DeLonghi" and "De Longhi®". */
export function foldBrand(brand: string): string {
  return fold(brand.replace(/[®™©]/g, "")).replace(/[^\p{L}\p{N}]/gu, "") || brand;
}

// Every rule asks about the same product, so its tags are folded once.
const foldedTags = new WeakMap<readonly string[], readonly string[]>();

function tagsOf({ tags }: Product): readonly string[] {
  if (!tags) return [];
  let folded = foldedTags.get(tags);
  if (!folded) {
    folded = tags.map(foldTag);
    foldedTags.set(tags, folded);
  }
  return folded;
}

/** The conditions that the catalog settles, whoever asks. */
export function productTest(when: Conditions): ProductTest {
  const skus = when.skus && new Set(when.skus);
  const tags = when.tags && new Set(when.tags.map(foldTag));
  const brands = when.brands && new Set(when.brands.map(foldBrand));
  return (product, now) =>
    (!skus || skus.has(product.sku) || skus.has(product.shopSku ?? product.sku)) &&
    (!tags || tagsOf(product).some((tag) => tags.has(tag))) &&
    (!brands || (!!product.brand && brands.has(foldBrand(product.brand)))) &&
    (when.on_sale === undefined || when.on_sale === listPrice(product, now) < product.price) &&
    between(product.stock, when.min_stock, when.max_stock) &&
    isOfAge(product, when, now);
}

export function isOfAge({ stockedAt }: Product, when: Conditions, now: Instant): boolean {
  const age = stockedAt === undefined ? undefined : now - stockedAt;
  return between(age, when.min_stock_age, when.max_stock_age);
}

export function isInForce({ from, until }: Conditions, now: Instant): boolean {
  return now >= (from ?? -Infinity) && now < (until ?? Infinity);
}

/** Every condition must hold. Within a list, one item is enough. */
export function lineTest(when: Conditions): LineTest {
  const fits = productTest(when);
  const agents = when.agents && new Set(when.agents);
  return ({ product, quantity }, facts) => {
    const { market, agent, now } = facts;
    return (
      between(quantity, when.min_quantity, when.max_quantity) &&
      between(facts.listTotal, when.min_total, when.max_total) &&
      between(facts.reputation, when.min_reputation) &&
      between(facts.deliverySlack, when.min_delivery_slack) &&
      (!when.buyer_type || when.buyer_type === facts.buyerType) &&
      (!when.markets || (!!market && when.markets.some((area) => isWithin(market, area)))) &&
      (!agents || (!!agent && agents.has(agent))) &&
      isInForce(when, now) &&
      fits(product, now)
    );
  };
}
