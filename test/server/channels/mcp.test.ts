import * as current from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { signingFetch } from "../../../src/protocol/signatures/sign.js";
import { AGENT, type Json, testStore } from "../../support/gateway.js";
import { everyTerm } from "../../support/terms.js";

const info = { name: "test", version: "1" };
const items = [{ sku: "V15", quantity: 1 }];
const GENERATIONS = {
  "the 1.x client": () => [new Client(info), StreamableHTTPClientTransport],
  "the 2.x client": () => [new current.Client(info), current.StreamableHTTPClientTransport],
  "the 2.x client on revision 2026-07-28": () => [
    new current.Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    current.StreamableHTTPClientTransport,
  ],
};

describe.each(Object.entries(GENERATIONS))("%s", (_, generation) => {
  async function setUp(isSigned = true) {
    const store = await testStore({ listen: true });
    const [client, Transport]: Json[] = generation();
    const fetch = isSigned ? await signingFetch({ key: AGENT.key, agent: AGENT.url }) : undefined;
    await client.connect(new Transport(new URL(`${store.url}/agent-offers/mcp`), { fetch }));
    onTestFinished(() => client.close());
    // Listing the tools makes a client check each result against its output schema.
    const { tools } = await client.listTools();
    const call = (name: string, args: object, id?: string) =>
      client.callTool({ name, arguments: args, _meta: id ? { "agent-offers/id": id } : undefined });
    return { store, tools, call };
  }
  const problemOf = (result: Json) =>
    result.isError ? JSON.parse(result.content[0].text) : undefined;

  test("sees seven described tools, none of which takes a message id", async () => {
    const { tools } = await setUp(false);
    expect(tools.map(({ name }: Json) => name)).toEqual([
      "list_products",
      "request_offer",
      "get_offer",
      "counter_offer",
      "accept_offer",
      "reject_offer",
      "expire_offer",
    ]);
    for (const tool of tools) {
      expect(tool).toMatchObject({
        outputSchema: { type: "object" },
        annotations: { openWorldHint: false },
      });
      expect(tool.inputSchema.properties.id).toBeUndefined();
    }
  });

  test("changes terms with no bid, and takes an empty list of perks at its word", async () => {
    const { store, call } = await setUp();
    await store.reconfigure({ policy: everyTerm() });
    const first = await call("request_offer", { items, perks: ["gift"], reference: "PO 7" });
    const { offer_id, terms } = first.structuredContent;
    expect(terms).toMatchObject({ perks: [{ sku: "FILTER" }], reference: "PO 7" });
    const change = { offer_id, perks: [], payment_terms: "net_30", reference: "", total: null };
    const { structuredContent: next } = await call("counter_offer", change);
    expect(next.terms).toMatchObject({ perks: [], payment_terms: "net_30", reference: "PO 7" });
    expect((await call("counter_offer", change)).structuredContent).toEqual(next);
  });

  test("finishes a negotiation that began over HTTP, with the labels in the text", async () => {
    const { store, call } = await setUp();
    const first = await store.offer();
    const countered = await call("counter_offer", { offer_id: first.offer_id, total: "570.00" });
    const { offer_id } = countered.structuredContent;
    expect(countered.structuredContent).toEqual((await store.get({ offer_id })).body);
    const accepted = await call("accept_offer", { offer_id });
    expect(accepted.content[1].text).toContain("THIS PRICE WAS SET BY AN ALGORITHM");
    expect((await store.redeem(accepted.structuredContent, { dry_run: true })).status).toBe(200);
    expect((await call("expire_offer", { offer_id })).structuredContent.status).toBe("expired");
    expect((await call("get_offer", { offer_id })).structuredContent.status).toBe("expired");
  });

  test("replays across channels by the id in _meta, and by the call itself without one", async () => {
    const { store, call } = await setUp();
    const id = "one-id-for-both-channels";
    const first = await store.offer({ id });
    expect(await call("request_offer", { items }, id)).toMatchObject({
      structuredContent: first,
      _meta: { "agent-offers/replayed": true },
    });
    expect((await call("request_offer", { items, id })).structuredContent.offer_id).not.toBe(
      first.offer_id,
    );

    const { offer_id } = first;
    const once = await call("counter_offer", { offer_id, total: "500.00" });
    expect((await call("counter_offer", { total: 500, offer_id })).structuredContent).toEqual(
      once.structuredContent,
    );
    expect(problemOf(await call("counter_offer", { offer_id, total: 501 })).code).toBe(
      "offer_closed",
    );
  });

  test("gets problems as tool errors, with no exception's text", async () => {
    const { store, call } = await setUp();
    expect(problemOf(await call("request_offer", { items: [{ sku: "V15" }] })).errors).toEqual([
      { field: "items[0].quantity", message: "is required" },
    ]);
    expect(problemOf(await call("reject_offer", {})).errors).toMatchObject([{ field: "offer_id" }]);
    await store.database.close();
    const failed = await call("request_offer", { items });
    expect(problemOf(failed).code).toBe("unavailable");
    expect(JSON.stringify(failed)).not.toMatch(/database|sql/i);
  });

  test("takes an empty query or cursor for none, as the route does", async () => {
    const { store, call } = await setUp(false);
    const { body } = await store.send("GET", "/agent-offers/catalog?query=&cursor=");
    const page = await call("list_products", { query: "", cursor: "" });
    expect(page.structuredContent).toEqual(body);
  });

  test("unsigned, gets list prices and is told how to get offers", async () => {
    const { store, call } = await setUp(false);
    expect(
      (await call("list_products", { query: "filter" })).structuredContent.products,
    ).toHaveLength(1);
    const prices = await call("request_offer", { items });
    expect(prices.structuredContent).toMatchObject({ pricing: "list", total: "649.00" });
    expect(prices.content[1].text).toContain("Web Bot Auth");
    expect(problemOf(await call("accept_offer", await store.offer())).code).toBe(
      "signature_required",
    );
  });
});

test("the endpoint refuses other origins, batches, broken JSON and bad signatures", async () => {
  const store = await testStore();
  const list = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  const post = async (body: unknown, headers = {}) =>
    (
      await store.send("POST", "/agent-offers/mcp", body, {
        headers: { accept: "application/json, text/event-stream", ...headers },
      })
    ).status;
  expect(await post(list, { origin: store.url })).toBe(200);
  expect(await post(list, { origin: "https://elsewhere.example" })).toBe(403);
  expect(await post(list, { "content-digest": "sha-256=:AAAA:" })).toBe(403);
  expect([await post([list]), await post("{")]).toEqual([400, 400]);
  expect((await store.send("GET", "/agent-offers/mcp")).status).toBe(405);
});

describe("a host's habits", () => {
  async function post(name: string, args: unknown, accept = "application/json") {
    const store = await testStore();
    const message = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name, arguments: args },
    };
    return store.send("POST", "/agent-offers/mcp", message, { headers: { accept } });
  }

  test.each(["application/json", "*/*", "application/*", ""])(
    "Accept: %s gets JSON",
    async (accept) => {
      const { status, body } = await post("list_products", {}, accept);
      expect([status, body.result.structuredContent.products.length]).toEqual([200, 4]);
    },
  );

  test("a caller that takes only a stream gets one", async () => {
    const { status, text } = await post("list_products", {}, "text/event-stream");
    expect([status, text]).toEqual([200, expect.stringMatching(/^data: .*V15/m)]);
  });

  test.each([
    [{ query: "filter", cursor: null, limit: null }, 1],
    [{ query: "", cursor: "", limit: "" }, 4],
    [{ limit: "2" }, 2],
    [{ query: "null" }, 0],
    ['{"limit": 3}', 3],
    [null, 4],
  ])("list_products reads %j", async (args, count) => {
    const { body } = await post("list_products", args);
    expect(body.result.structuredContent.products).toHaveLength(count);
  });

  test.each([
    { items: JSON.stringify(items) },
    { items: [JSON.stringify(items[0])], requires: null },
    { items: [{ sku: "V15", quantity: "1" }], buyer_type: null, market: "", currency: null },
    { items, delivery_window: '{"earliest": null, "latest": ""}' },
  ])("request_offer reads %j", async (args) => {
    const { body } = await post("request_offer", args);
    expect(body.result.structuredContent).toMatchObject({ type: "Offer", lines: items });
  });

  test.each([
    [{ items: null }, "items"],
    [{ items: "[{" }, "items"],
    [{ items: [{ sku: "V15", quantity: "1.5" }] }, "items[0].quantity"],
  ])("request_offer still refuses %j", async (args, field) => {
    const { result } = (await post("request_offer", args)).body;
    expect(JSON.parse(result.content[0].text).errors).toMatchObject([{ field }]);
  });
});
