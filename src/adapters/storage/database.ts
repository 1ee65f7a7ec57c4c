// What a database driver provides, and how the rest of storage writes its SQL once for all of them.

import { type Column, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { BaseSQLiteDatabase } from "drizzle-orm/sqlite-core";
import { SetupError } from "../../lib/errors.js";
import type { Tables } from "./tables.js";

export interface Database {
  /** Each statement sees committed data. */
  read<T>(work: () => Work<T>): Promise<T>;
  /** Atomic, and on disk when it resolves. A throw undoes it. `work` may be run more than once. */
  write<T>(work: () => Work<T>, options?: WriteOptions): Promise<T>;
  /** Other instances of the gateway may be using it too. */
  readonly isShared?: boolean;
  /** On a database that instances share: runs a long task while no other instance runs one. */
  exclusively?<T>(task: () => Promise<T>): Promise<T>;
  /** On a local disk: throws if only the reserve is left. */
  requireRoom?(): void;
  /** On a local disk: throws if the files are no longer at their paths. */
  requireFiles?(): void;
  /** Where writes are billed: how long health goes without trying one. */
  readonly writeProbeMs?: number;
  /** Lets earlier gateways write again, once a store that was restored or moved here is safe. */
  unseal?(): Promise<void>;
  close(): Promise<void>;
}

interface WriteOptions {
  /**
   * The work is short, and other works' statements may run between its own, in one transaction. So
   * each of its checks is a single statement, or comes after a `lockingQuery`.
   */
  readonly mayInterleave?: boolean;
}

/** The same database, for writes that must leave a full disk's reserve to checkouts. */
export function withoutReserve(database: Database): Database {
  return {
    ...database,
    write: (work, options) =>
      database.write(() => {
        database.requireRoom?.();
        return work();
      }, options),
  };
}

/**
 * Storage logic is a generator that yields statements and is given their rows. SQLite runs it
 * synchronously, so no transaction is ever open across an `await`. PostgreSQL awaits each step
 * that gives rows, and sends the others along with it.
 *
 * A generator that runs for every request belongs at the top level of its file: V8 keeps the scope
 * around an inline generator function alive until a full garbage collection.
 */
export type Work<T> = Generator<Step, T, unknown>;

export interface Step {
  readonly statement: Statement;
  readonly params: object;
  readonly takesLock?: boolean;
  readonly isLookup?: boolean;
}

/** Builds a Drizzle query. A driver calls it once, and keeps the query prepared. */
export type Statement<Rows = unknown> = (context: QueryContext) => {
  prepare(): unknown;
  execute(): Promise<Rows>;
};

export type Dialect = "sqlite" | "postgres";

/** The types are SQLite's. Use only what PostgreSQL has too, or branch on `dialect`. */
export interface QueryContext {
  readonly db: BaseSQLiteDatabase<"sync", unknown>;
  readonly t: Tables;
  readonly dialect: Dialect;
}

/** Makes a statement callable with `yield*`. To learn which rows a write touched, use `returning`. */
export function query<Rows>(statement: Statement<Rows>): (params?: object) => Work<Rows> {
  return function* (params = {}) {
    return (yield { statement, params }) as Rows;
  };
}

/** For a statement that locks rows, so that the rest of its write can rely on what it then reads. */
export function lockingQuery<Rows>(statement: Statement<Rows>): (params?: object) => Work<Rows> {
  return function* (params = {}) {
    return (yield { statement, params, takesLock: true }) as Rows;
  };
}

/** For a frequent read by key, which has the same best plan whatever its parameters are. */
export function lookupQuery<Rows>(statement: Statement<Rows>): (params?: object) => Work<Rows> {
  return function* (params = {}) {
    return (yield { statement, params, isLookup: true }) as Rows;
  };
}

/** A named parameter. Wrapped in SQL, it skips Drizzle's column encoders, which ours do not need. */
export function param(name: string): SQL {
  return sql`${sql.placeholder(name)}`;
}

/** Parameters named after the columns that they fill. */
export function params<const Name extends string>(...names: Name[]): Record<Name, SQL> {
  const named = {} as Record<Name, SQL>;
  for (const name of names) named[name] = param(name);
  return named;
}

/** The `set` of an upsert that adds each parameter to the column of its name. */
export function increments<Name extends string>(
  table: Record<NoInfer<Name>, Column>,
  names: readonly Name[],
): Record<string, SQL> {
  return Object.fromEntries(names.map((name) => [name, sql`${table[name]} + ${param(name)}`]));
}

/**
 * Tests a column against a parameter that holds a JSON array of strings. A plain `in (...)` cannot
 * take a long list, because a Durable Object binds at most 100 parameters.
 */
export function inJson(dialect: Dialect, column: SQLWrapper, name: string): SQL {
  return dialect === "sqlite"
    ? sql`${column} in (select value from json_each(${param(name)}))`
    : sql`${column} = any(array(select json_array_elements_text(${param(name)}::json)))`;
}

export const CREATE_VERSIONS =
  "create table if not exists schema_versions (version integer primary key)";
export const READ_VERSION = "select coalesce(max(version), 0) as version from schema_versions";

/** The statements that bring a database at `version` up to date. Run them in one transaction. */
export function pendingMigrations(
  migrations: readonly (readonly string[])[],
  version: number,
): string[] {
  if (version > migrations.length) {
    throw new SetupError(
      `The database was written by a newer release (format ${version}; this release reads up to ` +
        `${migrations.length}). Upgrade agent-offers, or restore a backup. Nothing was changed.`,
    );
  }
  return migrations.flatMap((statements, index) =>
    index < version ? [] : [...statements, `insert into schema_versions values (${index + 1})`],
  );
}
