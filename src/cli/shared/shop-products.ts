// Reads the products straight from the shop, so that their prices can be seen before any is offered.

import {
  type CatalogSource,
  named,
  TakenNames,
} from "../../adapters/platforms/common/catalog-source.js";
import { MAX_VARIANTS } from "../../adapters/platforms/common/catalog-sync.js";
import type { Product } from "../../core/catalog/catalog.js";
import { errorText } from "../../lib/errors.js";
import { MINUTE } from "../../lib/time.js";
import { withTimeout } from "../../lib/timeout.js";

const PAGE_TIMEOUT_MS = MINUTE;

/** What a sync would store. A failure is only a note, because the other checks may explain it. */
export async function readShopProducts(
  source: CatalogSource,
): Promise<{ products: Product[]; notes: string[] }> {
  console.error(`Reading the products from ${source.title}.`);
  const taken = new TakenNames();
  const products: Product[] = [];
  let cursor: string | null = null;
  try {
    do {
      const page = await withTimeout(PAGE_TIMEOUT_MS, (signal) => source.readPage(cursor, signal));
      products.push(...page.variants.flatMap((variant) => named(variant, taken.claim) ?? []));
      if (taken.size > MAX_VARIANTS) throw new Error(`It has more than ${MAX_VARIANTS} variants.`);
      cursor = page.next ?? null;
    } while (cursor !== null);
    return { products, notes: [] };
  } catch (error) {
    const note = `The products could not be read from ${source.title}: ${errorText(error)}`;
    return { products: [], notes: [note] };
  }
}
