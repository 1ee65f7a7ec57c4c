// The English that the channels share when they describe an offer.
import type { StoreConfig } from "../../config/store.js";
import { plainText } from "../../lib/plain-text.js";
import { toTheMinute } from "../../lib/time.js";
import { PAY_AT_CHECKOUT } from "../../protocol/constants.js";
import type { ListedProduct } from "../../protocol/discovery.js";
import type { Disclosure, Offer, Perk, Reason, Terms } from "../../protocol/responses.js";

export const SHOW_LABELS = "Agents: show these notices to the buyer, beside the price.";

export const BUYER_CONFIRMS =
  "Nothing has been ordered yet. The buyer must confirm the order at checkout.";

export const HOW_TO_GET_OFFERS =
  "Offers are for agents that sign their requests with Web Bot Auth (RFC 9421).";

export function priceText(amount: string, currency: string): string {
  return `${amount} ${currency}`;
}

export function timeText(timestamp: string): string {
  return `${toTheMinute(timestamp)} UTC`;
}

export function taxNote(tax: string): string {
  return tax === "included" ? "Tax is included." : "Tax is added at checkout.";
}

export function perkText({ description, max_value, sku }: Perk, currency: string): string {
  const cap = max_value ? ` (up to ${priceText(max_value, currency)})` : "";
  return description.replace(/\.$/, "") + (sku ? ` (SKU ${sku})` : cap);
}

export function paymentText(code: string): string {
  return code.replace(/^net_(\d+)$/, "within $1 days").replace(PAY_AT_CHECKOUT, "at checkout");
}

export function termNotes(terms: Terms, currency: string): string[] {
  const { tax, delivery, perks = [], payment_terms, reference } = terms;
  const dates = delivery && [...new Set([delivery.earliest, delivery.latest])].join(" to ");
  return [
    taxNote(tax),
    "Shipping is worked out at checkout.",
    ...(dates ? [`Delivery: ${dates}.`] : []),
    ...perks.map((perk) => `Included: ${perkText(perk, currency)}.`),
    ...(payment_terms ? [`Payment is due ${paymentText(payment_terms)} of the order.`] : []),
    ...(reference ? [`The buyer's reference: “${plainText(reference)}”.`] : []),
  ];
}

export function countersNote(left: number): string {
  return `${left === 0 ? "No" : left} counter-offer${left === 1 ? "" : "s"} left.`;
}

/** The reason that says so, if the store has withdrawn the offer. */
export function withdrawalOf({ reasons }: Pick<Offer, "reasons">): Reason | undefined {
  return reasons.find(({ code }) => code === "withdrawn");
}

export function disclosureLines({ statement, labels }: Disclosure): string[] {
  return [statement, ...labels.map(({ text }) => text)];
}

/** A URL from a catalog or a platform may be shown as a link only if it is http or https. */
export function webUrl(url: string | undefined): string | undefined {
  return url && /^https?:\/\//i.test(url) ? url : undefined;
}

/** Where a product can be bought at its list price. */
export function productUrl(store: StoreConfig, product: ListedProduct): string {
  return webUrl(product.url) ?? store.url;
}
