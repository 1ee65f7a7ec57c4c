// A check does not migrate a store from format 1, and a kill at the last statement loses nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { describe, expect, it, onTestFinished } from "vitest";
import { FORMAT } from "../../src/adapters/storage/copies/pages.js";
import { loadDriver } from "../../src/adapters/storage/sqlite/node.js";
import { chunks } from "../../src/lib/chunks.js";
import type { Place } from "../../src/runtime/node/backups/place.js";
import { postgresPlace } from "../../src/runtime/node/backups/postgres-place.js";
import { readSqlite, sqlitePlace } from "../../src/runtime/node/backups/sqlite-place.js";
import { databaseFile, openDatabase } from "../../src/runtime/node/database.js";
import { TOKEN } from "../support/gateway.js";
import { placeOfWorker, rowsAt } from "../support/places.js";
import { POSTGRES, sqlAt, usePostgres } from "../support/postgres.js";
import { CLI, runNode } from "../support/process.js";
import { shopFolder } from "../support/served.js";
import { testWorker } from "../support/worker.js";
import { FIXTURES, type Recording } from "./store.js";

const FIRST = join(FIXTURES, "format-1");
const STORE = join(FIRST, "store.sqlite");
const PATIENTLY = { timeout: 40_000 };

/** Writes more than SQLite's cache holds, so that the unfinished transaction reaches the disk. Then it spins. */
const STALL = `create trigger stall before insert on schema_versions begin
  insert into settings select 'filler' || n, zeroblob(1000000) from (
    with recursive c(n) as (select 1 union all select n + 1 from c where n < 40) select n from c);
  select count(*) from (with recursive c(n) as (select 1 union all select n + 1 from c) select n from c);
end`;

function isStalled(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).some(
    (name) => name.endsWith("-wal") && statSync(join(folder, name)).size > 10_000_000,
  );
}

async function killServe(cwd: string, DATABASE_URL: string, isMidway: () => unknown) {
  const env = { ...process.env, AGENT_OFFERS_MERCHANT_TOKEN: TOKEN, DATABASE_URL };
  const child = spawn(process.execPath, [CLI, "serve", "--port", "0"], { cwd, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  await expect.poll(isMidway, PATIENTLY).toBe(true);
  child.kill("SIGKILL");
  await once(child, "close");
}

const formatAt = (place: Place) => place.read(async ({ format }) => format);
const fixtureRows = () => rowsAt({ read: (use) => readSqlite(STORE, use) });

function runOn(file: string, statement: string) {
  new (loadDriver())(file).exec(statement).close();
}

function shopInFirstFormat() {
  const folder = shopFolder();
  const data = join(folder, "data");
  mkdirSync(data);
  copyFileSync(STORE, databaseFile(data));
  return { folder, data };
}

async function expectCheckNotToMigrate(cwd: string, DATABASE_URL: string, place: Place) {
  const env = { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN, DATABASE_URL };
  const check = async () =>
    JSON.parse((await runNode([CLI, "check", "--json"], { cwd, env })).stdout);
  const before = await check();
  expect(await formatAt(place)).toBe(1);
  await (await openDatabase(join(cwd, "data"), env)).close();
  expect(before).toMatchObject({ ok: true, exact: true, products: { length: 1 } });
  expect(await check()).toEqual(before);
}

it("check reads SQLite's lowest offers, and leaves the store to the earlier release", async () => {
  const { folder, data } = shopInFirstFormat();
  await expectCheckNotToMigrate(folder, "", sqlitePlace(data));
});

it("a kill on SQLite loses nothing", async () => {
  const { folder, data } = shopInFirstFormat();
  runOn(databaseFile(data), STALL);
  await killServe(folder, "", () => isStalled(data));
  runOn(databaseFile(data), "drop trigger stall");

  const place = sqlitePlace(data);
  expect(await formatAt(place)).toBe(1);
  await (await openDatabase(data, {})).close();
  expect([await formatAt(place), await rowsAt(place)]).toEqual([FORMAT, await fixtureRows()]);
});

describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
  const server = usePostgres();

  async function databaseInFirstFormat() {
    const url = await server.create();
    await sqlAt(url, readFileSync(join(FIRST, "postgres.sql"), "utf8"));
    return url;
  }

  it("check reads the lowest offers, and leaves the store to the earlier release", async () => {
    const url = await databaseInFirstFormat();
    await expectCheckNotToMigrate(shopFolder(), url, await postgresPlace(url));
  });

  it("a kill loses nothing", async () => {
    const url = await databaseInFirstFormat();
    const place = await postgresPlace(url);
    const before = await rowsAt(place);
    const blocker = new pg.Client(url);
    await blocker.connect();
    await blocker.query("begin; lock table agent_offers.schema_versions in share mode");
    const waiting = "select 1 from pg_locks where not granted";
    await killServe(shopFolder(), url, async () => (await sqlAt(url, waiting)).length > 0).finally(
      () => blocker.end(),
    );

    expect(await formatAt(place)).toBe(1);
    await (await openDatabase("", { DATABASE_URL: url })).close();
    expect([await formatAt(place), await rowsAt(place)]).toEqual([FORMAT, before]);
  });
});

it("a kill on Workers loses nothing, and the store then carries on", async () => {
  const { at, offers, writes }: Recording = JSON.parse(
    readFileSync(join(FIRST, "sqlite.json"), "utf8"),
  );
  const worker = await testWorker({ products: [] });
  await worker.advance(at - Date.now());
  for (const statements of chunks(dumpOf(STORE), 20)) await worker.sql(statements.join(";"));
  await worker.sql(STALL);
  const first = worker.request().catch(() => "cut off");
  await expect.poll(() => isStalled(worker.folder), PATIENTLY).toBe(true);
  await worker.restart();
  expect(await first).toBe("cut off");
  await worker.sql("drop trigger stall");

  expect(await worker.sql("select version from schema_versions")).toEqual([{ version: 1 }]);
  expect(await rowsAt(placeOfWorker(worker))).toEqual(await fixtureRows());
  for (const { method, path, message, status, body } of writes) {
    const replay = await worker.send(method, path, message);
    expect([replay.status, replay.text]).toEqual([status, JSON.stringify(body)]);
  }
  expect((await worker.accept(offers.open)).body.total).toBe(offers.open.total);
  expect((await worker.redeem(offers.accepted)).body.offer_id).toBe(offers.accepted.offer_id);
  const { body } = await worker.merchant("/negotiations?stage=redeemed", undefined, "GET");
  expect(body.negotiations).toMatchObject([{ order_id: "order-paid" }]);
});

/** The statements that make the same database. */
function dumpOf(file: string) {
  const connection = new (loadDriver())(file, { readonly: true });
  const all = (select: string) => connection.prepare<[], string>(select).pluck().all();
  const inserts = all("select name from sqlite_master where type = 'table'").flatMap((table) => {
    const cells = all(`select 'quote("' || name || '")' from pragma_table_info('${table}')`);
    const rows = all(`select ${cells.join(" || ',' || ")} from ${table}`);
    return rows.map((row) => `insert into ${table} values (${row})`);
  });
  const statements = [...all("select sql from sqlite_master where sql not null"), ...inserts];
  connection.close();
  return statements;
}
