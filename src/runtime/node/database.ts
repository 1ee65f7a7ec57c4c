// Finds and opens the store's database on Node.

import { accessSync, closeSync, constants, existsSync, mkdirSync, openSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import type BetterSqlite3 from "better-sqlite3";
import type { Row, Sql } from "../../adapters/storage/copies/pages.js";
import { NO_STORE, type StoreSummary, summaryIn } from "../../adapters/storage/copies/summary.js";
import type { Database } from "../../adapters/storage/database.js";
import { loadDriver, openSqlite } from "../../adapters/storage/sqlite/node.js";
import { DiskReserve } from "../../adapters/storage/sqlite/reserve.js";
import { errorCode, errorText, SetupError } from "../../lib/errors.js";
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

/**
 * @variable DATABASE_URL On Node, a `postgres://` address at which the store is kept in place of
 * SQLite. It needs the package `pg`. The commands that open the store read it too.
 */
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
    const isOtherFile = errorCode(error) === "SQLITE_NOTADB";
    const advice = isOtherFile ? ". A backup is put in place with `agent-offers restore`." : "";
    throw new SetupError(`${file} cannot be opened: ${errorText(error)}${advice}`);
  }
}

/** Leaves out the user and the password. */
export function serverName(url: string): string {
  const name = /^[^?#]*@([\w.:[\]-]*\/[\w-]+)(?:\?[^@]*)?$/.exec(url)?.[1];
  return name ? `the PostgreSQL database ${name}` : "a PostgreSQL database";
}

export async function requireDriver(url: string): Promise<void> {
  if (!/^postgres(ql)?:\/\//i.test(url)) {
    throw new SetupError("DATABASE_URL must begin with postgres://. Unset it to use SQLite.");
  }
  await import("pg").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new SetupError("DATABASE_URL is set, and PostgreSQL needs its driver: npm install pg");
  });
}

/** The URL holds a password, so no message quotes it. */
export async function openServer(url: string): Promise<Database> {
  await requireDriver(url);
  const { openPostgres } = await import("../../adapters/storage/postgres/database.js");
  try {
    return await openPostgres(url);
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(`The database at DATABASE_URL cannot be opened: ${errorText(error)}`);
  }
}

/** Reads a SQLite file without migrating it. */
export function summaryOfFile(file: string): StoreSummary {
  return existsSync(file) ? withReadOnly(file, (opened) => summaryIn(sqlOn(opened))) : NO_STORE;
}

/** By a place's name, which for PostgreSQL lacks the password, so only a SQLite file can be read. */
export function summaryIfReadable(place: string): StoreSummary {
  try {
    return isAbsolute(place) ? summaryOfFile(place) : NO_STORE;
  } catch {
    return NO_STORE;
  }
}

export function sqlOn(connection: BetterSqlite3.Database): Sql {
  const statements = new Map<string, BetterSqlite3.Statement<Row, Row>>();
  return (text, ...params) => {
    const statement = statements.get(text) ?? connection.prepare<Row, Row>(text);
    statements.set(text, statement);
    if (statement.reader) return statement.raw().iterate(...params);
    statement.run(...params);
    return [];
  };
}

export function withReadOnly<T>(file: string, use: (connection: BetterSqlite3.Database) => T): T {
  const connection = new (loadDriver())(file, { readonly: true });
  try {
    return use(connection);
  } finally {
    connection.close();
  }
}

/** False if a SQLite file is in use. Every connection holds a lock while it is open, even an idle one. */
export function useAlone(file: string, use: (connection: BetterSqlite3.Database) => void): boolean {
  const connection = new (loadDriver())(file, { fileMustExist: true, timeout: 0 });
  try {
    connection.exec("pragma locking_mode = exclusive; pragma synchronous = full; begin exclusive");
    use(connection);
    connection.exec("commit");
    return true;
  } catch (error) {
    if (errorCode(error).startsWith("SQLITE_BUSY")) return false;
    throw error;
  } finally {
    connection.close();
  }
}
