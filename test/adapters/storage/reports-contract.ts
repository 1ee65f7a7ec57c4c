import { expect, it } from "vitest";
import { type Database, query } from "../../../src/adapters/storage/database.js";
import { pruneHandlers, pruneJob } from "../../../src/adapters/storage/prune.js";
import type { NegotiationFilter } from "../../../src/core/reporting/reports.js";
import { DAY, HOUR } from "../../../src/lib/time.js";
import { agentIdentity } from "../../../src/protocol/agent-url.js";
import { sum } from "../../../src/protocol/money.js";
import { buy, HELMETS, haggle, idOf, REVIEWING } from "../../server/merchant/support.js";
import { AGENT, type Json, OTHER_AGENT, testStore } from "../../support/gateway.js";
import { allRows } from "../../support/rows.js";
import { atOnce } from "./set-up.js";

const START = Date.parse("2027-01-30T12:00Z");
const cents = (amount: string) => Math.round(Number(amount) * 100);

/** What `Reports` must do on every database. `open` gives an empty one, which the test closes. */
export function reportsContract(open: () => Database | Promise<Database>) {
  async function shop(store?: object) {
    const opened = await testStore({
      openDatabase: open,
      now: () => START,
      settings: { ...REVIEWING, store },
    });
    const { reports } = opened.gateway.current();
    async function ids(selection: NegotiationFilter, limit = 2) {
      const found: string[] = [];
      let cursor: string | undefined;
      do {
        const page = await reports.list(selection, { cursor, limit });
        found.push(...page.histories.map(({ negotiation }) => negotiation.id));
        cursor = page.nextCursor;
      } while (cursor);
      return found;
    }
    return { store: opened, reports, ids };
  }

  it("counts each day's offers, and money only once it is paid", async () => {
    const { store, reports } = await shop();
    const [paid, unpaid] = await Promise.all(Array.from({ length: 12 }, () => store.offer()));
    await store.accept(unpaid);
    await store.accept(unpaid);
    const handoff = await buy(store, paid);
    await store.accept(paid);
    store.advance(DAY);
    await store.offer();
    store.advance(DAY);
    await store.offer();

    const revenue = cents(handoff.total);
    const money = {
      revenue,
      discount: 64_900 - revenue,
      margin: revenue - 40_000,
      marginBase: revenue,
    };
    const nothing = {
      accepts: 0,
      redemptions: 0,
      revenue: 0,
      discount: 0,
      margin: 0,
      marginBase: 0,
    };
    expect(await reports.days("2027-01", "USD")).toEqual([
      { day: "2027-01-30", offers: 12, accepts: 2, redemptions: 1, ...money },
      { day: "2027-01-31", offers: 1, ...nothing },
    ]);
    expect(await reports.days("2027-02", "USD")).toEqual([
      { day: "2027-02-01", offers: 1, ...nothing },
    ]);
    expect(await reports.days("2027-01", "EUR")).toEqual([]);
  });

  it("takes tax out of the margin, at the rate of the day of the offer", async () => {
    const { store, reports } = await shop({ prices_include_tax: true, tax_rate: "19%" });
    const offer = await store.offer();
    await store.reconfigure({ store: { prices_include_tax: true, tax_rate: "7%" } });
    await buy(store, offer);
    const net = Math.floor((cents(offer.total) * 100) / 119);
    expect(await reports.days("2027-01", "USD")).toMatchObject([
      { revenue: cents(offer.total), marginBase: net, margin: net - 40_000 },
    ]);
  });

  it("ranks products and agents by revenue, while orders with crossed baskets race", async () => {
    const { store, reports } = await shop();
    const items = [
      { sku: "FILTER", quantity: 2 },
      { sku: "V15", quantity: 1 },
    ];
    const deals = await Promise.all(
      [AGENT, OTHER_AGENT, OTHER_AGENT, OTHER_AGENT].map(async (agent, n) => {
        const offer = await store.offer({ items: n % 2 ? items : items.toReversed() }, { agent });
        return buy(store, offer, `order-${n}`, { agent });
      }),
    );
    const vacuums = deals.flatMap(({ lines }) => lines).filter(({ sku }) => sku === "V15");
    expect(await reports.top("products", "2027-01", "USD", 5)).toMatchObject([
      {
        name: "V15",
        title: "Cordless vacuum",
        units: 4,
        score: vacuums.reduce((sum, { total }) => sum + cents(total), 0),
      },
      { name: "FILTER", units: 8, deals: 4 },
    ]);
    expect(await reports.top("agents", "2027-01", "USD", 1)).toMatchObject([
      { name: agentIdentity(OTHER_AGENT.url), deals: 3 },
    ]);
    expect(await reports.top("agents", "2027-02", "USD", 5)).toEqual([]);
  });

  it("counts a bid as lost when the agent rejects or lets it lapse, and not otherwise", async () => {
    const { store, reports } = await shop();
    const bid = async (total: string) => (await store.counter(await store.offer(), { total })).body;
    const [rejected, lapsed, accepted] = [
      await bid("400.00"),
      await bid("500.00"),
      await bid("450.00"),
    ];
    await store.reject(rejected);
    await store.accept(accepted);
    await store.reject(await store.offer());
    store.advance(2 * HOUR);
    await store.runJobs();
    expect(await reports.top("lost", "2027-01", "USD", 5)).toMatchObject([
      { name: "V15", deals: 2, bids: 90_000, asks: cents(rejected.total) + cents(lapsed.total) },
    ]);
  });

  it("finds negotiations by subject, stage and time, newest first, page by page", async () => {
    const { store, reports, ids } = await shop();
    const made: Json[] = [];
    const both = { items: [{ sku: "V15", quantity: 1 }, ...HELMETS.items] };
    for (const [request, agent] of [
      [{}, AGENT],
      [HELMETS, OTHER_AGENT],
      [both, AGENT],
      [{}, OTHER_AGENT],
      [{}, AGENT],
    ] as const) {
      made.push(await store.offer(request, { agent }));
      store.advance(1000);
    }
    await buy(store, made[0], "Order 7");
    await store.reject(made[2]);
    const only = (...indexes: number[]) => indexes.map((index) => idOf(made[index]));
    const sku = (name: string) => ({ kind: "sku", name }) as const;
    const other = { kind: "agent", name: agentIdentity(OTHER_AGENT.url) ?? "" } as const;

    expect(await ids({})).toEqual(only(4, 3, 2, 1, 0));
    expect(await ids({ subjects: [sku("helmet")] })).toEqual(only(2, 1));
    expect(await ids({ subjects: [sku("HELMET"), other] }, 1)).toEqual(only(3, 2, 1));
    expect(await ids({ subjects: [{ kind: "order", name: "order 7" }] })).toEqual(only(0));
    expect(await ids({ stage: "accepted" })).toEqual(only(0));
    expect(await ids({ subjects: [sku("V15")], stage: "rejected" })).toEqual(only(2));
    expect(await ids({ subjects: [other], stage: "redeemed" })).toEqual([]);
    expect(await ids({ subjects: [sku("%")] })).toEqual([]);
    expect(await ids({ subjects: [] })).toEqual([]);
    expect(await ids({ from: START + 1000, until: START + 3000 }, 1)).toEqual(only(2, 1));
    const { events = [] } = (await reports.history(idOf(made[0]))) ?? {};
    expect(events.map(({ type }) => type)).toEqual(["offered", "accepted", "held", "redeemed"]);
    expect(await reports.history("0".repeat(35))).toBeUndefined();
  });

  it("finds a deal by an order that let go of it, and by the one that paid", async () => {
    const { store, reports, ids } = await shop();
    const offer = await store.offer();
    const hold = await store.redeem((await store.accept(offer)).body);
    const order = (name: string) => ({ kind: "order", name }) as const;
    expect(await ids({ subjects: [order("order-1")] })).toHaveLength(1);
    await store.merchant(`/redemptions/${hold.body.redemption_id}/release`);
    expect(await ids({ subjects: [order("order-1")] })).toHaveLength(1);
    await buy(store, offer, "order-2");
    const orders = [order("order-1"), order("order-2")];
    expect(await ids({ subjects: orders, stage: "redeemed" })).toEqual([idOf(offer)]);
    expect(await reports.listed([order("order"), ...orders])).toEqual(orders);
    const { searchTerms = [] } = await allRows(store.database);
    expect(new Set(searchTerms.map(({ stage }) => stage)).size).toBe(1);
  });

  it("lists the agents that it has seen, page by page", async () => {
    const { store, reports } = await shop();
    for (const agent of [OTHER_AGENT, AGENT, AGENT]) await store.offer({}, { agent });
    expect(await reports.agents({ limit: 9 })).toEqual([AGENT.url, OTHER_AGENT.url]);
    expect(await reports.agents({ limit: 1 })).toEqual([AGENT.url]);
    expect(await reports.agents({ limit: 9, cursor: AGENT.url })).toEqual([OTHER_AGENT.url]);
    expect(await reports.agents({ limit: 9 }, AGENT.url)).toEqual([AGENT.url]);
  });

  it("counts days in the shop's time zone, and again when that changes", async () => {
    const { store, reports } = await shop({ time_zone: "Pacific/Auckland" });
    store.advance(DAY);
    await buy(store, await store.offer());
    const paidOn = async (month: string) =>
      (await reports.days(month, "USD")).map(({ day }) => day);
    expect([await paidOn("2027-01"), await paidOn("2027-02")]).toEqual([[], ["2027-02-01"]]);
    await store.reconfigure({ store: { time_zone: "America/New_York" } });
    expect([await paidOn("2027-01"), await paidOn("2027-02")]).toEqual([["2027-01-31"], []]);
    expect(await reports.top("products", "2027-01", "USD", 5)).toHaveLength(1);
    expect(await reports.top("products", "2027-02", "USD", 5)).toEqual([]);
  });

  it.each(["Pacific/Auckland", "America/Los_Angeles"])(
    "counts each sale once if the zone becomes %s after pruning",
    async (time_zone) => {
      const { store, reports } = await shop();
      // The first is pruned. The others fall on either side of the month's end in UTC.
      for (const [n, wait] of [35 * HOUR, 2 * HOUR, HOUR].entries()) {
        await buy(store, await store.offer(), `order-${n}`);
        store.advance(wait);
      }
      const job = { ...pruneJob(store.now()), attempts: 1, revision: 1 };
      const { prune } = pruneHandlers(store.database, reports, DAY, store.now, DAY, store.now);
      await prune?.(job, new AbortController().signal);
      await store.reconfigure({ store: { time_zone } });
      const sales = async (month: string) => [
        sum(await reports.days(month, "USD"), ({ redemptions }) => redemptions),
        (await reports.top("products", month, "USD", 1))[0]?.deals,
      ];
      expect([await sales("2027-01"), await sales("2027-02")]).toEqual([
        [2, 2],
        [1, 1],
      ]);
    },
  );

  it("lists waiting reviews, the most urgent first, until they are settled or run out", async () => {
    const { store, reports } = await shop();
    const waiting: Json[] = [];
    for (let n = 0; n < 5; n++) {
      waiting.push(await haggle(store));
      store.advance(1000);
    }
    await store.merchant(`/reviews/${idOf(waiting[1])}/decline`);
    await store.accept(waiting[2]);
    const first = await reports.waiting(store.now(), { limit: 2 });
    const second = await reports.waiting(store.now(), { limit: 2, cursor: first.nextCursor });
    expect(
      [...first.histories, ...second.histories].map(({ negotiation }) => negotiation.id),
    ).toEqual([0, 3, 4].map((index) => idOf(waiting[index])));
    expect(second.nextCursor).toBeUndefined();
    expect(await reports.countWaiting(store.now(), 2)).toBe(2);
    expect(await reports.countWaiting(START + DAY - 1, 9)).toBe(3);
    expect(await reports.countWaiting(START + DAY, 9)).toBe(2);
  });

  it("lists the agents' scores, page by page", async () => {
    const { store, reports } = await shop();
    await store.reconfigure({ identity: { reputation: {} } });
    for (const order of ["1", "2"]) await buy(store, await store.offer(), order);
    const other = { agent: OTHER_AGENT };
    await store.accept(await store.offer({}, other), {}, other);
    store.advance(DAY);
    await store.runJobs();
    await store.merchant("/agents/block", { agent: OTHER_AGENT.url });
    const first = await reports.reputations({ limit: 1 });
    expect(first).toEqual([
      { agent: agentIdentity(AGENT.url), score: 0.68, deals: 2, blocked: false },
    ]);
    expect(await reports.reputations({ cursor: first[0]?.agent, limit: 5 })).toEqual([
      { agent: agentIdentity(OTHER_AGENT.url), score: 0.4, deals: 1, blocked: true },
    ]);
  });

  /** A shop with a negotiation at each stage, and all that its reports hold. */
  async function busyShop() {
    const opened = await shop();
    const { store, reports } = opened;
    await buy(store, await store.offer());
    await store.reject((await store.counter(await store.offer(), { total: "400.00" })).body);
    await haggle(store);
    const open = await store.offer(HELMETS);
    async function contents() {
      expect(await reports.catchUp()).toBe(true);
      const { searchTerms, rankings, dailyTotals } = await allRows(store.database);
      return [searchTerms, rankings, dailyTotals].map((rows) => new Set(rows));
    }
    return { ...opened, open, contents };
  }

  it("writes no report in a request, and catches up before it is read", async () => {
    const { store, reports } = await shop();
    await buy(store, await store.offer());
    const empty = { searchTerms: [], rankings: [], dailyTotals: [] };
    expect(await allRows(store.database)).toMatchObject(empty);
    expect(await reports.days("2027-01", "USD")).toMatchObject([{ offers: 1, redemptions: 1 }]);
    expect(await allRows(store.database)).toMatchObject({ unreported: [] });
  });

  it("counts each change once, while reports are read and rebuilt beside the changes", async () => {
    const { store, reports, ids } = await shop();
    await atOnce(12, async (n) => {
      const offer = await store.offer();
      await Promise.all([
        buy(store, offer, `order-${n}`),
        n === 6 ? reports.rebuild() : reports.catchUp(),
      ]);
    });
    expect(await reports.days("2027-01", "USD")).toMatchObject([
      { offers: 12, accepts: 12, redemptions: 12 },
    ]);
    expect(await ids({ stage: "redeemed" }, 5)).toHaveLength(12);
  });

  it("rebuilds damaged reports, with the changes that come meanwhile", async () => {
    const { store, reports, open, contents } = await busyShop();
    await contents();
    await store.database.write(function* () {
      yield* query(({ db, t }) => db.update(t.dailyTotals).set({ revenue: 1 }))();
      yield* query(({ db, t }) => db.delete(t.rankings))();
      yield* query(({ db, t }) => db.update(t.searchTerms).set({ stage: "63" }))();
    });
    expect((await store.merchant("/reports/rebuild")).body).toEqual({});
    const deal = await buy(store, open, "order-2");
    await store.runJobs();
    const rebuilt = await contents();
    const top = await reports.top("products", "2027-01", "USD", 5);
    expect(top.find(({ name }) => name === "HELMET")?.score).toBe(cents(deal.total));
    expect(await reports.days("2027-01", "USD")).toMatchObject([
      { offers: 4, redemptions: 2, revenue: top.reduce((sum, { score }) => sum + score, 0) },
    ]);
    await reports.rebuild();
    expect(await contents()).toEqual(rebuilt);
  });

  it("keeps totals and rankings, and nothing else, when negotiations are pruned", async () => {
    const { store, reports, ids } = await shop();
    await buy(store, await store.offer());
    await haggle(store);
    const kept = () =>
      Promise.all([reports.days("2027-01", "USD"), reports.top("products", "2027-01", "USD", 5)]);
    const before = await kept();
    store.advance(2 * DAY);
    await store.runJobs();
    store.advance(2 * DAY);
    const job = { ...pruneJob(store.now()), attempts: 1, revision: 1 };
    await pruneHandlers(store.database, reports, DAY, store.now, DAY, store.now).prune?.(
      job,
      new AbortController().signal,
    );
    expect(await ids({})).toEqual([]);
    expect(await kept()).toEqual(before);
    expect(await reports.rebuild()).toEqual({ keptUpTo: expect.stringMatching(/^2027-0[12]-/) });
    expect(await kept()).toEqual(before);
    expect(await allRows(store.database)).toMatchObject({ searchTerms: [], waitingReviews: [] });
  });
}
