// Decides what `init` writes, from its flags, from what the shop says and from the product export.

import { relative, sep } from "node:path";
import type { z } from "zod";
import type { ShopFacts } from "../../adapters/platforms/common/platform.js";
import { DEFAULT_PLATFORM, PLATFORMS } from "../../adapters/platforms/platforms.js";
import { StoreSection, TaxRate, taxRateText } from "../../config/store.js";
import { grossPriceSign, HIGHEST_TAX_RATE } from "../../config/tax.js";
import { SetupError } from "../../lib/errors.js";
import { inspectCatalog } from "../../runtime/node/catalog-file.js";
import { DEFAULT_PORT } from "../shared/options.js";
import { ASSUMED_CURRENCY, type ExportFindings, examineExport } from "./export.js";
import { installedIn, manifest } from "./project.js";
import { type Choosable, describeShop, hasCredentials, type Outside } from "./shop.js";

/** The value of `--tax` for prices that include none. */
export const NO_TAX = "excluded";

/** Where `serve` listens, so that a trial on this machine works as it stands. */
const LOCAL_URL = `http://127.0.0.1:${DEFAULT_PORT}`;

export const DEPLOY_KINDS = ["docker", "systemd", "caddy", "nginx"] as const;
type DeployKind = (typeof DEPLOY_KINDS)[number];

export interface InitOptions {
  readonly catalog?: string;
  readonly dir: string;
  readonly runtime: "node" | "workers";
  readonly name?: string;
  readonly url?: string;
  readonly gatewayUrl?: string;
  readonly currency?: string;
  readonly tax?: string;
  readonly deploy?: readonly DeployKind[];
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
  readonly deploy: readonly DeployKind[];
  /** The folder has this package, and nothing else needs a copy of it. */
  readonly isInstalled: boolean;
  /** The folder is an Express or Connect app, which can mount the gateway. */
  readonly canMount: boolean;
  /** Absent if the platform's sync supplies the products. */
  readonly catalog?: ExportFindings & { readonly path: string };
  readonly hasCosts: boolean;
  /** Why the products come from where they do, if that may surprise. */
  readonly sourceNote?: string;
  readonly name: Setting;
  readonly url: Setting;
  readonly gatewayUrl?: Setting;
  readonly currency: Setting;
  /** The rate that prices include, or `excluded`. Absent where prices seldom include any. */
  readonly tax?: Setting;
  readonly priceStep?: string;
  readonly timeZone?: string;
  readonly checkout: {
    readonly platform: Choosable;
    readonly url?: Setting;
    readonly hasCredentials: boolean;
  };
}

export async function planFor(
  options: InitOptions,
  outside: Outside = { secrets: process.env, fetch },
  platforms = PLATFORMS,
): Promise<Plan> {
  const { dir, runtime } = options;
  const { shape } = StoreSection;
  const name = checkFlag("--name", options.name, shape.name);
  const givenUrl = checkFlag("--url", options.url, shape.url);
  const gatewayUrl = checkFlag("--gateway-url", options.gatewayUrl, shape.url);
  const givenCurrency = checkFlag("--currency", options.currency, shape.currency);
  const { tax } = options;
  if (tax !== undefined && tax !== NO_TAX && !TaxRate.safeParse(tax).success) {
    throw new SetupError(`--tax must be the rate that prices include, such as 19%, or ${NO_TAX}`);
  }

  const choosable = platforms.filter((each): each is Choosable => each.init !== undefined);
  const checkout = await checkoutFor(choosable, options, givenUrl, outside);
  const { init: advice } = checkout.platform;
  const address = checkout.url?.todo ? undefined : checkout.url?.value;
  const knownUrl = givenUrl ?? (advice.url?.isShopAddress ? address : undefined);
  const entry = address ? { url: address } : {};
  const facts = canCall(checkout) ? await describeShop(checkout.platform, entry, outside) : {};

  const shopCurrency = givenCurrency ?? facts.currency;
  const includesTax = (code: string) => (taxFor(tax, facts, code)?.value ?? NO_TAX) !== NO_TAX;
  const source = await sourceFor(options, checkout, facts, (file) =>
    examineExport(file, shopCurrency, includesTax),
  );
  const currency = shopCurrency ?? source.currency;
  const hasOwnOrigin = gatewayUrl !== undefined || advice.needsOwnOrigin;
  const isLocal = runtime === "node";
  const deploy = options.deploy ?? [];
  const installed = isLocal ? await installedIn(dir) : [];

  // Secrets are sent to these addresses, so a placeholder is never a name that someone could own.
  return {
    ...source,
    ...(checkout.platform === DEFAULT_PLATFORM && {
      sourceNote: exporterOf(source.catalog?.found?.format, choosable)?.init.exportNote,
    }),
    dir,
    runtime,
    deploy,
    isInstalled: installed.includes(manifest.name) && !deploy.includes("docker"),
    canMount: installed.includes("express") || installed.includes("connect"),
    name: setting(name ?? facts.name, "My shop", "the shop's name"),
    url: setting(
      givenUrl ?? facts.url ?? knownUrl,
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
      currency,
      ASSUMED_CURRENCY,
      `${ASSUMED_CURRENCY} was ASSUMED, because the ${source.catalog ? "file" : "shop"} names no currency`,
    ),
    tax: taxFor(tax, facts, currency ?? ASSUMED_CURRENCY),
    priceStep: facts.priceStep,
    timeZone: facts.timeZone,
    checkout,
  };
}

/** Whether the gateway's paths lie on the shop's own host. */
export function isOnShopHost({ url, gatewayUrl = url }: Plan): boolean {
  return new URL(gatewayUrl.value).host === new URL(url.value).host;
}

export function canCall({ hasCredentials, url }: Plan["checkout"]): boolean {
  return hasCredentials && !url?.todo;
}

/** Unanswered, the highest rate is assumed, because too high a rate only keeps more margin. */
function taxFor(
  given: string | undefined,
  { pricesIncludeTax, taxRate }: ShopFacts,
  currency: string,
): Setting | undefined {
  const known = given ?? (pricesIncludeTax === false ? NO_TAX : pricesIncludeTax && taxRate);
  if (known) return { value: known };
  if (!pricesIncludeTax && !grossPriceSign({ currency })) return undefined;
  return {
    value: taxRateText(HIGHEST_TAX_RATE),
    todo: pricesIncludeTax
      ? "the shop's prices include tax, which was ASSUMED to be at the highest rate anywhere. Give yours"
      : `prices in ${currency} were ASSUMED to include tax, at the highest rate anywhere. Give yours, or set prices_include_tax to false`,
  };
}

async function checkoutFor(
  platforms: readonly Choosable[],
  options: InitOptions,
  shopUrl: string | undefined,
  { secrets }: Outside,
): Promise<Plan["checkout"]> {
  const platform = await choosePlatform(platforms, options, (each) =>
    hasCredentials(each, secrets),
  );
  const checkout = { platform, hasCredentials: hasCredentials(platform, secrets) };
  const { name, init, settings } = platform;
  if (!init.url) return checkout;
  const { pattern, placeholder, description, isShopAddress } = init.url;
  const isSame = shopUrl && (isShopAddress || pattern?.test(shopUrl));
  const url =
    checkFlag(`--${name}`, options[name], settings.shape.url) ??
    (isSame ? checkFlag("--url", shopUrl, settings.shape.url) : undefined);
  return { ...checkout, url: setting(url, placeholder, description) };
}

/** By its flag, or else by the export's format, or with no export by its credentials. */
async function choosePlatform(
  platforms: readonly Choosable[],
  options: InitOptions,
  isOpen: (platform: Choosable) => boolean,
): Promise<Choosable> {
  const { catalog } = options;
  const flagged = platforms.filter(({ name, init }) => init.flagHelp && name in options);
  const candidates =
    flagged.length > 0 || catalog
      ? flagged
      : platforms.filter((each) => each.syncsCatalog && isOpen(each));
  if (candidates.length > 1) {
    throw new SetupError(`Give one of ${candidates.map(({ name }) => `--${name}`).join(" and ")}.`);
  }
  if (candidates[0]) return candidates[0];
  if (!catalog) {
    const flags = platforms.filter((each) => each.syncsCatalog).map(({ name }) => `--${name}`);
    throw new SetupError(
      `Give the shop's address with ${flags.join(" or ")}, or a product export with --catalog.`,
    );
  }
  // A file that cannot be read is reported when it is examined.
  const format = (await inspectCatalog(catalog).catch(() => undefined))?.format;
  const exporter = exporterOf(format, platforms);
  return exporter && (!exporter.init.exportNote || isOpen(exporter)) ? exporter : DEFAULT_PLATFORM;
}

function exporterOf(
  format: string | undefined,
  platforms: readonly Choosable[],
): Choosable | undefined {
  return platforms.find(({ init }) => format && init.exportFormat === format);
}

/** An export goes out of date, so the sync replaces it, unless that would lose limits on prices. */
async function sourceFor(
  { catalog: file, dir }: InitOptions,
  { platform, hasCredentials }: Plan["checkout"],
  facts: ShopFacts,
  examine: (file: string) => Promise<ExportFindings>,
): Promise<Pick<Plan, "catalog" | "hasCosts" | "sourceNote"> & { currency?: string }> {
  const canSync = platform.syncsCatalog && hasCredentials;
  if (!file) {
    if (canSync) return { hasCosts: facts.hasCosts === true };
    throw new SetupError(
      platform.syncsCatalog
        ? `Set ${platform.init.secrets?.join(" and ")}, so that the products can be read from the shop. Or give a product export with --catalog.`
        : `Give a product export with --catalog, because ${platform.name} holds no catalog.`,
    );
  }
  const findings = await examine(file);
  const { found, currency } = findings;
  const hasCosts = Boolean(found?.withCosts);
  const shopHasCosts = facts.hasCosts ?? (hasCosts && found?.format === platform.init.exportFormat);
  const lost = found?.withFloors ? "floors" : hasCosts && !shopHasCosts && "costs";
  if (canSync && found && !lost) {
    const sourceNote = `${file} is not used, because the shop's own products are always up to date.`;
    return { currency, hasCosts: shopHasCosts, sourceNote };
  }
  return {
    currency,
    hasCosts,
    catalog: { ...findings, path: relative(dir, file).replaceAll(sep, "/") },
    sourceNote:
      canSync && lost
        ? `${file} is used instead of the shop's own products, because only it has ${lost}.`
        : undefined,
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
