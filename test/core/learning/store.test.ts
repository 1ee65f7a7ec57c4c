// The control group and the adaptive stance in a real gateway, with orders that come by its API.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, it } from "vitest";
import { openSqlite } from "../../../src/adapters/storage/sqlite/node.js";
import { createOperations } from "../../../src/core/negotiation/operations.js";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.js";
import { AGENT, type Json, OTHER_AGENT, scratch, testStore } from "../../support/gateway.js";
import { type AnyStore, onEachRuntime } from "../../support/runtimes.js";

const products = Array.from({ length: 40 }, (_, n) => ({
  sku: `P${n}`,
  title: "Lamp",
  price: 10_000,
  cost: 6000,
  floor: 8000,
}));
const items = products.map(({ sku }) => ({ sku, quantity: 1 }));
const settingsOf = (policy: object) => ({
  policy: { max_discount: "20%", min_margin: undefined, ...policy },
  identity: { rate_limit: "99999/s" },
});
const adaptive = { products, settings: settingsOf({ stance: "adaptive" }) };

const pricesIn = (offer: Json): number[] =>
  offer.lines.map((line: Json) => Number(line.unit_price));
const openings = async (store: AnyStore, agent = AGENT) =>
  pricesIn(await store.offer({ items }, { agent }));
const atList = (prices: number[]) => prices.filter((price) => price === 100).length;

/** Runs the job that plans tomorrow, and goes on to tomorrow morning. */
async function toTomorrow(store: AnyStore) {
  await store.advance(DAY - ((store.now() + 19 * MINUTE) % DAY));
  await store.runJobs();
  await store.advance(9 * HOUR);
  await store.runJobs();
}

/** A day in a shop whose buyers would all pay list, and take the first offer. */
async function loyalDay(store: AnyStore, { buyers = 3, reportsPlainOrders = true } = {}) {
  const offer = await store.offer({ items });
  const [cut, plain] = [true, false].map((isCut) =>
    offer.lines.filter((line: Json) => (line.unit_price !== "100.00") === isCut),
  );
  for (let buyer = 0; buyer < buyers; buyer++) {
    if (plain.length > 0 && reportsPlainOrders) await report(store, randomUUID(), plain);
    if (cut.length === 0) continue;
    const own = await store.offer({ items: cut.map(({ sku }: Json) => ({ sku, quantity: 1 })) });
    const order_id = randomUUID();
    const held = await store.redeem((await store.accept(own)).body, { order_id });
    await store.merchant(`/redemptions/${held.body.redemption_id}/confirm`);
    await report(store, order_id, own.lines);
  }
  await toTomorrow(store);
}

async function report(store: AnyStore, order_id: string, sold: Json[]) {
  const lines = sold.map(({ sku, quantity, unit_price }) => ({ sku, quantity, unit_price }));
  const { status, text } = await store.merchant("/orders", { order_id, currency: "USD", lines });
  expect(status, text).toBeLessThan(300);
}

onEachRuntime((open) => {
  it("acts as balanced until there are orders, then stops discounting to loyal buyers", async () => {
    const store = await open(adaptive);
    await toTomorrow(store);
    const waiting = await openings(store);
    await store.reconfigure(settingsOf({ stance: "balanced" }));
    expect(await openings(store)).toEqual(waiting);
    expect(atList(waiting)).toBe(0);

    await store.reconfigure(settingsOf({ stance: "adaptive", control: "20%" }));
    for (let day = 0; day < 9; day++) await loyalDay(store);
    const learnt = await openings(store);
    // What is still given is a small part of what balanced gave.
    const given = (prices: number[]) => prices.reduce((all, price) => all + 100 - price, 0);
    expect(given(learnt)).toBeLessThan(given(waiting) / 2);

    await store.restart();
    expect(await openings(store, OTHER_AGENT)).toEqual(learnt);
  }, 120_000);
});

it("keeps a share of products at list for the day, whatever is bid and by whom", async () => {
  const store = await testStore({ products, settings: settingsOf({ control: "50%" }) });
  await toTomorrow(store);
  const today = await openings(store);
  expect(atList(today)).toBeGreaterThan(8);
  expect(atList(today)).toBeLessThan(32);

  let offer = await store.offer({ items }, { agent: OTHER_AGENT });
  while (offer.counters_left > 0)
    offer = (await store.counter(offer, { total: "1.00" }, { agent: OTHER_AGENT })).body;
  const isAtList = (prices: number[]) => prices.map((price) => price === 100);
  expect(isAtList(pricesIn(offer))).toEqual(isAtList(today));
  expect(JSON.stringify(offer)).not.toMatch(/control|tactic|draw/);

  await toTomorrow(store);
  expect(isAtList(await openings(store))).not.toEqual(isAtList(today));
});

it("gives a product's variants one draw, and leaves a rule's own stance and opening alone", async () => {
  const variants = products.map((product, n) => ({ ...product, family: `F${n % 10}` }));
  const store = await testStore({ products: variants, settings: settingsOf({ control: "50%" }) });
  const prices = await openings(store);
  for (const [n, price] of prices.entries()) expect(price === 100).toBe(prices[n % 10] === 100);

  await store.reconfigure(settingsOf({ control: "50%", rules: [{ stance: "eager" }] }));
  expect(atList(await openings(store))).toBe(0);
  await store.reconfigure(settingsOf({ control: "50%", opening_discount: "5%" }));
  expect(new Set(await openings(store))).toEqual(new Set([95]));
  const { learning } = store.gateway.current();
  await report(store, "1", [{ sku: "P1", quantity: 1, unit_price: "100.00" }]);
  await toTomorrow(store);
  expect(await learning.impact()).toEqual({ verdict: "not_measurable", obstacle: "fixed_terms" });
});

it("says what it lacks, and tries few list prices if only offers' orders are reported", async () => {
  const store = await testStore(adaptive);
  const status = () => store.gateway.current().learning.status();
  const impact = () => store.gateway.current().learning.impact();
  expect(await status()).toMatchObject({ mode: "waiting", waitingFor: "orders", control: 0 });
  expect(await impact()).toMatchObject({ obstacle: "no_orders" });

  const buyAll = async () => {
    const [offer, order_id] = [await store.offer({ items }), randomUUID()];
    const held = await store.redeem((await store.accept(offer)).body, { order_id });
    await store.merchant(`/redemptions/${held.body.redemption_id}/confirm`);
    await report(store, order_id, offer.lines);
  };
  await buyAll();
  await toTomorrow(store);
  expect(await status()).toMatchObject({ waitingFor: "other_orders", control: 0 });
  expect(atList(await openings(store))).toBeGreaterThan(0);
  for (let day = 0; day < 3; day++) {
    for (let order = 0; order < 3; order++) await buyAll();
    await toTomorrow(store);
  }
  expect(await status()).toMatchObject({ waitingFor: "other_orders", control: 0 });
  expect((await status()).groups[0].today).toEqual([
    { tactic: "balanced", share: 9500 },
    { tactic: "list", share: 500 },
  ]);
  expect(await impact()).toMatchObject({ obstacle: "only_offers" });

  const costless = await testStore({
    ...adaptive,
    products: products.map(({ cost, ...product }) => product),
  });
  await report(costless, "1", [{ sku: "P1", quantity: 1, unit_price: "100.00" }]);
  await toTomorrow(costless);
  const { learning } = costless.gateway.current();
  expect(await learning.status()).toMatchObject({ mode: "waiting", waitingFor: "costs" });
  expect(await learning.impact()).toMatchObject({ obstacle: "no_costs" });
});

it("is not moved by ten thousand unpaid negotiations, and a second instance agrees", async () => {
  const file = join(scratch(), "store.sqlite");
  const clock = { at: Date.parse("2027-03-01T09:00Z") };
  const options = { ...adaptive, now: () => clock.at };
  const [quiet, pestered] = [
    await testStore(options),
    await testStore({ ...options, openDatabase: () => openSqlite(file) }),
  ];
  for (let day = 0; day < 4; day++) {
    // Two chosen days get them all, each from a new identity: walk-aways, lowballs, and accepts that are never paid.
    for (let n = 0; day >= 2 && n < 50; n++) {
      const operations = createOperations(pestered.gateway.current());
      const offers = await Promise.all(
        Array.from({ length: 100 }, async (_, at) => {
          const caller = {
            strength: "bound",
            agent: `https://stranger-${n}-${at}.example`,
          } as const;
          const message = { id: randomUUID(), items: [items[at % items.length]] };
          const answer: Json = await operations.requestOffer(caller, message);
          return { caller, id: answer.value.message.offer_id };
        }),
      );
      for (const [at, verb] of (["counterOffer", "reject", "accept"] as const).entries()) {
        const message = { id: randomUUID(), ...(verb === "counterOffer" && { total: "1.00" }) };
        expect((await operations[verb](offers[at].caller, offers[at].id, message)).ok).toBe(true);
      }
    }
    for (const store of [quiet, pestered]) await loyalDay(store);
  }
  const { learning } = quiet.gateway.current();
  expect((await learning.status()).mode).toBe("learning");
  expect(await pestered.gateway.current().learning.status()).toEqual(await learning.status());
  expect(await pestered.gateway.current().learning.impact()).toEqual(await learning.impact());

  const now = pestered.now;
  const second = await testStore({ ...options, now, openDatabase: () => openSqlite(file) });
  expect(await openings(second)).toEqual(await openings(quiet));
}, 120_000);

it("keeps its weights while frozen, and starts again from tomorrow when reset", async () => {
  const store = await testStore({
    products,
    settings: settingsOf({ stance: "adaptive", control: "20%" }),
  });
  const { learning } = store.gateway.current();
  for (let day = 0; day < 4; day++) await loyalDay(store);
  const before = await learning.status();
  await learning.setFrozen(true);
  for (let day = 0; day < 2; day++) await loyalDay(store);
  expect(await learning.status()).toMatchObject({ mode: "frozen", groups: before.groups });

  const today = await openings(store);
  await learning.reset();
  expect(await openings(store)).toEqual(today);
  await toTomorrow(store);
  const after = await learning.status();
  expect(after).toMatchObject({ mode: "learning", days: 0, groups: [{ belief: undefined }] });
  expect(after.groups).not.toEqual(before.groups);
});

it("takes no verdict or lesson from offers' orders alone, after a history that had others", async () => {
  const store = await testStore({
    products,
    settings: settingsOf({ stance: "adaptive", control: "30%" }),
  });
  await report(store, "old", [{ sku: "P1", quantity: 1, unit_price: "100.00" }]);
  await toTomorrow(store);
  const { learning } = store.gateway.current();
  for (let day = 0; day < 16; day++) {
    await loyalDay(store, { reportsPlainOrders: false, buyers: 1 });
    expect((await learning.impact()).verdict).not.toBe("pays");
  }
  expect(await learning.impact()).toMatchObject({ obstacle: "only_offers" });
  const status = await learning.status();
  expect(status).toMatchObject({ mode: "waiting", waitingFor: "other_orders", days: 0, lines: 0 });
});

it("does not pass off a rule's own discounts as measured", async () => {
  const tagged = products.map((product, n) => ({ ...product, tags: n < 36 ? ["sale"] : [] }));
  const rules = [{ when: { tags: ["sale"] }, stance: "eager" }];
  const store = await testStore({
    products: tagged,
    settings: settingsOf({ control: "50%", rules }),
  });
  for (let day = 0; day < 12; day++) await loyalDay(store, { buyers: 1 });
  const { learning } = store.gateway.current();
  expect(await learning.impact()).toEqual({ verdict: "not_measurable", obstacle: "fixed_terms" });
  const sale = (await learning.status()).groups.find(({ group }) => group === "sale");
  expect(sale).toMatchObject({ belief: undefined });

  const before = await learning.impact({ from: "2001-01-01", to: "2001-01-31" });
  expect(before).toEqual({ verdict: "not_measurable", obstacle: "no_trials" });
});
