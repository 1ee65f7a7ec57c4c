import { expect, it } from "vitest";
import { breaches, caveats, rank } from "../../src/buyer/mandate/compare.js";
import { Mandate } from "../../src/buyer/mandate/mandate.js";
import { haggle } from "../../src/buyer/purchase/haggle.js";
import { Negotiation } from "../../src/buyer/purchase/negotiation.js";
import { connect } from "../../src/client.js";
import { DAY, dayOf } from "../../src/lib/time.js";
import { AGENT, type Json, type Settings, testStore } from "../support/gateway.js";
import { everyTerm } from "../support/terms.js";

const items = [{ sku: "V15", quantity: 1 }];
const mandateWith = (fields: object) =>
  Mandate.parse({ items, target: 570, walk_away: 700, currency: "USD", ...fields });

async function shop(settings: Settings = { policy: everyTerm() }) {
  const store = await testStore({ settings });
  const { fetch, now } = store;
  return {
    store,
    client: await connect(store.url, { key: AGENT.key, agent: AGENT.url, fetch, now }),
  };
}

async function haggled(mandate: Mandate, settings?: Settings) {
  const { store, client } = await shop(settings);
  const negotiation = new Negotiation(store.url, {
    connect: async () => client,
    scores: { of: () => 1, record() {} } as Json,
    auditTrail: { add() {} } as Json,
    now: store.now,
  });
  await haggle([negotiation], () => mandate);
  return negotiation.quote();
}

it("the client changes terms, and follows a review that charges for time to pay", async () => {
  const review = { min_total: "100" };
  const policy = { ...everyTerm(), review, payment_terms: [{ code: "net_30", cost: "1%" }] };
  const { store, client } = await shop({ policy });
  const first: Json = await client.requestOffer({ items, perks: [] });
  const same = await client.counter(first, {
    items: [{ sku: "V15", quantity: 3 }],
    perks: ["pony"],
  });
  expect(same.offer_id).toBe(first.offer_id);
  const two = await client.counter(first, { items: [{ sku: "V15", quantity: 2 }] });
  expect(Number(two.total)).toBeGreaterThan(Number(first.total));
  const waiting = await client.counter(two, { payment_terms: "net_30", reference: "PO 7" });
  const total = (Number(waiting.total) + 5).toFixed(2);
  expect((await store.merchant(`/reviews/${waiting.offer_id}/approve`, { total })).status).toBe(
    200,
  );
  const approved = await client.waitForReview(waiting);
  expect((await client.accept(approved)).terms).toMatchObject({
    payment_terms: "net_30",
    reference: "PO 7",
  });
});

it("the haggler asks for the mandate's terms, and offers are compared by them", async () => {
  const mandate = mandateWith({ perks: ["gift"], payment_terms: "net_30", reference: "PO 7" });
  const [giving, plain] = [await haggled(mandate), await haggled(mandate, {})];
  expect(giving.offer.terms).toMatchObject({
    perks: [{ code: "gift" }],
    payment_terms: "net_30",
    reference: "PO 7",
  });
  expect(giving.offer.counters_left).toBeLessThan(3);
  expect(breaches(giving, mandate)).toEqual([]);
  expect(breaches(giving, { ...mandate, payment_terms: "net_15" })).toEqual([]);
  expect(breaches(plain, mandate)).toMatchObject([{ kind: "payment" }]);
  expect(caveats([giving], { ...mandate, reference: "PO 8" })).toHaveLength(1);

  const shipping = [{ code: "free_shipping", description: "", max_value: "50.00" }];
  const other = {
    store: "other",
    offer: { ...giving.offer, terms: { ...giving.offer.terms, perks: shipping } },
  };
  expect(rank([other, giving], mandate, Date.now())[0]?.store).toBe(giving.store);
  expect(rank([giving, other], mandateWith({}), Date.now())[0]?.store).toBe("other");
});

it("the haggler names its deadline only where a long offer's dates would miss it", async () => {
  const settings = { store: { lead_time: "2d" } };
  const by = (days: number) =>
    mandateWith({ buyer_type: "business", deliver_by: dayOf(Date.now() + days * DAY) });
  const [hurried, relaxed] = [await haggled(by(3), settings), await haggled(by(30), settings)];
  expect(breaches(hurried, by(3))).toEqual([]);
  expect(relaxed.offer.terms.delivery?.latest).toBe(dayOf(Date.now() + 5 * DAY));
});
