import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { Command } from "commander";
import { z } from "zod";
import type { CatalogSettings, Config } from "../config/schema.js";
import { publicUrl } from "../config/store.js";
import { BaseUrl, isConfidential } from "../config/values.js";
import { MAX_NOTES } from "../core/catalog/catalog.js";
import {
  type ImportTarget,
  importProducts,
  LIMIT_FIELDS,
  type LimitField,
  limitsLost,
} from "../core/catalog/catalog-store.js";
import { toWire } from "../core/catalog/wire.js";
import { errorText, SetupError } from "../lib/errors.js";
import { readBounded } from "../lib/read-body.js";
import { MINUTE, SECOND } from "../lib/time.js";
import { sleep } from "../lib/timeout.js";
import { PATHS } from "../protocol/constants.js";
import { isCurrency } from "../protocol/money.js";
import { ok, Problem } from "../protocol/problems.js";
import { readCatalogFiles } from "../runtime/node/catalog-file.js";
import { readConfigFile } from "../runtime/node/input-file.js";
import { TOKEN_VARIABLE } from "../server/merchant/auth.js";
import { configOption, tokenFromEnv } from "./shared/options.js";

const MAX_ATTEMPTS = 6;
const FIRST_WAIT_MS = 250;
const MAX_WAIT_MS = 30 * SECOND;
const TIMEOUT_MS = 2 * MINUTE;
const MAX_ANSWER_BYTES = 1024 * 1024;

// The merchant API's responses.
const CatalogStatus = z.object({
  currency: z.string().refine(isCurrency),
  last_import: z.object({ limits: z.array(z.enum(LIMIT_FIELDS)).optional() }).optional(),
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
});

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
    .action(run);
}

async function run(file: string | undefined, options: Options, self: Command): Promise<void> {
  const isConfigNamed = self.getOptionValueSource("config") !== "default";
  const needsConfig = isConfigNamed || !file || !options.url || existsSync(options.config);
  const config = needsConfig ? await readConfigFile(options.config) : undefined;
  const settings = settingsOf(file, options, config);
  const url = gatewayUrl(options, config);
  const token = tokenFromEnv(TOKEN_VARIABLE);
  if (!token) throw new SetupError(`Set ${TOKEN_VARIABLE} to the gateway's merchant token.`);
  const gateway = await remoteCatalog({ url, token, fetch, wait });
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

async function wait(milliseconds: number, cause: string): Promise<void> {
  console.error(`Trying again in ${milliseconds / 1000} s: ${cause}`);
  await sleep(milliseconds);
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

interface Connection {
  /** The gateway's base URL. */
  readonly url: string;
  readonly token: string;
  readonly fetch: typeof fetch;
  /** Called before each new attempt. */
  wait(milliseconds: number, cause: string): Promise<void>;
}

interface RemoteCatalog extends ImportTarget {
  readonly currency: string;
  /** Which of costs and floors the current catalog has. */
  readonly limits?: readonly LimitField[];
}

/** A running gateway's catalog, through its merchant API. A refusal is thrown as a SetupError. */
export async function remoteCatalog(connection: Connection): Promise<RemoteCatalog> {
  /** Every call is safe to repeat, so one that may have been lost is sent again. */
  async function call<T>(method: string, path: string, schema: z.ZodType<T>, body?: object) {
    for (let attempt = 1; ; attempt++) {
      const answer = await sendOnce(connection, method, path, body);
      const { status, value, failure, retryAfter = 0 } = answer;
      const parsed = schema.safeParse(value);
      if (status >= 200 && status < 300 && parsed.success) return parsed.data;

      const cause = failure ?? Problem.safeParse(value).data?.detail ?? describeStatus(status);
      const mayRetry = status === 0 || status === 408 || status === 429 || status >= 500;
      if (!mayRetry || attempt === MAX_ATTEMPTS)
        throw new SetupError(`${connection.url}: ${cause}`);
      const wait = Math.max(FIRST_WAIT_MS * 2 ** (attempt - 1), retryAfter * SECOND);
      await connection.wait(Math.min(wait, MAX_WAIT_MS), cause);
    }
  }

  const { currency, last_import } = await call("GET", "", CatalogStatus);
  return {
    currency,
    limits: last_import?.limits,
    async begin(source) {
      return (await call("POST", "/imports", ImportBegun, { source, currency })).import_id;
    },
    async stage(id, batch, products) {
      const body = { products: products.map((product) => toWire(product, currency)) };
      await call("PUT", `/imports/${id}/batches/${batch}`, BatchStaged, body);
      return ok(undefined);
    },
    async activate(id, { products, limits, notes = [] }) {
      const short = notes.slice(0, MAX_NOTES.count).map((note) => note.slice(0, MAX_NOTES.length));
      const body = { products, limits, notes: short };
      return ok(await call("POST", `/imports/${id}/activate`, ImportSummary, body));
    },
  };
}

/** Status 0 means that no usable response came, and `failure` says why. */
async function sendOnce(
  { url, token, fetch }: Connection,
  method: string,
  path: string,
  body: object | undefined,
): Promise<{ status: number; value?: unknown; retryAfter?: number; failure?: string }> {
  try {
    const response = await fetch(`${url}${PATHS.merchant}/catalog${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      // A redirect could send the token, costs and floors to another host.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const bytes = await readBounded(response.body, MAX_ANSWER_BYTES);
    const isJson = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      value: isJson ? JSON.parse(new TextDecoder().decode(bytes)) : undefined,
      retryAfter: Number(response.headers.get("retry-after")) || 0,
    };
  } catch (error) {
    const cause = errorText((error as Error).cause ?? error) || errorText(error);
    return { status: 0, failure: `cannot be reached: ${cause}` };
  }
}

function describeStatus(status: number): string {
  return status >= 300 && status < 400
    ? "redirects elsewhere. Give the gateway's own address"
    : `answered ${status}, and not as a gateway does`;
}
