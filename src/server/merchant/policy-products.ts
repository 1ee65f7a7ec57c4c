// Finds products, tags and brands for the policy to name, with the costs and floors that are set.

import { z } from "zod";
import { fold, type Product } from "../../core/catalog/catalog.js";
import { formatMoney } from "../../protocol/money.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { CatalogQuery } from "../../protocol/requests.js";
import { pageSize } from "./inputs.js";
import type { MerchantServices } from "./state.js";
import { optionalMoney } from "./views.js";

/** Tags and brands are gathered from this many products that match, and as many more. */
const GATHERED_FROM = 1000;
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

/** The commonest first. */
export type NamesView = Readonly<Record<"tags" | "brands", readonly string[]>>;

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

/** Search leaves private tags out, so the names of the catalog's first products are tried as well. */
export async function findNames(
  { catalog }: MerchantServices,
  input: unknown,
): Promise<Result<NamesView>> {
  const parsed = parseInput(NamesQuery, input);
  if (!parsed.ok) return parsed;
  const { query } = parsed.value;
  const { products: first } = await catalog.search({ limit: GATHERED_FROM });
  const matches = query
    ? (await catalog.search({ query, everyWord: true, limit: GATHERED_FROM })).products
    : [];
  const wanted = fold(query ?? "");
  const gather = (namesOf: (product: Product) => readonly string[]): string[] => {
    const fitting = [...matches, ...first]
      .flatMap(namesOf)
      .filter((name) => fold(name).includes(wanted));
    return [...new Set([...commonest(fitting), ...commonest(matches.flatMap(namesOf))])].slice(
      0,
      MAX_NAMES,
    );
  };
  return ok({
    tags: gather(({ tags = [] }) => tags),
    brands: gather(({ brand }) => (brand ? [brand] : [])),
  });
}

function commonest(names: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([a, x], [b, y]) => y - x || (a < b ? -1 : 1)).map(([name]) => name);
}
