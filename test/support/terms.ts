import { AGENT } from "./gateway.js";

/** It has all that a page, a query or a platform might mangle. */
export const REFERENCE = `PO 7/2027 <b>"Müller" & Co's\\`;

export const FREE_SHIPPING = {
  code: "free_shipping",
  description: "Free shipping",
  cost: 5,
  value: 12,
  max_value: 8,
};

export const gift = (sku: string) => ({ code: "gift", description: "A gift", sku });

/** A policy with every kind of term, and room for them all. */
export const everyTerm = (giftSku = "FILTER") => ({
  max_discount: "30%",
  perks: [FREE_SHIPPING, gift(giftSku)],
  payment_terms: [{ code: "net_30", cost: "1%", when: { agents: [AGENT.url] } }],
});
