import fc from "fast-check";
import { expect, test } from "vitest";
import { arePerks, secretClaims } from "../../../src/core/pricing/extras.js";
import { createPricing } from "../../../src/core/pricing/pricing.js";
import { sum } from "../../../src/protocol/money.js";
import { checkConfig } from "../../../src/runtime/config.js";
import { sampleSecret } from "../../../src/tools/simulation/simulate.js";
import { configInput, grossOf, judge, worlds } from "./oracle.js";
import { basketOf, configOf, NOW, product, totalOf } from "./shop.js";

const RUNS = { numRuns: Number(process.env.RUNS ?? 250) };
const AGENT = "https://agent.example/.well-known/http-message-signatures-directory";
const CREDIT_PERMILLE = 15;

const terms = fc.record({
  /** Each line's quantity is divided by this. */
  divisor: fc.constantFrom(1, 1, 2, 1e9),
  perks: fc.subarray(["perk_0", "perk_1", "perk_2"]),
  paymentTerms: fc.constantFrom(undefined, "net_30"),
});
/** Thousandths of the list total. A few values recur, so that bids are repeated. */
const share = fc.oneof(fc.constantFrom(800, 900), fc.integer({ min: 1, max: 999 }));
const histories = fc.record({
  world: worlds,
  /** Few, so that a buyer goes back and forth. */
  choices: fc.array(terms, { minLength: 3, maxLength: 3 }),
  moves: fc.array(fc.record({ choice: fc.nat(2), share }), { minLength: 1, maxLength: 5 }),
});

function shopOf({ world, choices, moves }) {
  const input = configInput(world);
  const payment_terms = [
    { code: "net_30", cost: `${CREDIT_PERMILLE / 10}%`, when: { agents: [AGENT] } },
  ];
  const config = checkConfig({ ...input, policy: { ...input.policy, payment_terms } });
  const pricing = createPricing(config, world.secret);
  const baskets = choices.map(({ divisor, ...asked }) => ({
    lines: world.lines.map((line) => ({ ...line, quantity: Math.ceil(line.quantity / divisor) })),
    buyerType: world.buyerType,
    agent: AGENT,
    asked,
    deliverable: () => true,
  }));
  const units = (basket) => basket.lines.map(({ quantity }) => quantity).join();

  /** Opens on one choice of terms, and names the terms of each move in its counter-offer. */
  function play(first, played) {
    const rounds = [{ basket: baskets[first], ...pricing.open(baskets[first], NOW) }];
    let bids = [];
    for (const { choice, bid } of played) {
      const [{ ask: standing, basket: before }, basket] = [rounds.at(-1), baskets[choice]];
      const changes = {
        items: units(basket) !== units(before),
        perks: !arePerks(standing.perks, basket.asked.perks),
        payment_terms: basket.asked.paymentTerms !== standing.credit?.code,
      };
      const number = rounds.length;
      const round = { standing, bids: [...bids, bid], number, changes };
      const quote = pricing.counter(basket, { ...round, countersLeft: moves.length - number }, NOW);
      bids = quote.isAfresh ? [bid] : round.bids;
      rounds.push({ basket, bid, ...quote });
    }
    return rounds;
  }

  const listOf = ({ lines }) => sum(lines, (line) => judge(world, line).list * line.quantity);
  const bids = moves.map(({ choice, share }) => {
    return { choice, bid: Math.floor((listOf(baskets[choice]) / 1000) * share) };
  });
  return { world, play, bids, listOf, rounds: play(0, bids) };
}

const holds = (check) => () =>
  fc.assert(
    fc.property(histories, (history) => void check(shopOf(history))),
    RUNS,
  );

const extrasOf = ({ perks, credit }) =>
  [...perks.map(({ code }) => code).sort(), credit?.code].join();

test("the random histories change terms, and are given and declined perks and time to pay", () => {
  const rounds = fc.sample(histories, 300).flatMap((history) => shopOf(history).rounds);
  for (const happens of [
    ({ isAfresh, ask }) => isAfresh && ask.reasons.includes("bid_met"),
    ({ isAfresh, bid }) => !isAfresh && bid,
    ({ ask }) => ask.credit && ask.perks.length > 0,
    ({ ask }) => ask.declined,
  ])
    expect(rounds.filter(happens).length, String(happens)).toBeGreaterThan(10);
});

test(
  "price and terms together never pass the reserve of the basket that is offered",
  holds(({ world, rounds, listOf }) => {
    for (const { basket, ask, notes } of rounds) {
      let room = 0n;
      for (const [index, line] of basket.lines.entries()) {
        const { unitPrice } = ask.lines[index];
        const { list, allows } = judge(world, line);
        expect(unitPrice === list || (unitPrice < list && allows(unitPrice - 1))).toBe(true);
        expect(unitPrice).toBeGreaterThanOrEqual(notes[index].reserve);
        room += BigInt(unitPrice - notes[index].reserve) * BigInt(line.quantity);
      }
      const perks = BigInt(sum(ask.perks, ({ code }) => world.perks[code.at(-1)].cost));
      const credit = ask.credit ? BigInt(listOf(basket)) * BigInt(CREDIT_PERMILLE) : 0n;
      expect(room * 100_000_000n).toBeGreaterThanOrEqual((perks * 1000n + credit) * grossOf(world));
      expect(room).toBeGreaterThanOrEqual(sum(ask.perks, ({ maxValue = 0 }) => maxValue));
    }
  }),
);

test(
  "an offer holds just the terms that were asked for, names the rest, and then meets no bid",
  holds(({ rounds }) => {
    for (const { basket, ask } of rounds) {
      const { perks, paymentTerms } = basket.asked;
      const given = [...ask.perks.map(({ code }) => code), ...(ask.credit ? ["net_30"] : [])];
      const declined = (ask.declined ?? []).map(({ value }) => value);
      expect([...given, ...declined].sort()).toEqual([...perks, paymentTerms ?? []].flat().sort());
      if (declined.length > 0) expect(ask.reasons.join()).not.toMatch(/bid_/);
    }
  }),
);

test(
  "changing terms back and forth earns no lower price than staying on the last terms",
  holds(({ world, play, bids, rounds }) => {
    for (const [number, { basket, ask }] of rounds.entries()) {
      const since = rounds.findLastIndex(({ isAfresh }, at) => isAfresh && at <= number);
      const { choice } = bids[number - 1] ?? {};
      if (since < 0 || bids.slice(since - 1, number).some((bid) => bid.choice !== choice)) continue;
      // The buyer who stays makes the same bids, and a derisory one wherever the other was elsewhere.
      const staying = bids
        .slice(0, number)
        .map(({ bid }, at) => ({ choice, bid: at + 1 < since ? -at - 1 : bid }));
      const stayed = play(choice, staying).at(-1).ask;
      if (extrasOf(stayed) !== extrasOf(ask)) continue;
      // A total is rounded to unit prices, and that depends on the prices that it starts from.
      const rounding = sum(basket.lines, (line) => judge(world, line).step * line.quantity);
      const slack = basket.lines.length > 1 ? rounding : 0;
      expect(totalOf(basket, ask)).toBeGreaterThanOrEqual(totalOf(basket, stayed) - slack);
    }
  }),
);

test(
  "the price of changed terms owes nothing to the rounds before",
  holds(({ play, bids, rounds }) => {
    const last = rounds.at(-1);
    const elsewhere = bids.map(({ choice }, at) => ({ choice: (choice + 1) % 3, bid: at }));
    const other = play(2, [...elsewhere.slice(0, -1), bids.at(-1)]).at(-1);
    if (last.isAfresh && other.isAfresh) expect(other.ask).toEqual(last.ask);
  }),
);

test("no two offers differ by a perk's cost, a gift's, or that of time to pay", () => {
  const config = configOf({
    max_discount: "40%",
    perks: [
      { code: "wrap", description: "Wrapping", cost: 20, value: 40 },
      { code: "battery", description: "A battery", sku: "BATTERY" },
    ],
    payment_terms: [{ code: "net_30", cost: "2%", when: { agents: [AGENT] } }],
  });
  const gifts = [product({ sku: "BATTERY", price: 5000, cost: 2000 })];
  const asks = [{ perks: ["wrap"] }, { perks: ["battery"] }, { perks: [], paymentTerms: "net_30" }];
  const seen = new Set();
  for (let secret = 0; secret < 40; secret++) {
    const pricing = createPricing(config, sampleSecret(secret));
    const totals = (asked) => {
      const basket = basketOf([product({ price: 100_000 })], { agent: AGENT, gifts, asked });
      const all = [pricing.open(basket, NOW).ask];
      for (const bids of [[1], [1, 2], [1, 2, 3]]) {
        const round = { standing: all.at(-1), bids, countersLeft: 3 - bids.length };
        all.push(pricing.counter(basket, round, NOW).ask);
      }
      return all.map((ask) => totalOf(basket, ask));
    };
    const bare = totals({ perks: [] });
    for (const asked of asks) {
      // Each costs 20.00. Every round shows the same difference, so further probes narrow nothing.
      const [difference, ...others] = new Set(totals(asked).map((total, at) => total - bare[at]));
      expect(others).toEqual([]);
      expect(difference).toBeGreaterThanOrEqual(2020);
      expect(difference).toBeLessThanOrEqual(2300);
      seen.add(difference);
    }
  }
  expect(seen.size, "it differs by store and by term").toBeGreaterThan(80);
});

test("even the cheapest perk is charged above its cost, and a free one at nothing", () => {
  const claimOf = secretClaims(sampleSecret(0), configOf().store);
  expect(claimOf({ code: "pin", cost: 1 })).toEqual({ charge: 2, cover: 2 });
  expect(claimOf({ code: "pin", cost: 0 })).toEqual({ charge: 0, cover: 0 });
});
