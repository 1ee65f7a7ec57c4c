import { createHmac } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { DAY, HOUR, SECOND } from "../../../src/lib/time.js";
import { wordsOf } from "../../support/chance.js";
import { AGENT, testStore } from "../../support/gateway.js";
import { everyTerm, REFERENCE } from "../../support/terms.js";

const secretOf = (byte: number) => `whsec_${Buffer.alloc(32, byte).toString("base64")}`;
const SECRET = secretOf(251);
const RECEIVER = "https://erp.test/hooks/token-in-the-path";

// The verifier reads the real clock, so the gateway and it must move together.
beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

async function setUp({ webhooks = [{ url: RECEIVER }], secret = SECRET, policy, checkouts } = {}) {
  const receiver = { answer: () => new Response(null, { status: 204 }), tries: [] };
  const store = await testStore({
    checkouts,
    settings: { webhooks, policy },
    secrets: { AGENT_OFFERS_WEBHOOK_SECRET: secret },
    async fetch(url, { body, headers, redirect }) {
      receiver.tries.push({ url, body, headers, redirect });
      return receiver.answer();
    },
  });
  async function wait(milliseconds = 0) {
    vi.setSystemTime(Date.now() + milliseconds);
    await store.runJobs();
  }
  /** What has arrived since the last call, as a receiver verifies it. */
  async function events(secret = SECRET) {
    await wait();
    return receiver.tries
      .splice(0)
      .map(({ body, headers }) => new Webhook(secret).verify(body, headers))
      .sort((a, b) => a.data.sequence - b.data.sequence || a.type.localeCompare(b.type));
  }
  return { store, receiver, wait, events };
}

it("reports a negotiation to its payment, with nothing private", async () => {
  const { store, events } = await setUp();
  const offer = (await store.counter(await store.offer(), { total: "500.00" })).body;
  const handoff = (await store.accept(offer)).body;
  await store.merchant(`/redemptions/${(await store.redeem(handoff)).body.redemption_id}/release`);
  await store.merchant(`/redemptions/${(await store.redeem(handoff)).body.redemption_id}/confirm`);

  const all = await events();
  expect(all.map(({ type }) => type)).toEqual([
    "offer.created",
    "offer.countered",
    "offer.accepted",
    "checkout.held",
    "checkout.released",
    "checkout.held",
    "offer.redeemed",
  ]);
  expect(all.at(-1).data).toEqual({
    negotiation_id: all[0].data.negotiation_id,
    sequence: 7,
    offer_id: offer.offer_id,
    agent: AGENT.url,
    buyer_type: "consumer",
    market: "US-NY",
    currency: "USD",
    tax: "excluded",
    lines: offer.lines,
    list_total: "649.00",
    total: offer.total,
    bid: "500.00",
    perks: [],
    expires_at: handoff.expires_at,
    handoff: "discount_code",
    order_id: "order-1",
  });
  expect(wordsOf(all)).not.toMatch(new RegExp(`${handoff.handoff.code}|561\\.?37|400\\.?00`));
});

it("reports a review, a rejection, an expiry and a failed checkout", async () => {
  const broken = {
    name: "broken",
    kinds: ["checkout_link"],
    create: () => Promise.reject(new Error("a private cause")),
    revoke: async () => undefined,
  };
  const { store, events, wait } = await setUp({
    webhooks: [
      {
        url: RECEIVER,
        events: ["review.requested", "offer.rejected", "offer.expired", "checkout.failed"],
      },
    ],
    policy: { max_counter_offers: 1, review: { min_total: "100.00" } },
    checkouts: [broken],
  });
  const waiting = (await store.counter(await store.offer(), { total: "100.00" })).body;
  expect(await events()).toMatchObject([
    { type: "review.requested", data: { bid: "100.00", review_until: waiting.review.until } },
  ]);
  await store.reject(waiting, { reason: "Trop cher, désolé" });
  expect(await events()).toMatchObject([
    { type: "offer.rejected", data: { reason: "Trop cher, désolé" } },
  ]);
  await store.accept(await store.offer());
  const failures = await events();
  expect(failures).toMatchObject([{ type: "checkout.failed" }]);
  expect(JSON.stringify(failures)).not.toContain("private");
  await wait(HOUR);
  expect(await events()).toMatchObject([{ type: "offer.expired" }]);
});

it("sends each receiver its own events once, and none for a replay", async () => {
  const other = "https://alerts.test/";
  const { store, receiver, wait } = await setUp({
    webhooks: [{ url: RECEIVER }, { url: RECEIVER }, { url: other, events: ["offer.accepted"] }],
  });
  const offer = await store.offer();
  for (const _ of ["first", "replay"]) await store.accept(offer, { id: "one-message-id-twice" });
  await wait();
  expect(receiver.tries.map(({ url }) => url).sort()).toEqual([other, RECEIVER, RECEIVER]);
});

it.each([
  ["a 500", () => new Response(null, { status: 500 })],
  ["a redirect", () => Response.redirect("https://elsewhere.test/")],
  ["no answer", () => Promise.reject(new TypeError(`cannot fetch ${RECEIVER}`))],
])(
  "tries again after %s and a restart, with the same id and a fresh signature",
  async (_, failure) => {
    const { store, receiver, wait, events } = await setUp();
    receiver.answer = failure;
    await store.offer();
    await wait();
    const [first] = receiver.tries.splice(0);
    receiver.answer = () => new Response("ok");
    await store.restart();
    await wait(HOUR);
    expect(receiver.tries).toMatchObject([
      {
        body: first.body,
        headers: { "webhook-id": first.headers["webhook-id"] },
        redirect: "manual",
      },
    ]);
    expect(await events()).toHaveLength(1);
    await wait(DAY);
    expect(receiver.tries).toEqual([]);
    expect(JSON.stringify(store.logs)).toContain("erp.test");
    expect(JSON.stringify(store.logs)).not.toContain("token-in-the-path");
  },
);

it.each([
  [410, 1],
  [503, 4],
])("gives up on a receiver that answers %i after %i daily tries", async (status, tries) => {
  const { store, receiver, wait } = await setUp();
  receiver.answer = () => new Response(null, { status });
  await store.offer();
  for (const days of [0, 1, 1, 1, 1, 1]) await wait(days * DAY);
  expect(receiver.tries).toHaveLength(tries);
  expect(store.logs.filter(({ event }) => event === "webhook_dropped")).toHaveLength(1);
});

it.each([
  ["hangs", () => Promise.reject(new Error("timed out"))],
  ["is slow to fail", () => new Response(null, { status: 504 })],
])("leaves a receiver that %s alone for a while, and loses nothing", async (_, failure) => {
  const { store, receiver, wait, events } = await setUp();
  receiver.answer = () => {
    vi.setSystemTime(Date.now() + 10 * SECOND);
    return failure();
  };
  await store.offer();
  await wait();
  receiver.answer = () => new Response("ok");
  await store.offer();
  await wait(10 * SECOND);
  expect(receiver.tries.splice(0)).toHaveLength(1);
  await wait(30 * SECOND);
  expect(await events()).toHaveLength(2);
});

it("drops the events of a receiver that has left the configuration", async () => {
  const { store, events } = await setUp();
  await store.offer();
  await store.reconfigure({});
  expect(await events()).toEqual([]);
  expect(store.logs.filter(({ event }) => event === "job_failed")).toEqual([]);
});

it("signs with each of several secrets, and with no other", async () => {
  const { store, events } = await setUp({ secret: `${secretOf(1)} ${SECRET}\n` });
  for (const secret of [secretOf(1), SECRET]) {
    await store.offer();
    expect(await events(secret)).toHaveLength(1);
  }
  await store.offer();
  await expect(events(secretOf(2))).rejects.toThrow("No matching signature");
});

it("signs as the specification says, by an HMAC that does not use the gateway's library", async () => {
  const { store, receiver, wait } = await setUp({ secret: `${secretOf(1)} ${SECRET}` });
  await store.reject(await store.offer(), { reason: "Trop cher, désolé" });
  await wait();
  expect(receiver.tries).toHaveLength(2);
  for (const { body, headers } of receiver.tries) {
    expect(headers["webhook-timestamp"]).toBe(String(Math.floor(Date.now() / SECOND)));
    const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
    const [first, second] = [1, 251].map((byte) =>
      createHmac("sha256", Buffer.alloc(32, byte)).update(signed).digest("base64"),
    );
    expect(headers["webhook-signature"]).toBe(`v1,${first} v1,${second}`);
  }
});

it.each(["", "whsec_c2hvcnQ=", "not-base64-but-long-enough-to-be-a-secret"])(
  "does not start with the secret %j",
  async (secret) => {
    await expect(setUp({ secret })).rejects.toThrow("AGENT_OFFERS_WEBHOOK_SECRET");
  },
);

it("names an event that does not exist", async () => {
  await expect(setUp({ webhooks: [{ url: RECEIVER, events: ["offer.paid"] }] })).rejects.toThrow(
    "webhooks[0].events[0] must be one of offer.created",
  );
});

it("gives a deal's terms and the buyer's reference", async () => {
  const { store, events } = await setUp({ policy: everyTerm() });
  const asked = { payment_terms: "net_30", reference: REFERENCE };
  await store.accept(await store.offer({ ...asked, perks: ["gift"] }));
  expect((await events()).at(-1).data).toMatchObject({ ...asked, perks: [{ sku: "FILTER" }] });
});
