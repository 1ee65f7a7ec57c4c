import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../../src/lib/time.js";
import { PRODUCTS } from "../../../support/gateway.js";
import { stripeShop } from "./shop.js";

const BASKET = {
  items: [
    { sku: "V15", quantity: 1 },
    { sku: "FILTER", quantity: 3 },
  ],
};

describe("a payment", () => {
  it("is for the offer's total, redeems it once, and tells the merchant what to ship", async () => {
    const { deal, deliver, stripe, store } = await stripeShop();
    const { handoff, total, pay, status, visit, seen } = await deal(BASKET);
    expect(handoff.handoff.kind).toBe("checkout_link");
    expect(total).toBeLessThan(64_900 + 3 * 1999);

    const session = await pay();
    expect(session.amount_total).toBe(total);
    expect(session.params).toMatchObject({
      payment_intent_data: { description: "1 × Cordless vacuum (V15), 3 × Spare filter (FILTER)" },
      shipping_address_collection: { allowed_countries: ["US"] },
      allowed_payment_method_types: ["card"],
      adaptive_pricing: { enabled: "false" },
    });
    expect(JSON.stringify(session.params)).not.toMatch(/promotion|discounts|recovery|adjustable/);
    expect(await status()).toBe("accepted");

    const events = stripe.takeEvents();
    await deliver([...events, ...events]);
    expect(await status()).toBe("redeemed");
    expect((await seen()).order_id).toBe(session.payment.id);
    expect(await seen()).not.toHaveProperty("released_orders");
    expect(await store.gateway.current().sales.days("")).toMatchObject([{ lines: 2 }]);
    expect((await visit()).text).toContain("This offer is paid");
    expect(stripe.sessions).toHaveLength(1);
  });

  it("is found when the buyer comes back to the link, before any webhook", async () => {
    const { url, pay, visit, status } = await (await stripeShop()).deal();
    expect((await pay()).params.success_url).toBe(url);
    expect((await visit()).text).toContain("This offer is paid");
    expect(await status()).toBe("redeemed");
  });

  it("is found at expiry, if it was made just before", async () => {
    const { deal, wait } = await stripeShop({ settings: { policy: { offer_ttl: "5m" } } });
    const { pay, status } = await deal();
    await pay();
    await wait(5 * MINUTE);
    expect(await status()).toBe("redeemed");
  });

  it("is found with its refund by the periodic read, behind pages of other events", async () => {
    const { deal, wait, stripe, kept } = await stripeShop();
    await wait(0);
    const accepted = await deal();
    stripe.refund(await accepted.pay(), 1000);
    for (let n = 0; n < 230; n++) {
      stripe.emit("checkout.session.completed", { object: "checkout.session", id: `cs_${n}` });
    }
    await wait(15 * MINUTE);
    expect([await accepted.status(), await kept(accepted)]).toEqual([
      "redeemed",
      accepted.total - 1000,
    ]);
    expect(stripe.calls.filter((call) => call === "GET /events")).toHaveLength(1 + 3);
  });
});

describe("a delayed payment", () => {
  it("redeems the offer only when it clears, even days after expiry", async () => {
    const { deal, deliver, wait, stripe } = await stripeShop();
    const { pay, status, visit } = await deal();
    const session = await pay({ isDelayed: true });
    await deliver();
    expect(await status()).toBe("accepted");
    expect((await visit()).text).toContain("Do not pay again");

    await wait(4 * DAY);
    expect(await status()).toBe("expired");
    expect((await visit()).text).toContain("Do not pay again");
    stripe.clear(session, "succeeded");
    await deliver();
    expect(await status()).toBe("redeemed");
    expect(stripe.sessions).toHaveLength(1);
  });

  it("can be tried again if it fails, whatever order the events come in", async () => {
    const { deal, deliver, stripe } = await stripeShop();
    const { pay, status, seen } = await deal();
    stripe.clear(await pay({ isDelayed: true }), "failed");
    const second = await pay();
    await deliver(stripe.takeEvents().reverse());
    expect([await status(), (await seen()).order_id]).toEqual(["redeemed", second.payment.id]);
    expect((await seen()).released_orders).toEqual([stripe.sessions[0].id]);
  });
});

describe("a refund", () => {
  it("counts the goods' share once, and not at all if it fails", async () => {
    const entry = { shipping: [{ name: "Standard", amount: "20.00" }] };
    const { deal, deliver, wait, stripe, kept } = await stripeShop({ entry });
    const accepted = await deal();
    const session = await accepted.pay();
    const half = Math.floor(session.amount_total / 2);
    const first = stripe.refund(session, half);
    await deliver(stripe.takeEvents().reverse());
    await wait(0);
    expect(Math.abs((await kept(accepted)) - accepted.total / 2)).toBeLessThanOrEqual(1);

    stripe.failRefund(first);
    await deliver();
    expect(await kept(accepted)).toBe(accepted.total);

    stripe.refund(session, session.amount_total);
    await deliver();
    expect(await kept(accepted)).toBe(0);
    expect(await accepted.status()).toBe("redeemed");
  });
});

describe("the link", () => {
  it.each([
    ["expires, sooner than Stripe allows a Session to", ({ wait }) => wait(5 * MINUTE)],
    ["is ended by its agent", ({ store }, offer) => store.expire(offer)],
    ["is withdrawn", ({ store }) => store.merchant("/withdrawals", { all: true })],
  ])("and a page that is open end when the offer %s", async (_, end) => {
    const shop = await stripeShop({ settings: { policy: { offer_ttl: "5m" } } });
    const { offer, page, visit, status, seen } = await shop.deal();
    const opened = await page();
    await end(shop, offer);
    await shop.wait(0);
    expect(() => shop.stripe.pay(opened)).toThrow("The Session is expired");
    expect((await seen()).order_id).toBeUndefined();
    expect([(await visit()).status, await status()]).toEqual([410, "expired"]);
  });

  it("has a Session that Stripe itself ends with the offer", async () => {
    const { deal, stripe } = await stripeShop({ settings: { policy: { offer_ttl: "45m" } } });
    const { handoff } = await deal();
    expect(stripe.sessions[0].expires_at).toBe(Math.floor(Date.parse(handoff.expires_at) / 1000));
  });

  it("outlasts Stripe's day, with one payable Session at a time", async () => {
    const { deal, wait, stripe, deliver } = await stripeShop({
      settings: { policy: { offer_ttl: "7d" } },
    });
    const { page, total, status } = await deal();
    const first = await page();
    await wait(3 * DAY);
    const pages = await Promise.all([page(), page(), page()]);
    expect(new Set(pages).size).toBe(1);
    expect(() => stripe.pay(first)).toThrow("The Session is expired");
    expect(stripe.pay(pages[0]).amount_total).toBe(total);
    await deliver();
    expect(await status()).toBe("redeemed");
  });

  it("gives the last unit to one buyer, and frees it when that Session ends", async () => {
    const shop = await stripeShop({ products: [{ ...PRODUCTS[0], stock: 1 }] });
    const [first, second] = [await shop.deal(), await shop.deal()];
    await first.page();
    expect((await second.visit()).status).toBe(410);
    await shop.wait(HOUR);
    await shop.deliver();
    await (await shop.deal()).page();
  });

  it("is not known by a guess, holds nothing on HEAD, and cannot run up calls to Stripe", async () => {
    const { deal, call, stripe } = await stripeShop();
    const { url, offer, visit, seen } = await deal();
    for (const guess of ["", "NOPE", "<b>", `${offer.offer_id.split("_")[1]}-1`]) {
      expect((await call(url.replace(/[^/]+$/, guess))).status, guess).toBe(404);
    }
    await call(url, { method: "HEAD" });
    expect((await seen()).order_id).toBeUndefined();

    stripe.calls.length = 0;
    const visits = await Promise.all(Array.from({ length: 30 }, visit));
    expect(visits.map(({ status }) => status)).toContain(429);
    expect(stripe.calls.length).toBeLessThan(25);
  });
});

describe("the webhook", () => {
  it("refuses what Stripe has not just signed", async () => {
    const { deal, post, stripe } = await stripeShop();
    const { pay, status } = await deal();
    await pay();
    const [event] = stripe.takeEvents();
    const good = stripe.signed(event);
    const refused = [
      { ...good, headers: {} },
      { ...good, body: `${good.body} ` },
      stripe.signed(event, { secret: "whsec_another" }),
      stripe.signed(event, { at: event.created - 400 }),
      { ...good, body: "x".repeat(600_000) },
    ];
    const answers = await Promise.all(refused.map(post));
    expect(answers.map((answer) => answer.status)).toEqual([401, 401, 401, 401, 413]);
    expect(await status()).toBe("accepted");
  });

  it("refuses everything while it has no secret", async () => {
    const { post, stripe } = await stripeShop({ secrets: { STRIPE_WEBHOOK_SECRET: "" } });
    expect((await post(stripe.signed({ type: "refund.created" }, { secret: "" }))).status).toBe(
      401,
    );
  });

  it("believes Stripe's API, and not the event", async () => {
    const { deal, deliver, stripe } = await stripeShop();
    const { pay, status } = await deal();
    await pay({ isDelayed: true });
    const [event] = stripe.takeEvents();
    event.data.object.payment_status = "paid";
    await deliver([event]);
    expect(await status()).toBe("accepted");
  });

  it("leaves alone what another store on the same account has sold", async () => {
    const [ours, theirs] = [await stripeShop(), await stripeShop()];
    await (await theirs.deal()).pay();
    await ours.deliver(theirs.stripe.takeEvents());
    expect(ours.stripe.calls).toEqual([]);
  });
});
