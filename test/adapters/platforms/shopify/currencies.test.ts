import { expect, test } from "vitest";
import { createPlatforms } from "../../../../src/adapters/platforms/platforms.js";
import { ask } from "../../../server/merchant/support.js";
import { orderNumber, paidPayload } from "./double.js";
import { shopifyStore } from "./store.js";

const EUR = { rate: 0.92, prices_include_tax: true, tax_rate: "19%" };
const KETTLE = { currency: "EUR", items: [{ sku: "KETTLE", quantity: 1 }] };

const variants = [
  { sku: "KETTLE", price: "100", cost: "40", marketPrices: { DE: "109.95 EUR", FR: "80.00 EUR" } },
  { sku: "KNIFE", price: "50", marketPrices: { DE: "55.00 EUR" }, notSoldIn: ["DE"] },
  { sku: "MUG", price: "10" },
];

async function sellingInEuros(euros: object = EUR) {
  const settings = { store: { currencies: { EUR: euros } } };
  const made = await shopifyStore({ variants }, { settings });
  made.shop.grossMarkets.push("DE", "FR");
  await made.elapse(0);
  return made;
}

test("the catalog has a market's prices, for the products that it sells in its currency", async () => {
  const { catalog } = await sellingInEuros();
  const products = await catalog().get(["KETTLE", "KNIFE", "MUG"]);
  expect(products.map(({ price, prices }) => [price, prices])).toEqual([
    [10_000, { EUR: { price: 10_995 } }],
    [5000, undefined],
    [1000, undefined],
  ]);
  const [french] = await (await sellingInEuros({ ...EUR, market: "FR" })).catalog().get(["KETTLE"]);
  expect(french?.prices).toEqual({ EUR: { price: 8000 } });
});

test("an offer in euros is a link alone, and its order and refund come back in euros", async () => {
  const { shop, store, deliver, elapse } = await sellingInEuros();
  const offer = await store.offer(KETTLE);
  expect(offer.handoffs).toEqual(["checkout_link"]);
  const order = shop.payLink((await store.accept(offer)).body.handoff.url);
  expect(order).toMatchObject({ currency: "EUR", total: shop.minor(offer.total) });
  await deliver(shop.webhook("orders/paid", paidPayload(order)));
  shop.refund(order, { money: 1000 });
  await deliver(shop.webhook("refunds/create", { order_id: Number(orderNumber(order)) }));
  await elapse(0);
  expect((await ask(store, `/negotiations/${offer.offer_id}`)).body).toMatchObject({
    currency: "EUR",
    paid: (Number(offer.total) - 10).toFixed(2),
    refunded: "10.00",
  });
});

test("no link is made above the buyer's own market's price, or on another tax basis", async () => {
  const { shop, store } = await sellingInEuros();
  const accept = async (request: object) => (await store.accept(await store.offer(request))).body;
  expect((await accept({ ...KETTLE, market: "FR" })).code).toBe("checkout_unavailable");
  shop.grossMarkets.length = 0;
  expect((await accept(KETTLE)).code).toBe("checkout_unavailable");
});

test.each([
  [EUR, "ok", "Shopify sells to DE in EUR"],
  [{ ...EUR, market: "ES" }, "error", "Set store.currencies.EUR.market"],
  [{ rate: 0.92, prices_include_tax: false }, "error", "links in EUR include tax"],
])("check compares %j with the market", async (euros, level, text) => {
  const { store, shop } = await sellingInEuros(euros);
  const services = store.gateway.current();
  const [platform] = createPlatforms(services.config.checkout, services, {});
  expect(await platform.check()).toContainEqual({ level, message: expect.stringContaining(text) });
  expect(shop.drafts).toEqual([]);
});
