import { dayOf } from "../../../../lib/time.js";
import { type Minor, parseMoney, sum } from "../../../../protocol/money.js";
import type { Offer, Perk } from "../../../../protocol/responses.js";

/** What a shopper's message asks for. It is only ever something that a JSON message could say. */
export type Move =
  | Counter
  | { readonly kind: "accept" }
  | { readonly kind: "walk_away" }
  | { readonly kind: "unclear"; readonly reason: UnclearReason };

/** It has a total, or a term, or both. */
export interface Counter {
  readonly kind: "counter";
  readonly total?: Minor;
  readonly terms: AskedTerms;
  /** The message may set a condition that no term expresses, which the reply must decline. */
  readonly hasOtherCondition: boolean;
}

export interface AskedTerms {
  readonly quantity?: number;
  readonly perks?: readonly string[];
  readonly paymentTerms?: string;
  readonly neededBy?: string;
}

/** Why the chat has to ask the shopper what they meant. */
export type UnclearReason =
  | "no_intent"
  | "unsure_accept"
  | "unsure_leave"
  | "unsure_bid"
  | "several_prices"
  | "odd_amount"
  | "unit_or_total"
  | "other_price"
  | "other_terms"
  | "other_quantity"
  | "other_currency";

/** The offer that a message answers. The shopper has seen all of it, so the reader has nothing to leak. */
export interface StandingOffer {
  readonly currency: string;
  readonly quantity: number;
  readonly listTotal: Minor;
  readonly total: Minor;
  /** The day of the offer, from which "by Friday" counts. */
  readonly day: string;
  /** Those that it has, and those that can be asked for. */
  readonly perks: readonly (Perk & { readonly isIncluded: boolean })[];
}

export function standingOffer(offer: Offer): StandingOffer {
  const { currency, lines, terms, options } = offer;
  const included = new Set(terms.perks?.map(({ code }) => code));
  const others = options?.perks.filter(({ code }) => !included.has(code)) ?? [];
  return {
    currency,
    quantity: sum(lines, (line) => line.quantity),
    listTotal: minorOf(offer.list_total, currency),
    total: minorOf(offer.total, currency),
    day: dayOf(Date.parse(offer.issued_at)),
    perks: [...(terms.perks ?? []), ...others].map((perk) => ({
      ...perk,
      isIncluded: included.has(perk.code),
    })),
  };
}

export function minorOf(amount: string, currency: string): Minor {
  const parsed = parseMoney(amount, currency);
  if ("fault" in parsed) throw new TypeError(`the store's own amount ${parsed.fault}`);
  return parsed.amount;
}

export function unclear(reason: UnclearReason): Move {
  return { kind: "unclear", reason };
}
