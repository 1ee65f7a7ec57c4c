import { expect, test } from "vitest";
import { configIn, otherCurrencies } from "../../../src/config/currencies.js";
import { checkConfig } from "../../../src/runtime/config.js";
import { AGENT, testConfig, testStore } from "../../support/gateway.js";
import { abroad, FILTER, JPY, VACUUM } from "./shop.js";

test("the policy's amounts are converted, and bounds that met still meet", () => {
  const policy = {
    daily_discount_budget: 500,
    review: { min_total: 1000 },
    rules: [{ when: { max_total: 99.99 } }, { when: { min_total: 100 } }],
    perks: [
      {
        code: "wrap",
        description: "Wrap",
        cost: 2,
        value: 5,
        max_value: 3,
        when: { min_total: 1 },
      },
    ],
    payment_terms: [{ code: "net_30", cost: "1%", when: { min_total: 200 } }],
  };
  const written = testConfig("https://shop.example", { store: { currencies: { JPY } }, policy });
  const config = checkConfig(written);
  expect(otherCurrencies(config.store).map((yen) => configIn(config, yen).policy)).toMatchObject([
    {
      daily_discount_budget: 50_000,
      review: { min_total: 151_370 },
      rules: [{ when: { max_total: 15_136 } }, { when: { min_total: 15_137 } }],
      perks: [{ cost: 303, value: 833, max_value: 454, when: { min_total: 152 } }],
      payment_terms: [{ cost: 100, when: { min_total: 30_274 } }],
    },
  ]);
});

test("a gift, time to pay and a new basket are priced in the negotiation's currency", async () => {
  const policy = {
    perks: [{ code: "filter", description: "A spare filter", sku: "FILTER" }],
    payment_terms: [{ code: "net_30", cost: "1%", when: { agents: AGENT.url } }],
  };
  const products = [VACUUM, { ...FILTER, prices: { JPY: { price: 3300 } } }];
  const store = await testStore({ settings: abroad({ policy }), products });
  const terms = { perks: ["filter"], payment_terms: "net_30", buyer_type: "business" };
  let offer = await store.offer({ currency: "JPY", ...terms });
  while (offer.counters_left > 0) offer = (await store.counter(offer, { total: "1" })).body;
  expect(offer.terms).toMatchObject({ perks: [{ code: "filter" }], payment_terms: "net_30" });
  // The floor, the filter's cost with tax, and 1% of the list price.
  expect(Number(offer.total)).toBeGreaterThan(93_473 + 1166 + 1080);

  // The filter has no price in euros, so there it is neither a gift nor goods.
  const euros = await store.offer({ currency: "EUR", perks: ["filter"] });
  expect(euros.terms.perks).toEqual([]);
  const items = [{ sku: "FILTER", quantity: 1 }];
  expect((await store.counter(euros, { items })).body.code).toBe("unknown_item");
  const two = (await store.counter(euros, { items: [{ sku: "V15", quantity: 2 }] })).body;
  expect(two).toMatchObject({ currency: "EUR", list_total: "1398.00" });
});

test("a minimum advertised price is converted as a floor is", async () => {
  const products = [{ ...VACUUM, cost: undefined, floor: undefined, map: 62_000 }];
  const store = await testStore({ settings: abroad(), products });
  let offer = await store.offer({ currency: "EUR" });
  while (offer.counters_left > 0) offer = (await store.counter(offer, { total: "1" })).body;
  expect(offer.total).toBe("678.78");
});

test.each([
  ["upside down", 0.79, "floor"],
  ["upside down", 0.79, "cost"],
  ["mistyped", 1.02, "floor"],
])("a rate that is %s (%s) does not lower the %s", async (_, rate, field) => {
  const store = await testStore({
    settings: {
      store: { currencies: { CAD: { rate, prices_include_tax: false } } },
      policy: { max_discount: "40%", min_margin: undefined },
    },
    products: [
      {
        sku: "V15",
        title: "Lamp",
        price: 10_000,
        [field]: 9000,
        prices: { CAD: { price: 12_700 } },
      },
    ],
  });
  let offer = await store.offer({ currency: "CAD" });
  while (offer.counters_left > 0) offer = (await store.counter(offer, { total: "1" })).body;
  // 90.00 at the 1.27 that the two prices show, and at most the widest gap above that.
  expect(Number(offer.total)).toBeGreaterThan(114.3);
  expect(Number(offer.total)).toBeLessThan(120.7);
  expect((await store.health()).warnings).toEqual([
    expect.stringMatching(/15% more in CAD.*CAD\.rate/),
  ]);
});
