// Copies a store out of PostgreSQL, or into it. Each task is one transaction on a connection of its own.

import type pg from "pg";
import { chunks } from "../../../lib/chunks.js";
import { SECOND } from "../../../lib/time.js";
import { sleep } from "../../../lib/timeout.js";
import { MOVE, type Move } from "../arrivals.js";
import {
  lengthOf,
  listOf,
  PAGE_LENGTH,
  type Page,
  type Row,
  SEARCH_INDEX,
  type Snapshot,
  type TableShape,
} from "../copies/pages.js";
import { NO_STORE, READ_SUMMARY, type StoreSummary, summaryOf } from "../copies/summary.js";
import { READ_VERSION } from "../database.js";
import { connectionsTo, localSettings, SCHEMA } from "./connections.js";
import { sealStatement, UNSEAL } from "./seal.js";
import { textOf } from "./statements.js";

const CONNECT_MS = 10 * SECOND;
const ROWS_TO_FETCH = 1000;
/** PostgreSQL takes 65,535 for a statement, and older drivers half of that. */
const MAX_PARAMETERS = 30_000;
/** A gateway reads its settings four times a second. */
const WATCH = { times: 20, everyMs: 50 };
const BIGINT = 20;

const SETTINGS = localSettings({
  statement_timeout: 0,
  idle_in_transaction_session_timeout: 0,
  synchronous_commit: "'on'",
});
const types = {
  getTypeParser: (type: number) => (type === BIGINT ? Number : String),
} as pg.CustomTypesConfig;

type Run = (text: string, values?: Row) => Promise<Row[]>;

export interface PostgresCopies {
  summary(): Promise<StoreSummary>;
  read<T>(
    tablesOf: (format: number) => TableShape[],
    use: (snapshot: Snapshot) => Promise<T>,
  ): Promise<T>;
  hasRunningGateway(): Promise<boolean>;
  setMove(move: Move | undefined): Promise<void>;
  /** The database must be in the pages' format. False, with nothing changed, if a gateway is running. */
  replace(tables: readonly TableShape[], pages: Iterable<Page>): Promise<boolean>;
}

export function postgresCopies(url: string): PostgresCopies {
  /** Only `use` commits. Whatever it leaves is rolled back. */
  function inTransaction<T>(use: (run: Run) => Promise<T>, mode = "read committed"): Promise<T> {
    return connectionsTo(url, CONNECT_MS).withOwn(async (client) => {
      await client.query(`begin isolation level ${mode}; ${SETTINGS.text}`);
      const result = await use(
        async (text, values) =>
          (await client.query({ text, values, types, rowMode: "array" })).rows,
      );
      // A pooler keeps the server's connection only if it ends clean.
      await client.query("rollback").catch(() => undefined);
      return result;
    });
  }

  return {
    summary: () =>
      inTransaction(async (run) =>
        (await isMigrated(run)) ? summaryOf(await run(READ_SUMMARY)) : NO_STORE,
      ),
    read: (tablesOf, use) =>
      inTransaction(async (run) => {
        const format = Number((await run(READ_VERSION))[0]?.[0]);
        const tables = tablesOf(format);
        await run(`lock table ${listOf(tables.map(({ name }) => name))} in access share mode`);
        return use({ format, pages: readTables(run, tables) });
      }, "repeatable read read only"),
    hasRunningGateway: () =>
      inTransaction(async (run) => (await isMigrated(run)) && (await isWatched(run))),
    setMove: (move) =>
      inTransaction(async (run) => {
        await run(UNSEAL);
        await run(
          "insert into settings values ($1, $2) on conflict (name) do update set value = excluded.value",
          [MOVE, JSON.stringify(move ?? null)],
        );
        if (move) await run(sealStatement());
        await run("commit");
      }),
    replace: (tables, pages) =>
      inTransaction(async (run) => {
        const names = listOf([...tables.map(({ name }) => name), ...SEARCH_INDEX]);
        await run(UNSEAL);
        await run(`truncate ${names}`);
        for (const page of pages) await insertPage(run, page);
        await run(`analyze ${names}`);
        if (await isWatched(run)) return false;
        await run(sealStatement());
        await run("commit");
        return true;
      }),
  };
}

async function isMigrated(run: Run): Promise<boolean> {
  return (await run("select 1 where to_regclass('settings') is not null")).length > 0;
}

/**
 * Locks the settings for a second, to see whether anything comes to wait for a table. The list of
 * sessions would not tell, since a pooler keeps a gateway's connections after it has stopped. A
 * gateway that is frozen or cut off goes unseen, and is left to the seal.
 */
async function isWatched(run: Run): Promise<boolean> {
  await run("lock table settings in access exclusive mode");
  const waiting = `select 1 from pg_locks join pg_class on pg_class.oid = relation
    where not granted and relnamespace = '${SCHEMA}'::regnamespace
    and database = (select oid from pg_database where datname = current_database())`;
  for (let time = 0; time < WATCH.times; time++) {
    await sleep(WATCH.everyMs);
    if ((await run(waiting)).length > 0) return true;
  }
  return false;
}

async function* readTables(run: Run, tables: readonly TableShape[]): AsyncGenerator<Page> {
  for (const { name, columns, key } of tables) {
    const select = `select ${listOf(columns)} from "${name}" order by ${listOf(key)}`;
    await run(`declare copied no scroll cursor for ${select}`);
    let rows: Row[] = [];
    let length = 0;
    for (let isLast = false; !isLast; ) {
      const fetched = await run(`fetch ${ROWS_TO_FETCH} from copied`);
      isLast = fetched.length < ROWS_TO_FETCH;
      for (const row of fetched) {
        rows.push(row);
        length += lengthOf(row);
        if (length <= PAGE_LENGTH) continue;
        yield { table: name, columns, rows };
        rows = [];
        length = 0;
      }
    }
    if (rows.length > 0) yield { table: name, columns, rows };
    await run("close copied");
  }
}

async function insertPage(run: Run, { table, columns, rows }: Page): Promise<void> {
  for (const batch of chunks(rows, Math.floor(MAX_PARAMETERS / columns.length))) {
    let count = 0;
    const slots = batch.map((row) => `(${row.map(() => `$${++count}`)})`);
    const values = batch.flat().map(textOf);
    await run(`insert into "${table}" (${listOf(columns)}) values ${slots}`, values);
  }
}
