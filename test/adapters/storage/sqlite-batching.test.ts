import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { readSetting, writeSetting } from "../../../src/adapters/storage/settings.js";
import { batchReads, batchWrites } from "../../../src/adapters/storage/sqlite/batching.js";
import { loadDriver, openSqlite } from "../../../src/adapters/storage/sqlite/node.js";
import { scratch } from "../../support/gateway.js";

function connect(file = join(scratch(), "groups.sqlite")) {
  const statements: string[] = [];
  const connection = new (loadDriver())(file, { verbose: (sql) => statements.push(String(sql)) });
  onTestFinished(() => void connection.close());
  connection.pragma("journal_mode = WAL");
  connection.exec("create table if not exists numbers (n integer)");
  return {
    file,
    connection,
    commits: () => statements.filter((sql) => sql === "COMMIT").length,
    insert: (n: number) => connection.prepare("insert into numbers values (?)").run(n).changes,
    numbers: () => connection.prepare("select n from numbers").pluck().all(),
  };
}

function fail(): never {
  throw new Error("refused");
}

it("commits writes together, and undoes only the one that throws", async () => {
  const { connection, commits, insert, numbers } = connect();
  const { add } = batchWrites(connection, () => 0);
  const results = await Promise.allSettled([
    add(() => insert(1)),
    add(() => insert(2) && fail()),
    add(() => insert(3)),
  ]);
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect([numbers(), commits()]).toEqual([[1, 3], 1]);
});

it("waits for the writes of requests that are still reading, but not for ever", async () => {
  const { connection, commits, insert } = connect();
  let reads = 0;
  const { add } = batchWrites(connection, () => reads++);
  const first = add(() => insert(1));
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
  await Promise.all([first, add(() => insert(2))]);
  expect(commits()).toBe(1);
});

it("reads together, and sees all that was committed before the last read was asked for", async () => {
  const { file, connection, commits, numbers } = connect();
  const { add } = batchReads(connection);
  const reads = [add(numbers), add(fail)];
  connect(file).insert(7);
  expect(await Promise.allSettled([...reads, add(numbers)])).toMatchObject([
    { value: [7] },
    { status: "rejected" },
    { value: [7] },
  ]);
  expect(commits()).toBe(1);
});

it("fails the reads of a database that has closed", async () => {
  const { connection, numbers } = connect();
  const { add } = batchReads(connection);
  const reads = [add(numbers), add(numbers)];
  connection.close();
  for (const { status } of await Promise.allSettled(reads)) expect(status).toBe("rejected");
});

it("leaves one whole file when a busy store closes", async () => {
  const folder = scratch();
  const file = join(folder, "busy.sqlite");
  const database = openSqlite(file);
  const write = (n: number) => database.write(() => writeSetting(`setting ${n}`, "x".repeat(100)));
  await Promise.all(Array.from({ length: 1000 }, (_, n) => write(n)));
  await database.close();
  expect(readdirSync(folder)).toEqual(["busy.sqlite"]);
  const reopened = openSqlite(file);
  expect(await reopened.read(() => readSetting("setting 999"))).toHaveLength(100);
  await reopened.close();
});
