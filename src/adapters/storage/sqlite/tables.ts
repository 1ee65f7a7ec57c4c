import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { defineTables, type Tables } from "../tables/all.js";

export const tables: Tables = defineTables({
  table: sqliteTable,
  text,
  integer,
  index,
  primaryKey,
});
