// What health says about the store's other currencies.

import { currencyWarnings } from "../../core/pricing/currency-warnings.js";
import { LIMITS } from "../../protocol/constants.js";
import type { MerchantServices } from "./state.js";

/** It reads one page of the catalog, which is enough to show a wrong rate. `check` reads it all. */
export async function currencyHealth(services: MerchantServices): Promise<string[]> {
  const { config, catalog, currencies, storeSecret, now } = services;
  if (currencies.size === 0) return [];
  const { products, nextCursor } = await catalog.search({ limit: LIMITS.pageSize });
  return currencyWarnings(config, {
    products,
    isWholeCatalog: nextCursor === undefined,
    secret: storeSecret,
    now: now(),
    isCharged: (currency) => !!currencies.get(currency)?.checkouts.length,
  });
}
