import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openSqlite } from "../../../src/adapters/storage/sqlite/node.js";
import { DAY, HOUR } from "../../../src/lib/time.js";
import { wordsOf } from "../../support/chance.js";
import { AGENT, type Json, testStore } from "../../support/gateway.js";

// The seven promises, checked on the wire. The arithmetic here shares nothing with the gateway's.

const DECIMALS = { JPY: 0, USD: 2, KWD: 3 };
const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 4 });
const between = (min: number, max: number) => fc.integer({ min, max });

const line = fc.record({
  price: fc.oneof(between(1, 300), between(1000, 5_000_000)),
  costPercent: maybe(between(0, 110)),
  floorPercent: maybe(between(30, 110)),
  salePercent: fc.option(between(50, 99), { nil: undefined, freq: 2 }),
  quantity: fc.oneof(between(1, 3), between(1, 5000)),
});

/** `units` is the new quantity of every line. */
const terms = fc.record({
  units: maybe(between(1, 200)),
  perks: maybe(fc.subarray(["wrap", "pony"])),
  payment_terms: maybe(fc.constantFrom("net_30", "at_checkout")),
});

const scenario = fc.record({
  currency: fc.constantFrom(...(Object.keys(DECIMALS) as (keyof typeof DECIMALS)[])),
  taxPercent: fc.option(between(0, 27), { nil: undefined, freq: 2 }),
  maxDiscount: maybe(between(0, 60)),
  minMargin: maybe(between(0, 50)),
  stance: fc.constantFrom("firm", "balanced", "eager"),
  buyerType: fc.constantFrom("consumer", "business"),
  lines: fc.array(line, { minLength: 1, maxLength: 4 }),
  counters: fc.array(
    fc.record({ permille: between(0, 1100), terms: fc.option(terms, { nil: undefined, freq: 2 }) }),
    { maxLength: 5 },
  ),
});
type Scenario = typeof scenario extends fc.Arbitrary<infer T> ? T : never;

const percent = (value?: number) => (value === undefined ? undefined : `${value}%`);
const share = (price: number, of?: number) =>
  of === undefined ? undefined : Math.ceil((price * of) / 100);
const minor = (decimal: string) => Number(decimal.replace(".", ""));

function productsOf({ lines }: Scenario) {
  return lines.map(({ price, costPercent, floorPercent, salePercent }, n) => ({
    sku: `S${n}`,
    title: `Product ${n}`,
    price,
    cost: share(price, costPercent),
    floor: share(price, floorPercent),
    sale: salePercent === undefined ? undefined : { price: share(price, salePercent) ?? price },
  }));
}

async function storeFor(drawn: Scenario) {
  return testStore({
    keep: true,
    openDatabase: () => openSqlite(":memory:"),
    products: productsOf(drawn),
    settings: {
      store: {
        currency: drawn.currency,
        prices_include_tax: drawn.taxPercent !== undefined,
        tax_rate: percent(drawn.taxPercent),
      },
      policy: {
        max_discount: percent(drawn.maxDiscount),
        min_margin: percent(drawn.minMargin),
        stance: drawn.stance,
        rules: [{ name: "SECRET RULE", when: { min_quantity: 100 }, opening_discount: "3%" }],
        perks: [{ code: "wrap", description: "Wrapping", cost: 1, value: 3 }],
        payment_terms: [{ code: "net_30", cost: "1%", when: { agents: AGENT.url } }],
      },
    },
  });
}

/** Whether a unit price is strictly above every limit that the merchant set, of which there must be one. */
function isAboveLimits(
  drawn: Scenario,
  { price, cost, floor }: ReturnType<typeof productsOf>[number],
  unit: number,
) {
  const { maxDiscount, minMargin, taxPercent = 0 } = drawn;
  const limits = [
    floor === undefined ? undefined : unit > floor,
    cost && minMargin !== undefined
      ? unit * (100 - minMargin) > cost * (100 + taxPercent)
      : undefined,
    maxDiscount === undefined ? undefined : unit * 100 > price * (100 - maxDiscount),
  ];
  return (
    !limits.includes(false) &&
    (limits.includes(true) || Boolean(cost) || drawn.lines.some(({ quantity }) => quantity >= 100))
  );
}

function checkOffer(drawn: Scenario, offer: Json) {
  const products = productsOf(drawn);
  const decimal = new RegExp(
    DECIMALS[drawn.currency] ? `^\\d+\\.\\d{${DECIMALS[drawn.currency]}}$` : "^\\d+$",
  );
  let total = 0;
  for (const [n, product] of products.entries()) {
    const { unit_price, list_unit_price, quantity, total: lineTotal } = offer.lines[n];
    const [unit, list] = [minor(unit_price), product.sale?.price ?? product.price];
    expect(unit_price).toMatch(decimal);
    expect(minor(list_unit_price)).toBe(list);
    expect(unit, "never above list").toBeLessThanOrEqual(list);
    expect(unit === list || isAboveLimits(drawn, product, unit), "never at or below a limit").toBe(
      true,
    );
    expect(minor(lineTotal)).toBe(unit * quantity);
    total += unit * quantity;
  }
  expect(minor(offer.total)).toBe(total);
  expect(offer.terms.tax).toBe(drawn.taxPercent === undefined ? "excluded" : "included");
  checkDisclosure(drawn, offer);
  expect(wordsOf(offer), "never leaks").not.toMatch(/SECRET|floor|cost|margin|reserve|limit/i);
}

const termsOf = ({ lines, terms }: Json) => [lines.map(({ quantity }: Json) => quantity), terms];

function checkDisclosure({ buyerType }: Scenario, { disclosure }: Json) {
  expect(disclosure.statement, "always discloses").toMatch(/automated/);
  if (buyerType === "consumer")
    expect(disclosure).toMatchObject({ must_show: true, labels: [{ market: "US-NY" }] });
}

test("the seven promises hold over random stores, baskets, bids and terms", async () => {
  let [conceded, changed] = [0, 0];
  await fc.assert(
    fc.asyncProperty(scenario, async (drawn) => {
      const store = await storeFor(drawn);
      const request = {
        id: "the-first-message",
        buyer_type: drawn.buyerType,
        items: drawn.lines.map(({ quantity }, n) => ({ sku: `S${n}`, quantity })),
      };
      const sent = [() => store.request(request)];
      const answers = [await store.request(request)];
      let offer = answers[0]?.body;
      checkOffer(drawn, offer);

      const { body: unsigned } = await store.request(request, { agent: null });
      expect(unsigned, "no rule-based price unsigned").toMatchObject({
        pricing: "list",
        total: offer.list_total,
      });

      for (const [n, { permille, terms }] of drawn.counters.entries()) {
        const standing = offer;
        const bid = Math.floor((minor(standing.list_total) * permille) / 1000);
        const total = (bid / 10 ** DECIMALS[drawn.currency]).toFixed(DECIMALS[drawn.currency]);
        const { units, ...asked } = terms ?? {};
        const items = units && request.items.map(({ sku }) => ({ sku, quantity: units }));
        const message = { id: `counter-number-${n}`, total, items, ...asked };
        const send = () => store.counter(standing, message);
        const answer = await send();
        if (answer.body.code === "no_counters_left") break;
        offer = answer.body;
        checkOffer(drawn, offer);
        sent.push(send);
        answers.push(answer);
        if (!isDeepStrictEqual(termsOf(offer), termsOf(standing)) && terms) {
          changed++;
          expect(offer.counters_left, "new terms are a round").toBe(standing.counters_left - 1);
          continue;
        }
        expect(minor(offer.total), "asks never rise").toBeLessThanOrEqual(minor(standing.total));
        expect(minor(offer.total), "never less than the bid").toBeGreaterThanOrEqual(
          Math.min(bid * 0.999, minor(standing.total)),
        );
      }
      if (offer.total !== offer.list_total) conceded++;

      const { body: handoff } = await store.accept(offer);
      checkDisclosure(drawn, handoff);
      const { body: redemption } = await store.redeem(handoff, { dry_run: true });
      expect(minor(offer.list_total) - minor(redemption.discount)).toBe(minor(offer.total));

      store.advance(drawn.buyerType === "business" ? 3 * DAY : HOUR);
      expect(
        [(await store.accept(offer)).status, (await store.redeem(handoff)).status],
        "honours expiry",
      ).toEqual([410, 410]);
      for (const [n, send] of sent.entries())
        expect((await send()).text, "replays").toBe(answers[n]?.text);
      await store.close();
    }),
    { numRuns: 150 },
  );
  expect(conceded).toBeGreaterThan(50);
  expect(changed).toBeGreaterThan(20);
});

test("a cost that does not move the reserve changes no byte of a negotiation", async () => {
  async function transcript(cost: number) {
    let draws = 0;
    const store = await testStore({
      now: () => 0,
      random: (length) => Uint8Array.from({ length }, () => draws++),
      products: [{ sku: "V15", title: "Cordless vacuum", price: 64_900, cost }],
    });
    const offers = [await store.offer({ id: "the-first-message" })];
    for (const total of [1, 300, 500])
      offers.push(
        (await store.counter(offers.at(-1), { id: `counter-message-${total}`, total })).body,
      );
    // Each store signs with a key of its own, so only the proof's claims can agree.
    return offers.map((offer) => ({ ...offer, proof: offer.proof.split(".")[1] }));
  }
  expect(await transcript(30_000)).toEqual(await transcript(10_000));
  expect(await transcript(48_000)).not.toEqual(await transcript(10_000));
});

test("what a perk costs the store, and is thought to be worth, is in no answer", async () => {
  const perk = { code: "free_shipping", description: "Free shipping" };
  const store = await testStore({
    settings: {
      policy: { perks: [{ ...perk, cost: "7.77", value: "13.13", max_value: "15.00" }] },
    },
  });
  const offer = await store.offer();
  const { body: handoff } = await store.accept(offer);
  const { body: redemption } = await store.redeem(handoff);
  const claims = JSON.parse(Buffer.from(offer.proof.split(".")[1], "base64url").toString());
  for (const { perks } of [offer.terms, claims.terms, handoff.terms, redemption]) {
    expect(perks).toEqual([{ ...perk, max_value: "15.00" }]);
  }
});
