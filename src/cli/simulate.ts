import { Command } from "commander";
import { controlShare } from "../config/policy.js";
import type { LearningStatus } from "../core/learning/learning.js";
import { SetupError } from "../lib/errors.js";
import { formatMoney, type Minor } from "../protocol/money.js";
import {
  LINES_TO_TELL_KIND,
  likeliestKind,
  type Outlook,
  outlooks,
  PERIODS,
  VISITS_A_DAY,
} from "../tools/simulation/kinds.js";
import { ASSUMED_COST, type SellerResult, simulate } from "../tools/simulation/simulate.js";
import {
  type LocalStore,
  type LocalStoreOptions,
  noProducts,
  withLocalStore,
} from "./shared/local-store.js";
import { configOption, dataOption } from "./shared/options.js";
import { type Column, tabulate } from "./shared/terminal.js";

interface Options extends LocalStoreOptions {
  readonly json?: boolean;
}

interface Report {
  readonly currency: string;
  readonly isAdaptive: boolean;
  readonly products: number;
  readonly kinds: readonly Outlook[];
  readonly looksLike?: string;
  /** What the store's own orders say, or why they say nothing. */
  readonly fromOrders: string;
  readonly sellers: readonly SellerResult[];
  readonly notes: readonly string[];
}

/**
 * Buyers value a product at 95% to 140% of list in the loyal shop, 80% to 150% in the mostly loyal
 * one, 70% to 110% in the thrifty ones, and 50% to 102% among bargain hunters. Products in stock
 * are sampled evenly: up to 20 for the kinds of shop, and 100 for the sellers. Profit is net of
 * tax, cost and perks. A product with no cost is taken to cost 60% of list, or its limit if that is
 * less. Rules for businesses or quantities play no part, and nor does the daily budget.
 *
 * `--json` prints `{simulated, currency, products, kinds, looks_like, sellers, notes}`. A kind has
 * `kind`, `would_pay_list`, `list_profit_per_100_visits`, `profit_per_100_visits`, `loses`, and
 * `learning`, which lists `{until_day, profit_per_100_visits}`. A seller has `seller`, `deal_rate`,
 * `mean_discount` and `profit_per_100_visits`. Shares are from 0 to 1.
 */
export function command(): Command {
  return new Command("simulate")
    .description("play simulated buyers against your catalog and policy")
    .addOption(configOption())
    .addOption(dataOption())
    .option("--json", "print the same as JSON, for programs")
    .action(async (options: Options) => {
      const report = await withLocalStore(options, reportOn);
      console.log(options.json ? asJson(report) : [...asText(report)].join("\n"));
    });
}

async function reportOn(store: LocalStore): Promise<Report> {
  if (store.products.length === 0)
    throw new SetupError([...store.notes, noProducts(store.config)].join("\n"));
  const simulated = { ...store, now: Date.now() };
  const { products, withoutCost, results } = simulate(simulated, store.products);
  if (products === 0) throw new SetupError("No product is in stock at a price above zero.");

  const { policy } = store.config;
  const notes = [
    "The buyers are simulated. These figures compare sellers, and do not forecast your revenue.",
    `In the last table, seven kinds of buyer each want one unit, of ${products} of your ${store.products.length} products, and value it at 65% to 115% of list.`,
    "The coupon is chosen for each product with hindsight. Equal steps show buyers your limit.",
  ];
  if (withoutCost > 0) {
    notes.push(
      `Products with no cost (${withoutCost}) are taken to cost ${100 * ASSUMED_COST}% of list, or their limit if that is less. A real store learns nothing from them.`,
    );
  }
  if (policy.perks.length > 0) notes.push("Every buyer is taken to value your perks as you do.");
  const others = Object.keys(store.config.store.currencies ?? {});
  if (others.length > 0) {
    notes.push(
      `Only prices in ${store.config.store.currency} are simulated, and not those in ${new Intl.ListFormat("en", { type: "disjunction" }).format(others)}.`,
    );
  }

  const kinds = await outlooks(simulated, store.products);
  const status = await store.learningStatus();
  const likeliest = likeliestKind(status, kinds);
  return {
    currency: store.config.store.currency,
    isAdaptive: policy.stance === "adaptive",
    products,
    kinds,
    looksLike: likeliest?.kind,
    fromOrders: likeliest
      ? `Your shop looks most like "${likeliest.kind}": by ${status.lines} real order lines, about ${percent(likeliest.wouldPayList, 0)} of agents' buyers would pay list anyway.`
      : `Your orders cannot tell yet which kind yours is. ${whatIsNeeded(status, controlShare(policy) > 0)}`,
    sellers: results,
    notes,
  };
}

function whatIsNeeded({ waitingFor, lines }: LearningStatus, hasControl: boolean): string {
  if (!hasControl) return "That takes days at list price: set policy.control or stance: adaptive.";
  if (waitingFor === "costs") return "That takes your products' costs.";
  if (lines === 0) return "That takes some days of all your orders, with an offer or without.";
  return `That takes ${LINES_TO_TELL_KIND} order lines, and there are ${lines}.`;
}

function* asText(report: Report): Generator<string> {
  const { currency, isAdaptive, kinds, sellers } = report;
  const money = (amount: Minor): string => formatMoney(amount, currency);
  const right = <T>(heading: string, cell: (row: T) => string): Column<T> => ({
    heading,
    cell,
    alignRight: true,
  });
  const kindColumn: Column<Outlook> = { heading: "Kind of shop", cell: ({ kind }) => kind };

  yield `Profit per 100 visits (${currency}), by the kind of buyers that a shop has:\n`;
  yield* tabulate<Outlook>(
    [
      kindColumn,
      right("Would pay list", ({ wouldPayList }) => percent(wouldPayList, 0)),
      right("List price", ({ atList }) => money(atList)),
      right(isAdaptive ? "Your policy, in a year" : "Your policy", ({ withPolicy }) =>
        money(withPolicy),
      ),
      right("Against list", ({ withPolicy, atList }) => change(withPolicy, atList)),
    ],
    kinds,
  );
  const losing = kinds.filter(loses).map(({ kind }) => `"${kind}"`);
  yield losing.length > 0
    ? `\nYour policy earns less than list prices in a shop that is ${new Intl.ListFormat("en", { type: "disjunction" }).format(losing)}.`
    : "\nYour policy earns no less than list prices in any of these.";
  yield report.fromOrders;

  yield `\nA year of learning${isAdaptive ? "" : ", if you set stance: adaptive"}, with ${VISITS_A_DAY} visits a day. Profit against list prices:\n`;
  const periods = Object.keys(PERIODS).map((name, at) =>
    right<Outlook>(name, ({ learning, atList }) => change(learning[at] ?? atList, atList)),
  );
  yield* tabulate([kindColumn, ...periods], kinds);

  yield `\nOther ways to sell, in a thrifty shop${isAdaptive ? ", beside your policy before it has learnt" : ""}:\n`;
  yield* tabulate<SellerResult>(
    [
      { heading: "Seller", cell: ({ seller }) => seller },
      right("Deal rate", ({ dealRate }) => percent(dealRate)),
      right("Mean discount", ({ meanDiscount }) => percent(meanDiscount)),
      right(`Profit per 100 visits (${currency})`, (result) => money(result.profitPer100Visits)),
    ],
    sellers,
  );
  yield* ["", ...report.notes];
}

function asJson({ currency, products, notes, ...report }: Report): string {
  const money = (amount: Minor): string => formatMoney(amount, currency);
  const share = (value: number): number => Number(value.toFixed(4));
  const kinds = report.kinds.map((outlook) => ({
    kind: outlook.kind,
    would_pay_list: share(outlook.wouldPayList),
    list_profit_per_100_visits: money(outlook.atList),
    profit_per_100_visits: money(outlook.withPolicy),
    loses: loses(outlook),
    learning: Object.values(PERIODS).map((until_day, at) => ({
      until_day,
      profit_per_100_visits: money(outlook.learning[at] ?? 0),
    })),
  }));
  const sellers = report.sellers.map((result) => ({
    seller: result.seller,
    deal_rate: share(result.dealRate),
    mean_discount: share(result.meanDiscount),
    profit_per_100_visits: money(result.profitPer100Visits),
  }));
  const looks_like = report.looksLike ?? null;
  return JSON.stringify(
    { simulated: true, currency, products, kinds, looks_like, sellers, notes },
    null,
    2,
  );
}

function loses({ withPolicy, atList }: Outlook): boolean {
  return withPolicy < atList;
}

function change(profit: Minor, atList: Minor): string {
  if (atList <= 0) return "-";
  return `${profit < atList ? "" : "+"}${percent(profit / atList - 1)}`;
}

function percent(share: number, decimals = 1): string {
  return `${(100 * share).toFixed(decimals)}%`;
}
