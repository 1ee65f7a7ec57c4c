// The chat's words. Each reply is made from public messages, and never repeats the shopper's text.
import type { StoreConfig } from "../../../config/store.js";
import type { OfferHistory } from "../../../core/negotiation/operations.js";
import type { ListedProduct } from "../../../protocol/discovery.js";
import { formatMoney } from "../../../protocol/money.js";
import { reason } from "../../../protocol/problems.js";
import type { Handoff, Offer, Reason } from "../../../protocol/responses.js";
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
import type { Counter, UnclearReason } from "./reader/move.js";

/** What the chat asks when it cannot act on a message. */
export const QUESTIONS: Record<UnclearReason, string> = {
  no_intent: 'I found no bid in that. Name a price, or say "I accept" or "no deal".',
  unsure_accept: 'Do you accept the offer as it stands? If so, say just "I accept".',
  unsure_leave: 'Do you want to end this chat? If so, say just "no deal".',
  unsure_bid: "I am not sure that you meant that as a bid. What total do you offer?",
  other_price: "That is not the price that I offer. Do you accept mine, or do you bid yours?",
  other_terms: 'I decline that condition. Name a price without it, or say "I accept".',
  several_prices: "I found more than one price in that. Which one is your bid?",
  odd_amount: "I could not make a bid of that amount. What total do you offer, in digits?",
  unit_or_total: 'Is that for each unit, or for all of them? Add "each" or "in total".',
  other_quantity: 'How many do you want? Say it in digits, as in "3 units".',
  other_currency: "I can take bids only in the offer's currency.",
};

export const OFFER_CHANGED =
  "The offer has changed since that turn, so I have not acted on your message.";
export const NOT_ACTED_ON = "I have not acted on your message.";
const CONDITION_DECLINED = "I decline any condition that the terms below do not include.";
const ONLY_THESE = "Only what follows is agreed.";
const BID_MET = `The store meets your bid. ${ONLY_THESE}`;
const NOTHING_ELSE = "Nothing else is agreed.";
export const BID_NOT_LOWER = 'That is not below my offer. To take the offer, say "I accept".';
export const FAREWELL = "Understood. The offer is closed, and nothing has been ordered.";

/** Reasons that the price itself makes plain. A transcript gives a withdrawal after the last offer. */
const UNSPOKEN = new Set(["agent_price", "counter_offer", "last_round", "withdrawn"]);

export interface Wording {
  readonly preface: readonly string[];
  /** The terms are given when they are new or asked for, and not on every turn. */
  readonly showsTerms?: boolean;
  /** A met bid always comes with the terms on which it is met. */
  readonly isMet?: boolean;
}

export function offerText(offer: Offer, { preface, showsTerms, isMet }: Wording): string {
  const left = offer.counters_left;
  return [
    preface.join(" "),
    `My offer is ${pricedGoodsText(offer)}`,
    showsTerms ? termsText(offer) : isMet && termNotes(offer.terms, offer.currency).join(" "),
    left > 0 ? countersNote(left) : `${countersNote(0)} Say "I accept" or "no deal".`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function greetingText(offer: Offer, hello: string): string {
  return [
    offerText(offer, { preface: [hello, ...reasonTexts(offer)], showsTerms: true }),
    offer.counters_left > 0 &&
      `Say "I offer AMOUNT ${offer.currency} in total", "I accept" or "no deal".`,
    offer.disclosure.must_show && SHOW_LABELS,
  ]
    .filter(Boolean)
    .join("\n");
}

function reasonTexts({ reasons }: Offer): string[] {
  return reasons
    .filter(({ code }) => !UNSPOKEN.has(code))
    .map(({ code, message }) => (code === "bid_met" ? BID_MET : message));
}

/** The reader may have missed a condition, so the reply says exactly what the store agrees to. */
export function counterOutcome(move: Counter, earlier: Offer, answer: Offer): Wording {
  const has = (code: string): boolean => answer.reasons.some((each) => each.code === code);
  if (has("bid_met")) return { preface: reasonTexts(answer), isMet: true };
  const preface = [counterText(move, earlier), ...reasonTexts(answer)];
  return has("bid_rounded") ? { preface: [...preface, ONLY_THESE], isMet: true } : { preface };
}

/** The store knows nothing of a condition that stayed in the chat, so it may think such a bid met. */
export function withoutBidMet(offer: Offer): Offer {
  const isMet = ({ code }: Reason): boolean => code === "bid_met" || code === "bid_rounded";
  return {
    ...offer,
    reasons: offer.reasons.map((each) => (isMet(each) ? reason("counter_offer") : each)),
  };
}

/** Says what was read, so that the shopper can see a misreading. */
export function counterText({ total, terms, hasOtherCondition }: Counter, offer: Offer): string {
  const { currency, options } = offer;
  const { quantity, perks, paymentTerms, neededBy } = terms;
  const described = (code: string): string =>
    [...(offer.terms.perks ?? []), ...(options?.perks ?? [])].find((perk) => perk.code === code)
      ?.description ?? code;
  const parts = [
    total !== undefined && priceText(formatMoney(total, currency), currency),
    quantity !== undefined && `a quantity of ${quantity}`,
    perks && (perks.map(described).join(", ") || "no perks"),
    paymentTerms?.replace("_", " "),
    neededBy && `delivery by ${neededBy}`,
  ].filter(Boolean);
  const read = `I read your ${total === undefined ? "request" : "bid"} as ${parts.join(", ")}`;
  if (hasOtherCondition) return `${read}. ${CONDITION_DECLINED}`;
  return `${read}, with no ${Object.keys(terms).length > 0 ? "other" : "new"} conditions.`;
}

function termsText({ terms, options, currency, list_total, expires_at }: Offer): string {
  const isIncluded = (code: string): boolean =>
    terms.perks?.some((perk) => perk.code === code) ?? false;
  const choices = [
    ...(options?.perks ?? [])
      .filter(({ code }) => !isIncluded(code))
      .map(({ description }) => description),
    ...(options?.payment_terms ?? [])
      .filter((code) => code !== terms.payment_terms)
      .map((code) => code.replace("_", " ")),
  ];
  return [
    ...termNotes(terms, currency),
    `The list price is ${priceText(list_total, currency)}. The offer is valid until ${timeText(expires_at)}.`,
    ...(choices.length > 0 ? [`You can ask for: ${choices.join("; ")}.`] : []),
  ].join(" ");
}

export function bidText(total: string, currency: string): string {
  return `I offer ${priceText(total, currency)} in total.`;
}

export function handoffText(accepted: Handoff): string {
  const { code, url, session_id } = accepted.handoff;
  return [
    `Agreed: ${pricedGoodsText(accepted)}`,
    accepted.disclosure.must_show && SHOW_LABELS,
    [...termNotes(accepted.terms, accepted.currency), NOTHING_ELSE].join(" "),
    code && `Single-use discount code: ${code}`,
    session_id && `Checkout session: ${session_id}`,
    url && `Checkout: ${url}`,
    `Check out by ${timeText(accepted.expires_at)}. ${BUYER_CONFIRMS}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** The only place that writes an offered price, so that none can appear without its labels. */
function pricedGoodsText({ lines, total, currency, disclosure }: Offer | Handoff): string {
  const goods = lines.map(({ quantity, title, unit_price }) =>
    quantity === 1 ? title : `${quantity} x ${title} at ${priceText(unit_price, currency)} each`,
  );
  return [
    `${priceText(total, currency)} for ${goods.join(", ")}.`,
    ...disclosureLines(disclosure),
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
    merchant(offerText(offer, { preface: reasonTexts(withoutBidMet(offer)), showsTerms: true })),
  ]);
  const last = rounds.at(-1)?.offer;
  if (handoff) entries.push(shopper("I accept."), merchant(handoffText(handoff)));
  if (last?.status === "rejected") entries.push(shopper("No deal."), merchant(FAREWELL));
  if (last?.status === "expired")
    entries.push(merchant(withdrawalOf(last)?.message ?? "The offer has expired."));
  return entries;
}
