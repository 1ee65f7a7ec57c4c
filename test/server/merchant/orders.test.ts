import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { DAY } from "../../../src/lib/time.js";
import { orderShop } from "../../core/orders/shop.js";
import { CHECKOUT_TOKEN, type TestStore } from "../../support/gateway.js";
import { allRows } from "../../support/rows.js";

const vacuum = (unit_price: unknown, quantity: unknown = 1) => ({
  sku: "V15",
  quantity,
  unit_price,
});
const order = (changes?: object) => ({
  order_id: "1",
  currency: "USD",
  lines: [vacuum("499.00")],
  ...changes,
});

async function negotiation(store: TestStore, offerId: string) {
  return (await store.merchant(`/negotiations/${offerId}`, undefined, "GET")).body;
}

describe("reporting an order", () => {
  it("is open to the checkout's token, and a file's import is not", async () => {
    const { store, products } = await orderShop({
      secrets: { AGENT_OFFERS_CHECKOUT_TOKEN: CHECKOUT_TOKEN },
    });
    const post = (path: string, body: object, token = CHECKOUT_TOKEN) =>
      store.send("POST", `/agent-offers/merchant${path}`, body, {
        agent: null,
        headers: { authorization: `Bearer ${token}` },
      });
    const order_id = "gid://shop/Order/#1";
    const lines = [vacuum(499), { sku: 77, quantity: 3, amount: "10.00" }];
    expect((await post("/orders", order({ order_id, lines }))).body).toEqual({
      order_id,
      unknown_skus: ["77"],
    });
    const refund = { refund_id: "r", amount: "9", lines: [{ sku: "V15", quantity: 0, amount: 9 }] };
    const refunded = await post(`/orders/${encodeURIComponent(order_id)}/refunds`, refund);
    expect(refunded.body).toEqual({ order_id, refund_id: "r" });
    expect(await products()).toMatchObject([{ profit: 9000 }]);
    expect((await post("/orders", order(), "wrong")).status).toBe(401);
    expect((await post("/orders/imports", { orders: [] })).status).toBe(401);
  });

  it("names the field of a malformed one, and stores nothing", async () => {
    const { store } = await orderShop();
    const before = await allRows(store.database);
    const at = (days: number) => new Date(store.now() + days * DAY).toISOString();
    const cases: [string, object][] = [
      ["order_id", { order_id: undefined }],
      ["order_id", { order_id: "x".repeat(256) }],
      ["currency", { currency: "dollars" }],
      ["placed_at", { placed_at: "2027-01-04 09:00" }],
      ["placed_at", { placed_at: at(2) }],
      ["placed_at", { placed_at: at(-401) }],
      ["lines", { lines: [] }],
      ["lines", { lines: Array(1001).fill(vacuum("1")) }],
      ["lines[0].sku", { lines: [{ quantity: 1, unit_price: "1" }] }],
      ["lines[0].quantity", { lines: [vacuum("1", 0)] }],
      ["lines[0].quantity", { lines: [vacuum("1", 1.5)] }],
      ["lines[1].unit_price", { lines: [vacuum("1"), vacuum(undefined)] }],
      ["lines[0].unit_price", { lines: [vacuum("-1")] }],
      ["lines[0].unit_price", { lines: [vacuum("1.001")] }],
      ["lines[0].unit_price", { lines: [vacuum("99999999999", 1e9)] }],
      ["lines[0].amount", { lines: [{ ...vacuum("1"), amount: "1" }] }],
    ];
    for (const [field, changes] of cases) {
      const { status, body } = await store.merchant("/orders", order(changes));
      expect([status, body.errors?.[0].field]).toEqual([400, field]);
    }
    expect((await store.merchant("/orders", order({ currency: "KWD" }))).body).toMatchObject({
      code: "unsupported_currency",
    });
    const { body } = await store.merchant("/orders/1/refunds", { amount: "-5" });
    expect(body.errors).toMatchObject([{ field: "amount" }, { field: "refund_id" }]);
    expect(await allRows(store.database)).toEqual(before);
  });

  it("stores nothing about the buyer", async () => {
    const { store } = await orderShop();
    expect((await store.merchant("/orders", order({ email: "ada@example.com" }))).status).toBe(200);
    expect(JSON.stringify(await allRows(store.database))).not.toContain("ada@");
  });

  it("from a file, fills in only for what the shop has not reported itself", async () => {
    const { store, products } = await orderShop();
    const send = (changes: object) =>
      store.merchant("/orders/imports", { orders: [order(changes)] });
    await send({ order_id: "never paid", lines: [] });
    await send({ order_id: "cancelled later" });
    await send({ order_id: "cancelled later", lines: [] });
    await store.merchant("/orders", order());
    await send({ lines: [vacuum("649.00")], refunded: { amount: "10.00" } });
    expect(await products()).toMatchObject([{ lines: 1, profit: 8900 }]);
    await store.merchant("/orders/1/refunds", { refund_id: "r", amount: "9.00" });
    expect(await products()).toMatchObject([{ lines: 1, profit: 9000 }]);
  });
});

describe("a redeemed offer", () => {
  it("counts in the overview as it was paid, less refunds, and after a rebuild too", async () => {
    const { store, checkOut } = await orderShop();
    const overview = async () => (await store.merchant("/overview", undefined, "GET")).body;
    for (const id of ["1", "2"]) await (await checkOut(id)).confirm();
    await overview();
    await store.merchant(
      "/orders",
      order({ lines: [vacuum("499.00"), { sku: "FILTER", quantity: 1, unit_price: "19.99" }] }),
    );
    await store.merchant("/orders", order({ order_id: "with no offer" }));
    await store.merchant("/orders/2/refunds", { refund_id: "r", amount: "700.00" });
    const figures = { revenue: "499.00", discount: "150.00" };
    const expected = {
      totals: { ...figures, redemptions: 2, margin: "99.00", margin_base: "499.00" },
      top_products: [{ ...figures, sku: "V15", units: 1 }],
      top_agents: [figures],
    };
    expect(await overview()).toMatchObject(expected);
    await store.gateway.current().reports.rebuild();
    await store.runJobs();
    expect(await overview()).toMatchObject(expected);
  });

  it("shows what was paid, less refunds, step by step", async () => {
    const { store, checkOut } = await orderShop();
    const { offerId, total, confirm } = await checkOut("1");
    await confirm();
    const offered = (total / 100).toFixed(2);
    expect(await negotiation(store, offerId)).toMatchObject({ paid: offered, refunded: "0.00" });

    await store.gateway.orders.record(order() as never);
    await store.gateway.orders.refund("1", { refund_id: "a", amount: "9.00" });
    expect(await negotiation(store, offerId)).toMatchObject({
      ...{ total: offered, paid: "490.00", refunded: "9.00", discount: "159.00", margin: "90.00" },
    });

    await store.gateway.orders.refund("1", { refund_id: "b", amount: "490.00" });
    const { timeline, ...summary } = await negotiation(store, offerId);
    expect(summary).toMatchObject({ paid: "0.00", discount: "0.00", margin: "0.00" });
    expect(timeline.slice(-4).map(({ paid }: { paid: string }) => paid)).toEqual([
      ...[offered, "499.00", "490.00", "0.00"],
    ]);
    const { text } = await store.merchant("/export", undefined, "GET");
    expect(parse(text, { columns: true })).toMatchObject([{ paid: "0.00", refunded: "499.00" }]);
  });

  it("goes by the last cart that held its code, if the shop reports no order", async () => {
    const { store } = await orderShop();
    const handoff = (await store.accept(await store.offer())).body;
    await store.redeem(handoff, { lines: [vacuum("510.00")] });
    const held = await store.redeem(handoff, { lines: [vacuum("499.00", 2)] });
    await store.redeem(handoff, { lines: [vacuum("1.00")], dry_run: true });
    await store.merchant(`/redemptions/${held.body.redemption_id}/confirm`);
    await store.runJobs();
    expect(await negotiation(store, handoff.offer_id)).toMatchObject({
      ...{ paid: "499.00", discount: "150.00", margin: "99.00" },
    });
  });
});
