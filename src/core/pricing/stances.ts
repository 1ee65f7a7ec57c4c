import type { StanceName } from "../../config/policy.js";
import { type BasisPoints, WHOLE } from "../../protocol/money.js";

/** Shares of the room between list price and reserve. bench/yardstick.ts scores them. */
export interface Stance {
  /** Given in the first offer. */
  readonly opening: BasisPoints;
  /** Given to a bid that is not met, from the first counter-offer to the last but one. */
  readonly asks: readonly [BasisPoints, BasisPoints];
  /** Given to a last bid that is not met. */
  readonly lastAsk: BasisPoints;
  /** A bid within this share is met at once. No less than `asks`. */
  readonly meets: BasisPoints;
}

export const STANCES: Readonly<Record<StanceName, Stance>> = {
  firm: { opening: 0, asks: [2000, 3200], lastAsk: 7000, meets: 4500 },
  balanced: { opening: 2000, asks: [4100, 5200], lastAsk: WHOLE, meets: 6300 },
  eager: { opening: 3500, asks: [6200, 7500], lastAsk: WHOLE, meets: 8800 },
};

/** The share given in answer to counter-offer number `round`, from 1. */
export function askShare(stance: Stance, round: number, countersLeft: number): BasisPoints {
  if (countersLeft === 0) return stance.lastAsk;
  const [first, last] = stance.asks;
  const steps = round + countersLeft - 2;
  return Math.floor(first + (last - first) * (steps === 0 ? 0.5 : (round - 1) / steps));
}
