// Finds the mandate's goods in a store's catalog.

import type { ListedProduct } from "../../protocol/discovery.js";
import { bareGtin, gtinForms } from "../../protocol/gtin.js";
import type { StoreClient } from "../client/connect.js";
import { itemName, type MandateItem } from "../mandate/mandate.js";
import { DeclinedError } from "./errors.js";

const MAX_PAGES = 5;

export type Basket = { sku: string; quantity: number }[];

/** The mandate's goods under the store's SKUs. A product that is merely similar never counts. */
export async function findBasket(
  store: StoreClient,
  items: readonly MandateItem[],
): Promise<Basket> {
  const basket: Basket = [];
  for (const item of items) {
    basket.push({ sku: choose(item, await findMatches(store, item)).sku, quantity: item.quantity });
  }
  return basket;
}

/** The strongest identifier that both sides state decides. */
function isSameProduct(item: MandateItem, product: ListedProduct): boolean {
  if (item.gtin && product.gtin) return bareGtin(item.gtin) === bareGtin(product.gtin);
  if (item.brand && product.brand && !sameName(item.brand, product.brand)) return false;
  if (item.mpn && product.mpn) return sameName(item.mpn, product.mpn);
  return item.sku === product.sku;
}

async function findMatches(store: StoreClient, item: MandateItem): Promise<ListedProduct[]> {
  for (const query of queriesFor(item)) {
    const matches: ListedProduct[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const page = await store.listProducts({ query, cursor, limit: 100 });
      matches.push(...page.products.filter((product) => isSameProduct(item, product)));
      cursor = page.next_cursor;
      if (!cursor) break;
    }
    if (matches.length > 0) return matches;
  }
  return [];
}

function choose(item: MandateItem, matches: readonly ListedProduct[]): ListedProduct {
  const name = itemName(item);
  if (matches.length === 0) throw new DeclinedError("not_sold", `The store does not sell ${name}.`);
  const byGtin = matches.filter(({ gtin }) => item.gtin && gtin);
  const bySku = matches.filter(({ sku }) => sku === item.sku);
  const surest = [byGtin, bySku].find((found) => found.length > 0) ?? matches;
  // Two makers can use one part number, and one maker can use it for every size. So only a GTIN
  // shows that two SKUs are the same product.
  const products = new Set(surest.map(({ gtin, sku }) => (gtin ? bareGtin(gtin) : `SKU ${sku}`)));
  if (products.size > 1) {
    throw new DeclinedError("ambiguous", `Several products are ${name}. Give its GTIN or SKU too.`);
  }
  const [cheapest] = surest
    .filter((product) => product.available)
    .sort((a, b) => Number(a.list_price) - Number(b.list_price));
  if (!cheapest) throw new DeclinedError("not_sold", `The store is out of ${name}.`);
  return cheapest;
}

function queriesFor({ gtin, mpn, sku }: MandateItem): Set<string> {
  const forms = gtin ? gtinForms(gtin) : [];
  return new Set([...forms, mpn, sku].filter((query) => query !== undefined));
}

function sameName(a: string, b: string): boolean {
  return a.trim().toLowerCase() === b.trim().toLowerCase();
}
