import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import connectApp from "connect";
import express from "express";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../../src/client.js";
import { SetupError } from "../../../src/index.js";
import { agentOffers } from "../../../src/node.js";
import { AGENT, type Json, PRODUCTS, scratch, TOKEN, testConfig } from "../../support/gateway.js";

const globals = { Request, Response, fetch };
const items = [{ sku: "V15", quantity: 1 }];

async function shop(
  build: (offers: Json) => Json,
  { prefix = "", products = PRODUCTS as Json[], checkouts = [] as Json[] } = {},
) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`;
  const logs: Json[] = [];
  const offers = await agentOffers({
    config: testConfig(url) as Json,
    data: scratch(),
    checkouts,
    catalog: { get: async () => products, search: async () => ({ products }) },
    log: (_, __, fields) => logs.push(fields),
  });
  server.on("request", build(offers));
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await offers.close();
  });
  const offer = async () =>
    (await connect(url, { key: AGENT.key, agent: AGENT.url })).requestOffer({ items });
  const post = () =>
    fetch(`${url}/agent-offers/offers`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ id: "an-unsigned-request", items }),
    });
  return { url, offers, offer, post, logs };
}

const echo = (request: Json, response: Json) => request.pipe(response);

test.each([
  ["Express", express],
  ["Connect", connectApp],
])(
  "in %s it makes offers, passes other requests on unread, and changes no global",
  async (_, app: Json) => {
    const { url, offer } = await shop((offers) => app().use(offers).use(echo));
    expect((await offer()).type).toBe("Offer");
    for (const path of ["/cart", "/agent-offers-news", "/negotiate.json"]) {
      expect(await (await fetch(url + path, { method: "POST", body: "untouched" })).text()).toBe(
        "untouched",
      );
    }
    expect({ Request, Response, fetch }).toEqual(globals);
  },
);

test("under a mount point, the whole path is verified", async () => {
  const { offer } = await shop((offers) => express().use("/de", offers), { prefix: "/de" });
  expect((await offer()).type).toBe("Offer");
});

test("after a body parser, the error says how to fix the order", async () => {
  const report = (error: Error, _: Json, response: Json, __: Json) =>
    response.status(500).send(error.message);
  const { post } = await shop((offers) => express().use(express.json(), offers, report));
  expect(await (await post()).text()).toContain("before express.json()");
});

test("`fetch` says so too, when it is given a body that has been read", async () => {
  const { url, offers } = await shop((offers) => express().use(offers));
  const request = new Request(`${url}/agent-offers/offers`, { method: "POST", body: "{}" });
  await request.json();
  await expect(offers.fetch(request)).rejects.toThrow("before any middleware that reads");
});

test("after a body parser that kept the bytes, it works", async () => {
  const verify = (request: Json, _: Json, bytes: Buffer) =>
    Object.assign(request, { rawBody: bytes });
  const { offer } = await shop((offers) => express().use(express.json({ verify }), offers));
  expect((await offer()).type).toBe("Offer");
});

function staticFile() {
  const folder = scratch();
  writeFileSync(join(folder, "llms.txt"), "# Our own page\n");
  return express.static(folder);
}

test.each([
  ["a static file", staticFile, "# Our own page"],
  [
    "a plain handler",
    () => (_: Json, response: Json) =>
      response.writeHead(200, { "content-length": 6 }).end("# Mine"),
    "# Mine",
  ],
  [
    "HTML with its headers as a list",
    () => (_: Json, response: Json) =>
      response.writeHead(200, "OK", ["Content-Type", "text/html"]).end("<p>App"),
    "# Test Appliances",
  ],
  ["nothing", () => (_: Json, __: Json, next: Json) => next(), "# Test Appliances"],
  [
    "HTML for every path",
    () => (_: Json, response: Json) => response.send("<p>App"),
    "# Test Appliances",
  ],
])("where the shop's llms.txt is %s, it gains the link", async (_, handler, heading) => {
  const { url } = await shop((offers) => express().use(offers, handler()));
  const response = await fetch(`${url}/llms.txt`);
  const text = await response.text();
  expect([response.status, text.split("\n")[0]]).toEqual([200, heading]);
  expect(text).toContain(`[Agent offers](${url}/.well-known/agent-offers.json)`);
});

test.each([
  [503, undefined, 503],
  [429, undefined, 429],
  [301, "https://www.shop.example/llms.txt", 301],
  [302, "/login?next=/llms.txt", 200],
])(
  "where the shop answers llms.txt with %i %s, the visitor gets %i",
  async (sent, location, status) => {
    const handler = (_: Json, response: Json) =>
      response.writeHead(sent, { location }).end("the shop's");
    const { url } = await shop((offers) => express().use(offers, handler));
    const response = await fetch(`${url}/llms.txt`, { redirect: "manual" });
    expect([response.status, await response.text(), response.headers.get("location")]).toEqual(
      status === 200
        ? [200, expect.stringContaining("[Agent offers]"), null]
        : [status, "the shop's", location ?? null],
    );
  },
);

test("a proxied redirect of llms.txt keeps all of its headers", async () => {
  const moved = "https://www.shop.example/llms.txt";
  const rawHeaders = ["Location", moved, "Set-Cookie", "a=1", "Set-Cookie", "b=2"];
  const handler = (_: Json, response: Json) => response.writeHead(301, rawHeaders).end();
  const { url } = await shop((offers) => express().use(offers, handler));
  const { status, headers } = await fetch(`${url}/llms.txt`, { redirect: "manual" });
  expect([status, headers.get("location")]).toEqual([301, moved]);
  expect(headers.getSetCookie()).toEqual(["a=1", "b=2"]);
});

test.each([
  [200, /^# Mine$/],
  [404, /^# Test Appliances\n/],
])("an llms.txt that comes compressed with status %i can still be read", async (status, text) => {
  const handler = (_: Json, response: Json) =>
    response.writeHead(status, { "content-encoding": "gzip" }).end(gzipSync("# Mine"));
  const { url } = await shop((offers) => express().use(offers, handler));
  expect(await (await fetch(`${url}/llms.txt`)).text()).toMatch(text);
});

const adapter = { name: "mine", kinds: ["checkout_link"], create() {}, revoke() {} };

test("a shop's own checkout gets a Request that it can copy or pass to fetch", async () => {
  const copy = async (request: Request) => new Response(await new Request(request).text());
  const { url } = await shop((offers) => express().use(offers), {
    checkouts: [{ ...adapter, fetch: copy }],
  });
  const hook = `${url}/agent-offers/checkout/mine/hook`;
  expect(await (await fetch(hook, { method: "POST", body: "paid" })).text()).toBe("paid");
  expect((await fetch(hook)).status).toBe(200);
});

test.each([
  [{ config: undefined }, "needs `config`"],
  [{ config: new URL("file:///agent-offers.yaml") }, "needs `config`"],
  [{ data: undefined }, "needs `data`"],
  [{ catalog: "products.csv" }, "needs `catalog`"],
  [{ catalog: { get() {} } }, "`get` and `search`"],
  [{ checkouts: adapter }, "to be an array"],
  [{ checkouts: [undefined] }, "a name of its own"],
  [{ checkouts: [adapter, adapter] }, '"mine" needs a name of its own'],
  [{ checkouts: [{ ...adapter, kinds: ["link"] }] }, '"mine" needs `kinds`'],
  [{ checkouts: [{ ...adapter, revoke: undefined }] }, "`create` and `revoke`"],
])("the options %j stop the start", async (options: Json, cause) => {
  const error = await agentOffers({
    config: testConfig("https://shop.example"),
    data: scratch(),
    ...options,
  }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toContain(cause);
});

test("it finds the secrets beside the settings, unless the environment or `env` has its own", async () => {
  const data = scratch();
  const config = join(data, "agent-offers.yaml");
  writeFileSync(config, JSON.stringify(testConfig("https://shop.example")));
  writeFileSync(join(data, ".env.agent-offers"), `AGENT_OFFERS_MERCHANT_TOKEN=${TOKEN}\n`);
  onTestFinished(() => void vi.unstubAllEnvs());
  async function status(variable: string, env?: Json) {
    vi.stubEnv("AGENT_OFFERS_MERCHANT_TOKEN", variable);
    const catalog = { get: async () => [], search: async () => ({ products: [] }) };
    const offers = await agentOffers({ config, data, catalog, env, log: () => {} });
    const headers = { authorization: `Bearer ${TOKEN}` };
    const url = "https://shop.example/agent-offers/merchant/negotiations";
    const response = await offers.fetch(new Request(url, { headers }));
    await offers.close();
    expect(process.env.AGENT_OFFERS_MERCHANT_TOKEN).toBe(variable);
    return response.status;
  }
  expect(await status("")).toBe(200);
  expect(await status(crypto.randomUUID())).toBe(401);
  expect(await status("", {})).toBe(404);
});

test.each([{ price: 649.99 }, { price: "64900" }, { floor: Number.NaN }, { cost: null }])(
  "a shop's own catalog that gives %j is refused, and the log says why",
  async (wrong) => {
    const { post, logs } = await shop((offers) => express().use(offers), {
      products: [{ ...PRODUCTS[0], ...wrong }],
    });
    expect((await post()).status).toBe(503);
    expect(logs).toContainEqual(
      expect.objectContaining({ cause: expect.stringContaining("whole minor units") }),
    );
  },
);
