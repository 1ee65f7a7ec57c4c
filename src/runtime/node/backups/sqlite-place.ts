import { chownSync, existsSync, linkSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type BetterSqlite3 from "better-sqlite3";
import { MOVE } from "../../../adapters/storage/arrivals.js";
import { readTable, type Snapshot } from "../../../adapters/storage/copies/pages.js";
import { putSetting } from "../../../adapters/storage/copies/summary.js";
import { READ_VERSION } from "../../../adapters/storage/database.js";
import { loadDriver } from "../../../adapters/storage/sqlite/node.js";
import { errorCode, errorText } from "../../../lib/errors.js";
import { databaseFile, sqlOn, summaryOfFile, useAlone } from "../database.js";
import { syncToDisk } from "./partial-file.js";
import { DamagedStore, type Place, stillRunning } from "./place.js";
import { tablesOf } from "./staging.js";

export function sqlitePlace(folder: string): Place {
  const file = resolve(databaseFile(folder));

  function exclusively(use: (connection: BetterSqlite3.Database) => void): void {
    if (!useAlone(file, use)) throw stillRunning(file);
  }

  async function requireStopped(): Promise<void> {
    try {
      if (existsSync(file)) exclusively(() => {});
    } catch (error) {
      if (!isDamage(error)) throw error;
    }
  }

  return {
    name: file,
    // On the same disk, so that the copy can be renamed into place.
    stagingFolder: nearestFolder(dirname(file)),
    async summary() {
      try {
        return summaryOfFile(file);
      } catch (error) {
        throw isDamage(error)
          ? new DamagedStore(`${file} is damaged: ${errorText(error)}.`)
          : error;
      }
    },
    read: (use) => readSqlite(file, use),
    requireStopped,
    setMove: async (move) =>
      exclusively((connection) => putSetting(sqlOn(connection), MOVE, move ?? null)),
    setAside(label) {
      const kept = resolve(folder, `${label}.sqlite`);
      // Links, so that the store is whole at its path until the moment that it is replaced.
      for (const suffix of ["", "-wal"])
        if (existsSync(file + suffix)) linkSync(file + suffix, kept + suffix);
      return kept;
    },
    async replace(staged) {
      const copy = staged.close();
      syncToDisk(copy);
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      // A restore by root is for the user whose folder this is.
      if (process.getuid?.() === 0) chownSync(copy, statSync(folder).uid, statSync(folder).gid);
      await requireStopped();
      // SQLite would apply a leftover log to the new file, and damage it.
      for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
      renameSync(copy, file);
      syncToDisk(folder);
    },
  };
}

/** One read transaction, which a gateway's writes do not wait for. */
export async function readSqlite<T>(
  file: string,
  use: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  const connection = new (loadDriver())(file, { readonly: true });
  try {
    connection.exec("begin");
    const format = Number(connection.prepare(READ_VERSION).pluck().get());
    const tables = tablesOf(format);
    const sql = sqlOn(connection);
    const pages = function* () {
      for (const table of tables) yield* readTable(sql, table);
    };
    return await use({ format, pages: pages() });
  } finally {
    connection.close();
  }
}

function nearestFolder(path: string): string {
  return existsSync(path) ? path : nearestFolder(dirname(path));
}

function isDamage(error: unknown): boolean {
  return error instanceof SyntaxError || /^SQLITE_(NOTADB|CORRUPT)/.test(errorCode(error));
}
