// The chat's words. Each reply is made from public messages, and never repeats the shopper's text.
import type { StoreConfig } from "../../../config/store.js";
import type { OfferHistory } from "../../../core/negotiation/operations.js";
import type { ListedProduct } from "../../../protocol/discovery.js";
import { formatMoney } from "../../../protocol/money.js";
import type { Handoff, Offer } from "../../../protocol/responses.js";
import {
  BUYER_CONFIRMS,
  countersNote,
  disclosureLines,
  HOW_TO_GET_OFFERS,
  priceText,
  productUrl,
  SHOW_LABELS,
  taxNote,
  termNotes,
  timeText,
  withdrawalOf,
} from "../wording.js";
import type { UnclearReason } from "./reader/intent.js";

/** What the chat asks when it cannot act on a message. */
export const QUESTIONS: Record<UnclearReason, string> = {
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

export const OFFER_CHANGED =
  "The offer has changed since that turn, so I have not acted on your message.";
export const BID_NOT_LOWER = 'That is not below my offer. To take the offer, say "I accept".';
export const FAREWELL = "Understood. The offer is closed, and nothing has been ordered.";

export function offerText(offer: Offer): string {
  const choices =
    offer.counters_left > 0
      ? `${countersNote(offer.counters_left)} Say "I offer AMOUNT ${offer.currency} in total", "I accept" or "no deal".`
      : 'Say "I accept" or "no deal".';
  // A transcript gives each offer as it was made, and a withdrawal after the last.
  const reasons = offer.reasons.filter((reason) => reason !== withdrawalOf(offer));
  return [
    reasons.map(({ message }) => message).join(" "),
    `My offer is ${pricedGoodsText(offer)}`,
    `The list price is ${priceText(offer.list_total, offer.currency)}. The offer is valid until ${timeText(offer.expires_at)}.`,
    choices,
  ].join("\n");
}

export function bidText(total: string, currency: string): string {
  return `I offer ${priceText(total, currency)} in total.`;
}

export function handoffText(accepted: Handoff): string {
  const { code, url, session_id } = accepted.handoff;
  return [
    `Agreed: ${pricedGoodsText(accepted)}`,
    code && `Single-use discount code: ${code}`,
    session_id && `Checkout session: ${session_id}`,
    url && `Checkout: ${url}`,
    `Check out by ${timeText(accepted.expires_at)}. ${BUYER_CONFIRMS}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** The only place that writes an offered price, so that none can appear without its labels. */
function pricedGoodsText({ lines, total, currency, terms, disclosure }: Offer | Handoff): string {
  const goods = lines.map(({ quantity, title, unit_price }) =>
    quantity === 1 ? title : `${quantity} x ${title} at ${priceText(unit_price, currency)} each`,
  );
  return [
    `${priceText(total, currency)} for ${goods.join(", ")}.`,
    ...disclosureLines(disclosure),
    ...(disclosure.must_show ? [SHOW_LABELS] : []),
    termNotes(terms, currency).join(" "),
  ].join("\n");
}

export function listPriceText(store: StoreConfig, product: ListedProduct): string {
  const { title, list_price, currency, tax, available } = product;
  return [
    `The list price of ${title} is ${priceText(list_price, currency)}. ${taxNote(tax)}`,
    available
      ? `The buyer can order it at ${productUrl(store, product)}`
      : "It is not available at present.",
    `I cannot change the price in this chat. ${HOW_TO_GET_OFFERS}`,
  ].join("\n");
}

interface TranscriptEntry {
  readonly speaker: "merchant" | "shopper";
  readonly message: string;
}

const merchant = (message: string): TranscriptEntry => ({ speaker: "merchant", message });
const shopper = (message: string): TranscriptEntry => ({ speaker: "shopper", message });

/** The shopper's words are not stored, so their side is rebuilt from the bids and the outcome. */
export function transcript({ rounds, handoff }: OfferHistory): TranscriptEntry[] {
  const entries = rounds.flatMap(({ bid, offer }) => [
    ...(bid === undefined
      ? []
      : [shopper(bidText(formatMoney(bid, offer.currency), offer.currency))]),
    merchant(offerText(offer)),
  ]);
  const last = rounds.at(-1)?.offer;
  if (handoff) entries.push(shopper("I accept."), merchant(handoffText(handoff)));
  if (last?.status === "rejected") entries.push(shopper("No deal."), merchant(FAREWELL));
  if (last?.status === "expired")
    entries.push(merchant(withdrawalOf(last)?.message ?? "The offer has expired."));
  return entries;
}
