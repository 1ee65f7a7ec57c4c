import { describe, expect, it } from "vitest";
import { acp } from "../../../src/adapters/platforms/acp/platform.js";
import { adapterFor, INTENT, SECRETS, VARIANTS, WEBHOOK_SECRET } from "./sessions/platforms.js";
import { API_KEY } from "./sessions/shop.js";

describe.each(VARIANTS)("%s", (variant) => {
  it("opens a session that carries the code, and reads the goods back without shipping", async () => {
    const { shop, create } = adapterFor(variant);
    shop.shipping = 599;
    const { handoff, readBack } = await create();
    expect(handoff).toEqual({
      session_id: shop.open[0].id,
      url: expect.stringContaining("/pay/"),
      code: INTENT.code,
      items: [
        { id: "A", quantity: 2 },
        { id: "B", quantity: 3 },
      ],
    });
    expect(readBack).toEqual({
      currency: "USD",
      tax: "excluded",
      total: 23400,
      lines: [
        { sku: "A", quantity: 2 },
        { sku: "B", quantity: 3 },
      ],
    });
  });

  it.each([
    [false, "excluded"],
    [true, "included"],
  ])("tells the tax basis from the totals (included: %s)", async (included, tax) => {
    const { shop, create } = adapterFor(variant);
    shop.tax = { amount: 3900, included };
    const { readBack } = await create({ tax: included ? "excluded" : "included" });
    expect(readBack).toMatchObject({ tax, total: 23400 });
  });

  it("fails on a code that nobody minted, which the shop only warns of", async () => {
    await expect(adapterFor(variant).create({ code: "NEVER" })).rejects.toThrow(
      "did not apply the offer's code (discount_code_invalid)",
    );
  });

  it("needs no code for a deal at list price", async () => {
    const { readBack } = await adapterFor(variant).create({ code: "NEVER", total: 25997 });
    expect(readBack.total).toBe(25997);
  });

  it("needs the code for a perk, at list price too", async () => {
    const perks = [{ code: "free_shipping", description: "Free shipping" }];
    await expect(
      adapterFor(variant).create({ code: "NEVER", total: 25997, perks }),
    ).rejects.toThrow("did not apply");
  });

  it("finds and cancels a session whose id was lost", async () => {
    const { shop, create, revoke } = adapterFor(variant);
    await create();
    await revoke();
    await revoke();
    expect([...shop.sessions.values()].map(({ status }) => status)).toEqual(["canceled"]);
  });

  it("keeps looking for a lost session while the shop throttles", async () => {
    const intercept = (_, { method }) =>
      method === "POST" ? new Response(null, { status: 429 }) : undefined;
    await expect(adapterFor(variant, { intercept }).revoke()).rejects.toThrow("429");
  });

  it("stops looking for a lost session an hour after expiry, but not for a disclosed one", async () => {
    const { clock, revoke } = adapterFor(variant, {
      intercept: () => new Response(null, { status: 404 }),
    });
    await expect(revoke()).rejects.toThrow("404");
    clock.now = INTENT.expiresAt + 3_600_001;
    expect(await revoke()).toBeUndefined();
    await expect(revoke({ memo: '{"session":"cs_1"}' })).rejects.toThrow("404");
  });

  it("reports the quantities of a shop that ignores them", async () => {
    const { shop, create } = adapterFor(variant);
    shop.maxQuantity = 1;
    expect((await create()).readBack.lines.map(({ quantity }) => quantity)).toEqual([1, 1]);
  });

  it("has nothing to revoke when the shop refused the items or forgot the session", async () => {
    const { shop, create, revoke } = adapterFor(variant);
    const unsold = { reference: "ao-2", lines: [{ ...INTENT.lines[0], sku: "Z" }] };
    await expect(create(unsold)).rejects.toThrow(/invalid_item_id|item_unavailable/);
    expect(await revoke(unsold)).toBeUndefined();
    const { memo } = await create();
    shop.sessions.clear();
    expect(await revoke({ memo })).toBeUndefined();
  });

  it("waits for a payment under way, and then names its order", async () => {
    const { shop, create, revoke } = adapterFor(variant);
    const { memo } = await create();
    const [session] = shop.open;
    session.status = "complete_in_progress";
    await expect(revoke({ memo })).rejects.toThrow("being paid");
    session.status = "open";
    shop.pay(session.id);
    expect(await revoke({ memo })).toEqual({ paidOrderId: "order-1" });
  });

  it.each(["<h1>Not Found</h1>", '{"message":"No route"}'])(
    "does not take a proxy's 404 (%s) for a session that is gone",
    async (body) => {
      let isRouted = true;
      const intercept = (url) =>
        isRouted || url.includes("well-known") ? undefined : new Response(body, { status: 404 });
      const { shop, clock, platform, create, revoke, route } = adapterFor(variant, { intercept });
      const { memo, handoff } = await create();
      shop.pay(handoff.session_id);
      isRouted = false;
      await expect(revoke({ memo })).rejects.toThrow("404");
      const event = shop.orderEvent(handoff.session_id, { secret: WEBHOOK_SECRET, ...clock });
      expect((await route("/webhooks", event)).status).toBe(503);
      expect(await platform.check()).toMatchObject([{ level: "error" }]);
      isRouted = true;
      expect(await revoke({ memo })).toEqual({ paidOrderId: "order-1" });
    },
  );

  it("does not count a session that was paid without the code", async () => {
    const { shop, create, revoke } = adapterFor(variant);
    const { memo, handoff } = await create();
    shop.open[0].applied = [];
    shop.pay(handoff.session_id);
    expect(await revoke({ memo })).toBeUndefined();
  });

  it("revokes the code and the session each while the other's platform is down", async () => {
    const revoked = [];
    let down = "nothing";
    const codes = {
      create: async ({ code }) => ({ handoff: { code }, readBack: INTENT, memo: "discount-7" }),
      async revoke({ kind, memo }) {
        if (down === "codes") throw new Error("codes are down");
        revoked.push([kind, memo]);
      },
    };
    const intercept = () => (down === "sessions" ? new Response(null, { status: 503 }) : undefined);
    const { shop, create, revoke } = adapterFor(variant, { codes, intercept });
    const { memo } = await create();
    down = "sessions";
    await expect(revoke({ memo })).rejects.toThrow("503");
    expect(revoked).toEqual([["discount_code", "discount-7"]]);
    down = "codes";
    await expect(revoke({ memo })).rejects.toThrow("codes are down");
    expect(shop.open).toEqual([]);
  });

  it("believes an order event only once the session is paid", async () => {
    const { shop, clock, create, route, confirmed } = adapterFor(variant);
    const { session_id } = (await create()).handoff;
    const send = (id) =>
      route("/webhooks", shop.orderEvent(id, { secret: WEBHOOK_SECRET, ...clock }));
    expect((await send(session_id)).status).toBe(200);
    expect((await send("unknown")).status).toBe(200);
    expect((await send("..")).status).toBe(400);
    shop.open[0].status = "complete_in_progress";
    expect((await send(session_id)).status).toBe(503);
    expect(confirmed).toEqual([]);
    shop.sessions.get(session_id).status = "open";
    shop.pay(session_id);
    expect(await (await send(session_id)).json()).toEqual({ received: true });
    expect(confirmed).toEqual([["ao-1", "order-1"]]);
  });

  it("passes its check without making anything", async () => {
    const { shop, platform } = adapterFor(variant);
    expect(await platform.check()).toEqual([
      { level: "ok", message: expect.stringContaining("in version 2026") },
    ]);
    expect(shop.sessions.size).toBe(0);
  });

  it.each(["wrong-key-1", "wrong-key-1\nwrong"])(
    "names a bad key without quoting it",
    async (key) => {
      const secrets = { ...SECRETS, ACP_API_KEY: key, UCP_API_KEY: key };
      const [finding] = await adapterFor(variant, { secrets }).platform.check();
      expect(finding).toEqual({ level: "error", message: expect.stringContaining("CP_API_KEY") });
      expect(finding.message).not.toContain("wrong-key");
    },
  );

  it("sends the key neither over plain http nor after a redirect", async () => {
    const { shop, create } = adapterFor(variant);
    if (variant === "acp") shop.discovery.api_base_url = "http://sessions.test/acp/v1";
    else shop.endpoint = "http://sessions.test/ucp";
    await expect(create()).rejects.toThrow("not https");
    expect(JSON.stringify(shop.requests.map(({ headers }) => [...headers]))).not.toContain(API_KEY);
    expect(shop.requests.map(({ redirect }) => redirect)).toEqual(["manual"]);
  });

  it("refuses an answer that is too large or is no session", async () => {
    for (const [body, fault] of [
      [" ".repeat(3_000_000), "over 2097152 bytes"],
      ["<html>", "cannot be read"],
    ]) {
      const intercept = (_, { method }) => (method === "POST" ? new Response(body) : undefined);
      await expect(adapterFor(variant, { intercept }).create()).rejects.toThrow(fault);
    }
  });

  it("keeps discovery for five minutes", async () => {
    const { shop, clock, create } = adapterFor(variant);
    const discoveries = () => shop.requests.filter(({ url }) => url.includes("well-known")).length;
    await create();
    await create({ reference: "ao-2" });
    expect(discoveries()).toBe(1);
    clock.now += 300_000;
    await create({ reference: "ao-3" });
    expect(discoveries()).toBe(2);
  });
});

it.each([
  ["https://shop.test", true],
  ["http://127.0.0.1:3000", true],
  ["http://localhost", true],
  ["http://shop.test", false],
  ["http://127.0.0.1.shop.test", false],
  ["shop.test", false],
])("takes %s as a shop's address: %s", (url, valid) => {
  expect(acp.settings.safeParse({ url }).success).toBe(valid);
});
