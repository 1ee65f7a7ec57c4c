// The arithmetic of bidding: what an offer will cost at checkout, and what to bid next.

import { FREE_SHIPPING } from "../../protocol/constants.js";
import { type BasisPoints, type Minor, parseMoney, WHOLE } from "../../protocol/money.js";
import type { Offer, Perk } from "../../protocol/responses.js";
import type { MandateLimits } from "./mandate.js";

/** The first bid lies under the target, to leave room to concede. */
const OPENING_MARGIN: BasisPoints = 400;

/** What a total is expected to come to at checkout, on this offer's terms. */
export function estimate(total: Minor, offer: Offer, limits: MandateLimits): Minor {
  const added = share(total, taxRate(offer, limits)) + shipping(offer, limits);
  return Math.min(total + added, Number.MAX_SAFE_INTEGER);
}

/** The highest total whose estimate is within the walk-away. It may be one minor unit too low. */
export function ceiling(offer: Offer, limits: MandateLimits): Minor {
  const room = BigInt(limits.walkAway - shipping(offer, limits));
  return Number((room * BigInt(WHOLE)) / BigInt(WHOLE + taxRate(offer, limits)));
}

/**
 * Progressive concession: each bid gives up a share of the gap between the last one and the lower
 * of the ask and the ceiling. So bids rise by ever less, and never state the walk-away.
 */
export function nextBid(ask: Minor, most: Minor, limits: MandateLimits, last?: Minor): Minor {
  const top = Math.min(ask, most);
  if (last !== undefined) return Math.min(top, last + share(top - last, limits.concession));
  const aim = Math.min(limits.target, top);
  return aim - share(aim, OPENING_MARGIN);
}

/** What a store says that a perk is worth, if it says so in a way that can be read. */
export function perkValue(perk: { max_value?: string }, currency: string): Minor | undefined {
  const parsed = parseMoney(perk.max_value ?? "", currency);
  return "amount" in parsed ? parsed.amount : undefined;
}

export function includesTax({ terms }: Offer): boolean {
  return terms.tax === "included";
}

export function freeShipping({ terms }: Offer): Perk | undefined {
  return terms.perks?.find(({ code }) => code === FREE_SHIPPING);
}

function taxRate(offer: Offer, limits: MandateLimits): BasisPoints {
  return includesTax(offer) ? 0 : limits.tax;
}

function shipping(offer: Offer, limits: MandateLimits): Minor {
  const free = freeShipping(offer);
  if (!free) return limits.shipping;
  return Math.max(0, limits.shipping - (perkValue(free, offer.currency) ?? limits.shipping));
}

/** Rounds down, in integers wide enough for any total. */
function share(amount: Minor, rate: BasisPoints): Minor {
  return Number((BigInt(amount) * BigInt(rate)) / BigInt(WHOLE));
}
