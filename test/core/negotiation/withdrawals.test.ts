import { describe, expect, test } from "vitest";
import { importProducts } from "../../../src/core/catalog/catalog-store.js";
import type { PlatformCheckout } from "../../../src/index.js";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.js";
import { ask, HELMETS, haggle, REVIEWING } from "../../server/merchant/support.js";
import {
  AGENT,
  type Json,
  OTHER_AGENT,
  PRODUCTS,
  type TestStore,
  testStore,
} from "../../support/gateway.js";
import { allRows } from "../../support/rows.js";
import { type AnyStore, onEachRuntime } from "../../support/runtimes.js";

const FILTERS = { items: [{ sku: "FILTER", quantity: 2 }] };
const ALL = { all: true };
const BELOW = { below_limits: true };

async function withdraw(store: AnyStore, selector: object) {
  const { status, body, text } = await store.merchant("/withdrawals", selector);
  expect(status, text).toBe(200);
  return body.withdrawn;
}

const count = (store: AnyStore, selector: object) =>
  withdraw(store, { ...selector, dry_run: true });

/** The offer's status, or "withdrawn". */
async function fate(store: AnyStore, offer: Json, how?: object) {
  const { status, reasons } = (await store.get(offer, how)).body;
  const isWithdrawn = reasons.some(({ code }: Json) => code === "withdrawn");
  if (isWithdrawn) expect(status).toBe("expired");
  return isWithdrawn ? "withdrawn" : status;
}

const fates = (store: AnyStore, ...offers: Json[]) =>
  Promise.all(offers.map((offer) => fate(store, offer)));

const accepted = async (store: AnyStore) => (await store.accept(await store.offer())).body;

const changed = (sku: string, changes: object) =>
  PRODUCTS.map((product) => (product.sku === sku ? { ...product, ...changes } : product));

onEachRuntime((open) => {
  test("withdraws by each selector, once, and replays earlier answers unchanged", async () => {
    const store = await open();
    const first = await store.request({ id: "first-message-id-0001" });
    const handoff = await store.accept(first.body, { id: "accept-message-id-001" });
    const others = await store.offer({}, { agent: OTHER_AGENT });
    const filters = await store.offer({ items: [{ sku: "V15", quantity: 1 }, ...FILTERS.items] });
    const [early, kept] = [await store.offer(), await store.offer()];
    await store.advance(10 * MINUTE);
    const since = new Date(store.now() - MINUTE).toISOString();
    const countered = (await store.counter(early, { total: "600.00" })).body;

    expect(await count(store, ALL)).toBe(5);
    expect(await withdraw(store, { offer_id: first.body.offer_id })).toBe(1);
    expect(await withdraw(store, { offer_id: first.body.offer_id })).toBe(0);
    expect(await withdraw(store, { agent: OTHER_AGENT.url })).toBe(1);
    expect(await withdraw(store, { sku: "FILTER" })).toBe(1);
    expect(await withdraw(store, { since })).toBe(1);
    expect(await fate(store, others, { agent: OTHER_AGENT })).toBe("withdrawn");
    expect(await fates(store, first.body, filters, countered, early, kept)).toEqual([
      ...["withdrawn", "withdrawn", "withdrawn"],
      ...["superseded", "open"],
    ]);

    for (const refused of [
      await store.redeem(handoff.body),
      await store.accept(first.body),
      await store.counter(filters, { total: "1.00" }),
    ]) {
      expect(refused.body.code).toBe("offer_expired");
      expect(refused.body.detail).toContain("withdrawn");
    }
    expect((await store.request({ id: "first-message-id-0001" })).text).toBe(first.text);
    expect((await store.accept(first.body, { id: "accept-message-id-001" })).text).toBe(
      handoff.text,
    );
    expect(await withdraw(store, ALL)).toBe(1);
  });

  test("counts each offer once when withdrawals, Accepts and bids race", async () => {
    const store = await open();
    const offers = await Promise.all(Array.from({ length: 8 }, () => store.offer()));
    const [one, two, ...replies] = await Promise.all([
      withdraw(store, ALL),
      withdraw(store, ALL),
      ...offers.map((offer, n) =>
        n % 2 ? store.accept(offer) : store.counter(offer, { total: "600.00" }),
      ),
    ]);
    expect(one + two).toBe(8);
    for (const [n, { status, body }] of replies.entries()) {
      expect(await fate(store, status < 300 ? body : offers[n])).toBe("withdrawn");
      if (body.handoff) expect((await store.redeem(body)).body.code).toBe("offer_expired");
    }
  });

  test("finds old offers that are still live, and those that a new policy leaves below it", async () => {
    const store = await open({ settings: { policy: { offer_ttl: "20d" } } });
    const lasting = (await store.counter(await store.offer(FILTERS), { total: "36.00" })).body;
    const plain = await store.offer(HELMETS);
    const rules = [{ when: { skus: "FILTER" }, max_discount: "2%" }];
    await store.reconfigure({ policy: { rules } });
    await store.offer();
    await store.advance(3 * HOUR);
    await store.runJobs();
    const fresh = await store.offer();

    expect(await count(store, ALL)).toBe(3);
    const health = await store.health();
    expect(health.offers_below_limits).toBe(1);
    expect(health.warnings).toContainEqual(expect.stringMatching(/^1 live offer is below/));
    expect(await withdraw(store, BELOW)).toBe(1);
    expect(await fates(store, lasting, plain, fresh)).toEqual(["withdrawn", "open", "open"]);
    expect(await store.health()).toMatchObject({ offers_below_limits: 0, warnings: [] });
  });
});

describe("the request", () => {
  test.each([
    {},
    { dry_run: true },
    { all: false },
    { all: true, sku: "V15" },
    { all: true, dryrun: true },
    { all: true, dry_run: "true" },
    { sku: "" },
    { agent: "not a url" },
    { since: "2027-01-04T09:00:00" },
    { since: 0 },
  ])("%j is refused, and withdraws nothing", async (request) => {
    const store = await testStore();
    const offer = await store.offer();
    expect((await store.merchant("/withdrawals", request)).body.code).toBe("invalid_message");
    expect(await fate(store, offer)).toBe("open");
  });

  test("names a mistyped offer id, and takes a superseded one for its negotiation", async () => {
    const store = await testStore();
    const first = await store.offer();
    const second = (await store.counter(first, { total: "600.00" })).body;
    const mistyped = await store.merchant("/withdrawals", { offer_id: "ofr_nothing" });
    expect(mistyped.body.code).toBe("offer_not_found");
    expect(await withdraw(store, { offer_id: first.offer_id })).toBe(1);
    expect(await fate(store, second)).toBe("withdrawn");
  });

  test("stores nothing on a dry run", async () => {
    const store = await testStore();
    await accepted(store);
    const before = await allRows(store.database);
    expect(await count(store, ALL)).toBe(1);
    expect(await allRows(store.database)).toEqual(before);
  });

  test.each([
    ["/pause", {}, { paused: true, withdrawn: 2 }, "withdrawn"],
    ["/agents/block", { agent: AGENT.url }, { blocked: true, withdrawn: 1 }, "open"],
  ])("can be part of %s", async (path, body, answer, othersFate) => {
    const store = await testStore();
    const [own, others] = [await store.offer(), await store.offer({}, { agent: OTHER_AGENT })];
    expect((await store.merchant(path, body)).body).not.toHaveProperty("withdrawn");
    expect(await fate(store, own)).toBe("open");
    expect((await store.merchant(path, { ...body, withdraw: true })).body).toMatchObject(answer);
    expect(await fate(store, own)).toBe("withdrawn");
    expect(await fate(store, others, { agent: OTHER_AGENT })).toBe(othersFate);
  });
});

describe("an offer", () => {
  const SCORED = { settings: { identity: { reputation: {} } } };
  const scoreOf = async (store: TestStore) =>
    (await ask(store, `/agents/standing?agent=${AGENT.url}`)).body.reputation;

  test("that has lapsed, was rejected or is paid is left as it is", async () => {
    const store = await testStore();
    const lapsed = await store.offer();
    store.advance(HOUR);
    const [rejected, paid] = [await store.offer(), await accepted(store)];
    await store.reject(rejected);
    await store.merchant(`/redemptions/${(await store.redeem(paid)).body.redemption_id}/confirm`);
    expect(await withdraw(store, ALL)).toBe(0);
    expect(await withdraw(store, { offer_id: lapsed.offer_id })).toBe(0);
    expect(await fates(store, lapsed, rejected, paid)).toEqual(["expired", "rejected", "redeemed"]);
  });

  test.each([
    ["stands", 0],
    ["has lapsed", 5 * HOUR],
  ])("that %s while its bid waits cannot be revived by an approval", async (_, wait) => {
    const store = await testStore({ settings: REVIEWING });
    const offer = await haggle(store);
    store.advance(wait);
    await store.runJobs();
    expect(await withdraw(store, ALL)).toBe(1);
    expect((await store.merchant(`/reviews/${offer.offer_id}/approve`)).body.code).toBe(
      "review_closed",
    );
    expect((await ask(store, "/reviews")).body.reviews).toEqual([]);
    expect((await store.get(offer)).body.review.status).toBe("declined");
    expect(await fate(store, offer)).toBe("withdrawn");
  });

  test("that an order holds may be paid by that order alone", async () => {
    const store = await testStore(SCORED);
    const handoff = await accepted(store);
    const held = (await store.redeem(handoff)).body;
    expect(await withdraw(store, ALL)).toBe(1);
    expect((await store.redeem(handoff)).body).toEqual(held);
    expect((await store.redeem(handoff, { order_id: "another" })).status).not.toBe(200);
    expect((await store.merchant(`/redemptions/${held.redemption_id}/confirm`)).status).toBe(200);
    expect(await fate(store, handoff)).toBe("redeemed");
    expect(await scoreOf(store)).toBeGreaterThan(0.5);
  });

  test("whose hold is released afterwards works for nobody, and costs the agent nothing", async () => {
    const store = await testStore(SCORED);
    const [handoff] = [await accepted(store), await accepted(store)];
    const held = (await store.redeem(handoff)).body;
    expect(await withdraw(store, ALL)).toBe(2);
    await store.merchant(`/redemptions/${held.redemption_id}/release`);
    expect((await store.redeem(handoff)).body.code).toBe("offer_expired");
    store.advance(3 * DAY);
    await store.runJobs();
    expect(await scoreOf(store)).toBeUndefined();
  });

  test("whose platform is still being called gives no handoff, and what was made is revoked", async () => {
    const live = new Set<string>();
    const checkout: PlatformCheckout = {
      name: "links",
      kinds: ["checkout_link"],
      async create(intent) {
        expect(await withdraw(store, ALL)).toBe(1);
        await store.runJobs();
        live.add(intent.reference);
        return { handoff: { url: "https://shop.example/pay" }, readBack: intent };
      },
      revoke: async ({ reference }) => void live.delete(reference),
    };
    const store = await testStore({ checkouts: [checkout] });
    const offer = await store.offer();
    expect((await store.accept(offer)).body.code).toBe("offer_expired");
    expect(live.size).toBe(1);
    await store.runJobs();
    expect(live.size).toBe(0);
    expect(await fate(store, offer)).toBe("withdrawn");
  });

  test("gives its share of the budget back", async () => {
    const store = await testStore({ settings: { policy: { daily_discount_budget: "400" } } });
    async function offersUntilRefused() {
      let made = 0;
      while ((await store.request()).status === 201) made++;
      return made;
    }
    const made = await offersUntilRefused();
    expect(made).toBeGreaterThan(0);
    expect(await withdraw(store, { agent: AGENT.url })).toBe(made);
    expect(await offersUntilRefused()).toBe(made);
  });

  test("is reported as withdrawn, and not as a lost bid", async () => {
    const events: Json[] = [];
    const store = await testStore({
      settings: { webhooks: [{ url: "https://erp.test/hook", events: ["offer.expired"] }] },
      secrets: { AGENT_OFFERS_WEBHOOK_SECRET: `whsec_${Buffer.alloc(32).toString("base64")}` },
      async fetch(_, init) {
        events.push(JSON.parse(String(init?.body)));
        return new Response(null, { status: 204 });
      },
    });
    const { offer_id } = (await store.counter(await store.offer(), { total: "1.00" })).body;
    await withdraw(store, ALL);
    store.advance(2 * HOUR);
    await store.runJobs();
    expect(events).toMatchObject([{ data: { offer_id, reason: "withdrawn" } }]);
    const { status, timeline, withdrawn_at } = (await ask(store, `/negotiations/${offer_id}`)).body;
    expect([status, timeline.at(-1)]).toEqual(["expired", { type: "withdrawn", at: withdrawn_at }]);
    expect((await ask(store, "/overview")).body.lost_bids).toEqual([]);
  });
});

describe("below the limits", () => {
  const below = async (store: TestStore) => (await store.health()).offers_below_limits;

  test.each([
    ["a price that has risen a little", { price: 2550 }, 0],
    ["a price that was corrected", { price: 25_000 }, 1],
    ["a floor at the offered price", { floor: 2400 }, 0],
    ["a floor one cent above it", { floor: 2401 }, 1],
    ["a cost that has risen", { cost: 2000 }, 1],
    ["a sale under the offered price", { sale: { price: 2000 } }, 0],
  ])("after %s", async (_, changes, expected) => {
    const store = await testStore({ settings: { policy: { opening_discount: "4%" } } });
    expect((await store.offer(HELMETS)).total).toBe("2400.00");
    await store.setProducts(changed("HELMET", changes));
    expect(await below(store)).toBe(expected);
    expect(await count(store, BELOW)).toBe(expected);
  });

  test("a product that has left the catalog is no reason, and hides no other", async () => {
    const rules = [{ when: { min_total: "600" }, opening_discount: "10%", max_discount: "15%" }];
    const store = await testStore({ settings: { policy: { max_discount: "1%", rules } } });
    await store.offer({ items: [{ sku: "V15", quantity: 1 }, ...FILTERS.items] });
    await store.setProducts(PRODUCTS.slice(1));
    expect(await below(store)).toBe(0);
    await store.setProducts(changed("FILTER", { floor: 1990 }).slice(1));
    expect(await below(store)).toBe(1);
  });

  test("a price that is held for confirmation is no reason", async () => {
    const store = await testStore();
    await store.offer();
    const { catalogStore, now } = store.gateway.current();
    const products = changed("V15", { price: 649 });
    await importProducts(catalogStore, { source: "test", products, now });
    const { held_changes, offers_below_limits } = await store.health();
    expect([held_changes.length, offers_below_limits]).toEqual([1, 0]);
  });

  test("an approved price is judged by the review's limits", async () => {
    const store = await testStore({ settings: REVIEWING });
    await store.merchant(`/reviews/${(await haggle(store)).offer_id}/approve`);
    expect(await below(store)).toBe(0);
    await store.reconfigure({ policy: { review: { min_total: "1000", max_discount: "18%" } } });
    expect(await below(store)).toBe(1);
  });

  test("a perk must be covered by what the price leaves above the limit", async () => {
    const perks = [{ code: "bag", description: "A bag", cost: "10", value: "50" }];
    const store = await testStore({ settings: { policy: { perks } } });
    const { total, terms } = await store.offer();
    expect([terms.perks.length, await below(store)]).toEqual([1, 0]);
    await store.setProducts(changed("V15", { floor: Math.round(Number(total) * 100) - 999 }));
    expect(await below(store)).toBe(1);
  });

  test("a perk counts at the most that it can take off, as it does when it is priced", async () => {
    const perks = [{ code: "bag", description: "A bag", cost: "10", value: "50", max_value: "25" }];
    const store = await testStore({ settings: { policy: { perks } } });
    const { total, terms } = await store.offer();
    const floorUnder = (gap: number) =>
      store.setProducts(changed("V15", { floor: Math.round(Number(total) * 100) - gap }));
    await floorUnder(2500);
    expect([terms.perks.length, await below(store)]).toEqual([1, 0]);
    await floorUnder(2499);
    expect(await below(store)).toBe(1);
  });

  test("terms for a named agent or a patient buyer still hold days later", async () => {
    const deep = { opening_discount: "12%", max_discount: "20%" };
    const rules = [
      { when: { agents: OTHER_AGENT.url }, ...deep },
      { when: { min_delivery_slack: "7d" }, ...deep },
    ];
    const policy = { max_discount: "2%", offer_ttl: "5d", rules };
    const store = await testStore({ settings: { store: { lead_time: "1d" }, policy } });
    const latest = new Date(store.now() + 9 * DAY).toISOString().slice(0, 10);
    const patient = await store.offer({ ...HELMETS, delivery_window: { latest } });
    const named = await store.offer(HELMETS, { agent: OTHER_AGENT });
    expect([patient.total, named.total]).toEqual(["2200.00", "2200.00"]);
    store.advance(4 * DAY);
    expect([await count(store, ALL), await below(store)]).toEqual([2, 0]);
  });

  test("health answers, and says so, if the shop's own catalog fails", async () => {
    let isDown = false;
    const catalog = {
      get: async () => (isDown ? Promise.reject(new Error("down")) : PRODUCTS),
      search: async () => ({ products: [] }),
    };
    const store = await testStore({ catalog });
    await store.offer();
    isDown = true;
    const health = await store.health();
    expect(health).not.toHaveProperty("offers_below_limits");
    expect(health.warnings).toContainEqual(expect.stringContaining("cannot be checked"));
    expect(await withdraw(store, ALL)).toBe(1);
  });
});
