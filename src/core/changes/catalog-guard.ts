// Decides which products of a new catalog are in doubt, and what is served in their place.

import { type OtherCurrency, otherCurrencies } from "../../config/currencies.js";
import type { Rule } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import type { Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import type { Product } from "../catalog/catalog.js";
import { LIMIT_FIELDS } from "../catalog/catalog-store.js";
import { ownLimitsOver } from "../catalog/own-limits.js";
import { isOfAge, productTest } from "../pricing/rules.js";
import {
  type Danger,
  type GuardServices,
  isCutByMoreThan,
  isTakenAway,
  REMOVALS_ALLOWED,
  THRESHOLDS,
} from "./changes.js";
import { compareLimits, type LimitComparison } from "./compare-limits.js";

type Prices = Pick<Product, "price" | "sale">;
type Sale = NonNullable<Product["sale"]>;

export interface HeldProduct {
  readonly dangers: readonly Danger[];
  /** The new product, with the old limits and, if its price is in doubt, the old price. */
  readonly meanwhile: Product;
}

/** Returns nothing for an ordinary change. */
export type ProductScreen = (served: Product, proposed: Product) => HeldProduct | undefined;

/** What the stored catalog asks while it takes an import. */
export interface CatalogGuard extends GuardServices {
  /** Judges by the time at which it is called, so each batch asks again. */
  screen(): ProductScreen;
}

interface ScreenContext {
  readonly limits: LimitComparison;
  /** The rules that ask how old the stock is. */
  readonly ageRules: readonly Rule[];
  readonly now: Instant;
  withOwn(product: Product): Product;
}

export function catalogGuard(config: Config, services: GuardServices): CatalogGuard {
  const ageRules = config.policy.rules.filter(
    ({ when }) => when.min_stock_age ?? when.max_stock_age,
  );
  const currencies = otherCurrencies(config.store);
  const withOwn = ownLimitsOver(config);
  const { exclude, rules } = config.policy;
  const named = new Set(
    [exclude, ...rules.map(({ when }) => when)].flatMap(({ skus = [] }) => skus),
  );

  /** The merchant's own limits, exclusions and rules belong to a SKU, so a new SKU would lose them. */
  function renamed(former: Product, { sku, shopSku }: Product): Product {
    const inPolicy = [former.sku, former.shopSku].find((each) => each && named.has(each));
    return { ...withOwn(former), sku, shopSku: inPolicy ?? shopSku };
  }

  return {
    ...services,
    screen() {
      const now = services.now();
      const against = { limits: compareLimits(config, config, now), ageRules, now, withOwn };
      return (served, proposed) => {
        const before = served.sku === proposed.sku ? served : renamed(served, proposed);
        const held = screenProduct(before, proposed, against);
        return proposed.prices ? screenPrices(served, proposed, held, currencies, now) : held;
      };
    },
  };
}

export function removesMuch(removed: number, served: number): boolean {
  return removed > REMOVALS_ALLOWED && removed * 100 > served * THRESHOLDS.removal;
}

/** Gives `product` what decides how far `source` is discounted, besides its SKU, prices and stock. */
export function withLimitsOf(source: Product, product: Product): Product {
  const { floor, cost, map, shopSku, tags, brand, stockedAt } = source;
  return { ...product, floor, cost, map, shopSku, tags, brand, stockedAt };
}

function screenProduct(
  served: Product,
  proposed: Product,
  { limits, ageRules, now, withOwn }: ScreenContext,
): HeldProduct | undefined {
  const price = priceDanger(served, proposed, now);
  const ageRule = ageRules.find((rule) => isBackdatedPast(rule, served, proposed, now));
  if (!price && !ageRule && keepsLimits(served, proposed)) return undefined;

  const dangers = price ? [price] : [];
  if (ageRule) dangers.push({ cause: "stock_age", rule: ageRule.name });
  let hasOtherChange = !hasSameNames(served, proposed);
  const [was, is] = [withOwn(served), withOwn(proposed)];
  for (const cause of LIMIT_FIELDS) {
    const [from, to] = [was[cause], is[cause]];
    if (isTakenAway(from, to)) dangers.push({ cause, from, to });
    else if (from !== to) hasOtherChange = true;
  }
  let kept = withLimitsOf(served, proposed);
  if (hasOtherChange) dangers.push(...limits.dangers(afterLoss(kept, proposed), proposed));
  if (dangers.length === 0) return undefined;

  if (hasOtherChange) kept = withHarmlessChanges(kept, proposed, limits);
  if (!ageRule && served.stockedAt !== proposed.stockedAt)
    kept = { ...kept, stockedAt: proposed.stockedAt };
  if (price) kept = { ...kept, price: served.price, sale: served.sale, isPriceHeld: true };
  return { dangers, meanwhile: kept };
}

/** What only follows from a lost limit is no second danger, so that a real one stands out. */
function afterLoss(before: Product, proposed: Product): Product {
  const after = { ...before };
  for (const field of LIMIT_FIELDS)
    if (isTakenAway(before[field], proposed[field])) after[field] = proposed[field];
  return after;
}

/** What is harmless applies at once, since it may be a higher floor or an excluded tag. */
function withHarmlessChanges(before: Product, proposed: Product, limits: LimitComparison): Product {
  let kept = before;
  const consider = (change: Partial<Product>): void => {
    const next = { ...kept, ...change };
    if (limits.dangers(before, next).length === 0) kept = next;
  };
  for (const field of LIMIT_FIELDS)
    if ((proposed[field] ?? 0) > (before[field] ?? 0)) consider({ [field]: proposed[field] });
  if (!hasSameTags(before, proposed)) consider({ tags: proposed.tags });
  for (const field of ["brand", "shopSku"] as const)
    if (before[field] !== proposed[field]) consider({ [field]: proposed[field] });
  return kept;
}

/**
 * Stock grows older by the clock, and a delivery makes it newer. A date that makes it older at a
 * stroke may be a slip, such as 2016 for 2026.
 */
function isBackdatedPast(
  { when }: Rule,
  served: Product,
  proposed: Product,
  now: Instant,
): boolean {
  const isRestocked = (proposed.stockedAt ?? -Infinity) >= (served.stockedAt ?? Infinity);
  if (isRestocked || isOfAge(served, when, now) === isOfAge(proposed, when, now)) return false;
  // A product's first date may well show that it is new.
  if (served.stockedAt === undefined && when.min_stock_age === undefined) return false;
  const { skus, tags, brands } = when;
  return productTest({ skus, tags, brands })(proposed, now);
}

/** Adds the prices in other currencies. A slip in one holds offers in that currency alone. */
function screenPrices(
  served: Product,
  proposed: Product,
  held: HeldProduct | undefined,
  currencies: readonly OtherCurrency[],
  now: Instant,
): HeldProduct | undefined {
  const prices = { ...proposed.prices };
  const dangers: Danger[] = [];
  for (const { store, convertPrice } of currencies) {
    const { currency } = store;
    const [before, after] = [served.prices?.[currency], prices[currency]];
    if (!after) continue;
    const danger = before
      ? priceDanger(before, after, now)
      : firstPriceDanger(convertPrice(proposed.price), after, now);
    if (!danger) continue;
    dangers.push({ ...danger, currency });
    if (before) prices[currency] = { ...before, isPriceHeld: true };
    else delete prices[currency];
  }
  if (dangers.length === 0) return held;
  return {
    dangers: [...(held?.dangers ?? []), ...dangers],
    meanwhile: { ...(held?.meanwhile ?? proposed), prices },
  };
}

function firstPriceDanger(converted: Minor, first: Prices, now: Instant): Danger | undefined {
  return isCutByMoreThan(THRESHOLDS.firstPrice, converted, first.price)
    ? { cause: "first_price", from: converted, to: first.price }
    : priceDanger({ price: first.price }, first, now);
}

function priceDanger(served: Prices, { price, sale }: Prices, now: Instant): Danger | undefined {
  if (isCutByMoreThan(THRESHOLDS.regularPrice, served.price, price))
    return { cause: "price", from: served.price, to: price };

  if (!sale || now >= (sale.until ?? Infinity)) return undefined;
  if (!isCutByMoreThan(THRESHOLDS.sale, served.price, sale.price)) return undefined;
  if (served.sale && goesNoFurther(sale, served.sale, now)) return undefined;
  const startsAt = (sale.from ?? now) > now ? sale.from : undefined;
  return { cause: "sale", from: served.price, to: sale.price, startsAt };
}

/** A deep sale that is in force vouches for its own price and dates, and no others. */
function goesNoFurther(sale: Sale, inForce: Sale, now: Instant): boolean {
  return (
    sale.price >= inForce.price &&
    Math.max(now, sale.from ?? now) >= (inForce.from ?? now) &&
    (sale.until ?? Infinity) <= (inForce.until ?? Infinity)
  );
}

/** True of nearly every changed product, which then needs no look at the policy. */
function keepsLimits(served: Product, proposed: Product): boolean {
  return (
    isKept(served.floor, proposed.floor) &&
    isKept(served.cost, proposed.cost) &&
    (proposed.map ?? 0) >= (served.map ?? 0) &&
    hasSameNames(served, proposed)
  );
}

function hasSameNames(served: Product, proposed: Product): boolean {
  return (
    served.brand === proposed.brand &&
    served.shopSku === proposed.shopSku &&
    hasSameTags(served, proposed)
  );
}

export function hasSameTags(
  { tags: before = [] }: Product,
  { tags: after = [] }: Product,
): boolean {
  return before.length === after.length && before.every((tag, index) => tag === after[index]);
}

/** A floor or cost where there was none is no safe change: it may allow a discount where none was. */
function isKept(before = 0, after = 0): boolean {
  return before === 0 ? after === 0 : after >= before;
}
