import { z } from "zod";
import { currenciesOfStore } from "../../config/currencies.js";
import { calendarOf } from "../../config/store.js";
import type { Rank, RankingKind, Totals } from "../../core/reporting/reports.js";
import { DAY, dayOf } from "../../lib/time.js";
import { agentName } from "../../protocol/agent-url.js";
import { Currency } from "../../protocol/fields.js";
import { formatMoney, isCurrency, sum } from "../../protocol/money.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { standingOf } from "./agents.js";
import { Month } from "./inputs.js";
import type { MerchantServices } from "./state.js";

const TOP = 5;

const OverviewQuery = z.strictObject({
  month: Month.optional(),
  // Any currency, since the store may have sold in one that it has dropped.
  currency: Currency.refine(isCurrency, "must be an ISO 4217 code such as USD").optional(),
});

interface TotalsView extends Pick<Totals, "offers" | "accepts" | "redemptions"> {
  readonly revenue: string;
  readonly discount: string;
  readonly margin: string;
  readonly margin_base: string;
}

/** One month's figures, by the days of `store.time_zone`. */
export interface Overview {
  readonly month: string;
  readonly time_zone: string;
  readonly currency: string;
  /** The month's totals in each of the store's other currencies. No figure adds two of them. */
  readonly other_currencies: readonly (TotalsView & { readonly currency: string })[];
  /** False in a rebuild, or while the store cannot write. */
  readonly up_to_date: boolean;
  /**
   * `offers` counts the negotiations begun. `revenue` is what was paid less refunds, and `discount`
   * how far that is under list. `margin_base` is the net revenue of the deals whose margin is
   * known.
   */
  readonly totals: TotalsView;
  /** The same for each day. */
  readonly days: readonly (TotalsView & { readonly day: string })[];
  /** The first five products. */
  readonly top_products: readonly {
    readonly sku: string;
    readonly title: string;
    readonly units: number;
    readonly revenue: string;
    readonly discount: string;
  }[];
  /** The first five agents. */
  readonly top_agents: readonly {
    readonly agent: string;
    readonly redemptions: number;
    readonly revenue: string;
    readonly discount: string;
    readonly reputation?: number;
  }[];
  /** The first five products on which agents bid, and then did not buy. */
  readonly lost_bids: readonly {
    readonly sku: string;
    readonly title: string;
    readonly bids: number;
    readonly units: number;
    readonly average_bid: string;
    readonly average_ask: string;
  }[];
}

/**
 * @route GET /agent-offers/merchant/overview
 * Gives one month's figures, by default this month's, as an {@link Overview}.
 */
export async function overview(
  services: MerchantServices,
  input: unknown,
): Promise<Result<Overview>> {
  const query = parseInput(OverviewQuery, input);
  if (!query.ok) return query;
  const { reports, config, now } = services;
  const calendar = calendarOf(config.store);
  const { month = calendar.dayOf(now()).slice(0, 7), currency = config.store.currency } =
    query.value;
  const money = (amount: number): string => formatMoney(Math.round(amount), currency);
  const top = (board: RankingKind): Promise<Rank[]> => reports.top(board, month, currency, TOP);

  const [isCurrent, days, products, agents, lost] = await Promise.all([
    reports.catchUp(),
    reports.days(month, currency),
    top("products"),
    top("agents"),
    top("lost"),
  ]);
  return ok({
    month,
    time_zone: calendar.zone,
    currency,
    other_currencies: await Promise.all(
      currenciesOfStore(config.store)
        .filter((other) => other !== currency)
        .map(async (other) => ({
          currency: other,
          ...totalsOf(await reports.days(month, other), other),
        })),
    ),
    up_to_date: isCurrent,
    totals: totalsOf(days, currency),
    days: daysOf(month).map((day) => ({
      day,
      ...totalsOf(
        days.filter((row) => row.day === day),
        currency,
      ),
    })),
    top_products: products.map(({ name, title, units, score, discount }) => ({
      sku: name,
      title,
      units,
      revenue: money(score),
      discount: money(discount),
    })),
    top_agents: await Promise.all(
      agents.map(async ({ name, deals, score, discount }) => ({
        agent: agentName(name),
        redemptions: deals,
        revenue: money(score),
        discount: money(discount),
        reputation: (await standingOf(services, name)).reputation,
      })),
    ),
    lost_bids: lost.map(({ name, title, deals, units, bids, asks }) => ({
      sku: name,
      title,
      bids: deals,
      units,
      average_bid: money(bids / deals),
      average_ask: money(asks / deals),
    })),
  });
}

function totalsOf(rows: readonly Totals[], currency: string): TotalsView {
  const total = (name: keyof Totals): number => sum(rows, (row) => row[name]);
  const money = (name: keyof Totals): string => formatMoney(total(name), currency);
  return {
    offers: total("offers"),
    accepts: total("accepts"),
    redemptions: total("redemptions"),
    revenue: money("revenue"),
    discount: money("discount"),
    margin: money("margin"),
    margin_base: money("marginBase"),
  };
}

/**
 * @route POST /agent-offers/merchant/reports/rebuild
 * Works the figures out again from the stored negotiations. The answer has `kept_up_to` if some
 * days are left as they are.
 */
export async function rebuildReports({
  reports,
}: MerchantServices): Promise<Result<{ kept_up_to?: string }>> {
  return ok({ kept_up_to: (await reports.rebuild()).keptUpTo });
}

function daysOf(month: string): string[] {
  const first = Date.parse(`${month}-01`);
  const days = Array.from({ length: 31 }, (_, index) => dayOf(first + index * DAY));
  return days.filter((day) => day.startsWith(month));
}
