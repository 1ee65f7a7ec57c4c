import { createPricing } from "../../../src/core/pricing/pricing.js";
import { checkConfig } from "../../../src/runtime/config.js";
import { sampleSecret } from "../../../src/tools/simulation/simulate.js";

export const NOW = Date.parse("2027-01-04T12:00:00Z");
export const SECRET = sampleSecret(0);
export const STORE = {
  name: "Shop",
  url: "https://shop.example",
  currency: "USD",
  market: "US-NY",
};

export const configOf = (policy = {}, store = {}, rest = {}) =>
  checkConfig({ store: { ...STORE, ...store }, policy, ...rest });

export const pricingOf = (policy = {}, store = {}) =>
  createPricing(configOf(policy, store), SECRET);

export const product = (fields = {}) => ({ sku: "A", title: "Thing", price: 10_000, ...fields });

/** Each item is a product, or a product and its quantity. */
export const basketOf = (items, request = {}) => ({
  lines: items.map((item) => {
    const [product, quantity] = Array.isArray(item) ? item : [item, 1];
    return { product, quantity };
  }),
  buyerType: "consumer" as const,
  deliverable: () => true,
  ...request,
});

export const totalOf = (basket, ask) =>
  ask.lines.reduce(
    (total, line, index) => total + line.unitPrice * basket.lines[index].quantity,
    0,
  );

/** The opening quote, then the answer to each bid. */
export function negotiate(pricing, basket, bids, rounds = 3) {
  const quotes = [pricing.open(basket, NOW)];
  for (let count = 1; count <= bids.length; count++) {
    const round = {
      standing: quotes.at(-1).ask,
      bids: bids.slice(0, count),
      countersLeft: rounds - count,
    };
    quotes.push(pricing.counter(basket, round, NOW));
  }
  return quotes;
}
