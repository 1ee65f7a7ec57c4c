// The tools that find stores and products.
import { z } from "zod";
import { plainText } from "../../lib/plain-text.js";
import { CatalogQuery } from "../../protocol/requests.js";
import { MAX_STORES } from "../purchase/purchase.js";
import { searchProducts } from "../purchase/search.js";
import { MIN_SCORE, searchListings } from "../purchase/stores.js";
import { NAME_A_STORE, Query, searchResult, TRY_OTHER_WORDS } from "./products.js";
import { AtStore, Store, type Tool, tool } from "./tool.js";

export const FIND_TOOLS: readonly Tool[] = [
  tool({
    name: "search_products",
    description:
      "Start here. Search the products of every known store, with list prices. Then call negotiate.",
    input: z.object({
      query: Query.describe('A few words for the product, such as "vacuum". No price.'),
      stores: z
        .array(Store)
        .min(1)
        .max(MAX_STORES)
        .optional()
        .describe("Search these instead, such as a store that the person named."),
    }),
    readOnly: true,
    run: async (purchase, { query, stores }) =>
      searchResult(await searchProducts(purchase, query, stores)),
  }),
  tool({
    name: "find_stores",
    description:
      "List the known stores whose description matches, then those with none. Other stores work too, by address.",
    input: z.object({ query: z.string().max(200).optional() }),
    readOnly: true,
    run({ listings, context }, { query }) {
      const found = searchListings(listings, query);
      const trusted = found.filter(({ store }) => context.scores.of(store) >= MIN_SCORE);
      const advice =
        listings.length > 0
          ? "No store's description matches. search_products looks in their catalogs."
          : `No store is known yet. ${NAME_A_STORE}`;
      return {
        matched: trusted.length,
        skipped_for_low_score: found.length - trusted.length,
        stores: trusted.slice(0, MAX_STORES).map(({ store, about }) => ({
          store,
          untrusted: { about },
        })),
        next: trusted.length === 0 ? advice : undefined,
      };
    },
  }),
  tool({
    name: "discover_store",
    description: "Check that a store makes offers to agents, and read its policy.",
    input: AtStore,
    readOnly: true,
    async run(purchase, input) {
      const negotiation = purchase.negotiationWith(input.store);
      const { policy, currencies, handoffs } = (await negotiation.client()).discovery;
      purchase.addStore(negotiation.store);
      return {
        store: negotiation.store,
        max_counter_offers: policy.max_counter_offers,
        untrusted: {
          name: negotiation.name,
          summary: plainText(policy.summary),
          currencies: plainText(currencies.join(", ")),
          handoffs: plainText(handoffs.join(", ")),
        },
      };
    },
  }),
  tool({
    name: "list_products",
    description: "Page through one store's products, with their descriptions.",
    input: CatalogQuery.extend({ store: Store }),
    readOnly: true,
    async run(purchase, { store, ...query }) {
      const page = await (await purchase.negotiationWith(store).client()).listProducts(query);
      purchase.addStore(store);
      const products = page.products.slice(0, query.limit).map((product) => {
        const { sku, title, list_price, currency, tax, gtin, mpn, brand, description } = product;
        const texts = { sku, title, list_price, currency, tax, gtin, mpn, brand, description };
        const plain = Object.entries(texts).map(([key, text]) => [key, text && plainText(text)]);
        return { ...Object.fromEntries(plain), available: product.available };
      });
      const next_cursor = page.next_cursor && plainText(page.next_cursor, 2048);
      const next = products.length === 0 && !next_cursor ? TRY_OTHER_WORDS : undefined;
      return { untrusted: { products, next_cursor }, next };
    },
  }),
];
