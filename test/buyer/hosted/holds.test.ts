import { describe, expect, it } from "vitest";
import { DAY, MINUTE } from "../../../src/lib/time.js";
import type { Json, Settings } from "../../support/gateway.js";
import { openStore, testAgent } from "../../support/hosted-agent.js";

const [HOME, ELSEWHERE, CLAUDE] = ["203.0.113.1", "198.51.100.1", "160.79.104.9"];
const GATED = { identity: { min_reputation: 0.3 } };
const helmets = (quantity: number) => [{ sku: "HELMET", quantity }];

async function setUp(settings: Settings = {}, options = {}) {
  const store = await openStore({ settings });
  const agent = await testAgent([store], options);
  const at = { store: store.url };
  return {
    ...{ store, agent, at },
    ask: (visitor: Json, units: number) =>
      visitor.call("request_offer", { ...at, items: helmets(units) }),
    async order(address: string) {
      const { call, approved } = agent.visit(address);
      return call("accept_offer", await approved(store.url));
    },
    async pay({ untrusted }: Json) {
      const lines = [{ sku: "V15", quantity: 1, list_unit_price: "649.00" }];
      const held = await store.redeem(
        { handoff: untrusted, currency: "USD", lines },
        { order_id: untrusted.code },
      );
      expect((await store.merchant(`/redemptions/${held.body.redemption_id}/confirm`)).status).toBe(
        200,
      );
    },
    async pass(milliseconds: number) {
      store.advance(milliseconds);
      agent.advance(milliseconds);
      await store.runJobs();
      await agent.agent().prune();
    },
    used: async () => Number((await store.health()).budget.used),
  };
}

describe("a store's budget", () => {
  const BUDGET = { policy: { daily_discount_budget: 400 } };

  it("is not held by one basket, or by one address's new visitors", async () => {
    const { agent, at, ask, used } = await setUp(BUDGET);
    const first = agent.visit(HOME);
    expect((await ask(first, 11)).error.message).toContain("at most 10 units at a time, not 11");
    await ask(first, 1);
    const grown = await first.call("counter_offer", { ...at, items: helmets(11) });
    expect(grown.error.code).toBe("basket_too_large");
    await first.call("counter_offer", { ...at, items: helmets(10) });
    const flood = await Promise.all([1, 2, 3].map(() => ask(agent.visit(HOME), 10)));
    expect(flood.map(({ status, error }) => status ?? error.code).sort()).toEqual([
      "open",
      "too_much_held",
      "too_much_held",
    ]);
    const held = await used();
    await agent.restart();
    expect((await ask(agent.visit(HOME), 1)).error.code).toBe("too_much_held");
    expect(await used()).toBe(held);

    const { offer } = await ask(agent.visit(ELSEWHERE), 1);
    expect(Number(offer.total)).toBeLessThan(Number(offer.list_total));
    expect((await first.call("reject_offer", at)).status).toBe("rejected");
    expect((await ask(agent.visit(HOME), 10)).status).toBe("open");
  });

  it("counts offers as well as units, accepted ones too, and an operator can raise both", async () => {
    const { agent, ask, order } = await setUp(
      { policy: { daily_discount_budget: 9000 } },
      { maxUnits: 12 },
    );
    expect((await ask(agent.visit(ELSEWHERE), 12)).status).toBe("open");
    await order(HOME);
    for (let count = 1; count < 12; count++) {
      expect((await ask(agent.visit(HOME), 1)).status).toBe("open");
    }
    expect((await ask(agent.visit(HOME), 1)).error.message).toContain("may hold 24 in 12");
  });

  it("gets back an idle visitor's offer, and no other", async () => {
    const { agent, at, ask, pass, used } = await setUp(BUDGET);
    const [idle, active] = [agent.visit(HOME), agent.visit(HOME)];
    await ask(active, 1);
    const ofActive = await used();
    await ask(idle, 10);
    await idle.call("counter_offer", { ...at, total: 200 });
    await pass(20 * MINUTE);
    await active.call("get_mandate");
    expect(await used()).toBeGreaterThan(ofActive);
    await agent.restart();
    await pass(11 * MINUTE);
    expect(await used()).toBe(ofActive);
    const status = async ({ call }: Json) => (await call("compare_offers")).stores[0].status;
    expect([await status(idle), await status(active)]).toEqual(["rejected", "open"]);
    expect((await ask(agent.visit(HOME), 10)).status).toBe("open");
  });

  it("leaves an idle visitor's bid with the merchant, and the offer that it brings", async () => {
    const { store, agent, at, ask, pass } = await setUp({
      policy: { review: { min_total: "100", max_discount: "25%" } },
    });
    const visitor = agent.visit();
    await ask(visitor, 10);
    let offer: Json;
    do ({ offer } = await visitor.call("counter_offer", { ...at, total: 200 }));
    while (!offer.review_pending);
    await pass(31 * MINUTE);
    const approval = `/reviews/${offer.untrusted.offer_id}/approve`;
    expect((await store.merchant(approval, { total: "205.00" })).status).toBe(200);
    await pass(31 * MINUTE);
    await pass(31 * MINUTE);
    const [after] = (await visitor.call("compare_offers")).stores;
    expect([after.status, after.offer.total]).toEqual(["open", "205.00"]);
  });
});

it("lets people ask for much, and change their minds, where the store does not count that", async () => {
  const { agent, ask, order, pass } = await setUp({}, { storeRate: 6000 });
  expect((await ask(agent.visit(ELSEWHERE), 100)).status).toBe("open");
  for (let count = 0; count < 20; count++) expect((await order(HOME)).untrusted.code).toBeDefined();
  expect((await order(HOME)).error.message).toContain("try tomorrow");
  await pass(DAY + 61 * MINUTE);
  expect((await order(HOME)).untrusted.code).toBeDefined();
});

describe("the agent's score", () => {
  it("stays above a gate whatever one address leaves unpaid, which one more order would pass", async () => {
    const { store, agent, ask, order, pass } = await setUp(GATED);
    const visitors = [1, 2, 3, 4].map(() => agent.visit(HOME));
    const offers = await Promise.all(visitors.map(({ approved }) => approved(store.url)));
    const results = await Promise.all(
      visitors.map(({ call }, at) => call("accept_offer", offers[at])),
    );
    expect(results.filter(({ error }) => error?.code === "unpaid_orders")).toHaveLength(2);
    await agent.restart();
    for (const wait of [DAY, 100 * DAY]) {
      await pass(wait);
      expect((await order(HOME)).error.code).toBe("unpaid_orders");
    }
    expect((await order(ELSEWHERE)).untrusted.code).toBeDefined();
    await pass(DAY);
    expect((await ask(agent.visit(ELSEWHERE), 1)).status).toBe("dropped");
  });

  it("is not charged for paid orders, and a later payment clears one lapse", async () => {
    const { agent, ask, order, pay, pass } = await setUp(GATED);
    await order(HOME);
    await order(HOME);
    await pass(DAY);
    await pay(await order(ELSEWHERE));
    await pass(31 * MINUTE);
    expect((await order(HOME)).untrusted.code).toBeDefined();
    expect((await order(HOME)).error.code).toBe("unpaid_orders");
    await pass(DAY);
    expect((await ask(agent.visit(CLAUDE), 1)).status).toBe("open");
  });

  it("lets an address that pays order on, and a shared range leave more for a day", async () => {
    const { order, pay, pass } = await setUp(
      { identity: { reputation: {} } },
      { maxUnpaid: 1, storeRate: 6000 },
    );
    for (let count = 0; count < 3; count++) await pay(await order(HOME));
    for (let count = 0; count < 50; count++) {
      if (count % 20 === 19) await pass(120 * MINUTE);
      expect((await order(CLAUDE)).untrusted.code).toBeDefined();
    }
    expect((await order(CLAUDE)).error.code).toBe("unpaid_orders");
    await pass(DAY);
    expect((await order(CLAUDE)).untrusted.code).toBeDefined();
  });
});
