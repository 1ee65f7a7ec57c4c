import type { StanceName } from "../config/rules.js";
import { type BasisPoints, WHOLE } from "../protocol/money.js";

/** Shares of the room between list price and reserve. A pair runs from the first counter to the last but one. */
export interface Stance {
  /** Given in the first offer. */
  readonly opening: BasisPoints;
  /** Given in answer to a bid that is not met. */
  readonly asks: readonly [BasisPoints, BasisPoints];
  /** A bid within this share is met. */
  readonly meets: readonly [BasisPoints, BasisPoints];
}

export const STANCES: Readonly<Record<StanceName, Stance>> = {
  firm: { opening: 0, asks: [1000, 2000], meets: [3500, 3500] },
  balanced: { opening: 1900, asks: [3000, 4100], meets: [6300, 6300] },
  eager: { opening: 4000, asks: [5500, 7000], meets: [8500, 8500] },
};

export interface Step {
  readonly ask: BasisPoints;
  readonly meet: BasisPoints;
}

/** The shares for counter-offer number `round`, from 1. The last one may use all the room. */
export function stepOf(stance: Stance, round: number, countersLeft: number): Step {
  if (countersLeft === 0) return { ask: WHOLE, meet: WHOLE };
  const steps = round + countersLeft - 2;
  const progress = steps === 0 ? 0.5 : (round - 1) / steps;
  const along = ([first, last]: Stance["asks"]): BasisPoints =>
    Math.floor(first + (last - first) * progress);
  return { ask: along(stance.asks), meet: along(stance.meets) };
}
