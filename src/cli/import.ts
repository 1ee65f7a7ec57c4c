import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { Command } from "commander";
import { z } from "zod";
import type { CatalogSettings, Config } from "../config/schema.js";
import type { Product } from "../core/catalog/catalog.js";
import { type ImportTarget, importProducts, LIMIT_FIELDS } from "../core/catalog/catalog-store.js";
import { toWire } from "../core/catalog/wire.js";
import { SetupError } from "../lib/errors.js";
import { isCurrency } from "../protocol/money.js";
import { ok } from "../protocol/problems.js";
import { readCatalogFiles } from "../runtime/node/catalog-file.js";
import { readConfigFile } from "../runtime/node/input-file.js";
import { TOKEN_VARIABLE } from "../server/merchant/tokens.js";
import { describeChange, type HeldChangeView, heldChanges, settle } from "./shared/held-changes.js";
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
const CatalogStatus = z.object({
  currency: z.string().refine(isCurrency),
  other_currencies: z.record(z.string().refine(isCurrency), z.object({})).default({}),
  last_import: z.object({}).optional(),
});
const ImportBegun = z.object({ import_id: z.string().regex(/^[\w-]+$/) });
const BatchStaged = z.object({ products: z.int() });
const ImportSummary = z.object({
  at: z.iso.datetime().transform(Date.parse),
  source: z.string(),
  products: z.int(),
  added: z.int(),
  changed: z.int(),
  removed: z.int(),
  held: z.object({ id: z.string(), summary: z.string(), products: z.int() }).optional(),
});

interface Options extends GatewayOptions {
  readonly costs?: string;
  readonly dropLimits?: boolean;
}

/**
 * Given a file and `--url`, it needs no configuration. A gateway with a `catalog` file of its own
 * goes back to that file when it next starts or reloads.
 */
export function command(): Command {
  return new Command("import")
    .description(
      `Replace a running gateway's catalog. Needs ${TOKEN_VARIABLE}. It exits with 1 if a part is held.`,
    )
    .argument("[file]", "a product export (default: the configuration's catalog)")
    .addOption(configOption())
    .addOption(urlOption())
    .option("--costs <file>", "costs and floors to lay over it (default: the configuration's)")
    .option("--drop-limits", "go ahead though the gateway loses all its costs or all its floors")
    .action(run);
}

async function run(file: string | undefined, options: Options, self: Command): Promise<void> {
  const isConfigNamed = self.getOptionValueSource("config") !== "default";
  const needsConfig = isConfigNamed || !file || !options.url || existsSync(options.config);
  const config = needsConfig ? await readConfigFile(options.config) : undefined;
  const settings = settingsOf(file, options, config);
  const connection = await connectToGateway(options, config);
  const { url } = connection;
  const gateway = await remoteCatalog(connection);
  if (config && config.store.currency !== gateway.currency) {
    throw new SetupError(
      `${options.config}: store.currency is ${config.store.currency}, but ${url} sells in ${gateway.currency}.`,
    );
  }

  const source = basename(settings.file);
  console.error(`Reading ${source}`);
  const { currency, otherCurrencies, hasCatalog: isReplacement } = gateway;
  const pricesIncludeTax = config && (config.store.prices_include_tax ?? false);
  const basis = { currency, otherCurrencies, pricesIncludeTax, isReplacement };
  const reading = await readCatalogFiles(settings, basis, dirname(options.config));
  for (const note of reading.notes) console.error(`Note: ${note}`);
  const onProgress = progress(reading.products.length);
  const result = await importProducts(gateway, { ...reading, source, now: Date.now, onProgress });
  if (!result.ok) throw new SetupError(`${url}: ${result.problem.detail}`);
  const { products, added, changed, removed, held } = result.value;
  console.log(
    `Imported ${plural(products, "product")} into ${url}: ` +
      `${added} added, ${changed} changed, ${removed} removed.`,
  );
  if (!held) return;

  const change = (await heldChanges(connection)).find(({ id }) => id === held.id);
  if (!change) return;
  if (!options.dropLimits || !dropsOnlyLimits(change, reading.products))
    throw new SetupError(describeChange(change));
  console.log(await settle(connection, change.id, "confirm"));
}

/** `--drop-limits` confirms the loss of a whole column, but nothing else. */
function dropsOnlyLimits({ causes }: HeldChangeView, products: readonly Product[]): boolean {
  const dropped: string[] = LIMIT_FIELDS.filter(
    (field) => !products.some((product) => product[field]),
  );
  return causes.every((cause) => dropped.includes(cause));
}

/** The configured costs file applies to a file named on the command line too, to keep its floors. */
function settingsOf(
  file: string | undefined,
  { costs }: Options,
  config?: Config,
): CatalogSettings {
  const path = file ? resolve(file) : config?.catalog?.file;
  if (!path)
    throw new SetupError("Name a product file, here or as `catalog:` in the configuration.");
  return { ...config?.catalog, file: path, costs: costs ? resolve(costs) : config?.catalog?.costs };
}

/** Prints a line for each tenth of the import, which suits both a terminal and a log. */
function progress(total: number): (sent: number) => void {
  let shown = 0;
  return (sent) => {
    const tenths = Math.floor((10 * sent) / total);
    if (tenths > shown) console.error(`Sent ${sent} of ${total}`);
    shown = tenths;
  };
}

interface RemoteCatalog extends ImportTarget {
  readonly currency: string;
  readonly otherCurrencies: readonly string[];
  readonly hasCatalog: boolean;
}

/** A running gateway's catalog, through its merchant API. A refusal is thrown as a SetupError. */
export async function remoteCatalog(connection: Connection): Promise<RemoteCatalog> {
  const call = <T>(method: string, path: string, schema: z.ZodType<T>, body?: object): Promise<T> =>
    callMerchantApi(connection, method, `/catalog${path}`, schema, body);

  const { currency, other_currencies, last_import } = await call("GET", "", CatalogStatus);
  return {
    currency,
    otherCurrencies: Object.keys(other_currencies),
    hasCatalog: last_import !== undefined,
    async begin(source) {
      return (await call("POST", "/imports", ImportBegun, { source, currency })).import_id;
    },
    async stage(id, batch, products) {
      const body = { products: products.map((product) => toWire(product, currency)) };
      await call("PUT", `/imports/${id}/batches/${batch}`, BatchStaged, body);
      return ok(undefined);
    },
    async activate(id, { products, limits, notes = [] }) {
      const body = { products, limits, notes };
      return ok(await call("POST", `/imports/${id}/activate`, ImportSummary, body));
    },
  };
}
