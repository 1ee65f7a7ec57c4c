import { z } from "zod";
import { HANDOFF_KINDS, Money, openEnum, TAX_BASES } from "./fields.js";

const HttpUrl = z.url({ protocol: /^https?$/ });

export const Discovery = z.object({
  protocol: z.literal("agent-offers"),
  versions: z.array(z.string()).min(1),
  features: z.array(z.string()),
  store: z.object({ name: z.string(), url: HttpUrl }),
  offer_endpoint: HttpUrl,
  catalog_endpoint: HttpUrl,
  mcp_endpoint: HttpUrl.optional(),
  form_endpoint: HttpUrl.optional().describe("A page for agents that drive a browser."),
  openapi_uri: HttpUrl.optional(),
  jwks_uri: HttpUrl,
  identity: z.object({
    scheme: z.string().optional(),
    algorithms: z.array(z.string()),
    components: z.array(z.string()).describe("Covering these binds a signature to any request."),
    max_age: z.int().optional().describe("Seconds for which a signature stays strong."),
    require_body_digest: z.boolean().optional(),
    counts_unpaid: z
      .array(openEnum(["offers", "orders"]))
      .optional()
      .describe("What an agent leaves unpaid that may cost it later offers here."),
  }),
  currencies: z.array(z.string()).min(1),
  handoffs: z.array(openEnum(HANDOFF_KINDS)),
  policy: z.object({
    pricing: z.literal("rule-based"),
    max_counter_offers: z.int().min(0),
    summary: z.string(),
  }),
});
/**
 * What a store publishes at `/.well-known/agent-offers.json`: its endpoints and what it supports.
 *
 * @example
 * ```ts
 * import type { Discovery } from "agent-offers/client";
 *
 * function canHaggle({ policy }: Discovery): boolean {
 *   return policy.max_counter_offers > 0;
 * }
 * ```
 */
export type Discovery = z.infer<typeof Discovery>;

export const ListedProduct = z.object({
  sku: z.string(),
  title: z.string(),
  list_price: Money,
  currency: z.string(),
  tax: openEnum(TAX_BASES),
  available: z.boolean(),
  url: z.string().optional(),
  gtin: z.string().optional(),
  mpn: z.string().optional(),
  brand: z.string().optional(),
  description: z.string().optional(),
});
/**
 * A product as anyone may see it. It never holds a cost, a floor or a stock count.
 *
 * @example
 * ```ts
 * import type { ListedProduct } from "agent-offers/client";
 *
 * function label({ title, list_price, currency }: ListedProduct): string {
 *   return `${title}: ${list_price} ${currency}`;
 * }
 * ```
 */
export type ListedProduct = z.infer<typeof ListedProduct>;

export const CatalogPage = z.object({
  products: z.array(ListedProduct),
  next_cursor: z.string().optional(),
});
/**
 * One page of a catalog search. `next_cursor` is absent on the last page.
 *
 * @example
 * ```ts
 * import type { CatalogPage } from "agent-offers/client";
 *
 * function availableSkus({ products }: CatalogPage): string[] {
 *   return products.filter(({ available }) => available).map(({ sku }) => sku);
 * }
 * ```
 */
export type CatalogPage = z.infer<typeof CatalogPage>;
