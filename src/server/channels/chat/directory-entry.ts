import { z } from "zod";

const MAX_SAMPLES = 6;

/** What an entry needs of a descriptor. */
export const Described = z.object({
  negotiate_protocol: z.literal("negotiate.v1"),
  store: z.object({ name: z.string(), tagline: z.string(), city: z.string().optional() }),
  products: z.array(z.object({ name: z.string() })),
});

export type Described = z.infer<typeof Described>;

/** A store's entry for the registry.json of a negotiate.v1 directory. */
export function directoryEntry(
  { store, products }: Described,
  listing: { readonly domain: string; readonly categories: string[]; readonly added: string },
): object {
  return {
    name: store.name,
    domain: listing.domain,
    tagline: store.tagline,
    city: store.city,
    categories: listing.categories,
    products_count: products.length,
    sample_products: [...new Set(products.map(({ name }) => name))].slice(0, MAX_SAMPLES),
    added: listing.added,
  };
}
