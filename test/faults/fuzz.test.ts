import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { openPostgres } from "../../src/adapters/storage/postgres/database.js";
import { openSqlite } from "../../src/adapters/storage/sqlite/node.js";
import { readDuration } from "../../src/config/values.js";
import { SetupError } from "../../src/lib/errors.js";
import { formatMoney, parseMoney } from "../../src/protocol/money.js";
import { checkConfig } from "../../src/runtime/config.js";
import type { Open } from "../adapters/storage/set-up.js";
import { type Json, TOKEN, testConfig, testStore } from "../support/gateway.js";
import { POSTGRES, usePostgres } from "../support/postgres.js";

const RUNS = { numRuns: Number(process.env.FUZZ_RUNS ?? 250) };

const AWKWARD = [
  "",
  "\0",
  "a\0b",
  "\ud800",
  "__proto__",
  "constructor",
  "%",
  "'",
  "1e400",
  "-0",
  "٣",
  "9".repeat(30),
  "9999-99-99",
  "0000-01-01",
  "2027-13",
  "x".repeat(3000),
];
const text = fc.oneof(
  fc.constantFrom(...AWKWARD),
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.constantFrom(..."0123456789.,-+e %/dhms") }),
);
const junk = fc.oneof(
  { arbitrary: text, weight: 3 },
  fc.constantFrom(-1, 0, 0.001, 2 ** 31, 2 ** 53, 1e21, 1e308, null, undefined),
  fc.jsonValue({ maxDepth: 2 }),
);

/** A copy with one of its values, at any depth, replaced. */
function spoil(valid: object, place: number, value: unknown) {
  const copy = structuredClone(valid);
  const placesIn = (node: Json): [Json, string][] =>
    Object.keys(typeof node === "object" ? node : {}).flatMap((key) => [
      [node, key],
      ...placesIn(node[key]),
    ]);
  const places = placesIn(copy);
  const [parent, key] = places[place % places.length] ?? [{}, ""];
  parent[key] = value;
  return copy;
}

it("money is read exactly or refused", () => {
  const currency = fc.constantFrom("USD", "JPY", "KWD");
  fc.assert(
    fc.property(fc.oneof(text, fc.double()), currency, (input, code) => {
      const parsed = parseMoney(input, code);
      if ("fault" in parsed) return;
      expect(Number.isSafeInteger(parsed.amount) && parsed.amount >= 0).toBe(true);
      expect(Number(formatMoney(parsed.amount, code)) === Number(input)).toBe(true);
    }),
    { numRuns: 5000 },
  );
});

it("a duration is whole seconds or refused", () => {
  fc.assert(
    fc.property(text, (input) => (readDuration(input) ?? 0) % 1000 === 0),
    { numRuns: 5000 },
  );
});

it("a spoilt configuration is read, or refused with a message", () => {
  const valid = testConfig("https://shop.example", {
    store: { lead_time: "3d", prices_include_tax: true, tax_rate: "19%" },
    policy: {
      offer_ttl: "1h",
      daily_discount_budget: 5,
      rules: [{ name: "a", when: { min_quantity: 5, tags: ["b"] }, max_discount: "20%" }],
    },
    identity: { rate_limit: "5/min", clock_skew: "5s" },
    retention: { negotiations: "30d" },
  });
  checkConfig(valid);
  fc.assert(
    fc.property(fc.nat(), junk, (place, value) => {
      try {
        checkConfig(spoil(valid, place, value));
      } catch (error) {
        if (!(error instanceof SetupError)) throw error;
      }
    }),
    RUNS,
  );
});

/** An exception becomes a 503, or over MCP a refusal inside a 200, so the log is what shows it. */
function fuzzRoutes(openDatabase: Open) {
  async function setUp() {
    const store = await testStore({
      openDatabase,
      settings: { identity: { rate_limit: "999999/min" }, chat: { enabled: true } },
    });
    async function send(method: string, path: string, body?: object | string) {
      const headers = {
        authorization: `Bearer ${TOKEN}`,
        accept: "application/json, text/event-stream",
      };
      const full = path.startsWith("/api/") ? path : `/agent-offers${path}`;
      const { status } = await store.send(method, full, body, { headers });
      const errors = store.logs.splice(0).filter(({ level }) => level === "error");
      expect(errors, path).toEqual([]);
      expect(status, path).toBeLessThan(500);
      return status;
    }
    return { store, send };
  }

  it("no spoilt message causes an exception", async () => {
    const { store, send } = await setUp();
    const items = [{ sku: "V15", quantity: 1 }];
    const window = { earliest: "2099-01-04", latest: "2099-01-08" };
    const request = {
      items,
      buyer_type: "consumer",
      currency: "USD",
      market: "US-NY",
      language: "en",
      delivery_window: window,
      requires: [],
    };
    const on = async (verb: string) => `/offers/${(await store.offer()).offer_id}/${verb}`;
    const messages: (() => Promise<[string, object]>)[] = [
      async () => ["/offers", request],
      async () => [await on("counter"), { total: "500.00", version: "0.1" }],
      async () => [await on("accept"), { handoffs: ["discount_code"] }],
      async () => [await on("reject"), { reason: "dear" }],
      async () => [
        "/mcp",
        {
          jsonrpc: "2.0",
          method: "tools/call",
          params: { name: "request_offer", arguments: request },
        },
      ],
      async () => ["/merchant/policy/try", { items, agent: "a.example", bids: ["500.00"] }],
      async () => ["/merchant/agents/unblock", { agent: "https://a.example" }],
      async () => {
        const { code } = (await store.accept(await store.offer())).body.handoff;
        const lines = [{ ...items[0], unit_price: "649.00" }];
        return ["/merchant/redemptions", { code, order_id: randomUUID(), currency: "USD", lines }];
      },
    ];
    const named = (path: string, valid: object) =>
      path.startsWith("/merchant") ? valid : { id: randomUUID(), ...valid };
    for (const make of messages) {
      const [path, valid] = await make();
      expect(await send("POST", path, named(path, valid))).toBeLessThan(300);
    }
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...messages), fc.nat(), junk, async (make, place, value) => {
        const [path, valid] = await make();
        await send("POST", path, spoil(named(path, valid), place, value));
      }),
      RUNS,
    );
  });

  it("no spoilt path, query, form or line of chat causes an exception", async () => {
    const { store, send } = await setUp();
    // Each is good as it stands. What is in braces is then replaced, and a body follows a space.
    const targets = [
      "/catalog?query={fan}&limit={5}",
      "/offers/{OFFER}",
      "/offer?query={fan}&cursor={}",
      "/offer?sku={V15}",
      "/offer/{OFFER}",
      "/offer sku={V15}&quantity={1}&buyer_type={consumer}&token={}",
      "/offer/OFFER/counter total={500}",
      "/api/store/chat/start?product_id={V15}&quantity={1}",
      "/api/store/chat/{OFFER}",
      "/api/store/chat/OFFER/say?turn={0}&message={hello}",
      "/api/store/chat/OFFER/say?message=I+offer+{500}+for+{it}",
      "/merchant/negotiations?q={V15}&cursor={}&from={2027-01-01}",
      "/merchant/negotiations/{NEGOTIATION}",
      "/merchant/overview?month={2027-01}",
      "/merchant/reviews?cursor={}",
      "/merchant/export?to={2027-01-01}",
      "/merchant/agents/standing?agent={a.example}",
      "/console/sign-in?next={}",
    ];
    async function visit(target: string, place?: number, value = "") {
      const id = /OFFER|NEGOTIATION/.test(target) ? (await store.offer()).offer_id : "";
      const slots = target.split("{").length - 1;
      let slot = 0;
      const [path = "", form] = target
        .replace("OFFER", id)
        .replace("NEGOTIATION", id.split("_")[1])
        .replace(/\{(.*?)\}/g, (_, good) =>
          place !== undefined && slot++ === place % slots ? value : good,
        )
        .split(" ");
      return send(form ? "POST" : "GET", path, form);
    }
    for (const target of targets) expect(await visit(target), target).toBeLessThan(400);

    const encoded = text.map((each) => Buffer.from(each).toString("hex").replace(/../g, "%$&"));
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...targets),
        fc.nat(),
        fc.oneof({ arbitrary: encoded, weight: 5 }, fc.constantFrom("%", "%ff", "%c0%80", "%zz")),
        async (...args) => void (await visit(...args)),
      ),
      RUNS,
    );
  });
}

describe("on SQLite", () => fuzzRoutes(() => openSqlite(":memory:")));

describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
  const server = usePostgres();
  fuzzRoutes(async () => openPostgres(await server.create(), 50_000));
});
