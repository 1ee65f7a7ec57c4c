import type { Builder, Statement, Work } from "../database.js";
import { tables } from "./tables.js";

interface Prepared {
  execute(params: object): { sync(): unknown };
}

export type Runner = <T>(work: Work<T>) => T;

/** Runs work to its end on a synchronous SQLite: better-sqlite3, or a Durable Object's. */
export function sqliteRunner(db: Builder["db"]): Runner {
  const builder: Builder = { db, t: tables, dialect: "sqlite" };
  const cache = new Map<Statement, Prepared>();

  function prepare(statement: Statement): Prepared {
    let prepared = cache.get(statement);
    if (!prepared) {
      prepared = statement.build(builder).prepare() as Prepared;
      if (statement.reused) cache.set(statement, prepared);
    }
    return prepared;
  }

  return (work) => {
    let step = work.next();
    while (!step.done) {
      step = work.next(prepare(step.value.statement).execute(step.value.params).sync());
    }
    return step.value;
  };
}
