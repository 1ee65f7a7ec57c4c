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
