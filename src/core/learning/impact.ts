// How much more the store earned than list prices alone would have, and how sure that is.

import { type Minor, sum } from "../../protocol/money.js";
import { type GroupResult, OTHER_GROUP } from "./trial.js";

const ERROR_RATE = 0.05;
/** The interval is at its narrowest after about ten times this many days. */
const TUNING_DAYS = 7;
/** With less than this the interval cannot be trusted to be wide enough, so there is no verdict. */
const LEAST_DAYS = 7;
const LEAST_LINES = 30;
/** A difference under this share of the profit counts as none. */
const DIFFERENCE_WORTH_KNOWING = 0.1;
/** Before any order, a difference is expected to be about this share of the profit. */
const USUAL_DIFFERENCE = 0.2;
const LONGEST_WAIT_DAYS = 730;

export interface ExtraProfit {
  readonly estimate: Minor;
  readonly low: Minor;
  readonly high: Minor;
}

export interface Finding {
  /** It pays or costs once the whole interval is above or below zero. */
  readonly verdict: "pays" | "costs" | "too_early";
  readonly extraProfit: ExtraProfit;
  /** The days that it rests on. */
  readonly days: number;
  /** The order lines that it rests on. */
  readonly lines: number;
  readonly profit: Minor;
  /** About what was given in discounts that the control group gets too. They widen the interval. */
  readonly fixedDiscount: Minor;
  /**
   * While it is too early: about how many more days are needed. `too_long` is more than two years.
   * `no_difference` means that any difference is already known to be under a tenth of the profit.
   */
  readonly wait?: number | "too_long" | "no_difference";
}

/**
 * Why nothing can be said. `only_offers`: orders without an offer are not reported. `fixed_terms`: the
 * control group gets most discounts too. `no_trials`: the days asked for are over, and had no control.
 */
export type Obstacle =
  "no_control" | "fixed_terms" | "no_trials" | "no_orders" | "only_offers" | "no_costs";

export type Impact =
  | { readonly verdict: "not_measurable"; readonly obstacle: Obstacle }
  | (Finding & {
      /** The extra profit up to the end of each day. */
      readonly series: readonly (ExtraProfit & { readonly day: string })[];
      /** Empty if the shop has no main groups. The group `""` is all the other products. */
      readonly groups: readonly (Finding & { readonly group: string })[];
    });

export interface JudgedDay {
  readonly day: string;
  readonly results: readonly GroupResult[];
}

type Sums = Omit<GroupResult, "group" | "tallies"> & { days: number };

const NOTHING: Sums = {
  days: 0,
  lines: 0,
  profit: 0,
  extra: 0,
  variance: 0,
  fixedDiscount: 0,
  fixedProfit: 0,
};

/** Give the days that had a control group, in order. */
export function impactOf(days: readonly JudgedDay[]): Impact {
  let all = NOTHING;
  const groups = new Map<string, Sums>();
  const series = days.map(({ day, results }) => {
    all = withDay(all, results);
    // "All the others" means the same only on days that had as many main groups as the last.
    const isComparable = results.length > 1 && results.length === days.at(-1)?.results.length;
    for (const result of results.filter(({ group }) => group !== OTHER_GROUP || isComparable)) {
      groups.set(result.group, withDay(groups.get(result.group) ?? NOTHING, [result]));
    }
    return { day, ...extraProfitOf(all, ERROR_RATE) };
  });
  const overall = findingOf(all, ERROR_RATE);
  const given = sum(days, ({ results }) => sum(results, discountIn));
  if (overall.verdict === "too_early" && isEnough(all) && 2 * all.fixedDiscount > given)
    return { verdict: "not_measurable", obstacle: "fixed_terms" };
  const named = [...groups].filter(([, { lines }]) => lines > 0);
  return {
    ...overall,
    series,
    groups: named
      .sort(([, a], [, b]) => b.profit - a.profit)
      // The groups share the error rate, or one of many would seem to pay by chance.
      .map(([group, sums]) => ({ group, ...findingOf(sums, ERROR_RATE / named.length) })),
  };
}

function discountIn({ tallies }: GroupResult): Minor {
  return sum(Object.values(tallies), (tally) => tally.offerListProfit - tally.offerProfit);
}

function withDay(sums: Sums, results: readonly GroupResult[]): Sums {
  const add = (key: Exclude<keyof Sums, "days">): number =>
    sums[key] + sum(results, (result) => result[key]);
  return {
    days: sums.days + 1,
    lines: add("lines"),
    profit: add("profit"),
    extra: add("extra"),
    variance: add("variance"),
    fixedDiscount: add("fixedDiscount"),
    fixedProfit: add("fixedProfit"),
  };
}

function findingOf(sums: Sums, errorRate: number): Finding {
  const { days, lines, profit, fixedDiscount } = sums;
  const extraProfit = extraProfitOf(sums, errorRate);
  const facts = { extraProfit, days, lines, profit, fixedDiscount };
  if (isEnough(sums) && extraProfit.low > 0) return { verdict: "pays", ...facts };
  if (isEnough(sums) && extraProfit.high < 0) return { verdict: "costs", ...facts };
  return { verdict: "too_early", ...facts, wait: waitOf(sums, errorRate) };
}

function isEnough({ days, lines }: Pick<Sums, "days" | "lines">): boolean {
  return days >= LEAST_DAYS && lines >= LEAST_LINES;
}

function extraProfitOf(sums: Sums, errorRate: number): ExtraProfit {
  const margin = Math.ceil(marginOfError(sums, errorRate));
  const { extra, fixedDiscount, fixedProfit } = sums;
  // At worst every buyer with a fixed discount would have paid list, and at best none would.
  return {
    estimate: extra,
    low: extra - margin - fixedDiscount,
    high: extra + margin + fixedProfit,
  };
}

/**
 * Robbins's normal mixture. An ordinary interval is right on one look, and a merchant who looked
 * daily would sooner or later see a false verdict. This one holds for all looks together.
 */
function marginOfError(
  { days, variance }: Pick<Sums, "days" | "variance">,
  errorRate: number,
): number {
  if (days === 0) return 0;
  const spread = variance * (1 + TUNING_DAYS / days);
  return Math.sqrt(spread * Math.log((1 + days / TUNING_DAYS) / errorRate ** 2));
}

/** Supposes that the days to come are like those so far. */
function waitOf(sums: Sums, errorRate: number): Finding["wait"] {
  if (sums.lines === 0) return sums.days < LEAST_DAYS ? LEAST_DAYS - sums.days : "too_long";
  const worthKnowing = DIFFERENCE_WORTH_KNOWING * Math.abs(sums.profit);
  const { low, high } = extraProfitOf(sums, errorRate);
  if (isEnough(sums) && Math.max(-low, high) <= worthKnowing) return "no_difference";

  // An early estimate is mostly noise, so it is weighed against the usual difference.
  const usual = (USUAL_DIFFERENCE * sums.profit) ** 2;
  const trust = usual / (usual + sums.variance || 1);
  const likely = Math.max(trust * Math.abs(sums.extra), Math.sqrt(trust * sums.variance));
  // The wait ends with a verdict, or with knowing that any difference is small.
  const fixed = sums.extra > 0 ? sums.fixedDiscount : sums.fixedProfit;
  const difference = Math.max(likely, worthKnowing - likely) - fixed;
  for (let wait = 1; wait <= LONGEST_WAIT_DAYS; wait++) {
    const days = sums.days + wait;
    const growth = days / sums.days;
    const margin = marginOfError({ days, variance: growth * sums.variance }, errorRate);
    if (isEnough({ days, lines: growth * sums.lines }) && margin < growth * difference) return wait;
  }
  return "too_long";
}
