// Turns storage's statements into PostgreSQL's commands, and the rows that come back into results.

import { bigint, customType, index, pgTable, primaryKey } from "drizzle-orm/pg-core";
import { drizzle } from "drizzle-orm/pg-proxy";
import type { QueryContext, Statement, Step } from "../database.js";
import { defineTables, type TableBuilders, type Tables } from "../tables.js";
import type { Command, Rows } from "./pipeline.js";

const builders = {
  table: pgTable,
  // Ids and cursors rely on SQLite's sort order, whatever locale the database was made with.
  text: customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' }),
  integer: () => bigint({ mode: "number" }),
  index,
  primaryKey,
} satisfies Record<keyof TableBuilders, unknown>;

export const tables: Tables = defineTables(builders as unknown as TableBuilders);

export interface Call extends Command {
  /** False for a write with no `returning`. */
  readonly hasRows: boolean;
  decode(rows: Rows): Promise<unknown>;
}

interface PreparedQuery {
  execute(params: object): Promise<unknown>;
}

interface Request {
  readonly text: string;
  readonly params: unknown[];
  readonly hasRows: boolean;
  answer(result: { rows: Rows }): void;
}

/** Drizzle's proxy driver hands over a query's SQL as it is executed, and then waits for the rows. */
const requests: Request[] = [];
const db = drizzle(
  (text, params, method) =>
    new Promise((answer) => requests.push({ text, params, hasRows: method === "all", answer })),
  { casing: "snake_case" },
) as unknown as QueryContext["db"];

const prepared = new WeakMap<Statement, PreparedQuery>();

export function encode({ statement, params }: Step): Call {
  let query = prepared.get(statement);
  if (!query) {
    query = statement({ db, t: tables, dialect: "postgres" }).prepare() as PreparedQuery;
    prepared.set(statement, query);
  }
  const result = query.execute(params);
  const request = requests.pop();
  if (!request) {
    result.catch(() => undefined);
    throw new Error("A statement lacks a value for one of its parameters");
  }
  return {
    text: request.text,
    values: request.params.map(textOf),
    hasRows: request.hasRows,
    decode(rows) {
      request.answer({ rows });
      return result;
    },
  };
}

/** PostgreSQL refuses NUL, even in a search. It becomes U+FFFD, as a lone surrogate does. */
export function textOf(value: unknown): string | null {
  return value === null || value === undefined ? null : String(value).replaceAll("\0", "\uFFFD");
}

/** Brings together the items that have the same statement, which a pipeline then plans once. */
export function byStatement<T extends { readonly step: Step }>(items: readonly T[]): T[] {
  const groups = new Map<Statement, T[]>();
  for (const item of items) {
    const group = groups.get(item.step.statement);
    if (group) group.push(item);
    else groups.set(item.step.statement, [item]);
  }
  return [...groups.values()].flat();
}
