import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../../src/lib/time.js";
import { OTHER_AGENT, PRODUCTS, testStore } from "../../support/gateway.js";

const withVacuum = (changes: object) =>
  PRODUCTS.map((product) => (product.sku === "V15" ? { ...product, ...changes } : product));

describe("an offer", () => {
  test("sums repeated SKUs, and its lines add up", async () => {
    const store = await testStore();
    const items = [
      { sku: "FILTER", quantity: 2 },
      { sku: "V15", quantity: 1 },
      { sku: "FILTER", quantity: 1 },
    ];
    const { body, headers } = await store.request({ items });
    expect(body.lines).toMatchObject([
      { sku: "FILTER", quantity: 3 },
      { sku: "V15", quantity: 1 },
    ]);
    expect(body.list_total).toBe("708.97");
    expect(Number(body.total)).toBeCloseTo(
      body.lines[0].unit_price * 3 + Number(body.lines[1].unit_price),
      2,
    );
    expect(headers.get("location")).toBe(`${store.url}/agent-offers/offers/${body.offer_id}`);
  });

  test("reads back as it was sent, proof and all", async () => {
    const store = await testStore();
    const sent = await store.request();
    await store.restart();
    expect((await store.get(sent.body)).text).toBe(sent.text);
  });

  test("of another agent is answered exactly like one that does not exist", async () => {
    const store = await testStore();
    const offer = await store.offer();
    const how = { agent: OTHER_AGENT };
    for (const ask of [store.accept, store.reject, store.expire]) {
      const theirs = await ask(offer, {}, how);
      expect(theirs.status).toBe(404);
      expect(theirs.text).toBe((await ask({ offer_id: "nonsense" }, {}, how)).text);
    }
    expect((await store.get(offer, how)).status).toBe(404);
    expect((await store.get({ offer_id: offer.offer_id.replace(/0$/, "1") })).status).toBe(404);
  });

  test("stays acceptable after a new policy, a new catalog, a pause and a block", async () => {
    const store = await testStore();
    const offer = await store.offer();
    await store.reconfigure({
      policy: { max_discount: "0%" },
      identity: { unlisted_agents: "list_prices" },
    });
    await store.setProducts(PRODUCTS.slice(1));
    const { controls } = store.gateway.current();
    await controls.setPaused(true);
    await controls.block("https://agent.example/.well-known/http-message-signatures-directory", 0);
    expect((await store.accept(offer)).body).toMatchObject({ type: "Handoff", total: offer.total });
  });

  test("is checked against the stock again at Accept, and stays open", async () => {
    const store = await testStore();
    const offer = await store.offer();
    await store.setProducts(withVacuum({ stock: 0 }));
    expect((await store.accept(offer)).body.code).toBe("item_unavailable");
    await store.setProducts(PRODUCTS);
    expect((await store.accept(offer)).status).toBe(200);
  });

  test("tells an unsigned agent nothing about the stock count", async () => {
    const store = await testStore();
    const items = [{ sku: "V15", quantity: 26 }];
    expect((await store.request({ items }, { agent: null })).body.type).toBe("ListPrices");
    expect((await store.request({ items })).body.code).toBe("item_unavailable");
  });
});

describe("a counter", () => {
  test("supersedes the offer, keeps its expiry and spends a round", async () => {
    const store = await testStore();
    const first = await store.offer();
    store.advance(MINUTE);
    const { status, body: second } = await store.counter(first, { total: "400.00" });
    expect(status).toBe(201);
    expect(second).toMatchObject({ counters_left: 2, expires_at: first.expires_at });
    const successor = { current_offer_id: second.offer_id };
    expect((await store.get(first)).body).toMatchObject({ status: "superseded", ...successor });
    expect((await store.accept(first)).body).toMatchObject({
      code: "offer_closed",
      offer_status: "superseded",
      ...successor,
    });
  });

  test("at or above the ask returns the same offer and spends nothing", async () => {
    const store = await testStore({ settings: { policy: { max_counter_offers: 0 } } });
    const offer = await store.offer();
    const { status, body } = await store.counter(offer, { total: offer.total });
    expect([status, body.offer_id, body.total]).toEqual([200, offer.offer_id, offer.total]);
  });

  test("past the last round is refused, and the offer stays open", async () => {
    const store = await testStore();
    let offer = await store.offer();
    for (const total of [100, 101, 102]) offer = (await store.counter(offer, { total })).body;
    expect((await store.counter(offer, { total: 103 })).body.code).toBe("no_counters_left");
    expect((await store.accept(offer)).status).toBe(200);
  });

  test.each([
    ["the floor has risen above the ask", () => withVacuum({ floor: 64_800 }), {}],
    ["the product has left the catalog", () => PRODUCTS.slice(1), {}],
    [
      "the store has changed its tax basis",
      () => PRODUCTS,
      { store: { prices_include_tax: true, tax_rate: "8%" } },
    ],
    ["the store has left the buyer's market", () => PRODUCTS, { store: { markets: ["DE"] } }],
  ])("holds the ask if %s", async (_, products, settings) => {
    const store = await testStore();
    const offer = await store.offer();
    await store.reconfigure(settings);
    await store.setProducts(products());
    expect((await store.counter(offer, { total: "600.00" })).body.total).toBe(offer.total);
  });

  test("gets no concession on more units than the policy now allows", async () => {
    const store = await testStore();
    const offer = await store.offer({ items: [{ sku: "V15", quantity: 2 }] });
    await store.reconfigure({ policy: { max_quantity: 1 } });
    const { body } = await store.counter(offer, { total: "1200.00" });
    expect(body.total).toBe(offer.total);
    expect((await store.accept(body)).status).toBe(200);
  });

  test("gets no concession while the store is paused", async () => {
    const store = await testStore();
    const offer = await store.offer();
    await store.gateway.current().controls.setPaused(true);
    expect((await store.counter(offer, { total: "625.00" })).body.total).toBe(offer.total);
    expect((await store.request()).body.type).toBe("ListPrices");
  });

  test.each([false, true])(
    "follows a list price that has fallen (paused: %s)",
    async (isPaused) => {
      const store = await testStore();
      const offer = await store.offer();
      await store.gateway.current().controls.setPaused(isPaused);
      await store.setProducts(withVacuum({ price: 50_000 }));
      const { body } = await store.counter(offer, { total: "400.00" });
      expect([body.total, body.list_total]).toEqual(["500.00", "500.00"]);
    },
  );

  test("has one winner among twenty at once", async () => {
    const store = await testStore();
    const offer = await store.offer();
    const answers = await Promise.all(
      Array.from({ length: 20 }, (_, n) => store.counter(offer, { total: 400 + n })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([201, ...Array(19).fill(409)]);
  });
});

describe("expiry", () => {
  test("falls on the millisecond, without any timer", async () => {
    const store = await testStore({ now: () => Date.UTC(2027, 0, 4) });
    const offer = await store.offer();
    store.advance(HOUR - 1);
    expect((await store.get(offer)).body.status).toBe("open");
    store.advance(1);
    expect((await store.get(offer)).body.status).toBe("expired");
    for (const ask of [store.accept, store.reject, store.expire, store.counter]) {
      expect((await ask(offer, { total: 1 })).status).toBe(410);
    }
  });

  test("leaves a late Accept the grace to pay, and an early one no more", async () => {
    const store = await testStore({
      now: () => 0,
      settings: { policy: { checkout_grace: "10min" } },
    });
    const [early, late] = [await store.offer(), await store.offer()];
    expect((await store.accept(early)).body.expires_at).toBe(early.expires_at);
    store.advance(59 * MINUTE);
    const { body: handoff } = await store.accept(late);
    expect(Date.parse(handoff.expires_at)).toBe(69 * MINUTE);
    store.advance(9 * MINUTE);
    expect((await store.redeem(handoff, { dry_run: true })).status).toBe(200);
    store.advance(MINUTE);
    expect((await store.redeem(handoff)).status).toBe(410);
  });

  test("by the agent ends an accepted offer and its code", async () => {
    const store = await testStore();
    const offer = await store.offer();
    const { body: handoff } = await store.accept(offer);
    expect((await store.reject(offer)).body).toMatchObject({
      code: "offer_closed",
      offer_status: "accepted",
    });
    expect((await store.expire(offer)).body).toMatchObject({ type: "Closed", status: "expired" });
    expect((await store.redeem(handoff)).status).toBe(410);
  });
});

describe("the caps on exposure", () => {
  test.each([
    [
      { policy: { max_quantity: 2 } },
      { items: [{ sku: "FILTER", quantity: 3 }] },
      "offers_unavailable",
    ],
    [{ store: { markets: ["US"] } }, { market: "DE" }, "market_not_served"],
  ])("%j gives list prices for %j", async (settings, request, code) => {
    const store = await testStore({ settings });
    expect((await store.request(request)).body).toMatchObject({
      type: "ListPrices",
      reasons: [{ code }],
    });
    expect((await store.request()).status).toBe(201);
  });

  test("an agent's share of the budget bounds its live offers, even when they race", async () => {
    const store = await testStore({
      now: () => 0,
      settings: { policy: { daily_discount_budget: 400 } },
    });
    const answers = await Promise.all(Array.from({ length: 30 }, () => store.request()));
    const offers = answers.map(({ body }) => body).filter(({ type }) => type === "Offer");
    const each = 649 - offers[0].total;
    expect(offers).toHaveLength(Math.floor(100 / each));

    let given = 0;
    for (const offer of offers)
      given += 649 - (await store.counter(offer, { total: 580 })).body.total;
    expect(given).toBeLessThanOrEqual(100);
  });

  test("an offer that is rejected or lapses gives its share back, and a paid one does not", async () => {
    const rules = [{ name: "flat", opening_discount: "10%" }];
    const store = await testStore({
      now: () => 0,
      settings: { policy: { daily_discount_budget: 100, stance: "firm", rules } },
    });
    const type = async () => (await store.request()).body.type;
    const first = await store.offer();
    expect(await type()).toBe("ListPrices");
    await store.reject(first);
    await store.offer();
    store.advance(HOUR);
    await store.runJobs();
    const { body } = await store.redeem((await store.accept(await store.offer())).body);
    await store.merchant(`/redemptions/${body.redemption_id}/confirm`);
    store.advance(2 * HOUR);
    await store.runJobs();
    expect(await type()).toBe("ListPrices");
    store.advance(24 * HOUR);
    expect(await type()).toBe("Offer");
  });
});
