// Upgrades a large store of format 1, and kills the gateway every so often until its search index has
// been laid out anew. Then it checks that no row has changed, and that every negotiation is listed.
// Given a number of kills, it stops after those.
//
//   npm run build && npx tsx bench/upgrade.ts sqlite|postgres|workers FOLDER [negotiations] [kills]
//
// `postgres` needs an empty database at DATABASE_URL. A run that is stopped carries on from FOLDER.
// A million negotiations take about 2 GB of disk.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Miniflare } from "miniflare";
import { loadDriver } from "../src/adapters/storage/sqlite/node.js";
import { DAY } from "../src/lib/time.js";
import type { Place } from "../src/runtime/node/backups/place.js";
import { postgresPlace } from "../src/runtime/node/backups/postgres-place.js";
import { readSqlite } from "../src/runtime/node/backups/sqlite-place.js";
import { databaseFile } from "../src/runtime/node/database.js";
import { BEGAN, FIXTURES } from "../test/release/store.js";
import { storeClient, TOKEN, testConfig } from "../test/support/gateway.js";
import { sqlAt } from "../test/support/postgres.js";
import { CLI, freePort } from "../test/support/process.js";
import { dryRun } from "../test/support/wrangler.js";
import { median } from "./measure.js";

const [kind, given, size = "1000000", kills = "Infinity"] = process.argv.slice(2);
if (!given || !["sqlite", "postgres", "workers"].includes(kind))
  throw new Error("Usage: upgrade.ts sqlite|postgres|workers FOLDER [negotiations] [kills]");
const folder = resolve(given);
const COUNT = Number(size);
const LIFE_MS = 30_000;
const FIRST = join(FIXTURES, "format-1");
const DATABASE_URL = kind === "postgres" ? (process.env.DATABASE_URL ?? "") : "";
/** The tables that an upgrade must leave as they are, with format 1's number of columns. */
const LEDGER: Record<string, number> = { negotiations: 3, events: 3, codes: 2, holds: 2 };
/** Marks the ids of the copies. */
const TAIL = "v".repeat(26);

const port = await freePort();
const url = `http://127.0.0.1:${port}`;
const config = JSON.stringify(testConfig(url, { retention: { negotiations: "3650d" } }));
const client = storeClient(url, fetch, Date.now);

/** Copies two of the fixture's negotiations over 60 days: one in 20 was paid, and the rest ended unused. */
function copies() {
  const start = Math.min(Date.now(), BEGAN) - 61 * DAY;
  const time = `(${start} + cast(n as bigint) * ${Math.floor((60 * DAY) / COUNT)})`;
  const digit = (place: number) =>
    `substr('0123456789abcdefghijklmnopqrstuv', cast((${time} >> ${5 * place}) & 31 as integer) + 1, 1)`;
  const id = [8, 7, 6, 5, 4, 3, 2, 1, 0].map(digit).join(" || ");
  const model = (state: string, revision: number) =>
    `(select id from negotiations where revision = ${revision} and state like '%"state":"${state}"%')`;
  const copy = (table: string, columns: string, key = "negotiation_id") =>
    `insert into ${table} select ${columns} from copies cross join ${table} as t where t.${key} = model;`;
  return `create temporary table copies as
      with recursive c(n) as (select 1 union all select n + 1 from c where n < ${COUNT})
      select n, ${id} || '${TAIL}' as copy,
        case when n % 20 = 0 then ${model("redeemed", 5)} else ${model("expired", 2)} end as model from c;
    ${copy("negotiations", "copy, revision, replace(state, model, copy)", "id")}
    ${copy("events", "copy, revision, event")}
    ${copy("codes", "code || n, copy")}
    ${copy("holds", "order_id || n, copy")}
    ${copy("search_terms", "term, stage, copy")}`;
}

function sqliteFile() {
  if (kind === "sqlite") return databaseFile(join(folder, "data"));
  const names = readdirSync(join(folder, "data"), { recursive: true, encoding: "utf8" });
  return join(folder, "data", names.find((name) => /[0-9a-f]{64}\.sqlite$/.test(name)) ?? "");
}

async function build() {
  if (kind === "postgres") {
    await sqlAt(DATABASE_URL, readFileSync(join(FIRST, "postgres.sql"), "utf8"));
    await sqlAt(DATABASE_URL, `set search_path = agent_offers; ${copies()} analyze`);
    return;
  }
  // The object makes its file, which is then replaced.
  if (kind === "workers") await (await start()).kill();
  const file = sqliteFile();
  for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
  copyFileSync(join(FIRST, "store.sqlite"), file);
  const connection = new (loadDriver())(file);
  connection
    .exec(`pragma cache_size = -500000; begin; ${copies()} commit; pragma journal_mode = wal`)
    .close();
}

/** A digest of the copies' rows, and how many of the copies a search by agent finds. */
async function inspect(withIndex = false) {
  const place: Pick<Place, "read"> =
    kind === "postgres"
      ? await postgresPlace(DATABASE_URL)
      : { read: (use) => readSqlite(sqliteFile(), use) };
  return place.read(async ({ format, pages }) => {
    const hash = createHash("sha256");
    const listed = new Set();
    for await (const { table, rows } of pages) {
      if (table === "search_terms" && !withIndex) break;
      for (const row of rows) {
        if (!row.some((cell) => typeof cell === "string" && cell.endsWith(TAIL))) continue;
        if (table in LEDGER) hash.update(row.slice(0, LEDGER[table]).join("\0"));
        if (table === "search_terms" && String(row[0]).startsWith("agent:")) listed.add(row[2]);
      }
    }
    return { format, digest: hash.digest("hex"), listed: withIndex ? listed.size : undefined };
  });
}

async function isRebuilding() {
  const select = "select value from settings where name = 'reports_rebuild' and value <> 'null'";
  if (kind === "postgres")
    return (await sqlAt(DATABASE_URL, select.replace("settings", "agent_offers.settings")))[0];
  const connection = new (loadDriver())(sqliteFile());
  const row = connection.prepare(select).get();
  connection.close();
  return row;
}

async function startWorker() {
  const { script, configModule } = await dryRun();
  const began = performance.now();
  const miniflare = new Miniflare({
    cf: false,
    port,
    modulesRoot: "/",
    modules: [
      { type: "ESModule", path: "/worker.js", contents: script },
      { type: "Text", path: `/${configModule}`, contents: config },
    ],
    compatibilityDate: "2026-04-01",
    compatibilityFlags: ["nodejs_compat"],
    durableObjects: { AGENT_OFFERS: { className: "AgentOffersStore", useSQLite: true } },
    durableObjectsPersist: join(folder, "data"),
    bindings: { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN },
  });
  await miniflare.ready;
  return { began, kill: () => miniflare.dispose() };
}

function startServe() {
  const child = spawn(
    process.execPath,
    [CLI, "serve", "--port", String(port), "--no-request-log"],
    {
      cwd: folder,
      env: { ...process.env, AGENT_OFFERS_MERCHANT_TOKEN: TOKEN, DATABASE_URL },
      stdio: ["ignore", "ignore", "inherit"],
    },
  );
  const ended = once(child, "close");
  process.once("exit", () => child.kill("SIGKILL"));
  return { began: performance.now(), kill: () => child.kill("SIGKILL") && ended };
}

async function start() {
  const { began, kill } = kind === "workers" ? await startWorker() : startServe();
  const health = () => fetch(`${url}/agent-offers/health`).catch(() => undefined);
  while ((await health())?.status !== 200) {
    if (performance.now() - began > LIFE_MS) throw new Error("The gateway did not start.");
    await sleep(50);
  }
  return { kill, seconds: (performance.now() - began) / 1000 };
}

process.once("SIGTERM", () => process.exit(1));
mkdirSync(join(folder, "data"), { recursive: true });
writeFileSync(join(folder, "agent-offers.yaml"), config);
const record = join(folder, "before.json");
const built = join(folder, "built");
if (!existsSync(built)) await build();
writeFileSync(built, "");
if (!existsSync(record)) writeFileSync(record, JSON.stringify(await inspect()));
const before = JSON.parse(readFileSync(record, "utf8"));
console.log("Before:", before);

let killed = 0;
do {
  const { kill, seconds } = await start();
  // The first report that is read sets the index's job going.
  await client.merchant("/overview", undefined, "GET");
  const times: number[] = [];
  for (const end = Date.now() + LIFE_MS; Date.now() < end; await sleep(500)) {
    const began = performance.now();
    await client.offer();
    times.push(performance.now() - began);
    if (kind !== "workers" && !(await isRebuilding())) break;
  }
  await kill();
  console.log(
    `Answered after ${seconds.toFixed(1)} s, made ${times.length} offers (median ${median(times).toFixed(0)} ms), and was killed at`,
    (await isRebuilding()) ?? "the end",
  );
} while (++killed < Number(kills) && (await isRebuilding()));

const isFinished = !(await isRebuilding());
const after = await inspect(isFinished);
console.log("After:", after);
if (after.digest !== before.digest) throw new Error("Rows were changed or lost.");
if (isFinished && after.listed !== COUNT) throw new Error("Some are not listed.");
