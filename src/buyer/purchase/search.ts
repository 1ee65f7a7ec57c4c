// Looks for products in many stores at once.
import { SECOND } from "../../lib/time.js";
import type { ListedProduct } from "../../protocol/discovery.js";
import type { StepFailure } from "./errors.js";
import { askStore } from "./negotiation.js";
import { MAX_STORES, type Purchase } from "./purchase.js";
import { parseAddress, searchListings } from "./stores.js";

const TIME_LIMIT_MS = 8 * SECOND;
const PER_STORE = 10;

export interface FoundProduct {
  readonly store: string;
  /** As the store wrote it. */
  readonly product: ListedProduct;
}

export interface ProductSearch {
  /** Each store's best match, then each one's second best, and so on. */
  readonly found: FoundProduct[];
  /** The stores that answered. */
  readonly searched: string[];
  readonly failed: { readonly store: string; readonly failure: StepFailure }[];
}

/** Searches these stores, which the purchase then knows, or else those that it knows already. */
export async function searchProducts(
  purchase: Purchase,
  query: string,
  named?: readonly string[],
): Promise<ProductSearch> {
  const stores = named?.map(parseAddress) ?? likeliestStores(purchase, query);
  const distinct = [...new Set(stores)].slice(0, MAX_STORES);
  const answers = await Promise.all(distinct.map((store) => searchStore(purchase, store, query)));
  const searched = answers.filter(({ failure }) => !failure).map(({ store }) => store);
  for (const store of searched) purchase.addStore(store);
  const ranked = answers.flatMap(({ store, products }) =>
    products.map((product, rank) => ({ store, product, rank })),
  );
  return {
    found: ranked.sort((a, b) => a.rank - b.rank).map(({ store, product }) => ({ store, product })),
    searched,
    failed: answers.flatMap(({ store, failure }) => (failure ? [{ store, failure }] : [])),
  };
}

/** A store's description need not name all that it sells, so it only decides who is asked first. */
function likeliestStores({ listings }: Purchase, query: string): string[] {
  return [...searchListings(listings, query), ...listings].map(({ store }) => store);
}

async function searchStore(
  purchase: Purchase,
  store: string,
  query: string,
): Promise<{ store: string; products: ListedProduct[]; failure?: StepFailure }> {
  const page = await askStore(store, purchase.context, TIME_LIMIT_MS, (client) =>
    client.listProducts({ query, limit: PER_STORE }),
  );
  return "failure" in page
    ? { store, products: [], failure: page.failure }
    : { store, products: page.answer.products.slice(0, PER_STORE) };
}
