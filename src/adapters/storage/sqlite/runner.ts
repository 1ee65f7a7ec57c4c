// What better-sqlite3 and a Durable Object's SQLite have in common: both are synchronous.

import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { QueryContext, Statement, Work } from "../database.js";
import { defineTables, type Tables } from "../tables.js";

export const tables: Tables = defineTables({
  table: sqliteTable,
  text,
  integer,
  index,
  primaryKey,
});

interface PreparedQuery {
  execute(params: object): { sync(): unknown };
}

/** Returns a function that runs work to its end. It prepares each statement on first use. */
export function createRunner(db: QueryContext["db"]): <T>(work: Work<T>) => T {
  const cache = new Map<Statement, PreparedQuery>();

  function prepared(statement: Statement): PreparedQuery {
    let query = cache.get(statement);
    if (!query) {
      query = statement({ db, t: tables, dialect: "sqlite" }).prepare() as PreparedQuery;
      cache.set(statement, query);
    }
    return query;
  }

  return (work) => {
    let step = work.next();
    while (!step.done) {
      const { statement, params } = step.value;
      step = work.next(prepared(statement).execute(params).sync());
    }
    return step.value;
  };
}
