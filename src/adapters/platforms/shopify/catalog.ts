// Reads the shop's variants for the catalog sync: all of them by the page, or those of some products.

import { z } from "zod";
import { type Product, variantTitle } from "../../../core/catalog/catalog.js";
import { type CatalogSource, gtinIn, type SourceVariant } from "../common/catalog-source.js";
import type { PlatformServices } from "../common/platform.js";
import type { Admin } from "./admin-api.js";
import { type OtherMarket, otherMarkets } from "./markets.js";
import { shopifyCountry } from "./prices.js";
import { disagreements, Shop } from "./shop.js";
import { Money, Node, nextCursor, PageInfo, readAmount, Time, toMinorRoundedUp } from "./values.js";
import { canBeOffered, fallbackSku, VARIANT_FRAGMENT, Variant } from "./variants.js";

const PAGE_SIZE = 250;
const MAX_PAGES_PER_UPDATE = 19;

/** Each other currency adds two fields, under its own code. */
function fieldsIn({ store: { currency }, country }: OtherMarket): string {
  const context = `(context: { country: ${country} })`;
  return `${currency}: contextualPricing${context} {
    price { amount currencyCode } compareAtPrice { amount currencyCode }
  }
  product { ${currency}: publishedInContext${context} }`;
}

const catalogFragment = (
  others: readonly OtherMarket[],
): string => `fragment CatalogVariant on ProductVariant {
  ...Variant ${others.map(fieldsIn).join(" ")}
  contextualPricing(context: { country: $country }) @include(if: $hasCountry) {
    price { amount currencyCode } compareAtPrice { amount currencyCode }
  }
  price compareAtPrice barcode availableForSale sellableOnlineQuantity inventoryPolicy
  inventoryItem { tracked unitCost { amount currencyCode } }
  product { id title vendor description(truncateAt: 500) onlineStoreUrl tags }
} ${VARIANT_FRAGMENT}`;

const Pricing = z.object({ price: Money, compareAtPrice: Money.nullable() });

const CatalogVariant = Variant.extend({
  contextualPricing: Pricing.optional(),
  price: z.string(),
  compareAtPrice: z.string().nullable(),
  barcode: z.string().nullable(),
  availableForSale: z.boolean(),
  /** Unlike `inventoryQuantity`, it leaves out locations that do not fill online orders. */
  sellableOnlineQuantity: z.int(),
  inventoryPolicy: z.string(),
  inventoryItem: z.object({ tracked: z.boolean(), unitCost: Money.nullable() }),
  product: Variant.shape.product
    .extend({
      id: z.string(),
      title: z.string(),
      vendor: z.string(),
      description: z.string(),
      onlineStoreUrl: z.string().nullable(),
      tags: z.array(z.string()),
    })
    .loose(),
}).loose();
type CatalogVariant = z.output<typeof CatalogVariant>;

const VariantPage = z.object({ nodes: z.array(CatalogVariant), pageInfo: PageInfo });

const CATALOG_PAGE = {
  query: `query CatalogPage($after: String, $country: CountryCode, $hasCountry: Boolean!) {
    shop { currencyCode taxesIncluded }
    productVariants(
      first: ${PAGE_SIZE}, after: $after, query: "product_status:active published_status:published"
    ) { nodes { ...CatalogVariant } pageInfo { hasNextPage endCursor } }
  }`,
  data: z.object({ shop: Shop, productVariants: VariantPage }),
  isBulk: true,
};

/** By id, because a search may not yet show the change that a webhook tells of. */
const PRODUCT_PAGE = {
  query: `query ProductPage($id: ID!, $after: String, $country: CountryCode, $hasCountry: Boolean!) {
    shop { currencyCode taxesIncluded }
    product(id: $id) {
      status publishedAt
      variants(first: ${PAGE_SIZE}, after: $after) {
        nodes { ...CatalogVariant } pageInfo { hasNextPage endCursor }
      }
    }
  }`,
  data: z.object({
    shop: Shop,
    product: z
      .object({ status: z.string(), publishedAt: Time.nullable(), variants: VariantPage })
      .nullable(),
  }),
};

const PRODUCTS_OF_ITEMS = {
  query: `query ProductsOfItems($ids: [ID!]!) {
    nodes(ids: $ids) { ... on InventoryItem { variants(first: 10) { nodes { product { id } } } } }
  }`,
  data: z.object({
    nodes: z.array(
      z
        .object({ variants: z.object({ nodes: z.array(z.object({ product: Node })) }).nullable() })
        .nullable(),
    ),
  }),
};

/** The ids that it reads are the global ids of products and of inventory items. */
export function shopifyCatalog(
  admin: Admin,
  { config: { store }, now }: Pick<PlatformServices, "config" | "now">,
): CatalogSource {
  const country = shopifyCountry(store.market);
  const market = { country, hasCountry: !!country };
  const others = otherMarkets(store);
  const fragment = catalogFragment(others);
  const catalogPage = { ...CATALOG_PAGE, query: `${CATALOG_PAGE.query} ${fragment}` };
  const productPage = { ...PRODUCT_PAGE, query: `${PRODUCT_PAGE.query} ${fragment}` };

  function variantsOf(shop: Shop, nodes: readonly CatalogVariant[]): SourceVariant[] {
    const conflicts = disagreements(shop, store);
    if (conflicts.length > 0) throw new Error(conflicts.join(" "));
    return nodes.flatMap((node) => toVariant(node, store.currency, others) ?? []);
  }

  return {
    name: "shopify",
    title: "Shopify",
    leftOut: "Gift cards, bundles, subscriptions and variants with no price or an unusable cost",
    async readPage(after, signal) {
      const { shop, productVariants } = await admin(catalogPage, { after, ...market }, signal);
      const { nodes, pageInfo } = productVariants;
      const variants = variantsOf(shop, nodes);
      return { variants, leftOut: nodes.length - variants.length, next: nextCursor(pageInfo) };
    },
    async readProducts(ids, signal) {
      const families = new Map<string, SourceVariant[]>();
      let pages = 0;
      for (const id of await productIds(admin, ids, signal)) {
        const variants: SourceVariant[] = [];
        let after: string | undefined;
        do {
          if (++pages > MAX_PAGES_PER_UPDATE) return undefined;
          const { shop, product } = await admin(productPage, { id, after, ...market }, signal);
          if (product?.status !== "ACTIVE" || (product.publishedAt ?? Infinity) > now()) break;
          variants.push(...variantsOf(shop, product.variants.nodes));
          after = nextCursor(product.variants.pageInfo);
        } while (after);
        families.set(id, variants);
      }
      return families;
    },
  };
}

async function productIds(
  admin: Admin,
  ids: readonly string[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const items = ids.filter((id) => id.includes("/InventoryItem/"));
  const { nodes = [] } =
    items.length > 0 ? await admin(PRODUCTS_OF_ITEMS, { ids: items }, signal) : {};
  const owners = nodes
    .flatMap((item) => item?.variants?.nodes ?? [])
    .map(({ product }) => product.id);
  return new Set([...ids.filter((id) => !items.includes(id)), ...owners]);
}

interface WrittenPrices {
  readonly price: string;
  readonly compareAt?: string;
}

function readPrices(
  written: WrittenPrices,
  currency: string,
): Pick<Product, "price" | "sale"> | undefined {
  const price = readAmount(written.price, currency);
  if (!price) return undefined;
  // A compare-at price above the price is the regular one. Shops also leave zero or an old price there.
  const regular = Math.max(price, readAmount(written.compareAt ?? "0", currency) ?? 0);
  return { price: regular, sale: regular > price ? { price } : undefined };
}

/** A country that has no market of its own gets the shop's currency, and so gives no price. */
function pricesAbroad(variant: CatalogVariant, others: readonly OtherMarket[]): Product["prices"] {
  const found = others.flatMap(({ store: { currency } }) => {
    const { price, compareAtPrice } = Pricing.parse(variant[currency]);
    if (price.currencyCode !== currency || variant.product[currency] !== true) return [];
    const compareAt = compareAtPrice?.currencyCode === currency ? compareAtPrice.amount : undefined;
    const prices = readPrices({ price: price.amount, compareAt }, currency);
    return prices ? [[currency, prices] as const] : [];
  });
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

/** Those of the store's market, unless it sells in another currency. */
function pricesOf(variant: CatalogVariant, currency: string): WrittenPrices {
  const local = variant.contextualPricing;
  return local?.price.currencyCode === currency
    ? { price: local.price.amount, compareAt: local.compareAtPrice?.amount }
    : { price: variant.price, compareAt: variant.compareAtPrice ?? undefined };
}

/** Undefined for a variant that cannot be offered, or whose price or cost cannot be read. */
function toVariant(
  variant: CatalogVariant,
  currency: string,
  others: readonly OtherMarket[],
): SourceVariant | undefined {
  const prices = readPrices(pricesOf(variant, currency), currency);
  if (!prices || !canBeOffered(variant)) return undefined;
  const { product, inventoryItem, sellableOnlineQuantity, barcode } = variant;
  const { unitCost, tracked } = inventoryItem;
  const cost = unitCost ? toMinorRoundedUp(unitCost) : 0;
  if (cost === undefined || (cost > 0 && unitCost?.currencyCode !== currency)) return undefined;
  const limited = tracked && variant.inventoryPolicy === "DENY";
  const options = variant.selectedOptions.map(({ value }) => value);
  return {
    sku: variant.sku?.trim(),
    otherNames: [fallbackSku(variant), variant.id],
    family: product.id,
    title: variantTitle(product.title, options),
    ...prices,
    prices: pricesAbroad(variant, others),
    cost: cost || undefined,
    stock: limited ? Math.max(0, sellableOnlineQuantity) : undefined,
    available: variant.availableForSale,
    tags: product.tags,
    platformId: variant.id,
    url: product.onlineStoreUrl ?? undefined,
    gtin: gtinIn(barcode),
    brand: product.vendor || undefined,
    description: product.description || undefined,
  };
}
