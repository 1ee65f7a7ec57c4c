import { describe, expect, it } from "vitest";
import { createOperations } from "../../../src/core/negotiation/operations.js";
import { createReviews } from "../../../src/core/negotiation/reviews.js";
import { DAY, HOUR } from "../../../src/lib/time.js";
import { AGENT, type Json, PRODUCTS, type StoreOptions, testStore } from "../../support/gateway.js";
import { ask, buy, HELMETS, haggle, idOf, REVIEWING, signedIn } from "./support.js";

const withHelmet = (changes: object) =>
  PRODUCTS.map((product) => (product.sku === "HELMET" ? { ...product, ...changes } : product));

async function waiting(lastBid?: string, options?: StoreOptions) {
  const store = await testStore({ settings: REVIEWING, ...options });
  const offer = await haggle(store, lastBid);
  const decide = (verb: string, body?: object) =>
    store.merchant(`/reviews/${idOf(offer)}/${verb}`, body);
  async function successor() {
    return (await store.get({ offer_id: (await store.get(offer)).body.current_offer_id })).body;
  }
  return { store, offer, decide, successor };
}

it("shows the merchant the bid, the cost and the margin, and the agent only that it waits", async () => {
  const { store, offer } = await waiting();
  expect(offer.review).toEqual({ status: "pending", until: expect.any(String) });
  expect(Date.parse(offer.review.until) - Date.parse(offer.issued_at)).toBe(DAY);
  expect((await ask(store, "/reviews")).body.reviews).toMatchObject([
    {
      id: idOf(offer),
      lowest_total: "1875.00",
      bid: { total: "2000.00", cost: "1400.00", margin: "600.00", within_limits: true },
    },
  ]);
});

it("approves after the standing offer has expired, with a lifetime and a disclosure of its own", async () => {
  const { store, offer, decide, successor } = await waiting();
  store.advance(5 * HOUR);
  await store.runJobs();
  expect((await decide("approve")).body).toMatchObject({ total: "2000.00", status: "open" });
  const approved = await successor();
  expect(approved).toMatchObject({
    total: "2000.00",
    counters_left: 0,
    review: { status: "approved" },
  });
  expect(Date.parse(approved.expires_at) - Date.parse(approved.issued_at)).toBe(7 * 24 * HOUR);
  expect(approved.disclosure.statement).toMatch(/review/i);
  expect(approved.disclosure.statement).not.toBe(offer.disclosure.statement);
  expect((await buy(store, approved)).total).toBe("2000.00");
  expect((await ask(store, "/overview")).body.totals).toMatchObject({
    revenue: "2000.00",
    discount: "500.00",
    margin: "600.00",
  });
  expect((await decide("approve")).body.code).toBe("review_closed");
});

it("keeps the offer's labels on an approval, though the store has changed them since", async () => {
  const { store, offer, decide, successor } = await waiting();
  await store.reconfigure({
    policy: { ...REVIEWING.policy, labels: { uses_personal_data: false } },
  });
  await decide("approve");
  expect(offer.disclosure.labels).toHaveLength(1);
  expect((await successor()).disclosure.labels).toEqual(offer.disclosure.labels);
});

it.each([
  ["keeps the dates of an offer that still binds", 0.5 * HOUR, "2027-01-07", []],
  ["gives new dates once the offer has lapsed", 5 * DAY, "2027-01-12", ["delivery_window_unmet"]],
])("%s", async (_, wait, earliest, reasons) => {
  const store = await testStore({
    now: () => Date.parse("2027-01-04T23:45:00Z"),
    settings: {
      store: { lead_time: "3d" },
      policy: { review: { ...REVIEWING.policy.review, wait: "7d" } },
    },
  });
  const request = { ...HELMETS, delivery_window: { latest: "2027-01-08" } };
  const offer = await haggle(store, "2000.00", request);
  store.advance(wait);
  await store.merchant(`/reviews/${idOf(offer)}/approve`);
  const { body } = await store.get({ offer_id: (await store.get(offer)).body.current_offer_id });
  expect(body.terms.delivery.earliest).toBe(earliest);
  expect(body.reasons.map(({ code }: Json) => code)).toEqual(["review_approved", ...reasons]);
});

it("names another price, between the bid and the standing offer", async () => {
  const { decide, successor } = await waiting();
  for (const total of ["1999.00", "2500.00"])
    expect((await decide("approve", { total })).body.code).toBe("price_refused");
  for (const body of [
    { total: "2050.001" },
    { total: "2,050" },
    { total: "" },
    { total: null },
    { totl: "2050" },
  ])
    expect((await decide("approve", body)).body.code).toBe("invalid_message");
  expect((await decide("approve", { total: "2050" })).status).toBe(200);
  expect((await successor()).total).toBe("2050.00");
});

it.each([
  ["$2,100.00", "2100.00"],
  ["2,100", "2100.00"],
  ["2100,00", "2100.00"],
  ["2.100,00 USD", "2100.00"],
  ["2.100", undefined],
  ["€2100", undefined],
  ["2.1e+3", undefined],
])("reads %s, typed as another price, as %s", async (total, approved) => {
  const { store, offer } = await waiting();
  await (await signedIn(store)).submit(`/reviews/${idOf(offer)}/price`, { total });
  expect((await ask(store, `/negotiations/${idOf(offer)}`)).body).toMatchObject({
    total: approved ?? offer.total,
    review: { status: approved ? "approved" : "pending" },
  });
});

describe("a total that unit prices cannot reach", () => {
  async function setUp() {
    const store = await testStore({ settings: REVIEWING });
    const offer = await haggle(store, "6200.00", { items: [{ sku: "HELMET", quantity: 300 }] });
    const path = `/reviews/${idOf(offer)}`;
    const shown = async () => (await ask(store, `/negotiations/${idOf(offer)}`)).body;
    return { store, path, shown, merchant: await signedIn(store) };
  }

  it("is shown before it binds, beside the next one up", async () => {
    const { store, path, shown, merchant } = await setUp();
    expect((await ask(store, `${path}?total=6350`)).body).toMatchObject({
      approval: { total: "6198.00" },
      named: [{ total: "6348.00" }, { total: "6351.00", lines: [{ unit_price: "21.17" }] }],
    });
    expect((await merchant.get("/reviews")).text).toContain("Approve $6,198.00");
    const { text } = await merchant.submit(`${path}/price`, { total: "6,350" });
    expect(text).toMatch(/Offer \$6,348\.00.*Offer \$6,351\.00.*name="total" value="6,350"/s);
    await merchant.submit(`${path}/approve`);
    await store.merchant(`${path}/approve`, { total: "6350", expected_total: "6350" });
    expect((await shown()).review.status).toBe("pending");

    for (const _instance of [1, 2]) {
      const { status } = await merchant.submit(`${path}/price`, {
        total: "6,350",
        shown: "6348.00",
      });
      expect(status).toBe(303);
    }
    expect((await shown()).total).toBe("6348.00");
    expect((await merchant.submit(`${path}/price`, { total: "6351" })).status).toBe(409);
    expect((await merchant.get("/negotiations?stage=review")).text).toContain(">Approved<");
  });

  it("does not bind by a button from before a price cut, and the card says what has changed", async () => {
    const { store, path, shown, merchant } = await setUp();
    await store.setProducts(withHelmet({ price: 2000 }));
    await store.merchant("/agents/block", { agent: AGENT.url });
    const { text } = await merchant.submit(`${path}/approve`, { shown: "6198.00" });
    expect(text).toMatch(
      /Nothing was approved.*list total of \$6,000\.00.*You have blocked this agent.*listed at \$7,500\.00.*Approve \$6,000\.00/s,
    );
    expect((await shown()).review.status).toBe("pending");
  });
});

it("shows the review's own limit behind an approved price", async () => {
  const { decide } = await waiting();
  expect((await decide("approve")).body.timeline.at(-1).offer.lines).toMatchObject([
    { unit_price: "20.00", limit: "18.75", lowest_offer: "18.75" },
  ]);
});

it("declines, and leaves the standing offer good", async () => {
  const { store, offer, decide } = await waiting();
  await decide("decline");
  expect((await store.get(offer)).body).toMatchObject({
    status: "open",
    review: { status: "declined" },
  });
  expect((await decide("approve")).body.code).toBe("review_closed");
  expect((await store.accept(offer)).body.total).toBe(offer.total);
});

it.each([
  ["approve", "approved"],
  ["decline", "declined"],
])("can %s by an offer's id", async (verb, status) => {
  const { store, offer } = await waiting();
  const { body } = await store.merchant(`/reviews/${offer.offer_id}/${verb}`);
  expect(body).toMatchObject({ id: idOf(offer), review: { status } });
});

it("takes silence as declining, without waiting for a timer", async () => {
  const { store, offer, decide } = await waiting();
  store.advance(DAY);
  expect((await store.get(offer)).body.review.status).toBe("declined");
  expect((await decide("approve")).body.code).toBe("review_closed");
  expect((await ask(store, "/reviews")).body.reviews).toEqual([]);
});

it("never crosses the hard floor as it is at the moment of the click", async () => {
  const { store, offer, decide } = await waiting();
  await store.setProducts(withHelmet({ floor: 2060 }));
  expect((await ask(store, "/reviews")).body.reviews).toMatchObject([
    { lowest_total: "2060.00", bid: { within_limits: false } },
  ]);
  for (const body of [undefined, { total: "2059.99" }])
    expect((await decide("approve", body)).body.code).toBe("price_refused");
  const click = await (await signedIn(store)).submit(`/reviews/${idOf(offer)}/approve`);
  expect([click.status, click.text]).toEqual([422, expect.stringContaining("limits is $2,060.00")]);
  expect((await decide("approve", { total: "2060" })).body.total).toBe("2060.00");
});

it("approves nothing while a new price for the goods is held", async () => {
  const { store, decide } = await waiting();
  await store.proposeProducts(withHelmet({ price: 250 }));
  expect((await decide("approve")).body).toMatchObject({
    code: "price_refused",
    detail: expect.stringContaining("is held"),
  });
  await store.settleAll("discard");
  expect((await decide("approve")).body.total).toBe("2000.00");
});

it.each([
  ["alone", []],
  ["in a basket", [{ sku: "FILTER", quantity: 60 }]],
])("approves nothing once a floor has passed the standing price of a line %s", async (_, more) => {
  const store = await testStore({ settings: REVIEWING });
  const offer = await haggle(store, "2000.00", {
    items: [{ sku: "HELMET", quantity: 100 }, ...more],
  });
  store.advance(5 * HOUR);
  await store.setProducts(withHelmet({ floor: 2490 }));
  const { body } = await store.merchant(`/reviews/${idOf(offer)}/approve`, { total: offer.total });
  expect(body.code).toBe("price_refused");
  expect((await ask(store, "/reviews")).body.reviews[0].lowest_total).toBeUndefined();
});

it("keeps the margin of a rule that names the agent", async () => {
  const rules = [{ when: { agents: [AGENT.url] }, min_margin: "35%" }];
  const settings = { ...REVIEWING, policy: { ...REVIEWING.policy, rules } };
  const { store, decide } = await waiting("2000.00", { settings });
  expect((await ask(store, "/reviews")).body.reviews[0].lowest_total).toBe("2154.00");
  expect((await decide("approve")).body.code).toBe("price_refused");
});

it("does not take a price left blank for an approval of the bid", async () => {
  const { store, offer } = await waiting();
  const merchant = await signedIn(store);
  expect((await merchant.submit(`/reviews/${idOf(offer)}/price`, { total: " " })).status).toBe(400);
  expect((await store.get(offer)).body.review.status).toBe("pending");
});

it("gives a decision that races an Accept one winner", async () => {
  const store = await testStore({ settings: REVIEWING });
  const operations = createOperations(store.gateway.current());
  const reviews = createReviews(store.gateway.current());
  const caller = {
    strength: "bound",
    agent: "https://agent.example/.well-known/http-message-signatures-directory",
  } as const;
  for (let round = 0; round < 6; round++) {
    const offer = await haggle(store);
    const rivals = [
      () => operations.accept(caller, offer.offer_id, { id: crypto.randomUUID() }),
      () => reviews.approve(idOf(offer)),
    ];
    if (round % 2) rivals.reverse();
    const results = await Promise.all(rivals.map((rival) => rival()));
    expect(results.filter(({ ok }) => ok)).toHaveLength(1);
    const accepted = results[round % 2]?.ok;
    expect((await ask(store, `/negotiations/${idOf(offer)}`)).body).toMatchObject(
      accepted ? { status: "accepted", total: offer.total } : { status: "open", total: "2000.00" },
    );
  }
});

it("waits or not by the list total alone, whatever the floor", async () => {
  for (const floor of [100, 1900, 2100, 2500]) {
    const { store, offer } = await waiting("2000.00", { products: withHelmet({ floor }) });
    const lastOf = (quantity: number, bid: string) =>
      haggle(store, bid, { items: [{ sku: "HELMET", quantity }] });
    const statuses = [offer, await lastOf(40, "3.00"), await lastOf(39, "3.00")].map(
      (each) => each.review?.status,
    );
    expect(statuses).toEqual(["pending", "pending", undefined]);
  }
});

it("leads every page, and fires a webhook that can be retried from Health", async () => {
  const received: Json[] = [];
  let status = 500;
  const { store, offer } = await waiting("2000.00", {
    settings: {
      ...REVIEWING,
      webhooks: [{ url: "https://shop.example/hook", events: ["review.requested"] }],
    },
    secrets: { AGENT_OFFERS_WEBHOOK_SECRET: `whsec_${"A".repeat(44)}` },
    fetch: async (input, init) => {
      received.push(await new Request(input, init).json());
      return new Response(null, { status });
    },
  });
  const merchant = await signedIn(store);
  for (const path of [
    "",
    "/negotiations",
    `/negotiations/${idOf(offer)}`,
    "/policy",
    "/agents",
    "/health",
  ])
    expect((await merchant.get(path)).text).toMatch(/1 bid is waiting for you.*<h1>/s);

  await store.runJobs();
  const [job] = (await ask(store, "/health")).body.stuck_jobs;
  expect(job).toMatchObject({
    kind: "webhook",
    attempts: 1,
    error: expect.stringContaining("500"),
  });
  expect((await merchant.get("/health")).text).toContain("Retry now");
  status = 200;
  expect((await merchant.submit("/jobs/retry", { id: job.id })).status).toBe(303);
  await store.runJobs();
  expect(received).toHaveLength(2);
  expect(received[1]).toMatchObject({
    type: "review.requested",
    data: { negotiation_id: idOf(offer), bid: "2000.00" },
  });
  expect((await store.merchant("/jobs/retry", { id: job.id })).status).toBe(404);
});
