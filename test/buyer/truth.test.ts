// What a purchase says of itself, which the desk, the tools and `buy` all repeat.
import { describe, expect, it } from "vitest";
import { Mandate } from "../../src/buyer/mandate/mandate.js";
import { Purchase } from "../../src/buyer/purchase/purchase.js";
import { comparison, orderView, outcomeView } from "../../src/buyer/purchase/view-models.js";
import { DAY, HOUR, MINUTE } from "../../src/lib/time.js";
import { helmetStores, MANDATE, REVIEWED, testPurchase } from "../support/buyer.js";

/** Bravo alone or with Alpha, behind a network that a test can break for some paths. */
async function buying(names: ("alpha" | "bravo")[] = ["bravo"], settings = {}) {
  const stores = await helmetStores(settings);
  const network = {
    down: /$^/,
    deaf: /$^/,
    garbled: /$^/,
    delay: undefined as Promise<void> | undefined,
  };
  const buyer = testPurchase(
    names.map((name) => stores[name]),
    {
      async fetch(url, init) {
        if (String(url).startsWith(stores.bravo.url)) await network.delay;
        if (network.down.test(String(url))) return failing();
        if (network.garbled.test(String(url))) return new Response("Back soon");
        const response = await fetch(url, init);
        return network.deaf.test(String(url)) ? failing() : response;
      },
    },
  );
  const { purchase } = buyer;
  const ask = () =>
    purchase.requestApproval({
      kind: "accept",
      quote: purchase.negotiationWith(stores.bravo.url).quote(),
    });
  const accept = () =>
    purchase.accept(stores.bravo.url, purchase.approved?.offer.offer_id ?? "none");
  return { ...stores, ...buyer, network, ask, accept };
}

/** A proxy's error, which the client does not spend time on retrying. */
function failing() {
  return new Response("Server error", { status: 500 });
}

type World = Awaited<ReturnType<typeof buying>>;

async function changeMandate({ purchase, approve }: World, change: object) {
  purchase.requestApproval({ kind: "mandate", mandate: Mandate.parse({ ...MANDATE, ...change }) });
  await approve();
}

it.each<[string, (world: World) => unknown]>([
  ["the offer has expired. Ask again", ({ bravo }) => bravo.advance(2 * HOUR)],
  ["the offer was rejected", ({ purchase }) => purchase.rejectAll()],
  ["the mandate has changed", (w) => changeMandate(w, { items: [{ sku: "CHEAP", quantity: 1 }] })],
  ["the mandate has changed", (w) => changeMandate(w, { target: 10, walk_away: 20 })],
  [
    "no answer came. Try again later",
    ({ network, purchase }) => {
      network.down = /./;
      return purchase.negotiate();
    },
  ],
  [
    "only list prices",
    async ({ bravo, purchase }) => {
      await bravo.merchant("/pause", {});
      await purchase.negotiate();
    },
  ],
])("does not call a deal impossible when %s", async (cause, change) => {
  const world = await buying();
  await world.purchase.negotiate();
  await change(world);
  expect(comparison(world.purchase).no_deal).toMatch(new RegExp(`^No deal so far: .*${cause}`));
});

it("shows a slow store, and recommends no other until it has answered", async () => {
  const { alpha, bravo, purchase, network } = await buying(["alpha", "bravo"]);
  let answer = () => {};
  network.delay = new Promise((resolve) => (answer = resolve));
  const running = purchase.negotiate();
  await expect.poll(() => comparison(purchase).waiting_for).toEqual([bravo.url]);
  expect(comparison(purchase)).toMatchObject({
    recommended: null,
    no_deal: undefined,
    stores: [{ store: alpha.url, status: "open" }, { waiting: true }],
  });
  answer();
  await running;
  expect(comparison(purchase)).toMatchObject({ recommended: { store: bravo.url }, caveats: [] });
});

it.each([
  ["/", "no answer came"],
  ["/.*/counter", "the haggling was cut short"],
])("warns that a store which fails at %s may be cheaper", async (path, cause) => {
  const { alpha, purchase, network } = await buying(["alpha", "bravo"]);
  network.down = new RegExp(alpha.url + path);
  await purchase.negotiate();
  expect(comparison(purchase).caveats).toEqual([expect.stringMatching(`better offer.*${cause}`)]);
});

it.each<[string, (world: World) => unknown]>([
  ["expired", ({ bravo }) => bravo.advance(2 * HOUR)],
  ["replaced", ({ purchase }) => purchase.negotiate()],
  ["closed", ({ purchase }) => purchase.rejectAll()],
])("says so when a request, or an approval, ends as %s", async (outcome, change) => {
  for (const isApproved of [false, true]) {
    const world = await buying();
    await world.purchase.negotiate();
    world.ask();
    if (isApproved) await world.approve();
    expect(world.purchase.outcome).toBe(isApproved ? "approved" : undefined);
    await change(world);
    expect(world.purchase.outcome).toBe(outcome);
  }
});

it("says that five wrong codes withdrew the request", async () => {
  const { purchase, ask } = await buying();
  await purchase.negotiate();
  const { id } = ask();
  for (let tries = 0; tries < 5; tries++) await expect(purchase.approve(id, "")).rejects.toThrow();
  expect(outcomeView(purchase)?.message).toContain("five wrong codes");
});

it("sees a merchant's approval that comes after the offer has expired", async () => {
  const { alpha, purchase, network } = await buying(["alpha"], { policy: REVIEWED });
  await purchase.negotiate();
  await alpha.advance(3 * HOUR);
  network.down = /./;
  await purchase.refreshOffers();
  expect(comparison(purchase).stores[0].note).toMatch(/may still answer.*could not be asked/);
  network.down = /$^/;
  const waiting = purchase.refreshOffers(30_000);
  const { offer_id = "" } = purchase.negotiationWith(alpha.url).offer ?? {};
  await expect.poll(() => alpha.count(offer_id)).toBe(1);
  expect(comparison(purchase).no_deal).toContain("looking at the request");
  await alpha.approveReview(240_000);
  await waiting;
  expect(comparison(purchase).recommended?.total).toBe("2400.00");
});

it.each<[string, (world: World) => unknown]>([
  ["a second reading", ({ purchase }) => purchase.refreshOffers()],
  ["an Accept", ({ accept }) => expect(accept()).rejects.toMatchObject({ code: "offer_expired" })],
])("says that an offer was withdrawn, once %s finds it so", async (_, find) => {
  const world = await buying();
  await world.purchase.negotiate();
  world.ask();
  await world.approve();
  await world.bravo.merchant("/withdrawals", { all: true });
  await find(world);
  expect(comparison(world.purchase)).toMatchObject({
    recommended: null,
    no_deal: expect.stringContaining("the offer was withdrawn"),
    stores: [{ lost_because: ["The store has withdrawn the offer."] }],
  });
  expect(outcomeView(world.purchase)?.outcome).toBe("closed");
});

it("keeps an approval through a second reading, even a garbled one", async () => {
  const { purchase, network, ask, approve, accept } = await buying();
  await purchase.negotiate();
  ask();
  await approve();
  await purchase.refreshOffers();
  network.garbled = /./;
  await purchase.refreshOffers();
  network.garbled = /$^/;
  expect(orderView(await accept()).status).toBe("accepted");
});

describe("an Accept with no answer", () => {
  async function unanswered(fault: "down" | "deaf") {
    const world = await buying();
    await world.purchase.negotiate();
    world.ask();
    await world.approve();
    world.network[fault] = /accept$/;
    await expect(world.accept()).rejects.toMatchObject({ code: "unreachable" });
    world.network[fault] = /$^/;
    return { ...world, view: () => comparison(world.purchase).stores[0] };
  }

  it("is not shown as open, and becomes an order if it arrived, even after a restart", async () => {
    const { purchase, bravo, view } = await unanswered("deaf");
    await purchase.negotiate();
    await purchase.rejectAll();
    expect(view()).toMatchObject({ status: "accepting", note: expect.stringContaining("taken") });
    const saved = JSON.parse(JSON.stringify(purchase.save()));
    const restored = Purchase.restore(saved, { ...purchase.context, listings: [] });
    await restored.refreshOffers();
    expect(restored.orders.map((order) => orderView(order).status)).toEqual(["accepted"]);
    expect([restored.approved, restored.outcome]).toEqual([undefined, "approved"]);
    expect(bravo.count("offers")).toBe(1);
  });

  it("is never sent again unasked if it did not arrive", async () => {
    const { purchase, bravo, view } = await unanswered("down");
    await purchase.refreshOffers();
    expect(view().status).toBe("accepting");
    await bravo.advance(3 * MINUTE);
    await purchase.refreshOffers();
    expect([view().status, view().note, bravo.count("accept")]).toEqual(["open", undefined, 0]);
  });
});

it.each<[string, (world: World, code?: string) => unknown]>([
  [
    "redeemed",
    async ({ bravo }, code) => {
      const lines = [{ sku: "B/2", quantity: 100, unit_price: "24.80" }];
      const held = await bravo.gateway.redemptions.hold({
        ...{ code: code ?? "", order_id: "1", currency: "USD", lines },
      });
      if (held.ok) await bravo.gateway.redemptions.confirm(held.value.redemption_id ?? "");
    },
  ],
  ["expired", ({ bravo }) => bravo.advance(DAY)],
  ["withdrawn", ({ bravo }) => bravo.merchant("/withdrawals", { all: true })],
  [
    "unknown",
    ({ bravo, network }) => {
      network.down = /./;
      return bravo.advance(DAY);
    },
  ],
])("gives no checkout for an order that is %s, and names its goods", async (status, change) => {
  const world = await buying();
  await world.purchase.negotiate();
  world.ask();
  await world.approve();
  const order = await world.accept();
  await change(world, order.handoff.handoff.code);
  await world.purchase.refreshOrders();
  const view = orderView(order, world.bravo.now());
  expect(view).toMatchObject({
    status,
    untrusted: { name: "Bravo", lines: [{ quantity: 100 }], code: undefined, url: undefined },
  });
  expect(view.summary).not.toContain("Finish");
});
