// Whether offers have earned more than list prices would have, in figures and in one sentence.

import { z } from "zod";
import type { ExtraProfit, Finding, Impact, Obstacle } from "../../core/learning/impact.js";
import { formatMoney } from "../../protocol/money.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { Day } from "./inputs.js";
import type { MerchantServices } from "./state.js";

const ImpactQuery = z
  .strictObject({ from: Day.optional(), to: Day.optional() })
  .refine(({ from, to }) => !from || !to || from <= to, {
    path: ["to"],
    error: "must not be before from",
  });

type Interval = Readonly<Record<keyof ExtraProfit, string>>;

export interface FindingView extends Pick<Finding, "verdict" | "days" | "lines" | "wait"> {
  /** The profit over what list prices would have earned, with a 95% interval. */
  readonly extra_profit: Interval;
  /** All the profit of those order lines. */
  readonly profit: string;
  /**
   * About what was given in discounts that the control group gets too, such as a rule's. They widen
   * the interval.
   */
  readonly fixed_discount: string;
}

export interface MeasuredImpact extends FindingView {
  /** The extra profit up to the end of each day. */
  readonly series: readonly (Interval & { readonly day: string })[];
  /** The same for each main group of products. The group `""` is all the others. */
  readonly groups: readonly (FindingView & { readonly group: string; readonly summary: string })[];
}

type Unmeasured = Extract<Impact, { verdict: "not_measurable" }>;

/** Whether offers pay. If that is not measurable, `obstacle` takes the place of the figures. */
export type ImpactView = (MeasuredImpact | Unmeasured) & {
  readonly currency: string;
  /** The store's other currencies. Their orders count in `currency`, at the store's rates. */
  readonly converted_from?: readonly string[];
  /** The verdict as a sentence. */
  readonly summary: string;
};

/** Each completes a sentence about what the gateway cannot do. */
export const OBSTACLES: Record<Obstacle, string> = {
  no_orders: "your shop has reported no orders of the catalog's products",
  only_offers: "only orders that used an offer are reported, and not those paid at list price",
  no_costs: "the cost of what was sold, or the tax inside its price, is not known",
  no_control: "no products are kept at list price to compare with (set policy.control to 5%)",
  fixed_terms:
    "most discounts come from an opening_discount, a rule with its own stance or your reviews, and so leave nothing at list price to compare with",
  no_trials: "no products were kept at list price to compare with on those days",
};

/**
 * @route GET /agent-offers/merchant/impact
 * Says whether offers pay, as an {@link ImpactView}. It covers the finished UTC days from `from` to
 * `to`, and by default the last year.
 */
export async function showImpact(
  { learning, config }: MerchantServices,
  input: unknown,
): Promise<Result<ImpactView>> {
  const query = parseInput(ImpactQuery, input);
  if (!query.ok) return query;
  const { currency } = config.store;
  const money = (amount: number): string => formatMoney(Math.round(amount), currency);
  const sentence = (view: FindingView | Unmeasured): string =>
    impactSentence(view, (amount) => `${amount} ${currency}`);
  const intervalOf = ({ estimate, low, high }: ExtraProfit): Interval => ({
    estimate: money(estimate),
    low: money(low),
    high: money(high),
  });
  const viewOf = ({
    verdict,
    extraProfit,
    days,
    lines,
    profit,
    fixedDiscount,
    wait,
  }: Finding): FindingView => ({
    verdict,
    extra_profit: intervalOf(extraProfit),
    profit: money(profit),
    fixed_discount: money(fixedDiscount),
    days,
    lines,
    wait,
  });

  const impact = await learning.impact(query.value);
  if (impact.verdict === "not_measurable")
    return ok({ ...impact, currency, summary: sentence(impact) });
  const overall = viewOf(impact);
  return ok({
    ...overall,
    currency,
    converted_from: config.store.currencies && Object.keys(config.store.currencies),
    summary: sentence(overall),
    groups: impact.groups.map((finding) => {
      const view = viewOf(finding);
      return { group: finding.group, ...view, summary: sentence(view) };
    }),
    series: impact.series.map((point) => ({ day: point.day, ...intervalOf(point) })),
  });
}

/** It names an amount only with a verdict, because an early estimate is mostly noise. */
export function impactSentence(
  impact: FindingView | Unmeasured,
  money: (amount: string) => string,
): string {
  if (impact.verdict === "not_measurable")
    return `The gateway cannot tell whether offers pay, because ${OBSTACLES[impact.obstacle]}.`;
  if (impact.verdict === "too_early") return tooEarly(impact.wait);
  const size = (amount: string): string => money(amount.replace("-", ""));
  const { estimate, low, high } = impact.extra_profit;
  const [opening, more, least, most] =
    impact.verdict === "pays"
      ? ["Offers pay", "more", low, high]
      : ["Offers cost you money", "less", high, low];
  return (
    `${opening}: in ${impact.days} days you earned about ${size(estimate)} ${more} than list ` +
    `prices alone would have brought, very likely between ${size(least)} and ${size(most)}.`
  );
}

function tooEarly(wait: Finding["wait"]): string {
  if (wait === "no_difference")
    return "Offers make no clear difference: any gain or loss is under a tenth of your profit.";
  if (wait === undefined) return "Those days had too few orders to tell whether offers paid.";
  const opening = "It is too early to tell whether offers pay";
  return typeof wait === "number"
    ? `${opening}: that will take about ${waitInWords(wait)}.`
    : `${opening}, and at this rate of orders it would take over two years.`;
}

export function waitInWords(days: number): string {
  if (days < 21) return days === 1 ? "one more day" : `${days} more days`;
  return days < 90 ? `${Math.round(days / 7)} more weeks` : `${Math.round(days / 30)} more months`;
}
