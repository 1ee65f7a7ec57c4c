import { describe, expect, it } from "vitest";
import { goodsOf, SessionDocument } from "../../../src/adapters/platforms/sessions/session.js";
import { adapterFor, WEBHOOK_SECRET } from "./sessions/platforms.js";
import { acpFaults, readSpec, specs } from "./sessions/specs.js";

describe.skipIf(!specs)("the official documents", () => {
  it.each([
    ["order-level-discount", 4000],
    ["percentage-discount-with-allocations", 8800],
  ])("has the goods of the example %s at %i", (name, total) => {
    const { response } = readSpec(`acp/2026-04-17/examples/${name}.json`);
    expect(acpFaults("CheckoutSession", response)).not.toEqual([]);
    expect(goodsOf(SessionDocument.parse(response).cart()).total).toBe(total);
  });

  it("reads why the example's code was refused", () => {
    const { response } = readSpec("acp/2026-04-17/examples/rejected-discount-code.json");
    expect(SessionDocument.parse(response).warnings).toContain("discount_code_expired");
  });
});

describe("discovery", () => {
  it.each([
    [["2026-01-16", "2026-01-30"], "2026-01-30"],
    [["2026-01-30", "2026-04-17", "2027-03-01"], "2026-04-17"],
    [["2027-03-01"], "2027-03-01"],
  ])("of %j speaks %s", async (supported_versions, version) => {
    const { shop, create } = adapterFor("acp");
    shop.discovery.protocol = {
      name: "acp",
      version: supported_versions.at(-1),
      supported_versions,
    };
    await create();
    expect(shop.requests.at(-1).headers.get("API-Version")).toBe(version);
  });

  it.each([
    [
      { protocol: { name: "acp", version: "2026-01-16", supported_versions: [] } },
      "2026-01-30 or later",
    ],
    [{ transports: ["mcp"] }, "no REST API"],
    [{ capabilities: { services: [], extensions: [] } }, "discount extension"],
    [{ capabilities: { services: [], supported_currencies: ["eur"] } }, "does not sell in USD"],
  ])("mints no code for a shop with %j", async (change, fault) => {
    const codes = { create: () => expect.unreachable() };
    const { shop, create, platform } = adapterFor("acp", { codes });
    Object.assign(shop.discovery, change);
    await expect(create()).rejects.toThrow(fault);
    expect(await platform.check()).toEqual([
      { level: "error", message: expect.stringContaining(fault) },
    ]);
  });

  it("names the secrets that are missing", async () => {
    expect(await adapterFor("acp", { secrets: {} }).platform.check()).toEqual([
      { level: "error", message: expect.stringContaining("ACP_API_KEY") },
      { level: "warning", message: expect.stringContaining("ACP_WEBHOOK_SECRET") },
    ]);
  });
});

it("keeps looking for a lost session while its creation is in flight", async () => {
  const intercept = (_, { method }) =>
    method === "POST"
      ? Response.json({ code: "idempotency_in_flight" }, { status: 409 })
      : undefined;
  await expect(adapterFor("acp", { intercept }).revoke()).rejects.toThrow("in_flight");
});

it("waits for a session that is in_progress, at expiry and for an order event", async () => {
  const { shop, clock, create, revoke, route } = adapterFor("acp");
  const { memo, handoff } = await create();
  shop.open[0].status = "in_progress";
  await expect(revoke({ memo })).rejects.toThrow("being paid");
  const event = shop.orderEvent(handoff.session_id, { secret: WEBHOOK_SECRET, ...clock });
  expect((await route("/webhooks", event)).status).toBe(503);
});

it("cancels a session whose cart it cannot read, at once and when sweeping", async () => {
  const intercept = async (url, init) => {
    const body = await (await shop.fetch(url, init)).json();
    return Response.json({ ...body, line_items: "?" });
  };
  const { shop, create, revoke } = adapterFor("acp", { intercept });
  await expect(create()).rejects.toThrow("line_items is missing or malformed");
  expect([shop.sessions.size, shop.open.length]).toEqual([1, 0]);
  await revoke({ reference: "ao-lost" });
  expect([shop.sessions.size, shop.open.length]).toEqual([2, 0]);
});

it("refuses order events that are unsigned, altered, stale or signed with another secret", async () => {
  const { shop, clock, create, route, confirmed } = adapterFor("acp");
  const { session_id } = (await create()).handoff;
  shop.pay(session_id);
  const event = (changes) =>
    shop.orderEvent(session_id, { secret: WEBHOOK_SECRET, ...clock, ...changes });
  for (const init of [
    { ...event(), headers: {} },
    { ...event(), body: `${event().body} ` },
    event({ now: clock.now - 301_000 }),
    event({ now: clock.now + 301_000 }),
    event({ secret: "another" }),
  ]) {
    expect((await route("/webhooks", init)).status).toBe(401);
  }
  expect(confirmed).toEqual([]);
  const unset = adapterFor("acp", { secrets: { ACP_WEBHOOK_SECRET: "" } });
  expect((await unset.route("/webhooks", event({ secret: "" }))).status).toBe(401);
});
