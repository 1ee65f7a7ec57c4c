import { z } from "zod";
import { type Product, variantTitle } from "../../../core/catalog/catalog.js";
import { hashOf } from "../../../lib/crypto.js";
import { LIMITS } from "../../../protocol/constants.js";
import { Money, PageInfo, readAmount, Shop, toMinorRoundedUp } from "./values.js";
import { canBeOffered, fallbackSku, VARIANT_FRAGMENT, Variant } from "./variants.js";

const PAGE_SIZE = 250;

const Listing = Variant.extend({
  price: z.string(),
  barcode: z.string().nullable(),
  availableForSale: z.boolean(),
  inventoryQuantity: z.int().nullable(),
  inventoryPolicy: z.string(),
  inventoryItem: z.object({ tracked: z.boolean(), unitCost: Money.nullable() }),
  product: Variant.shape.product.extend({
    title: z.string(),
    vendor: z.string(),
    description: z.string(),
    onlineStoreUrl: z.string().nullable(),
    tags: z.array(z.string()),
  }),
});
type Listing = z.output<typeof Listing>;

export const CATALOG_PAGE = {
  query: `query CatalogPage($after: String) {
    shop { currencyCode taxesIncluded }
    productVariants(
      first: ${PAGE_SIZE}, after: $after, query: "product_status:active published_status:published"
    ) {
      nodes {
        ...Variant
        price barcode availableForSale inventoryQuantity inventoryPolicy
        inventoryItem { tracked unitCost { amount currencyCode } }
        product { title vendor description(truncateAt: 500) onlineStoreUrl tags }
      }
      pageInfo { hasNextPage endCursor }
    }
  } ${VARIANT_FRAGMENT}`,
  data: z.object({
    shop: Shop,
    productVariants: z.object({ nodes: z.array(Listing), pageInfo: PageInfo }),
  }),
};

/**
 * Shopify lets variants share a SKU, and the catalog does not. `taken` holds a short hash of each
 * name given so far, because it travels in the sync job from run to run.
 */
export function claimSku(variant: Variant, taken: Set<string>): string | undefined {
  for (const sku of [variant.sku?.trim(), fallbackSku(variant), variant.id]) {
    if (!sku || sku.length > LIMITS.skuLength || /[\p{Cc}\p{Cs}]/u.test(sku)) continue;
    const hash = hashOf(sku).slice(0, 8);
    if (taken.has(hash)) continue;
    taken.add(hash);
    return sku;
  }
  return undefined;
}

/** Undefined for what no offer can sell, or none could keep above its cost. */
export function toProduct(listing: Listing, currency: string): Omit<Product, "sku"> | undefined {
  const price = readAmount(listing.price, currency);
  if (!price || !canBeOffered(listing)) return undefined;
  const { product, inventoryItem, inventoryQuantity, barcode } = listing;
  const { unitCost, tracked } = inventoryItem;
  const cost = unitCost ? toMinorRoundedUp(unitCost) : 0;
  if (cost === undefined || (cost > 0 && unitCost?.currencyCode !== currency)) return undefined;
  const limited = tracked && listing.inventoryPolicy === "DENY";
  const options = listing.selectedOptions.map(({ value }) => value);
  return {
    title: variantTitle(product.title, options),
    price,
    cost: cost || undefined,
    stock: limited ? Math.max(0, inventoryQuantity ?? 0) : undefined,
    available: listing.availableForSale,
    tags: product.tags,
    platformId: listing.id,
    url: product.onlineStoreUrl ?? undefined,
    gtin: barcode && /^(\d{8}|\d{12,14})$/.test(barcode) ? barcode : undefined,
    brand: product.vendor || undefined,
    description: product.description || undefined,
  };
}
