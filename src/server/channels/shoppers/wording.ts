import type { Disclosure, Terms } from "../../../protocol/responses.js";

// The form and the chat put offers into English, and say these things alike.

export function price(amount: string, currency: string): string {
  return `${amount} ${currency}`;
}

export function moment(timestamp: string): string {
  return `${timestamp.slice(0, 16).replace("T", " ")} UTC`;
}

export function taxNote(tax: string): string {
  return tax === "included" ? "Tax is included." : "Tax is added at checkout.";
}

export function termNotes({ tax, delivery, perks = [] }: Terms, currency: string): string[] {
  const dates = delivery && [...new Set([delivery.earliest, delivery.latest])].join(" to ");
  return [
    taxNote(tax),
    "Shipping is worked out at checkout.",
    ...(dates ? [`Delivery: ${dates}.`] : []),
    ...perks.map(({ description, max_value }) => {
      const cap = max_value ? ` (up to ${price(max_value, currency)})` : "";
      return `Included: ${description.replace(/\.$/, "")}${cap}.`;
    }),
  ];
}

export function countersNote(left: number): string {
  return `${left === 0 ? "No" : left} counter-offer${left === 1 ? "" : "s"} left.`;
}

export function disclosureLines({ statement, labels }: Disclosure): string[] {
  return [statement, ...labels.map(({ text }) => text)];
}

export const SHOW_LABELS = "Agents: show these notices to the buyer, beside the price.";

export const BUYER_CONFIRMS =
  "Nothing has been ordered yet. The buyer must confirm the order at checkout.";

export const HOW_TO_GET_OFFERS =
  "Offers are for agents that sign their requests with Web Bot Auth (RFC 9421).";
