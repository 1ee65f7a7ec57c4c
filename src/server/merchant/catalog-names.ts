// The tags and brands of a whole catalog, for the policy's picker.

import type { Catalog, Product } from "../../core/catalog/catalog.js";
import { everyProduct } from "../../core/catalog/every-product.js";
import { type Instant, MINUTE } from "../../lib/time.js";

/** A shop's own lookup, and a platform's single updates, change without an import. */
const KEPT_FOR = 5 * MINUTE;
const MAX_NAMES_OF_A_KIND = 100_000;

/** The commonest first. */
export type Names = Readonly<Record<"tags" | "brands", readonly string[]>>;

/** Keeps its answer, so that a search in the picker does not read the catalog again. */
export class CatalogNames {
  #kept: { names: Names; at: Instant; importedAt?: Instant } | undefined;

  async read(catalog: Catalog, importedAt: Instant | undefined, now: Instant): Promise<Names> {
    if (!this.#kept || this.#kept.importedAt !== importedAt || now - this.#kept.at > KEPT_FOR)
      this.#kept = { names: await namesOf(everyProduct(catalog)), at: now, importedAt };
    return this.#kept.names;
  }
}

export async function namesOf(
  products: AsyncIterable<Product> | Iterable<Product>,
): Promise<Names> {
  const [tags, brands] = [new Map<string, number>(), new Map<string, number>()];
  for await (const product of products) {
    for (const tag of product.tags ?? []) count(tags, tag);
    if (product.brand) count(brands, product.brand);
  }
  return { tags: commonest(tags), brands: commonest(brands) };
}

function count(counts: Map<string, number>, name: string): void {
  const seen = counts.get(name) ?? 0;
  if (seen > 0 || counts.size < MAX_NAMES_OF_A_KIND) counts.set(name, seen + 1);
}

function commonest(counts: ReadonlyMap<string, number>): string[] {
  return [...counts].sort(([a, x], [b, y]) => y - x || (a < b ? -1 : 1)).map(([name]) => name);
}
