import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { loadDriver } from "../../src/storage/sqlite/driver.js";
import { groupCommit } from "../../src/storage/sqlite/group-commit.js";
import { groupRead } from "../../src/storage/sqlite/group-read.js";
import { scratch } from "../support/gateway.js";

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
  const { add } = groupCommit(connection);
  const results = await Promise.allSettled([
    add(() => insert(1)),
    add(() => insert(2) && fail()),
    add(() => insert(3)),
  ]);
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect([numbers(), commits()]).toEqual([[1, 3], 1]);
});

it("reads together, and sees all that was committed before the last read was asked for", async () => {
  const { file, connection, commits, numbers } = connect();
  const { add } = groupRead(connection);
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
  const { add } = groupRead(connection);
  const reads = [add(numbers), add(numbers)];
  connection.close();
  for (const { status } of await Promise.allSettled(reads)) expect(status).toBe("rejected");
});
