import { createLocalJWKSet, jwtVerify } from "jose";
import { describe, expect, it } from "vitest";
import { nextCheckAt } from "../../../src/core/negotiation/bookkeeping.js";
import type { Attempt } from "../../../src/core/negotiation/negotiation.js";
import { hashOf } from "../../../src/lib/crypto.js";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.js";
import {
  AGENT,
  type Json,
  PRODUCTS,
  read,
  type StoreOptions,
  type TestStore,
  testStore,
} from "../../support/gateway.js";
import { linkShop } from "../../support/link-shop.js";

const START = Date.parse("2027-01-04T10:00:00Z");
const BUSINESS = { buyer_type: "business" };
const REVIEW = { max_counter_offers: 1, review: { min_total: "100" } };
const open = (options: StoreOptions = {}) => testStore({ now: () => START, ...options });
const withPolicy = (policy: object, store = {}) => open({ settings: { policy, store } });
const life = (offer: Json) => Date.parse(offer.expires_at) - Date.parse(offer.issued_at);
const vacuum = (changes: object) => PRODUCTS.slice(0, 1).map((each) => ({ ...each, ...changes }));

async function approved(store: TestStore) {
  const { body } = await store.counter(await store.offer(), { total: "100.00" });
  await store.merchant(`/reviews/${body.offer_id}/approve`, { total: "565.00" });
  return (await store.get({ offer_id: (await store.get(body)).body.current_offer_id })).body;
}

describe("a long life", () => {
  it.each([
    [{}, 3 * DAY],
    [{ business_offer_ttl: "10d" }, 10 * DAY],
    [{ offer_ttl: "5d" }, 5 * DAY],
    [{ offer_ttl: "5min" }, 5 * MINUTE],
    [{ offer_ttl: "5min", business_offer_ttl: "2d" }, 2 * DAY],
    [{ rules: [{ when: { until: "2027-01-05" }, max_discount: "12%" }] }, HOUR],
    [{ rules: [{ when: { until: "2027-03-01" }, max_discount: "12%" }] }, 3 * DAY],
    [{ rules: [{ when: { until: "2027-01-05", skus: "FILTER" }, max_discount: "12%" }] }, 3 * DAY],
    [{ daily_discount_budget: "5000" }, 3 * DAY],
  ])("is a business offer's under %j", async (policy, expected) => {
    expect(life(await (await withPolicy(policy)).offer(BUSINESS))).toBe(expected);
  });

  it("can be accepted, redeemed and withdrawn days later, after sweeps", async () => {
    const store = await open();
    const [kept, taken, ordinary] = [
      await store.offer(BUSINESS),
      await store.offer(BUSINESS),
      await store.offer(),
    ];
    expect([life(ordinary), ordinary.quote_url]).toEqual([HOUR, undefined]);
    store.advance(2 * DAY);
    await store.runJobs();
    const held = await store.redeem((await store.accept(kept)).body);
    await store.merchant(`/redemptions/${held.body.redemption_id}/confirm`);
    expect((await store.merchant("/withdrawals", { all: true })).body).toEqual({ withdrawn: 1 });
    expect((await store.accept(taken)).body.code).toBe("offer_expired");
  });

  it("is not given to a stranger where it would hold a share of the budget", async () => {
    const settings = { policy: { daily_discount_budget: "5000" }, identity: { agents: [] } };
    const verify = async () =>
      ({ ok: true, value: { strength: "bound", agent: AGENT.url } }) as const;
    expect(life(await (await open({ settings, verify })).offer(BUSINESS))).toBe(HOUR);
  });

  it("ends with a sale", async () => {
    const store = await open({ products: vacuum({ sale: { price: 60_000, until: START + DAY } }) });
    expect(life(await store.offer(BUSINESS))).toBe(DAY);
  });

  it("does not carry a promotion that began later past its end", async () => {
    const when = { from: "2027-01-05", until: "2027-01-05" };
    const store = await withPolicy({ max_discount: "2%", rules: [{ when, max_discount: "12%" }] });
    const first = await store.offer(BUSINESS);
    const second = (await store.counter(first, { total: "100.00" })).body;
    expect(second.expires_at).toBe(first.expires_at);
    store.advance(DAY);
    expect(life((await store.counter(second, { total: "101.00" })).body)).toBe(HOUR);
  });

  it("has delivery dates that its last order meets, and gives way to a deadline", async () => {
    const store = await withPolicy(REVIEW, { lead_time: "2d" });
    expect((await store.offer({ ...BUSINESS, reference: "PO-1" })).terms.delivery).toEqual({
      earliest: "2027-01-06",
      latest: "2027-01-09",
    });
    const hurried = await store.offer({ ...BUSINESS, delivery_window: { latest: "2027-01-07" } });
    expect(hurried.expires_at).toMatch(/^2027-01-05T23:59:59/);
    expect(hurried.terms.delivery.latest).toBe("2027-01-07");
    const reviewed = await approved(store);
    expect([life(reviewed), reviewed.terms.delivery.latest]).toEqual([7 * DAY, "2027-01-13"]);
  });

  it("puts off delivery only if the merchant has chosen it, or the buyer names a term", async () => {
    const outcome = async (policy: object, request = {}) => {
      const store = await withPolicy(policy, { lead_time: "2d" });
      const { terms, expires_at } = await store.offer({ ...BUSINESS, ...request });
      return [terms.delivery.latest, expires_at.slice(0, 16)];
    };
    const long = ["2027-01-09", "2027-01-07T10:00"];
    expect(await outcome({})).toEqual(["2027-01-06", "2027-01-04T23:59"]);
    expect(await outcome({ business_offer_ttl: "3d" })).toEqual(long);
    expect(await outcome({}, { payment_terms: "at_checkout" })).toEqual(long);
  });

  it("keeps a fixed total through a large rise for no longer than an ordinary offer does", async () => {
    const store = await open({ checkouts: [linkShop().checkout], settings: { policy: REVIEW } });
    const [early, late, reviewed] = [
      await store.offer(BUSINESS),
      await store.offer(BUSINESS),
      await approved(store),
    ];
    await store.setProducts(vacuum({ price: 80_000 }));
    expect((await store.accept(early)).status).toBe(200);
    store.advance(2 * HOUR);
    await store.runJobs();
    expect((await store.get(early)).body.status).toBe("expired");
    expect((await store.accept(late)).body.code).toBe("item_unavailable");
    expect((await store.accept(reviewed)).status).toBe(200);
  });

  it("costs a platform's handoff a few hundred checks, none over 15 minutes apart", () => {
    const attempt = { redeemsCode: false, leaseUntil: 0, expiresAt: 3 * DAY } as Attempt;
    const pauses: number[] = [];
    for (let at = 0; at < attempt.expiresAt; at = nextCheckAt(attempt, at))
      pauses.push(nextCheckAt(attempt, at) - at);
    expect([pauses[59], Math.max(...pauses)]).toEqual([MINUTE, 15 * MINUTE]);
    expect(pauses.length).toBeLessThan(500);
  });

  it("is held when a change makes it much longer", async () => {
    const store = await withPolicy({ business_offer_ttl: "2h" });
    await store.proposeSettings({});
    expect((await store.health()).held_changes[0].summary).toContain("four times as long");
    expect(life(await store.offer(BUSINESS))).toBe(2 * HOUR);
  });
});

describe("the quote page", () => {
  const page = async (store: TestStore, { quote_url }: Json) => read(await store.fetch(quote_url));

  it("shows the offer with a proof, and nothing with which to accept it or pay", async () => {
    const store = await open({ products: vacuum({ title: "<b>Vacuum</b>" }) });
    const offer = await store.offer(BUSINESS);
    const { handoff } = (await store.accept(offer)).body;
    const { text, headers } = await page(store, offer);
    for (const part of [offer.total, "&lt;b&gt;Vacuum", "Accepted", "automated pricing"])
      expect(text).toContain(part);
    expect(headers.get("cache-control")).toBe("no-store");

    const keys = createLocalJWKSet((await store.send("GET", "/agent-offers/jwks.json")).body);
    const { payload } = await jwtVerify(/class="proof">([^<]+)/.exec(text)?.[1] ?? "", keys, {
      typ: "agent-offer-quote+jwt",
      currentDate: new Date(START),
    });
    expect(payload).toMatchObject({
      total: offer.total,
      lines: offer.lines,
      offer_id_sha256: hashOf(offer.offer_id),
    });
    for (const secret of [offer.offer_id.slice(19, 39), handoff.code]) {
      expect(text + JSON.stringify(payload)).not.toContain(secret);
    }
  });

  it("opens only at its whole link, which gives no other round", async () => {
    const store = await open();
    const first = await store.offer(BUSINESS);
    const second = (await store.counter(first, { total: "100.00" })).body;
    const url: string = first.quote_url;
    for (const quote_url of [
      url.slice(0, -1),
      url.replace(/\.\w+$/, ""),
      url.replace("-0.", "-1."),
      url.replace("-0.", "-9."),
    ]) {
      expect((await page(store, { quote_url })).status).toBe(404);
    }
    const { text } = await page(store, first);
    expect(text).toContain("A newer quote has replaced this one");
    expect(text).not.toContain(second.quote_url);
  });

  it("says what has become of the offer", async () => {
    const store = await withPolicy(REVIEW);
    const [lapsed, withdrawn, rejected] = [
      await store.offer(BUSINESS),
      await store.offer(BUSINESS),
      await store.offer(BUSINESS),
    ];
    const reviewed = await approved(store);
    await store.merchant("/withdrawals", { offer_id: withdrawn.offer_id });
    await store.reject(rejected);
    store.advance(3 * DAY);
    const pages = await Promise.all(
      [lapsed, withdrawn, rejected, reviewed].map((offer) => page(store, offer)),
    );
    expect(pages.map(({ text }) => /<h2>([^<]+)/.exec(text)?.[1])).toEqual([
      "This quote has expired",
      "The store has withdrawn this quote",
      "The buyer has declined this quote",
      "Valid until 2027-01-11 10:00 UTC",
    ]);
  });

  it("is in a replay as it was sent, and the merchant finds it by its number", async () => {
    const store = await open();
    const message = { ...BUSINESS, id: "the-same-message-twice" };
    const first = await store.request(message);
    expect((await store.request(message)).text).toBe(first.text);
    const number = /Q-[^.]+/.exec(first.body.quote_url)?.[0];
    const found = await store.merchant(`/negotiations?q=${number}`, undefined, "GET");
    expect(found.body.negotiations).toMatchObject([{ offer_id: first.body.offer_id }]);
  });
});
