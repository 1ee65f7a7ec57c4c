/** A store with a lower score is skipped. */
export const MIN_SCORE = 0.3;

export const NEWCOMER_SCORE = 0.5;

/** What a store did, the score that it pulls towards, and how hard. */
const CONDUCT = {
  // Proofs cost a store nothing, so they must not buy back a broken handoff.
  proof_verified: { value: 1, weight: 0.05 },
  proof_failed: { value: 0, weight: 0.3 },
  handoff_matched: { value: 1, weight: 0.3 },
  handoff_differed: { value: 0, weight: 0.3 },
} as const;

export type Conduct = keyof typeof CONDUCT;

/** Each store's record of keeping its word, from 0 to 1. It goes by origin, so a new path is no new start. */
export interface Scores {
  of(store: string): number;
  record(store: string, conduct: Conduct): void;
}

/** An exponential moving average. */
export function nextScore(score: number, conduct: Conduct): number {
  const { value, weight } = CONDUCT[conduct];
  return score + weight * (value - score);
}
