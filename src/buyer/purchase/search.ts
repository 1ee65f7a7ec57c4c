// Looks for products in many stores at once.
import { SECOND } from "../../lib/time.js";
import type { ListedProduct } from "../../protocol/discovery.js";
import { describeFailure, type StepFailure } from "./errors.js";
import { Negotiation } from "./negotiation.js";
import { MAX_STORES, type Purchase, parseAddress } from "./purchase.js";
import { searchListings } from "./stores.js";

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
  // Apart from the purchase's own negotiation, so that a slow search cannot end a call there.
  const visit = new Negotiation(store, purchase.context);
  let products: ListedProduct[] = [];
  let failure: StepFailure | undefined;
  await visit.tryWithin(TIME_LIMIT_MS, async () => {
    try {
      const page = await (await visit.client()).listProducts({ query, limit: PER_STORE });
      products = page.products.slice(0, PER_STORE);
    } catch (error) {
      failure = describeFailure(error);
    }
  });
  return { store, products, failure };
}
