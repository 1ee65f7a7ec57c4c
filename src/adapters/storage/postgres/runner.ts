import { DrizzleQueryError } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import type { PoolClient } from "pg";
import type { Builder, Statement, Step, Work } from "../database.js";
import { tables } from "./tables.js";

interface Prepared {
  execute(params: object): Promise<unknown>;
}

export type Runner = <T>(work: Work<T>) => Promise<T>;

/** Runs work on one connection, which keeps the statements that it has prepared. */
export function postgresRunner(client: PoolClient): Runner {
  const db = drizzle({ client, casing: "snake_case" }) as unknown as Builder["db"];
  const builder: Builder = { db, t: tables, dialect: "postgres" };
  const cache = new Map<Statement, Prepared>();

  function prepare(statement: Statement): Prepared {
    let prepared = cache.get(statement);
    if (!prepared) {
      const query = statement.build(builder) as { prepare(name?: string): unknown };
      prepared = query.prepare(statement.reused ? `s${cache.size}` : undefined) as Prepared;
      if (statement.reused) cache.set(statement, prepared);
    }
    return prepared;
  }

  async function execute({ statement, params }: Step): Promise<unknown> {
    try {
      return await prepare(statement).execute(withoutNul(params));
    } catch (error) {
      // Drizzle's wrapper quotes the parameters, and so would put codes and floors in the log.
      throw error instanceof DrizzleQueryError ? error.cause : error;
    }
  }

  return async (work) => {
    let step = work.next();
    while (!step.done) step = work.next(await execute(step.value));
    return step.value;
  };
}

/** PostgreSQL refuses NUL, even as a value to look for. It becomes what a lone surrogate becomes. */
function withoutNul(params: object): object {
  let clean = params;
  for (const [name, value] of Object.entries(params)) {
    if (typeof value !== "string" || !value.includes("\0")) continue;
    clean = { ...clean, [name]: value.replaceAll("\0", "\uFFFD") };
  }
  return clean;
}
