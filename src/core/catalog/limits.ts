import { DAY } from "../../lib/time.js";

export const FILE_LIMITS = {
  bytes: 200_000_000,
  rows: 1_000_000,
  columns: 1000,
  rowBytes: 2_000_000,
} as const;

/** Lengths are in characters. */
export const PRODUCT_LIMITS = {
  /** Minor units. */
  amount: 10 ** 13,
  title: 500,
  description: 1000,
  /** A brand, a tag, a GTIN, an MPN or a platform's id. */
  name: 255,
  tags: 250,
  url: 2048,
  leadTime: 730 * DAY,
} as const;

/** The notes that an import may bring through the merchant API. */
export const MAX_NOTES = { count: 30, length: 500 } as const;
