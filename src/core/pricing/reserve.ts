import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { memoize } from "../../lib/memoize.js";
import { type BasisPoints, type Minor, WHOLE } from "../../protocol/money.js";
import { scaleDown, scaleUp } from "./arithmetic.js";
import type { Limits } from "./limits.js";

const MILLION = 1_000_000;
const LEAST_DRAW = MILLION / 10;
const CACHED_PRODUCTS = 10_000;

/** How far a product's reserve stays from its limits, in millionths. */
export interface Gaps {
  /** Of the hard floor, added to it: 0.55% to 5.5%. */
  readonly aboveFloor: number;
  /** Of `max_discount`, held back: a tenth on average, and at most a third. */
  readonly heldBack: number;
}

export type GapSource = (sku: string) => Gaps;

/** Two numbers from 0.01 to 1, in millionths. Each is a product of two draws, so most are small. */
type Draws = readonly [floor: number, discount: number];

/**
 * The store's part is added to the product's. Were it multiplied in, the spread of the reserves of
 * products that share a floor would show the store's part, and with it that floor.
 */
function gapsOf(store: Draws, product: Draws): Gaps {
  const blend = (index: 0 | 1): number => scaleDown(7 * store[index] + 3 * product[index], 1, 10);
  return {
    aboveFloor: MILLION / 200 + scaleDown(blend(0), 1, 20),
    heldBack: scaleDown(blend(1), 1, 3),
  };
}

const LEAST: Draws = [MILLION / 100, MILLION / 100];
const MOST: Draws = [MILLION, MILLION];

/** The extremes over every secret. */
export const NARROWEST_GAPS = gapsOf(LEAST, LEAST);
export const WIDEST_GAPS = gapsOf(MOST, MOST);

/**
 * Gaps depend on the secret and the SKU alone, so asking again, as another agent or on another day,
 * teaches nothing.
 */
export function secretGaps(secret: Uint8Array): GapSource {
  const encoder = new TextEncoder();
  const draw = (subject: string): Draws => {
    const digest = hmac(sha256, secret, encoder.encode(`reserve/${subject}`));
    const words = new DataView(digest.buffer, digest.byteOffset);
    const at = (offset: number): number =>
      LEAST_DRAW + scaleDown(words.getUint32(offset), MILLION - LEAST_DRAW, 2 ** 32);
    return [scaleDown(at(0), at(4), MILLION), scaleDown(at(8), at(12), MILLION)];
  };
  const store = draw("store");
  return memoize(CACHED_PRODUCTS, (sku) => gapsOf(store, draw(`product/${sku}`)));
}

/**
 * The lowest price that haggling can reach. The list price only caps it: a gap that moved with the
 * list price would give the floor away to one probe before a sale and one during it.
 */
export function reserveOf(
  prices: { readonly regular: Minor; readonly list: Minor },
  { hardFloor = 0, limit }: Limits,
  maxDiscount: BasisPoints | undefined,
  gaps: Gaps,
): Minor {
  if (limit === undefined) return prices.list;
  const overFloor = scaleUp(hardFloor, MILLION + gaps.aboveFloor, MILLION);
  const whole = WHOLE * MILLION;
  const overDiscount =
    maxDiscount === undefined
      ? 0
      : scaleUp(prices.regular, whole - maxDiscount * (MILLION - gaps.heldBack), whole);
  return Math.min(prices.list, Math.max(limit + 1, overFloor, overDiscount));
}
