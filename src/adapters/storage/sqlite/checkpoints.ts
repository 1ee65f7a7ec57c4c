import { Worker } from "node:worker_threads";
import type BetterSqlite3 from "better-sqlite3";
import { driverPath } from "./driver.js";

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
