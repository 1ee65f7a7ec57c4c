import { expect, it } from "vitest";
import { approvalView } from "../../src/buyer/purchase/view-models.js";
import { HOUR } from "../../src/lib/time.js";
import { helmetStores, MANDATE, tampering, testPurchase } from "../support/buyer.js";
import type { Json } from "../support/gateway.js";

async function negotiated(options?: Parameters<typeof testPurchase>[1]) {
  const stores = await helmetStores();
  const buyer = testPurchase(stores.all, options);
  for (const store of stores.urls) await buyer.call("request_offer", { store });
  const handle = (store: string) => ({
    store,
    offer_id: buyer.purchase.negotiationWith(store).offer?.offer_id,
  });
  const canAccept = () => buyer.purchase.approved !== undefined;
  const approveBravo = async () => {
    await buyer.call("request_approval", { store: stores.bravo.url });
    await buyer.approve();
    return handle(stores.bravo.url);
  };
  return { ...stores, ...buyer, handle, canAccept, approveBravo };
}

it("accepts the approved offer alone, and once among simultaneous calls", async () => {
  const { alpha, bravo, call, handle, counts, approveBravo } = await negotiated();
  expect((await call("accept_offer", handle(bravo.url))).error.code).toBe("not_approved");
  const approved = await approveBravo();
  for (const other of [handle(alpha.url), { ...approved, offer_id: "another" }]) {
    expect((await call("accept_offer", other)).error.code).toBe("not_approved");
  }
  const results = await Promise.all([1, 2, 3].map(() => call("accept_offer", approved)));
  expect(results.filter(({ error }) => !error)).toHaveLength(1);
  expect(await call("accept_offer", approved)).toEqual(results.find(({ error }) => !error));
  expect(counts("accept")).toEqual([0, 1, 0]);
  expect(counts("reject")).toEqual([1, 0, 1]);
});

it.each<[string, (world: Awaited<ReturnType<typeof negotiated>>) => unknown]>([
  ["is countered", ({ call, bravo }) => call("counter_offer", { store: bravo.url, total: 2000 })],
  ["is replaced", ({ call, bravo }) => call("request_offer", { store: bravo.url })],
  ["expires", ({ alpha }) => alpha.advance(2 * HOUR)],
  ["is taken back", ({ purchase }) => purchase.revoke()],
  [
    "was judged under another mandate",
    async ({ call, approve }) => {
      await call("request_mandate_change", { mandate: { ...MANDATE, walk_away: 2300 } });
      await approve();
    },
  ],
])("ends an approval whose offer %s", async (_, change) => {
  const world = await negotiated();
  await world.approveBravo();
  expect(world.canAccept()).toBe(true);
  await change(world);
  expect(world.canAccept()).toBe(false);
});

it("drops a store that withdraws the approved offer, and keeps its rivals", async () => {
  const { alpha, bravo, call, purchase, approveBravo, counts } = await negotiated();
  const approved = await approveBravo();
  await bravo.merchant("/withdrawals", { all: true });
  const { error } = await call("accept_offer", approved);
  expect(error).toMatchObject({ code: "offer_expired" });
  expect(JSON.stringify(error)).toContain("withdrawn");
  expect([bravo, alpha].map(({ url }) => purchase.negotiationWith(url).status)).toEqual([
    "dropped",
    "open",
  ]);
  expect(counts("reject")).toEqual([0, 0, 0]);
});

it("takes only the request's own code, and withdraws the request after five wrong ones", async () => {
  const { alpha, bravo, call, purchase, canAccept } = await negotiated();
  await call("request_approval", { store: alpha.url });
  const first = purchase.pending ?? expect.unreachable();
  expect((await call("request_approval", { store: bravo.url })).error.code).toBe(
    "approval_pending",
  );
  purchase.refuse(first.id);
  await call("request_approval", { store: bravo.url });
  const { id, code } = purchase.pending ?? expect.unreachable();
  await expect(purchase.approve(first.id, code)).rejects.toMatchObject({ code: "no_such_request" });
  for (const wrong of [first.code, "", "-", "AAAA-AAAA", code.slice(1)]) {
    await expect(purchase.approve(id, wrong)).rejects.toMatchObject({ code: "wrong_code" });
  }
  await expect(purchase.approve(id, code)).rejects.toMatchObject({ code: "no_such_request" });
  expect(canAccept()).toBe(false);
});

it("sends a bid within the mandate, and holds one beyond it for the person", async () => {
  const mandate = { ...MANDATE, walk_away: 2300 };
  const { alpha, call, approve, canAccept } = await negotiated({ mandate });
  const store = alpha.url;
  expect((await call("counter_offer", { store, total: "2300.01" })).status).toBe("needs_approval");
  expect(alpha.count("counter")).toBe(0);
  await approve();
  expect(alpha.count("counter")).toBe(1);
  expect(canAccept()).toBe(false);
  await call("counter_offer", { store, total: "2300.00" });
  const { rounds } = await call("hold_firm", { store });
  expect(rounds.map(({ bid }) => bid)).toEqual([undefined, "2300.01", "2300.00", "2300.00"]);
});

it("never recommends a substitute that the agent chose, nor bids on it unasked", async () => {
  const { alpha, bravo, call } = await negotiated();
  const store = alpha.url;
  const substitute = await call("request_offer", {
    store,
    items: [{ sku: "CHEAP", quantity: 100 }],
  });
  expect(substitute.lost_because).toEqual(["It is not for the mandate's goods."]);
  expect((await call("compare_offers")).recommended.store).toBe(bravo.url);
  expect((await call("counter_offer", { store, total: 800 })).status).toBe("needs_approval");
});

it("changes the mandate only on approval, and shows the agent no code", async () => {
  const { call, purchase, approve } = await negotiated();
  const asked = await call("request_mandate_change", { mandate: { ...MANDATE, walk_away: 9000 } });
  const seen = [asked, await call("get_history"), await call("get_mandate")];
  expect(JSON.stringify(seen)).not.toContain(purchase.pending?.code);
  expect(seen[2].mandate.walk_away).toBe("2500.00");
  await approve();
  expect((await call("get_mandate")).mandate.walk_away).toBe("9000");
});

it("keeps the approval when the answer to an Accept is lost", async () => {
  let down = true;
  const { call, approveBravo } = await negotiated({
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (down && String(url).endsWith("/accept")) throw new TypeError("connection reset");
      return response;
    },
  });
  const approved = await approveBravo();
  expect((await call("accept_offer", approved)).error.code).toBe("unreachable");
  down = false;
  expect((await call("accept_offer", approved)).untrusted.kind).toBe("discount_code");
});

it("withholds a handoff that differs, keeps the rivals, and skips the store the second time", async () => {
  const fetch = tampering((body) => (body.type === "Handoff" ? { ...body, total: "9.00" } : body));
  const { alpha, bravo, call, purchase, approveBravo } = await negotiated({
    fetch,
    mandate: { ...MANDATE, walk_away: 2600 },
  });
  for (const score of [0.3675, 0.2794]) {
    expect((await call("accept_offer", await approveBravo())).error.code).toBe("handoff_mismatch");
    expect(purchase.context.scores.of(bravo.url)).toBeCloseTo(score, 3);
    expect((await call("compare_offers")).recommended.store).toBe(alpha.url);
    await call("request_offer", { store: bravo.url });
  }
  expect(purchase.orders).toEqual([]);
  expect(purchase.negotiationWith(bravo.url).failure?.code).toBe("low_score");
  expect((await call("find_stores")).skipped_for_low_score).toBe(1);
});

it.each(["accept_offer", "reject_offer"])(
  "does not revive an approval after %s, when the store sends the same offer again",
  async (ending) => {
    const first = new Map<string, Json>();
    const fetch = tampering((body, url) => {
      if (body.type !== "Offer") return body;
      if (!first.has(url)) first.set(url, body);
      return first.get(url);
    });
    const { bravo, call, approveBravo, canAccept } = await negotiated({ fetch });
    const approved = await approveBravo();
    expect((await call(ending, approved)).error).toBeUndefined();
    const again = await call("request_offer", { store: bravo.url });
    expect([again.status, again.offer.untrusted.offer_id]).toEqual(["open", approved.offer_id]);
    expect(canAccept()).toBe(false);
  },
);

it("stops bidding when the person lowers the walk-away in the middle of a run", async () => {
  const { alpha } = await helmetStores();
  const { call, approve } = testPurchase([alpha], {
    async fetch(url, init) {
      if (String(url).endsWith("/counter") && alpha.count("counter") === 0) {
        await call("request_mandate_change", {
          mandate: { ...MANDATE, target: 1000, walk_away: 1500 },
        });
        await approve();
      }
      return fetch(url, init);
    },
  });
  await call("negotiate");
  expect(alpha.count("counter")).toBe(1);
});

it("warns the person that a second approval is a second purchase", async () => {
  const { bravo, call, purchase, approveBravo } = await negotiated();
  const { total } = await call("accept_offer", await approveBravo());
  await call("request_offer", { store: bravo.url });
  await call("request_approval", { store: bravo.url });
  expect(approvalView(purchase)?.warnings).toEqual([
    `This is a further purchase: you already accepted ${total} USD at ${bravo.url}.`,
  ]);
});

it("refuses a proposed mandate whose goods would not read as they are", async () => {
  const { call } = testPurchase((await helmetStores()).all);
  const mandate = { ...MANDATE, items: [{ sku: "A\u202e001", quantity: 1 }] };
  const { error } = await call("request_mandate_change", { mandate });
  expect(error?.message).toContain("must not hold invisible characters");
});
