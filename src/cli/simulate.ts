import { Command } from "commander";
import { SetupError } from "../lib/errors.js";
import { formatMoney } from "../protocol/money.js";
import { ASSUMED_COST, type SellerResult, simulate } from "../tools/simulation/simulate.js";
import {
  type LocalStore,
  type LocalStoreOptions,
  NO_PRODUCTS,
  withLocalStore,
} from "./shared/local-store.js";
import { configOption, dataOption } from "./shared/options.js";
import { type Column, tabulate } from "./shared/terminal.js";

interface Options extends LocalStoreOptions {
  readonly json?: boolean;
}

export function command(): Command {
  return new Command("simulate")
    .description("play simulated buyers against your catalog and policy")
    .addOption(configOption())
    .addOption(dataOption())
    .option("--json", "print the same for programs")
    .action((options: Options) => withLocalStore(options, (store) => run(store, options)));
}

function run(store: LocalStore, { json }: Options): void {
  if (store.products.length === 0) throw new SetupError(NO_PRODUCTS);
  const now = Date.now();
  const { products, withoutCost, results } = simulate({ ...store, now }, store.products);
  if (products === 0) throw new SetupError("No product is in stock at a price above zero.");

  const { currency } = store.config.store;
  const profit = (result: SellerResult): string => formatMoney(result.profitPer100Visits, currency);
  const notes = [
    "The buyers are simulated. These figures compare sellers, and do not forecast your revenue.",
    `Seven kinds of buyer each want one unit, of ${products} of your ${store.products.length} products, and value it at 65% to 115% of list.`,
    "The coupon is chosen for each product with hindsight. Equal steps show buyers your limit.",
  ];
  if (withoutCost > 0) {
    notes.push(
      `Products with no cost (${withoutCost}) are taken to cost ${100 * ASSUMED_COST}% of list, or their limit if that is less.`,
    );
  }
  if (store.config.policy.perks.length > 0) {
    notes.push("Every buyer is taken to value your perks as you do.");
  }

  if (json) {
    const sellers = results.map((result) => ({
      seller: result.seller,
      deal_rate: Number(result.dealRate.toFixed(4)),
      mean_discount: Number(result.meanDiscount.toFixed(4)),
      profit_per_100_visits: profit(result),
    }));
    console.log(JSON.stringify({ simulated: true, currency, products, sellers, notes }, null, 2));
    return;
  }
  const columns: Column<SellerResult>[] = [
    { heading: "Seller", cell: ({ seller }) => seller },
    { heading: "Deal rate", cell: ({ dealRate }) => percent(dealRate), alignRight: true },
    {
      heading: "Mean discount",
      cell: ({ meanDiscount }) => percent(meanDiscount),
      alignRight: true,
    },
    { heading: `Profit per 100 visits (${currency})`, cell: profit, alignRight: true },
  ];
  console.log([...tabulate(columns, results), "", ...notes].join("\n"));
}

function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}
