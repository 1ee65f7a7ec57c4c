import { execFileSync } from "node:child_process";
import { existsSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { query } from "../../src/adapters/storage/database.js";
import { readSetting, writeSetting } from "../../src/adapters/storage/settings.js";
import { batchWrites } from "../../src/adapters/storage/sqlite/batching.js";
import { loadDriver } from "../../src/adapters/storage/sqlite/node.js";
import { DiskReserve } from "../../src/adapters/storage/sqlite/reserve.js";
import { SECOND } from "../../src/lib/time.js";
import { databaseFile, openDatabase } from "../../src/runtime/node/database.js";
import { atOnce } from "../adapters/storage/set-up.js";
import { scratch, testStore } from "../support/gateway.js";
import { needs } from "../support/needs.js";

const PRLIMIT = needs("prlimit, from util-linux", ["/usr/bin/prlimit"].find(existsSync));

function connect(file: string) {
  const connection = new (loadDriver())(file);
  onTestFinished(() => void connection.close());
  return connection;
}

function limitFiles(size: string) {
  const limit = (bytes: string) =>
    void execFileSync(PRLIMIT ?? "", [`--pid=${process.pid}`, `--fsize=${bytes}:`]);
  limit(size);
  onTestFinished(() => limit("unlimited"));
}

async function setUp() {
  const folder = scratch();
  const settings = { identity: { rate_limit: "9999/min" } };
  const store = await testStore({ settings, openDatabase: () => openDatabase(folder, {}) });
  return { folder, store, other: connect(databaseFile(folder)) };
}

test.skipIf(!PRLIMIT)(
  "when files cannot grow, writes get 503 and leave nothing, and then recover",
  async () => {
    const { store, other } = await setUp();
    const ask = (n: number) => store.request({ id: `the-message-number-${n}` });

    limitFiles("600000");
    const replies: Awaited<ReturnType<typeof ask>>[] = [];
    while (replies.length < 400 && !replies.some(({ status }) => status === 503))
      replies.push(...(await atOnce(8, (n) => ask(replies.length + n))));
    expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([201, 503]));
    expect((await store.request({}, { agent: null })).status).toBe(200);
    expect((await ask(0)).text).toBe(replies[0]?.text);

    limitFiles("unlimited");
    for (const [n, { status, text }] of replies.entries()) {
      const again = await ask(n);
      expect([again.status, again.headers.has("idempotent-replayed")]).toEqual([
        201,
        status === 201,
      ]);
      if (status === 201) expect(again.text).toBe(text);
    }
    expect(other.prepare("select count(*) from negotiations").pluck().get()).toBe(replies.length);
    expect(other.pragma("integrity_check", { simple: true })).toBe("ok");
  },
);

test.skipIf(!PRLIMIT)(
  "a restart with no room at all serves what is stored, says so, and recovers",
  async () => {
    const folder = scratch();
    let limit = "unlimited";
    const store = await testStore({
      openDatabase() {
        limitFiles(limit);
        return openDatabase(folder, {});
      },
    });
    const { body: handoff } = await store.accept(await store.offer());
    const held = await store.redeem(handoff);
    await store.database.write(() => query(({ db, t }) => db.delete(t.jobs))());
    const signs = async () => [
      (await store.send("GET", "/agent-offers/health")).status,
      /^agent_offers_database_up (.)/m.exec(
        (await store.merchant("/metrics", undefined, "GET")).text,
      )?.[1],
      (await store.health()).warnings,
      (await store.request()).status,
    ];

    limit = "0";
    await store.restart();
    expect((await store.redeem(handoff)).text).toBe(held.text);
    expect((await store.redeem(handoff, { dry_run: true })).status).toBe(200);
    expect(await signs()).toEqual([503, "0", [expect.stringContaining("is full")], 503]);

    limitFiles("unlimited");
    store.advance(SECOND);
    await store.runJobs();
    expect(await store.gateway.nextJobAt()).toBeDefined();
    expect(await signs()).toEqual([200, "1", [], 201]);
  },
);

test.skipIf(!PRLIMIT)("a full disk stops offers, and its reserve goes to checkouts", async () => {
  const { store, folder } = await setUp();
  const { body: handoff } = await store.accept(await store.offer());
  // Neither the reserve nor the log can grow, but a checkpoint lets the log be written again.
  truncateSync(join(folder, "agent-offers.reserve"), 4_000_000);
  limitFiles(String(statSync(`${databaseFile(folder)}-wal`).size));
  expect((await store.request()).status).toBe(503);
  const { body: held } = await store.redeem(handoff);
  const { body } = await store.merchant(`/redemptions/${held.redemption_id}/confirm`);
  expect([body.status, (await store.request()).status]).toEqual(["confirmed", 503]);
});

function noRoom(): never {
  throw Object.assign(new Error("no room"), { code: "SQLITE_IOERR_WRITE" });
}

test("space that is freed inside the database ends a full disk", () => {
  // With no folder, the reserve can never be made whole.
  const reserve = new DiskReserve(join(scratch(), "missing", "reserve"));
  expect(() => reserve.cover(noRoom)).toThrow("no room");
  expect([1e6, 9e6].map((free) => reserve.isDiskFull(() => free))).toEqual([true, false]);
});

test("a write that fails on a disk with room is given up", () => {
  const reserve = new DiskReserve(join(scratch(), "reserve"));
  expect(() => reserve.cover(() => reserve.isDiskFull() || noRoom())).toThrow("no room");
});

test("the reserve is given up only as far as a write needs, and is then made whole", () => {
  const file = join(scratch(), "reserve");
  const reserve = new DiskReserve(file);
  const whole = statSync(file).size;
  const freed = reserve.cover(() => {
    const room = whole - statSync(file).size;
    return room < 200_000 ? noRoom() : room;
  });
  expect([freed, reserve.isDiskFull(), statSync(file).size]).toEqual([256 * 1024, false, whole]);
});

test("strangers who ask for health share one trial write", async () => {
  const folder = scratch();
  const store = await testStore({ now: () => 0, openDatabase: () => openDatabase(folder, {}) });
  const other = connect(databaseFile(folder));
  const commits = new Set<unknown>();
  for (let asked = 0; asked < 20; asked++) {
    store.advance(100);
    expect((await store.send("GET", "/agent-offers/health")).status).toBe(200);
    commits.add(other.pragma("data_version", { simple: true }));
  }
  expect(commits.size).toBe(1);
});

test("of writes that share a commit on a full disk, exactly those that were kept are acknowledged", async () => {
  const connection = connect(join(scratch(), "full.sqlite"));
  connection.exec("create table kept (n integer, filler blob); pragma max_page_count = 8");
  const insert = connection.prepare("insert into kept values (?, zeroblob(?))");
  const commits = batchWrites(connection, () => 0);
  const results = await Promise.allSettled(
    [10, 1e6, 10].map((size, n) => commits.add(() => insert.run(n, size))),
  );
  expect(results[1]).toMatchObject({ reason: { code: "SQLITE_FULL" } });
  expect(connection.prepare("select n from kept").pluck().all()).toEqual(
    results.flatMap(({ status }, n) => (status === "fulfilled" ? [n] : [])),
  );
});

test("a locked database gives 503 to writes, serves reads meanwhile, and recovers", async () => {
  const { store, other } = await setUp();
  const offer = await store.offer();
  other.exec("begin immediate");
  const [accept, read] = await Promise.all([store.accept(offer), store.get(offer)]);
  expect([accept.status, accept.headers.get("retry-after"), read.status]).toEqual([503, "1", 200]);
  other.exec("rollback");
  expect((await store.accept(offer)).status).toBe(200);
});

test("a brief lock is waited out without blocking the process", async () => {
  const { store, other } = await setUp();
  other.exec("begin immediate");
  const writing = store.database.write(() => writeSetting("name", 1));
  // More turns than a batch may take to gather, so that it has met the lock.
  for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
  other.exec("rollback");
  await writing;
  expect(await store.database.read(() => readSetting("name"))).toBe(1);
});

test("a database from a newer release is refused", async () => {
  const { folder, other } = await setUp();
  other.exec("insert into schema_versions values (99)");
  await expect(openDatabase(folder, {})).rejects.toThrow(
    /newer release \(format 99.*Nothing was changed/,
  );
});
