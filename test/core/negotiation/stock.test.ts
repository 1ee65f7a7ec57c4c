import { describe, expect, test } from "vitest";
import { importProducts } from "../../../src/core/catalog/catalog-store.js";
import { createPayments } from "../../../src/core/negotiation/payments.js";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.js";
import { type StoreOptions, testStore } from "../../support/gateway.js";
import { linkShop } from "../../support/link-shop.js";

const watches = (stock: number) => [{ sku: "WATCH", title: "Watch", price: 90_000, stock }];

async function setUp(stock: number, options: StoreOptions = {}) {
  const store = await testStore({ products: watches(stock), ...options });
  const services = store.gateway.current();
  let orders = 0;

  async function deal() {
    return (await store.accept(await store.offer({ items: [{ sku: "WATCH", quantity: 1 }] }))).body;
  }
  async function hold() {
    const { body } = await store.redeem(await deal(), { order_id: `order-${++orders}` });
    return (verb: string) => store.merchant(`/redemptions/${body.redemption_id}/${verb}`);
  }
  return {
    store,
    deal,
    hold,
    payments: createPayments(services),
    sell: async () => (await hold())("confirm"),
    left: async () => (await services.catalog.get(["WATCH"]))[0]?.stock,
    /** As a platform's sync that began at this time. */
    sync: (figure: number, at = store.now()) =>
      importProducts(services.catalogStore, {
        source: "platform",
        products: watches(figure),
        now: () => at,
        staleAt: at + DAY,
      }),
  };
}

const referenceIn = ({ handoff }) => handoff.url.split("/").at(-1);

describe("the stock that is left", () => {
  test("falls with a hold, returns with its release, and falls once with a payment", async () => {
    const { hold, left } = await setUp(5);
    const [released, paid] = [await hold(), await hold()];
    expect(await left()).toBe(3);
    await released("release");
    await paid("confirm");
    await paid("confirm");
    expect(await left()).toBe(4);
  });

  test("is a new figure as it stands, less what is still held", async () => {
    const { store, hold, sell, left } = await setUp(5);
    await sell();
    const pending = await hold();
    await store.setProducts(watches(4));
    expect(await left()).toBe(3);
    await pending("confirm");
    expect(await left()).toBe(3);
  });

  test("does not lose an order twice whose confirmation follows the figure with it", async () => {
    const { store, hold, left } = await setUp(5);
    const [first, second] = [await hold(), await hold()];
    await store.setProducts(watches(4));
    store.advance(3 * DAY);
    await store.runJobs();
    await first("confirm");
    expect(await left()).toBe(4);
    await second("confirm");
    expect(await left()).toBe(3);
  });

  test("follows a platform's figure that was read after the sale, even the same one", async () => {
    const { store, sell, sync, left } = await setUp(1);
    await sell();
    await sync(1, store.now() - MINUTE);
    expect(await left()).toBe(0);
    await sync(1);
    expect(await left()).toBe(1);
  });

  test("is the shop's own business where it has its own lookup", async () => {
    let stock = 1;
    const catalog = { get: async () => watches(stock), search: async () => ({ products: [] }) };
    const { store, deal, sell, left } = await setUp(1, { catalog });
    await sell();
    expect(await left()).toBe(1);
    const handoff = await deal();
    stock = 0;
    expect((await store.redeem(handoff, { order_id: "set-aside" })).status).toBe(200);
  });
});

describe("a platform's handoff", () => {
  test("cannot begin a payment for the unit that another holds", async () => {
    const { deal, payments } = await setUp(1, { checkouts: [linkShop().checkout] });
    const [first, second] = [referenceIn(await deal()), referenceIn(await deal())];
    await payments.hold(first, { orderId: "1" });
    expect((await payments.find(second))?.payable).toBe(false);
    expect(await payments.hold(second, { orderId: "2" })).toMatchObject({
      problem: { code: "item_unavailable" },
    });
    await payments.release(first, "1");
    expect((await payments.hold(second, { orderId: "2" })).ok).toBe(true);
  });

  test("is revoked within a minute of the last unit's sale, at no cost to a score", async () => {
    const shop = linkShop();
    const settings = { identity: { reputation: {} } };
    const { store, deal, payments } = await setUp(1, { checkouts: [shop.checkout], settings });
    const [paid, other] = [await deal(), await deal()];
    await payments.confirm(referenceIn(paid), { orderId: "1" });
    store.advance(MINUTE);
    await store.runJobs();
    expect([...shop.live]).toEqual([paid.handoff.url]);
    expect((await store.get(other)).body.status).toBe("expired");
    const { agents } = (await store.merchant("/agents/reputations", undefined, "GET")).body;
    expect(agents).toContainEqual(expect.objectContaining({ deals: 1 }));
  });

  test("that a sync showed as sold before its payment was found is subtracted once", async () => {
    const shop = linkShop();
    const { store, deal, sync, left } = await setUp(5, { checkouts: [shop.checkout] });
    const handoff = await deal();
    shop.paid.add(handoff.handoff.url);
    await sync(4);
    store.advance(2 * HOUR);
    await store.runJobs();
    expect([(await store.get(handoff)).body.status, await left()]).toEqual(["redeemed", 4]);
  });

  test("that one order held and another paid leaves the first free to hold again", async () => {
    const { deal, payments, left } = await setUp(5, { checkouts: [linkShop().checkout] });
    const [first, second] = [referenceIn(await deal()), referenceIn(await deal())];
    await payments.hold(first, { orderId: "X" });
    await payments.confirm(first, { orderId: "Y" });
    expect(await left()).toBe(4);
    expect((await payments.hold(second, { orderId: "Y" })).ok).toBe(false);
    expect((await payments.hold(second, { orderId: "X" })).ok).toBe(true);
  });
});
