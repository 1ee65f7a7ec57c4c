import { randomUUID } from "node:crypto";
import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { createOperations } from "../../../src/core/negotiation/operations.js";
import { DAY, dayOf } from "../../../src/lib/time.js";
import { DIRECTORY_PATH } from "../../../src/protocol/agent-url.js";
import { RefusedSignatures } from "../../../src/server/merchant/refused-signatures.js";
import {
  AGENT,
  type Json,
  OTHER_AGENT,
  PRODUCTS,
  TOKEN,
  testStore,
} from "../../support/gateway.js";
import { allRows } from "../../support/rows.js";
import { ask, buy, HELMETS, haggle, idOf, REVIEWING, signedIn } from "./support.js";

const MARKUP = `"'><img src=x></textarea>`;

it("finds a negotiation by any name that the merchant has for it", async () => {
  const store = await testStore({ now: () => Date.parse("2027-01-04T23:59Z") });
  const offer = await store.offer();
  await store.offer(HELMETS, { agent: OTHER_AGENT });
  const { handoff } = await buy(store, offer, "#1001");
  const found = async (query: Record<string, string>) =>
    (await ask(store, `/negotiations?${new URLSearchParams(query)}`)).body.negotiations.map(
      ({ id }: Json) => id,
    );
  for (const q of [
    offer.offer_id,
    idOf(offer),
    handoff.code.toLowerCase(),
    "#1001",
    "v15",
    "cordless",
    "agent.example",
    AGENT.url,
  ]) {
    expect([q, await found({ q })]).toEqual([q, [idOf(offer)]]);
    expect(
      await found({ q, stage: "redeemed", from: "2027-01-04", to: "2027-01-04" }),
    ).toHaveLength(1);
    expect(await found({ q, to: "3100-01-01" })).toEqual(await found({ q }));
    expect([await found({ q, stage: "lost" }), await found({ q, to: "2027-01-03" })]).toEqual([
      [],
      [],
    ]);
  }
  for (const q of ["nothing", "' or 1=1 --", "0".repeat(35), "x".repeat(512)])
    expect(await found({ q })).toEqual([]);
});

it("does not list one agent's negotiations under another's name", async () => {
  const lookalike = `https://agent.ex${DIRECTORY_PATH}ample`;
  const store = await testStore();
  const caller = { strength: "bound", agent: lookalike } as const;
  await createOperations(store.gateway.current()).requestOffer(caller, {
    id: randomUUID(),
    ...HELMETS,
  });
  const found = async (q: string) => (await ask(store, `/negotiations?q=${q}`)).body.negotiations;
  expect(await found(lookalike)).toHaveLength(1);
  expect(await found(AGENT.url)).toEqual([]);
});

it("names what is wrong with a query", async () => {
  const store = await testStore();
  const merchant = await signedIn(store);
  const faults = {
    "/negotiations?stage=won": "stage",
    "/negotiations?from=2027-02-30": "from",
    "/negotiations?limit=101": "limit",
    "/negotiations?cursor=x": "cursor",
    "/negotiations?q=a%00b": "q",
    "/negotiations?stag=lost": "stag",
    "/export?format=xls": "format",
    "/reviews?cursor=%00": "cursor",
  };
  for (const [path, field] of Object.entries(faults)) {
    for (const { status, text } of [await ask(store, path), await merchant.get(path)])
      expect([path, status, text]).toEqual([path, 400, expect.stringContaining(field)]);
  }
  expect((await ask(store, "/overview?month=2027-13")).status).toBe(400);
  expect((await merchant.get("/negotiations/%00")).status).toBe(404);
});

it("refuses a field on a route that takes none, and does not act", async () => {
  const store = await testStore({ settings: REVIEWING });
  const decline = `/reviews/${idOf(await haggle(store))}/decline`;
  for (const path of ["/pause", "/resume", decline]) {
    const { status, text } = await store.merchant(path, { agent: AGENT.url });
    expect([path, status, text]).toEqual([path, 400, expect.stringContaining("agent")]);
  }
  expect((await ask(store, "/health")).body.paused).toBe(false);
  expect((await ask(store, "/reviews")).body.reviews).toHaveLength(1);
  expect((await ask(store, "/health?kind=revoke")).status).toBe(400);
});

it("gives the rule and limit behind each price", async () => {
  const rules = [{ name: "trade", when: { min_quantity: 50 }, max_discount: "18%" }];
  const store = await testStore({ settings: { policy: { rules } } });
  const offer = (await store.counter(await store.offer(HELMETS), { total: "1500" })).body;
  await store.reject(offer, { reason: "Too dear" });
  const lines = [{ rule: "trade", limit: "20.50", hard_floor: "17.50", cost: "14.00" }];
  expect((await ask(store, `/negotiations/${idOf(offer)}`)).body.timeline).toMatchObject([
    { type: "offered", offer: { lines } },
    { type: "countered", offer: { bid: "1500.00", total: offer.total, lines } },
    { type: "rejected", detail: "Too dear" },
  ]);
  expect((await ask(store, "/overview")).body.lost_bids).toMatchObject([
    {
      sku: "HELMET",
      bids: 1,
      units: 100,
      average_bid: "15.00",
      average_ask: offer.lines[0].unit_price,
    },
  ]);
});

it("leaves a deal without costs out of the margin, and shows reputations that the store keeps", async () => {
  const store = await testStore({
    products: [{ sku: "V15", title: "Vacuum", price: 5000 }],
    settings: { store: { currency: "JPY" }, identity: { reputation: {} } },
  });
  const { total } = await buy(store, await store.offer());
  const { totals, top_agents, days } = (await ask(store, "/overview")).body;
  expect(totals).toMatchObject({ revenue: total, margin: "0", margin_base: "0" });
  expect(days.find(({ day }: Json) => day === dayOf(store.now()))).toMatchObject(totals);
  expect(top_agents).toMatchObject([{ agent: AGENT.url, reputation: expect.any(Number) }]);
  expect((await (await signedIn(store)).get("")).text).toMatch(/Reputation \d\.\d\d/);
  await store.reconfigure({ store: { currency: "JPY" } });
  expect((await ask(store, "/overview")).body.top_agents[0]).not.toHaveProperty("reputation");
});

it("lists each agent's reputation, and says who gets list prices for it", async () => {
  const store = await testStore({ settings: { identity: { min_reputation: 0.45 } } });
  await buy(store, await store.offer());
  const other = { agent: OTHER_AGENT };
  await store.accept(await store.offer({}, other), {}, other);
  store.advance(DAY);
  await store.runJobs();
  await store.merchant("/agents/block", { agent: AGENT.url });

  const first = (await ask(store, "/agents/reputations?limit=1")).body;
  expect(first).toMatchObject({
    newcomer: 0.5,
    agents: [{ agent: AGENT.url, reputation: 0.6, deals: 1, blocked: true, gated: false }],
  });
  const rest = `/agents/reputations?limit=1&cursor=${encodeURIComponent(first.next_cursor)}`;
  const unpaid = { agent: OTHER_AGENT.url, reputation: 0.4, deals: 1, blocked: false };
  expect((await ask(store, rest)).body).toEqual({
    newcomer: 0.5,
    agents: [{ ...unpaid, gated: false }],
  });

  await store.reconfigure({ identity: { min_reputation: 0.45, agents: [] } });
  expect((await ask(store, rest)).body.agents).toEqual([{ ...unpaid, gated: true }]);
  const merchant = await signedIn(store);
  expect((await merchant.get("/agents")).text).toMatch(/0\.60.*Blocked.*0\.40.*List only/);

  await store.reconfigure({
    identity: { reputation: {}, unlisted_agents: "list_prices", agents: [{ url: AGENT.url }] },
  });
  expect((await ask(store, rest)).body.agents).toEqual([{ ...unpaid, gated: true }]);

  await store.reconfigure({});
  expect((await ask(store, "/agents/reputations")).body).toEqual({ agents: [] });
  expect((await merchant.get("/agents")).text).toContain("Scores are off");
});

it.each([
  ["pause", "/pause", "/resume", undefined, "ListPrices"],
  ["block", "/agents/block", "/agents/unblock", { agent: "agent.example" }, "Offer"],
])(
  "gives list prices at once on a %s, and keeps made offers good",
  async (_, on, off, body, forOthers) => {
    const store = await testStore();
    const made = await store.offer();
    expect((await store.merchant(on, body)).status).toBe(200);
    expect((await store.request()).body.type).toBe("ListPrices");
    expect((await store.request({}, { agent: OTHER_AGENT })).body.type).toBe(forOthers);
    expect((await ask(store, "/agents/blocked")).body.blocked).toMatchObject(
      body ? [{ agent: AGENT.url }] : [],
    );
    expect((await store.accept(made)).body.total).toBe(made.total);
    await store.merchant(off, body);
    expect((await store.request()).body.type).toBe("Offer");
  },
);

describe("the policy", () => {
  it("is tried exactly as an agent would meet it, and nothing is stored", async () => {
    const store = await testStore({ settings: REVIEWING });
    const before = await allRows(store.database);
    const trial = (
      await store.merchant("/policy/try", { ...HELMETS, bids: [1, "9999", 2, "2000.00", 5] })
    ).body;
    const page = await (await signedIn(store)).get(
      "/policy?basket=100x+HELMET&bids=1,+2+$2,000&reputation=0,8",
    );
    expect(await allRows(store.database)).toEqual(before);

    const real = (await ask(store, `/negotiations/${idOf(await haggle(store))}`)).body;
    expect(trial.timeline.map(({ offer }: Json) => offer)).toEqual(
      real.timeline.map(({ offer }: Json) => offer),
    );
    expect(trial).toMatchObject({
      would_wait_for_review: true,
      remarks: [expect.stringContaining("9999"), expect.stringContaining("No counter-offers")],
    });
    expect(page.text).toContain("The last bid would wait for your review.");
    expect(
      (await store.merchant("/policy/try", { items: [{ sku: "NONE", quantity: 1 }] })).body.code,
    ).toBe("unknown_item");
  });

  it("has a table whose lowest offer is what haggling reaches", async () => {
    const store = await testStore();
    const [{ deepest }] = (await ask(store, "/policy?query=vacuum")).body.products;
    expect(deepest).toMatchObject({ limit: "561.37", set_by: "floor" });
    expect((await haggle(store, "3.00", {})).total).toBe(deepest.lowest_offer);
  });
});

describe("an export", () => {
  it("holds every negotiation once, across pages", async () => {
    const store = await testStore();
    const ids = (await Promise.all(Array.from({ length: 101 }, () => store.offer())))
      .map(idOf)
      .sort()
      .reverse();
    async function download(query: string) {
      const headers = { authorization: `Bearer ${TOKEN}` };
      return (
        await store.fetch(`${store.url}/agent-offers/merchant/export?${query}`, { headers })
      ).text();
    }
    expect(
      parse<Json>(await download(""), { columns: true, bom: true }).map(({ id }) => id),
    ).toEqual(ids);
    expect(
      (await download("format=jsonl"))
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line).id),
    ).toEqual(ids);
    expect(parse(await download("stage=lost"))).toHaveLength(1);
    expect(await download("stage=lost&format=jsonl")).toBe("");
  });

  it("keeps formulas as text, and a loss as a number", async () => {
    const title = 'Größe "L", 2\r\n=1+1';
    const store = await testStore({ products: [{ sku: "V15", title, price: 1000, cost: 1500 }] });
    await buy(store, await store.offer(), "=SUM(1,2)");
    expect(parse((await ask(store, "/export")).text, { columns: true, bom: true })).toMatchObject([
      { items: `1 × V15 (${title})`, order_id: "'=SUM(1,2)", margin: "-5.00" },
    ]);
  });

  it("keeps formulas as text where a spreadsheet splits rows at semicolons", async () => {
    const store = await testStore();
    await buy(store, await store.offer(), 'a;=1+1;"@b;c');
    const { text } = await ask(store, "/export");
    expect(text).not.toMatch(/;"*[=@]/);
    expect(parse(text, { columns: true, bom: true })[0].order_id).toBe(`a;'=1+1;'"@b;c`);
  });
});

it("keeps text from agents, catalogs and links as text on every page", async () => {
  const products = [...PRODUCTS, { sku: MARKUP, title: MARKUP, price: 200_000, cost: 100 }];
  const store = await testStore({ products, settings: { ...REVIEWING, store: { name: MARKUP } } });
  const request = { items: [{ sku: MARKUP, quantity: 1 }] };
  const [paid, lost] = [await store.offer(request), await haggle(store, "3", request)];
  await buy(store, paid, MARKUP);
  await store.reject(lost, { reason: MARKUP });
  await haggle(store, "3", request);
  store.gateway.current().refusedSignatures.note({ code: "signature_invalid", detail: MARKUP });
  const merchant = await signedIn(store);
  const typed = [
    "/negotiations?q",
    "/policy?basket",
    "/policy?query",
    "/agents?agent",
    "/sign-in?next",
    "?done",
  ];
  const paths = [
    "",
    "/negotiations",
    "/reviews",
    "/policy",
    "/health",
    ...[paid, lost].map((offer) => `/negotiations/${idOf(offer)}`),
  ];
  for (const path of [
    ...paths,
    ...typed.map((start) => `${start}=${encodeURIComponent(MARKUP)}`),
  ]) {
    const { text } = await merchant.get(path);
    expect([path, text.includes("&lt;img"), text.includes("<img")]).toEqual([path, true, false]);
  }
});

describe("refused signatures", () => {
  it("are counted by cause", async () => {
    const store = await testStore();
    for (const agent of [
      { ...AGENT, key: OTHER_AGENT.key },
      { ...OTHER_AGENT, key: AGENT.key },
    ])
      await store.request({}, { agent });
    await store.request({}, { headers: { "content-digest": "sha-256=:AAAA:" } });
    await store.request({}, { agent: null });
    expect((await ask(store, "/health")).body.refused_signatures.causes).toMatchObject([
      { code: "signature_invalid", count: 2 },
      { code: "signature_invalid", count: 1, detail: expect.stringContaining("Content-Digest") },
    ]);
  });

  it("take bounded memory, and lose no count", () => {
    const refusals = new RefusedSignatures(Date.now);
    for (let n = 1; n <= 200; n++)
      refusals.note({ code: "signature_invalid", detail: "x".repeat(n) });
    expect(refusals.causes()).toHaveLength(51);
    expect(refusals.causes()[0]).toMatchObject({ detail: "Other causes.", count: 150 });
  });
});
