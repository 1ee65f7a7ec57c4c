// Decides what `init` writes, from its flags and from what the product export shows.

import { relative, sep } from "node:path";
import type { z } from "zod";
import type { Inspection, ParsedCatalog } from "../../adapters/catalog-files/read.js";
import type { InitAdvice } from "../../adapters/platforms/common/platform.js";
import { DEFAULT_PLATFORM, PLATFORMS } from "../../adapters/platforms/platforms.js";
import { StoreSection, TAX_RATE_SCALE, TaxRate } from "../../config/store.js";
import { grossPriceSign, HIGHEST_TAX_RATE } from "../../config/tax.js";
import { SetupError } from "../../lib/errors.js";
import { inspectCatalog, readCatalogFiles } from "../../runtime/node/catalog-file.js";

const ASSUMED_CURRENCY = "USD";

/** The value of `--tax` for prices that include none. */
export const NO_TAX = "excluded";

/** Where `serve` listens, so that a trial on this machine works as it stands. */
const LOCAL_URL = "http://127.0.0.1:8787";

export interface InitOptions {
  readonly catalog: string;
  readonly dir: string;
  readonly runtime: "node" | "workers";
  readonly name?: string;
  readonly url?: string;
  readonly gatewayUrl?: string;
  readonly currency?: string;
  readonly tax?: string;
  /** The flag of each platform that has one. */
  readonly [platform: string]: unknown;
}

export interface Setting {
  readonly value: string;
  /** Set if the value is a placeholder: what the merchant must put in its place. */
  readonly todo?: string;
}

/** What `init` has decided to write. */
export interface Plan {
  readonly dir: string;
  readonly runtime: InitOptions["runtime"];
  readonly catalog: CatalogFindings & { readonly path: string };
  readonly name: Setting;
  readonly url: Setting;
  readonly gatewayUrl?: Setting;
  readonly currency: Setting;
  /** The rate that prices include, or `excluded`. Absent where prices seldom include any. */
  readonly tax?: Setting;
  readonly checkout: {
    readonly platform: string;
    readonly advice: InitAdvice;
    readonly url?: Setting;
  };
}

interface CatalogFindings {
  /** Absent if not even the columns could be recognised. */
  readonly found?: Inspection;
  /** From the flag or the file. Absent if neither says. */
  readonly currency?: string;
  readonly notes: readonly string[];
  /** Why the file cannot be read until a key of the configuration's `catalog` section is set. */
  readonly fault?: string;
}

export async function planFor(options: InitOptions): Promise<Plan> {
  const { dir, runtime } = options;
  const { shape } = StoreSection;
  const name = checkFlag("--name", options.name, shape.name);
  const url = checkFlag("--url", options.url, shape.url);
  const gatewayUrl = checkFlag("--gateway-url", options.gatewayUrl, shape.url);
  const currency = checkFlag("--currency", options.currency, shape.currency);
  const flagged = flaggedPlatforms(options);

  const findings = await examineCatalog(options, currency);
  const checkout = checkoutFor(flagged, findings.found?.format, url);
  const hasOwnOrigin = gatewayUrl !== undefined || checkout.advice.needsOwnOrigin;
  const isLocal = runtime === "node";

  // Secrets are sent to these addresses, so a placeholder is never a name that someone could own.
  return {
    dir,
    runtime,
    catalog: { ...findings, path: relative(dir, options.catalog).replaceAll(sep, "/") },
    name: setting(name, "My shop", "the shop's name"),
    url: setting(
      url,
      isLocal && !hasOwnOrigin ? LOCAL_URL : "https://shop.example",
      "the shop's address",
    ),
    gatewayUrl: hasOwnOrigin
      ? setting(
          gatewayUrl,
          isLocal ? LOCAL_URL : "https://offers.shop.example",
          "the gateway's public address",
        )
      : undefined,
    currency: setting(
      findings.currency,
      ASSUMED_CURRENCY,
      `${ASSUMED_CURRENCY} was ASSUMED, because the file names no currency`,
    ),
    tax: taxFor(options.tax, findings.currency ?? ASSUMED_CURRENCY),
    checkout,
  };
}

/** Unanswered, the highest rate is assumed, because too high a rate only keeps more margin. */
function taxFor(given: string | undefined, currency: string): Setting | undefined {
  if (given === undefined) {
    const rate = `${(100 * HIGHEST_TAX_RATE) / TAX_RATE_SCALE}%`;
    const todo = `prices in ${currency} were ASSUMED to include tax, at the highest rate anywhere. Give yours, or set prices_include_tax to false`;
    return grossPriceSign({ currency }) ? { value: rate, todo } : undefined;
  }
  if (given === NO_TAX || TaxRate.safeParse(given).success) return { value: given };
  throw new SetupError(`--tax must be the rate that prices include, such as 19%, or ${NO_TAX}`);
}

/** Whether the gateway's paths lie on the shop's own host. */
export function isOnShopHost({ url, gatewayUrl = url }: Plan): boolean {
  return new URL(gatewayUrl.value).host === new URL(url.value).host;
}

/** Each platform that a flag asks for, with the flag's value checked as the platform's `url`. */
function flaggedPlatforms(options: InitOptions): Map<string, string | undefined> {
  const flagged = PLATFORMS.filter(({ name, init }) => init?.flagHelp && name in options);
  return new Map(
    flagged.map(({ name, init, settings }) => [
      name,
      init?.url && checkFlag(`--${name}`, options[name], settings.shape.url),
    ]),
  );
}

/** The platform that a flag asks for, or else the one whose export the catalog is. */
function checkoutFor(
  flagged: ReadonlyMap<string, string | undefined>,
  format: string | undefined,
  shopUrl: string | undefined,
): Plan["checkout"] {
  const chosen =
    PLATFORMS.find(({ name }) => flagged.has(name)) ??
    PLATFORMS.find(({ init }) => format && init?.exportFormat === format);
  if (!chosen?.init) return { platform: DEFAULT_PLATFORM.name, advice: DEFAULT_PLATFORM.init };
  const { name: platform, init: advice } = chosen;
  if (!advice.url) return { platform, advice };
  const { pattern, placeholder, description } = advice.url;
  const url = flagged.get(platform) ?? (shopUrl && pattern?.test(shopUrl) ? shopUrl : undefined);
  return { platform, advice, url: setting(url, placeholder, description) };
}

/**
 * Reads the export as `serve` will. Throws a SetupError if no configuration could make it readable.
 */
async function examineCatalog(
  { catalog: file, tax }: InitOptions,
  givenCurrency: string | undefined,
): Promise<CatalogFindings> {
  let found: Inspection | undefined;
  let currency = givenCurrency;
  try {
    found = await inspectCatalog(file).catch((error: unknown) => {
      // Some files can be read only once the currency is known, such as one with two price columns.
      if (givenCurrency && error instanceof SetupError) return undefined;
      throw error;
    });
    currency ??= found?.currency;
    const store = currency ?? ASSUMED_CURRENCY;
    const pricesIncludeTax = (taxFor(tax, store)?.value ?? NO_TAX) !== NO_TAX;
    const reading = await readCatalogFiles({ file }, { currency: store, pricesIncludeTax }, ".");
    return { found: found ?? inspectionOf(reading), currency, notes: reading.notes };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    if (
      /\bcatalog\.(columns|ignore_columns|sheet|dates|decimal|encoding|time_zone)\b/.test(
        error.message,
      )
    ) {
      return { found, currency, notes: [], fault: error.message };
    }
    if (currency || !found) throw error;
    throw new SetupError(
      `${error.message}\nThe file names no currency, so it was read as ${ASSUMED_CURRENCY}. If that is wrong, give --currency.`,
    );
  }
}

function inspectionOf({ format, formatName, products, notes }: ParsedCatalog): Inspection {
  return {
    format,
    formatName,
    products: products.length,
    withCosts: products.filter(({ cost }) => cost).length,
    withFloors: products.filter(({ floor }) => floor).length,
    notes,
  };
}

function checkFlag(name: string, given: unknown, schema: z.ZodType<string>): string | undefined {
  if (given === undefined) return undefined;
  const parsed = schema.safeParse(given);
  if (!parsed.success) throw new SetupError(`${name} ${parsed.error.issues[0]?.message}`);
  return parsed.data;
}

function setting(known: string | undefined, placeholder: string, todo: string): Setting {
  return known === undefined ? { value: placeholder, todo } : { value: known };
}
