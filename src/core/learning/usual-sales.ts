// What each product sells on a usual day, from the weeks before a trial. A poor guess here makes a
// trial noisier, and cannot bias it.

import { type Minor, sum } from "../../protocol/money.js";
import type { ProductSales } from "../orders/sales.js";

const NAMED_PRODUCTS = 500;
const MAIN_GROUPS = 6;
/** A group needs this share of the order lines, and this many, to be learnt and reported alone. */
const MAIN_GROUP_SHARE = 0.1;
const MAIN_GROUP_LINES = 50;

interface UsualProduct {
  readonly family: string;
  readonly group: string;
  readonly lines: number;
  /** What it would earn on the day at list price. */
  readonly listProfit: Minor;
}

/** This is a stored format. */
export interface UsualSales {
  /** The best sellers. */
  readonly products: readonly UsualProduct[];
  /** The lines of all the rest, by group, with those that have not sold yet. */
  readonly others: readonly { readonly group: string; readonly lines: number }[];
}

/** Sums of the products' sales over some days. */
export class RecentSales {
  private readonly products = new Map<string, { group: string; lines: number; atList: Minor }>();

  /** Give the newest day first, so that a product keeps its present group. */
  add({ family, group, lines, profit, offerProfit, offerListProfit }: ProductSales): void {
    const sums = this.products.get(family) ?? { group, lines: 0, atList: 0 };
    sums.lines += lines;
    sums.atList += profit - offerProfit + offerListProfit;
    this.products.set(family, sums);
  }

  /** The groups that sell enough to tell apart. One group that is the whole shop is none. */
  mainGroups(): string[] {
    const lines = new Map<string, number>();
    for (const product of this.products.values()) {
      lines.set(product.group, (lines.get(product.group) ?? 0) + product.lines);
    }
    const total = sum([...lines.values()], (count) => count);
    const least = Math.max(MAIN_GROUP_LINES, MAIN_GROUP_SHARE * total);
    return [...lines]
      .filter(([group, count]) => group !== "" && count >= least && count < total)
      .sort(([, a], [, b]) => b - a)
      .slice(0, MAIN_GROUPS)
      .map(([group]) => group);
  }

  hasSoldOutside(groups: readonly string[]): boolean {
    return [...this.products.values()].some(({ group }) => !groups.includes(group));
  }

  /**
   * `days` is how many days were added. `listFactor` turns the usual number of sales into the
   * number expected at list price on the day in question.
   */
  usual(
    days: number,
    groups: readonly string[],
    listFactor: (group: string) => number,
  ): UsualSales {
    const sold = [...this.products].filter(([, { lines }]) => lines > 0);
    const counts = sold.map(([, { lines }]) => lines);
    const total = sum(counts, (count) => count);
    const mean = total / counts.length;
    const variance = sum(counts, (count) => (count - mean) ** 2) / counts.length;
    // As much of the spread as chance alone would give is taken for chance.
    const trust = variance > mean ? 1 - mean / variance : 0;
    // Products that have never sold will take about the share of those that sold once (Good–Turing).
    const unseen = (1 + counts.filter((count) => count === 1).length) / (1 + total);

    const products: UsualProduct[] = [];
    const others = new Map(["", ...groups].map((group) => [group, 1 / (1 + days)]));
    for (const [family, sums] of sold.sort(([, a], [, b]) => b.lines - a.lines)) {
      const group = others.has(sums.group) ? sums.group : "";
      const all = (mean + trust * (sums.lines - mean)) / days;
      const lines = products.length < NAMED_PRODUCTS ? (1 - unseen) * all : 0;
      others.set(group, (others.get(group) ?? 0) + all - lines);
      if (lines === 0) continue;
      const listProfit = Math.round((listFactor(group) * lines * sums.atList) / sums.lines);
      products.push({ family, group: sums.group, lines: rounded(lines), listProfit });
    }
    return {
      products,
      others: [...others].map(([group, lines]) => ({ group, lines: rounded(lines) })),
    };
  }
}

function rounded(value: number): number {
  return Number(value.toPrecision(4));
}
