// The catalog as it is seen in one of the store's other currencies.

import type { OtherCurrency } from "../../config/currencies.js";
import type { Catalog, Product } from "./catalog.js";

/**
 * A price that is this many times the converted one, or this many times less, has a slip in it or
 * in the rate. A first price or rate has no earlier one to be compared with, so only this shows it.
 */
export const MAX_PRICE_RATIO = 3;

/**
 * A price that is this many percent above the converted one may show a rate that is too low, such as
 * one that is upside down. Limits are then converted as the price was, which keeps them higher.
 */
export const MAX_MARKUP = 15;

/** A search reads on for this many pages while it has found nothing that has a price. */
const MAX_EMPTY_PAGES = 5;

/** A product in any currency. In another than the store's own, it says what it was made from. */
export interface ViewedProduct extends Product {
  readonly origin?: { readonly product: Product; readonly currency: OtherCurrency };
}

/** Undefined if it has no price there. Its limits are converted, but never its prices. */
export function productIn(product: Product, stated: OtherCurrency): ViewedProduct | undefined {
  const own = product.prices?.[stated.store.currency];
  if (!own) return undefined;
  const currency = isAboveRate(product, stated)
    ? stated.atRateOf(product.price, own.price)
    : stated;
  const { cost, floor, map } = product;
  return {
    ...product,
    price: own.price,
    sale: own.sale,
    prices: undefined,
    cost: cost && currency.convert(cost),
    floor: floor && currency.convertPrice(floor),
    map: map && currency.convertPrice(map),
    isPriceHeld: product.isPriceHeld || own.isPriceHeld || isFarFromRate(product, currency),
    origin: { product, currency },
  };
}

export function isFarFromRate({ price, prices }: Product, currency: OtherCurrency): boolean {
  const own = prices?.[currency.store.currency]?.price;
  if (own === undefined) return false;
  const converted = currency.convertPrice(price);
  return own > MAX_PRICE_RATIO * converted || converted > MAX_PRICE_RATIO * own;
}

export function isAboveRate(product: Product, currency: OtherCurrency): boolean {
  const own = product.prices?.[currency.store.currency]?.price ?? 0;
  const isDearer = own * 100 > currency.convertPrice(product.price) * (100 + MAX_MARKUP);
  return isDearer && !isFarFromRate(product, currency);
}

export function productsIn(products: readonly Product[], currency: OtherCurrency): Product[] {
  return products.flatMap((product) => productIn(product, currency) ?? []);
}

export function catalogIn(catalog: Catalog, currency: OtherCurrency): Catalog {
  return {
    get: async (skus) => productsIn(await catalog.get(skus), currency),
    async search(search) {
      let { cursor } = search;
      for (let pages = 1; ; pages++) {
        const page = await catalog.search({ ...search, cursor });
        const products = productsIn(page.products, currency);
        cursor = page.nextCursor;
        const isOver = products.length > 0 || page.products.length === 0 || cursor === undefined;
        if (isOver || pages === MAX_EMPTY_PAGES) return { products, nextCursor: cursor };
      }
    },
    isStale: catalog.isStale?.bind(catalog),
  };
}
