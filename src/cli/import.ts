import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import type { CatalogSettings } from "../config/catalog.js";
import type { Config } from "../config/schema.js";
import { publicUrl } from "../config/store.js";
import { BaseUrl, isConfidential } from "../config/values.js";
import { importProducts, limitsLost } from "../core/catalog/catalog-store.js";
import { SetupError } from "../lib/errors.js";
import { readCatalogFiles } from "../runtime/node/catalog-file.js";
import { readConfigFile } from "../runtime/node/config-file.js";
import { TOKEN_VARIABLE } from "../server/merchant/token.js";
import { configOption } from "./options.js";
import { remoteCatalog } from "./remote-catalog.js";

interface Options {
  readonly config: string;
  readonly url?: string;
  readonly costs?: string;
  readonly dropLimits?: boolean;
}

export function command(): Command {
  return new Command("import")
    .description(`Replace a running gateway's catalog. Needs ${TOKEN_VARIABLE}.`)
    .argument("[file]", "a product export (default: the configuration's catalog)")
    .addOption(configOption())
    .option("--url <gateway>", "the gateway's address (default: the configuration's)")
    .option("--costs <file>", "costs and floors to lay over it (default: the configuration's)")
    .option("--drop-limits", "go ahead though the gateway loses all its costs or all its floors")
    .action((file: string | undefined, options: Options, self: Command) =>
      run(file, options, self.getOptionValueSource("config") !== "default"),
    );
}

async function run(file: string | undefined, options: Options, named: boolean): Promise<void> {
  const needsConfig = named || !file || !options.url || existsSync(options.config);
  const config = needsConfig ? await readConfigFile(options.config) : undefined;
  const settings = settingsOf(file, options, config);
  const url = gatewayUrl(options, config);
  const gateway = await remoteCatalog({ url, token: merchantToken(), fetch, wait });
  if (config && config.store.currency !== gateway.currency) {
    throw new SetupError(
      `${options.config}: store.currency is ${config.store.currency}, but ${url} sells in ${gateway.currency}.`,
    );
  }

  const source = basename(settings.file);
  console.error(`Reading ${source}`);
  const reading = await readCatalogFiles(settings, gateway.currency, dirname(options.config));
  for (const note of reading.notes) console.error(`Note: ${note}`);
  const lost = limitsLost(gateway.limits, reading.products, settings.columns);
  if (lost && !options.dropLimits) {
    throw new SetupError(
      `${source}: has no ${lost}s, but the catalog at ${url} has. Give them with --costs, or add --drop-limits.`,
    );
  }
  const onProgress = progress(reading.products.length);
  const result = await importProducts(gateway, { ...reading, source, now: Date.now, onProgress });
  if (!result.ok) throw new SetupError(`${url}: ${result.problem.detail}`);
  const { products, added, changed, removed } = result.value;
  console.log(
    `Imported ${products} product${products === 1 ? "" : "s"} into ${url}: ` +
      `${added} added, ${changed} changed, ${removed} removed.`,
  );
}

/** The configuration's file of costs stays in force for any FILE, so that no floor is lost. */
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

function gatewayUrl({ url }: Options, config?: Config): string {
  const address = BaseUrl.safeParse(url ?? (config && publicUrl(config.store)));
  if (!address.success) throw new SetupError(`--url ${address.error.issues[0]?.message}`);
  if (!isConfidential(address.data)) {
    console.error(
      `Warning: ${address.data} is not https, so the token and costs travel unencrypted.`,
    );
  }
  return address.data;
}

function merchantToken(): string {
  const token = process.env[TOKEN_VARIABLE]?.trim();
  if (!token) throw new SetupError(`Set ${TOKEN_VARIABLE} to the gateway's merchant token.`);
  // Otherwise fetch would refuse it, and quote it in its error.
  if (/[^ -~]/.test(token)) throw new SetupError(`${TOKEN_VARIABLE} must be one line of ASCII.`);
  return token;
}

async function wait(milliseconds: number, cause: string): Promise<void> {
  console.error(`Trying again in ${milliseconds / 1000} s: ${cause}`);
  await sleep(milliseconds);
}

/** At most ten lines, so that it reads well in a terminal and in a log. */
function progress(total: number): (sent: number) => void {
  let shown = 0;
  return (sent) => {
    const tenths = Math.floor((10 * sent) / total);
    if (tenths > shown) console.error(`Sent ${sent} of ${total}`);
    shown = tenths;
  };
}
