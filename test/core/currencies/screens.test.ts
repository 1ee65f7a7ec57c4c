import { expect, test } from "vitest";
import { connect } from "../../../src/client.js";
import { PATHS } from "../../../src/protocol/constants.js";
import { ask, buy, idOf, signedIn } from "../../server/merchant/support.js";
import { AGENT, type Settings, testStore } from "../../support/gateway.js";
import { abroad, EUR, GOODS, VACUUM, withEuros } from "./shop.js";

const FORM = PATHS.form;

const open = (settings?: Settings, products = GOODS) =>
  testStore({ settings: abroad(settings), products });

test("the form keeps a currency from the search to the offer", async () => {
  const store = await open();
  const page = async (path: string) => (await store.send("GET", path)).text;
  const search = await page(`${FORM}?currency=EUR`);
  expect(search).toContain("?sku=V15&amp;currency=EUR");
  expect(search).not.toContain("Spare filter");
  const product = await page(`${FORM}?sku=V15&currency=EUR`);
  expect(product).toContain("699.00 EUR");
  expect(product).toContain('name="currency" value="EUR"');
  expect(product).not.toContain('value="US-NY"');
  const asked = await store.send("POST", FORM, "sku=V15&currency=EUR");
  expect(await page(asked.headers.get("location") ?? "")).toContain("699.00 EUR");
  const unsigned = await store.send("GET", `${FORM}?sku=V15&currency=EUR`, undefined, {
    agent: null,
  });
  expect(unsigned.text).toContain("Get me an offer in EUR on");
  expect(await page(`${FORM}?sku=FILTER&currency=EUR`)).toContain("a price in EUR");
  expect(await page(`${FORM}?sku=V15&currency=GBP`)).toContain("sells in USD, EUR, JPY, KWD");
});

test("the policy's table and its trial work in any of the currencies", async () => {
  const store = await open();
  const { currency, products } = (await ask(store, "/policy?currency=JPY")).body;
  expect({ currency, products }).toMatchObject({
    currency: "JPY",
    products: [{ list_price: "108000", cost: "60548", deepest: { limit: "93473" } }],
  });
  const trial = { items: [{ sku: "V15", quantity: 1 }], currency: "JPY", bids: [1, 2, 3] };
  const { body } = await store.merchant("/policy/try", trial);
  expect(body.currency).toBe("JPY");
  expect(body.timeline.at(-1).offer.total).toBe(products[0].deepest.lowest_offer);
});

test("the console shows each currency apart, and reads a review's price in its own", async () => {
  const store = await open({ policy: { review: { min_total: 100 } } });
  await buy(store, await store.offer({ currency: "JPY" }));
  let offer = await store.offer({ currency: "KWD" });
  while (offer.counters_left > 0) offer = (await store.counter(offer, { total: "1" })).body;
  const console = await signedIn(store);
  expect((await console.get("")).text).toMatch(/Other currencies.*currency=JPY.*¥1\d\d,\d{3}/s);
  expect((await console.get("?currency=JPY")).text).toContain(", in JPY</h1>");

  await console.submit(`/reviews/${idOf(offer)}/price`, { total: "172.625" });
  expect((await ask(store, `/negotiations/${idOf(offer)}`)).body.total).toBe("172.625");
});

test.each([
  [{ ...EUR, rate: 0.092 }, GOODS, /^1 of 2 products \("V15"\) get no offer in EUR.*EUR\.rate/],
  [EUR, withEuros(59_900), /get no discount in EUR: .* the lowest offer in USD, converted/],
  [EUR, [{ ...VACUUM, prices: undefined }], /^No product has a price in EUR/],
  [{ rate: 0.92 }, GOODS, /needs store\.currencies\.EUR\.prices_include_tax/],
])("health says why a currency gets no discounts: %j", async (euros, products, warning) => {
  const settings = { store: { currencies: { EUR: euros } }, policy: { min_margin: undefined } };
  const { warnings } = await (await open(settings, products)).health();
  expect(warnings).toEqual([expect.stringMatching(warning)]);
});

test("the client lists and haggles in a currency, and refuses a list in another", async () => {
  const store = await open();
  const options = { key: AGENT.key, agent: AGENT.url, fetch: store.fetch };
  const client = await connect(store.url, options);
  const { products } = await client.listProducts({ currency: "JPY" });
  expect(products).toMatchObject([{ list_price: "108000" }]);
  const offer = await client.requestOffer({
    currency: "JPY",
    items: [{ sku: "V15", quantity: 1 }],
  });
  if (offer.type !== "Offer") throw new Error("expected an Offer");
  const handoff = await client.accept(await client.counter(offer, "103000"));
  expect(handoff).toMatchObject({ currency: "JPY", total: "103000" });

  const older: typeof fetch = (url, init) => store.fetch(String(url).split("?")[0] ?? "", init);
  const listing = (await connect(store.url, { fetch: older })).listProducts({ currency: "JPY" });
  await expect(listing).rejects.toThrow("in another currency");
});
