// The costs and floors that the merchant sets. They are stored with the policy's version, and laid
// over products as those are read. So no import can undo one, and an offer reads nothing more.

import type { Config } from "../../config/schema.js";
import type { Catalog, Product } from "./catalog.js";

/** Every version holds them all, and must fit in one row of a Durable Object. */
export const MAX_OWN_LIMITS = 5000;

export function ownLimitsOver({
  ownLimits = [],
}: Pick<Config, "ownLimits">): (product: Product) => Product {
  const bySku = new Map(ownLimits.map((limit) => [limit.sku, limit]));
  return (product) => {
    const own = bySku.get(product.sku);
    if (!own) return product;
    return { ...product, cost: own.cost ?? product.cost, floor: own.floor ?? product.floor };
  };
}

export function withOwnLimits<T extends Catalog>(catalog: T, config: Config): T {
  if (!config.ownLimits?.length) return catalog;
  const layOver = ownLimitsOver(config);
  const reads: Catalog = {
    get: async (skus) => (await catalog.get(skus)).map(layOver),
    async search(search) {
      const page = await catalog.search(search);
      return { ...page, products: page.products.map(layOver) };
    },
  };
  return { ...catalog, ...reads };
}
