import { describe, expect, test } from "vitest";
import { sqlJobs } from "../../src/adapters/storage/jobs.js";
import { openPostgres } from "../../src/adapters/storage/postgres/database.js";
import { importProducts } from "../../src/core/catalog/catalog-store.js";
import type { PlatformCheckout } from "../../src/core/negotiation/checkout.js";
import { DAY, forwardOnly, HOUR, MINUTE, SECOND } from "../../src/lib/time.js";
import { hasExpired, newPass } from "../../src/server/merchant/auth.js";
import { type Json, PRODUCTS, testStore } from "../support/gateway.js";
import { POSTGRES, usePostgres } from "../support/postgres.js";
import { type AnyStore, onEachRuntime } from "../support/runtimes.js";

const YEAR = 365 * DAY;
const WEEK_KEPT = { retention: { negotiations: "7d" } };

async function pass(store: AnyStore, days: number) {
  for (let day = 0; day < days; day++) {
    await store.advance(DAY);
    await store.runJobs();
  }
}

const statusOf = async (store: AnyStore, offer: Json) => {
  const { body } = await store.get(offer);
  return body.code ?? body.status;
};

onEachRuntime((open) => {
  test("a clock a year ahead for a moment deletes nothing, and leaves nothing a year off", async () => {
    const store = await open({ settings: WEEK_KEPT });
    const ask = () => store.request({ id: "the-same-message-id" });
    const first = await ask();
    const { body: held } = await store.redeem((await store.accept(first.body)).body);

    await store.advance(YEAR);
    await store.runJobs();
    const early = await store.offer();
    const { body: earlyCode } = await store.accept(await store.offer());
    await store.advance(-YEAR);

    expect((await ask()).text).toBe(first.text);
    expect((await store.merchant(`/redemptions/${held.redemption_id}/confirm`)).status).toBe(200);
    expect((await store.accept(early)).body.code).toBe("offer_expired");
    expect((await store.redeem(earlyCode, { order_id: "2" })).body.code).toBe("offer_expired");
    const fresh = await store.offer();
    expect(Date.parse(fresh.expires_at)).toBeLessThanOrEqual(store.now() + HOUR);
    expect((await store.accept(fresh)).status).toBe(200);

    await pass(store, 8);
    expect(await statusOf(store, fresh)).toBe("offer_not_found");
  });

  test("a clock that steps back revives no offer or code, even across a restart", async () => {
    const store = await open();
    const [seen, unseen] = [await store.offer(), await store.offer()];
    const { body: handoff } = await store.accept(await store.offer());
    await store.advance(90 * MINUTE);
    expect(await statusOf(store, seen)).toBe("expired");
    const live = await store.offer();

    await store.advance(-90 * MINUTE);
    await store.restart();
    for (const offer of [seen, unseen])
      expect((await store.accept(offer)).body.code).toBe("offer_expired");
    expect((await store.redeem(handoff)).body.code).toBe("offer_expired");
    for (const offer of [live, await store.offer()])
      expect((await store.accept(offer)).status).toBe(200);
  });
});

test.each([SECOND, MINUTE, 3 * DAY, 50 * YEAR])(
  "expiry outlasts a step back of %i ms",
  async (step) => {
    const store = await testStore({ now: () => Date.UTC(2027, 0, 4) });
    const offer = await store.offer();
    store.advance(HOUR);
    await store.request({}, { agent: null });
    store.advance(-step);
    expect(await statusOf(store, offer)).toBe("expired");
    expect(await statusOf(store, await store.offer())).toBe("open");
  },
);

test("an offer made during a jump ends, though the jump's end comes with a restart", async () => {
  const store = await testStore();
  store.advance(YEAR);
  const offer = await store.offer();
  await store.database.close();
  store.advance(-YEAR);
  await store.restart();
  expect(await statusOf(store, offer)).toBe("expired");
  expect(store.logs).toContainEqual(expect.objectContaining({ event: "clock_set_back" }));
});

test("a link made during a jump is revoked, and a hold made then ends too", async () => {
  const revoked = new Set<string>();
  const checkout: PlatformCheckout = {
    name: "links",
    kinds: ["checkout_link"],
    create: async (intent) => ({ handoff: { url: "https://shop.example/pay" }, readBack: intent }),
    revoke: async ({ reference }) => void revoked.add(reference),
  };
  const settings = { checkout: [{ platform: "code" }] };
  const store = await testStore({ checkouts: [checkout], settings });
  store.advance(YEAR);
  await store.accept(await store.offer(), { handoffs: ["checkout_link"] });
  const { body: handoff } = await store.accept(await store.offer(), {
    handoffs: ["discount_code"],
  });
  expect((await store.redeem(handoff)).status).toBe(200);
  store.advance(-YEAR);
  await store.runJobs();
  await pass(store, 2);
  expect(revoked.size).toBe(1);
  expect((await store.redeem(handoff)).body.code).toBe("offer_expired");
});

test("jobs, the catalog's freshness and console sessions keep no date from a jump", async () => {
  const store = await testStore({ now: () => Date.UTC(2027, 0, 4) });
  const { catalogStore, jobs } = store.gateway.current();
  store.advance(YEAR);
  const staleAt = store.now() + HOUR;
  await importProducts(catalogStore, {
    source: "test",
    products: PRODUCTS,
    now: store.now,
    staleAt,
  });
  await jobs.schedule({ id: "retry", kind: "unknown", runAt: store.now() + MINUTE, payload: null });
  const session = newPass(store.gateway.current(), "session");
  await store.runJobs();
  store.advance(-YEAR);
  await store.runJobs();

  expect(await sqlJobs(store.database).nextRunAt()).toBe(store.now() + MINUTE);
  expect(await catalogStore.isStale?.(store.now() + HOUR)).toBe(false);
  expect(await catalogStore.isStale?.(store.now() + HOUR + 1)).toBe(true);
  expect(hasExpired(store.gateway.current(), session)).toBe(true);
});

test("an offer that is live after a step back still has its expiry recorded", async () => {
  const store = await testStore();
  const { body: offer } = await store.counter(await store.offer(), { total: "1.00" });
  store.advance(-3 * HOUR);
  for (let hour = 0; hour < 6; hour++) {
    await store.runJobs();
    store.advance(HOUR);
  }
  const id = offer.offer_id.split("_")[1];
  expect((await store.gateway.current().ledger.load(id))?.state).toBe("expired");
});

test("a clock that keeps jumping gains nothing, and one that stays ahead is believed in the end", async () => {
  const store = await testStore({ settings: { retention: { negotiations: "90d" } } });
  const offer = await store.offer();
  for (let jumps = 0; jumps < 201; jumps++) {
    store.advance(jumps % 2 === 0 ? YEAR : -YEAR);
    await store.runJobs();
  }
  await pass(store, 29);
  expect(await statusOf(store, offer)).toBe("expired");
  await pass(store, 1);
  expect(await statusOf(store, offer)).toBe("offer_not_found");
});

test("waits are measured without the steps back", () => {
  const readings = [10, 1000, 11, 15];
  const elapsed = forwardOnly(() => readings.shift() ?? 0);
  expect([elapsed(), elapsed(), elapsed(), elapsed()]).toEqual([10, 1000, 1000, 1004]);
});

describe.skipIf(!POSTGRES)("instances on PostgreSQL", () => {
  const server = usePostgres();

  test("an offer that one has seen expire is expired for another whose clock is behind", async () => {
    const url = await server.create();
    const openDatabase = () => openPostgres(url);
    const [ahead, behind] = [await testStore({ openDatabase }), await testStore({ openDatabase })];
    const offer = await behind.offer();
    ahead.advance(90 * MINUTE);
    expect(await statusOf(ahead, offer)).toBe("expired");
    await behind.runJobs();
    expect(await statusOf(behind, offer)).toBe("expired");
  });
});
