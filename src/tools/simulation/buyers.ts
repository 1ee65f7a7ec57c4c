/** What a buyer knows when it bids. Amounts are fractions of the list price. */
export interface Turn {
  /** The most that it would pay for what is on offer. */
  readonly value: number;
  readonly ask: number;
  /** From 1. */
  readonly round: number;
  readonly rounds: number;
  readonly lastBid?: number;
}

/** A way of bidding: the next bid, or undefined to stop. */
export type Bidder = (turn: Turn) => number | undefined;

/** The prober does not bid by a habit: it finds the lowest price obtainable, and never tires. */
export type Buyer = Bidder | "prober";

export const BUYERS: Readonly<Record<string, Buyer>> = {
  taker: () => undefined,
  truthful: ({ value }) => value,
  conceder: ({ value, round }) => Math.min(value, (value / 1.3) * (1 + 0.15 * (round - 1))),
  splitter: ({ value, ask, lastBid }) =>
    lastBid === undefined ? 0.8 * Math.min(value, 1) : Math.min(value, (lastBid + ask) / 2),
  "hard-headed": ({ value, round, rounds }) =>
    Math.min(value, 1) * (0.75 + 0.2 * (round / rounds) ** 4),
  lowballer: ({ round }) => 0.4 + 0.01 * round,
  prober: "prober",
};

/** One product and its buyers, whose values are uniform in a range. Amounts are fractions of list. */
export interface Market {
  readonly cost: number;
  readonly floor: number;
  readonly values: readonly [number, number];
}

export const MARKETS: readonly Market[] = [
  { cost: 0.6, floor: 0.8, values: [0.7, 1.1] },
  { cost: 0.5, floor: 0.7, values: [0.65, 1.15] },
  { cost: 0.7, floor: 0.86, values: [0.8, 1.1] },
];

/** The midpoints of `count` equal parts of the range. */
export function valuesIn([low, high]: Market["values"], count: number): number[] {
  return Array.from({ length: count }, (_, index) => low + ((high - low) * (index + 0.5)) / count);
}

/** An offer for one unit. Amounts are fractions of the list price. */
export interface Proposal {
  readonly price: number;
  /** What its perks are worth to the buyer, and cost the store. */
  readonly perkValue?: number;
  readonly perkCost?: number;
  /** The seller's answer to a bid below the price. Absent when no counter-offers are left. */
  readonly answer?: (bid: number) => Proposal;
}

export interface Seller {
  readonly rounds: number;
  readonly opening: Proposal;
}

/** Expected amounts for one visit, as fractions of the list price. */
export interface Outcome {
  deals: number;
  revenue: number;
  perkCost: number;
}

const QUIT_CHANCE = 0.2;
const QUIT_CHANCE_IF_STONEWALLED = 0.5;
const STONEWALL = 0.01;
const LOWBALL = 0.01;
const BISECTIONS = 24;

/** Absorbs floating-point error, where a price and a bid are the same amount. */
const EPSILON = 1e-9;

function netPrice({ price, perkValue = 0 }: Proposal): number {
  return price - perkValue;
}

/** Lowballs up to the last round, and then bisects for the least bid that is met, afresh each time. */
export function probe({ opening }: Seller): Proposal {
  let standing = opening;
  let best = opening.answer?.(LOWBALL) ?? opening;
  while (best.answer) [standing, best] = [best, best.answer(LOWBALL)];
  let [refused, met] = [LOWBALL, standing.price];
  for (let step = 0; standing.answer && step < BISECTIONS; step++) {
    const bid = (refused + met) / 2;
    const answer = standing.answer(bid);
    if (answer.price <= bid + EPSILON) met = bid;
    else refused = bid;
    if (netPrice(answer) < netPrice(best)) best = answer;
  }
  return best;
}

type Stop = (proposal: Proposal, chance: number) => void;

/** Follows one buyer to the end, and reports each offer that it may stop at. Nothing is sampled. */
function haggle(seller: Seller, bidder: Bidder, value: number, stop: Stop): void {
  let standing = seller.opening;
  let chance = 1;
  let lastBid: number | undefined;
  for (let round = 1; standing.answer; round++) {
    const worth = value + (standing.perkValue ?? 0);
    const bid = bidder({
      value: worth,
      ask: standing.price,
      round,
      rounds: seller.rounds,
      lastBid,
    });
    if (bid === undefined || bid >= standing.price - EPSILON) break;
    const before = netPrice(standing);
    standing = standing.answer(bid);
    if (standing.price <= bid + EPSILON) break;
    const stonewalled = before - netPrice(standing) < STONEWALL;
    const quits = chance * (stonewalled ? QUIT_CHANCE_IF_STONEWALLED : QUIT_CHANCE);
    stop(standing, quits);
    chance -= quits;
    lastBid = bid;
  }
  stop(standing, chance);
}

/** The mean outcome over these buyers and values, each equally likely. */
export function play(seller: Seller, buyers: readonly Buyer[], values: readonly number[]): Outcome {
  const outcome = { deals: 0, revenue: 0, perkCost: 0 };
  const share = 1 / (buyers.length * values.length);
  const lowest = probe(seller);
  for (const value of values) {
    const stop: Stop = (proposal, chance) => {
      if (netPrice(proposal) > value + EPSILON) return;
      outcome.deals += share * chance;
      outcome.revenue += share * chance * proposal.price;
      outcome.perkCost += share * chance * (proposal.perkCost ?? 0);
    };
    for (const buyer of buyers) {
      if (buyer === "prober") stop(lowest, 1);
      else haggle(seller, buyer, value, stop);
    }
  }
  return outcome;
}

export function profitOf({ deals, revenue, perkCost }: Outcome, cost: number): number {
  return revenue - deals * cost - perkCost;
}
