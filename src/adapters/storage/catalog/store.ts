// The stored catalog: lookup by SKU. Search is in search.ts, and imports are in import.ts.

import { and } from "drizzle-orm";
import type { CatalogStore } from "../../../core/catalog/catalog-store.js";
import { type Database, inJson, query, withoutReserve } from "../database.js";
import { catalogImports } from "./import.js";
import { isServed, isStorable, productOf } from "./rows.js";
import { searchProducts } from "./search.js";

/** Amounts are minor units of `currency`, so the store serves only what was imported in it. */
export function catalogStore(database: Database, currency = ""): CatalogStore {
  return {
    async get(wanted) {
      const skus = JSON.stringify(wanted.filter(isStorable));
      return (await database.read(() => selectBySku({ skus, currency }))).map(productOf);
    },
    search: (search) => database.read(() => searchProducts(search, currency)),
    async isStale(now) {
      const staleAt = (await database.read(selectStaleAt))[0]?.staleAt;
      return typeof staleAt === "number" && now > staleAt;
    },
    ...catalogImports(withoutReserve(database), currency),
  };
}

const selectBySku = query(({ db, t, dialect }) =>
  db
    .select({ body: t.products.body })
    .from(t.products)
    .where(and(inJson(dialect, t.products.sku, "skus"), isServed(t))),
);

const selectStaleAt = query(({ db, t }) =>
  db.select({ staleAt: t.catalogState.staleAt }).from(t.catalogState),
);
