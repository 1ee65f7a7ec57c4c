import type { Catalog, Product } from "./catalog.js";

/** A shop's own lookup, checked: 649.99 where 64999 belongs must fail, and not sell for 6.49. */
export function checkedCatalog(own: Catalog): Catalog {
  return {
    async get(skus) {
      const wanted = new Set(skus);
      return (await own.get(skus)).filter(({ sku }) => wanted.has(sku)).map(checked);
    },
    async search(search) {
      const { products, nextCursor } = await own.search(search);
      return { products: products.slice(0, search.limit).map(checked), nextCursor };
    },
    isStale: own.isStale?.bind(own),
  };
}

function checked(product: Product): Product {
  const { sku, title, price, sale, cost, floor, stock } = product;
  const fault = (what: string): Error =>
    new TypeError(`the catalog's product ${JSON.stringify(sku)} ${what}`);
  if (typeof sku !== "string" || typeof title !== "string")
    throw fault("needs a sku and a title, as strings");
  const given = Object.entries({ cost, floor, "sale.price": sale?.price }).filter(
    ([, amount]) => amount !== undefined,
  );
  for (const [field, amount] of [["price", price], ...given] as const) {
    if (!Number.isSafeInteger(amount) || Number(amount) < 0)
      throw fault(`needs ${field} in whole minor units, such as cents`);
  }
  if (stock !== undefined && !Number.isSafeInteger(stock))
    throw fault("needs stock as a whole number, or none");
  return product;
}
