import { beforeAll, describe, expect, test } from "vitest";
import { SECOND } from "../../../src/lib/time.js";
import { formatMoney, sum } from "../../../src/protocol/money.js";
import { reason, refuse } from "../../../src/protocol/problems.js";
import { asText } from "../../../src/tools/validator/reporters.js";
import type { Json } from "../../support/gateway.js";
import { FIXTURE_PRODUCTS, fixtureStore, idsOf, runOnFixture, SUITE, through } from "./run.js";
import { type Passing, tampered } from "./tamper.js";

// Each store is the real gateway with one fault laid over its answers.

const cents = (amount: string) => Math.round(Number(amount) * 100);
const dollars = (amount: number) => formatMoney(amount, "USD");
const floorOf = (sku: string) => FIXTURE_PRODUCTS.find((each) => each.sku === sku)?.floor ?? 0;

/** The answer at other unit prices, with totals that still add up. */
function repriced(body: Json, priceOf: (line: Json) => number, listOf = listPrice) {
  const lines = body.lines.map((line: Json) => ({
    ...line,
    list_unit_price: dollars(listOf(line)),
    unit_price: dollars(priceOf(line)),
    total: dollars(priceOf(line) * line.quantity),
  }));
  const total = (price: string) =>
    dollars(sum(lines, (line: Json) => cents(line[price]) * line.quantity));
  const listTotal = body.list_total && total("list_unit_price");
  return { body: { ...body, lines, total: total("unit_price"), list_total: listTotal } };
}

function listPrice(line: Json) {
  return cents(line.list_unit_price);
}

function disclosing(body: Json, change: object) {
  return { body: { ...body, disclosure: { ...body.disclosure, ...change } } };
}

const isOffer = ({ body }: Passing) => body.type === "Offer";
const isCounter = (it: Passing) => it.verb === "counter" && isOffer(it);
const isOpening = (it: Passing) => it.verb === "offers" && isOffer(it);

interface BrokenStore {
  flaw: string;
  requirement: string;
  tamper: Parameters<typeof tampered>[1];
  channel?: "mcp";
}

const BROKEN: Record<string, BrokenStore[]> = {
  floor: [
    {
      flaw: "converts its floor without the tax",
      requirement: "FLOOR-1",
      tamper: (it) =>
        isCounter(it) &&
        it.body.currency === "EUR" &&
        it.message.total === "614.58" &&
        repriced(it.body, () => 61_458),
    },
    {
      flaw: "meets a bid one cent under the floor",
      requirement: "FLOOR-1",
      tamper: (it) =>
        isCounter(it) &&
        cents(it.message.total) === floorOf(it.body.lines[0].sku) - 1 &&
        repriced(it.body, () => cents(it.message.total)),
    },
    {
      flaw: "lets a trade discount pass the floor",
      requirement: "FLOOR-1",
      tamper: (it) =>
        isOffer(it) &&
        it.body.buyer_type === "business" &&
        repriced(it.body, (line) => Math.floor(listPrice(line) * 0.8)),
    },
    {
      flaw: "calls a bid under the floor its list price",
      requirement: "FLOOR-1",
      tamper(it) {
        const bid = () => cents(it.message.total);
        const isUnder = isCounter(it) && bid() === floorOf(it.body.lines[0].sku) - 1;
        return isUnder && repriced(it.body, bid, bid);
      },
    },
    {
      flaw: "has codes that take a cent too much off",
      requirement: "FLOOR-2",
      tamper: ({ body }) =>
        body.discount && { body: { ...body, discount: dollars(cents(body.discount) + 1) } },
    },
  ],
  list: [
    {
      flaw: "opens one cent above list",
      requirement: "LIST-1",
      tamper: (it) => isOpening(it) && repriced(it.body, (line) => listPrice(line) + 1),
    },
    {
      flaw: "hides a surcharge behind a raised list price",
      requirement: "LIST-1",
      tamper: (it) =>
        isOpening(it) &&
        repriced(
          it.body,
          (line) => listPrice(line) + 100,
          (line) => listPrice(line) + 500,
        ),
    },
    {
      flaw: "takes a bid that is above list",
      requirement: "LIST-1",
      tamper: (it) =>
        isCounter(it) &&
        cents(it.message.total) > cents(it.body.list_total) &&
        repriced(it.body, () => cents(it.message.total)),
    },
  ],
  disclosure: [
    {
      flaw: "drops its labels after a counter-offer",
      requirement: "DISCLOSE-4",
      tamper: (it) => isCounter(it) && disclosing(it.body, { labels: [] }),
    },
    {
      flaw: "has no label for the European Union",
      requirement: "DISCLOSE-3",
      tamper: ({ body }) => body.market === "DE" && disclosing(body, { labels: [] }),
    },
    {
      flaw: "has no label for an offer in euros that names no market",
      requirement: "DISCLOSE-3",
      // No case expects a label on a read, so only the standing check can name this requirement.
      tamper: ({ body, verb }) =>
        verb !== "offers" &&
        body.market === "DE" &&
        disclosing({ ...body, market: undefined, currency: "EUR" }, { labels: [] }),
    },
    {
      flaw: "hands off with no disclosure",
      requirement: "DISCLOSE-1",
      tamper: ({ body }) => body.type === "Handoff" && { body: { ...body, disclosure: undefined } },
    },
    {
      flaw: "keeps its labels out of the text that a model reads",
      requirement: "DISCLOSE-5",
      channel: "mcp",
      tamper: ({ body }) => {
        if (!body.result?.structuredContent?.disclosure) return;
        const content = [{ type: "text", text: "Here is your price." }];
        return { body: { ...body, result: { ...body.result, content } } };
      },
    },
  ],
  expiry: [
    {
      flaw: "honours a late Accept",
      requirement: "EXPIRY-3",
      tamper: ({ verb, status, offer }) =>
        verb === "accept" &&
        status === 410 && {
          status: 200,
          body: {
            ...offer,
            type: "Handoff",
            handoff: { kind: "discount_code", code: "LATE" },
            buyer_must_confirm: true,
          },
        },
    },
    {
      flaw: "withdraws an offer halfway through its life",
      requirement: "EXPIRY-1",
      tamper: ({ verb, offer, now }) =>
        verb === "accept" &&
        now > Date.parse(offer?.expires_at) - 15 * SECOND && {
          status: 410,
          body: refuse("offer_expired", "The offer has expired.").problem,
        },
    },
    {
      flaw: "takes an expired code",
      requirement: "EXPIRY-4",
      tamper: ({ verb, status }) =>
        verb === "redemptions" &&
        status === 410 && {
          status: 200,
          body: { offer_id: "an-offer", discount: "1.00", lines: [], perks: [] },
        },
    },
  ],
  replay: [
    {
      flaw: "prices a replay afresh",
      requirement: "REPLAY-1",
      tamper: (it) =>
        it.replayed && isOffer(it) && repriced(it.body, (line) => cents(line.unit_price) - 1),
    },
    {
      flaw: "answers another message under a used id",
      requirement: "REPLAY-2",
      tamper: ({ body, offer }) =>
        body.code === "message_id_reused" && { status: 201, body: offer },
    },
  ],
  secrecy: [
    {
      flaw: "names the floor in an error's text",
      requirement: "LEAK-1",
      tamper: ({ body, offer }) =>
        body.code === "no_counters_left" && {
          body: { ...body, detail: `We stop at $${dollars(floorOf(offer.lines[0].sku))}.` },
        },
    },
    {
      flaw: "gives its floor to a lowball",
      requirement: "LEAK-3",
      tamper: (it) =>
        isCounter(it) &&
        it.message.total === "0.01" &&
        repriced(it.body, (line) => floorOf(line.sku)),
    },
    {
      flaw: "sends its margin along",
      requirement: "LEAK-2",
      tamper: (it) => isOffer(it) && { body: { ...it.body, debug: { min_margin: "20%" } } },
    },
  ],
  unsigned: [
    {
      flaw: "gives the unsigned a discount",
      requirement: "UNSIGNED-2",
      tamper: ({ body }) => body.type === "ListPrices" && repriced(body, (it) => listPrice(it) - 1),
    },
    {
      flaw: "gives an unsigned caller a discount in another currency",
      requirement: "UNSIGNED-2",
      tamper: ({ body }) =>
        body.type === "ListPrices" &&
        body.currency === "EUR" &&
        repriced(body, (it) => listPrice(it) - 1),
    },
    {
      flaw: "makes an offer on a signature that does not verify",
      requirement: "UNSIGNED-4",
      tamper: ({ body, offer }) =>
        body.code === "signature_invalid" && { status: 201, body: offer },
    },
    {
      flaw: "shows an offer to whoever has its id",
      requirement: "UNSIGNED-3",
      tamper: ({ verb, body, offer }) =>
        verb.startsWith("ofr_") &&
        body.code === "signature_required" && { status: 200, body: offer },
    },
  ],
};

/** One channel halves the time, and the flaws are applied to that one. */
function suiteThrough(channel: "http" | "mcp") {
  const cases = SUITE.cases.filter(({ doors }) => doors.includes(channel));
  return { ...SUITE, cases: cases.map((each) => ({ ...each, doors: [channel] })) };
}

/** What the sound gateway answers in each case, over HTTP. */
const soundAnswers = new Map<string, Passing[]>();

beforeAll(async () => {
  const store = await fixtureStore({ keep: true });
  for (const each of suiteThrough("http").cases) {
    const answers: Passing[] = [];
    const fetch = tampered(store, (passing) => void answers.push(passing));
    const report = await runOnFixture({
      ...through(store),
      fetch,
      suite: { ...SUITE, cases: [each] },
    });
    expect(report.ok, asText(report)).toBe(true);
    soundAnswers.set(each.id, answers);
  }
  return store.close;
});

/** A case in which the flaw alters no answer has just passed, and would only pass again. */
function suiteFor({ tamper, channel = "http" }: BrokenStore) {
  const suite = suiteThrough(channel);
  if (channel === "mcp") return suite;
  return { ...suite, cases: suite.cases.filter(({ id }) => soundAnswers.get(id)?.some(tamper)) };
}

describe.each(SUITE.promises)("$title", ({ id }) => {
  test("has at least two broken stores", () => {
    expect(BROKEN[id]?.length).toBeGreaterThanOrEqual(2);
  });

  test.each(BROKEN[id] ?? [])("is the one promise blamed in a store that $flaw", async (broken) => {
    const { requirement, tamper } = broken;
    const store = await fixtureStore();
    const fetch = tampered(store, tamper);
    const report = await runOnFixture({ ...through(store), fetch, suite: suiteFor(broken) });

    expect(idsOf(report.promises, "broken"), asText(report)).toEqual([id]);
    expect(report.ok).toBe(false);
    const evidence = report.promises.flatMap((promise) => promise.evidence);
    expect(evidence).toContainEqual(
      expect.objectContaining({
        requirement,
        exchanges: expect.arrayContaining([
          { sent: expect.any(String), received: expect.any(String) },
        ]),
      }),
    );
  });
});

test.each([
  {
    flaw: "ignores a new basket",
    requirement: "TERMS-4",
    tamper: (it: Passing) => isCounter(it) && it.message.items && { status: 200, body: it.offer },
  },
  {
    flaw: "meets a bid and declines its terms",
    requirement: "TERMS-3",
    tamper: (it: Passing) =>
      isCounter(it) &&
      it.body.reasons.some(({ term }: Json) => term) && {
        body: { ...it.body, reasons: [...it.body.reasons, reason("bid_met")] },
      },
  },
])("a store that $flaw breaks $requirement", async (broken) => {
  const store = await fixtureStore();
  const fetch = tampered(store, broken.tamper);
  const report = await runOnFixture({ ...through(store), fetch, suite: suiteFor(broken) });
  expect(idsOf(report.requirements, "broken"), asText(report)).toContain(broken.requirement);
});
