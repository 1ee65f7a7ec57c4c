// SQLite on Node, through better-sqlite3.

import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type BetterSqlite3 from "better-sqlite3";
import { drizzle } from "drizzle-orm/better-sqlite3";
import { errorText, SetupError } from "../../../lib/errors.js";
import { CREATE_VERSIONS, type Database, pendingMigrations, READ_VERSION } from "../database.js";
import { batchReads, batchWrites } from "./batching.js";
import { migrations } from "./migrations.generated.js";
import { PinnedFiles } from "./pinned-files.js";
import { type DiskReserve, isOutOfRoom } from "./reserve.js";
import { createRunner } from "./runner.js";

const OPENING_LOCK_WAIT_MS = 10_000;
/** Short, because this wait blocks the whole process. `batchWrites` retries without blocking. */
const LOCK_WAIT_MS = 2;
/** After a burst of writes, the write-ahead log (WAL) is truncated to this size. */
const WAL_BYTES = 64 * 1024 * 1024;

const require = createRequire(import.meta.url);
/** The package's postinstall script puts the driver for Node 20 here. */
const NODE_20_FOLDER = fileURLToPath(new URL("../../../../sqlite-node20", import.meta.url));

/** Opens a database file, or `:memory:`, and migrates it. */
export function openSqlite(file: string, reserve?: DiskReserve): Database {
  const connection = connectOnAnyDisk(file, reserve);
  const files = new PinnedFiles(
    connection.memory ? [] : [resolve(file), `${realpathSync(file)}-wal`],
  );
  const run = createRunner(drizzle(connection, { casing: "snake_case" }));
  const reads = batchReads(connection);
  const writes = batchWrites(connection, reads.count, (commit) => {
    files.checkIfMissing();
    const results = reserve ? reserve.cover(commit, () => tryCheckpoint(connection)) : commit();
    files.check();
    return results;
  });
  return {
    read: (work) =>
      reads.add(() => {
        // Or a repeated message would be given the answer that its lost commit stored.
        files.checkIfMissing();
        return run(work());
      }),
    write: (work) => writes.add(() => run(work())),
    requireFiles: () => files.check(),
    requireRoom() {
      if (reserve?.isDiskFull(() => freeBytes(connection)))
        throw new Error(`The disk that holds ${file} is full.`);
    },
    async close() {
      reads.flush();
      writes.flush();
      connection.close();
    },
  };
}

/** Even reading needs room, for the WAL's index. An exclusive connection keeps that in memory. */
function connectOnAnyDisk(file: string, reserve: DiskReserve | undefined): BetterSqlite3.Database {
  const shared = (): BetterSqlite3.Database => connect(file, "NORMAL");
  try {
    return reserve ? reserve.cover(shared) : shared();
  } catch (error) {
    if (!isOutOfRoom(error)) throw error;
    return connect(file, "EXCLUSIVE");
  }
}

function connect(file: string, locking: "NORMAL" | "EXCLUSIVE"): BetterSqlite3.Database {
  const connection = new (loadDriver())(file, { timeout: OPENING_LOCK_WAIT_MS });
  try {
    connection.pragma(`locking_mode = ${locking}`);
    connection.pragma("journal_mode = WAL");
    // A reopened WAL database falls back to NORMAL, which can lose an answer that was sent.
    connection.pragma("synchronous = FULL");
    connection.pragma(`journal_size_limit = ${WAL_BYTES}`);
    connection.pragma("temp_store = MEMORY");
    // Read first, so that a database that is up to date opens while another program has it locked.
    if (pending(connection).length > 0) connection.transaction(migrate).immediate(connection);
    connection.pragma(`busy_timeout = ${LOCK_WAIT_MS}`);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

function freeBytes(connection: BetterSqlite3.Database): number {
  const read = (name: string): number => connection.pragma(name, { simple: true }) as number;
  return read("freelist_count") * read("page_size");
}

/** A whole checkpoint lets SQLite write the WAL again from its start, in space that it already has. */
function tryCheckpoint(connection: BetterSqlite3.Database): void {
  try {
    connection.pragma("wal_checkpoint(PASSIVE)");
  } catch (error) {
    if (!isOutOfRoom(error)) throw error;
  }
}

/** Loads better-sqlite3, or throws a SetupError that says how to get it working. */
export function loadDriver(): typeof BetterSqlite3 {
  try {
    const Driver: typeof BetterSqlite3 = require(driverPath());
    // The native part loads only when a database is opened.
    new Driver(":memory:").close();
    return Driver;
  } catch (error) {
    throw new SetupError(
      `SQLite could not be loaded (${errorText(error).split(/\n| Tried:/)[0]}). Use Node 22 or later. ` +
        `For Node 20, install python3, make and a C++ compiler, and run npm ci in ${NODE_20_FOLDER}`,
    );
  }
}

/** There are two versions: 13 needs N-API 10 and crashes Node 20, and 12 aborts on Node 24. */
function driverPath(): string {
  const hasNapi10 = Number(process.versions.napi) >= 10;
  return hasNapi10
    ? require.resolve("better-sqlite3")
    : require.resolve("better-sqlite3-node20", { paths: [NODE_20_FOLDER] });
}

function pending(connection: BetterSqlite3.Database): string[] {
  connection.exec(CREATE_VERSIONS);
  return pendingMigrations(migrations, connection.prepare(READ_VERSION).pluck().get() as number);
}

function migrate(connection: BetterSqlite3.Database): void {
  for (const statement of pending(connection)) connection.exec(statement);
}
