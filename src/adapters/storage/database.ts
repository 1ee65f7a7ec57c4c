import { type Placeholder, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { BaseSQLiteDatabase } from "drizzle-orm/sqlite-core";
import { SetupError } from "../../lib/errors.js";
import type { Tables } from "./tables.js";

/** What a query is built from. Use only what SQLite and PostgreSQL share, or ask `dialect`. */
export interface Builder {
  readonly db: BaseSQLiteDatabase<"sync", unknown>;
  readonly t: Tables;
  readonly dialect: "sqlite" | "postgres";
}

export interface Statement<Rows = unknown> {
  readonly build: (builder: Builder) => {
    prepare(): unknown;
    readonly _: { readonly result: Rows };
  };
  /** False if it is built for one use, and not worth keeping prepared. */
  readonly reused: boolean;
}

export interface Step {
  readonly statement: Statement;
  readonly params: object;
}

/**
 * Storage logic is a generator of statements. SQLite runs it without a pause, so that no transaction
 * is ever open across an `await`; PostgreSQL awaits each step. The logic is the same for both.
 * Declare those that run for every request at the top level: for each generator function that it
 * makes, V8 keeps the enclosing scope until a full collection.
 */
export type Work<T> = Generator<Step, T, unknown>;

export interface Database {
  /** Each statement sees committed data. */
  read<T>(work: () => Work<T>): Promise<T>;
  /** Atomic, and on disk when it resolves. A throw undoes it. It may be run more than once. */
  write<T>(work: () => Work<T>): Promise<T>;
  /** On a database that instances share: runs a long task while no other instance runs one. */
  exclusively?<T>(task: () => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** A statement that is prepared once. To learn what a write touched, use `returning`. */
export function query<Rows>(build: Statement<Rows>["build"]): (params?: object) => Work<Rows> {
  const statement = { build, reused: true };
  return function* (params = {}) {
    return (yield { statement, params }) as Rows;
  };
}

/** A statement whose shape depends on the request. */
export function* adHoc<Rows>(build: Statement<Rows>["build"]): Work<Rows> {
  return (yield { statement: { build, reused: false }, params: {} }) as Rows;
}

/** A named parameter. */
export function param(name: string): SQL {
  return sql`${sql.placeholder(name)}`;
}

/** Parameters named after the columns that they fill. */
export function params<const Name extends string>(...names: Name[]): Record<Name, Placeholder> {
  const named = {} as Record<Name, Placeholder>;
  for (const name of names) named[name] = sql.placeholder(name);
  return named;
}

/** Membership in a JSON array of strings, because a Durable Object binds at most 100 parameters. */
export function inJson({ dialect }: Builder, column: SQLWrapper, name: string): SQL {
  return dialect === "sqlite"
    ? sql`${column} in (select value from json_each(${param(name)}))`
    : sql`${column} = any(array(select json_array_elements_text(${param(name)}::json)))`;
}

/** One migration's statements. */
export type Migration = readonly string[];

export const CREATE_VERSIONS =
  "create table if not exists schema_versions (version integer primary key)";
export const READ_VERSION = "select coalesce(max(version), 0) as version from schema_versions";

/** The statements that bring a database from `version` to the present. Run them in one transaction. */
export function upgrade(migrations: readonly Migration[], version: number): string[] {
  if (version > migrations.length) {
    throw new SetupError(
      `The database was written by a newer release (format ${version}; this release reads up to ` +
        `${migrations.length}). Upgrade agent-offers, or restore a backup. Nothing was changed.`,
    );
  }
  return migrations
    .map((statements, index) => [
      ...statements,
      `insert into schema_versions values (${index + 1})`,
    ])
    .slice(version)
    .flat();
}
