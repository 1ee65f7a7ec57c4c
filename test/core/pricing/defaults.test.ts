import { describe, expect, test } from "vitest";
import { type Json, testStore } from "../../support/gateway.js";
import { type AnyStore, onEachRuntime } from "../../support/runtimes.js";
import { basketOf, configOf, NOW, pricingOf, product } from "./shop.js";

const KETTLE = { sku: "KETTLE", title: "Kettle", price: 11_900, cost: 9300 };
const MUG = { sku: "MUG", title: "Mug", price: 1000 };
const EUROS = { currency: "EUR", market: undefined, prices_include_tax: undefined };
const BARE_COST = { max_discount: "30%", min_margin: undefined, max_counter_offers: 1 };

async function lowestOffer(store: AnyStore, sku: string): Promise<Json> {
  const first = await store.offer({ items: [{ sku, quantity: 1 }] });
  return (await store.counter(first, { total: "0.01" })).body;
}

const taxWarnings = async (store: AnyStore) =>
  (await store.health()).warnings.filter((line: string) => line.includes("tax"));

onEachRuntime((open) => {
  test("with the tax unstated, a cost in euros allows no discount, and an offer has the EU's label", async () => {
    const store = await open({
      settings: { store: EUROS, policy: BARE_COST },
      products: [KETTLE, MUG],
    });
    const offer = await lowestOffer(store, "KETTLE");
    expect(offer.total).toBe("119.00");
    expect(offer.disclosure.labels).toMatchObject([{ market: "EU", language: "en" }]);
    expect(Number((await lowestOffer(store, "MUG")).total)).toBeLessThan(8.1);
    expect(await taxWarnings(store)).toEqual([
      expect.stringMatching(/get no discount.*`prices_include_tax: true`/),
    ]);
  });

  test("in Taiwan dollars, offers, met bids and a code's discounts are whole", async () => {
    const products = ["A", "B", "C"].map((sku, index) => ({
      sku,
      title: sku,
      price: 129_000 + index * 31_700,
    }));
    const store = await open({ settings: { store: { currency: "TWD" } }, products });
    const first = await store.offer({ items: products.map(({ sku }) => ({ sku, quantity: 1 })) });
    const met = (await store.counter(first, { total: "4650.06" })).body;
    expect([met.total, met.reasons[0].code]).toEqual(["4651.00", "bid_rounded"]);
    const handoff = (await store.accept(met)).body;
    // The shop has since cut one price below the offer, so the others share a smaller discount.
    const lines = handoff.lines.map((line: Json, index: number) => ({
      ...line,
      unit_price: index === 0 ? String(line.unit_price - 7) : line.list_unit_price,
    }));
    const redeemed = (await store.redeem(handoff, { lines })).body;
    const amounts = [...first.lines, ...met.lines].map((line) => line.unit_price);
    for (const amount of [...amounts, ...redeemed.lines.map((line: Json) => line.discount)]) {
      expect(amount).toMatch(/^\d+\.00$/);
    }
  });
});

describe("the price step", () => {
  test.each([
    [{ currency: "TWD" }, 129_050, 122_600],
    [{ currency: "SEK" }, 129_000, 122_600],
    [{ currency: "SEK" }, 129_050, 122_598],
    [{ currency: "USD" }, 129_000, 122_550],
    [{ currency: "USD", price_step: 10 }, 129_000, 123_000],
    [{ currency: "TWD", price_step: "0.01" }, 129_000, 122_550],
    [{ currency: "USD", price_step: 1 }, 1050, 1000],
    [{ currency: "USD", price_step: 1 }, 250, 250],
  ])("of %j brings %d, less 5%%, to %d", (store, price, offered) => {
    const pricing = pricingOf({ max_discount: "15%", opening_discount: "5%" }, store);
    expect(pricing.open(basketOf([product({ price })]), NOW).ask.lines[0].unitPrice).toBe(offered);
  });

  test.each([0, "0.001", "whole"])("cannot be %j", (price_step) => {
    expect(() => configOf({}, { price_step })).toThrow(/store\.price_step must be/);
  });
});

describe("the tax", () => {
  const margin = { min_margin: "20%" };

  test.each([
    ...["EUR", "GBP", "AUD", "NZD", "JPY", "CHF", "SEK", "NOK", "DKK", "INR", "XOF"].map(
      (currency) => ({ currency }),
    ),
    { market: "DE" },
    { market: undefined, markets: ["US", "GB"] },
  ])("must be stated for a margin in %j", (store) => {
    expect(() => configOf(margin, store)).toThrow(/min_margin needs store\.prices_include_tax/);
    expect(() => configOf({ rules: [margin] }, store)).toThrow(/rules\[0\]\.min_margin needs/);
    expect(configOf(margin, { ...store, prices_include_tax: false }).policy.min_margin).toBe(2000);
  });

  test.each([{}, { currency: "CAD", market: "CA-ON" }, { markets: ["US", "DE"] }])(
    "need not be stated in %j",
    (store) => {
      expect(configOf(margin, store).policy.min_margin).toBe(2000);
    },
  );

  test("once stated, keeps every offer above the cost with its tax", async () => {
    const store = await testStore({
      settings: {
        store: { ...EUROS, prices_include_tax: true, tax_rate: "19%" },
        policy: BARE_COST,
      },
      products: [KETTLE],
    });
    const total = Number((await lowestOffer(store, "KETTLE")).total);
    expect(total).toBeGreaterThan(110.67);
    expect(total).toBeLessThan(119);
    expect(await taxWarnings(store)).toEqual([]);
  });

  test("needs its rate too, for the shop's own lookup as well", async () => {
    const catalog = { get: async () => [KETTLE], search: async () => ({ products: [] }) };
    const settings = { store: { prices_include_tax: true }, policy: BARE_COST };
    const store = await testStore({ settings, catalog, products: [] });
    expect((await lowestOffer(store, "KETTLE")).total).toBe("119.00");
    expect(await taxWarnings(store)).toEqual([expect.stringContaining("needs store.tax_rate")]);
  });

  test("is not asked of a catalog with no costs", async () => {
    const store = await testStore({
      settings: { store: EUROS, policy: BARE_COST },
      products: [MUG],
    });
    expect(await taxWarnings(store)).toEqual([]);
  });

  test("unstated, stops a review too", () => {
    const pricing = pricingOf({ review: { min_total: 0, max_discount: "30%" } }, EUROS);
    const basket = basketOf([product({ ...KETTLE, floor: 9500 })]);
    const { ask } = pricing.open(basket, NOW);
    expect(pricing.review(basket, ask, 10_000, NOW)).toEqual({ lowest: 11_900 });
  });
});
