import { describe, expect, test } from "vitest";
import type { Checkout } from "../../../src/core/negotiation/checkout.js";
import { checkConfig } from "../../../src/runtime/config.js";
import {
  type Json,
  type Settings,
  type StoreOptions,
  type TestStore,
  testConfig,
  testStore,
} from "../../support/gateway.js";
import { abroad, EUR, FILTER, GOODS, JPY, VACUUM, withEuros } from "./shop.js";

const open = (settings?: Settings, options?: StoreOptions) =>
  testStore({ settings: abroad(settings), products: GOODS, ...options });

const get = async (store: TestStore, path: string) =>
  (await store.send("GET", path, undefined, { agent: null })).body;

async function lastOffer(store: TestStore, currency: string): Promise<Json> {
  let offer = await store.offer({ currency });
  while (offer.counters_left > 0) offer = (await store.counter(offer, { total: "1" })).body;
  return offer;
}

describe("an offer in another currency", () => {
  test.each([
    // 561.37 × rate × tax, rounded up.
    ["EUR", "699.00", "included", 614.59],
    ["JPY", "108000", "included", 93_473],
    ["KWD", "199.500", "excluded", 172.397],
  ])(
    "in %s has its own list price, and stays above the floor",
    async (currency, list, tax, floor) => {
      const store = await open({ policy: { max_discount: "40%" } });
      const offer = await lastOffer(store, currency);
      expect(offer).toMatchObject({ currency, list_total: list, terms: { tax } });
      expect(Number(offer.total)).toBeGreaterThan(floor);
      expect(Number(offer.total)).toBeLessThan(floor * 1.056);

      const handoff = (await store.accept(offer)).body;
      expect((await store.redeem(handoff, { currency: "USD" })).body.code).toBe("cart_mismatch");
      const { discount } = (await store.redeem(handoff)).body;
      expect(Number(discount) + Number(offer.total)).toBeCloseTo(Number(list), 3);
    },
  );

  test("keeps max_discount on its own price, and its own step", async () => {
    const currencies = { EUR: { ...EUR, price_step: 1 } };
    const store = await open({ store: { currencies } }, { products: withEuros(89_900) });
    const { total } = await lastOffer(store, "EUR");
    expect(total).toMatch(/\.00$/);
    expect(Number(total)).toBeGreaterThan(899 * 0.85);
    expect(Number(total)).toBeLessThan(899 * 0.91);
  });

  test("has the labels of where the currency is used, and not the store's market's", async () => {
    const offer = await (await open()).offer({ currency: "EUR" });
    expect(offer.market).toBeUndefined();
    expect(offer.disclosure.labels.map(({ market }: Json) => market)).toContain("EU");
    const served = await open({ store: { markets: ["US", "DE"] } });
    expect((await served.offer({ currency: "EUR" })).market).toBe("DE");
  });

  test("is not made for a product with no price in it, nor in an unknown one", async () => {
    const store = await open();
    const items = [{ sku: "FILTER", quantity: 1 }];
    for (const agent of [undefined, null]) {
      expect((await store.request({ currency: "EUR", items }, { agent })).body).toMatchObject({
        code: "unknown_item",
        detail: expect.stringContaining("a price in EUR"),
      });
      expect((await store.request({ currency: "GBP" }, { agent })).body).toMatchObject({
        code: "unsupported_currency",
        detail: expect.stringContaining("USD, EUR, JPY, KWD"),
      });
    }
  });

  test("is list prices for an unsigned agent, and in discovery and the catalog", async () => {
    const store = await open();
    const { body } = await store.request({ currency: "eur" }, { agent: null });
    expect(body).toMatchObject({ type: "ListPrices", total: "699.00", tax: "included" });
    const { currencies } = await get(store, "/.well-known/agent-offers.json");
    expect(currencies).toEqual(["USD", "EUR", "JPY", "KWD"]);
    // The first page, of one product, has nothing in yen.
    expect((await get(store, "/agent-offers/catalog?currency=JPY&limit=1")).products).toEqual([
      expect.objectContaining({ sku: "V15", list_price: "108000", currency: "JPY" }),
    ]);
    expect((await get(store, "/agent-offers/catalog")).products).toHaveLength(2);
    expect((await get(store, "/agent-offers/catalog?currency=GBP")).code).toBe(
      "unsupported_currency",
    );
  });

  test("comes from a shop's own lookup too, which must give whole minor units", async () => {
    const lookup = (products: typeof GOODS) => ({
      products: [],
      catalog: { get: async () => products, search: async () => ({ products }) },
    });
    const offer = await (await open({}, lookup(GOODS))).offer({ currency: "EUR" });
    expect(offer.list_total).toBe("699.00");
    const broken = await open({}, lookup(withEuros(699.99)));
    expect((await broken.request({ currency: "EUR" })).status).toBe(503);
    expect(JSON.stringify(broken.logs)).toContain("prices.EUR.price in whole minor units");
  });

  test("is handed only to a checkout that charges in it", async () => {
    const link = (name: string, currencies?: string[]): Checkout => ({
      name,
      currencies,
      kinds: ["checkout_link"],
      issue: () => ({ url: `https://shop.example/${name}` }),
    });
    const store = await open({}, { checkouts: [link("home"), link("euro", ["EUR"])] });
    const urlIn = async (currency: string) =>
      (await store.accept(await store.offer({ currency }))).body.handoff.url;
    expect(await urlIn("USD")).toBe("https://shop.example/home");
    expect(await urlIn("EUR")).toBe("https://shop.example/euro");
    expect((await store.request({ currency: "JPY" })).body).toMatchObject({
      type: "ListPrices",
      reasons: [{ code: "offers_unavailable" }],
    });
  });

  test("stands, but falls no further, once the store has dropped the currency", async () => {
    const store = await open();
    const offer = await store.offer({ currency: "EUR" });
    await store.reconfigure({});
    const next = (await store.counter(offer, { total: "650" })).body;
    expect(next).toMatchObject({ currency: "EUR", total: offer.total });
    expect((await store.accept(next)).body).toMatchObject({ type: "Handoff", currency: "EUR" });
  });

  test("takes from the one stock", async () => {
    const store = await open({}, { products: [{ ...VACUUM, stock: 1 }] });
    await store.redeem((await store.accept(await store.offer({ currency: "EUR" }))).body);
    expect((await store.request()).body.code).toBe("item_unavailable");
  });

  test("draws on the one budget, and gives back what it took after the rate has moved", async () => {
    const policy = { daily_discount_budget: 1000 };
    const store = await open({ policy });
    const offer = await store.offer({ currency: "JPY" });
    const used = (Math.ceil(((108_000 - Number(offer.total)) * 100) / 151.37) / 100).toFixed(2);
    expect((await store.health()).budget).toMatchObject({ currency: "USD", used });
    await store.reconfigure({ policy, store: { currencies: { JPY: { ...JPY, rate: 160 } } } });
    await store.reject(offer);
    expect((await store.health()).budget.used).toBe("0.00");
  });

  test("goes to review by the converted total, and is judged by the converted floor", async () => {
    const store = await open({ policy: { review: { min_total: 700, max_discount: "40%" } } });
    // 700 dollars are 644 euros, 105,959 yen and 214.970 dinars.
    expect((await lastOffer(store, "KWD")).review).toBeUndefined();
    expect((await lastOffer(store, "JPY")).review.status).toBe("pending");
    const [review] = (await store.merchant("/reviews", undefined, "GET")).body.reviews;
    expect(review).toMatchObject({ currency: "JPY", lowest_total: "93473" });
    const approve = (total: string) => store.merchant(`/reviews/${review.id}/approve`, { total });
    expect((await approve("93472")).body.detail).toContain("93473 JPY");
    expect((await approve("93473")).body.total).toBe("93473");
  });

  test("is counted as below the limits once its floor has risen", async () => {
    const store = await open();
    await lastOffer(store, "EUR");
    expect((await store.health()).offers_below_limits).toBe(0);
    await store.setProducts([{ ...VACUUM, floor: 64_000 }]);
    expect((await store.health()).offers_below_limits).toBe(1);
  });
});

describe("a slip", () => {
  const held = async (store: TestStore) => (await store.health()).held_changes;

  test.each([
    ["a rate with a zero too many", { ...EUR, rate: 0.092 }, "rate"],
    ["a rate ten times too high", { ...EUR, rate: 9.2 }, "rate"],
    ["a lost tax basis", { rate: 0.92, prices_include_tax: false }, "tax"],
  ])("is held: %s", async (_, euros, cause) => {
    const store = await open();
    const { total } = await lastOffer(store, "EUR");
    await store.proposeSettings({ store: { currencies: { EUR: euros } } });
    await store.restart();
    expect((await held(store))[0].causes).toContain(cause);
    expect((await lastOffer(store, "EUR")).total).toBe(total);
  });

  test("an ordinary move of the rate is none", async () => {
    const store = await open();
    const before = Number((await lastOffer(store, "EUR")).total);
    await store.proposeSettings({ store: { currencies: { EUR: { ...EUR, rate: 0.95 } } } });
    expect(await held(store)).toEqual([]);
    expect(Number((await lastOffer(store, "EUR")).total)).toBeGreaterThan(before);
  });

  test.each([
    ["price", withEuros(6990), "69.90"],
    ["sale", withEuros(69_900, { price: 5990 }), "59.90"],
  ])("in a %s is held, in its currency alone", async (cause, products, to) => {
    const store = await open();
    await store.proposeProducts(products);
    expect((await held(store))[0].examples).toMatchObject([
      { sku: "V15", cause, currency: "EUR", from: "699.00", to },
    ]);
    const { body } = await store.request({ currency: "EUR" });
    expect(body).toMatchObject({ type: "ListPrices", total: "699.00" });
    await store.offer({ currency: "JPY" });
    await store.settleAll("discard");
    expect((await store.offer({ currency: "EUR" })).list_total).toBe("699.00");
  });

  test("in a product's first price is held against the converted one", async () => {
    const store = await open();
    const priced = (price: number) => [VACUUM, { ...FILTER, prices: { JPY: { price } } }];
    await store.proposeProducts(priced(329));
    expect((await held(store))[0].examples).toMatchObject([
      { cause: "first_price", currency: "JPY", from: "3329", to: "329" },
    ]);
    const request = { currency: "JPY", items: [{ sku: "FILTER", quantity: 1 }] };
    expect((await store.request(request)).body.code).toBe("unknown_item");
    await store.proposeProducts(priced(3290));
    expect((await store.offer(request)).list_total).toBe("3290");
  });

  test.each([
    ["rate", { ...EUR, rate: 0.092 }, GOODS],
    ["price", EUR, withEuros(6990)],
  ])("in a store's very first %s gives no offer", async (_, euros, products) => {
    const store = await open({ store: { currencies: { EUR: euros } } }, { products });
    expect((await store.request({ currency: "EUR" })).body.type).toBe("ListPrices");
  });
});

test.each([
  [{ EURO: EUR }, "store.currencies.EURO is not an ISO 4217 currency code"],
  [{ USD: { rate: 1 } }, "store.currencies.USD is store.currency already"],
  [{ EUR: { ...EUR, rate: "0,92" } }, "store.currencies.EUR.rate must be a number above 0"],
  [{ EUR: { ...EUR, rate: 0 } }, "store.currencies.EUR.rate must be a number above 0"],
  [{ JPY: { ...JPY, price_step: 0.5 } }, "price_step must be an amount in JPY"],
  [{ EUR: { rate: 0.92 } }, "needs store.currencies.EUR.prices_include_tax"],
  [["EUR"], "store.currencies must be a set of keys"],
])("the configuration refuses %j", (currencies, fault) => {
  const written = testConfig("https://shop.example", { store: { currencies } });
  expect(() => checkConfig(written)).toThrow(fault);
});
