import { hashOf } from "../../lib/crypto.js";
import { DAY, type Instant } from "../../lib/time.js";
import { LIMITS } from "../../protocol/constants.js";
import type { Minor } from "../../protocol/money.js";

/** One thing that can be bought: a variant, where a shop has variants. Amounts are minor units. */
export interface Product {
  readonly sku: string;
  readonly title: string;
  /** The regular price. */
  readonly price: Minor;
  /** Runs from `from` up to, but not including, `until`. */
  readonly sale?: { readonly price: Minor; readonly from?: Instant; readonly until?: Instant };
  /** Net of tax. Zero means unknown. */
  readonly cost?: Minor;
  /** On the same tax basis as the price. */
  readonly floor?: Minor;
  /** Absent where stock is not tracked, or does not limit sales. */
  readonly stock?: number;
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
}

export interface Search {
  readonly query?: string;
  /** The `nextCursor` of the page before. It comes from a stranger. */
  readonly cursor?: string;
  readonly limit: number;
}

export interface ProductPage {
  readonly products: readonly Product[];
  readonly nextCursor?: string;
}

export interface Catalog {
  /** The products that have these SKUs, in any order. Unknown SKUs are left out. */
  get(skus: readonly string[]): Promise<readonly Product[]>;
  search(search: Search): Promise<ProductPage>;
  /** True if a synced catalog is too old to price from. */
  isStale?(now: Instant): Promise<boolean>;
}

export function canSupply(product: Product, quantity: number): boolean {
  return product.available !== false && (product.stock === undefined || product.stock >= quantity);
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
export const MAX_NOTES = { count: 30, length: 500 } as const;

/** Drops case and accents, for comparing words. The databases disagree on both. */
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

const HASH_LENGTH = 10;

/** Shopify gives a product without options the one value "Default Title". */
function chosen(optionValues: readonly string[]): string[] {
  return optionValues
    .map((value) => value.trim())
    .filter((value) => value !== "" && value.toLowerCase() !== "default title");
}

/** The SKU of a variant that has none, such as `blue-shirt/M/Red`. */
export function variantSku(handle: string, optionValues: readonly string[]): string {
  const sku = [handle, ...chosen(optionValues)].join("/");
  if (sku.length <= LIMITS.skuLength) return sku;
  const start = sku.slice(0, LIMITS.skuLength - HASH_LENGTH - 1).replace(/\p{Cs}$/u, "");
  return `${start}/${hashOf(sku).slice(0, HASH_LENGTH)}`;
}

/** Such as `Blue shirt - M / Red`. */
export function variantTitle(title: string, optionValues: readonly string[]): string {
  const options = chosen(optionValues).join(" / ");
  return options ? `${title} - ${options}` : title;
}

/** What anyone pays now: the sale price while a sale runs, and otherwise the regular price. */
export function listPrice({ price, sale }: Product, now: Instant): Minor {
  const running = sale && now >= (sale.from ?? -Infinity) && now < (sale.until ?? Infinity);
  return running ? Math.min(price, sale.price) : price;
}
