// Reads a shopper's English by rule, with no language model. The result is only ever something that
// a JSON message could say, so no wording can reach the store's policy.
import { isAcceptance, isRejection, mayAccept, mayReject, THE_PRICE } from "./accept-or-reject.js";
import { ambiguityOf, namesOtherQuantity } from "./ambiguous-bid.js";
import { amountFinder, type WrittenAmount } from "./amounts.js";
import { readBid } from "./bid.js";
import type { ChatIntent, StandingOffer, UnclearReason } from "./intent.js";
import { clausesOf, normalise } from "./text.js";

export const MAX_MESSAGE_LENGTH = 2000;

/** A small number with no currency may be a quantity: "Deal for two" does not accept a price of 2.00. */
const MAY_BE_QUANTITY = /^ ?\d{1,2}$/;

export function readMessage(message: string, offer: StandingOffer): ChatIntent {
  if (message.length > MAX_MESSAGE_LENGTH) return unclear("no_intent");
  const text = normalise(message);
  const clauses = clausesOf(text);
  const amounts = clauses.map(amountFinder(offer.currency));

  const marked = clauses.map((clause, i) => markPrice(clause, amounts[i] ?? [], offer));
  if (isAcceptance(text, marked)) return { kind: "accept" };

  if (namesOtherQuantity(text, offer)) return unclear("other_quantity");
  const bid = readBid(amounts, offer);
  if (typeof bid === "string") return unclear(bid);
  if (bid !== undefined) {
    const ambiguity = ambiguityOf(bid, text, offer);
    return ambiguity ? unclear(ambiguity) : { kind: "bid", total: bid };
  }

  if (isRejection(clauses)) return { kind: "walk_away" };
  if (mayReject(clauses)) return unclear("unsure_leave");
  if (!mayAccept(text)) return unclear("no_intent");
  // "I'll take it for 50" must not be answered with a prompt to accept.
  return unclear(amounts.flat().length > 0 ? "unsure_bid" : "unsure_accept");
}

/** If a clause's only amount is the offer's price, replaces it with the word that stands for that. */
function markPrice(
  clause: string,
  amounts: readonly WrittenAmount[],
  offer: StandingOffer,
): string {
  const [amount, another] = amounts;
  if (!amount || another || (amount.unit !== "money" && amount.unit !== "bare")) return clause;
  if (amount.unit === "bare" && MAY_BE_QUANTITY.test(amount.text)) return clause;
  const units = /^each\b/.test(amount.after) ? offer.quantity : 1;
  const isThePrice = amount.value !== undefined && amount.value * units === offer.total;
  return isThePrice ? clause.replace(amount.text, ` ${THE_PRICE}`) : clause;
}

function unclear(reason: UnclearReason): ChatIntent {
  return { kind: "unclear", reason };
}
