// When an offer ends. A business offer and an approved one can last days, but a long life never
// carries a price past the sale, rule or delivery date that it rests on.

import { longestLife } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { DAY, type Instant } from "../../lib/time.js";
import { listPrice } from "../catalog/catalog.js";
import type { Basket, Quote } from "../pricing/types.js";
import { type Negotiation, standingOffer } from "./negotiation.js";

/** A first offer's expiry. */
export function firstExpiry(
  config: Config,
  basket: Basket,
  quote: Quote,
  { budgetShare }: Pick<Negotiation, "budgetShare">,
  now: Instant,
): Instant {
  const { policy } = config;
  // Strangers share one part of the day's budget, which abandoned offers would fill until midnight.
  const life = budgetShare === "unlisted" ? 0 : longestLife(policy, basket.buyerType);
  return expiryWithin(now + life, config, basket, quote, now);
}

/** A counter-offer never extends an offer. It shortens a long one whose new terms end sooner. */
export function expiryAfterCounter(
  config: Config,
  negotiation: Negotiation,
  basket: Basket,
  quote: Quote,
  now: Instant,
): Instant {
  const { expiresAt } = standingOffer(negotiation);
  if (negotiation.buyerType !== "business") return expiresAt;
  return Math.min(expiresAt, expiryWithin(expiresAt, config, basket, quote, now));
}

/** `wanted`, or earlier if the quote's terms end first, but never less than `offer_ttl` from now. */
export function expiryWithin(
  wanted: Instant,
  { store, policy }: Config,
  basket: Basket,
  { ask, notes }: Quote,
  now: Instant,
): Instant {
  const ordinary = now + policy.offer_ttl;
  if (wanted <= ordinary) return ordinary;
  const dated = [
    ...policy.rules.filter(({ name }) => notes.some(({ rule }) => rule === name)),
    ...policy.perks.filter(({ code }) => ask.perks.some((perk) => perk.code === code)),
    ...policy.payment_terms.filter(({ code }) => code === ask.credit?.code),
  ];
  // A rule's last day is secret, so it does not become the expiry.
  if (dated.some(({ when }) => (when.until ?? wanted) < wanted)) return ordinary;

  const lastArrival = ask.delivery ? Date.parse(ask.delivery.latest) + DAY - 1 : Infinity;
  const ends = basket.lines.flatMap(({ product }) => [
    lastArrival - (product.leadTime ?? store.lead_time ?? 0),
    (listPrice(product, now) < product.price && product.sale?.until) || Infinity,
  ]);
  return Math.max(ordinary, Math.min(wanted, ...ends));
}
