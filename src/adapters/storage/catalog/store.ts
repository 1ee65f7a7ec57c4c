// The stored catalog: lookup by SKU. Search is in search.ts, and imports are in import.ts.

import type { CatalogStore } from "../../../core/catalog/catalog-store.js";
import type { CatalogGuard } from "../../../core/changes/catalog-guard.js";
import { type Database, query, withoutReserve } from "../database.js";
import { catalogImports } from "./import.js";
import { isStorable } from "./rows.js";
import { searchProducts } from "./search.js";
import { pageInStock, productsInStock } from "./stock.js";

/**
 * Amounts are minor units of `currency`, so the store serves only what was imported in it.
 * Without a guard, an import holds nothing.
 */
export function catalogStore(
  database: Database,
  currency = "",
  guard?: CatalogGuard,
): CatalogStore {
  return {
    get: (skus) => database.read(() => productsInStock(skus.filter(isStorable), currency)),
    search: (search) =>
      database.read(() => pageInStock(searchProducts(search, currency), currency)),
    async isStale(now) {
      const staleAt = (await database.read(selectStaleAt))[0]?.staleAt;
      return typeof staleAt === "number" && now > staleAt;
    },
    ...catalogImports(withoutReserve(database), currency, guard),
  };
}

const selectStaleAt = query(({ db, t }) =>
  db.select({ staleAt: t.catalogState.staleAt }).from(t.catalogState),
);
