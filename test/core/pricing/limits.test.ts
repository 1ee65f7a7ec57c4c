import { describe, expect, test } from "vitest";
import { listPrice } from "../../../src/core/catalog/catalog.js";
import { createPricing } from "../../../src/core/pricing/pricing.js";
import { sampleSecret } from "../../../src/tools/simulation/simulate.js";
import { basketOf, configOf, NOW, negotiate, pricingOf, product } from "./shop.js";

const noteOf = (pricing, fields) => pricing.open(basketOf([product(fields)]), NOW).notes[0];

test.each([
  ["max_discount", { max_discount: "15%" }, {}, 8500],
  ["a floor", {}, { floor: 9000 }, 9000],
  ["a margin, rounded up", { min_margin: "30%" }, { cost: 5000 }, 7143],
  [
    "the highest of the three",
    { max_discount: "15%", min_margin: "20%" },
    { cost: 7000, floor: 8600 },
    8750,
  ],
  ["the cost, if max_discount would pass it", { max_discount: "15%" }, { cost: 9500 }, 9500],
  ["list, with a cost alone", {}, { cost: 5000 }, 10_000],
  ["list, with a margin and a cost of zero", { min_margin: "20%" }, { cost: 0 }, 10_000],
  ["list, with a floor of zero", {}, { floor: 0 }, 10_000],
  ["list, with a floor alone that would allow 80% off", {}, { floor: 2000 }, 10_000],
  ["a floor just above that", {}, { floor: 2001 }, 2001],
  ["list, with a floor above it", { max_discount: "15%" }, { floor: 12_000 }, 10_000],
  [
    "max_discount from the regular price in a sale",
    { max_discount: "15%" },
    { sale: { price: 9000 } },
    8500,
  ],
  ["the sale price, if that is deeper", { max_discount: "15%" }, { sale: { price: 8000 } }, 8000],
])("the limit is %s", (_, policy, fields, limit) => {
  expect(noteOf(pricingOf(policy), fields).limit).toBe(limit);
});

test("where prices include tax, the margin is earned on the net price", () => {
  const limit = (store) => noteOf(pricingOf({ min_margin: "20%" }, store), { cost: 6000 }).limit;
  expect(limit({ prices_include_tax: true, tax_rate: "19%" })).toBe(8925);
  expect(limit({ prices_include_tax: false, tax_rate: "19%" })).toBe(7500);
});

test("a sale runs from its first moment up to, but not including, its last", () => {
  const item = product({ sale: { price: 9000, from: 100, until: 200 } });
  expect([99, 100, 199, 200].map((now) => listPrice(item, now))).toEqual([
    10_000, 9000, 9000, 10_000,
  ]);
  expect(listPrice(product({ sale: { price: 11_000 } }), NOW)).toBe(10_000);
});

describe("the reserve", () => {
  const reserves = (policy, fields) => {
    const config = configOf(policy);
    return Array.from(
      { length: 500 },
      (_, index) => noteOf(createPricing(config, sampleSecret(index)), fields).reserve,
    );
  };
  const mean = (values) => values.reduce((all, each) => all + each) / values.length;

  test("lies 0.55% to 5.5% above the hard floor, and 2% on average", () => {
    const gaps = reserves({}, { price: 200_000, floor: 100_000 }).map((each) => each / 100_000 - 1);
    expect(Math.min(...gaps)).toBeGreaterThan(0.0055);
    expect(Math.max(...gaps)).toBeLessThan(0.055);
    expect(mean(gaps)).toBeCloseTo(0.02, 2);
    expect(new Set(gaps).size).toBeGreaterThan(400);
  });

  test("holds back a tenth of max_discount on average", () => {
    const heldBack = reserves({ max_discount: "20%" }, {}).map((each) => (each - 8000) / 2000);
    expect(mean(heldBack)).toBeCloseTo(0.1, 1);
    expect(Math.max(...heldBack)).toBeLessThan(1 / 3);
  });

  test("is the same whatever the list price, agent, basket or day", () => {
    const pricing = pricingOf();
    const { reserve } = noteOf(pricing, { floor: 7000 });
    const other = product({ floor: 7000, price: 12_345, sale: { price: 9000 } });
    const basket = basketOf([[other, 7], product({ sku: "B" })], { agent: "https://a.example" });
    expect(pricing.open(basket, NOW * 2).notes[0].reserve).toBe(reserve);
    expect(noteOf(pricing, { floor: 7000, sku: "B" }).reserve).not.toBe(reserve);
  });

  // A change to the draws would show agents a second sample of every store's floors.
  test("never changes for a given secret", () => {
    expect(noteOf(pricingOf(), { price: 2_000_000, floor: 1_000_000 }).reserve).toBe(1030192);
    expect(noteOf(pricingOf({ max_discount: "50%" }), { price: 2_000_000 }).reserve).toBe(1078053);
  });

  test("is a minor unit above a small limit", () => {
    const quotes = negotiate(
      pricingOf({ max_discount: "0.01%" }),
      basketOf([product()]),
      [1, 2, 3],
    );
    expect(quotes.at(-1).notes[0].limit).toBe(9999);
    expect(quotes.at(-1).ask.lines[0].unitPrice).toBe(10_000);
  });
});

describe("a review", () => {
  const lowest = (policy, fields) => {
    const pricing = pricingOf({ max_discount: "10%", ...policy });
    const basket = basketOf([product(fields)]);
    return pricing.review(basket, pricing.open(basket, NOW).ask, 1, NOW).lowest;
  };
  const review = { min_total: 0, max_discount: "30%" };

  test.each([
    ["the hard floor", {}, { floor: 6000 }, 6000],
    ["review.max_discount", { review }, { floor: 6000 }, 7000],
    ["a hard floor above review.max_discount", { review }, { floor: 7500 }, 7500],
    ["the ordinary limit, with neither", {}, {}, 9000],
    ["the ordinary limit, with a cost alone", {}, { cost: 100 }, 9000],
    ["list, for an excluded product", { review, exclude: { skus: "A" } }, { floor: 6000 }, 10_000],
  ])("stops at %s", (_, policy, fields, expected) => {
    expect(lowest(policy, fields)).toBe(expected);
  });
});
