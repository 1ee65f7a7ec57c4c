import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openSqlite } from "../../../src/adapters/storage/sqlite/node.js";
import { DAY, HOUR } from "../../../src/lib/time.js";
import { generateAgentKey } from "../../../src/protocol/signatures/keys.js";
import { atOnce } from "../../adapters/storage/set-up.js";
import { FIXTURES, releasedStore } from "../../release/store.js";
import { AGENT, type Json, OTHER_AGENT, scratch, testStore } from "../../support/gateway.js";
import { allRows } from "../../support/rows.js";
import { type AnyStore, onEachRuntime } from "../../support/runtimes.js";
import { json, serve } from "../../support/signatures.js";

type Agent = typeof AGENT;

/** Every offer takes a tenth off: 10.00 a lamp, and 600.00 a piano. */
const products = [
  { sku: "LAMP", title: "Lamp", price: 10_000, cost: 1000 },
  { sku: "PIANO", title: "Piano", price: 600_000, cost: 1000 },
];

const listed = [1, 2, 3, 4, 5, 6].map((n) => ({ ...AGENT, url: `https://listed-${n}.example` }));

function shop(budget: number, store?: object) {
  const agents = [AGENT, OTHER_AGENT, ...listed].map(({ url, publicKey }) => ({
    url,
    keys: [publicKey],
  }));
  const rules = [{ name: "flat", opening_discount: "10%" }];
  const policy = { daily_discount_budget: budget, stance: "firm", rules };
  return {
    products,
    listen: true,
    settings: { store, policy, identity: { agents, allow_private_hosts: true } },
  };
}

async function stranger(): Promise<Agent> {
  const { privateKey, publicKey } = await generateAgentKey();
  const { origin } = await serve(json({ keys: [publicKey] }));
  return { url: origin, key: privateKey, publicKey };
}

async function ask(store: AnyStore, agent: Agent, quantity = 1, sku = "LAMP") {
  return (await store.request({ items: [{ sku, quantity }] }, { agent })).body;
}

/** Asks for as much as it can get, and returns the offers. */
async function hog(store: AnyStore, agent: Agent) {
  const answers = [];
  for (const quantity of [100, 50, 20, 20, 4, 4, 1, 1])
    answers.push(await ask(store, agent, quantity));
  return answers.filter(({ type }) => type === "Offer");
}

const discountIn = (offers: Json[]) =>
  offers.reduce((all, { list_total = 0, total }) => all + Math.max(0, list_total - total), 0);

/** Bids until the bid is met or no counter-offer is left, and returns the last total. */
async function haggle(store: AnyStore, first: Json, total: string) {
  let offer = first;
  while (offer.counters_left > 0 && Number(offer.total) > Number(total)) {
    offer = (await store.counter(offer, { total })).body;
  }
  return Number(offer.total);
}

async function pay(store: AnyStore, offer: Json) {
  const handoff = (await store.accept(offer)).body;
  const { body } = await store.redeem(handoff, { order_id: offer.offer_id });
  expect((await store.merchant(`/redemptions/${body.redemption_id}/confirm`)).status).toBe(200);
}

/** So that no test runs across midnight. */
const toMorning = (store: AnyStore) => store.advance(DAY - (store.now() % DAY) + HOUR);

onEachRuntime((open) => {
  test("unpaid offers hold a quarter for one agent, and half for the unlisted together", async () => {
    const store = await open(shop(1000));
    await toMorning(store);
    const [first, second, third] = await Promise.all([stranger(), stranger(), stranger()]);
    const held = await hog(store, first);
    expect(discountIn(held)).toBe(250);
    expect(discountIn(await hog(store, second))).toBe(250);
    expect((await ask(store, third)).reasons).toMatchObject([{ code: "offers_unavailable" }]);
    expect(discountIn(await hog(store, AGENT))).toBe(250);
    expect((await ask(store, OTHER_AGENT)).type).toBe("Offer");

    const { budget, warnings } = await store.health();
    expect(budget).toMatchObject({
      currency: "USD",
      limit: "1000.00",
      used: "760.00",
      spent: false,
      agent_share: "250.00",
      unlisted_share: "500.00",
      unlisted_unpaid: "500.00",
      unlisted_over_share: true,
    });
    expect(budget.agents_over_share.sort()).toEqual([first.url, second.url, AGENT.url].sort());
    expect(warnings.join()).toMatch(/Unlisted agents are getting list prices.*agent\.example/);

    await store.reject(held[0], {}, { agent: first });
    expect((await store.health()).budget.unlisted_over_share).toBe(false);
    expect((await ask(store, third)).type).toBe("Offer");

    await store.merchant("/withdrawals", { agent: AGENT.url });
    expect((await store.health()).budget.agents_over_share).toEqual([second.url]);
    expect(discountIn(await hog(store, AGENT))).toBe(250);
  });

  test("the cap is exact in a race, paid offers stay in it, and old days are pruned", async () => {
    const store = await open(shop(200));
    await toMorning(store);
    await pay(store, await ask(store, AGENT, 5));
    await pay(store, await ask(store, AGENT, 5));
    const raced = await atOnce(24, (n) => ask(store, listed[n % listed.length] as Agent));
    expect(discountIn(raced)).toBe(100);
    expect(await store.health()).toMatchObject({
      budget: { used: "200.00", spent: true },
      warnings: [expect.stringContaining("budget is spent")],
    });

    await store.advance(2 * HOUR);
    await store.runJobs();
    expect(await store.health()).toMatchObject({ budget: { used: "100.00" }, warnings: [] });

    // Pruning believes a day at a time.
    for (let day = 0; day < 33; day++) {
      await store.advance(DAY);
      await store.runJobs();
    }
    const rows =
      "sql" in store
        ? await store.sql("select day from budget_days union select day from budget_shares")
        : await allRows(store.database).then((all) => [all.budgetDays, all.budgetShares].flat());
    expect(rows).toEqual([]);
  });
});

describe("a budget that is small beside one unit's discount", () => {
  test("serves a first buyer, and lets it haggle, but gives it no second offer", async () => {
    const store = await testStore(shop(1100));
    const items = products.map(({ sku }) => ({ sku, quantity: 1 }));
    const offer = await store.offer({ items });
    expect(discountIn([offer])).toBe(610);
    expect(await haggle(store, offer, "5400")).toBeLessThan(5490);
    expect((await ask(store, AGENT)).type).toBe("ListPrices");
  });

  test("is not closed to other strangers by one stranger's dear offer", async () => {
    const store = await testStore(shop(1000));
    expect((await ask(store, await stranger(), 1, "PIANO")).type).toBe("Offer");
    expect(discountIn(await hog(store, await stranger()))).toBe(250);
    expect((await ask(store, await stranger())).type).toBe("ListPrices");
    expect((await ask(store, AGENT)).type).toBe("Offer");
  });

  test("keeps a third from any one agent, and something from all strangers", async () => {
    const store = await testStore(shop(900));
    const [first, second] = await Promise.all([stranger(), stranger()]);
    const offer = await ask(store, first, 1, "PIANO");
    const { body } = await store.counter(offer, { total: "5110" }, { agent: first });
    expect([offer.total, body.total]).toEqual(["5400.00", "5400.00"]);
    expect(discountIn(await hog(store, second))).toBe(220);
    expect((await ask(store, AGENT)).type).toBe("Offer");

    const smaller = await testStore(shop(899));
    expect((await ask(smaller, AGENT, 1, "PIANO")).type).toBe("ListPrices");
  });

  test("is not called spent because one offer was too large for it", async () => {
    const store = await testStore(shop(500));
    await ask(store, OTHER_AGENT);
    expect((await ask(store, AGENT, 1, "PIANO")).type).toBe("ListPrices");
    expect((await store.health()).budget).toMatchObject({
      spent: false,
      agents_over_share: [AGENT.url],
    });
  });
});

test("a budget with too little left is spent, until it is raised", async () => {
  const store = await testStore(shop(45));
  await toMorning(store);
  for (const agent of listed) await ask(store, agent);
  expect((await store.health()).budget).toMatchObject({ used: "40.00", spent: true });
  await store.reconfigure(shop(60).settings);
  expect(await store.health()).toMatchObject({ budget: { spent: false }, warnings: [] });
});

test("a counter-offer that would pass the share gets the standing price", async () => {
  const store = await testStore(shop(80));
  const [one] = await hog(store, AGENT);
  expect(await haggle(store, one, "88")).toBe(90);
  await store.reconfigure(shop(200).settings);
  expect(await haggle(store, await ask(store, AGENT), "88")).toBeLessThan(90);
});

test("perks and time to pay draw their cost, as a discount does", async () => {
  const { settings, ...rest } = shop(1000);
  const policy = {
    ...settings.policy,
    max_discount: "50%",
    perks: [{ code: "bag", description: "A bag", cost: "3", value: "20" }],
    payment_terms: [{ code: "net_30", cost: "2%", when: { agents: AGENT.url } }],
  };
  const store = await testStore({ ...rest, settings: { ...settings, policy } });
  const offer = await store.offer({
    items: [{ sku: "LAMP", quantity: 1 }],
    perks: ["bag"],
    payment_terms: "net_30",
  });
  expect(offer.terms).toMatchObject({ perks: [{ code: "bag" }], payment_terms: "net_30" });
  expect(Number((await store.health()).budget.used)).toBeCloseTo(100 - offer.total + 3 + 2);
});

test("an offer gives back to the share that it took from, though its agent is listed since", async () => {
  const store = await testStore(shop(1000));
  const agent = await stranger();
  const offer = await ask(store, agent);
  const { settings } = shop(1000);
  settings.identity.agents.push({ url: agent.url, keys: [agent.publicKey] });
  await store.reconfigure(settings);
  await store.reject(offer, {}, { agent });
  expect((await store.health()).budget).toMatchObject({ used: "0.00", unlisted_unpaid: "0.00" });
});

test("each currency has a budget of its own", async () => {
  const store = await testStore(shop(1000));
  await toMorning(store);
  const [dollars] = await hog(store, AGENT);
  await store.reconfigure(shop(1000, { currency: "CAD" }).settings);
  await store.setProducts(products);
  expect(discountIn(await hog(store, AGENT))).toBe(250);
  await store.reject(dollars);
  expect((await store.health()).budget).toMatchObject({ currency: "CAD", used: "250.00" });
});

test("a day that began in format 1 still counts, and its offers give back what they took", async () => {
  const fixture = join(FIXTURES, "format-1");
  const { at, offers } = JSON.parse(readFileSync(join(fixture, "sqlite.json"), "utf8"));
  const copy = join(scratch(), "store.sqlite");
  copyFileSync(join(fixture, "store.sqlite"), copy);
  const openDatabase = () => openSqlite(copy);
  const { store } = await releasedStore({ openDatabase, products: [], now: () => at });
  const used = async () => Math.round((await store.health()).budget.used * 100);

  const [{ spent }] = (await allRows(store.database)).budgets as Json[];
  expect(spent).toBeGreaterThan(0);
  expect(await used()).toBe(spent);
  await store.reject(offers.open);
  await store.restart();
  expect(await used()).toBe(spent - Math.round(discountIn([offers.open]) * 100));
  expect((await allRows(store.database)).budgetShares).toEqual([]);
});
