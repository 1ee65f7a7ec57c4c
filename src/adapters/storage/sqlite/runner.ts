import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Statement, Work } from "../database.js";
import { defineTables, type Tables } from "../tables.js";

export const tables: Tables = defineTables({
  table: sqliteTable,
  text,
  integer,
  index,
  primaryKey,
});

export type Runner = <T>(work: Work<T>) => T;

/** A prepared statement: parameters in, rows out. */
export type Execute = (params: object) => unknown;

/** Runs work to its end on a synchronous SQLite: better-sqlite3, or a Durable Object's. */
export function sqliteRunner(prepare: (statement: Statement) => Execute): Runner {
  const cache = new Map<Statement, Execute>();

  function prepared(statement: Statement): Execute {
    let execute = cache.get(statement);
    if (!execute) {
      execute = prepare(statement);
      if (statement.reused) cache.set(statement, execute);
    }
    return execute;
  }

  return (work) => {
    let step = work.next();
    while (!step.done) step = work.next(prepared(step.value.statement)(step.value.params));
    return step.value;
  };
}
