// A product that comes back, later or under another SKU, looks new, and a new product is compared
// with nothing. So one typing slip would be enough to lose a floor or an exclusion.

import { fold, type Product } from "../catalog/catalog.js";

export type FormerSelves = (product: Product) => Product | undefined;

/** Finds the product among those that are gone which a new one most likely is. */
export function formerSelves(gone: Iterable<Product>): FormerSelves {
  const byName = new Map<string, Product>();
  for (const product of gone)
    for (const name of namesOf(product)) if (!byName.has(name)) byName.set(name, product);
  return (product) => {
    const known = byName.size > 0 && namesOf(product).find((name) => byName.has(name));
    return known ? byName.get(known) : undefined;
  };
}

/** The surest first. Variants may share a title, and then the price tells them apart. */
function namesOf({ sku, platformId, gtin, title, price }: Product): string[] {
  const words = fold(title);
  return [
    platformId && `id ${platformId}`,
    `sku ${sku}`,
    gtin && `gtin ${gtin}`,
    words && `priced ${price} ${words}`,
    words && `title ${words}`,
  ].filter((name): name is string => !!name);
}
