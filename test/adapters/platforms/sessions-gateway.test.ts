import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../../src/lib/time.js";
import { VARIANTS } from "./sessions/platforms.js";
import { API_KEY } from "./sessions/shop.js";
import { minor, sessionStore } from "./sessions/store.js";
import { paidPayload } from "./shopify/double.js";

describe.each(["acp", "ucp rest", "ucp mcp"])("%s behind the gateway", (variant) => {
  it.each([
    ["USD", false],
    ["USD", true],
    ["JPY", false],
  ])("is paid the offer's total in %s (the shop holds at once: %s)", async (currency, holds) => {
    const { shop, offer, accept, status, sendOrderEvent, redeem } = await sessionStore(variant, {
      currency,
      holds,
    });
    expect(minor(offer.total)).toBeLessThan(25_997);
    expect(offer.handoffs).toEqual([`${variant.slice(0, 3)}_session`]);
    const { session_id, code } = (await accept()).body.handoff;
    expect(shop.pay(session_id)).toBe(minor(offer.total));
    for (const _ of ["first", "again"]) expect((await sendOrderEvent(session_id)).status).toBe(200);
    expect(await status()).toBe("redeemed");
    const second = { ...shop.sessions.get(session_id), id: "another" };
    expect((await redeem(code, second)).code).toBe("code_used");
  });

  it("makes one session for Accepts that race", async () => {
    const { shop, accept } = await sessionStore(variant);
    const answers = await Promise.all(Array.from({ length: 6 }, accept));
    const shown = answers.filter(({ status }) => status === 200);
    expect([...new Set(shown.map(({ body }) => body.handoff.session_id))]).toEqual([
      ...shop.sessions.keys(),
    ]);
    expect(shop.sessions.size).toBe(1);
  });

  it.each([
    ["lowers a quantity", { maxQuantity: 2 }, "did not apply"],
    ["adds an automatic discount", { automaticDiscount: 1 }, "its total is"],
    ["lists the discount and ignores it", { ignoresDiscount: true }, "does not follow"],
    ["has tax in its prices", { tax: { amount: 100, included: true } }, "tax is included"],
    ["sells in another currency", { currency: "EUR" }, "currency is EUR"],
    ["has cut its prices below the offer", { prices: { A: 5000, B: 1000 } }, "its total is"],
  ])("discloses nothing from a shop that %s", async (_, change, cause) => {
    const { store, shop, accept, status, wait } = await sessionStore(variant);
    Object.assign(shop, change);
    const { body, text } = await accept();
    expect(body.code).toBe("checkout_unavailable");
    expect(text).not.toContain("gid:");
    expect(store.logs).toContainEqual(
      expect.objectContaining({ cause: expect.stringContaining(cause) }),
    );
    await wait(0);
    expect([shop.sessions.size, shop.open.length, await status()]).toEqual([1, 0, "open"]);
  });

  it("gives a session that the agent opens after a price cut no more than the offer", async () => {
    const { shop, offer, accept } = await sessionStore(variant);
    const { items, code } = (await accept()).body.handoff;
    shop.prices.A = 9500;
    expect(shop.pay((await shop.create(items, [code])).id)).toBe(minor(offer.total));
  });

  it("cancels the session at expiry, across a restart and an outage", async () => {
    const { store, shop, wire, accept, status, wait, redeem } = await sessionStore(variant);
    const { session_id, code } = (await accept()).body.handoff;
    await wait(59 * MINUTE);
    expect(shop.open).toHaveLength(1);
    await store.restart();
    wire.intercept = () => new Response(null, { status: 503 });
    await wait(MINUTE);
    expect((await redeem(code, shop.open[0])).code).toBe("offer_expired");
    wire.intercept = (proceed) => proceed();
    await wait(MINUTE);
    expect([shop.pay(session_id), await status()]).toEqual([undefined, "expired"]);
  });

  it("cancels the session when the agent ends the offer", async () => {
    const { store, shop, offer, accept, wait } = await sessionStore(variant);
    await accept();
    await store.expire(offer);
    await wait(0);
    expect([shop.sessions.size, shop.open.length]).toEqual([1, 0]);
  });

  it("cancels the session when the merchant withdraws the offer", async () => {
    const { store, shop, accept, wait, status } = await sessionStore(variant);
    const { session_id } = (await accept()).body.handoff;
    await store.merchant("/withdrawals", { all: true });
    await wait(0);
    expect([shop.open, shop.pay(session_id), await status()]).toEqual([[], undefined, "expired"]);
  });

  it.each(["a late event", "the revocation"])("learns of a payment from %s", async (way) => {
    const { store, shop, accept, status, wait, sendOrderEvent } = await sessionStore(variant);
    const { session_id } = (await accept()).body.handoff;
    shop.pay(session_id);
    store.advance(HOUR);
    await (way === "a late event" ? sendOrderEvent(session_id) : wait(0));
    expect([await status(), shop.sessions.get(session_id).status]).toEqual([
      "redeemed",
      "completed",
    ]);
  });

  it("falls back to the next checkout when no version is shared", async () => {
    const { store, shop, offer } = await sessionStore(variant, {
      fallback: [{ platform: "code" }],
    });
    if (variant === "acp")
      shop.discovery.protocol = { name: "acp", version: "2025-09-29", supported_versions: [] };
    else shop.versions = ["2026-01-11"];
    expect((await store.accept(offer)).body.handoff.kind).toBe("discount_code");
  });

  it("discloses no Shopify code that is not the offer, though the session is", async () => {
    const { shop, shopify, store, accept, wait } = await sessionStore(variant, { from: "shopify" });
    shop.tax = { amount: 100, included: false };
    shopify.taxesIncluded = true;
    expect((await accept()).body.code).toBe("checkout_unavailable");
    expect(JSON.stringify(store.logs)).toContain("tax is included");
    await wait(0);
    expect([shop.open, shopify.discounts]).toEqual([[], []]);
  });

  it("carries a Shopify code, for the offers that one can enforce", async () => {
    const { store, shop, shopify, offer, accept, status } = await sessionStore(variant, {
      from: "shopify",
    });
    const items = [
      { sku: "A", quantity: 1 },
      { sku: "B", quantity: 1 },
    ];
    expect((await store.offer({ items })).handoffs).toEqual(["checkout_link"]);
    const { handoff } = (await accept()).body;
    expect(handoff.items).toEqual([{ id: shopify.variants[0].id, quantity: 2 }]);
    expect(shop.pay(handoff.session_id)).toBe(minor(offer.total));
    const order = shopify.checkOut(handoff.items, [handoff.code]);
    await store.gateway.fetch(shopify.webhook("orders/paid", paidPayload(order)));
    expect(await status()).toBe("redeemed");
  });
});

const FAULTS = {
  "is refused": () => new Response(null, { status: 503 }),
  "takes effect and loses its answer": async (proceed) => {
    await proceed();
    throw new TypeError("fetch failed");
  },
};

describe.each([...VARIANTS.map((variant) => [variant, "code"]), ["ucp mcp", "shopify"]])(
  "%s with codes from %s",
  (variant, from) => {
    /** Accepts, waits out the offer, and fails one outside call on the way. Returns how many there were. */
    async function run(failing: number, fault) {
      const { store, shop, shopify, wire, accept, status, wait } = await sessionStore(variant, {
        from,
        holds: true,
      });
      // The catalog's sync is no part of a handoff.
      await store.runJobs();
      let calls = 0;
      wire.intercept = (proceed) => (++calls === failing ? fault(proceed) : proceed());
      const liveCodes = () => shopify.discounts.filter((it) => shopify.statusOf(it) === "ACTIVE");

      const first = await accept();
      const { handoff } = (await accept()).body;
      expect(first.body.handoff ?? first.body.code).toEqual(
        first.status === 200 ? handoff : "checkout_unavailable",
      );
      await store.restart();
      await wait(MINUTE);
      expect(shop.open.map(({ id }) => id)).toEqual([handoff.session_id]);
      expect(liveCodes().map(({ input }) => input.code)).toEqual(
        from === "code" ? [] : [handoff.code],
      );

      await store.expire({ offer_id: (await accept()).body.offer_id });
      await wait(0);
      expect([shop.open, liveCodes(), await status()]).toEqual([[], [], "expired"]);
      expect(JSON.stringify(store.logs)).not.toMatch(new RegExp(`${API_KEY}|${handoff.code}`, "i"));
      await store.close();
      return calls;
    }

    it.each(Object.keys(FAULTS))(
      "leaves one handoff, then none, if any one call %s",
      async (name) => {
        const calls = await run(0);
        expect(calls).toBeGreaterThanOrEqual(5);
        for (let failing = 1; failing <= calls; failing++) await run(failing, FAULTS[name]);
      },
    );
  },
);

it("sweeps the session of a gateway that died while the shop was making it", async () => {
  const { store, shop, wire, accept, wait } = await sessionStore("acp");
  const [made, stuck] = [{}, {}];
  const hasMade = new Promise((resolve) => Object.assign(made, { resolve }));
  wire.intercept = async (proceed, url) => {
    const response = await proceed();
    if (url.includes("well-known")) return response;
    made.resolve();
    return new Promise((resolve) => Object.assign(stuck, { resolve: () => resolve(response) }));
  };
  const dying = accept();
  await hasMade;
  wire.intercept = (proceed) => proceed();
  await store.restart();
  await wait(MINUTE);
  expect([shop.sessions.size, shop.open.length]).toEqual([1, 0]);
  const { handoff } = (await accept()).body;
  stuck.resolve();
  expect((await dying).body.handoff).toBeUndefined();
  expect(shop.open.map(({ id }) => id)).toEqual([handoff.session_id]);
});
