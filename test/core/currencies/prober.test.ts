// A prober finds the lowest total that the store meets in each currency, by bidding.

import fc from "fast-check";
import { expect, test } from "vitest";
import { configIn, otherCurrencies } from "../../../src/config/currencies.js";
import type { Config } from "../../../src/config/schema.js";
import type { Product } from "../../../src/core/catalog/catalog.js";
import { productIn } from "../../../src/core/catalog/in-currency.js";
import { createPricing, type Pricing } from "../../../src/core/pricing/pricing.js";
import { checkConfig } from "../../../src/runtime/config.js";
import { seededBytes } from "../../support/chance.js";
import { type Settings, testConfig } from "../../support/gateway.js";
import { abroad, EUR, VACUUM } from "./shop.js";

const SECRET = seededBytes(32);

const configOf = (settings: Settings): Config =>
  checkConfig(testConfig("https://shop.example", abroad(settings)));

function lowestMet(pricing: Pricing, product: Product): number {
  const basket = {
    lines: [{ product, quantity: 1 }],
    buyerType: "consumer",
    deliverable: () => true,
  } as const;
  const { ask: standing } = pricing.open(basket, 0);
  let [refused, met] = [0, standing.lines[0]?.unitPrice ?? 0];
  while (met - refused > 1) {
    const bid = Math.floor((refused + met) / 2);
    const { ask } = pricing.counter(basket, { standing, bids: [bid], countersLeft: 0 }, 0);
    if (ask.reasons.some((code) => code === "bid_met" || code === "bid_rounded")) met = bid;
    else refused = bid;
  }
  return met;
}

/** What the prober finds: at home, and then in each other currency. */
function prober(config: Config): (product: Product) => number[] {
  const home = createPricing(config, SECRET);
  const others = otherCurrencies(config.store).map((currency) => ({
    currency,
    pricing: createPricing(configIn(config, currency), SECRET),
  }));
  return (product) => [
    lowestMet(home, product),
    ...others.map(({ currency, pricing }) => {
      const seen = productIn(product, currency);
      return seen ? lowestMet(pricing, seen) : 0;
    }),
  ];
}

const range = (from: number, count: number, step = 1) =>
  Array.from({ length: count }, (_, index) => from + index * step);

test.each([
  {
    // Whole dollars hide the floor's cents, which euros and dinars would show.
    name: "rounding",
    settings: { store: { price_step: 1 }, policy: { max_discount: "40%" } },
    products: range(56_000, 300).map((floor) => ({ ...VACUUM, floor })),
  },
  {
    name: "a low list price, under which the floor is no longer behind max_discount",
    settings: { policy: { max_discount: "10%" } },
    products: range(45_000, 100, 50).map((floor) => ({
      ...VACUUM,
      cost: undefined,
      floor,
      prices: { EUR: { price: 55_000 } },
    })),
  },
  {
    name: "a cost that is rounded up",
    settings: { store: { price_step: 1 }, policy: { max_discount: undefined } },
    products: range(40_000, 300).map((cost) => ({ ...VACUUM, floor: undefined, cost })),
  },
])("floors that look alike at home look alike in every currency, despite $name", (each) => {
  const probe = prober(configOf(each.settings));
  const abroadBy = new Map<number, Set<string>>();
  for (const [atHome = 0, ...others] of each.products.map(probe))
    abroadBy.set(atHome, (abroadBy.get(atHome) ?? new Set<string>()).add(others.join()));
  expect(abroadBy.size).toBeLessThan(each.products.length / 10);
  expect([...abroadBy.values()].filter((found) => found.size > 1)).toEqual([]);
});

test("no bid is met at or under the floor or the margin, at any rate, tax and decimals", () => {
  const percent = (max: number) => fc.integer({ min: 0, max });
  const cases = fc.record({
    pair: fc.shuffledSubarray(["USD", "JPY", "KWD", "EUR"], { minLength: 2, maxLength: 2 }),
    millionths: fc.integer({ min: 1000, max: 500_000_000 }),
    taxes: fc.tuple(percent(27), percent(27)),
    margin: percent(60),
    cost: fc.integer({ min: 1, max: 100_000 }),
    floor: fc.integer({ min: 0, max: 200_000 }),
  });
  const decimals: Record<string, number> = { USD: 2, EUR: 2, JPY: 0, KWD: 3 };
  let discounted = 0;
  const property = fc.property(cases, ({ pair, millionths, taxes, margin, cost, floor }) => {
    const [home = "", other = ""] = pair;
    const basis = (tax: number) => ({ prices_include_tax: true, tax_rate: `${tax}%` });
    const currencies = { [other]: { rate: (millionths / 1e6).toFixed(6), ...basis(taxes[1]) } };
    const config = configOf({
      store: { currency: home, ...basis(taxes[0]), currencies },
      policy: { max_discount: "90%", min_margin: `${margin}%` },
    });
    const rate = (millionths / 1e6) * 10 ** ((decimals[other] ?? 0) - (decimals[home] ?? 0));
    const gross = 1 + taxes[1] / 100;
    const price = 4 * Math.max(cost, floor);
    const list = Math.ceil(price * rate * 1.5);
    const product = {
      sku: "A",
      title: "A",
      price,
      cost,
      floor,
      prices: { [other]: { price: list } },
    };
    const [, lowest = 0] = prober(config)(product);
    if (lowest === list) return;
    discounted++;
    expect(lowest).toBeGreaterThan((floor / (1 + taxes[0] / 100)) * rate * gross);
    expect((lowest / gross) * (1 - margin / 100)).toBeGreaterThan(Math.ceil(cost * rate - 1e-6));
  });
  fc.assert(property, { numRuns: 150 });
  expect(discounted).toBeGreaterThan(75);
});

test("a floor is converted with the highest tax while the currency's own is not stated", () => {
  const store = { currencies: { EUR: { rate: EUR.rate } } };
  const probe = prober(configOf({ store, policy: { min_margin: undefined, max_discount: "40%" } }));
  const [, lowest] = probe({ ...VACUUM, cost: undefined });
  expect(lowest).toBeGreaterThan(56_137 * 0.92 * 1.27);
  expect(lowest).toBeLessThan(69_900);
});
