import { expect, it } from "vitest";
import { adapterFor } from "./sessions/platforms.js";
import { specs, ucpFaults } from "./sessions/specs.js";

it.skipIf(!specs).each(["2026-04-08", "2026-08-25"])(
  "holds requests to the schema of %s",
  (version) => {
    const line_items = [{ item: { id: "A" }, quantity: 1 }];
    expect(ucpFaults(version, "create", { line_items })).toEqual([]);
    expect(ucpFaults(version, "create", { line_items, currency: "USD" })).toHaveLength(1);
    expect(ucpFaults(version, "create", {})).toHaveLength(1);
  },
);

it.each([
  [["2026-04-08"], "2026-04-08", "ok"],
  [["2026-08-25", "2026-04-08"], "2026-08-25", "ok"],
  [["2027-03-01", "2026-08-25"], "2026-08-25", "ok"],
  [["2027-03-01"], "2027-03-01", "warning"],
])("with a shop that speaks %j, speaks %s", async (versions, version, level) => {
  const { shop, create, platform } = adapterFor("ucp rest");
  shop.versions = versions;
  await create();
  expect(shop.spoken).toEqual([version]);
  expect(await platform.check()).toMatchObject([{ level }]);
});

it("follows a shop to a new version at the next attempt", async () => {
  const { shop, create } = adapterFor("ucp mcp");
  shop.versions = ["2026-04-08"];
  await create();
  shop.versions = ["2026-08-25"];
  await expect(create({ reference: "ao-2" })).rejects.toThrow("version_unsupported");
  await create({ reference: "ao-3" });
  expect(shop.spoken).toEqual(["2026-04-08", "2026-08-25"]);
});

it.each([
  [{ versions: ["2026-01-23"] }, "2026-04-08 or later"],
  [{ capabilities: ["dev.ucp.shopping.checkout"] }, "dev.ucp.shopping.discount"],
  [{ transport: "a2a" }, "neither REST nor MCP"],
  [{ fetchProfile: async () => new Response(null, { status: 404 }) }, "profile_unreachable"],
])("reports a shop with %j", async (change, fault) => {
  const { shop, platform } = adapterFor("ucp rest");
  Object.assign(shop, change);
  expect(await platform.check()).toEqual([
    { level: "error", message: expect.stringContaining(fault) },
  ]);
});

it.each([
  { code: "RESOURCE_NOT_FOUND", detail: "No such session" },
  { ucp: { status: "error" }, messages: [{ type: "error", code: "not_found" }] },
])("believes a 404 that the shop explains with %j", async (body) => {
  const intercept = (url) =>
    url.includes("checkout-sessions") ? Response.json(body, { status: 404 }) : undefined;
  const { revoke } = adapterFor("ucp rest", { intercept });
  expect(await revoke({ memo: '{"session":"cs_1"}' })).toBeUndefined();
});

it("shakes hands again when an MCP server has lost its session", async () => {
  const { shop, create, revoke } = adapterFor("ucp mcp with sessions");
  const { memo } = await create();
  shop.mcpSessions.clear();
  await revoke({ memo });
  expect(shop.open).toEqual([]);
});

it("reads at most 60 sessions a minute for order events", async () => {
  const { shop, clock, route } = adapterFor("ucp rest");
  const send = () => route("/webhooks", shop.orderEvent("guess"));
  for (let sent = 0; sent < 60; sent++) await send();
  const refused = await send();
  expect([refused.status, refused.headers.get("Retry-After")]).toEqual([429, "1"]);
  expect(shop.spoken).toHaveLength(60);
  clock.now += 60_000;
  expect((await send()).status).toBe(200);
});

it("serves a profile that names its webhook, and nothing at other paths", async () => {
  const { route } = adapterFor("ucp rest");
  const { ucp } = await (await route("/profile/2026-08-25")).json();
  expect(ucp.capabilities["dev.ucp.shopping.order"][0].config).toEqual({
    webhook_url: "https://shop.test/agent-offers/checkout/ucp/webhooks",
  });
  expect((await route("/profile/latest")).status).toBe(404);
});
