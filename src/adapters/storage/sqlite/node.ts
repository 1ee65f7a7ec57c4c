import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type BetterSqlite3 from "better-sqlite3";
import { errorText, SetupError } from "../../../lib/errors.js";
import { CREATE_VERSIONS, type Database, READ_VERSION, upgrade } from "../database.js";
import { groupCommit, groupRead } from "./batching.js";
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

const require = createRequire(import.meta.url);

/** Version 13 needs N-API 10 and crashes Node 20; version 12 aborts on Node 24. So there are two. */
export function driverPath(): string {
  const isNew = Number(process.versions.napi) >= 10;
  return require.resolve(isNew ? "better-sqlite3" : "better-sqlite3-node20");
}

export function loadDriver(): typeof BetterSqlite3 {
  try {
    const Driver: typeof BetterSqlite3 = require(driverPath());
    // The native part loads only when a database is opened.
    new Driver(":memory:").close();
    return Driver;
  } catch (error) {
    throw new SetupError(
      `SQLite could not be loaded (${errorText(error).split(/\n| Tried:/)[0]}). Use Node 22 or later, or ` +
        "install python3, make and a C++ compiler and then install this package again.",
    );
  }
}

/** A quiet store is not worth a thread. */
const WRITES_BEFORE_THREAD = 1000;
const EVERY_MS = 50;
/** The log restarts only once all of it is copied, so at this size the writer copies what is left. */
const LOG_PAGES = 8000;

// Text, so that it needs no file of its own beside whichever build is running.
const THREAD = `
const { parentPort, workerData } = require("node:worker_threads");
const connection = new (require(workerData.driver))(workerData.file, { fileMustExist: true });
connection.pragma("synchronous = FULL");
parentPort.on("message", (isLast) => {
  if (isLast) {
    connection.close();
    parentPort.close();
  } else {
    connection.pragma("wal_checkpoint(PASSIVE)");
    parentPort.postMessage(null);
  }
});`;

export interface Checkpoints {
  noteWrite(): void;
  stop(): Promise<void>;
}

/**
 * Copies the write-ahead log into the database on another thread, so that requests need not wait for
 * it. No answer depends on this: a commit is on disk in the log, and if the thread fails SQLite copies
 * the log itself.
 */
export function checkpoints(connection: BetterSqlite3.Database): Checkpoints {
  let writes = 0;
  let dueAt = 0;
  let thread: Worker | undefined;
  let ended: Promise<unknown> | undefined;

  function start(): void {
    const workerData = { driver: driverPath(), file: connection.name };
    const worker = new Worker(THREAD, { eval: true, execArgv: [], workerData });
    ended = new Promise((resolve) => worker.on("error", () => {}).once("exit", resolve));
    worker.on("message", () => {
      dueAt = performance.now() + EVERY_MS;
    });
    worker.unref();
    thread = worker;
    connection.pragma(`wal_autocheckpoint = ${LOG_PAGES}`);
  }

  return {
    noteWrite() {
      if (++writes === WRITES_BEFORE_THREAD && !connection.memory) start();
      if (!thread || performance.now() < dueAt) return;
      dueAt = Number.POSITIVE_INFINITY;
      thread.postMessage(false);
    },
    async stop() {
      thread?.ref();
      thread?.postMessage(true);
      await ended;
    },
  };
}
