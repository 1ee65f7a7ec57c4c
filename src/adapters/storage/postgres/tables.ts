import { bigint, customType, index, pgTable, primaryKey } from "drizzle-orm/pg-core";
import { defineTables, type Tables } from "../tables/all.js";
import type { TableKit } from "../tables/kit.js";

const kit = {
  table: pgTable,
  // Ids and cursors rely on SQLite's order, whatever locale the database was made with.
  text: customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' }),
  integer: () => bigint({ mode: "number" }),
  index,
  primaryKey,
} satisfies Record<keyof TableKit, unknown>;

export const tables: Tables = defineTables(kit as unknown as TableKit);
