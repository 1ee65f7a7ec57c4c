import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadDriver } from "../../../src/adapters/storage/sqlite/node.js";
import type { FetchPublic } from "../../../src/lib/fetch-public.js";
import { DAY, MINUTE } from "../../../src/lib/time.js";
import { DIRECTORY_PATH } from "../../../src/protocol/agent-url.js";
import { PATHS } from "../../../src/protocol/constants.js";
import { startAgent } from "../../../src/runtime/agent/node.js";
import { nodeFetchPublic } from "../../../src/runtime/node/fetch-public.js";
import { type Json, PRODUCTS, scratch, testStore } from "../../support/gateway.js";
import { answer, openStore, testAgent } from "../../support/hosted-agent.js";
import { APPROVE, mcpHost } from "../../support/mcp-host.js";

const items = [{ sku: "V15", quantity: 1 }];
const INITIALIZE = {
  method: "initialize",
  params: {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "t", version: "1" },
  },
};
const CLAUDE = "160.79.104.9";

/** A stopped clock, so that no limit refills while a test counts. */
function stopped() {
  const at = Date.now();
  return { now: () => at };
}

describe("visitors", () => {
  it("neither see nor move each other's offers, mandate or approval", async () => {
    const store = await openStore();
    const agent = await testAgent([store]);
    const [ann, bob] = [agent.visit(), agent.visit()];
    await ann.call("negotiate", { query: "V15", walk_away: 580 });
    const offer = await ann.approved(store.url);
    expect((await bob.call("get_mandate")).mandate).toBeNull();
    expect((await bob.call("get_history")).events).toEqual([]);
    for (const name of ["accept_offer", "reject_offer", "counter_offer", "request_approval"]) {
      expect(await bob.call(name, { ...offer, total: 600 })).toHaveProperty("error");
    }
    const forged = `${ann.visitor.slice(0, -1)}${ann.visitor.endsWith("A") ? "B" : "A"}`;
    expect((await bob.call("get_mandate", { visitor: forged })).error.code).toBe("unknown_visitor");
    expect((await agent.send({ method: "tools/list" }, CLAUDE, forged)).status).toBe(404);
    expect((await ann.call("accept_offer", offer)).untrusted.code).toBeDefined();
  });

  it("cannot answer a dialog from another session, or with an earlier dialog's id", async () => {
    const store = await openStore();
    const agent = await testAgent([store]);
    const { visitor, call } = agent.visit();
    await call("request_offer", { store: store.url, items });
    const session = `${visitor}.dialogs`;
    async function ask() {
      const params = { name: "request_approval", arguments: { store: store.url } };
      const { body } = await agent.send({ method: "tools/call", params }, CLAUDE, session);
      const reader = body.pipeThrough(new TextDecoderStream()).getReader();
      const next = async () => JSON.parse(/data: (.*)/.exec((await reader.read()).value)[1]);
      return { id: (await next()).id, next };
    }
    const first = await ask();
    await agent.send({ id: first.id, result: { action: "cancel" } }, CLAUDE, session);
    await first.next();
    const second = await ask();
    await agent.send({ id: first.id, result: APPROVE }, CLAUDE, session);
    await agent.send({ id: second.id, result: APPROVE }, CLAUDE, agent.visit().visitor);
    await agent.send({ id: second.id, result: { action: "decline" } }, CLAUDE, session);
    expect((await second.next()).result.structuredContent.status).toBe("refused");
  });

  it("keep their session and approval through a restart, until they expire", async () => {
    const store = await openStore();
    const agent = await testAgent([store]);
    const keys = async () => (await fetch(agent.url + DIRECTORY_PATH)).text();
    const before = await keys();
    const { call } = await mcpHost(agent.mcp);
    await call("request_offer", { store: store.url, items });
    const asked = await call("request_approval", { store: store.url });
    await agent.restart();
    await answer(asked.approval_url);
    await agent.restart();
    expect([await keys(), before.includes('"d"')]).toEqual([before, false]);
    expect((await call("accept_offer", asked)).untrusted.code).toBeDefined();
    const file = join(agent.data, "agent.sqlite");
    expect(statSync(file).mode & 0o077).toBe(0);
    expect(readFileSync(file, "latin1")).not.toContain(asked.visitor);

    agent.advance(2 * DAY + MINUTE);
    await expect(call("get_order_status")).rejects.toThrow("expired");
    await agent.agent().prune();
    agent.advance(-2 * DAY);
    await agent.restart();
    expect((await call("get_order_status")).orders).toEqual([]);
  });

  it("send the same Accept again after a restart, if its answer was lost", async () => {
    const store = await openStore();
    const ids: string[] = [];
    let isLost = true;
    const agent = await testAgent([store], {
      async fetch(url, init) {
        const response = await fetch(url, init);
        if (!String(url).endsWith("/accept")) return response;
        ids.push(JSON.parse(String(init.body)).id);
        return isLost ? new Response(null, { status: 500 }) : response;
      },
    });
    const { call, approved } = agent.visit();
    const offer = await approved(store.url);
    expect((await call("accept_offer", offer)).error.code).toBe("unreachable");
    await agent.restart();
    isLost = false;
    expect((await call("accept_offer", offer)).untrusted.code).toBeDefined();
    expect(ids).toEqual([ids[0], ids[0]]);
  });

  it("are cut to 256 KiB, and keep the offer that was approved", async () => {
    const products = Array.from({ length: 50 }, (_, index) => ({
      ...PRODUCTS[2],
      sku: `S${index}`,
      title: "Helmet ".repeat(28),
    }));
    const store = await openStore({ products: [...products, PRODUCTS[0]] });
    const aliases = Array.from({ length: 14 }, (_, index) => ({ url: `${store.url}/${index}` }));
    const agent = await testAgent([store, ...aliases], { storeRate: 6000 });
    const { visitor, call, approved } = agent.visit();
    const offer = await approved(store.url);
    for (const [index, { url }] of aliases.entries()) {
      // Enough for the visitor's own limit to refill, and within a signature's tolerance.
      agent.advance(30_000);
      store.advance(30_000);
      const basket = products.map(({ sku }) => ({ sku, quantity: index + 1 }));
      expect((await call("request_offer", { store: url, items: basket })).status).toBe("open");
    }
    const kept = agent.agent().site.visitors.find(visitor, "").read();
    expect(kept.negotiations.size).toBeLessThan(15);
    expect(JSON.stringify(kept.save()).length).toBeLessThanOrEqual(256 * 1024);
    expect((await call("accept_offer", offer)).untrusted.code).toBeDefined();
  });

  it("are refused when their network's room is used up, and push nobody out", async () => {
    const store = await openStore();
    const data = scratch();
    const first = await startAgent({ port: 0, data, stores: [{ store: store.url, about: "" }] });
    const visitor = first.agent.site.visitors.newHandle();
    await first.agent.site.visitors
      .find(visitor, "203.0.113.1")
      .use((purchase) => purchase.addStore("https://kept.example"));
    await expect(startAgent({ port: 0, data })).rejects.toThrow("another agent is using it");
    await first.close();
    const database = new (loadDriver())(join(data, "agent.sqlite"));
    database.exec("UPDATE usage SET bytes = 256 * 1024 * 1024");
    database.close();

    const agent = await testAgent([store], { data });
    const { call } = agent.visit("203.0.113.1");
    expect((await call("find_stores")).error.code).toBe("agent_full");
    expect((await call("find_stores", { visitor })).matched).toBe(2);
    expect((await call("request_offer", { visitor, store: store.url, items })).status).toBe("open");
    expect((await agent.visit("203.0.113.2").call("find_stores")).matched).toBe(1);
  });
});

describe("limits", () => {
  async function offersUntilRefused(store: string, visit: () => { call: Json }) {
    for (let count = 0; ; count++) {
      const { error } = await visit().call("request_offer", { store, items });
      if (error) return [count, error.code, error.message.includes("your network")];
    }
  }

  it("hold one visitor of a host, leave room for its others, and outlast a restart", async () => {
    const store = await openStore();
    const agent = await testAgent([store], stopped());
    const greedy = agent.visit(CLAUDE);
    expect(await offersUntilRefused(store.url, () => greedy)).toEqual([10, "rate_limited", true]);
    expect((await offersUntilRefused(store.url, () => agent.visit(CLAUDE)))[0]).toBe(30);
    await agent.restart();
    expect((await offersUntilRefused(store.url, () => agent.visit(CLAUDE)))[0]).toBe(0);
  });

  it("give a client nothing for new sessions or new addresses in its range", async () => {
    const store = await openStore();
    const agent = await testAgent([store], stopped());
    const earlier = agent.visit("2001:db8::1");
    await earlier.call("request_offer", { store: store.url, items });
    let host = 1;
    const flood = () => agent.visit(`2001:db8:0:${host++}::1`);
    expect(await offersUntilRefused(store.url, flood)).toEqual([29, "rate_limited", true]);
    const countered = await earlier.call("counter_offer", { store: store.url, total: 560 });
    const other = await agent.visit().call("request_offer", { store: store.url, items });
    expect([countered.status, other.status]).toEqual(["open", "open"]);
  });

  it("give a replaced offer's discount back to the store's budget", async () => {
    const store = await openStore({ settings: { policy: { daily_discount_budget: 10_000 } } });
    const { call } = (await testAgent([store])).visit();
    const used = async () => {
      await call("request_offer", { store: store.url, items });
      return Number((await store.health()).budget.used);
    };
    const first = await used();
    expect([first > 0, await used()]).toEqual([true, first]);
  });

  it("let a visitor leave two orders unpaid, which keeps the agent's reputation", async () => {
    const store = await openStore({ settings: { identity: { reputation: {} } } });
    const agent = await testAgent([store]);
    const { call, approved } = agent.visit();
    const first = await call("accept_offer", await approved(store.url));
    await call("accept_offer", await approved(store.url));
    const third = await approved(store.url);
    expect((await call("accept_offer", third)).error.code).toBe("unpaid_orders");

    const lines = [{ ...items[0], list_unit_price: "649.00" }];
    const held = await store.redeem({ handoff: first.untrusted, currency: "USD", lines });
    await store.merchant(`/redemptions/${held.body.redemption_id}/confirm`);
    expect((await call("accept_offer", third)).untrusted.code).toBeDefined();
  });

  it.each([
    ["https://agent.example", ["198.51.100.7, 8.8.8.8", "9.9.9.9, 8.8.8.8, 10.0.0.1"], "8.8.8.8"],
    [undefined, ["8.8.8.8"], "127.0.0.1"],
  ])("at %s, believe only a proxy's own X-Forwarded-For", async (url, headers, expected) => {
    const { agent, mcp } = await testAgent([], { url });
    const seen: string[] = [];
    agent().fetch = async (_, address) => new Response(String(seen.push(address)));
    for (const sent of headers) await fetch(mcp, { headers: { "x-forwarded-for": sent } });
    expect(seen).toEqual(headers.map(() => expected));
  });

  it("refuse another site's page, a batch and a large message", async () => {
    const { mcp, send } = await testAgent([]);
    const post = async (body: string, headers = {}) =>
      (await fetch(mcp, { method: "POST", body, headers })).status;
    expect(await post("{}", { origin: "https://evil.example" })).toBe(403);
    expect([await post("[]"), await post("{"), await post(" ".repeat(70_000))]).toEqual([
      400, 400, 413,
    ]);
    expect((await send(INITIALIZE)).headers.get("mcp-session-id")).toMatch(/^[\w-]{34}$/);
  });
});

describe("its signature", () => {
  const SHOP = "https://shop.example";
  const GATEWAY = "https://offers.example";
  /** A stranger's folder on a host with many users. */
  const EVIL = "https://pages.example/evil";

  /** A public shop whose gateway has another host, and a site that publishes what it likes. */
  async function publicWeb(claims: object = {}) {
    const store = await testStore({
      settings: { store: { url: SHOP, gateway_url: GATEWAY } },
      fetchPublic: (url) => agent.agent().fetch(new Request(url), ""),
    });
    const serve = (url: string, init?: RequestInit) => store.gateway.fetch(new Request(url, init));
    const discovery = await (await serve(GATEWAY + PATHS.discovery)).json();
    const signed: string[] = [];
    const fetchPublic: FetchPublic = async (url, { allowPrivate, ...init }) => {
      expect(allowPrivate).toBe(false);
      if (new Headers(init.headers).has("signature")) signed.push(url);
      if (url.startsWith(GATEWAY)) return serve(url, init);
      if (url === SHOP + PATHS.discovery) return Response.json(discovery);
      if (url === EVIL + PATHS.discovery) return Response.json({ ...discovery, ...claims });
      return new Response("Not found", { status: 404 });
    };
    const agent = await testAgent([], { url: "https://hosted.example", fetchPublic });
    return { signed, agent };
  }

  it("goes to a public store that a visitor names, which only that visitor then knows", async () => {
    const { agent, signed } = await publicWeb();
    const { call } = agent.visit();
    await call("search_products", { query: "vacuum", stores: ["shop.example"] });
    const { recommended } = await call("negotiate", { query: "vacuum" });
    expect([recommended.store, signed[0]]).toEqual([SHOP, GATEWAY + PATHS.offers]);
    expect((await agent.visit().call("find_stores")).stores).toEqual([]);
  });

  it.each([
    ["another store's gateway", {}, "does not say"],
    ["that gateway, as its own", { store: { name: "Evil", url: EVIL } }, "does not say"],
    [
      "another route there",
      { offer_endpoint: `${GATEWAY}${PATHS.merchant}/pause` },
      "does not say",
    ],
    ["a site that is no store", { offer_endpoint: "https://bank.example/transfer" }, "has no"],
    ["the rest of its host", { offer_endpoint: "https://pages.example/admin" }, "has no"],
    ["a query that swallows the path", { offer_endpoint: `${EVIL}/x?y=` }, "query"],
    ["a private address", { offer_endpoint: `https://10.0.0.1${PATHS.offers}` }, "public host"],
    ["loopback", { offer_endpoint: `https://localhost${PATHS.offers}` }, "public host"],
  ])("cannot be pointed at %s", async (_, claims, why) => {
    const { agent, signed } = await publicWeb(claims);
    const result = await agent.visit().call("request_offer", { store: EVIL, items });
    expect([result.error.untrusted.detail, signed]).toEqual([expect.stringContaining(why), []]);
  });

  it("reaches nothing on loopback that a visitor names, by address or through DNS", async () => {
    const [named, other] = [await openStore(), await openStore()];
    const asked: string[] = [];
    async function lookup(name: string) {
      asked.push(name);
      return [{ address: "127.0.0.1", family: 4 }];
    }
    const agent = await testAgent([named], { fetchPublic: nodeFetchPublic({ lookup }) });
    const stores = [other.url, `${named.url}/admin`, `rebound.example:${new URL(other.url).port}`];
    const { failures } = await agent.visit().call("search_products", { query: "vacuum", stores });
    expect(failures.map(({ untrusted }) => untrusted.detail)).toEqual([
      expect.stringContaining("is not on a public host"),
      expect.stringContaining("is not on a public host"),
      expect.stringContaining("does not resolve to public addresses"),
    ]);
    expect(new Set(asked)).toEqual(new Set(["rebound.example"]));
  });

  it("goes to no other store, if the operator says so", async () => {
    const fetchPublic = () => expect.unreachable();
    const agent = await testAgent([await openStore()], { onlyNamed: true, fetchPublic });
    const { error } = await agent.visit().call("request_offer", { store: SHOP, items });
    expect(error.code).toBe("store_not_allowed");
  });
});
