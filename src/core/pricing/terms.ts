import { longestLife, type PerkConfig } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import type { StoreConfig } from "../../config/store.js";
import { HIGHEST_TAX_RATE, isTaxKnown } from "../../config/tax.js";
import { dayOf, type Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import type { ReasonCode } from "../../protocol/problems.js";
import type { Delivery } from "../../protocol/responses.js";
import { includedTax, priceToCover } from "./limits.js";
import { lineTest, type RequestFacts } from "./rules.js";
import type { Basket, GivenPerk } from "./types.js";

// The terms of an offer other than its price: perks and delivery dates.

type PerkPicker = (basket: Basket, facts: RequestFacts) => GivenPerk[];

/** A perk that the buyer values below its cost is worse for the store than a price cut. */
export function isWorthGiving(
  { cost = 0, value = 0 }: Pick<PerkConfig, "cost" | "value">,
  tax: number,
): boolean {
  return value > 0 && value >= priceToCover(cost, tax);
}

/** The most that a perk can take from an order, on the price's tax basis. */
export function mostCostOf({ cost, maxValue = 0 }: GivenPerk, store: StoreConfig): Minor {
  const tax = isTaxKnown(store) ? includedTax(store) : HIGHEST_TAX_RATE;
  return Math.max(priceToCover(cost, tax), maxValue);
}

/** Picks the perks that one checkout can deliver and some line qualifies for, best value for cost first. */
export function perkPicker(configured: readonly PerkConfig[], tax: number): PerkPicker {
  const ranked = configured
    .filter(({ sku }) => sku === undefined)
    .map(({ cost = 0, value = 0, ...perk }) => ({ ...perk, cost, value }))
    .filter((perk) => isWorthGiving(perk, tax))
    .sort((a, b) => a.cost / a.value - b.cost / b.value)
    .map(({ code, description, max_value, cost, when }) => ({
      perk: { code, description, cost, ...(max_value !== undefined && { maxValue: max_value }) },
      matches: lineTest(when),
    }));
  return (basket, facts) => {
    const picked: GivenPerk[] = [];
    for (const { perk, matches } of ranked) {
      const fits = basket.deliverable([...picked, perk].map(({ code }) => code));
      if (fits && basket.lines.some((line) => matches(line, facts))) picked.push(perk);
    }
    return picked;
  };
}

export interface DeliveryPlan {
  readonly dates?: Delivery;
  /** How much longer the buyer will wait than the store needs, in milliseconds. */
  readonly slack?: number;
  readonly reasons: readonly ReasonCode[];
}

/** A basket arrives together, so its slowest line sets the date. Days are UTC calendar days. */
export function planDelivery(
  { store, policy }: Config,
  basket: Basket,
  now: Instant,
  life: number = longestLife(policy, basket.buyerType),
): DeliveryPlan {
  const wanted = basket.deliveryWindow ?? {};
  const deadline = wanted.latest ?? wanted.earliest;
  let leadTime = 0;
  for (const { product } of basket.lines) {
    const own = product.leadTime ?? store.lead_time;
    if (own === undefined) return { reasons: deadline ? ["delivery_unconfirmed"] : [] };
    leadTime = Math.max(leadTime, own);
  }
  const ready = dayOf(now + leadTime);
  // The order may come as late as the offer's last moment. A long life gives way to a deadline.
  const readyAtExpiry = dayOf(now + policy.offer_ttl + leadTime);
  if (wanted.latest && wanted.latest < readyAtExpiry) {
    const dates = { earliest: ready, latest: readyAtExpiry };
    return { dates, reasons: ["delivery_window_unmet"] };
  }
  const earliest = later(ready, wanted.earliest);
  const latest = later(readyAtExpiry, dayOf(now + life + leadTime));
  return {
    dates: { earliest, latest: wanted.latest ?? later(earliest, latest) },
    slack: deadline ? Date.parse(deadline) - Date.parse(ready) : undefined,
    reasons: [],
  };
}

function later(day: string, other = day): string {
  return other > day ? other : day;
}
