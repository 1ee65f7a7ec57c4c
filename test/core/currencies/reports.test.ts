import { expect, test } from "vitest";
import { dayOf } from "../../../src/lib/time.js";
import { type Json, type TestStore, testStore } from "../../support/gateway.js";
import { abroad, GOODS, JPY } from "./shop.js";

const open = () => testStore({ settings: abroad(), products: GOODS });

const read = async (store: TestStore, path: string): Promise<Json> =>
  (await store.merchant(path, undefined, "GET")).body;

/** Buys a vacuum at the first offer, and gives that offer. */
async function buy(store: TestStore, currency: string, order_id: string): Promise<Json> {
  const offer = await store.offer({ currency });
  const held = await store.redeem((await store.accept(offer)).body, { order_id });
  await store.merchant(`/redemptions/${held.body.redemption_id}/confirm`);
  await store.runJobs();
  return offer;
}

const report = (store: TestStore, order_id: string, currency: string, unit_price: string) =>
  store.merchant("/orders", {
    order_id,
    currency,
    lines: [{ sku: "V15", quantity: 1, unit_price }],
  });

const refund = (store: TestStore, orderId: string, amount: string) =>
  store.merchant(`/orders/${orderId}/refunds`, { refund_id: "r", amount });

async function profit(store: TestStore): Promise<number | undefined> {
  const [sales] = await store.gateway.current().sales.products(dayOf(store.now()), "", 10);
  return sales?.profit;
}

test("the overview and the export keep each currency apart", async () => {
  const store = await open();
  const [dollars, yen] = [await buy(store, "USD", "a"), await buy(store, "JPY", "b")];
  expect(await read(store, "/overview")).toMatchObject({
    currency: "USD",
    totals: { redemptions: 1, revenue: dollars.total },
    other_currencies: [
      { currency: "EUR", redemptions: 0, revenue: "0.00" },
      { currency: "JPY", redemptions: 1, revenue: yen.total },
      { currency: "KWD", revenue: "0.000" },
    ],
  });
  // The cost of 400 dollars is 60,548 yen.
  const margin = String(Math.floor((Number(yen.total) * 10) / 11) - 60_548);
  expect(await read(store, "/overview?currency=JPY")).toMatchObject({
    totals: { revenue: yen.total, margin },
    top_products: [{ sku: "V15", revenue: yen.total }],
  });
  expect((await read(store, "/overview?currency=ABC")).detail).toContain("ISO 4217");
  const { text } = await store.merchant("/export", undefined, "GET");
  expect(text).toContain(`JPY,included,108000,${yen.total},`);
});

test("a refund is in its order's currency, even if it comes first", async () => {
  const store = await open();
  const { total } = await buy(store, "JPY", "a");
  expect((await refund(store, "a", "10.50")).body.detail).toContain("more decimals than JPY");
  await refund(store, "a", "1000");
  const { totals } = await read(store, "/overview?currency=JPY");
  expect(totals.revenue).toBe(String(Number(total) - 1000));

  await refund(store, "b", "8000");
  await report(store, "b", "JPY", "108000");
  // 100,000 yen are 660.64 dollars, and 600.58 without tax.
  expect(await profit(store)).toBe(60_058 - 40_000);
});

test("trials count an order in the store's own currency, at the rate of its first report", async () => {
  const store = await open();
  await report(store, "a", "USD", "649.00");
  await report(store, "b", "JPY", "100000");
  await store.reconfigure({ store: { currencies: { JPY: { ...JPY, rate: 160 } } } });
  await report(store, "b", "JPY", "100000");
  expect(await profit(store)).toBe(24_900 + 20_058);
  expect((await report(store, "c", "EUR", "699.00")).body).toMatchObject({
    code: "unsupported_currency",
    detail: "currency: this store sells in USD, JPY.",
  });
});

test("an order that is reported in dollars leaves an offer in yen as it was paid", async () => {
  const store = await open();
  const { total } = await buy(store, "JPY", "a");
  await report(store, "a", "USD", "640.00");
  expect((await read(store, "/overview?currency=JPY")).totals.revenue).toBe(total);
  expect(await profit(store)).toBe(24_000);
});
