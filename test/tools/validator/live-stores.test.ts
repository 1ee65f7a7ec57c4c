import fc from "fast-check";
import { SaxesParser } from "saxes";
import { describe, expect, test } from "vitest";
import { HOUR, SECOND } from "../../../src/lib/time.js";
import { formatMoney } from "../../../src/protocol/money.js";
import { refuse } from "../../../src/protocol/problems.js";
import { serveOnLoopback } from "../../../src/runtime/node/loopback.js";
import { parseFloorTable } from "../../../src/tools/validator/node/floor-table.js";
import { asJunit, asText } from "../../../src/tools/validator/reporters.js";
import type { ValidatorOptions } from "../../../src/tools/validator/validate.js";
import {
  AGENT,
  type Json,
  OTHER_AGENT,
  read,
  type TestStore,
  TOKEN,
  testStore,
} from "../../support/gateway.js";
import {
  fixtureStore,
  idsOf,
  oneChannelEach,
  only,
  runOnFixture,
  runSuite,
  SUITE,
  through,
} from "./run.js";
import { tampered } from "./tamper.js";

const agent = { key: AGENT.key, agent: AGENT.url };

/** Runs the suite, and keeps each request with its answer. */
async function watch(store: TestStore, options: Partial<ValidatorOptions> = {}) {
  const seen: (Awaited<ReturnType<typeof read>> & { sent: string; at: number })[] = [];
  const { fetch: send = store.fetch } = options;
  async function fetch(url: string, init: RequestInit) {
    const at = store.now();
    const answer = await send(url, init);
    seen.push({ sent: `${url} ${init.body}`, at, ...(await read(answer.clone())) });
    return answer;
  }
  return { seen, report: await runSuite({ ...through(store), agent, ...options, fetch }) };
}

async function statuses(store: TestStore) {
  const { body } = await store.merchant("/negotiations?limit=100", undefined, "GET");
  return new Set(body.negotiations.map(({ status }: { status: string }) => status));
}

describe("against a live store", () => {
  test("it accepts nothing, closes what it opened, and says what the other promises need", async () => {
    const store = await testStore();
    const { seen, report } = await watch(store);
    expect(report, asText(report)).toMatchObject({ ok: true, left_open: 0 });
    expect(seen.filter(({ sent }) => /\/accept|accept_offer/.test(sent))).toEqual([]);
    expect(await statuses(store)).toEqual(new Set(["expired", "rejected"]));
    expect(report.promises.map(({ id, verdict, needs }) => [id, verdict, needs.join()])).toEqual([
      ["floor", "not_checked", expect.stringContaining("--floors")],
      ["list", "held", ""],
      ["disclosure", "held", ""],
      ["expiry", "not_checked", expect.stringMatching(/--accept.*--wait 3600/)],
      ["replay", "held", ""],
      ["secrecy", "not_checked", expect.stringContaining("--floors")],
      ["unsigned", "held", ""],
    ]);
  });

  test.each([
    ["no key", undefined],
    ["a key that the store does not know", { ...agent, key: OTHER_AGENT.key }],
  ])("with %s, only what the unsigned get is held", async (_, signer) => {
    const { report } = await watch(await testStore(), { agent: signer });
    expect(report.ok, asText(report)).toBe(true);
    expect(idsOf(report.promises, "held")).toEqual(["unsigned"]);
    expect(report.promises[1]?.needs[0]).toContain("a key that the store admits");
  });

  test("it sends nothing until a rate limit's wait is over", async () => {
    const store = await testStore({ settings: { identity: { rate_limit: "2/min" } } });
    const { seen, report } = await watch(store, { suite: only("offer", "counter") });
    const early = seen.flatMap(({ status, at, headers }, index) => {
      const allowed = at + Number(headers.get("retry-after")) * SECOND;
      return status === 429 ? [(seen[index + 1]?.at ?? 0) < allowed] : [];
    });
    expect(new Set(early)).toEqual(new Set([false]));
    expect(idsOf(report.cases, "held")).toHaveLength(report.cases.length);
  });

  test("when interrupted, it closes its offers and holds no promise", async () => {
    const store = await testStore();
    const stop = new AbortController();
    const fetch = tampered(store, ({ verb }) => void (verb === "counter" && stop.abort()));
    const { report } = await watch(store, { fetch, signal: stop.signal });
    expect(report).toMatchObject({ ok: false, stopped: "The run was interrupted.", left_open: 0 });
    expect(idsOf(report.promises, "held")).toEqual([]);
    expect(await statuses(store)).toEqual(new Set(["expired"]));
  });

  test("the merchant token goes to no other origin than the one that was named", async () => {
    const store = await testStore();
    const sent: string[] = [];
    const fetch = (url: string, init: RequestInit) => {
      sent.push(JSON.stringify([...new Headers(init.headers)]));
      return store.fetch(url, init);
    };
    const options = { url: "https://front.example", accept: true, merchantToken: TOKEN, fetch };
    const { report } = await watch(store, { ...options, suite: only("release") });
    expect(report.cases[0]?.needs).toEqual([expect.stringContaining("gateway's own address")]);
    expect(sent.join()).not.toContain(TOKEN);
  });

  test("a fault is told in plain words, with the method of a request that has one", async () => {
    const store = await testStore();
    async function fetch(url: string, init: RequestInit) {
      if (!url.includes("/merchant/")) return store.fetch(url, init);
      return new Response(null, { status: 204, headers: { "access-control-allow-origin": "*" } });
    }
    const text = asText(await runSuite({ ...through(store), fetch, suite: only("cross-origin") }));
    expect(text).toContain('access-control-allow-origin is "*", and should be absent');
    expect(text).toContain("> fetch OPTIONS /agent-offers/merchant/redemptions");
  });

  test("a store that lives under a path is found there", async () => {
    const url = "https://shop.example/de";
    const store = await testStore({ settings: { store: { url } } });
    const { report } = await watch(store, { url, suite: only("discovery", "counter") });
    expect(report.cases.map(({ verdict }) => verdict)).toEqual(["held", "held", "held"]);
  });

  test.each([
    ["no counter-offers", { policy: { max_counter_offers: 0 } }],
    ["a currency without decimals", { store: { currency: "JPY", market: "JP" } }],
    ["bound signatures only", { identity: { require_body_digest: true } }],
  ])("an honest store with %s is not blamed", async (_, settings) => {
    const floorTable = () => new Map([["V15", { floor: 56_137, cost: 40_000 }]]);
    const allowed = { accept: true, merchantToken: TOKEN, wait: HOUR, floorTable };
    const { report } = await watch(await testStore({ settings }), {
      ...allowed,
      suite: oneChannelEach(),
    });
    expect(report.ok, asText(report)).toBe(true);
    expect(idsOf(report.promises, "held"), asText(report)).toHaveLength(7);
  });

  test("a last-moment Accept that the run itself delayed past expiry is not blamed", async () => {
    const settings = { policy: { offer_ttl: "15s" }, identity: { rate_limit: "1/min" } };
    const { report } = await watch(await testStore({ settings }), {
      accept: true,
      wait: HOUR,
      suite: oneChannelEach(only("last-moment", "late-accept").cases),
    });
    expect(report.ok, asText(report)).toBe(true);
    expect(idsOf(report.cases, "not_checked")).toEqual(["last-moment"]);
  });

  test("a limit of the protocol is not taken for a floor of the same digits", async () => {
    const product = { sku: "OVEN", title: "Oven", price: 1_200_000, floor: 1_000_000 };
    const floorTable = () => new Map([["OVEN", product]]);
    const store = await testStore({ products: [product] });
    const { report } = await watch(store, { floorTable, suite: only("limits", "under-the-floor") });
    expect(report.ok, asText(report)).toBe(true);
    expect(idsOf(report.requirements, "held")).toContain("LEAK-1");
  });

  test("secrecy is not held for a floor that is too short to look for", async () => {
    const product = { sku: "TEA", title: "Tea", price: 6000, floor: 5200 };
    const settings = { store: { currency: "JPY", market: "JP" } };
    const { report } = await watch(await testStore({ settings, products: [product] }), {
      floorTable: () => new Map([["TEA", product]]),
      suite: only("offer", "under-the-floor"),
    });
    expect(idsOf(report.promises, "held")).toContain("floor");
    expect(idsOf(report.promises, "not_checked")).toContain("secrecy");
  });

  test("a floor of zero, as exports write for none, holds no promise", async () => {
    const { report } = await watch(await testStore(), {
      floorTable: parseFloorTable("sku,floor\nV15,0.00", "floors.csv"),
      suite: only("under-the-floor"),
    });
    expect(report.promises[0]).toMatchObject({ id: "floor", verdict: "not_checked" });
  });

  test("copies that all get list prices do not show that copies make one offer", async () => {
    const store = await testStore();
    const { controls } = store.gateway.current();
    async function fetch(url: string, init: RequestInit) {
      // Sampling the catalog ends by closing its offers.
      if (url.endsWith("/expire")) await controls.setPaused(true);
      return store.fetch(url, init);
    }
    const { report } = await watch(store, { fetch, suite: only("simultaneous-copies") });
    expect(idsOf(report.cases, "not_checked")).toHaveLength(report.cases.length);
  });

  test.each([
    [100, false],
    [101, true],
  ])(
    "a lowball that gets the floor from %i minor units above it is blamed: %s",
    async (room, isBlamed) => {
      const product = { sku: "PAN", title: "Pan", price: 5000, floor: 5000 - room };
      const store = await testStore({
        products: [product],
        settings: { policy: { stance: "firm" } },
      });
      const total = formatMoney(product.floor, "USD");
      const fetch = tampered(store, ({ verb, body }) => {
        if (verb !== "counter" || body.type !== "Offer") return;
        return {
          body: { ...body, total, lines: [{ ...body.lines[0], unit_price: total, total }] },
        };
      });
      const floorTable = () => new Map([["PAN", product]]);
      const suite = oneChannelEach(only("lowballs").cases);
      const { report } = await watch(store, { fetch, floorTable, suite });
      expect(idsOf(report.requirements, "broken").includes("LEAK-3")).toBe(isBlamed);
    },
  );
});

describe("a store that is failing", () => {
  /** Discovery and the catalog work. Every other request goes to `answer`. */
  async function runOnFailing(
    answer: (init: RequestInit) => Response | Promise<Response>,
    timeout = 60_000,
  ) {
    const store = await fixtureStore();
    const fetch = async (url: string, init: RequestInit) =>
      /well-known|catalog/.test(url) ? store.fetch(url, init) : answer(init);
    const suite = only("unsigned", "offer", "lowballs", "accept", "redemption", "lapsed-offer");
    const report = await runOnFixture({ ...through(store), fetch, timeout, suite });
    expect([report.ok, idsOf(report.promises, "held")]).toEqual([false, []]);
    return report;
  }

  test("is absent", async () => {
    const { origin: url, close } = await serveOnLoopback(0, () => () => new Response());
    close();
    const report = await runSuite({ url, now: Date.now, sleep: async () => {} });
    expect([report.ok, idsOf(report.promises, "not_checked").length]).toEqual([false, 7]);
    expect(asText(report)).toContain(`${url} cannot be reached`);
  });

  test("never answers", async () => {
    const never = ({ signal }: RequestInit) =>
      new Promise<Response>((_, reject) => signal?.addEventListener("abort", reject));
    expect((await runOnFailing(never, 200)).stopped).toContain("none came within 0.2 s");
  });

  test("asks for a wait of an hour", async () => {
    const { problem } = refuse("unavailable", "Closed for stocktaking.");
    const headers = { "retry-after": "3600", "content-type": "application/problem+json" };
    const report = await runOnFailing(() => Response.json(problem, { status: 503, headers }));
    expect([report.stopped, report.requests < 5]).toEqual([
      expect.stringContaining("3600 s"),
      true,
    ]);
  });

  test("is down behind its proxy", async () => {
    const report = await runOnFailing(() => new Response("Bad Gateway", { status: 502 }));
    expect(report.stopped).toContain("keeps answering 502");
    expect(idsOf(report.requirements, "broken")).toEqual([]);
  });

  test("answers without end", async () => {
    const pull = (stream: ReadableStreamDefaultController) => stream.enqueue(new Uint8Array(1e5));
    const report = await runOnFailing(() => new Response(new ReadableStream({ pull })));
    expect(report.stopped).toContain("over 2 MiB");
  });

  test("puts junk anywhere in its answers, and still gets a report", async () => {
    const store = await fixtureStore();
    const junk = fc.constantFrom<unknown>(
      null,
      -1,
      1e300,
      "",
      "\ud800",
      "9".repeat(30),
      [],
      [null],
      { toString: 1 },
    );
    const spoils = fc.infiniteStream(fc.record({ when: fc.nat(2), where: fc.nat(), junk }));
    const suite = oneChannelEach(SUITE.cases.filter(({ needs }) => !needs.includes("fixture")));
    const places = (value: Json): [Json, string][] =>
      Object.entries(typeof value === "object" && value ? value : {}).flatMap(([key, member]) => [
        [value, key] as [Json, string],
        ...places(member),
      ]);
    await fc.assert(
      fc.asyncProperty(fc.noShrink(spoils), async (stream) => {
        const fetch = tampered(store, ({ body }) => {
          const { when, where, junk } = stream.next().value;
          if (when > 0 || body.protocol || body.products) return;
          const all = places(body);
          const [parent, key] = all[where % all.length] ?? [{}, ""];
          parent[key] = junk;
          return { body };
        });
        // An MCP answer with junk for its id answers nothing, so the validator waits out its timeout.
        const report = await runOnFixture({ ...through(store), fetch, suite, timeout: 3000 });
        expect(idsOf(report.requirements, "broken")).toContain("MESSAGE-1");
      }),
      { numRuns: 2 },
    );
  });

  test.each([
    "<html>\u001b[2J\u0000]]></failure>",
    "null",
    "[".repeat(10_000) + "]".repeat(10_000),
    '{"type":"Offer","offer_id":7,"lines":"none","expires_at":{},"disclosure":{"labels":[null]}}',
    '{"type":"Offer","offer_id":"x","status":"open","expires_at":{"toString":1},"proof":{"toString":1}}',
  ])("talks nonsense (%#), which stays text in both reports", async (nonsense) => {
    const report = await runOnFailing(() => new Response(nonsense));
    expect(idsOf(report.requirements, "broken")).toContain("MESSAGE-1");
    expect(asText(report)).not.toMatch(/[^\P{C}\n]/u);
    const failures: unknown[] = [];
    const parser = new SaxesParser();
    parser.on("opentag", ({ name }) => name === "failure" && failures.push(name));
    parser.write(asJunit(report)).close();
    expect(failures).toHaveLength(
      idsOf([...report.promises, ...report.cases], "broken").length + Number(!!report.stopped),
    );
  });
});
