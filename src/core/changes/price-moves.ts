// How a new policy moves the products' lowest prices, and the most that this could cost.

import type { Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import type { Product } from "../catalog/catalog.js";
import type { LimitComparison } from "./compare-limits.js";

/** How many of the largest falls are kept, and of the largest rises. */
const MAX_MOVES = 100;

/** The largest fall in a product's lowest price for any kind of request, or else its largest rise. */
export interface PriceMove {
  readonly product: Product;
  readonly from: Minor;
  readonly to: Minor;
  readonly rule?: string;
  /** When it would begin, if not at once. */
  readonly startsAt?: Instant;
}

export class PriceMoves {
  products = 0;
  readonly falls = new Largest();
  readonly rises = new Largest();
  /** When the first of the moves begins. Zero is at once. */
  startsAt: Instant | undefined;
  /**
   * Sums over every unit in stock, as if it went at its lowest price: the discount before and after,
   * and the falls alone. A product whose stock is not counted stands for one unit.
   */
  readonly worstCase = { before: 0, after: 0, extra: 0, units: 0, uncounted: 0 };

  add(product: Product, limits: LimitComparison): void {
    let [lowestBefore, lowestAfter] = [product.price, product.price];
    let largest: PriceMove | undefined;
    for (const outcome of limits.outcomes(product, product)) {
      const { from, to } = limits.lowestPrices(product, product, outcome);
      lowestBefore = Math.min(lowestBefore, from);
      lowestAfter = Math.min(lowestAfter, to);
      if (from === to) continue;
      const startsAt = limits.startsAt(product, outcome);
      this.startsAt = Math.min(this.startsAt ?? Infinity, startsAt ?? 0);
      const move = { product, from, to, rule: outcome.after.rule, startsAt };
      if (!largest || outranks(move, largest)) largest = move;
    }
    this.products++;
    if (largest) (largest.to < largest.from ? this.falls : this.rises).add(largest);

    const { worstCase } = this;
    const units = product.available === false ? 0 : Math.max(0, product.stock ?? 1);
    worstCase.before += units * (product.price - lowestBefore);
    worstCase.after += units * (product.price - lowestAfter);
    if (!largest || largest.to > largest.from) return;
    worstCase.extra += units * sizeOf(largest);
    worstCase.units += units;
    if (product.stock === undefined) worstCase.uncounted++;
  }
}

function sizeOf({ from, to }: PriceMove): Minor {
  return Math.abs(from - to);
}

function outranks(move: PriceMove, other: PriceMove): boolean {
  const [falls, otherFalls] = [move.to < move.from, other.to < other.from];
  return falls === otherFalls ? sizeOf(move) > sizeOf(other) : falls;
}

/** Counts moves, and keeps the largest. */
class Largest {
  count = 0;
  #moves: PriceMove[] = [];

  add(move: PriceMove): void {
    this.count++;
    if (this.#moves.push(move) >= 10 * MAX_MOVES) this.#moves = this.top();
  }

  top(): PriceMove[] {
    return this.#moves.sort((a, b) => sizeOf(b) - sizeOf(a)).slice(0, MAX_MOVES);
  }
}
