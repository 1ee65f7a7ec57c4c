import { drizzle } from "drizzle-orm/durable-sqlite";
import { CREATE_VERSIONS, type Database, READ_VERSION, upgrade } from "../database.js";
import type { DurableSql } from "./durable-sql.js";
import { migrations } from "./migrations.generated.js";
import { sqliteRunner, tables } from "./runner.js";

interface Prepared {
  execute(params: object): { sync(): unknown };
}

/**
 * Migrates a Durable Object's SQLite. A write need not wait for the disk, because the runtime holds
 * back every answer and outside call until it is there.
 */
export function openDurable(storage: DurableSql): Database {
  const { sql } = storage;
  storage.transactionSync(() => {
    sql.exec(CREATE_VERSIONS);
    const version = Number(sql.exec(READ_VERSION).one().version);
    for (const statement of upgrade(migrations, version)) sql.exec(statement);
  });
  const db = drizzle(storage, { casing: "snake_case" });
  const run = sqliteRunner(({ build }) => {
    const prepared = build({ db, t: tables, dialect: "sqlite" }).prepare() as Prepared;
    return (params) => prepared.execute(params).sync();
  });
  return {
    read: async (work) => run(work()),
    write: async (work) => storage.transactionSync(() => run(work())),
    close: async () => undefined,
  };
}
