import type BetterSqlite3 from "better-sqlite3";
import type { Database } from "../database.js";
import { CREATE_VERSIONS, READ_VERSION, upgrade } from "../migrate.js";
import { checkpoints } from "./checkpoints.js";
import { loadDriver } from "./driver.js";
import { groupCommit } from "./group-commit.js";
import { groupRead } from "./group-read.js";
import { migrations } from "./migrations.generated.js";
import { preparer } from "./prepare.js";
import { sqliteRunner } from "./runner.js";

const OPENING_LOCK_WAIT_MS = 10_000;
/** This wait blocks the whole process. Writes wait longer, without blocking, in `groupCommit`. */
const LOCK_WAIT_MS = 2;
/** After a burst, the write-ahead log is cut back to this. */
const LOG_BYTES = 64 * 1024 * 1024;

/** Opens a database file, or `:memory:`, and migrates it. */
export function openSqlite(file: string): Database {
  const connection = new (loadDriver())(file, { timeout: OPENING_LOCK_WAIT_MS });
  try {
    connection.pragma("journal_mode = WAL");
    // A reopened WAL database falls back to NORMAL, which can lose an answer that was sent.
    connection.pragma("synchronous = FULL");
    connection.pragma(`journal_size_limit = ${LOG_BYTES}`);
    connection.pragma("temp_store = MEMORY");
    migrate(connection);
    connection.pragma(`busy_timeout = ${LOCK_WAIT_MS}`);
  } catch (error) {
    connection.close();
    throw error;
  }
  const run = sqliteRunner(preparer(connection));
  const reads = groupRead(connection);
  const commits = groupCommit(connection, reads.count);
  const copier = checkpoints(connection);
  return {
    read: (work) => reads.add(() => run(work())),
    write(work) {
      copier.noteWrite();
      return commits.add(() => run(work()));
    },
    async close() {
      await copier.stop();
      reads.flush();
      commits.flush();
      connection.close();
    },
  };
}

function migrate(connection: BetterSqlite3.Database): void {
  connection
    .transaction(() => {
      connection.exec(CREATE_VERSIONS);
      const version = connection.prepare(READ_VERSION).pluck().get() as number;
      for (const statement of upgrade(migrations, version)) connection.exec(statement);
    })
    .immediate();
}
