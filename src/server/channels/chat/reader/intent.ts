import { type Minor, parseMoney, sum } from "../../../../protocol/money.js";
import type { Offer } from "../../../../protocol/responses.js";

/** What the reader makes of a shopper's message. */
export type ChatIntent =
  | { readonly kind: "bid"; readonly total: Minor }
  | { readonly kind: "accept" }
  | { readonly kind: "walk_away" }
  | { readonly kind: "unclear"; readonly reason: UnclearReason };

/** Why the chat has to ask the shopper what they meant. */
export type UnclearReason =
  | "no_intent"
  | "unsure_accept"
  | "unsure_leave"
  | "unsure_bid"
  | "several_prices"
  | "odd_amount"
  | "unit_or_total"
  | "other_terms"
  | "other_quantity"
  | "other_currency";

/** The offer that a message answers. The shopper has seen all of it, so the reader has nothing to leak. */
export interface StandingOffer {
  readonly currency: string;
  readonly quantity: number;
  readonly listTotal: Minor;
  readonly total: Minor;
}

export function standingOffer({
  currency,
  list_total,
  total,
  lines,
}: Pick<Offer, "currency" | "list_total" | "total"> & {
  lines: readonly { quantity: number }[];
}): StandingOffer {
  const minor = (amount: string): Minor => {
    const parsed = parseMoney(amount, currency);
    if ("fault" in parsed) throw new TypeError(`the store's own amount ${parsed.fault}`);
    return parsed.amount;
  };
  const quantity = sum(lines, (line) => line.quantity);
  return { currency, quantity, listTotal: minor(list_total), total: minor(total) };
}
