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
