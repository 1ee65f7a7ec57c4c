// What an offer may hold beside its goods: perks, time to pay and the buyer's reference. This file
// finds those that a basket qualifies for, and says how much of the room each takes.

import { daysToPay, type PerkConfig } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { type StoreConfig, TAX_RATE_SCALE } from "../../config/store.js";
import { HIGHEST_TAX_RATE, isTaxKnown } from "../../config/tax.js";
import { secretNumbers } from "../../lib/crypto.js";
import { memoize } from "../../lib/memoize.js";
import type { Instant } from "../../lib/time.js";
import { type Minor, scaleDown, scaleUp, sum, WHOLE } from "../../protocol/money.js";
import type { DeclinedTerm } from "../../protocol/problems.js";
import { canSupply, listPrice } from "../catalog/catalog.js";
import { deliveryReasons } from "./delivery.js";
import type { Claim } from "./haggle.js";
import { includedTax, MILLION, priceToCover } from "./limits.js";
import { lineTest, type RequestFacts } from "./rules.js";
import type { Ask, Asked, Basket, Credit, Extras, GivenPerk } from "./types.js";

/** An extra is charged at this much over its cost, in millionths. */
const MARKUP = { least: 10_000, most: 150_000 };
const CACHED_MARKUPS = 100;

/** The extras that a basket qualifies for, and that some checkout can deliver. */
export interface Menu {
  /** Best value for cost first. */
  readonly perks: readonly GivenPerk[];
  /** For an agent that the policy names. */
  readonly credit: readonly Credit[];
  /** For any agent, if the merchant approves. */
  readonly creditInReview: readonly Credit[];
}

export const EMPTY_MENU: Menu = { perks: [], credit: [], creditInReview: [] };

type MenuSource = (basket: Basket, facts: RequestFacts) => Menu;

export function menus({ policy, store }: Config): MenuSource {
  if (policy.perks.length + policy.payment_terms.length === 0) return () => EMPTY_MENU;
  const tax = includedTax(store);
  const perks = policy.perks.map((config) => ({ config, matches: lineTest(config.when) }));
  const credit = policy.payment_terms.map(({ code, cost, when: { agents, ...when } }) => ({
    code,
    rate: cost,
    agents,
    matches: lineTest(when),
  }));

  return (basket, facts) => {
    const { lines, agent, deliverable } = basket;
    const ranked = perks
      .filter(({ matches }) => lines.some((line) => matches(line, facts)))
      .flatMap(({ config }) => valuedPerk(config, basket, tax, facts.now) ?? [])
      .filter(({ perk, value }) => isWorthGiving({ cost: perk.cost, value }, tax))
      .sort((a, b) => a.perk.cost / a.value - b.perk.cost / b.value);
    const priced = (entries: typeof credit): Credit[] =>
      entries
        .filter(({ matches }) => lines.every((line) => matches(line, facts)))
        .map(({ code, rate }) => {
          return { code, days: daysToPay(code), cost: scaleUp(facts.listTotal, rate, WHOLE) };
        })
        .filter((each) => deliverable({ perks: [], credit: each }));
    const isReviewed = policy.review && facts.listTotal >= policy.review.min_total;
    return {
      perks: ranked.map(({ perk }) => perk).filter((perk) => deliverable({ perks: [perk] })),
      credit: priced(credit.filter(({ agents }) => agent && agents?.includes(agent))),
      creditInReview: isReviewed ? priced(credit) : [],
    };
  };
}

/** Undefined for a gift that cannot be had, or that the basket buys already. */
function valuedPerk(
  { code, description, sku, cost = 0, value, max_value }: PerkConfig,
  { gifts, lines }: Basket,
  tax: number,
  now: Instant,
): { readonly perk: GivenPerk; readonly value: Minor } | undefined {
  if (sku === undefined) {
    const cap = max_value !== undefined && { maxValue: max_value };
    return { perk: { code, description, cost, ...cap }, value: value ?? 0 };
  }
  const product = gifts?.find((gift) => gift.sku === sku);
  if (!product || product.isPriceHeld || !canSupply(product, 1)) return undefined;
  if (lines.some((line) => line.product.sku === sku)) return undefined;
  const { title, platformId } = product;
  const list = listPrice(product, now);
  const gift = { sku, title, platformId, listUnitPrice: list };
  // With no cost on record, it costs the sale that it replaces.
  const net = product.cost || scaleDown(list, TAX_RATE_SCALE, TAX_RATE_SCALE + tax);
  return { perk: { code, description, gift, cost: net }, value: value ?? list };
}

/** A perk that the buyer values below its cost is worse for the store than a price cut. */
export function isWorthGiving(
  { cost = 0, value = 0 }: Pick<PerkConfig, "cost" | "value">,
  tax: number,
): boolean {
  return value > 0 && value >= priceToCover(cost, tax);
}

type Costed = Pick<GivenPerk, "code" | "cost" | "maxValue" | "gift">;

/** The extras that cost the store something. */
export function costedIn({ perks, credit }: Extras): readonly Costed[] {
  return credit ? [...perks, credit] : perks;
}

/** Net of tax. */
export function costOfExtras(extras: Extras): Minor {
  return sum(costedIn(extras), ({ cost }) => cost);
}

/** The most that they can take from an order, on the price's tax basis. */
export function mostCostOfExtras(extras: Extras, store: StoreConfig): Minor {
  return sum(costedIn(extras), (each) => mostCostOf(each, store));
}

function mostCostOf({ cost, maxValue = 0 }: Costed, store: StoreConfig): Minor {
  const tax = isTaxKnown(store) ? includedTax(store) : HIGHEST_TAX_RATE;
  return Math.max(priceToCover(cost, tax), maxValue);
}

/**
 * Two offers that differ in one extra show what it is charged at, so that is its cost with a secret
 * markup. The markup shares nothing with another's or with a reserve's gap, since some costs are easy
 * to guess, and it never changes, so asking again teaches nothing.
 */
export function secretClaims(secret: Uint8Array, store: StoreConfig): (extra: Costed) => Claim {
  const tax = includedTax(store);
  const numbersFor = secretNumbers(secret);
  const markupOf = memoize(
    CACHED_MARKUPS,
    (subject) => MARKUP.least + numbersFor(subject)(0, MARKUP.most - MARKUP.least),
  );
  return (extra) => {
    const markup = markupOf(extra.gift ? `gift/${extra.gift.sku}` : `extra/${extra.code}`);
    const cost = scaleUp(extra.cost, MILLION + markup, MILLION);
    return { charge: priceToCover(cost, tax), cover: mostCostOf({ ...extra, cost }, store) };
  };
}

export function hasPerk(perks: readonly { readonly code: string }[], code: string): boolean {
  return perks.some((perk) => perk.code === code);
}

/** Whether these are the perks with those codes, and no others. */
export function arePerks(perks: readonly GivenPerk[], codes: readonly string[]): boolean {
  return (
    perks.every(({ code }) => codes.includes(code)) && codes.every((code) => hasPerk(perks, code))
  );
}

/** The ask, naming each term that was asked for and that it lacks. Such an ask meets no bid. */
export function withDeclined(ask: Ask, asked: Asked | undefined): Ask {
  if (!asked) return ask;
  const { perks = [], paymentTerms, reference, hasMovedWindow } = asked;
  const declined: DeclinedTerm[] = perks
    .filter((code) => !hasPerk(ask.perks, code))
    .map((value) => ({ term: "perks", value }));
  if (paymentTerms !== undefined && paymentTerms !== ask.credit?.code)
    declined.push({ term: "payment_terms", value: paymentTerms });
  if (reference !== undefined && reference !== ask.reference) declined.push({ term: "reference" });
  if (hasMovedWindow && deliveryReasons(ask).length > 0) declined.push({ term: "delivery_window" });
  if (declined.length === 0) return { ...ask, declined: undefined };
  const reasons = ask.reasons.map((code) => (code.startsWith("bid_") ? "counter_offer" : code));
  return { ...ask, reasons, declined };
}
