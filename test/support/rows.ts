import { sql } from "drizzle-orm";
import { type Database, query } from "../../src/adapters/storage/database.js";
import { tables } from "../../src/adapters/storage/sqlite/runner.js";

/** Every row of every table, to show that something stored nothing. */
export function allRows(database: Database) {
  return database.read(function* () {
    const rows: Record<string, unknown[]> = {};
    for (const name of Object.keys(tables) as (keyof typeof tables)[]) {
      rows[name] = yield* query(({ db, t }) => db.select().from(t[name]))();
    }
    return rows;
  });
}

const selectSize = query(({ db }) =>
  db
    .select({ bytes: sql<number>`(page_count - freelist_count) * page_size` })
    .from(sql`pragma_page_count(), pragma_freelist_count(), pragma_page_size()`),
);

/** The bytes of a SQLite database's pages that are in use. */
export async function diskUsed(database: Database) {
  return (await database.read(() => selectSize()))[0]?.bytes ?? 0;
}
