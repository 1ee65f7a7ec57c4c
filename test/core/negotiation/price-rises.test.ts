import { describe, expect, test } from "vitest";
import { createPayments } from "../../../src/core/negotiation/payments.js";
import { MINUTE } from "../../../src/lib/time.js";
import { type Json, type StoreOptions, testStore } from "../../support/gateway.js";
import { linkShop } from "../../support/link-shop.js";

const VACUUM = { sku: "V15", title: "Vacuum", price: 64_900, cost: 41_137 };
const FILTER = { sku: "FILTER", title: "Filter", price: 2000 };
const MISTYPED = { ...VACUUM, price: 649 };
const policy = { rules: [{ name: "flat", opening_discount: "10%" }] };

async function offered(products: Json[], quantity = 1, options: StoreOptions = {}) {
  const store = await testStore({ products, settings: { policy }, ...options });
  const offer = await store.offer({ items: products.map(({ sku }) => ({ sku, quantity })) });
  return {
    store,
    offer,
    /** Accepts, and tries the code on a cart with these prices. */
    async tryAt(prices: string[], accepted = offer) {
      const { body: handoff } = await store.accept(accepted);
      const lines = handoff.lines.map((line, n) => ({ ...line, unit_price: prices[n] }));
      return (await store.redeem(handoff, { lines, dry_run: true })).body;
    },
  };
}

describe("a code", () => {
  test("lets no line use another's allowance, and says what to do", async () => {
    const { tryAt } = await offered([VACUUM, FILTER]);
    expect((await tryAt(["649.00", "22.00"])).discount).toBe("68.90");
    expect(await tryAt(["600.00", "22.01"])).toMatchObject({
      code: "cart_mismatch",
      detail: expect.stringMatching(/"FILTER".*Take the code off.*request a new offer/),
    });
  });

  test("allows the rise on a hundred units of a line", async () => {
    const { tryAt } = await offered([FILTER], 1000);
    expect((await tryAt(["20.20"])).discount).toBe("2200.00");
    expect((await tryAt(["20.21"])).code).toBe("cart_mismatch");
  });

  test("does not carry a sale's price past its end", async () => {
    const { tryAt } = await offered([{ ...FILTER, sale: { price: 1500 } }]);
    expect((await tryAt(["20.00"])).code).toBe("cart_mismatch");
  });

  test.each([
    ["cost", MISTYPED],
    ["floor", { ...FILTER, price: 649, floor: 56_000 }],
  ])(
    "takes nothing off an excluded line under its %s, and does not say why",
    async (_, product) => {
      const settings = { policy: { exclude: { skus: [product.sku] } } };
      const { tryAt } = await offered([product], 1, { settings });
      const fair = await offered([{ ...product, cost: 0, floor: 0 }], 1, { settings });
      expect((await fair.tryAt(["6.50"])).discount).toBe("0.01");
      expect((await tryAt(["6.50"])).detail).toBe((await fair.tryAt(["649.00"])).detail);
    },
  );

  test("works on a markdown under cost that a rule clears", async () => {
    const rule = { when: { skus: "FILTER" }, opening_discount: "30%", max_discount: "60%" };
    const settings = { policy: { rules: [{ ...rule, below_cost: true }] } };
    const marked = { ...FILTER, cost: 1800, sale: { price: 1500 } };
    const { tryAt } = await offered([marked], 1, { settings });
    expect((await tryAt(["15.00"])).discount).toBe("1.00");
  });

  test.each([MISTYPED, { ...MISTYPED, cost: 0 }])(
    "stays bounded when a counter-offer shows the corrected list price",
    async (product) => {
      const { store, offer, tryAt } = await offered([product], 100);
      await store.setProducts([{ ...product, price: VACUUM.price }]);
      const { body: second } = await store.counter(offer, { total: "1.00" });
      expect(second.list_total).toBe("64900.00");
      expect((await tryAt(["649.00"], second)).code).toBe("cart_mismatch");
    },
  );

  test("is bounded from a later round's list price where the policy allowed that round", async () => {
    const settings = { policy: { ...policy, max_discount: "40%" } };
    const { store, offer, tryAt } = await offered([FILTER], 1, { settings });
    await store.setProducts([{ ...FILTER, price: 2400 }]);
    const { body: second } = await store.counter(offer, { total: "1.00" });
    expect((await tryAt(["24.00"], second)).offer_id).toBe(second.offer_id);
  });

  test("takes nothing off a line that a mistake lowered in a later round", async () => {
    const { store, offer, tryAt } = await offered([VACUUM]);
    await store.setProducts([MISTYPED]);
    const { body: second } = await store.counter(offer, { total: "1.00" });
    expect(second.total).toBe("6.49");
    expect((await tryAt(["6.50"], second)).code).toBe("cart_mismatch");
  });
});

describe("a fixed total", () => {
  async function linked(product: Json) {
    const shop = linkShop();
    return { shop, ...(await offered([product], 100, { checkouts: [shop.checkout] })) };
  }

  test.each([
    ["under cost", MISTYPED, 650, 422],
    ["under cost", MISTYPED, 649, 200],
    ["with no cost", { ...MISTYPED, cost: 0 }, 1299, 422],
    ["with no cost", { ...MISTYPED, cost: 0 }, 1298, 200],
  ])("offered %s is accepted by today's price", async (_, product, price, status) => {
    const { store, offer } = await linked(product);
    await store.setProducts([{ ...product, price }]);
    expect((await store.accept(offer)).status).toBe(status);
  });

  test("cannot be paid once its price is corrected after Accept", async () => {
    const { shop, store, offer } = await linked(MISTYPED);
    const { url } = (await store.accept(offer)).body.handoff;
    await store.setProducts([VACUUM]);
    const payments = createPayments(store.gateway.current());
    expect(await payments.hold(url.split("/").at(-1), { orderId: "1" })).toMatchObject({
      problem: { code: "item_unavailable" },
    });
    store.advance(MINUTE);
    await store.runJobs();
    expect([shop.live.size, (await store.get(offer)).body.status]).toEqual([0, "expired"]);
  });
});
