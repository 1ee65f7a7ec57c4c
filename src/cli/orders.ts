import { basename } from "node:path";
import { Command } from "commander";
import { z } from "zod";
import { type OrderFile, readOrders } from "../adapters/catalog-files/orders/read.js";
import { CatalogSettings } from "../config/schema.js";
import { FILE_LIMITS } from "../core/catalog/catalog.js";
import { ORDER_LIMITS } from "../core/orders/orders.js";
import { exportedToWire } from "../core/orders/wire.js";
import { chunks } from "../lib/chunks.js";
import { quoted, SetupError } from "../lib/errors.js";
import { formatMoney, isCurrency, moneyText, sum } from "../protocol/money.js";
import { readInput } from "../runtime/node/input-file.js";
import { TOKEN_VARIABLE } from "../server/merchant/tokens.js";
import {
  type Connection,
  callMerchantApi,
  connectToGateway,
  type GatewayOptions,
  urlOption,
} from "./shared/merchant-client.js";
import { configOption } from "./shared/options.js";
import { plural } from "./shared/terminal.js";

// The merchant API's responses.
const Store = z.object({
  currency: z.string().refine(isCurrency),
  prices_include_tax: z.boolean(),
  other_currencies: z
    .record(
      z.string().refine(isCurrency),
      z.object({ prices_include_tax: z.boolean() }).transform((own) => own.prices_include_tax),
    )
    .default({}),
});
const Outcomes = z.object({
  orders: z.array(
    z.object({ refused: z.string().optional(), unknown_skus: z.array(z.string()).default([]) }),
  ),
});

const SKUS_SHOWN = 5;

interface Options extends GatewayOptions {
  readonly timeZone?: string;
  readonly dates?: string;
  readonly decimal?: string;
  readonly encoding?: string;
  readonly sheet?: string;
  readonly dryRun?: boolean;
}

/**
 * An unpaid order is left out, and a cancelled one is taken back. An order with a row that cannot
 * be read is left out whole: the command names the row, sends the rest and exits with 1. Where the
 * shop has reported an order itself, that report stands. A date with no time is taken at noon, so
 * give times if you can, because terms change at midnight UTC.
 */
export function command(): Command {
  return new Command("orders")
    .description(`Send an export of orders to a running gateway. Needs ${TOKEN_VARIABLE}.`)
    .argument("<file>", "your shop's export of its orders, or a sheet")
    .option(
      "--time-zone <zone>",
      "the zone of dates that name none, such as Europe/Berlin (default: UTC)",
    )
    .option("--dates <order>", "day-first or month-first, where the file does not show which")
    .option("--decimal <mark>", "point or comma, where the file does not show its decimal mark")
    .option("--encoding <name>", "the file's encoding, such as windows-1252 (default: UTF-8)")
    .option("--sheet <name>", "the workbook's sheet that has the orders")
    .option("--dry-run", "only say what the file holds")
    .addOption(configOption())
    .addOption(urlOption())
    .action((path: string, options: Options) =>
      run(path, options).catch((error) => {
        throw error instanceof SetupError ? new SetupError(withFlags(error.message)) : error;
      }),
    );
}

async function run(path: string, options: Options): Promise<void> {
  const { timeZone, dates, decimal, encoding, sheet, dryRun } = options;
  const given = { file: path, time_zone: timeZone, dates, decimal, encoding, sheet };
  const { data: settings, error } = CatalogSettings.safeParse(given);
  if (!settings) {
    const [issue] = error.issues;
    throw new SetupError(`catalog.${issue?.path.join()} ${issue?.message}`);
  }
  const bytes = await readInput(path, FILE_LIMITS.bytes);
  const connection = await connectToGateway(options);
  const store = await callMerchantApi(connection, "GET", "/catalog", Store);
  const { currency, prices_include_tax: pricesIncludeTax, other_currencies: others } = store;
  const file = await readOrders(
    { name: basename(path), bytes },
    { ...settings, currency, pricesIncludeTax, others },
  );
  console.error(`The file is ${file.formatName}.`);

  const taken = dryRun ? file.orders : await send(connection, file);
  for (const note of file.report.notes()) console.error(`Note: ${withFlags(note)}`);
  const paid = taken.map(({ order }) => order).filter(({ lines }) => lines.length > 0);
  const sums = [...new Set([currency, ...paid.map((order) => order.currency)])].map((code) => {
    const own = paid.filter((order) => order.currency === code);
    const goods = sum(own, ({ lines }) => sum(lines, ({ total }) => total));
    const refunds = sum(own, ({ refunded }) => refunded?.amount ?? 0);
    return `${moneyText(goods, code)} for goods, less ${formatMoney(refunds, code)} in refunds`;
  });
  console.log(
    `${dryRun ? "Would send" : "Sent"} ${plural(paid.length, "paid order")} to ${connection.url}: ` +
      `${sums.join("; ")}.`,
  );
  const { rejected } = file.report;
  if (rejected > 0) {
    throw new SetupError(
      `${rejected} could not be used. Mend them and run this again: no order counts twice.`,
    );
  }
}

/** Returns the orders that the gateway took. The others go to the file's report. */
async function send(
  connection: Connection,
  { orders, report }: OrderFile,
): Promise<OrderFile["orders"]> {
  const oldest = Date.now() - ORDER_LIMITS.age;
  const recent = orders.filter(({ place, order: { placedAt = oldest } }) => {
    if (placedAt < oldest) report.note("left out as too old to be kept", place);
    return placedAt >= oldest;
  });
  const taken: OrderFile["orders"][number][] = [];
  const unknown = new Set<string>();
  for (const batch of chunks(recent, ORDER_LIMITS.batch)) {
    const body = { orders: batch.map(({ order }) => exportedToWire(order)) };
    const answer = await callMerchantApi(connection, "POST", "/orders/imports", Outcomes, body);
    for (const [index, entry] of batch.entries()) {
      const { refused, unknown_skus = [] } = answer.orders[index] ?? { refused: "got no answer" };
      if (refused) report.reject(entry.place, refused);
      else taken.push(entry);
      for (const sku of unknown_skus) unknown.add(sku);
    }
  }
  if (unknown.size > 0) {
    const some = [...unknown].slice(0, SKUS_SHOWN).map((sku) => quoted(sku));
    report.note(
      `${unknown.size} of its SKUs, such as ${some.join(", ")}, count for nothing, as the catalog lacks them`,
    );
  }
  return taken;
}

/** The readers are the catalog's, and name its settings. Here each of those is a flag. */
function withFlags(message: string): string {
  return message.replace(
    /\bcatalog\.(time_zone|dates|decimal|encoding|sheet)\b/g,
    (_, key: string) => `--${key.replace("_", "-")}`,
  );
}
