import type { Instant } from "../../lib/time.js";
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
