import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { onTestFinished } from "vitest";
import type { Database } from "../../src/adapters/storage/database.js";
import { ensureKeys } from "../../src/adapters/storage/settings.js";
import { openSqlite } from "../../src/adapters/storage/sqlite/node.js";
import type { Product } from "../../src/core/catalog/catalog.js";
import { importProducts } from "../../src/core/catalog/catalog-store.js";
import { createGateway, type Gateway, type GatewayOptions } from "../../src/gateway.js";
import { generateAgentKey } from "../../src/protocol/signatures/keys.js";
import { createSigner, type SignatureOverrides } from "../../src/protocol/signatures/sign.js";
import { checkConfig } from "../../src/runtime/config.js";
import { nodeFetchPublic } from "../../src/runtime/node/fetch-public.js";
import { seededBytes } from "./chance.js";

export const TOKEN = "the-merchant-token-for-tests";

export const CHECKOUT_TOKEN = "the-checkout-token-for-tests";

export const PRODUCTS: Product[] = [
  { sku: "V15", title: "Cordless vacuum", price: 64_900, cost: 40_000, floor: 56_137, stock: 25 },
  { sku: "FILTER", title: "Spare filter", price: 1999, cost: 700, stock: 500 },
  { sku: "HELMET", title: "Safety helmet", price: 2500, cost: 1400, tags: ["safety"] },
  { sku: "GONE", title: "Sold-out fan", price: 9900, stock: 0 },
];

async function newAgent(url: string) {
  const { privateKey, publicKey } = await generateAgentKey();
  return { url, key: privateKey, publicKey };
}

/** Two agents whose keys every test store has in its configuration. */
export const AGENT = await newAgent("https://agent.example");
export const OTHER_AGENT = await newAgent("https://other.example");

/** A folder that is removed when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "agent-offers-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export type Settings = Record<string, unknown> & {
  store?: object;
  policy?: object;
  identity?: object;
};

export function testConfig(url: string, { store, policy, identity, ...rest }: Settings = {}) {
  return {
    store: {
      name: "Test Appliances",
      url,
      currency: "USD",
      market: "US-NY",
      prices_include_tax: false,
      ...store,
    },
    policy: { max_discount: "15%", min_margin: "20%", ...policy },
    identity: {
      agents: [AGENT, OTHER_AGENT].map((agent) => ({ url: agent.url, keys: [agent.publicKey] })),
      ...identity,
    },
    ...rest,
  };
}

export interface StoreOptions extends Partial<Omit<GatewayOptions, "config" | "database">> {
  /** Laid over the test configuration, section by section. */
  settings?: Settings;
  products?: readonly Product[];
  /** Serve on a loopback port, and not only in process. */
  listen?: boolean;
  /** Called again on each restart. Defaults to a SQLite file. */
  openDatabase?: () => Database | Promise<Database>;
  /** Leave it open when the test ends, for a store that a whole file shares. */
  keep?: boolean;
}

export interface Send {
  agent?: typeof AGENT | null;
  signature?: SignatureOverrides;
  headers?: Record<string, string>;
}

// biome-ignore lint/suspicious/noExplicitAny: tests read whatever came over the wire
export type Json = any;

export async function read(response: Response) {
  const text = await response.text();
  const isJson = response.headers.get("content-type")?.match(/json(?!l)/);
  const body: Json = isJson ? JSON.parse(text) : undefined;
  return { status: response.status, headers: response.headers, text, body };
}

/** What agents, the merchant and the shop's checkout send to a store, in any runtime. */
export function storeClient(url: string, fetch: typeof globalThis.fetch, now: () => number) {
  async function send(method: string, path: string, message?: unknown, how: Send = {}) {
    const body =
      message === undefined || typeof message === "string" ? message : JSON.stringify(message);
    const agent = how.agent === undefined ? AGENT : how.agent;
    const sign = agent && (await createSigner({ key: agent.key, agent: agent.url, now }));
    const signature = await sign?.({ method, url: url + path, body }, how.signature);
    const headers = { "content-type": "application/json", ...signature, ...how.headers };
    return read(await fetch(url + path, { method, headers, body }));
  }

  const on = (verb: string) => (offer: Json, message?: object, how?: Send) =>
    send(
      "POST",
      `/agent-offers/offers/${offer.offer_id}/${verb}`,
      { id: randomUUID(), ...message },
      how,
    );

  const request = (message?: object, how?: Send) =>
    send(
      "POST",
      "/agent-offers/offers",
      { id: randomUUID(), items: [{ sku: "V15", quantity: 1 }], ...message },
      how,
    );

  const merchant = (path: string, body?: object, method = "POST") =>
    send(method, `/agent-offers/merchant${path}`, body, {
      agent: null,
      headers: { authorization: `Bearer ${TOKEN}` },
    });

  const health = async () => (await merchant("/health", undefined, "GET")).body;

  return {
    send,
    request,
    /** A fresh Offer. */
    async offer(message?: object, how?: Send) {
      const { status, body, text } = await request(message, how);
      if (status !== 201) throw new Error(`expected an Offer, got ${text}`);
      return body;
    },
    get: (offer: Json, how?: Send) =>
      send("GET", `/agent-offers/offers/${offer.offer_id}`, undefined, how),
    counter: on("counter"),
    accept: on("accept"),
    reject: on("reject"),
    expire: on("expire"),
    merchant,
    health,
    /** Confirms or discards every change that is held. */
    async settleAll(verb: "confirm" | "discard") {
      for (const { id } of (await health()).held_changes) await merchant(`/changes/${id}/${verb}`);
    },
    /** Brings a Handoff's code to the redemption API, with its own lines at list price. */
    redeem: (handoff: Json, request?: object) =>
      merchant("/redemptions", {
        code: handoff.handoff.code,
        order_id: "order-1",
        currency: handoff.currency,
        lines: handoff.lines.map((line: Json) => ({ ...line, unit_price: line.list_unit_price })),
        ...request,
      }),
  };
}

/** A real gateway on real SQLite, with a clock that the test can move and jobs that it runs. */
export async function testStore(options: StoreOptions = {}) {
  const { settings, products = PRODUCTS, listen, openDatabase, keep, secrets, ...rest } = options;
  const folder = mkdtempSync(join(tmpdir(), "agent-offers-"));
  const logs: Json[] = [];
  let offset = 0;
  const now = () => (rest.now ?? Date.now)() + offset;
  let database: Database;
  let gateway: Gateway;

  const server = createServer(
    getRequestListener((request) => gateway.fetch(request), { overrideGlobalObjects: false }),
  );
  if (listen) await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = listen
    ? `http://127.0.0.1:${(server.address() as AddressInfo).port}`
    : "https://shop.example";
  let config = checkConfig(testConfig(url, settings));

  async function open() {
    database = await (openDatabase?.() ?? openSqlite(join(folder, "store.sqlite")));
    await ensureKeys(database, rest.random ?? seededBytes);
    gateway = await createGateway({
      config,
      database,
      secrets: { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN, ...secrets },
      fetchPublic: nodeFetchPublic(),
      log: (level, event, fields) => logs.push({ level, event, ...fields }),
      ...rest,
      now,
    });
  }

  const fetch: typeof globalThis.fetch = (input, init) =>
    listen ? globalThis.fetch(input, init) : gateway.fetch(new Request(input, init));

  async function confirm(subject: string) {
    const { changes } = gateway.current();
    const change = (await changes.latest()).find((each) => each.subject === subject);
    if (change) await changes.settle(change.id, "confirmed", now());
  }

  const client = storeClient(url, fetch, now);
  const store = {
    url,
    logs,
    now,
    fetch,
    ...client,
    get gateway() {
      return gateway;
    },
    get database() {
      return database;
    },
    advance(milliseconds: number) {
      offset += milliseconds;
    },
    /** Runs jobs until none is due. */
    async runJobs() {
      for (let round = 0; round < 1000 && (await gateway.runJobs()) > 0; round++);
    },
    /** Imports the products, and leaves any dangerous change held. */
    async proposeProducts(next: readonly Product[]) {
      const { catalogStore } = gateway.current();
      const result = await importProducts(catalogStore, { source: "test", products: next, now });
      if (!result.ok) throw new Error(result.problem.detail);
      return result.value;
    },
    async proposeSettings(next: Settings) {
      config = checkConfig(testConfig(url, next));
      await gateway.reconfigure(config);
    },
    /** These two confirm a change that is held. */
    async setProducts(next: readonly Product[]) {
      await store.proposeProducts(next);
      await confirm("catalog");
    },
    async reconfigure(next: Settings) {
      await store.proposeSettings(next);
      await confirm("policy");
    },
    async restart() {
      await database.close();
      await open();
    },
    async close() {
      server.closeAllConnections();
      server.close();
      await database.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };

  if (!keep) onTestFinished(store.close);
  await open();
  if (products.length > 0) await store.setProducts(products);
  return store;
}

export type TestStore = Awaited<ReturnType<typeof testStore>>;
