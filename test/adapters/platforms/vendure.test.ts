import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { vendureCheckout } from "../../../examples/vendure/checkout.js";
import { HOUR, MINUTE } from "../../../src/lib/time.js";
import { testStore } from "../../support/gateway.js";
import { installed, startVendure } from "./vendure/shop.js";

const PRICES = { A: 10_000, B: 1999, C: 50_000 };
const CART = { A: 2, B: 3 };
const LIST = 25_997;

describe.skipIf(!installed)("real Vendure", () => {
  let vendure: Awaited<ReturnType<typeof startVendure>>;
  beforeAll(async () => {
    vendure = await startVendure(PRICES);
  });
  afterAll(() => vendure?.stop());

  async function setUp({ fetch, store: settings } = {}) {
    const store = await testStore({
      products: Object.entries(PRICES).map(([sku, price]) => ({ sku, title: sku, price })),
      settings: {
        store: settings,
        policy: { min_margin: undefined, rules: [{ name: "all", opening_discount: "10%" }] },
      },
      checkouts: [vendureCheckout({ ...vendure.settings, fetch })],
    });
    const request = () =>
      store.offer({ items: Object.entries(CART).map(([sku, quantity]) => ({ sku, quantity })) });
    async function deal() {
      const offer = await request();
      const { code } = (await store.accept(offer)).body.handoff;
      return { offer, code, total: Math.round(offer.total * 100) };
    }
    return { store, request, deal };
  }

  it("settles a two-line offer at exactly its total, once", async () => {
    const { store, deal } = await setUp();
    const { offer, code, total } = await deal();
    expect(total).toBeLessThan(LIST);
    const [first, second] = [await vendure.cart(CART, code), await vendure.cart(CART, code)];
    expect(await first.arrange()).toMatchObject({ subTotal: total });
    expect(await second.pay()).toEqual({ state: "PaymentSettled", subTotal: LIST });
    expect(await first.settle()).toEqual({ state: "PaymentSettled", subTotal: total });
    expect(await vendure.cart(CART, code)).toMatchObject({
      errors: ["COUPON_CODE_LIMIT_ERROR"],
      subTotal: LIST,
    });

    store.advance(HOUR);
    await store.runJobs();
    expect((await store.get(offer)).body.status).toBe("redeemed");
    expect((await vendure.cart(CART, code)).errors).toEqual(["COUPON_CODE_LIMIT_ERROR"]);
  });

  it("gives the price to at most one of several orders that pay at once", async () => {
    const { code, total } = await (await setUp()).deal();
    const carts = [];
    for (const _ of [1, 2, 3]) carts.push(await vendure.cart(CART, code));
    expect(carts.map(({ subTotal }) => subTotal)).toEqual([total, total, total]);
    const paid = await Promise.all(carts.map((cart) => cart.pay()));
    // Orders that see each other paying can all lose the code, and must then pay again.
    const settled = paid.filter((it) => it.errorCode !== "COUPON_REMOVED_DURING_CHECKOUT_ERROR");
    const below = settled.filter(({ subTotal }) => subTotal !== LIST);
    expect([[], [{ state: "PaymentSettled", subTotal: total }]]).toContainEqual(below);
  });

  it("charges the offer's total to the cent where prices include tax", async () => {
    const includeTax = (on: boolean) =>
      vendure.admin(
        `mutation { updateChannel(input: { id: "1", pricesIncludeTax: ${on} }) { __typename } }`,
      );
    await includeTax(true);
    onTestFinished(() => includeTax(false));
    const { deal } = await setUp({ store: { prices_include_tax: true, tax_rate: "20%" } });
    const { offer, code, total } = await deal();
    expect(offer.terms.tax).toBe("included");
    const cart = await vendure.cart(CART, code);
    expect((await cart.pay()).state).toBe("PaymentSettled");
    const { items } = await vendure.admin(
      "{ orders(options: { sort: { id: DESC }, take: 1 }) { items { subTotal subTotalWithTax } } }",
    );
    expect(items[0].subTotalWithTax).toBe(total);
    expect(items[0].subTotal).toBeLessThan(total);
  });

  it("gives a wrong cart nothing, and charges list for anything extra", async () => {
    const { code, total } = await (await setUp()).deal();
    for (const [cart, subTotal] of [
      [{ A: 1, B: 4 }, 17_996],
      [{ A: 5 }, 50_000],
      [{ C: 1 }, 50_000],
      [{ A: 3, B: 3 }, total + 10_000],
      [{ ...CART, C: 1 }, total + 50_000],
    ]) {
      expect((await vendure.cart(cart, code)).subTotal).toBe(subTotal);
    }
  });

  it("gives two stacked codes nothing, in a padded cart too", async () => {
    const { deal } = await setUp();
    const codes = [(await deal()).code, (await deal()).code];
    expect((await vendure.cart({ ...CART, C: 1 }, ...codes)).subTotal).toBe(LIST + 50_000);
    const stacked = await vendure.cart(CART, ...codes);
    expect(stacked.errors).toEqual([undefined, undefined]);
    expect(await stacked.pay()).toEqual({ state: "PaymentSettled", subTotal: LIST });
  });

  it("adds nothing to a price cut or an automatic promotion after Accept", async () => {
    const { code, total } = await (await setUp()).deal();
    await vendure.setPrice("A", 9500);
    expect((await vendure.cart(CART, code)).subTotal).toBe(total);
    await vendure.setPrice("A", 5000);
    expect((await vendure.cart(CART, code)).subTotal).toBe(15_997);
    await vendure.setPrice("A", PRICES.A);

    const { id } = await vendure.admin(`mutation { createPromotion(input: {
      enabled: true, translations: [{ languageCode: en, name: "Sale" }]
      conditions: [{ code: "minimum_order_amount", arguments: [{ name: "amount", value: "1" }, { name: "taxInclusive", value: "false" }] }]
      actions: [{ code: "order_fixed_discount", arguments: [{ name: "discount", value: "1000" }] }]
    }) { ... on Promotion { id } } }`);
    onTestFinished(() => vendure.admin(`mutation { deletePromotion(id: "${id}") { result } }`));
    expect((await vendure.cart(CART)).subTotal).toBe(LIST - 1000);
    expect((await vendure.cart(CART, code)).subTotal).toBe(total);
  });

  it("makes up an ordinary price rise, and is void after a larger one", async () => {
    const { code, total } = await (await setUp()).deal();
    onTestFinished(() => vendure.setPrice("A", PRICES.A));
    await vendure.setPrice("A", 11_000);
    expect((await vendure.cart(CART, code)).subTotal).toBe(total);
    await vendure.setPrice("A", 11_001);
    expect((await vendure.cart(CART, code)).subTotal).toBe((await vendure.cart(CART)).subTotal);
  });

  it("refuses a late use by itself, with no job run", async () => {
    const { offer, code, total } = await (await setUp()).deal();
    const early = await vendure.cart(CART, code);
    expect(early.subTotal).toBe(total);
    const { items } = await vendure.admin(
      `{ promotions(options: { filter: { couponCode: { eq: "${code}" } } }) { items { id endsAt } } }`,
    );
    expect(items).toMatchObject([{ endsAt: offer.expires_at }]);
    // Vendure's clock cannot be moved, so the end is moved instead.
    const input = `{ id: "${items[0].id}", endsAt: "${new Date(Date.now() - 1000).toISOString()}" }`;
    await vendure.admin(`mutation { updatePromotion(input: ${input}) { __typename } }`);
    expect((await vendure.cart(CART, code)).errors).toEqual(["COUPON_CODE_EXPIRED_ERROR"]);
    expect(await early.pay()).toEqual({ state: "PaymentSettled", subTotal: LIST });
  });

  it("revokes the code at expiry, for an order that is about to pay too", async () => {
    const { store, deal } = await setUp();
    const { offer, code, total } = await deal();
    const waiting = await vendure.cart(CART, code);
    expect(await waiting.arrange()).toMatchObject({ subTotal: total });
    store.advance(HOUR);
    await store.runJobs();
    expect((await store.get(offer)).body.status).toBe("expired");
    expect((await vendure.cart(CART, code)).errors).toEqual(["COUPON_CODE_INVALID_ERROR"]);
    expect(await waiting.settle()).toEqual({ errorCode: "COUPON_REMOVED_DURING_CHECKOUT_ERROR" });
  });

  it("discloses nothing if the shop is on another tax basis", async () => {
    const { store, request } = await setUp({ store: { prices_include_tax: true } });
    expect((await store.accept(await request())).body.code).toBe("checkout_unavailable");
    expect(store.logs).toContainEqual(
      expect.objectContaining({ cause: expect.stringContaining("tax is excluded") }),
    );
  });

  it("leaves no coupon behind, whichever call loses its answer", async () => {
    const coupons = async () => (await vendure.admin("{ promotions { totalItems } }")).totalItems;
    const before = await coupons();
    let callsLeft = 0;
    const { store, request } = await setUp({
      async fetch(url, init) {
        const response = await fetch(url, init);
        if (--callsLeft === 0) throw new TypeError("fetch failed");
        return response;
      },
    });
    const offer = await request();
    let failures = 0;
    for (callsLeft = 1; (await store.accept(offer)).status === 503; callsLeft = failures) {
      failures++;
      store.advance(MINUTE);
      await store.runJobs();
      expect(await coupons()).toBe(before);
    }
    expect(failures).toBeGreaterThanOrEqual(9);
    expect(await coupons()).toBe(before + 1);
    const { items } = await vendure.admin(
      `{ orders(options: { filter: { state: { eq: "Draft" } } }) { items { couponCodes } } }`,
    );
    expect(items.flatMap(({ couponCodes }) => couponCodes)).toEqual([]);
  });
});
