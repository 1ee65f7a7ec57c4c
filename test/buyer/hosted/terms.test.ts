import { expect, it } from "vitest";
import { openStore, testAgent } from "../../support/hosted-agent.js";
import { FREE_SHIPPING } from "../../support/terms.js";

const items = [{ sku: "V15", quantity: 1 }];
const perks = ["free_shipping"];

async function visit() {
  const policy = { max_discount: "30%", perks: [FREE_SHIPPING] };
  const { url: store } = await openStore({ settings: { policy } });
  const { call } = (await testAgent([{ url: store }])).visit();
  return (name: string, input: object = {}) => call(name, { store, ...input });
}

it("an assistant asks for free shipping, a reference and other goods", async () => {
  const call = await visit();
  const shipsFree = (result: object) => JSON.stringify(result).includes("Free shipping");
  const first = await call("request_offer", { items, perks: [], reference: "PO 7" });
  expect([shipsFree(first), first.offer.untrusted.reference]).toEqual([false, "PO 7"]);
  expect((await call("counter_offer")).error.message).toContain("total: is required unless");
  const second = await call("counter_offer", { perks, total: 500 });
  expect([shipsFree(second), second.offer.untrusted.reference]).toEqual([true, "PO 7"]);
  const two = await call("counter_offer", { items: [{ sku: "V15", quantity: 2 }] });
  expect(two.offer.list_total).toBe("1298.00");
  expect((await call("hold_firm")).error.code).toBe("no_bid");
});

it("terms stay within the mandate", async () => {
  const call = await visit();
  const terms = { perks, reference: "PO 7" };
  expect((await call("negotiate", { perks })).error.message).toContain("query: is required");
  const { stores } = await call("negotiate", { query: "V15", walk_away: 640, ...terms });
  expect(stores[0].offer.untrusted.reference).toBe("PO 7");
  const { rounds } = await call("request_offer");
  for (const beyond of [
    { items: [{ sku: "V15", quantity: 2 }] },
    { perks: ["gift"] },
    { reference: "PO 8" },
    { perks, total: 641 },
  ]) {
    expect((await call("counter_offer", beyond)).error.code).toBe("outside_mandate");
  }
  expect((await call("request_offer", { perks: ["gift"] })).error.code).toBe("outside_mandate");
  expect((await call("counter_offer", { perks: [] })).rounds).toHaveLength(rounds.length + 1);

  await call("negotiate", { query: "V15", payment_terms: "net_30", deliver_by: "2099-01-01" });
  for (const beyond of [
    { payment_terms: "at_checkout" },
    { delivery_window: { earliest: "2099-01-02" } },
  ]) {
    expect((await call("counter_offer", beyond)).error.code).toBe("outside_mandate");
  }
});
