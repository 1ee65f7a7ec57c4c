// Whether the shop reports all its orders. Without those paid at list price, every discount would seem
// to win a sale. Nothing says so outright, but orders that redeemed no offer then stop coming.

import { daysBetween } from "../../lib/time.js";
import { sum } from "../../protocol/money.js";
import type { SalesDay } from "../orders/sales.js";

/** A stretch with no plain order is taken for a gap in the reports once it is longer than both. */
const GAP = { days: 14, lines: 30 } as const;

/** What must be reported before there is anything to learn from. */
export type Lack = "orders" | "costs" | "other_orders";

/** Days with orders, every one of which redeemed an offer. */
interface Stretch {
  /** The day of the plain order before it, if there is one. */
  readonly after?: string;
  readonly days: SalesDay[];
}

export class OrderFeed {
  private readonly stretches: Stretch[] = [{ days: [] }];
  private readonly inGaps: ReadonlySet<string>;

  constructor(private readonly days: readonly SalesDay[]) {
    for (const day of days) {
      if (day.plainOrders > 0) this.stretches.push({ after: day.day, days: [] });
      else this.latest.days.push(day);
    }
    const gaps = this.stretches.filter(isGap);
    this.inGaps = new Set(gaps.flatMap((gap) => gap.days.map(({ day }) => day)));
  }

  /** The stretch since the last plain order. */
  get latest(): Stretch {
    return this.stretches.at(-1) as Stretch;
  }

  get lack(): Lack | undefined {
    if (this.days.every(({ lines }) => lines === 0)) return "orders";
    if (this.days.every(({ costedLines }) => costedLines === 0)) return "costs";
    return !this.latest.after || isGap(this.latest) ? "other_orders" : undefined;
  }

  /** A day is in doubt until a plain order follows it, or has come at most `graceDays` before it. */
  isComplete(day: string, graceDays = 0): boolean {
    const { after } = this.latest;
    return !!after && daysBetween(after, day) <= graceDays && !this.inGaps.has(day);
  }
}

function isGap({ days, after = days[0]?.day }: Stretch): boolean {
  const last = days.at(-1)?.day;
  if (!after || !last) return false;
  return daysBetween(after, last) > GAP.days && sum(days, ({ lines }) => lines) > GAP.lines;
}
