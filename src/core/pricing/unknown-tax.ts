// Tells the merchant of costs that cannot be compared with prices, because the tax is not stated.

import type { StoreConfig } from "../../config/store.js";
import { missingTaxSetting } from "../../config/tax.js";
import { SetupError } from "../../lib/errors.js";
import { LIMITS } from "../../protocol/constants.js";
import type { Catalog, Product } from "../catalog/catalog.js";
import type { CatalogStore } from "../catalog/catalog-store.js";

/** Refuses a catalog file with such costs. `source` is its name. */
export function requireTaxBasis(
  store: StoreConfig,
  products: readonly Product[],
  source: string,
): void {
  const missing = missingTaxSetting(store);
  if (missing && products.some(({ cost }) => cost)) {
    throw new SetupError(`${source}: has costs, so the configuration needs ${missing}.`);
  }
}

/** For costs that come by the API, a sync or the shop's own lookup. */
export async function unknownTaxWarnings(
  store: StoreConfig,
  { catalog, catalogStore }: { readonly catalog: Catalog; readonly catalogStore: CatalogStore },
): Promise<string[]> {
  const missing = missingTaxSetting(store);
  if (!missing) return [];
  const { last } = await catalogStore.status();
  // Nothing is known of a shop's own lookup, and a sender need not say whether it sent costs.
  const mayHaveCosts =
    !last ||
    last.limits?.includes("cost") ||
    (await catalog.search({ limit: LIMITS.pageSize })).products.some(({ cost }) => cost);
  return mayHaveCosts
    ? [`Products that have a cost get no discount. The configuration needs ${missing}.`]
    : [];
}
