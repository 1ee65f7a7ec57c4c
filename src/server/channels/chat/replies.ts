import type { ListedProduct } from "../../../protocol/discovery.js";
import type { Handoff, Offer } from "../../../protocol/responses.js";
import {
  BUYER_CONFIRMS,
  countersNote,
  disclosureLines,
  HOW_TO_GET_OFFERS,
  moment,
  price,
  SHOW_LABELS,
  taxNote,
  termNotes,
} from "../shoppers/wording.js";
import type { Doubt } from "./reader/intent.js";

// Every reply is made from public messages alone, and never repeats the shopper's words.

export const QUESTIONS: Record<Doubt, string> = {
  no_intent: "I can only discuss the price, and I found no bid in that.",
  unsure_accept: 'Do you accept the offer as it stands? If so, say just "I accept".',
  unsure_leave: 'Do you want to end this chat? If so, say just "no deal".',
  unsure_bid: "I am not sure that you meant that as a bid. What total do you offer?",
  other_terms: "A bid is for the goods alone, on the terms below. What total do you offer?",
  several_prices: "I found more than one price in that. Which one is your bid?",
  odd_amount: "I could not make a bid of that amount. What total do you offer?",
  unit_or_total: 'Is that for each unit, or for all of them? Add "each" or "in total".',
  other_quantity:
    "This offer is for the quantity below. For another, start a new chat and add &quantity= to its address.",
  other_currency: "I can take bids only in the offer's currency.",
};

export const MOVED_ON =
  "The offer has changed since that turn, so I have not acted on your message.";
export const BID_NOT_LOWER = 'That is not below my offer. To take the offer, say "I accept".';
export const FAREWELL = "Understood. The offer is closed, and nothing has been ordered.";

/** The only place that words an offered price, so none can appear without its labels. */
function priced({ lines, total, currency, terms, disclosure }: Offer | Handoff): string {
  const goods = lines.map(({ quantity, title, unit_price }) =>
    quantity === 1 ? title : `${quantity} x ${title} at ${price(unit_price, currency)} each`,
  );
  return [
    `${price(total, currency)} for ${goods.join(", ")}.`,
    ...disclosureLines(disclosure),
    ...(disclosure.must_show ? [SHOW_LABELS] : []),
    termNotes(terms, currency).join(" "),
  ].join("\n");
}

export function offerText(offer: Offer): string {
  const choices =
    offer.counters_left > 0
      ? `${countersNote(offer.counters_left)} Say "I offer AMOUNT ${offer.currency} in total", "I accept" or "no deal".`
      : 'Say "I accept" or "no deal".';
  return [
    offer.reasons.map(({ message }) => message).join(" "),
    `My offer is ${priced(offer)}`,
    `The list price is ${price(offer.list_total, offer.currency)}. The offer is valid until ${moment(offer.expires_at)}.`,
    choices,
  ].join("\n");
}

export function bidText(total: string, currency: string): string {
  return `I offer ${price(total, currency)} in total.`;
}

export function handoffText(accepted: Handoff): string {
  const { code, url, session_id } = accepted.handoff;
  return [
    `Agreed: ${priced(accepted)}`,
    code && `Single-use discount code: ${code}`,
    session_id && `Checkout session: ${session_id}`,
    url && `Checkout: ${url}`,
    `Check out by ${moment(accepted.expires_at)}. ${BUYER_CONFIRMS}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function listPriceText(product: ListedProduct, page: string): string {
  const { title, list_price, currency, tax, available } = product;
  return [
    `The list price of ${title} is ${price(list_price, currency)}. ${taxNote(tax)}`,
    available ? `The buyer can order it at ${page}` : "It is not available at present.",
    `I cannot change the price in this chat. ${HOW_TO_GET_OFFERS}`,
  ].join("\n");
}
