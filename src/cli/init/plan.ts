import { relative, sep } from "node:path";
import type { z } from "zod";
import { ShopifyConfig } from "../../adapters/platforms/shopify/settings.js";
import { StoreSection } from "../../config/store.js";
import { SetupError } from "../../lib/errors.js";
import { ASSUMED_CURRENCY, type Survey, surveyCatalog } from "./survey.js";

export interface InitOptions {
  readonly catalog: string;
  readonly dir: string;
  readonly runtime: "node" | "workers";
  readonly name?: string;
  readonly url?: string;
  readonly gatewayUrl?: string;
  readonly currency?: string;
  readonly shopify?: string;
}

export interface Setting {
  readonly value: string;
  /** Set if the value is made up: what the merchant must put in its place. */
  readonly todo?: string;
}

export interface Plan {
  readonly dir: string;
  readonly runtime: InitOptions["runtime"];
  readonly catalog: Survey & { readonly path: string };
  readonly name: Setting;
  readonly url: Setting;
  readonly gatewayUrl?: Setting;
  readonly currency: Setting;
  readonly shopify?: Setting;
}

/** Where `serve` listens, so that a trial on this machine works as it stands. */
const LOCAL_URL = "http://127.0.0.1:8787";

export async function planFor(options: InitOptions): Promise<Plan> {
  const { dir, runtime } = options;
  const { shape } = StoreSection;
  const name = flag("--name", options.name, shape.name);
  const url = flag("--url", options.url, shape.url);
  const gatewayUrl = flag("--gateway-url", options.gatewayUrl, shape.url);
  const currency = flag("--currency", options.currency, shape.currency);
  const shopify = flag("--shopify", options.shopify, ShopifyConfig.shape.url);

  const survey = await surveyCatalog(options.catalog, currency);
  const isShopify = shopify !== undefined || survey.found?.format === "shopify";
  // Shopify cannot forward paths to another server.
  const hasOwnOrigin = gatewayUrl !== undefined || isShopify;
  const isLocal = runtime === "node";

  // Secrets are sent to these addresses, so a placeholder is never a name that someone could own.
  return {
    dir,
    runtime,
    catalog: { ...survey, path: relative(dir, options.catalog).replaceAll(sep, "/") },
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
      survey.currency,
      ASSUMED_CURRENCY,
      `${ASSUMED_CURRENCY} was ASSUMED, because the file names no currency`,
    ),
    shopify: isShopify
      ? setting(
          shopify ?? (url?.endsWith(".myshopify.com") ? url : undefined),
          "https://your-shop.myshopify.invalid",
          "the shop's myshopify.com address",
        )
      : undefined,
  };
}

function flag(
  name: string,
  given: string | undefined,
  schema: z.ZodType<string>,
): string | undefined {
  if (given === undefined) return undefined;
  const parsed = schema.safeParse(given);
  if (!parsed.success) throw new SetupError(`${name} ${parsed.error.issues[0]?.message}`);
  return parsed.data;
}

function setting(known: string | undefined, placeholder: string, todo: string): Setting {
  return known === undefined ? { value: placeholder, todo } : { value: known };
}

/** Whether the gateway's paths lie on the shop's own host. */
export function isOnShopHost({ url, gatewayUrl = url }: Plan): boolean {
  return new URL(gatewayUrl.value).host === new URL(url.value).host;
}
