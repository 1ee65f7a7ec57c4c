// What a negotiate.v1 store publishes about itself: its descriptor, its products and a directory entry.
import { z } from "zod";
import type { Config } from "../../../config/schema.js";
import { publicUrl } from "../../../config/store.js";
import type { Operations } from "../../../core/negotiation/operations.js";
import { SECOND } from "../../../lib/time.js";
import { LIMITS, PATHS } from "../../../protocol/constants.js";
import type { ListedProduct } from "../../../protocol/discovery.js";
import { ok, type Result } from "../../../protocol/problems.js";
import { HOW_TO_GET_OFFERS, webUrl } from "../wording.js";
import { CHAT_PATHS, historyUrl, sayUrl, startUrl } from "./addresses.js";
import { MAX_MESSAGE_LENGTH } from "./reader/read.js";

/** The format requires these, but nothing enforces them. The gateway limits agents and rounds instead. */
const ADVISORY_LIMITS = { max_chat_starts_per_hour_per_ip: 120, max_messages_per_chat: 30 };
const MAX_SAMPLE_PRODUCTS = 6;

export async function descriptor(config: Config, operations: Operations): Promise<Result<object>> {
  const { store, policy } = config;
  const base = publicUrl(store);
  const catalog = await chatCatalog(config, operations);
  if (!catalog.ok) return catalog;
  return ok({
    negotiate_protocol: "negotiate.v1",
    ...catalog.value,
    endpoints: {
      start_chat: { method: "GET", url_template: startUrl(store, "{product_id}") },
      send_message: { method: "GET", url_template: sayUrl(store, "{session_id}") },
      read_history: { method: "GET", url_template: historyUrl(store, "{session_id}") },
      catalog: { method: "GET", url: base + CHAT_PATHS.catalog },
    },
    limits: {
      ...ADVISORY_LIMITS,
      session_idle_ttl_seconds: Math.floor(policy.offer_ttl / SECOND),
      max_message_length_chars: MAX_MESSAGE_LENGTH,
      currency: store.currency,
    },
    human_docs: { llms_txt: base + PATHS.llms },
    negotiation_guidance: [
      HOW_TO_GET_OFFERS,
      'Send each message to the `next` of the reply before. Name one price and any terms, or say "I accept" or "no deal".',
      `The product list may be partial. Any SKU from ${base + PATHS.catalog} is a product_id.`,
    ],
  });
}

export async function chatCatalog(
  { store, chat }: Config,
  operations: Operations,
): Promise<Result<object>> {
  const products = await firstProducts(operations, chat.max_products);
  if (!products.ok) return products;
  return ok({
    store: {
      name: store.name,
      rep_name: chat.rep_name,
      tagline: chat.tagline ?? "",
      policy: `${HOW_TO_GET_OFFERS} They are set by rule. Other shoppers get list prices.`,
      city: chat.city,
    },
    products: products.value
      .filter(({ available }) => available)
      .map(({ sku, title, brand, list_price, currency, url }) => ({
        id: sku,
        name: title,
        subtitle: brand ?? "",
        list_price: Number(list_price),
        currency,
        page_url: webUrl(url),
        start_chat_url: startUrl(store, encodeURIComponent(sku)),
      })),
  });
}

async function firstProducts(
  operations: Operations,
  most: number,
): Promise<Result<ListedProduct[]>> {
  const products: ListedProduct[] = [];
  let cursor: string | undefined;
  while (products.length < most) {
    const limit = Math.min(LIMITS.pageSize, most - products.length);
    const page = await operations.listProducts({ cursor, limit });
    if (!page.ok) return page;
    products.push(...page.value.products);
    cursor = page.value.next_cursor;
    if (cursor === undefined || page.value.products.length === 0) break;
  }
  return ok(products);
}

/** The fields of a descriptor that a directory entry is made from. */
export const ChatDescriptor = z.object({
  negotiate_protocol: z.literal("negotiate.v1"),
  store: z.object({ name: z.string(), tagline: z.string(), city: z.string().optional() }),
  products: z.array(z.object({ name: z.string() })),
});

export type ChatDescriptor = z.infer<typeof ChatDescriptor>;

/** A store's entry for the registry.json of a negotiate.v1 directory. */
export function directoryEntry(
  { store, products }: ChatDescriptor,
  listing: { readonly domain: string; readonly categories: string[]; readonly added: string },
): object {
  return {
    name: store.name,
    domain: listing.domain,
    tagline: store.tagline,
    city: store.city,
    categories: listing.categories,
    products_count: products.length,
    sample_products: [...new Set(products.map(({ name }) => name))].slice(0, MAX_SAMPLE_PRODUCTS),
    added: listing.added,
  };
}
