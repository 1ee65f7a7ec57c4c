import { describe, expect, test } from "vitest";
import { DAY } from "../../../src/lib/time.js";
import { ask, buy, idOf, signedIn } from "../../server/merchant/support.js";
import {
  AGENT,
  type Json,
  OTHER_AGENT,
  PRODUCTS,
  type StoreOptions,
  testStore,
} from "../../support/gateway.js";

const BATTERY = { sku: "BATTERY", title: "Spare battery", price: 4900, cost: 1800, stock: 1 };
const POLICY = {
  tiers: [{ min_quantity: 10, opening_discount: "20%", max_discount: "35%" }],
  perks: [
    { code: "wrap", description: "Gift wrapping", cost: 4, value: 5 },
    { code: "battery", description: "A spare battery", sku: "BATTERY" },
  ],
  payment_terms: [{ code: "net_30", cost: "1.5%", when: { agents: [AGENT.url] } }],
};
const NOW = Date.parse("2027-01-04T12:00:00Z");
const UNBOUND = { signature: { components: ["@authority", "signature-agent"] } };
const STRANGER = { agent: OTHER_AGENT };

const shop = (policy = {}, options: StoreOptions = {}) =>
  testStore({
    now: () => NOW,
    products: [...PRODUCTS, BATTERY],
    ...options,
    settings: { policy: { ...POLICY, ...policy }, ...options.settings },
  });

const codes = (list: Json[]) => list.map(({ code }) => code);
const perksOf = (offer: Json) => codes(offer.terms.perks);
const declined = (offer: Json) =>
  offer.reasons.flatMap(({ term, value }: Json) => (term ? [[term, value].join(" ").trim()] : []));
const helmets = (quantity: number) => ({ items: [{ sku: "HELMET", quantity }] });

test("a bid in another currency than the offer's is refused, and spends no round", async () => {
  const store = await shop();
  const offer = await store.offer();
  const refused = await store.counter(offer, { total: 600, currency: "EUR" });
  const { body } = await store.counter(offer, { total: 600, currency: "USD" });
  expect([refused.body.code, body.counters_left]).toEqual(["unsupported_currency", 2]);
});

test("a review of time to pay speaks of no bid", async () => {
  const store = await shop({ review: { min_total: "100" } });
  const offer = await store.offer({ payment_terms: "net_30" }, STRANGER);
  expect(offer.reasons.at(-1).message).toContain("your request for time to pay");
});

describe("perks", () => {
  test("can be declined for a lower price, and then stay away", async () => {
    const store = await shop();
    const [given, bare] = [await store.offer(), await store.offer({ perks: [] })];
    expect([perksOf(given), perksOf(bare)]).toEqual([["battery"], []]);
    expect(Number(bare.total)).toBeLessThan(Number(given.total));
    expect(bare.options).toEqual({
      perks: [
        { code: "battery", description: "A spare battery", sku: "BATTERY" },
        { code: "wrap", description: "Gift wrapping" },
      ],
      payment_terms: ["net_30"],
    });
    const { status, body: without } = await store.counter(given, { perks: [] });
    const { body: later } = await store.counter(without, { total: 1 });
    expect([status, without.counters_left, perksOf(later)]).toEqual([201, 2, []]);
    expect(codes(without.reasons)).toEqual(["terms_changed"]);
  });

  test("that are asked for with a bid are met with it, or cost more", async () => {
    const store = await shop();
    const bid = async (message: object) =>
      (await store.counter(await store.offer({ perks: [] }), message)).body;
    const met = await bid({ total: "635.00", perks: ["battery"] });
    expect([met.total, perksOf(met), met.reasons[0].code]).toEqual([
      "635.00",
      ["battery"],
      "bid_met",
    ]);
    const [bare, wrapped] = [await bid({ total: 1 }), await bid({ total: 1, perks: ["wrap"] })];
    expect(Number(wrapped.total) - Number(bare.total)).toBeGreaterThan(4);
  });

  test("that the offer has already can be named at no cost", async () => {
    const store = await shop();
    const offer = await store.offer();
    expect((await store.counter(offer, { perks: ["battery"] })).body.offer_id).toBe(offer.offer_id);
    const { body: named } = await store.counter(offer, { perks: ["battery"], total: "615.00" });
    const { body: silent } = await store.counter(await store.offer(), { total: "615.00" });
    expect([named.total, perksOf(named)]).toEqual([silent.total, ["battery"]]);
  });

  test("that a round has no room for are declined, and given once it has", async () => {
    const perks = [{ code: "setup", description: "Setting up", cost: 250, value: 500 }];
    const products = [{ sku: "V15", title: "Vacuum", price: 100_000, floor: 50_000 }];
    const store = await shop({ stance: "firm", max_discount: undefined, perks }, { products });
    const offers = [await store.offer({ perks: ["setup"] })];
    for (const total of [1, 2, 3])
      offers.push((await store.counter(offers.at(-1), { total })).body);
    expect(offers.map((offer) => declined(offer).length)).toEqual([1, 1, 1, 0]);
    expect(offers[3]).toMatchObject({
      total: offers[2].total,
      terms: { perks: [{ code: "setup" }] },
    });
  });

  test("a gift comes out of the catalog's stock, and its cost out of the margin once", async () => {
    const store = await shop();
    const [first, second] = [await store.offer(), await store.offer()];
    expect(first.lines).toHaveLength(1);
    await buy(store, first);
    expect((await store.accept(second)).body.code).toBe("item_unavailable");
    const soldOut = await store.offer({ perks: ["battery"] });
    expect([codes(soldOut.options.perks), declined(soldOut)]).toEqual([
      ["wrap"],
      ["perks battery"],
    ]);

    const lines = [...first.lines, { sku: "BATTERY", quantity: 1, unit_price: "0" }];
    const order = lines.map(({ sku, quantity, unit_price }) => ({ sku, quantity, unit_price }));
    await store.merchant("/orders", { order_id: "order-1", currency: "USD", lines: order });
    await store.runJobs();
    expect((await ask(store, `/negotiations/${idOf(first)}`)).body.cost).toBe("418.00");
    const sold = await store.gateway.current().sales.products("2027-01-04", "", 10);
    expect(sold.reduce((all, { profit }) => all + profit, 0)).toBe(
      Math.round(first.total * 100) - 41_800,
    );
  });

  test("withdrawing a gift's SKU withdraws the offers that give it", async () => {
    const store = await shop();
    await Promise.all([store.offer(), store.offer({ perks: [] })]);
    expect((await store.merchant("/withdrawals", { sku: "BATTERY" })).body.withdrawn).toBe(1);
  });
});

describe("a term that is not on offer", () => {
  test.each([
    [{ perks: ["wrap", "pony"] }, "perks pony"],
    [{ payment_terms: "net_900" }, "payment_terms net_900"],
    [{ payment_terms: "net_30" }, "payment_terms net_30"],
  ])("%j is named, spends no round, and lets no bid be met", async (terms, named) => {
    const store = await shop();
    const offer = await store.offer({}, STRANGER);
    const { status, body } = await store.counter(offer, { ...terms, total: "640" }, STRANGER);
    expect([status, body.reasons[0].code, declined(body)]).toEqual([
      200,
      "offer_unchanged",
      [named],
    ]);
    expect({ ...body, reasons: [], in_reply_to: "" }).toEqual({
      ...offer,
      reasons: [],
      in_reply_to: "",
    });

    const asked = await store.offer(terms, STRANGER);
    const { body: next } = await store.counter(asked, { total: "620.00" }, STRANGER);
    expect([declined(asked), declined(next)]).toEqual([[named], [named]]);
    expect([next.total, codes(next.reasons)]).toEqual([
      "620.00",
      ["counter_offer", "term_declined"],
    ]);
    const dropped = { perks: perksOf(next), payment_terms: "at_checkout", total: "619.00" };
    expect(codes((await store.counter(next, dropped, STRANGER)).body.reasons)).toEqual(["bid_met"]);
  });

  test("is one that no single checkout delivers with the others", async () => {
    const checkout = (name: string, abilities: object) => ({
      name,
      kinds: ["checkout_link" as const],
      issue: () => ({ url: name }),
      ...abilities,
    });
    const checkouts = [
      checkout("gifts", { gifts: true }),
      checkout("credit", { paymentDays: [30] }),
    ];
    const store = await shop({}, { checkouts });
    const offer = await store.offer({
      perks: ["battery", "wrap"],
      payment_terms: "net_30",
      reference: "PO-1",
    });
    expect(declined(offer)).toEqual(["perks battery", "perks wrap", "reference"]);
    expect(codes(offer.options.perks)).toEqual(["battery"]);
    expect((await store.accept(offer)).body.handoff.url).toBe("credit");
  });

  test.each([
    [{}, "invalid_message"],
    [{ perks: "wrap" }, "invalid_message"],
    [{ reference: "x".repeat(101) }, "invalid_message"],
    [{ items: [{ sku: "NOTHING", quantity: 1 }] }, "unknown_item"],
    [{ items: [{ sku: "V15", quantity: 26 }] }, "item_unavailable"],
  ])("%j is refused", async (message, code) => {
    const store = await shop();
    const offer = await store.offer();
    expect((await store.counter(offer, message)).body.code).toBe(code);
    expect((await store.get(offer)).body).toMatchObject({ status: "open", counters_left: 3 });
  });
});

describe("a changed basket", () => {
  test("is priced for its own quantity, and takes no volume price or met bid back", async () => {
    const store = await shop({ perks: [], max_counter_offers: 5 });
    const one = await store.offer(helmets(1));
    const { body: many } = await store.counter(one, { ...helmets(100), total: "2000.00" });
    expect(many).toMatchObject({ total: "2000.00", lines: [{ quantity: 100 }], counters_left: 4 });
    const { body: back } = await store.counter(many, helmets(1));
    let stayed = await store.offer(helmets(1));
    for (const total of [1, 2]) stayed = (await store.counter(stayed, { total })).body;
    expect([back.total, back.counters_left]).toEqual([stayed.total, stayed.counters_left]);
  });

  test("is not met by a bid that was made for fewer units", async () => {
    const store = await shop({ perks: [] });
    const items = [{ sku: "V15", quantity: 2 }];
    const { body } = await store.counter(await store.offer(), { items, total: "630.00" });
    expect([body.lines[0].quantity, body.reasons[0].code]).toEqual([2, "counter_offer"]);
  });

  test("leaves every earlier answer as it was, and moves the merchant's views", async () => {
    const store = await shop();
    const baskets = [
      helmets(3),
      {},
      { items: [{ sku: "FILTER", quantity: 2 }, ...helmets(1).items] },
    ];
    const sends = [() => store.request({ id: "the-first-message" })];
    const answers = [await store.request({ id: "the-first-message" })];
    const found = async (q: string) =>
      (await ask(store, `/negotiations?q=${q}`)).body.negotiations.length;
    for (const [round, basket] of baskets.entries()) {
      const standing = answers[round]?.body;
      const send = () =>
        store.counter(standing, { id: `counter-message-${round}`, total: 1 + round, ...basket });
      sends.push(send);
      answers.push(await send());
      expect([await found("V15"), await found("HELMET"), await found("FILTER")]).toEqual([
        0,
        1,
        round >> 1,
      ]);
    }
    await store.restart();
    for (const [round, send] of sends.entries()) {
      const { text, body } = answers[round] as Json;
      expect((await send()).text).toBe(text);
      expect((await store.get(body)).body).toMatchObject({ lines: body.lines, proof: body.proof });
    }
    const { timeline } = (await ask(store, `/negotiations/${idOf(answers[0]?.body)}`)).body;
    expect(timeline.map(({ offer }: Json) => offer.total)).toEqual(
      answers.map(({ body }) => body.total),
    );
    const withdrawn = async (sku: string) =>
      (await store.merchant("/withdrawals", { sku })).body.withdrawn;
    expect([await withdrawn("V15"), await withdrawn("FILTER")]).toEqual([0, 1]);
  });

  test.each([
    ["the most units", { max_quantity: 50 }],
    ["the day's budget", { daily_discount_budget: 200 }],
  ])("cannot pass %s", async (_, policy) => {
    const store = await shop(policy);
    const { status, body } = await store.counter(await store.offer(helmets(1)), helmets(1000));
    expect([status, body.counters_left, declined(body)]).toEqual([200, 3, ["items"]]);
  });

  test("has the control group of the day on which the negotiation began", async () => {
    const products = Array.from({ length: 20 }, (_, n) => ({
      sku: `S${n}`,
      title: "Thing",
      price: 10_000,
    }));
    const store = await shop({ control: "50%", offer_ttl: "3d", perks: [] }, { products });
    const all = { items: products.map(({ sku }) => ({ sku, quantity: 1 })) };
    const atList = ({ lines }: Json) =>
      lines.map(({ unit_price }: Json) => unit_price === "100.00");
    const [first, small] = [
      await store.offer(all),
      await store.offer({ items: all.items.slice(0, 1) }),
    ];
    store.advance(DAY);
    expect(atList((await store.counter(small, all)).body)).toEqual(atList(first));
    expect(atList(await store.offer(all))).not.toEqual(atList(first));
  });
});

test("a moved delivery window gains and loses its price, and one that is missed is declined", async () => {
  const rules = [{ when: { min_delivery_slack: "14d" }, opening_discount: "8%" }];
  const store = await shop({ rules, perks: [] }, { settings: { store: { lead_time: "3d" } } });
  const move = async (offer: Json, latest: string, total?: string) =>
    (await store.counter(offer, { delivery_window: { latest }, total })).body;
  const patient = await move(await store.offer(helmets(1)), "2027-02-01");
  expect(patient).toMatchObject({ total: "23.00", terms: { delivery: { latest: "2027-02-01" } } });
  const hurried = await move(patient, "2027-01-05", "24.00");
  expect([hurried.total, declined(hurried)]).toEqual(["24.00", ["delivery_window"]]);
  expect(codes(hurried.reasons)).not.toContain("bid_met");
});

test("a reference keeps a met price, and reaches the checkout with the payment terms", async () => {
  const store = await shop();
  const offer = await store.offer({ perks: [], payment_terms: "net_30", reference: "PO-1" });
  const { body: met } = await store.counter(offer, { total: "630.00" });
  const { body: renamed } = await store.counter(met, { reference: "PO-2" });
  const carried = { payment_terms: "net_30", reference: "PO-2" };
  expect(renamed).toMatchObject({ total: "630.00", counters_left: 1, terms: carried });
  const { body: handoff } = await store.accept(renamed);
  expect(handoff.terms).toEqual(renamed.terms);
  expect((await store.redeem(handoff)).body).toMatchObject(carried);
});

describe("time to pay", () => {
  const NET_30 = { perks: [], payment_terms: "net_30" };
  const REVIEW = { review: { min_total: 100, max_discount: "25%" } };
  const approved = async (store: Json, offer: Json) =>
    (
      await store.get(
        { offer_id: (await store.get(offer, STRANGER)).body.current_offer_id },
        STRANGER,
      )
    ).body;

  test("goes to the agent that is named only on a bound signature", async () => {
    const store = await shop();
    expect((await store.offer(NET_30)).terms.payment_terms).toBe("net_30");
    for (const how of [UNBOUND, STRANGER]) {
      const offer = await store.offer(NET_30, how);
      expect([offer.terms.payment_terms, offer.options.payment_terms]).toEqual([undefined, []]);
    }
    const { body } = await store.counter(await store.offer(NET_30), helmets(50), UNBOUND);
    expect([body.terms.payment_terms, declined(body)]).toEqual([
      undefined,
      ["payment_terms net_30"],
    ]);
  });

  test("goes to any other through a review, whose limits cover its cost", async () => {
    const store = await shop(REVIEW);
    const offer = await store.offer(NET_30, STRANGER);
    expect([offer.review.status, declined(offer)]).toEqual(["pending", ["payment_terms net_30"]]);
    const [review] = (await ask(store, "/reviews")).body.reviews;
    // The floor is 561.37, and 1.5% of 649.00 is 9.74.
    expect(review).toMatchObject({
      bid: { total: offer.total, payment_terms: "net_30", cost: "409.74" },
      lowest_total: "571.11",
      highest_total: "649.00",
    });
    expect((await (await signedIn(store)).get("/reviews")).text).toContain("with 30 days to pay");
    const approve = (total: string) => store.merchant(`/reviews/${review.id}/approve`, { total });
    expect((await approve("649.01")).body.code).toBe("price_refused");
    expect((await approve("645.00")).status).toBe(200);
    const next = await approved(store, offer);
    expect([next.total, next.terms.payment_terms, declined(next)]).toEqual([
      "645.00",
      "net_30",
      [],
    ]);
  });

  test("is not approved for goods that the merchant has not seen", async () => {
    const store = await shop(REVIEW);
    const seen = await store.offer(NET_30, STRANGER);
    const { body: between } = await store.counter(
      seen,
      { payment_terms: "at_checkout", total: 1 },
      STRANGER,
    );
    expect([between.review, (await ask(store, "/reviews")).body.reviews]).toEqual([undefined, []]);
    const { body: larger } = await store.counter(
      between,
      { ...helmets(5000), ...NET_30 },
      STRANGER,
    );
    const approve = async (id: string) =>
      (await store.merchant(`/reviews/${id}/approve`, {})).status;
    expect([await approve(seen.offer_id), await approve(idOf(seen))]).toEqual([409, 409]);
    expect(await approve(larger.offer_id)).toBe(200);
  });

  test("leaves an ordinary review to be approved by any of its offers' ids", async () => {
    const store = await shop(REVIEW);
    const offers = [await store.offer()];
    for (const total of [1, 2, "562.00"])
      offers.push((await store.counter(offers.at(-1), { total, perks: [] })).body);
    expect((await store.merchant(`/reviews/${offers[0].offer_id}/approve`, {})).status).toBe(200);
  });

  test("is not asked about again once it is declined, nor given with a later approval", async () => {
    const store = await shop(REVIEW);
    let offer = await store.offer(NET_30, STRANGER);
    await store.merchant(`/reviews/${idOf(offer)}/decline`, {});
    const statuses = [];
    for (const total of [1, 2, "562.00"]) {
      offer = (await store.counter(offer, { total }, STRANGER)).body;
      statuses.push(offer.review.status);
    }
    expect(statuses).toEqual(["declined", "declined", "pending"]);
    await store.merchant(`/reviews/${idOf(offer)}/approve`, {});
    const next = await approved(store, offer);
    expect([next.total, next.terms.payment_terms, declined(next)]).toEqual([
      "562.00",
      undefined,
      ["payment_terms net_30"],
    ]);
  });
});

describe("the policy", () => {
  const [wrap, battery] = POLICY.perks;
  const [net30] = POLICY.payment_terms;

  test.each([
    [{ perks: [{ ...battery, cost: 3 }] }, /perks\[0\]\.cost must be left out/],
    [{ perks: [{ code: "wrap", description: "Wrapping", value: 5 }] }, /needs cost/],
    [{ perks: [battery, { ...battery, code: "other" }] }, /product for the second time/],
    [{ payment_terms: [{ code: "net_30", cost: "1%" }] }, /needs when.agents or policy.review/],
    [{ payment_terms: [{ ...net30, code: "30 days" }] }, /such as net_30/],
  ])("refuses %j", async (policy, message) => {
    await expect(shop(policy)).rejects.toThrow(message);
  });

  test.each([
    [{ payment_terms: [{ ...net30, cost: "0.15%" }] }, 1],
    [{ payment_terms: [{ ...net30, code: "net_300" }] }, 1],
    [{ perks: [{ ...wrap, code: "battery" }] }, 1],
    [{ payment_terms: [net30, { ...net30, code: "net_60", cost: "3%" }] }, 0],
    [{ perks: [{ ...battery, code: "wrap" }], payment_terms: [] }, 0],
  ])("that changes to %j has %i held changes", async (change, count) => {
    const store = await shop();
    await store.proposeSettings({ policy: { ...POLICY, ...change } });
    expect((await store.health()).held_changes).toHaveLength(count);
  });
});
