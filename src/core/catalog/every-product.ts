// Reads a whole catalog, or many of its products, while offers go on being served.

import { chunks } from "../../lib/chunks.js";
import { SECOND } from "../../lib/time.js";
import { sleep, withTimeout } from "../../lib/timeout.js";
import { LIMITS } from "../../protocol/constants.js";
import { type Catalog, FILE_LIMITS, type Product } from "./catalog.js";

/** An offer waits for a page at each of its steps, so pages are short. */
const PAGE = 200;
// These two end the reading of a shop's own lookup that hangs, or whose pages never end.
const PAGE_TIMEOUT_MS = 20 * SECOND;
const MAX_PAGES = (10 * FILE_LIMITS.rows) / PAGE;

export async function* everyProduct(catalog: Catalog): AsyncGenerator<Product> {
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await withTimeout(PAGE_TIMEOUT_MS, () => catalog.search({ cursor, limit: PAGE }));
    yield* page.products;
    cursor = page.nextCursor;
    if (cursor === undefined) return;
    // SQLite answers without a pause, and requests must be served meanwhile.
    await sleep(0);
  }
}

/** Those of the SKUs that the catalog has. A shop's own lookup is asked for a basket's worth at a time. */
export async function productsBySku(
  catalog: Catalog,
  skus: readonly string[],
): Promise<Map<string, Product>> {
  const products = new Map<string, Product>();
  for (const batch of chunks([...new Set(skus)], LIMITS.lines))
    for (const product of await catalog.get(batch)) products.set(product.sku, product);
  return products;
}
