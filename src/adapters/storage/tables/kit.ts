import type {
  index,
  primaryKey,
  SQLiteIntegerBuilderInitial,
  SQLiteTextBuilderInitial,
  sqliteTable,
} from "drizzle-orm/sqlite-core";

/**
 * The few builders that our tables need. Each dialect supplies its own, so that a table is defined
 * once. The types are SQLite's; PostgreSQL's builders have the same shape.
 */
export interface TableKit {
  readonly table: typeof sqliteTable;
  /** Sorts by code point. */
  readonly text: () => SQLiteTextBuilderInitial<"", [string, ...string[]], undefined>;
  /** Holds any safe integer. */
  readonly integer: () => SQLiteIntegerBuilderInitial<"">;
  readonly index: typeof index;
  readonly primaryKey: typeof primaryKey;
}
