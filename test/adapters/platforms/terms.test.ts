// What each checkout does with a deal's terms. WooCommerce's and x402's are beside their other tests.

import { describe, expect, it } from "vitest";
import { type Json, testStore } from "../../support/gateway.js";
import { linkShop } from "../../support/link-shop.js";
import { everyTerm, REFERENCE } from "../../support/terms.js";
import { minor, sessionStore } from "./sessions/store.js";
import { shopifyStore } from "./shopify/store.js";
import { stripeShop } from "./stripe/shop.js";

const ALL = { perks: ["gift", "free_shipping"], payment_terms: "net_30", reference: REFERENCE };
const GIFT = { perks: ["gift"], reference: REFERENCE };
const declined = ({ reasons }: Json) =>
  reasons.flatMap(({ term, value }: Json) => (term ? (value ?? term) : [])).sort();
const line = (sku: string, unit_price: string, quantity = 1) => ({ sku, quantity, unit_price });

describe("the gateway's code", () => {
  async function accepted() {
    const checkout = [{ platform: "code", url: "https://shop.example/cart?{items}" }];
    const store = await testStore({ settings: { policy: everyTerm(), checkout } });
    const offer = await store.offer(ALL);
    const handoff = (await store.accept(offer)).body;
    const cart = async (...lines: object[]) =>
      (await store.redeem(handoff, { lines, dry_run: true })).body;
    return { store, offer, handoff, cart, off: 64_900 - minor(offer.total) };
  }

  it("takes one gift off a cart that has the goods, and no more", async () => {
    const { handoff, cart, off } = await accepted();
    const vacuum = line("V15", "649.00");
    expect(handoff.handoff.url).toContain("sku=FILTER&quantity=1");
    expect(minor((await cart(vacuum, line("FILTER", "19.99", 3))).discount)).toBe(off + 1999);
    expect(minor((await cart(vacuum)).discount)).toBe(off);
    // The shop has added the gift itself, so the buyer's own filter is paid for.
    expect(minor((await cart(vacuum, line("FILTER", "19.99"), line("FILTER", "0"))).discount)).toBe(
      off,
    );
    expect((await cart(line("FILTER", "19.99"))).code).toBe("cart_mismatch");
  });

  it("tells the checkout and the merchant every term", async () => {
    const { store, offer, handoff } = await accepted();
    const terms = { perks: offer.terms.perks, payment_terms: "net_30", reference: REFERENCE };
    expect(terms.perks).toHaveLength(2);
    expect((await store.redeem(handoff)).body).toMatchObject(terms);
    const seen = await store.merchant(`/negotiations/${offer.offer_id}`, undefined, "GET");
    expect(seen.body).toMatchObject(terms);
    expect(seen.body.timeline[0].offer).toMatchObject(terms);
  });
});

describe("a shop's own checkout", () => {
  it("is given only the terms that it declares", async () => {
    const store = await testStore({
      checkouts: [linkShop().checkout],
      settings: { policy: everyTerm() },
    });
    expect(declined(await store.offer(ALL))).toEqual([
      "free_shipping",
      "gift",
      "net_30",
      "reference",
    ]);
  });

  it.each([
    [{ lines: [{ sku: "V15", quantity: 1 }] }, "quantity of FILTER"],
    [{ paymentTerms: { days: 60 } }, "time to pay"],
    [{ buyerReference: undefined }, "buyer's reference"],
  ])("discloses nothing that reads back with %j", async (fault, cause) => {
    const shop = linkShop();
    const checkout = {
      ...shop.checkout,
      perks: "all",
      gifts: true,
      paymentDays: [30],
      buyerReference: true,
    } as const;
    const store = await testStore({ checkouts: [checkout], settings: { policy: everyTerm() } });
    const lines = [line("V15", ""), line("FILTER", "")];
    for (const change of [fault, {}]) {
      shop.next.push((made) => ({ ...made, readBack: { ...made.readBack, lines, ...change } }));
    }
    const offer = await store.offer(ALL);
    expect((await store.accept(offer)).body.code).toBe("checkout_unavailable");
    expect(store.logs.at(-1).cause).toContain(cause);
    expect((await store.accept(offer)).status).toBe(200);
  });
});

it("Shopify puts a gift and the reference on a draft order, and lists no code for them", async () => {
  const { store, shop } = await shopifyStore({}, { settings: { policy: everyTerm("MUG") } });
  await store.runJobs();
  const items = [{ sku: "KETTLE", quantity: 2 }];
  expect(declined(await store.offer({ items, ...ALL }))).toEqual(["free_shipping", "net_30"]);
  expect((await store.offer({ items, perks: [], reference: "A" })).handoffs).toEqual([
    "checkout_link",
  ]);

  const offer = await store.offer({ items, ...GIFT });
  expect(offer.handoffs).toEqual(["checkout_link"]);
  shop.tamper = (input) => Object.assign(input.lineItems[1], { quantity: 2 });
  expect((await store.accept(offer)).body.code).toBe("checkout_unavailable");
  shop.tamper = () => {};
  const { handoff } = (await store.accept(offer)).body;
  expect(shop.drafts.at(-1).input).toMatchObject({
    poNumber: REFERENCE,
    lineItems: [{ quantity: 2 }, { variantId: shop.variant("MUG").id, quantity: 1 }],
  });
  expect(shop.payLink(handoff.url)?.total).toBe(minor(offer.total));
});

it("Stripe charges nothing for a gift, and has the reference on the payment", async () => {
  const { store, accept } = await stripeShop({
    settings: { policy: { ...everyTerm(), rules: [] } },
  });
  const offer = await store.offer(ALL);
  expect(declined(offer)).toEqual(["free_shipping", "net_30"]);
  const { pay, total } = await accept(offer);
  expect(offer.terms.perks).toMatchObject([{ sku: "FILTER" }]);
  expect(await pay()).toMatchObject({
    amount_total: total,
    metadata: { buyer_reference: REFERENCE },
  });
});

it.each(["acp", "ucp rest"])(
  "%s makes a session that has the gift, at the offer's total",
  async (variant) => {
    const { store, shop } = await sessionStore(variant, {
      policy: { ...everyTerm("B"), rules: [] },
    });
    const offer = await store.offer({
      items: [{ sku: "A", quantity: 4 }],
      ...GIFT,
      payment_terms: "net_30",
    });
    expect(declined(offer)).toEqual(["net_30"]);
    const { session_id, items } = (await store.accept(offer)).body.handoff;
    expect(items).toEqual([
      { id: "A", quantity: 4 },
      { id: "B", quantity: 1 },
    ]);
    expect(shop.pay(session_id)).toBe(minor(offer.total));
  },
);
