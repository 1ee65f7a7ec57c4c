import fc from "fast-check";
import { expect, test } from "vitest";
import { policyTable } from "../../../src/core/pricing/policy-table.js";
import { createPricing } from "../../../src/core/pricing/pricing.js";
import { checkConfig } from "../../../src/runtime/config.js";
import { configInput, grossOf, judge, worlds } from "./oracle.js";
import { NOW, totalOf } from "./shop.js";

const RUNS = { numRuns: Number(process.env.RUNS ?? 250) };

/** Plays a world's bids. Each round keeps what it would take to answer another bid instead. */
function played(world) {
  const config = checkConfig(configInput(world));
  const pricing = createPricing(config, world.secret);
  const basket = { lines: world.lines, buyerType: world.buyerType, deliverable: () => true };
  const total = (ask) => totalOf(basket, ask);
  const opening = pricing.open(basket, NOW);
  const asks = [opening.ask];
  const rounds = [];
  for (const [index, share] of world.bids.entries()) {
    const standing = asks.at(-1);
    const earlier = rounds.map(({ bid }) => bid);
    const bid =
      share === "again" ? (earlier[0] ?? 0) : Math.floor((total(standing) / 1000) * share);
    if (bid >= total(standing)) break;
    const countersLeft = world.bids.length - index - 1;
    const answer = (other) =>
      pricing.counter(basket, { standing, bids: [...earlier, other], countersLeft }, NOW).ask;
    asks.push(answer(bid));
    rounds.push({ standing, bid, answer, ask: asks.at(-1) });
  }
  return { config, pricing, basket, total, asks, rounds, notes: opening.notes };
}

const holds = (check) => () =>
  fc.assert(
    fc.property(worlds, (world) => void check(world, played(world))),
    RUNS,
  );

test("the random shops exercise discounts, met bids, perks and amounts past 2^53 / 10^6", () => {
  const asks = fc.sample(worlds, 400).flatMap((world) => played(world).asks);
  const count = (test) => asks.filter(test).length;
  for (const code of ["bid_met", "counter_offer", "price_held", "perk_added", "volume_price"]) {
    expect(
      count(({ reasons }) => reasons.includes(code)),
      code,
    ).toBeGreaterThan(20);
  }
  expect(
    count(({ lines }) =>
      lines.some((line) => line.unitPrice > 1e10 && line.unitPrice < line.listUnitPrice),
    ),
  ).toBeGreaterThan(20);
});

test(
  "every line is a whole amount, at list or between its limit and list",
  holds((world, { asks }) => {
    for (const [index, line] of world.lines.entries()) {
      const { list, step, map, allows } = judge(world, line);
      for (const { unitPrice, listUnitPrice } of asks.map(({ lines }) => lines[index])) {
        expect(listUnitPrice).toBe(list);
        expect(Number.isSafeInteger(unitPrice)).toBe(true);
        expect(unitPrice).toBeLessThanOrEqual(list);
        expect(unitPrice).toBeGreaterThanOrEqual(Math.min(map, list));
        // One unit less is still allowed, so the limit itself is never offered.
        if (unitPrice < list) expect([allows(unitPrice - 1), unitPrice % step]).toEqual([true, 0]);
      }
    }
  }),
);

test(
  "no line goes below its reserve, and the lines' room pays for the perks",
  holds((world, { asks, notes, rounds, total }) => {
    const reserve = total({ lines: notes.map((note) => ({ unitPrice: note.reserve })) });
    const atReserve = rounds
      .filter(({ standing }) => reserve < total(standing))
      .map(({ answer }) => answer(reserve));
    for (const { lines, perks } of [...asks, ...atReserve]) {
      const rooms = lines.map(
        ({ unitPrice }, index) => (unitPrice - notes[index].reserve) * world.lines[index].quantity,
      );
      expect(Math.min(...rooms)).toBeGreaterThanOrEqual(0);
      const room = rooms.reduce((all, each) => all + BigInt(each), 0n);
      const cost = perks.reduce((all, perk) => all + BigInt(perk.cost), 0n);
      expect(room * 100_000n).toBeGreaterThanOrEqual(cost * grossOf(world));
      expect(room).toBeGreaterThanOrEqual(
        perks.reduce((all, { maxValue = 0 }) => all + maxValue, 0),
      );
    }
  }),
);

test(
  "no price rises, and a perk once given stays",
  holds((_, { rounds }) => {
    for (const { standing, ask } of rounds) {
      for (const [index, { unitPrice }] of ask.lines.entries()) {
        expect(unitPrice).toBeLessThanOrEqual(standing.lines[index].unitPrice);
      }
      expect(ask.perks).toEqual(expect.arrayContaining(standing.perks));
      expect(new Set(ask.perks.map(({ code }) => code)).size).toBe(ask.perks.length);
    }
  }),
);

test(
  "an answer is at most 0.1% under the bid, and says bid_met only if it is",
  holds((_, { rounds, total }) => {
    for (const { bid, ask } of rounds) {
      expect(BigInt(total(ask)) * 1000n).toBeGreaterThanOrEqual(BigInt(bid) * 999n);
      expect(ask.reasons.includes("bid_met")).toBe(total(ask) <= bid);
    }
  }),
);

test("a bid that would be met in one round is met in every later one", () => {
  // Single units, so that only a price step can leave the total above the bid.
  const singles = worlds.map((world) => ({
    ...world,
    lines: world.lines.map((line) => ({ ...line, quantity: 1 })),
  }));
  const check = (world) => {
    const { rounds, total, notes } = played(world);
    const reserve = notes.reduce((all, note) => all + note.reserve, 0);
    const coarsestStep = Math.max(...world.lines.map((line) => judge(world, line).step));
    for (const [index, round] of rounds.entries()) {
      const room = total(round.standing) - reserve;
      const tries = [0, 0.1, 0.3, 0.5, 0.8].map((share) => reserve + Math.floor(room * share));
      for (const bid of [...tries, ...rounds.map((each) => each.bid)]) {
        if (bid >= total(round.standing) || total(round.answer(bid)) > bid) continue;
        for (const later of rounds
          .slice(index + 1)
          .filter(({ standing }) => bid < total(standing))) {
          const answer = later.answer(bid);
          expect(["bid_met", "bid_rounded"]).toContain(answer.reasons[0]);
          expect(total(answer)).toBeGreaterThanOrEqual(bid);
          expect(total(answer)).toBeLessThan(bid + coarsestStep);
        }
      }
    }
  };
  fc.assert(fc.property(singles, check), RUNS);
});

test(
  "a cost or floor that leaves the reserve alone changes no byte of a transcript",
  holds((world, { asks, notes }) => {
    const lines = world.lines.map(({ product, quantity }) => {
      const cost = product.cost && Math.ceil(product.cost / 2);
      const changes = [
        { cost, floor: product.floor && Math.ceil(product.floor / 2) },
        { cost },
        {},
      ];
      return changes.map((change) => ({ quantity, product: { ...product, ...change } }));
    });
    const reserves = [0, 1, 2].map(
      (choice) => played({ ...world, lines: lines.map((each) => each[choice]) }).notes,
    );
    const changed = lines.map((each, index) =>
      each.find((_, choice) => reserves[choice][index].reserve === notes[index].reserve),
    );
    expect(JSON.stringify(played({ ...world, lines: changed }).asks)).toBe(JSON.stringify(asks));
  }),
);

test(
  "a review goes down to the lowest total that it names, and crosses no hard floor",
  holds((world, { pricing, basket, asks, total }) => {
    const standing = asks.at(-1);
    const { lowest } = pricing.review(basket, standing, -1, NOW);
    expect(pricing.review(basket, standing, lowest - 1, NOW)).toEqual({ lowest });
    for (const named of [lowest, lowest + Math.floor((total(standing) - lowest) / 3)]) {
      const { ask } = pricing.review(basket, standing, named, NOW);
      expect(total(ask)).toBeGreaterThanOrEqual(lowest);
      for (const [index, { unitPrice }] of ask.lines.entries()) {
        const before = standing.lines[index].unitPrice;
        expect(unitPrice).toBeLessThanOrEqual(before);
        const { step, allowsInReview } = judge(world, world.lines[index]);
        if (unitPrice < before)
          expect([allowsInReview(unitPrice), unitPrice % step]).toEqual([true, 0]);
      }
    }
  }),
);

test(
  "no offer goes below the policy table's lowest, which lies in its range without the secret",
  holds((world, { config, asks }) => {
    for (const [index, { product }] of world.lines.entries()) {
      const { min } = policyTable(config, world.secret, NOW)(product).deepest.lowest;
      expect(asks.at(-1).lines[index].unitPrice).toBeGreaterThanOrEqual(min);
      const range = policyTable(config, undefined, NOW)(product).deepest.lowest;
      expect(min).toBeGreaterThanOrEqual(range.min);
      expect(min).toBeLessThanOrEqual(range.max);
    }
  }),
);

test("after any change of policy and catalog, no line rises or falls below the new limit", () => {
  const check = (before, after, share) => {
    const { basket, asks, total } = played(before);
    const lines = before.lines.map(({ product, quantity }, index) => {
      const other = after.lines[index]?.product;
      const { sale, floor } = other && other.price <= product.price ? other : product;
      return { quantity, product: { ...product, sale, floor } };
    });
    const world = { ...after, buyerType: before.buyerType, lines };
    const standing = asks[0];
    const round = {
      standing,
      bids: [Math.floor((total(standing) / 1000) * share)],
      countersLeft: 0,
    };
    const { ask } = played(world).pricing.counter({ ...basket, lines }, round, NOW);
    for (const [index, { unitPrice }] of ask.lines.entries()) {
      const { list, step, allows } = judge(world, lines[index]);
      const ceiling = Math.min(list, standing.lines[index].unitPrice);
      expect(unitPrice).toBeLessThanOrEqual(ceiling);
      if (unitPrice < ceiling) expect([allows(unitPrice - 1), unitPrice % step]).toEqual([true, 0]);
    }
    expect(ask.perks).toEqual(expect.arrayContaining(standing.perks));
  };
  fc.assert(fc.property(worlds, worlds, fc.integer({ min: 0, max: 999 }), check), RUNS);
});
