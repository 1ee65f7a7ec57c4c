import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as current from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { localAgent } from "../../../examples/local-agent.mjs";
import { connect } from "../../../src/client.js";
import { signingFetch } from "../../../src/protocol/signatures/sign.js";
import { AGENT, type Json, PRODUCTS, scratch, TOKEN } from "../../support/gateway.js";
import { CLI, runNode } from "../../support/process.js";
import { type TestWorker, testWorker } from "../../support/worker.js";

const items = [{ sku: "V15", quantity: 1 }];
const info = { name: "test", version: "1" };

let worker: TestWorker;
beforeAll(async () => {
  const settings = { chat: { enabled: true }, identity: { allow_private_hosts: true } };
  worker = await testWorker({ settings, keep: true });
});
afterAll(() => worker.close());

it("fetches a stranger's key directory, and signs proofs that the client verifies", async () => {
  const store = await connect(worker.url, await localAgent());
  const offer = await store.counter(await store.requestOffer({ items }), "570.00");
  expect((await store.accept(offer)).total).toBe(offer.total);
});

it.each([
  ["1.x", () => new Client(info), StreamableHTTPClientTransport],
  [
    "2.x",
    () => new current.Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    current.StreamableHTTPClientTransport,
  ],
])("serves MCP to the %s client", async (_, newClient: Json, Transport: Json) => {
  async function caller(fetch?: typeof globalThis.fetch) {
    const client = newClient();
    await client.connect(new Transport(new URL(`${worker.url}/agent-offers/mcp`), { fetch }));
    onTestFinished(() => client.close());
    expect((await client.listTools()).tools).toHaveLength(7);
    return async (name: string, args: object) =>
      (await client.callTool({ name, arguments: args })).structuredContent;
  }
  expect((await (await caller())("request_offer", { items })).type).toBe("ListPrices");
  const call = await caller(await signingFetch({ key: AGENT.key, agent: AGENT.url }));
  const first = (await worker.post("", { items })).body;
  const { offer_id, total } = await call("counter_offer", {
    offer_id: first.offer_id,
    total: "570.00",
  });
  expect(await call("accept_offer", { offer_id })).toMatchObject({ type: "Handoff", total });
});

it("serves the form", async () => {
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const asked = await worker.send("POST", "/agent-offers/offer", "sku=V15&quantity=1", { headers });
  expect(asked.status).toBe(303);
  const { pathname } = new URL(asked.headers.get("location"), worker.url);
  expect((await worker.send("POST", `${pathname}/accept`, "", { headers })).status).toBe(303);
  const { body } = await worker.post(`/${pathname.split("/").pop()}/accept`);
  expect((await worker.send("GET", pathname)).text).toContain(body.handoff.code);
});

it("serves the chat", async () => {
  const get = async (url: string) => (await worker.send("GET", url.replace(worker.url, ""))).body;
  const descriptor = await get("/negotiate.json");
  expect(await get("/.well-known/negotiate.json")).toEqual(descriptor);
  expect(JSON.stringify(await get("/api/store/catalog"))).toContain("Cordless vacuum");
  const chat = await get(
    descriptor.endpoints.start_chat.url_template.replace("{product_id}", "V15"),
  );
  const reply = await get(chat.next.replace("{url_encoded_message}", "I%20offer%20560"));
  expect(reply.offer.counters_left).toBe(chat.offer.counters_left - 1);
});

it("serves the WebMCP script and the OpenAPI document", async () => {
  const script = await (await fetch(`${worker.url}/agent-offers/webmcp.js`)).text();
  expect(script).toContain("registerTool");
  expect(script).toContain(`${worker.url}/agent-offers/offers`);
  const api = await (await fetch(`${worker.url}/agent-offers/openapi.json`)).json();
  expect(Object.keys(api.paths)).toContain("/agent-offers/offers");
});

it("serves the console", async () => {
  const root = `${worker.url}/agent-offers/console`;
  await worker.post("", { items });
  expect((await fetch(root, { redirect: "manual" })).status).toBe(303);
  const body = new URLSearchParams({ token: TOKEN });
  const signedIn = await fetch(`${root}/sign-in`, { method: "POST", body, redirect: "manual" });
  const cookie = signedIn.headers
    .getSetCookie()
    .map((line) => line.split(";")[0])
    .join("; ");
  const open = (path: string) => fetch(root + path, { headers: { cookie }, redirect: "manual" });

  for (const path of ["", "/reviews", "/agents", "/health", "/notices", "/export"]) {
    const page = await open(path);
    expect([path, page.status, (await page.text()).length > 0]).toEqual([path, 200, true]);
  }
  const byScript = await fetch(root, { headers: { cookie, "sec-fetch-dest": "empty" } });
  expect(byScript.status).toBe(403);
  expect(await (await open("/policy")).text()).toContain("Cordless vacuum");
  const list = await (await open("/negotiations?q=vacuum")).text();
  const [detail] = /\/negotiations\/[\w-]+/.exec(list);
  expect(await (await open(detail)).text()).toContain("Cordless vacuum");
});

it("tells the merchant of a held change, by Resend and by webhook", async () => {
  const sent: Record<string, Json> = {};
  const store = await testWorker({
    secrets: { AGENT_OFFERS_RESEND_KEY: "re_key", AGENT_OFFERS_MAIL_FROM: "offers@shop.example" },
    async outside(request) {
      sent[request.url] = await request.json();
      return Response.json({ id: "1" });
    },
  });
  await store.proposeProducts([{ ...PRODUCTS[0], price: 649 }, ...PRODUCTS.slice(1)]);
  const places = { email: ["owner@shop.example"], webhook_url: "https://chat.example/hook" };
  await store.merchant("/notices", places);
  await expect
    .poll(() => sent, { timeout: 20_000 })
    .toMatchObject({
      "https://api.resend.com/emails": { subject: "Test Appliances: a change is held" },
      "https://chat.example/hook": { text: expect.stringContaining("a change is held") },
    });
});

it("takes a catalog from `agent-offers import`", async () => {
  const { url, post } = await testWorker({ products: [] });
  const cwd = scratch();
  const rows = Array.from({ length: 2500 }, (_, index) => `S${index},Sock ${index},10.00,4.00\n`);
  writeFileSync(join(cwd, "socks.csv"), `sku,title,price,cost\n${rows.join("")}`);
  const env = { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN };
  const { stdout } = await runNode([CLI, "import", "socks.csv", "--url", url], { cwd, env });
  expect(stdout).toContain("2500 added");
  expect((await post("", { items: [{ sku: "S2499", quantity: 1 }] })).body.list_total).toBe(
    "10.00",
  );
});
