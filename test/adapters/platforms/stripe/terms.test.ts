// Tax, shipping, currencies and Stripe's limits.

import { describe, expect, it } from "vitest";
import { DAY } from "../../../../src/lib/time.js";
import { stripeShop } from "./shop.js";

const one = (sku: string, quantity = 1) => ({ items: [{ sku, quantity }] });
const selling = (currency: string, price: number, store?: object) => ({
  products: [{ sku: "V15", title: "Vacuum", price }],
  settings: { store: { currency, ...store }, policy: { min_margin: undefined } },
});
const INCLUDED = { store: { prices_include_tax: true, tax_rate: "19%" } };

describe("tax", () => {
  it.each([
    ["is added by Stripe Tax, if the account has it", {}, 1.1],
    ["is left inside prices that include it", { settings: INCLUDED }, 1],
    ["is left out if the merchant says so", { entry: { tax: "none" } }, 1],
    ["is added at the merchant's own rate", { entry: { tax: ["txr_on"] } }, 1.19],
    ["is inside at the merchant's own rate", { entry: { tax: ["txr_in"] }, settings: INCLUDED }, 1],
  ])("%s", async (_, options, factor) => {
    const { stripe, deal } = await stripeShop(options);
    stripe.hasTax = true;
    stripe.taxRates.push(
      { id: "txr_on", percentage: 19, inclusive: false },
      { id: "txr_in", percentage: 19, inclusive: true },
    );
    const { pay, total } = await deal();
    expect((await pay()).amount_total).toBe(Math.round(total * factor));
  });

  it("that would be charged on top of a price that includes it stops the handoff", async () => {
    const { stripe, store, wait } = await stripeShop({
      entry: { tax: ["txr_on"] },
      settings: INCLUDED,
    });
    stripe.taxRates.push({ id: "txr_on", percentage: 19, inclusive: false });
    expect((await store.accept(await store.offer())).body.code).toBe("checkout_unavailable");
    await wait(0);
    expect(stripe.sessions.map(({ status }) => status)).toEqual(["expired"]);
  });

  it("that has changed since Accept stops a later Session of the same link", async () => {
    const { stripe, deal, wait } = await stripeShop({
      entry: { tax: ["txr_in"] },
      settings: { ...INCLUDED, policy: { offer_ttl: "7d" } },
    });
    const rate = { id: "txr_in", percentage: 19, inclusive: true };
    stripe.taxRates.push(rate);
    const { visit } = await deal();
    await wait(2 * DAY);
    rate.inclusive = false;
    expect((await visit()).status).toBe(503);
    rate.inclusive = true;
    expect((await visit()).status).toBe(303);
  });
});

describe("shipping", () => {
  const RATES = [
    { name: "Ground", amount: 8, to: ["US"] },
    { name: "Abroad", amount: "25.50", to: ["EU", "CA"] },
  ];

  it.each([
    ["is charged at the account's rate in the store's currency", {}, 700],
    ["is free if the merchant says so", { shipping: [] }, 0],
    ["is not charged for goods that need no address", { ship_to: "none" }, 0],
  ])("%s", async (_, entry, charge) => {
    const { stripe, deal } = await stripeShop({ entry });
    stripe.shippingRates.push(
      { id: "shr_eur", fixed_amount: { currency: "eur", amount: 100 } },
      { id: "shr_usd", fixed_amount: { currency: "usd", amount: 700 } },
    );
    const { pay, total } = await deal();
    expect((await pay()).amount_total).toBe(total + charge);
  });

  it.each([
    ["US-NY", "US", 800],
    ["DE", "DE", 2550],
  ])("for an offer in %s goes only to %s, at its rate", async (market, country, charge) => {
    const { pay, total } = await (await stripeShop({ entry: { shipping: RATES } })).deal({
      market,
    });
    const { params, amount_total } = await pay();
    expect(params.shipping_address_collection.allowed_countries).toEqual([country]);
    expect([params.shipping_options.length, amount_total]).toEqual([1, total + charge]);
  });

  it.each([
    [["US", "CA"], ["US"], 800],
    [["JP", "CA", "US", "DE"], ["CA", "DE"], 2550],
  ])("for no market, with rates that differ in %j, goes to %j", async (ship_to, to, charge) => {
    const settings = { store: { market: undefined } };
    const { deal } = await stripeShop({ entry: { ship_to, shipping: RATES }, settings });
    const { pay, total } = await deal({ market: undefined });
    const { params, amount_total } = await pay();
    expect(params.shipping_address_collection.allowed_countries).toEqual(to);
    expect([params.shipping_options.length, amount_total]).toEqual([1, total + charge]);
  });

  it("to a place that the shop does not serve gets list prices", async () => {
    const { store } = await stripeShop({ entry: { shipping: RATES } });
    expect((await store.request({ market: "JP" })).body.type).toBe("ListPrices");
  });

  it("is waived by the perk up to its max_value", async () => {
    const perk = {
      code: "free_shipping",
      description: "Free shipping",
      cost: 5,
      value: 12,
      max_value: 6,
    };
    const settings = { policy: { perks: [perk], rules: [] } };
    const { store, accept } = await stripeShop({ entry: { shipping: RATES }, settings });
    const countered = await store.counter(await store.offer(), { total: "500.00" });
    const { handoff, pay, total } = await accept(countered.body);
    expect(handoff.terms.perks).toMatchObject([{ code: "free_shipping" }]);
    expect((await pay()).amount_total).toBe(total + 200);
  });

  it.each([
    [{ shipping: [{ name: "Post", amount: "8.005" }] }, 'shipping rate "Post"'],
    [{ shipping: RATES, ship_to: "none" }, "cannot go with ship_to: none"],
    [{ ship_to: ["USA"] }, "ship_to"],
    [{ api_url: "http://stripe.test" }, "must begin with https://"],
  ])("refuses %j at the start", async (entry, message) => {
    await expect(stripeShop({ entry })).rejects.toThrow(message);
  });
});

describe("amounts", () => {
  it.each([
    ["JPY", 12_345, undefined, 1],
    ["ISK", 12_345, undefined, 100],
    ["HUF", 1_234_500, undefined, 1],
    ["MGA", 1_234_500, undefined, 0.01],
    ["KWD", 12_340, "0.01", 1],
  ])("in %s are written as Stripe wants them", async (currency, price, price_step, factor) => {
    const shop = await stripeShop(selling(currency, price, { price_step }));
    const accepted = await shop.deal();
    const session = await accepted.pay();
    expect(session.amount_total).toBe(Math.round(accepted.total * factor));
    shop.stripe.refund(session, session.amount_total);
    await shop.deliver();
    expect([await accepted.status(), await shop.kept(accepted)]).toEqual(["redeemed", 0]);
  });

  it.each([
    ["KWD", "Set store.price_step to 0.01"],
    ["IRR", "Stripe cannot charge in IRR"],
  ])("in %s stop the start", async (currency, message) => {
    await expect(stripeShop(selling(currency, 12_340))).rejects.toThrow(message);
  });

  it("that are too small or too large for Stripe get no offer", async () => {
    const { store } = await stripeShop(selling("USD", 40));
    const typeFor = async (quantity: number) =>
      (await store.request(one("V15", quantity))).body.type;
    expect([await typeFor(1), await typeFor(2)]).toEqual(["ListPrices", "Offer"]);
    await store.setProducts([{ sku: "V15", title: "Vacuum", price: 60_000_000 }]);
    expect([await typeFor(1), await typeFor(2)]).toEqual(["Offer", "ListPrices"]);
  });

  it("are read back for 100 lines with long titles, and 101 get no offer", async () => {
    const products = Array.from({ length: 101 }, (_, n) => ({
      sku: `P[${n}]&=`,
      title: "🧹".repeat(120),
      price: 1000 + n,
    }));
    const items = products.map(({ sku }) => ({ sku, quantity: 2 }));
    const { deal, store } = await stripeShop({ ...selling("USD", 0), products });
    const { pay, total } = await deal({ items: items.slice(1) });
    expect((await pay()).amount_total).toBe(total);
    expect((await store.request({ items })).body.type).not.toBe("Offer");
  });
});
