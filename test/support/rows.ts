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
