// What a catalog and a product are, and the rules that hold wherever the products come from.

import { hashOf } from "../../lib/crypto.js";
import { DAY, type Instant } from "../../lib/time.js";
import { LIMITS } from "../../protocol/constants.js";
import type { Minor } from "../../protocol/money.js";

/**
 * Where the gateway looks products up. Write one to serve them from the shop's own database.
 *
 * @example
 * ```ts
 * import type { Catalog, Product } from "agent-offers";
 *
 * const products: Product[] = [{ sku: "V15", title: "Cordless vacuum", price: 64_900 }];
 *
 * export const catalog: Catalog = {
 *   get: async (skus) => products.filter(({ sku }) => skus.includes(sku)),
 *   search: async ({ query = "", limit }) => ({
 *     products: products.filter(({ title }) => title.includes(query)).slice(0, limit),
 *   }),
 * };
 * ```
 */
export interface Catalog {
  /** The products that have these SKUs, in any order. Unknown SKUs are left out. */
  get(skus: readonly string[]): Promise<readonly Product[]>;
  search(search: Search): Promise<ProductPage>;
  /** True if a synced catalog is too old to price from. */
  isStale?(now: Instant): Promise<boolean>;
}

/**
 * One thing that can be bought: a variant, where a shop has variants. Amounts are whole minor
 * units, such as cents. Agents never see `cost` or `floor`.
 *
 * @example
 * ```ts
 * import type { Product } from "agent-offers";
 *
 * export const vacuum: Product = {
 *   sku: "V15",
 *   title: "Cordless vacuum",
 *   price: 64_900,
 *   floor: 56_000,
 *   tags: ["home"],
 * };
 * ```
 */
export interface Product {
  readonly sku: string;
  /** The SKU that it shares with others in the shop, and for which `sku` stands in. Rules match both. */
  readonly shopSku?: string;
  /** The same for all of a product's variants, which then get the same terms on any one day. */
  readonly family?: string;
  readonly title: string;
  /** The regular price. */
  readonly price: Minor;
  /** Runs from `from` up to, but not including, `until`. */
  readonly sale?: { readonly price: Minor; readonly from?: Instant; readonly until?: Instant };
  /** Its list prices in the store's other currencies, by code. It is offered in no others. */
  readonly prices?: Readonly<Record<string, Pick<Product, "price" | "sale" | "isPriceHeld">>>;
  /** Net of tax. Zero means unknown. */
  readonly cost?: Minor;
  /** On the same tax basis as the price. */
  readonly floor?: Minor;
  /** The minimum advertised price, on that basis too. It stops any discount, and allows none. */
  readonly map?: Minor;
  /** Absent where stock is not tracked, or does not limit sales. */
  readonly stock?: number;
  /**
   * When the stock on hand came in. Rules on the age of stock count from it. It is not the day on
   * which the product was made, since a best seller may be years old and restocked every week.
   */
  readonly stockedAt?: Instant;
  /** False if the shop does not sell it now, whatever the stock. */
  readonly available?: boolean;
  readonly tags?: readonly string[];
  /** Milliseconds from order to delivery, where that differs from the store's `lead_time`. */
  readonly leadTime?: number;
  /** The checkout platform's own id for it. */
  readonly platformId?: string;
  readonly url?: string;
  readonly gtin?: string;
  readonly mpn?: string;
  readonly brand?: string;
  readonly description?: string;
  /** True while a new price waits for the merchant to confirm it. The product then gets no offer. */
  readonly isPriceHeld?: boolean;
}

/**
 * A request for one page of products, as `Catalog.search` receives it.
 *
 * @example
 * ```ts
 * import type { Search } from "agent-offers";
 *
 * export const firstPage: Search = { query: "cordless vacuum", limit: 20 };
 * ```
 */
export interface Search {
  /** An agent's words. Without them, every product matches. */
  readonly query?: string;
  /** True if a product that has only some of the words is of no use to the caller. */
  readonly everyWord?: boolean;
  /** The `nextCursor` of the page before. An agent sends it, so it may be anything. */
  readonly cursor?: string;
  /** The most products that the page may hold. */
  readonly limit: number;
}

/**
 * One page of the products that match a search.
 *
 * @example
 * ```ts
 * import type { Product, ProductPage, Search } from "agent-offers";
 *
 * export function pageOf(matches: Product[], { cursor, limit }: Search): ProductPage {
 *   const start = Math.max(0, Number(cursor) || 0);
 *   const end = start + limit;
 *   return {
 *     products: matches.slice(start, end),
 *     nextCursor: end < matches.length ? String(end) : undefined,
 *   };
 * }
 * ```
 */
export interface ProductPage {
  readonly products: readonly Product[];
  /** Absent on the last page. */
  readonly nextCursor?: string;
}

export const FILE_LIMITS = {
  bytes: 200_000_000,
  rows: 1_000_000,
  columns: 1000,
  rowBytes: 2_000_000,
} as const;

/** Lengths are in characters. */
export const PRODUCT_LIMITS = {
  /** Minor units. */
  amount: 10 ** 13,
  title: 500,
  description: 1000,
  /** A brand, a tag, a GTIN, an MPN or a platform's id. */
  name: 255,
  tags: 250,
  url: 2048,
  leadTime: 730 * DAY,
} as const;

/** The notes that an import may bring through the merchant API. */
export const MAX_NOTES = { count: 100, length: 2000 } as const;

/** An earlier date is a system's way of writing that it has none. */
export const OLDEST_STOCK: Instant = Date.UTC(1980, 0);

const SKU_HASH_LENGTH = 10;

/** What anyone pays now: the sale price while a sale runs, and otherwise the regular price. */
export function listPrice({ price, sale }: Product, now: Instant): Minor {
  const running = sale && now >= (sale.from ?? -Infinity) && now < (sale.until ?? Infinity);
  return running ? Math.min(price, sale.price) : price;
}

export function canSupply(product: Product, quantity: number): boolean {
  return product.available !== false && (product.stock === undefined || product.stock >= quantity);
}

/** Checks a shop's own catalog, so that 649.99 in place of 64999 cannot sell for 6.49. */
export function checkedCatalog(own: Catalog): Catalog {
  return {
    async get(skus) {
      const wanted = new Set(skus);
      return (await own.get(skus)).filter(({ sku }) => wanted.has(sku)).map(checkedProduct);
    },
    async search(search) {
      const { products, nextCursor } = await own.search(search);
      return { products: products.slice(0, search.limit).map(checkedProduct), nextCursor };
    },
    isStale: own.isStale?.bind(own),
  };
}

function checkedProduct(product: Product): Product {
  const { sku, title, price, sale, cost, floor, map, stock, stockedAt } = product;
  const fault = (what: string): Error =>
    new TypeError(`the catalog's product ${JSON.stringify(sku)} ${what}`);
  if (typeof sku !== "string" || typeof title !== "string")
    throw fault("needs a sku and a title, as strings");
  const given = Object.entries({ cost, floor, map, "sale.price": sale?.price }).filter(
    ([, amount]) => amount !== undefined,
  );
  for (const [code, own] of Object.entries(product.prices ?? {})) {
    given.push([`prices.${code}.price`, own?.price]);
    if (own?.sale) given.push([`prices.${code}.sale.price`, own.sale.price]);
  }
  for (const [field, amount] of [["price", price], ...given] as const) {
    if (!Number.isSafeInteger(amount) || Number(amount) < 0)
      throw fault(`needs ${field} in whole minor units, such as cents`);
  }
  if (stock !== undefined && !Number.isSafeInteger(stock))
    throw fault("needs stock as a whole number, or none");
  // A time in seconds would read as January 1970, and make all stock old.
  if (stockedAt !== undefined && !(Number.isSafeInteger(stockedAt) && stockedAt >= OLDEST_STOCK))
    throw fault("needs stockedAt in milliseconds since 1970, as from Date.parse, or none");
  return product;
}

/** The SKU of a variant that has none, such as `blue-shirt/M/Red`. */
export function variantSku(handle: string, optionValues: readonly string[]): string {
  const sku = [handle, ...realOptions(optionValues)].join("/");
  if (sku.length <= LIMITS.skuLength) return sku;
  const start = sku.slice(0, LIMITS.skuLength - SKU_HASH_LENGTH - 1).replace(/\p{Cs}$/u, "");
  return `${start}/${hashOf(sku).slice(0, SKU_HASH_LENGTH)}`;
}

/** Such as `Blue shirt - M / Red`. */
export function variantTitle(title: string, optionValues: readonly string[]): string {
  const options = optionValues.length > 0 && realOptions(optionValues).join(" / ");
  return options ? `${title} - ${options}` : title;
}

/** Shopify gives a product without options the one value "Default Title". */
function realOptions(optionValues: readonly string[]): string[] {
  return optionValues
    .map((value) => value.trim())
    .filter((value) => value !== "" && value.toLowerCase() !== "default title");
}

/** Drops case and accents, for comparing words. Done here, because SQLite and PostgreSQL differ. */
export function fold(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase();
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replaceAll("ς", "σ")
    .replaceAll("ß", "ss")
    .replace(/[\p{Cc}\p{Cs}]/gu, " ");
}
