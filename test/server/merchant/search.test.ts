import { randomUUID } from "node:crypto";
import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { createOperations } from "../../../src/core/negotiation/operations.js";
import { HOUR } from "../../../src/lib/time.js";
import { sheet } from "../../../src/server/merchant/spreadsheet.js";
import { AGENT, type Json, type TestStore, testStore } from "../../support/gateway.js";
import { ask, buy, haggle, idOf, signedIn } from "./support.js";

const product = (sku: string, title: string) => ({ sku, title, price: 2000, cost: 900 });
const TEES = Array.from({ length: 14 }, (_, n) => product(`TEE-${n + 1}`, `Cotton tee ${n + 1}`));
const one = (sku: string) => ({ items: [{ sku, quantity: 1 }] });

async function csv(store: TestStore, query: string): Promise<Json[]> {
  return parse((await ask(store, `/export?${query}`)).text, { columns: true, bom: true });
}

async function skusFound(store: TestStore, q: string, more = "") {
  const query = `q=${encodeURIComponent(q)}${more}`;
  const { negotiations } = (await ask(store, `/negotiations?${query}&limit=100`)).body;
  expect((await csv(store, query)).map(({ id }) => id)).toEqual(
    negotiations.map(({ id }: Json) => id),
  );
  return negotiations.map(({ lines }: Json) => lines[0].sku).sort();
}

describe("a search", () => {
  it("keeps a whole name apart from its lookalikes, and finds every product by its title", async () => {
    const products = [...TEES, product("CAB-1001", "Cable"), product("TEE", "Golf peg")];
    const store = await testStore({ products });
    for (const { sku } of products.slice(0, -1)) await store.offer(one(sku));
    expect(await skusFound(store, "1001")).toEqual([]);
    await buy(store, await store.offer(one("TEE-2")), "1001");
    await buy(store, await store.offer(one("TEE-3")), "#1042");

    expect(await skusFound(store, "tee-1")).toEqual(["TEE-1"]);
    expect(await skusFound(store, "cotton tee 1")).toEqual(["TEE-1"]);
    expect(await skusFound(store, "cotton tees")).toHaveLength(16);
    expect(await skusFound(store, "TEE")).toEqual([]);
    expect(await skusFound(store, "TEE", "&by=title")).toHaveLength(16);
    for (const q of ["1001", "#1001"]) expect(await skusFound(store, q)).toEqual(["TEE-2"]);
    expect(await skusFound(store, "1042")).toEqual(["TEE-3"]);
    const { text } = await (await signedIn(store)).get("/negotiations?q=1042");
    expect(text).toMatch(/is taken as an order.*TEE-3 · order #1042/s);
  });

  it("reads a catalog's every page, and refuses words that match too much", async () => {
    const many = Array.from({ length: 2101 }, (_, n) =>
      product(`S${n}`, n < 250 ? "Red sock" : "Sock"),
    );
    const store = await testStore({ products: many });
    await store.runJobs();
    for (const sku of ["S0", "S99", "S249"]) await store.offer(one(sku));
    expect(await skusFound(store, "red sock")).toEqual(["S0", "S249", "S99"]);
    const { status, text } = await ask(store, "/export?q=sock");
    expect([status, text]).toEqual([400, expect.stringContaining("more than 2000 products")]);
  });
});

describe("the export", () => {
  it("adds up to a month's revenue in the shop's time zone, with rounds, codes and times", async () => {
    const store = await testStore({
      now: () => Date.parse("2027-01-31T22:40Z"),
      settings: { store: { time_zone: "Europe/Berlin" } },
    });
    await buy(store, await store.offer(), "999");
    const late = await haggle(store, "500.00", {});
    const unpaid = (await store.accept(await store.offer())).body.handoff.code;
    store.advance(HOUR / 2);
    const { handoff, total } = await buy(store, late, "000123");

    const rows = await csv(store, "paid_in=2027-02");
    expect((await ask(store, "/overview")).body).toMatchObject({
      month: "2027-02",
      totals: { revenue: total },
    });
    expect(rows).toMatchObject([
      {
        paid: total,
        order_id: "'000123",
        code: handoff.code,
        paid_day: "2027-02-01",
        paid_at: "2027-01-31T23:10:00.000Z",
      },
    ]);
    expect(rows[0].rounds).toMatch(/^offered [\d.]+ \| bid 1\.00, offered .* bid 500\.00, offered/);
    expect(await csv(store, "paid_in=2027-01")).toMatchObject([{ order_id: "999" }]);
    expect(await csv(store, "from=2027-02-01")).toEqual([]);
    expect(
      (await csv(store, `format=steps&q=${idOf(late)}`)).map(({ type, bid }) => type + bid),
    ).toEqual([
      "offered",
      "countered1.00",
      "countered2.00",
      "countered500.00",
      "accepted",
      "held",
      "redeemed",
    ]);

    for (const format of ["csv", "steps", "jsonl"]) {
      const { text } = await ask(store, `/export?format=${format}`);
      expect([text.includes(unpaid.slice(-5)), text.includes(unpaid.slice(0, 11))]).toEqual([
        true,
        false,
      ]);
    }
    const { text } = await (await signedIn(store)).get(`/negotiations/${idOf(late)}`);
    expect(text).toContain(`…${handoff.code.slice(-5)}`);
    expect(text).toContain(">2027-02-01 00:10<");
  });

  it("marks as text whatever a spreadsheet would rewrite", () => {
    const cell = (name: string) => sheet([], ["name"]).rows([{ name }]).trim();
    for (const name of [
      "000123",
      "5500123456789",
      "12E3",
      "3-4",
      "1/2",
      "1:30",
      "1.10",
      "MAR-1",
      "TRUE",
    ])
      expect(cell(name)).toBe(`'${name}`);
    for (const name of [
      "1001",
      "#1001",
      "TEE-1",
      "2027-01-04",
      "market",
      "2027-01-04T09:00:00.000Z",
    ])
      expect(cell(name)).toBe(name);
  });

  it("shows a wrong date on a page, in its field", async () => {
    const merchant = await signedIn(await testStore());
    const { status, text } = await merchant.get("/export?from=2027-02-30&q=V15&format=csv");
    expect(status).toBe(400);
    expect(text).toMatch(
      /The From date must be a date such as 2027-01-04\..*value="V15".*aria-invalid[^>]*name="from"/s,
    );
    expect((await merchant.get("/negotiations?from=2027-02-02&to=2027-02-01")).text).toContain(
      "The To date must be 2027-02-02 or later.",
    );
  });
});

describe("an agent's name", () => {
  const [ALICE, BOB] = ["https://hosted.example/alice", "https://hosted.example/bob"];

  async function setUp() {
    const store = await testStore();
    const answerTo = async (agent: string): Promise<Json> =>
      createOperations(store.gateway.current()).requestOffer(
        { strength: "bound", agent },
        { id: randomUUID(), ...one("V15") },
      );
    const getsOffers = () =>
      Promise.all(
        [ALICE, BOB].map(async (agent) => (await answerTo(agent)).value.message.type === "Offer"),
      );
    await getsOffers();
    await store.offer();
    return { store, getsOffers, merchant: await signedIn(store) };
  }

  it("means every agent at a host, or one by its whole URL", async () => {
    const { store, getsOffers, merchant } = await setUp();
    expect((await ask(store, "/agents")).body.agents).toMatchObject(
      [AGENT.url, ALICE, BOB].map((agent) => ({ agent, blocked: false })),
    );
    expect(await skusFound(store, "Hosted.example")).toHaveLength(2);
    expect((await store.merchant("/withdrawals", { agent: "hosted.example" })).body.withdrawn).toBe(
      2,
    );
    await merchant.submit("/agents/block", { agent: "hosted.example" });
    expect(await getsOffers()).toEqual([false, false]);
    await merchant.submit("/agents/unblock", { agent: BOB });
    await store.merchant("/agents/block", { agent: "https://hosted.example/carol" });
    expect(await getsOffers()).toEqual([false, true]);
  });

  it("is not said to be blocked if it matches nobody", async () => {
    const { store, merchant } = await setUp();
    const { status, text } = await merchant.submit("/agents/block", { agent: "hosted.exmaple" });
    expect(status).toBe(404);
    expect(text).toMatch(/Nothing was blocked.*value="hosted.exmaple".*hosted.example\/alice/s);
    expect((await ask(store, "/agents/blocked")).body.blocked).toEqual([]);
    const { headers } = await merchant.submit("/agents/block", {
      agent: "new.example",
      in_advance: "true",
    });
    expect(headers.get("location")).toContain("blocked_in_advance");
    expect((await ask(store, "/agents/standing?agent=new.example")).body).toEqual({
      agent: "https://new.example",
      blocked: true,
      matches: [],
    });
  });
});
