import { and } from "drizzle-orm";
import type { Product } from "../../../core/catalog/catalog.js";
import {
  batchTooLarge,
  type CatalogStore,
  MAX_BATCH,
} from "../../../core/catalog/catalog-store.js";
import { type Refusal, refuse } from "../../../protocol/problems.js";
import { type Database, inJson, query } from "../database.js";
import { activateImport } from "./activate.js";
import { isStorable, productOf, served } from "./rows.js";
import { searchProducts } from "./search.js";
import { stageBatch } from "./stage.js";
import { beginImport, type ImportKey, readState, repeated, writeFailure } from "./state.js";

const selectProducts = query((builder) => {
  const { products } = builder.t;
  return builder.db
    .select({ body: products.body })
    .from(products)
    .where(and(inJson(builder, products.sku, "skus"), served(builder)));
});

const selectStaleAt = query(({ db, t }) =>
  db.select({ staleAt: t.catalogState.staleAt }).from(t.catalogState),
);

/** Amounts are minor units of `currency`, so the store serves only what was imported in it. */
export function catalogStore(database: Database, currency = ""): CatalogStore {
  function keyOf(importId: string): ImportKey {
    return { version: /^[1-9]\d{0,14}$/.test(importId) ? Number(importId) : -1, currency };
  }

  return {
    async get(wanted) {
      const skus = JSON.stringify(wanted.filter(isStorable));
      return (await database.read(() => selectProducts({ skus, currency }))).map(productOf);
    },
    search: (search) => database.read(() => searchProducts(search, currency)),
    async isStale(now) {
      const staleAt = (await database.read(selectStaleAt))[0]?.staleAt;
      return typeof staleAt === "number" && now > staleAt;
    },
    begin: async (source) => String(await database.write(() => beginImport(source, currency))),
    stage: async (importId, batch, products) =>
      faultOf(products) ?? database.write(() => stageBatch(keyOf(importId), batch, products)),
    activate: (importId, activation) => activateImport(database, keyOf(importId), activation),
    recordFailure: (failure) => database.write(() => writeFailure(failure)),
    async status() {
      const state = await database.read(readState);
      return {
        ...(state?.summary && state.currency === currency && { last: JSON.parse(state.summary) }),
        ...(state?.failure && { failed: JSON.parse(state.failure) }),
      };
    },
  };
}

function faultOf(products: readonly Product[]): Refusal | undefined {
  if (products.length > MAX_BATCH) return batchTooLarge();
  const seen = new Set<string>();
  for (const { sku } of products) {
    if (!sku || !isStorable(sku)) {
      return refuse("invalid_message", `${JSON.stringify(sku)} cannot be a SKU.`);
    }
    if (seen.has(sku)) return repeated(sku);
    seen.add(sku);
  }
  return undefined;
}
