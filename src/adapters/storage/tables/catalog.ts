import { sql } from "drizzle-orm";
import type { TableKit } from "./kit.js";

export function catalogTables({ table, text, integer, index, primaryKey }: TableKit) {
  return {
    /** One row. Imports are numbered, and changing `active` switches the whole catalog. */
    catalogState: table("catalog_state", {
      id: integer().primaryKey(),
      active: integer().notNull(),
      currency: text(),
      staleAt: integer(),
      summary: text(),
      failure: text(),
      /** The latest import to begin. It is unfinished while it is above `active`. */
      pending: integer().notNull(),
      pendingSource: text().notNull(),
      pendingCurrency: text().notNull(),
      /** Counts its batches, so that activation notices one that arrives meanwhile. */
      revision: integer().notNull(),
    }),
    /** The SKUs of the unfinished import, a batch to a row, so an unchanged product costs no write. */
    catalogBatches: table("catalog_batches", {
      batch: integer().primaryKey(),
      skus: text().notNull(),
    }),
    /** A row is served from import `since` up to, but not including, import `until`. */
    products: table(
      "products",
      {
        sku: text().notNull(),
        since: integer().notNull(),
        until: integer(),
        gtin: text(),
        mpn: text(),
        words: text().notNull(),
        body: text().notNull(),
      },
      (t) => [
        primaryKey({ columns: [t.sku, t.since] }),
        index("products_gtin").on(t.gtin).where(sql`gtin is not null`),
        index("products_mpn").on(t.mpn).where(sql`mpn is not null`),
      ],
    ),
  };
}
