// Reads a shopper's English by rule, with no language model.
import { decimalsOf } from "../../../../protocol/money.js";
import { ASSENT, isAcceptance, isRejection, mayReject, PARTING } from "./accept-or-reject.js";
import { FOLLOWS_PRICE, findAmounts, type WrittenAmount, withPlainSigns } from "./amounts.js";
import { doubtAbout, forQuantity, readBid } from "./bid.js";
import { type Move, type StandingOffer, unclear } from "./move.js";
import { CONDITION, readTerms } from "./terms.js";
import { clausesOf, NEGATION, normalise, oneOf } from "./text.js";

export const MAX_MESSAGE_LENGTH = 2000;

/** "Does it arrive by Friday?" asks about the offer, and not for another. */
const ASKS_FOR_FACTS = oneOf("^(?:is|are|does|do|will it|when|what(?! if| about)|how much)");
const ASKS_FOR_MORE = oneOf("throw in, include, add, for free");
/** With another price, these words show a shopper who has mistaken the offer. */
const TAKES_YOURS = oneOf("(?<=i |we )accept your");
const NEGATING = new RegExp(NEGATION);

export function readMessage(message: string, offer: StandingOffer): Move {
  if (message.length > MAX_MESSAGE_LENGTH) return unclear("no_intent");
  const text = withPlainSigns(normalise(message), offer.currency);
  const whole = clausesOf(text);
  if (isAcceptance(whole.map((clause) => markPrice(clause, offer)))) return { kind: "accept" };
  if (isRejection(whole)) return { kind: "walk_away" };
  if (PARTING.test(text)) return unclear("unsure_leave");

  const { terms, rest } = readTerms(text, offer);
  const basket = forQuantity(offer, terms.quantity);
  const amounts = clausesOf(rest).map((clause) => findAmounts(clause, offer.currency));
  const total = readBid(amounts, basket);
  if (typeof total === "string") return unclear(total);
  // "I'll take 90" may be a count, or a price.
  const asPrice = (terms.quantity ?? 0) * 10 ** decimalsOf(offer.currency) * offer.quantity;
  if (total === undefined && asPrice * 4 >= offer.total) return unclear("other_quantity");
  // Words after a price that the rules do not know may set a condition: "550 € mit Akku".
  const hasOtherCondition =
    CONDITION.test(rest) || amounts.flat().some(({ after }) => !FOLLOWS_PRICE.test(` ${after}`));
  const hasTerms = Object.keys(terms).length > 0 && !ASKS_FOR_FACTS.test(text);
  if (total !== undefined || hasTerms) {
    const isMistaken = !hasTerms && total !== offer.total && TAKES_YOURS.test(text);
    const doubt = isMistaken ? "other_price" : doubtAbout(total, rest, basket);
    return doubt ? unclear(doubt) : { kind: "counter", total, terms, hasOtherCondition };
  }

  if (mayReject(whole)) return unclear("unsure_leave");
  if (ASKS_FOR_MORE.test(rest) && !ASKS_FOR_FACTS.test(text)) return unclear("other_terms");
  if (!ASSENT.test(text) || NEGATING.test(text)) return unclear("no_intent");
  // "I'll take it for 50" must not be answered with a prompt to accept.
  if (amounts.flat().length > 0) return unclear("unsure_bid");
  return unclear(hasOtherCondition ? "other_terms" : "unsure_accept");
}

/** Replaces the offer's price with PRICE. Any other number stays, and spoils an Accept. */
function markPrice(clause: string, { currency, quantity, total }: StandingOffer): string {
  const isThePrice = ({ text, unit, value = 0, after }: WrittenAmount): boolean =>
    // A small number with no currency may be a quantity: "Deal for two" does not accept a price of 2.00.
    (unit === "money" || (unit === "bare" && !/^ ?\d\d?$/.test(text))) &&
    value * (/^each\b/.test(after) ? quantity : 1) === total;
  return findAmounts(clause, currency)
    .filter(isThePrice)
    .reduce((words, { text }) => words.replace(text, " PRICE"), clause);
}
