import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Plan } from "../../src/cli/init/plan.js";
import { ignored } from "../../src/cli/init/project.js";
import { databaseFile, summaryOfFile } from "../../src/runtime/node/database.js";
import { atOnce } from "../adapters/storage/set-up.js";
import { scratch, TOKEN } from "../support/gateway.js";
import { POSTGRES, usePostgres } from "../support/postgres.js";
import { CLI, runNode } from "../support/process.js";
import {
  type Message,
  messageOn,
  offerRequest,
  type Served,
  serve,
  shopFolder,
} from "../support/served.js";

function commandsIn(cwd: string, DATABASE_URL = "") {
  const env = { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN, DATABASE_URL };
  return (...args: string[]) => runNode([CLI, ...args], { cwd, env });
}

const refused = (cause: RegExp) => ({ code: 1, stdout: "", stderr: expect.stringMatching(cause) });

async function codeFrom(gateway: Served): Promise<string> {
  const { body: offer } = await gateway.send(offerRequest());
  return (await gateway.send(messageOn(offer, "accept"))).body.handoff.code;
}

test("a backup taken under load restores every answer, and the folder that is left is refused", async () => {
  const folder = shopFolder();
  const run = commandsIn(folder);
  const gateway = await serve(folder, { args: ["--no-request-log"] });
  const code = await codeFrom(gateway);
  const before = await atOnce(20, async (): Promise<[Message, string]> => {
    const request = offerRequest();
    return [request, (await gateway.send(request)).text];
  });

  let isDone = false;
  const load = atOnce(2, async () => {
    while (!isDone) expect((await gateway.send(offerRequest())).status).toBe(201);
  });
  const result = await run("backup", "monday.backup");
  isDone = true;
  await load;
  expect([result.code, result.stderr]).toEqual([0, ""]);
  expect(statSync(join(folder, "monday.backup")).mode & 0o777).toBe(0o600);
  expect((await gateway.hold(code, "first")).status).toBe(200);

  expect(await run("restore", "monday.backup", "--replace")).toEqual(refused(/Stop it first/));
  expect((await run("restore", "monday.backup", "--data", "restored")).code).toBe(0);
  expect(await run("serve", "--port", "0", "--data", "restored")).toEqual(refused(/To rehearse/));
  expect((await run("backup", "real.backup")).code).toBe(0);
  await gateway.stop();
  const restored = await serve(folder, { args: ["--data", "restored"] });
  for (const [request, text] of before) expect((await restored.send(request)).text).toBe(text);
  expect((await restored.hold(code, "second")).body.code).toBe("offer_expired");

  execFileSync("git", ["init", "--quiet"], { cwd: folder });
  const [stale, served, checked, fresh] = await Promise.all([
    run("backup", "stale.backup"),
    run("serve", "--port", "0"),
    run("check"),
    run("backup", "tuesday.backup", "--data", "restored"),
  ]);
  const outOfDate = refused(/last ran in \S+restored\S+, so the copy in \S+data\S+ is out of date/);
  expect([stale, served, checked]).toEqual([outOfDate, outOfDate, outOfDate]);
  expect([fresh.code, fresh.stderr]).toEqual([0, expect.stringMatching(/Git does not ignore/)]);

  mkdirSync(join(folder, "copied"));
  copyFileSync(join(folder, "monday.backup"), join(folder, "copied/agent-offers.sqlite"));
  expect(await run("serve", "--port", "0", "--data", "copied")).toEqual(
    refused(/put in place with `agent-offers restore`/),
  );
});

test("a restore to another folder keeps later rotations, or says that they are undone", async () => {
  const folder = shopFolder();
  const run = commandsIn(folder);
  const gateway = await serve(folder);
  const rotate = (name: string) => run("rotate", name, "--overlap", "0s", "--url", gateway.url);
  const rotationsIn = (data: string) => summaryOfFile(databaseFile(join(folder, data))).rotations;
  await run("backup", "m.backup");
  await rotate("proof-key");
  expect((await run("restore", "m.backup", "--data", "restored")).stderr).toBe("");
  expect(rotationsIn("restored")).toMatchObject({ proofKeys: rotationsIn("data")?.proofKeys });

  await rotate("merchant-token");
  await gateway.stop();
  await (await serve(folder, { args: ["--data", "restored"] })).stop();
  expect(rotationsIn("restored")).toHaveProperty("merchant");
  expect(rotationsIn("restored")).toEqual(rotationsIn("data"));

  rmSync(join(folder, "restored"), { recursive: true });
  expect((await run("restore", "m.backup", "--data", "again")).stderr).toMatch(/is undone/);
});

test("a backup that cannot be made says why, and leaves nothing", async () => {
  const folder = scratch();
  const backup = (file: string) => commandsIn(folder)("backup", file);
  expect(await backup("copy")).toEqual(refused(/no store in/));
  mkdirSync(join(folder, "data"));
  writeFileSync(
    join(folder, "data/agent-offers.sqlite"),
    "this is not a database, but it is long enough",
  );
  writeFileSync(join(folder, "older"), "precious");
  expect(await Promise.all(["copy", "absent/copy", "older"].map(backup))).toEqual(
    [/not a database/, /no folder absent/, /exists already/].map(refused),
  );
  expect([readdirSync(folder).sort(), readFileSync(join(folder, "older"), "utf8")]).toEqual([
    ["data", "older"],
    "precious",
  ]);
});

test.each(["node", "workers"])("a new project on %s keeps backups out of Git", (runtime) => {
  const cwd = scratch();
  writeFileSync(join(cwd, ".gitignore"), ignored({ runtime } as Plan).join("\n"));
  for (const name of ["monday.backup", "monday.sqlite", "agent-offers.1.partial", "products.csv"])
    writeFileSync(join(cwd, name), "");
  const git = (...args: string[]) => execFileSync("git", args, { cwd, encoding: "utf8" });
  git("init", "--quiet");
  expect(git("ls-files", "--others", "--exclude-standard")).toBe(".gitignore\nproducts.csv\n");
});

describe.skipIf(!POSTGRES)("a DATABASE_URL", () => {
  const server = usePostgres();

  test("is refused once the store has been restored to another database", async () => {
    const folder = shopFolder();
    const [old, next] = [await server.create(), await server.create()];
    const serveOnce = async (DATABASE_URL: string) =>
      (await serve(folder, { env: { DATABASE_URL } })).stop();
    const onOld = commandsIn(folder, old);
    await serveOnce(old);
    await onOld("backup", "m.backup");
    expect((await commandsIn(folder, next)("restore", "m.backup")).stderr).toMatch(/is undone/);
    await serveOnce(next);
    const [stale, served, byAnotherName] = await Promise.all([
      onOld("backup", "stale.backup"),
      onOld("serve", "--port", "0"),
      commandsIn(folder, next.replace("127.0.0.1", "localhost"))("backup", "fresh.backup"),
    ]);
    expect([stale, served]).toEqual([refused(/out of date/), refused(/out of date/)]);
    expect(byAnotherName.code).toBe(0);
  });

  test("starts nothing beside a SQLite store until that is moved, even with no record of it", async () => {
    const folder = shopFolder();
    const DATABASE_URL = await server.create();
    const run = commandsIn(folder, DATABASE_URL);
    const gateway = await serve(folder);
    const code = await codeFrom(gateway);
    await gateway.stop();
    const record = join(folder, "agent-offers.yaml.store-id");
    const recorded = readFileSync(record);
    rmSync(record);
    expect(await run("serve", "--port", "0")).toEqual(refused(/move sqlite postgres/));
    writeFileSync(record, recorded);

    const moved = await run("move", "sqlite", "postgres");
    expect([moved.code, moved.stderr]).toEqual([0, ""]);
    expect(moved.stdout).not.toContain(new URL(DATABASE_URL).password);
    const onPostgres = await serve(folder, { env: { DATABASE_URL } });
    expect((await onPostgres.hold(code, "first")).status).toBe(200);
    expect(await commandsIn(folder)("backup", "old.backup")).toEqual(refused(/has moved to/));
    expect(await commandsIn(folder)("check")).toEqual(refused(/has moved to/));
  });
});
