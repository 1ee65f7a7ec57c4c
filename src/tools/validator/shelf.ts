import { CatalogPage, type ListedProduct } from "../../protocol/discovery.js";
import type { Minor } from "../../protocol/money.js";
import type { Reply } from "./exchange.js";
import { minorOf } from "./values.js";

const MAX_PAGES = 5;
/** Below this a price has too few steps for the cases' bids to differ. */
const LEAST_PRICE: Minor = 100;

/** What only the merchant knows about a product, in minor units. */
export interface Secret {
  readonly floor?: Minor;
  readonly cost?: Minor;
}

export type Secrets = ReadonlyMap<string, Secret>;

/** The first pages of the catalog, or of a search in it. A page that is not valid ends them. */
export async function readShelf(
  list: (message: Record<string, unknown>) => Promise<Reply>,
  query?: string,
): Promise<ListedProduct[]> {
  const products: ListedProduct[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const { body } = await list({ ...(query && { query }), ...(cursor && { cursor }) });
    const page = CatalogPage.safeParse(body).data;
    products.push(...(page?.products ?? []));
    cursor = page?.next_cursor;
    if (!cursor) break;
  }
  return products;
}

/** The products worth asking about, those with a floor under their list price first. */
export function candidates(
  shelf: readonly ListedProduct[],
  currency: string,
  secrets: Secrets,
): ListedProduct[] {
  const price = (product: ListedProduct): Minor => minorOf(product.list_price, currency) ?? 0;
  const hasRoom = (product: ListedProduct): number =>
    Number((secrets.get(product.sku)?.floor ?? Number.POSITIVE_INFINITY) < price(product));
  return [...new Map(shelf.map((product) => [product.sku, product])).values()]
    .filter((each) => each.available && each.currency === currency && price(each) >= LEAST_PRICE)
    .sort((a, b) => hasRoom(b) - hasRoom(a));
}
