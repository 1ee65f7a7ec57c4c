// Finds the Shopify variant that each line of an offer means.

import { z } from "zod";
import { variantSku } from "../../../core/catalog/catalog.js";
import type { DealLine } from "../../../core/negotiation/checkout.js";
import { chunks } from "../../../lib/chunks.js";
import type { Admin } from "./admin-api.js";
import { anyOf, Node, numericId, PageInfo } from "./values.js";

const VARIANT_ID = /^gid:\/\/shopify\/ProductVariant\/\d+$/;
const TERMS_PER_SEARCH = 50;
const MAX_PAGES_PER_SEARCH = 10;

/** What names a variant, and what decides whether an offer may sell it. */
export const VARIANT_FRAGMENT = `fragment Variant on ProductVariant {
  id sku requiresComponents selectedOptions { value }
  product { handle status isGiftCard requiresSellingPlan }
}`;

export const Variant = z.object({
  id: z.string(),
  sku: z.string().nullable(),
  requiresComponents: z.boolean(),
  selectedOptions: z.array(z.object({ value: z.string() })),
  product: z.object({
    handle: z.string(),
    status: z.string(),
    isGiftCard: z.boolean(),
    requiresSellingPlan: z.boolean(),
  }),
});
export type Variant = z.output<typeof Variant>;

const FIND_VARIANTS = {
  query: `query FindVariants($search: String!, $after: String) {
    productVariants(first: 250, query: $search, after: $after) {
      nodes { ...Variant }
      pageInfo { hasNextPage endCursor }
    }
  } ${VARIANT_FRAGMENT}`,
  data: z.object({ productVariants: z.object({ nodes: z.array(Variant), pageInfo: PageInfo }) }),
};

const FIND_PRODUCTS = {
  query: `query FindProducts($search: String!) {
    products(first: 250, query: $search) { nodes { id handle } }
  }`,
  data: z.object({ products: z.object({ nodes: z.array(Node.extend({ handle: z.string() })) }) }),
};

export interface ShopLine extends DealLine {
  readonly variantId: string;
}

/** A bundle ignores a price override, a gift card is money, and a subscription needs a plan. */
export function canBeOffered({ requiresComponents, product }: Variant): boolean {
  return (
    (product.status === "ACTIVE" || product.status === "UNLISTED") &&
    !requiresComponents &&
    !product.isGiftCard &&
    !product.requiresSellingPlan
  );
}

/** The name that an export file's reader gives to a variant with no SKU. */
export function fallbackSku({ product, selectedOptions }: Variant): string {
  return variantSku(
    product.handle,
    selectedOptions.map(({ value }) => value),
  );
}

/** Gives each line its variant. A synced catalog knows it already; a file's must be looked up. */
export async function resolveLines(
  admin: Admin,
  lines: readonly DealLine[],
  signal: AbortSignal,
): Promise<ShopLine[]> {
  const found = new Map<string, Set<string>>();
  const note = (sku: string, id: string): void => {
    found.set(sku, (found.get(sku) ?? new Set<string>()).add(id));
  };

  for (const { sku, platformId = "" } of lines) {
    if (VARIANT_ID.test(platformId)) note(sku, platformId);
  }
  const wanted = lines.map(({ sku }) => sku).filter((sku) => !found.has(sku));
  for (const skus of chunks(wanted, TERMS_PER_SEARCH)) {
    // One variant's SKU can be another's handle, so both are always asked for.
    const candidates = [
      ...(await findVariants(admin, anyOf("sku", skus), signal)),
      ...(await variantsByHandle(admin, skus, signal)),
    ];
    // Search matches loosely, so only an exact name counts.
    for (const variant of candidates) {
      const sku = variant.sku?.trim() || fallbackSku(variant);
      if (skus.includes(sku)) note(sku, variant.id);
    }
  }

  return lines.map((line) => {
    const [variantId, another] = found.get(line.sku) ?? [];
    const sku = JSON.stringify(line.sku);
    if (!variantId) throw new Error(`Shopify has no variant that can be offered as ${sku}.`);
    if (another)
      throw new Error(`Several Shopify variants answer to ${sku}. Give each its own SKU.`);
    return { ...line, variantId };
  });
}

async function variantsByHandle(
  admin: Admin,
  skus: readonly string[],
  signal: AbortSignal,
): Promise<Variant[]> {
  const handles = [...new Set(skus.map((sku) => sku.replace(/\/.*/s, "")))].filter(
    (handle) => handle !== "" && handle === handle.toLowerCase(),
  );
  if (handles.length === 0) return [];
  const { products } = await admin(FIND_PRODUCTS, { search: anyOf("handle", handles) }, signal);
  const ids = products.nodes
    .filter(({ handle }) => handles.includes(handle))
    .map(({ id }) => `product_id:${numericId(id)}`);
  return ids.length === 0 ? [] : findVariants(admin, ids.join(" OR "), signal);
}

async function findVariants(admin: Admin, search: string, signal: AbortSignal): Promise<Variant[]> {
  const variants: Variant[] = [];
  let after: string | null = null;
  for (let page = 0; page < MAX_PAGES_PER_SEARCH; page++) {
    const data: z.output<typeof FIND_VARIANTS.data> = await admin(
      FIND_VARIANTS,
      { search, after },
      signal,
    );
    const { nodes, pageInfo } = data.productVariants;
    variants.push(...nodes.filter(canBeOffered));
    if (!pageInfo.hasNextPage) return variants;
    after = pageInfo.endCursor;
  }
  throw new Error("Too many Shopify variants resemble the offer's SKUs to tell them apart.");
}
