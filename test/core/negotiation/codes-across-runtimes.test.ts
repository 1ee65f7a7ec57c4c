import { expect, test } from "vitest";
import { DAY, HOUR } from "../../../src/lib/time.js";
import type { Json } from "../../support/gateway.js";
import { type AnyStore, onEachRuntime } from "../../support/runtimes.js";

const VACUUM = { sku: "V15", title: "Vacuum", price: 64_900, cost: 41_137 };
const WATCH = { sku: "WATCH", title: "Watch", price: 90_000, stock: 1 };
const policy = { rules: [{ name: "flat", opening_discount: "10%" }] };

async function deal(store: AnyStore, sku: string, quantity = 1) {
  return (await store.accept(await store.offer({ items: [{ sku, quantity }] }))).body;
}

const confirm = (store: AnyStore, held: Json) =>
  store.merchant(`/redemptions/${held.body.redemption_id}/confirm`);

onEachRuntime((open) => {
  test("a code makes up an ordinary price rise, and never a corrected mistake", async () => {
    const products = [VACUUM, { ...VACUUM, sku: "TYPO", price: 649 }];
    const store = await open({ products, settings: { policy } });
    const [fair, mistyped] = [await deal(store, "V15"), await deal(store, "TYPO", 100)];
    await store.setProducts([VACUUM, { ...VACUUM, sku: "TYPO" }]);

    async function answers(handoff: Json, ...prices: string[]) {
      const carts = prices.map((unit_price) => [{ ...handoff.lines[0], unit_price }]);
      const all = await Promise.all(
        carts.map((lines) => store.redeem(handoff, { lines, dry_run: true })),
      );
      return all.map(({ body }) => body.discount ?? body.code);
    }
    expect(await answers(fair, "649.00", "713.90", "713.91")).toEqual([
      "64.90",
      "129.80",
      "cart_mismatch",
    ]);
    expect(await answers(mistyped, "6.49", "6.50", "649.00")).toEqual([
      "0.00",
      "cart_mismatch",
      "cart_mismatch",
    ]);
  });

  test("a hold ends a day after expiry, and its late payment is one paid deal", async () => {
    const settings = { policy, identity: { reputation: {} } };
    const store = await open({ products: [WATCH], settings });
    const first = await deal(store, "WATCH");
    const held = await store.redeem(first);
    await store.advance(DAY);
    await store.runJobs();
    expect((await store.redeem(first)).text).toBe(held.text);

    await store.advance(2 * HOUR);
    await store.runJobs();
    expect((await store.redeem(first)).body.code).toBe("offer_expired");
    expect((await store.redeem(first, { order_id: "order-2" })).body.code).toBe("offer_expired");
    // The watch and the order's id are free again.
    expect((await store.redeem(await deal(store, "WATCH"))).status).toBe(200);

    expect((await confirm(store, held)).status).toBe(200);
    expect((await store.get(first)).body.status).toBe("redeemed");
    const { agents } = (await store.merchant("/agents/reputations", undefined, "GET")).body;
    expect(agents).toContainEqual(expect.objectContaining({ reputation: 0.6, deals: 1 }));
  });

  test("one watch is sold once, until the merchant gives a new figure", async () => {
    const store = await open({ products: [WATCH] });
    const ask = async () =>
      (await store.request({ items: [{ sku: "WATCH", quantity: 1 }] })).status;
    const handoffs = [];
    for (let n = 0; n < 6; n++) handoffs.push(await deal(store, "WATCH"));
    const holds = await Promise.all(
      handoffs.map((handoff, n) => store.redeem(handoff, { order_id: `order-${n}` })),
    );
    expect(holds.map(({ body }) => body.code ?? "held").sort()).toEqual([
      "held",
      ...Array(5).fill("item_unavailable"),
    ]);
    await confirm(
      store,
      holds.find(({ status }) => status === 200),
    );

    await store.restart();
    await store.setProducts([{ ...WATCH, price: 91_000 }]);
    expect(await ask()).toBe(422);
    const { body: page } = await store.send("GET", "/agent-offers/catalog?query=watch");
    expect(page.products).toMatchObject([{ available: false }]);

    await store.setProducts([{ ...WATCH, stock: 0 }]);
    await store.setProducts([WATCH]);
    expect(await ask()).toBe(201);
  });
});
