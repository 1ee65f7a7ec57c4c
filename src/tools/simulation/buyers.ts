// Simulated buyers, and what a seller can expect to sell to them. The model is in
// docs/contributors/pricing-results.md. Every amount is a fraction of the list price, and nothing
// is drawn at random.
import { sum } from "../../protocol/money.js";
import type { Seller, SellerOffer } from "./sellers.js";

/** The chance that a buyer stops haggling after a refused bid. */
const QUIT_CHANCE = 0.2;
/** The same, if the price fell by less than `MIN_CONCESSION`. */
const QUIT_CHANCE_WITHOUT_CONCESSION = 0.5;
const MIN_CONCESSION = 0.01;
const LOWBALL = 0.01;
const BISECTIONS = 24;
/** Absorbs floating-point error, where a price and a bid are the same amount. */
const EPSILON = 1e-9;

/** Returns the next bid, or undefined to stop haggling. */
type BidStrategy = (state: {
  /** The most that the buyer would pay for what is on offer. */
  readonly value: number;
  readonly ask: number;
  /** Counted from 1. */
  readonly round: number;
  readonly rounds: number;
  readonly lastBid?: number;
}) => number | undefined;

/** The prober has no strategy. It negotiates as often as it takes to find the lowest price. */
export type Buyer = BidStrategy | "prober";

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

export const EVERY_BUYER: readonly Buyer[] = Object.values(BUYERS);

/** One product, and the range over which its buyers' values are spread evenly. */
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

/** Means for one visit by a buyer. */
export interface ExpectedSales {
  deals: number;
  revenue: number;
  perkCost: number;
}

/** An offer at which a visit may end in a sale, and the chance of that. */
export interface Sale {
  readonly offer: SellerOffer;
  readonly chance: number;
}

/** Over every pair of a buyer and a value. What the chances leave is a visit with no sale. */
export function possibleSales(
  seller: Seller,
  buyers: readonly Buyer[],
  values: readonly number[],
): Sale[] {
  const chances = new Map<SellerOffer, number>();
  const share = 1 / (buyers.length * values.length);
  const lowest = buyers.includes("prober") ? probe(seller) : seller.opening;
  for (const value of values) {
    const decide = (offer: SellerOffer, chance: number): void => {
      if (netPrice(offer) > value + EPSILON) return;
      chances.set(offer, (chances.get(offer) ?? 0) + share * chance);
    };
    for (const buyer of buyers) {
      if (buyer === "prober") decide(lowest, 1);
      else haggle(seller, buyer, value, decide);
    }
  }
  return [...chances].map(([offer, chance]) => ({ offer, chance }));
}

export function meanOf(sales: readonly Sale[]): ExpectedSales {
  return {
    deals: sum(sales, ({ chance }) => chance),
    revenue: sum(sales, ({ offer, chance }) => chance * offer.price),
    perkCost: sum(sales, ({ offer, chance }) => chance * (offer.perkCost ?? 0)),
  };
}

export function expectedSales(
  seller: Seller,
  buyers: readonly Buyer[],
  values: readonly number[],
): ExpectedSales {
  return meanOf(possibleSales(seller, buyers, values));
}

export function profitOf({ deals, revenue, perkCost }: ExpectedSales, cost: number): number {
  return revenue - deals * cost - perkCost;
}

/** The best offer that can be had: lowball to the last round, then bisect for the least bid met. */
export function probe({ opening }: Seller): SellerOffer {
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

/** Calls `onStop` with each offer at which the buyer may stop haggling, and the chance of that. */
function haggle(
  { opening, rounds }: Seller,
  strategy: BidStrategy,
  value: number,
  onStop: (offer: SellerOffer, chance: number) => void,
): void {
  let standing = opening;
  let chance = 1;
  let lastBid: number | undefined;
  for (let round = 1; standing.answer; round++) {
    const worth = value + (standing.perkValue ?? 0);
    const bid = strategy({ value: worth, ask: standing.price, round, rounds, lastBid });
    if (bid === undefined || bid >= standing.price - EPSILON) break;
    const before = netPrice(standing);
    standing = standing.answer(bid);
    if (standing.price <= bid + EPSILON) break;
    const conceded = before - netPrice(standing) >= MIN_CONCESSION;
    const quits = chance * (conceded ? QUIT_CHANCE : QUIT_CHANCE_WITHOUT_CONCESSION);
    onStop(standing, quits);
    chance -= quits;
    lastBid = bid;
  }
  onStop(standing, chance);
}

function netPrice({ price, perkValue = 0 }: SellerOffer): number {
  return price - perkValue;
}
