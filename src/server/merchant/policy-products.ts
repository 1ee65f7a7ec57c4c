// Finds products, tags and brands for the policy to name, with the costs and floors that are set.

import { z } from "zod";
import { fold, type Product } from "../../core/catalog/catalog.js";
import { formatMoney } from "../../protocol/money.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { CatalogQuery } from "../../protocol/requests.js";
import { type Names, namesOf } from "./catalog-names.js";
import { pageSize } from "./inputs.js";
import type { MerchantServices } from "./state.js";
import { optionalMoney } from "./views.js";

const MAX_MATCHES = 1000;
const MAX_NAMES = 30;

const ProductsQuery = z.strictObject({
  ...CatalogQuery.shape,
  limit: pageSize(25),
  own: z.literal("true").optional(),
});
const NamesQuery = z.strictObject({ query: CatalogQuery.shape.query });

interface LimitsView {
  readonly cost?: string;
  readonly floor?: string;
}

export interface ProductView {
  readonly sku: string;
  /** These two are absent if the product has left the catalog. */
  readonly title?: string;
  readonly price?: string;
  readonly catalog: LimitsView;
  readonly own: LimitsView;
}

export interface ProductsView {
  readonly currency: string;
  readonly products: readonly ProductView[];
  readonly next_cursor?: string;
}

/**
 * @route GET /agent-offers/merchant/policy/products
 * Lists `products`, each with the `catalog`'s cost and floor and your `own`. With `own=true`, it
 * lists those that have your own.
 */
export async function findProducts(
  services: MerchantServices,
  input: unknown,
): Promise<Result<ProductsView>> {
  const parsed = parseInput(ProductsQuery, input);
  if (!parsed.ok) return parsed;
  const { own: isOwnOnly, ...search } = parsed.value;
  const { store, ownLimits = [] } = services.config;
  const { currency } = store;
  const catalog = services.policyServices().catalogIn(currency);
  const own = new Map(ownLimits.map((limit) => [limit.sku, limit]));
  const limitsView = ({ cost, floor }: Pick<Product, "cost" | "floor"> = {}): LimitsView => ({
    cost: optionalMoney(cost || undefined, currency),
    floor: optionalMoney(floor || undefined, currency),
  });
  const view = (sku: string, product?: Product): ProductView => ({
    sku,
    title: product?.title,
    price: product && formatMoney(product.price, currency),
    catalog: limitsView(product),
    own: limitsView(own.get(sku)),
  });

  if (!isOwnOnly) {
    const { products, nextCursor } = await catalog.search({ ...search, everyWord: true });
    return ok({
      currency,
      products: products.map((each) => view(each.sku, each)),
      next_cursor: nextCursor,
    });
  }
  const start = Math.max(0, Math.trunc(Number(search.cursor)) || 0);
  const end = start + search.limit;
  const skus = [...own.keys()].slice(start, end);
  const found = new Map((await catalog.get(skus)).map((product) => [product.sku, product]));
  const products = skus.map((sku) => view(sku, found.get(sku)));
  return ok({ currency, products, next_cursor: end < own.size ? String(end) : undefined });
}

/**
 * The names that hold the query, and then those of the products that it finds.
 *
 * @route GET /agent-offers/merchant/policy/names
 * Gives up to 30 `tags` and 30 `brands` for a rule to name, as of the last import or five minutes
 * ago.
 */
export async function findNames(
  services: MerchantServices,
  input: unknown,
): Promise<Result<Names>> {
  const parsed = parseInput(NamesQuery, input);
  if (!parsed.ok) return parsed;
  const { query = "" } = parsed.value;
  const { catalog, catalogStore, catalogNames, mutex, now } = services;
  const { last } = await catalogStore.status();
  const all = await mutex.runExclusive("names", () => catalogNames.read(catalog, last?.at, now()));
  const found = await namesOf(
    query ? (await catalog.search({ query, everyWord: true, limit: MAX_MATCHES })).products : [],
  );
  const wanted = fold(query);
  const gather = (kind: keyof Names): string[] => {
    const fitting = all[kind].filter((name) => fold(name).includes(wanted));
    // An exact match comes first, so that commoner names that hold `sale` cannot crowd it out.
    const exact = fitting.filter((name) => fold(name) === wanted);
    return [...new Set([...exact, ...fitting, ...found[kind]])].slice(0, MAX_NAMES);
  };
  return ok({ tags: gather("tags"), brands: gather("brands") });
}
