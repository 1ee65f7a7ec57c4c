import { randomUUID } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type BetterSqlite3 from "better-sqlite3";
import { loadDriver } from "../../adapters/storage/sqlite/driver.js";
import { errorText, SetupError } from "../../lib/errors.js";

/** Copies one moment of a database that may be in use. `target` appears only once it is whole. */
export function backUp(source: string, target: string): void {
  if (existsSync(target)) throw new SetupError(`${target} exists already. Name a new file.`);
  // Not made here: it may be a disk that is not mounted.
  if (!existsSync(dirname(target)))
    throw new SetupError(`There is no folder ${dirname(target)}. Make it first.`);
  const partial = resolve(`${target}.${randomUUID().slice(0, 8)}.partial`);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(partial, "wx", 0o600);
    // One read transaction. SQLite's backup API would begin again at each write by the gateway.
    reading(source, (connection) => connection.prepare("vacuum into ?").run(partial));
    const verdict = reading(partial, (copy) => copy.pragma("quick_check", { simple: true }));
    if (verdict !== "ok") throw new Error(`the copy is damaged: ${verdict}`);
    fsyncSync(descriptor);
    renameSync(partial, target);
  } catch (error) {
    if (descriptor !== undefined) rmSync(partial, { force: true });
    throw new SetupError(`${source} could not be backed up to ${target}: ${errorText(error)}`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function reading<T>(file: string, use: (connection: BetterSqlite3.Database) => T): T {
  const connection = new (loadDriver())(file, { readonly: true });
  try {
    return use(connection);
  } finally {
    connection.close();
  }
}
