// Rules that are ready to be adjusted. Each opens in the rule's form, so nothing is saved unseen.

import { Percent } from "../../../../config/values.js";
import type { Written } from "../../../../core/changes/written-policy.js";
import { addDays, type Instant } from "../../../../lib/time.js";
import type { Calendar } from "../../../../lib/time-zone.js";

const SATURDAY = 6;
const DEEPEST = 90;
const DAY_AND_MONTH = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

interface Setting {
  /** The general largest discount, raised by so many points. */
  deeper(points: number): string;
  /** The shop's date. */
  readonly today: string;
}

export interface Start {
  readonly title: string;
  readonly about: string;
  rule(setting: Setting): Written;
  /** It protects, so it goes before the rules that give. */
  readonly goesFirst?: boolean;
  /** One of these keys must be set, or the rule would reach far more than its name says. */
  readonly needs?: { readonly keys: readonly string[]; readonly fault: string };
}

export const STARTS: ReadonlyMap<string, Start> = new Map(
  Object.entries<Start>({
    weekend: {
      title: "Weekend sale",
      about: "A deeper discount from Saturday to Sunday night, which ends by itself.",
      rule({ deeper, today }) {
        const weekday = new Date(today).getUTCDay();
        const saturday = addDays(today, weekday === 0 ? -1 : SATURDAY - weekday);
        return {
          name: `Weekend sale, ${DAY_AND_MONTH.format(Date.parse(saturday))}`,
          when: { from: saturday, until: addDays(saturday, 1) },
          max_discount: deeper(10),
          stance: "eager",
        };
      },
    },
    clearance: {
      title: "Clear old stock",
      about:
        "Deep discounts on stock that is half a year old. To go by a tag instead, empty the age.",
      rule: ({ deeper }) => ({
        name: "Clear old stock",
        when: { min_stock_age: "180d" },
        max_discount: deeper(25),
        stance: "eager",
      }),
      needs: {
        keys: ["when.min_stock_age", "when.skus", "when.tags", "when.brands", "when.min_stock"],
        fault: "needs to be filled in, unless you choose the products in another way",
      },
    },
    trade: {
      title: "Trade prices",
      about: "Better prices for businesses that buy in quantity.",
      rule: ({ deeper }) => ({
        name: "Trade prices",
        when: { buyer_type: "business", min_quantity: 10 },
        max_discount: deeper(5),
        tiers: [{ min_quantity: 50, max_discount: deeper(10) }],
      }),
      needs: {
        keys: ["when.min_quantity", "when.min_total", "when.agents"],
        fault:
          "needs to be filled in, or a total or an agent, since anyone can claim to be a business",
      },
    },
    protection: {
      title: "Protected brands",
      about: "Keeps brands at list price, or gives them a small limit of their own.",
      rule: () => ({ name: "Protected brands", exclude: true }),
      goesFirst: true,
      needs: {
        keys: ["when.brands", "when.tags", "when.skus"],
        fault: "needs at least one brand, unless you choose tags or products",
      },
    },
  }),
);

export function ruleFrom(start: Start, policy: Written, calendar: Calendar, now: Instant): Written {
  const general = (Percent.safeParse(policy.max_discount).data ?? 1000) / 100;
  return start.rule({
    deeper: (points) => `${Math.min(DEEPEST, Math.round(general + points))}%`,
    today: calendar.dayOf(now),
  });
}
