// Finds, opens and backs up the store's database on Node.

import { randomUUID } from "node:crypto";
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import type BetterSqlite3 from "better-sqlite3";
import type { Database } from "../../adapters/storage/database.js";
import { loadDriver, openSqlite } from "../../adapters/storage/sqlite/node.js";
import { DiskReserve } from "../../adapters/storage/sqlite/reserve.js";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Secrets } from "../../lib/secrets.js";

/** PostgreSQL if the environment names a server, and otherwise SQLite in the folder. */
export async function openDatabase(folder: string, env: Secrets = process.env): Promise<Database> {
  const url = databaseUrl(env);
  return url === undefined ? openFile(folder) : openServer(url);
}

/** Whether `openDatabase` would find a database, and not make a file. */
export function hasDatabase(folder: string, env: Secrets = process.env): boolean {
  return databaseUrl(env) !== undefined || existsSync(databaseFile(folder));
}

/** SQLite would open a read-only file without complaint, and fail at each write. */
export function requireWritable(folder: string, env: Secrets): void {
  if (databaseUrl(env) !== undefined) return;
  const file = databaseFile(folder);
  for (const path of [folder, file, `${file}-wal`, `${file}-shm`].filter(existsSync)) {
    try {
      accessSync(path, constants.R_OK | constants.W_OK);
    } catch {
      throw new SetupError(
        `${resolve(path)} is read-only for this user. Make it writable, or run the gateway as its owner.`,
      );
    }
  }
}

export function databaseFile(folder: string): string {
  return join(folder, "agent-offers.sqlite");
}

export function databaseUrl(env: Secrets): string | undefined {
  return env.DATABASE_URL?.trim() || undefined;
}

/** The database holds costs, floors and the store's keys, so only its owner may read it. */
function openFile(folder: string): Database {
  const file = databaseFile(folder);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // Closing any descriptor of a file drops the locks that SQLite holds on it in this process.
    if (!existsSync(file)) closeSync(openSync(file, "a", 0o600));
    return openSqlite(file, new DiskReserve(resolve(folder, "agent-offers.reserve")));
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(`${file} cannot be opened: ${errorText(error)}`);
  }
}

/** The URL holds a password, so no message quotes it. */
async function openServer(url: string): Promise<Database> {
  if (!/^postgres(ql)?:\/\//i.test(url)) {
    throw new SetupError("DATABASE_URL must begin with postgres://. Unset it to use SQLite.");
  }
  await import("pg").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new SetupError("DATABASE_URL is set, and PostgreSQL needs its driver: npm install pg");
  });
  const { openPostgres } = await import("../../adapters/storage/postgres/database.js");
  try {
    return await openPostgres(url);
  } catch (error) {
    if (error instanceof SetupError) throw error;
    // A host with several addresses fails with one error for each, and no message of its own.
    const cause = errorText(error instanceof AggregateError ? error.errors[0] : error);
    throw new SetupError(`The database at DATABASE_URL cannot be opened: ${cause}`);
  }
}

/** Copies a snapshot of a SQLite file that may be in use. `target` appears only once it is complete. */
export function backUp(source: string, target: string): void {
  if (existsSync(target)) throw new SetupError(`${target} exists already. Name a new file.`);
  // The folder is not created, because its absence may mean that a disk is not mounted.
  if (!existsSync(dirname(target)))
    throw new SetupError(`There is no folder ${dirname(target)}. Make it first.`);
  const partial = resolve(`${target}.${randomUUID().slice(0, 8)}.partial`);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(partial, "wx", 0o600);
    // One read transaction. SQLite's backup API would begin again at each write by the gateway.
    withReadOnly(source, (connection) => connection.prepare("vacuum into ?").run(partial));
    const integrity = withReadOnly(partial, (copy) => copy.pragma("quick_check", { simple: true }));
    if (integrity !== "ok") throw new Error(`the copy is damaged: ${integrity}`);
    fsyncSync(descriptor);
    renameSync(partial, target);
  } catch (error) {
    if (descriptor !== undefined) rmSync(partial, { force: true });
    throw new SetupError(`${source} could not be backed up to ${target}: ${errorText(error)}`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function withReadOnly<T>(file: string, use: (connection: BetterSqlite3.Database) => T): T {
  const connection = new (loadDriver())(file, { readonly: true });
  try {
    return use(connection);
  } finally {
    connection.close();
  }
}
