// Finds what is dangerous about a new policy, by comparing it with the one in force.

import { type OtherCurrency, otherCurrencies } from "../../config/currencies.js";
import {
  daysToPay,
  longestLife,
  type PaymentTermsConfig,
  type PerkConfig,
  type Policy,
} from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { DAY, type Instant } from "../../lib/time.js";
import { WHOLE } from "../../protocol/money.js";
import type { Catalog, Product } from "../catalog/catalog.js";
import { LIMIT_FIELDS } from "../catalog/catalog-store.js";
import { everyProduct } from "../catalog/every-product.js";
import { ownLimitsOver } from "../catalog/own-limits.js";
import { includedTax } from "../pricing/limits.js";
import {
  type Cause,
  type Danger,
  DangerCount,
  isCutByMoreThan,
  isTakenAway,
  THRESHOLDS,
} from "./changes.js";
import {
  compareLimits,
  type LimitComparison,
  type SettingsChange,
  setsCostAside,
} from "./compare-limits.js";

/** So large that rounding does not matter at any rate. */
const LARGE_FLOOR = 10 ** 12;

/** A file that is cut short loses the settings at its end, and each of these is a limit too. */
const SETTINGS: Partial<Record<Cause, (before: Config, after: Config) => boolean>> = {
  currency: (before, after) => before.store.currency !== after.store.currency,
  rate: inSomeCurrency(movesFloors),
  tax: (before, after) => losesTax(before, after) || inSomeCurrency(losesTax)(before, after),
  perk: (before, after) => after.policy.perks.some((perk) => givesMuchMore(before.policy, perk)),
  credit: (before, after) =>
    after.policy.payment_terms.some((terms) => lendsMuchMore(before.policy, terms)),
  budget: isRemoved(({ policy }) => policy.daily_discount_budget),
  max_quantity: isRemoved(({ policy }) => policy.max_quantity),
  offer_life: (before, after) =>
    longestLife(after.policy, "business") >
    Math.max(DAY, 4 * longestLife(before.policy, "business")),
  markets: isRemoved(({ store }) => store.markets),
  unlisted_agents: (before, after) =>
    before.identity.unlisted_agents === "list_prices" &&
    after.identity.unlisted_agents === "offers",
  min_reputation: isRemoved(({ identity }) => identity.min_reputation),
};

export async function policyDangers(
  before: Config,
  after: Config,
  catalog: Catalog,
  now: Instant,
  /** Sees each product, for a caller that wants more from the same pass. */
  observe?: (product: Product, limits: LimitComparison) => void,
): Promise<DangerCount> {
  const count = new DangerCount();
  const limits = compareLimits(before, after, now);
  const undated = compareLimits(withoutAgeRules(before), withoutAgeRules(after), now);
  const [ownBefore, ownAfter] = [ownLimitsOver(before), ownLimitsOver(after)];
  let excludesMore = false;
  for await (const product of everyProduct(catalog)) {
    const compared = product.stockedAt === undefined ? undated : limits;
    const outcomes = compared.outcomes(product, product);
    const lost = lostLimits(ownBefore(product), ownAfter(product));
    count.addProduct(product, [...lost, ...compared.dangers(product, product, outcomes)]);
    observe?.(product, compared);
    excludesMore ||= outcomes.some(addsExclusion);
  }

  // New products are never held, so the policy must be safe for those that have no floor yet.
  for (const product of laterProducts([before.policy, after.policy])) {
    // An exclusion that no product met gives way to one that some do, when its spelling is corrected.
    // To hold that would keep those products discounted.
    const outcomes = limits
      .outcomes(product, product)
      .filter((each) => !addsModestLimit(each) && !(excludesMore && each.before.excluded));
    for (const { cause } of limits.dangers(product, product, outcomes)) count.addCause(cause);
    if (outcomes.some(setsCostAside)) count.addCause("below_cost");
  }

  for (const [cause, isLoosened] of Object.entries(SETTINGS))
    if (isLoosened(before, after)) count.addCause(cause as Cause);
  return count;
}

/** Stock with no date never has an age. A date that it gains later is for the catalog's guard. */
function withoutAgeRules(config: Config): Config {
  const rules = config.policy.rules.filter(
    ({ when }) => (when.min_stock_age ?? when.max_stock_age) === undefined,
  );
  return { ...config, policy: { ...config.policy, rules } };
}

function lostLimits(before: Product, after: Product): Danger[] {
  return LIMIT_FIELDS.filter((field) => isTakenAway(before[field], after[field])).map((cause) => ({
    cause,
    from: before[cause],
    to: after[cause],
  }));
}

/** A product with no floor or cost, and another for each SKU, tag and brand that the policies name. */
function* laterProducts(policies: readonly Policy[]): Generator<Product> {
  const bare = { sku: "", title: "", price: 100 * WHOLE };
  yield bare;
  for (const { exclude, rules } of policies) {
    yield* namedBy(exclude, bare);
    for (const { when } of rules) {
      const { skus: [sku = ""] = [], tags, brands: [brand] = [] } = when;
      yield* namedBy(when, { ...bare, sku, tags: tags?.slice(0, 1), brand });
    }
  }
}

function* namedBy({ skus, tags, brands }: Policy["exclude"], base: Product): Generator<Product> {
  for (const sku of skus ?? []) yield { ...base, sku };
  for (const tag of tags ?? []) yield { ...base, tags: [tag] };
  for (const brand of brands ?? []) yield { ...base, brand };
}

function addsExclusion({ before, after }: SettingsChange): boolean {
  return after.excluded && !before.excluded;
}

/** A store that had only floors adds a `max_discount`. For its own products that is stricter. */
function addsModestLimit({ before, after }: SettingsChange): boolean {
  const keepsMargin = !before.excluded && !isTakenAway(before.minMargin, after.minMargin);
  return keepsMargin && before.maxDiscount === undefined && (after.maxDiscount ?? 0) <= WHOLE / 2;
}

function isRemoved(read: (config: Config) => unknown): (before: Config, after: Config) => boolean {
  return (before, after) => read(before) !== undefined && read(after) === undefined;
}

function losesTax(before: Pick<Config, "store">, after: Pick<Config, "store">): boolean {
  return isTakenAway(includedTax(before.store), includedTax(after.store));
}

/** A rate that is too high counts too: it makes discounts look small to the budget. */
function movesFloors(before: OtherCurrency, after: OtherCurrency): boolean {
  const [was, is] = [before.convertPrice(LARGE_FLOOR), after.convertPrice(LARGE_FLOOR)];
  return isCutByMoreThan(THRESHOLDS.rate, Math.max(was, is), Math.min(was, is));
}

/** Tests the other currencies that the store has both before and after. */
function inSomeCurrency(
  test: (before: OtherCurrency, after: OtherCurrency) => boolean,
): (before: Config, after: Config) => boolean {
  return (before, after) =>
    otherCurrencies(before.store).some((was) =>
      otherCurrencies(after.store).some(
        (is) => is.store.currency === was.store.currency && test(was, is),
      ),
    );
}

function givesMuchMore(
  { perks }: Policy,
  { code, sku, cost, max_value = Infinity }: PerkConfig,
): boolean {
  const before = perks.find((perk) => perk.code === code);
  // A product is charged at the catalog's cost, whichever product it is.
  if (!before || sku !== undefined) return false;
  return (
    before.sku !== undefined ||
    isTakenAway(before.cost, cost) ||
    max_value > 2 * (before.max_value ?? Infinity)
  );
}

function lendsMuchMore({ payment_terms: earlier }: Policy, after: PaymentTermsConfig): boolean {
  const before = earlier.find(({ code }) => code === after.code);
  if (!before) {
    const longest = Math.max(...earlier.map(({ code }) => daysToPay(code)));
    return earlier.length > 0 && daysToPay(after.code) > 3 * longest;
  }
  const { max_total = Infinity } = after.when;
  return (
    isTakenAway(before.cost, after.cost) || max_total > 2 * (before.when.max_total ?? Infinity)
  );
}
