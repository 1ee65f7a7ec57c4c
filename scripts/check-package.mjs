// Installs the tarball outside the checkout, and tries it as a user would. Needs the npm registry.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PATIENCE_MS = 60_000;
const SQLITE_BINARY = "node_modules/better-sqlite3-node20/build/Release/better_sqlite3.node";
const CLI = "node_modules/agent-offers/dist/cli/main.js";

const TYPED_USE = `
import { type Catalog, SetupError } from "agent-offers";
import { connect } from "agent-offers/client";
import { agentOffers } from "agent-offers/node";
import { agentOffers as onWorkers } from "agent-offers/worker";
import { x402Platform } from "agent-offers/x402";
import express from "express";

declare const catalog: Catalog;
express().use(await agentOffers({ config: "agent-offers.yaml", data: "./data", catalog }));
export const { worker } = onWorkers({ config: "", x402: x402Platform });
export const total: string = (await (await connect("")).requestOffer({ items: [] })).total;
export const error: Error = new SetupError();
// @ts-expect-error: the types are real, and not \`any\`
await agentOffers({ config: 7 });
`;

const work = mkdtempSync(join(tmpdir(), "agent-offers-package-"));
const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const tool = (name) => join(ROOT, "node_modules/.bin", name);

function run(command, args, cwd = work) {
  try {
    return execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
  } catch (error) {
    throw new Error(`${command} ${args.join(" ")} failed:\n${error.stdout}${error.stderr}`);
  }
}

/** Starts a server, and stops it once it has printed `ready` and `use` is done. */
async function serving(node, args, { cwd, env, ready }, use) {
  const options = { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] };
  const child = spawn(node, args, { ...options, timeout: PATIENCE_MS });
  const closed = once(child, "close");
  let output = "";
  try {
    await new Promise((resolve, reject) => {
      closed.then(() => reject(new Error(`${args.join(" ")} ended early:\n${output}`)));
      child.stdout.on("data", (chunk) => {
        output += chunk;
        if (ready.test(output)) resolve();
      });
    });
    await use(output);
  } finally {
    child.kill();
    await closed;
  }
}

/** Without install scripts, which would compile SQLite for a minute. */
function install(cwd, packages) {
  run(
    "npm",
    ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", ...packages],
    cwd,
  );
  if (Number(process.versions.napi) < 10)
    cpSync(join(ROOT, SQLITE_BINARY), join(cwd, SQLITE_BINARY));
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function smokeTest(node) {
  await serving(
    node,
    [CLI, "demo", "--port", "0"],
    { cwd: work, ready: /still running/ },
    (output) => assert.match(output, /status +redeemed/),
  );

  const [cwd, port] = [join(work, "examples/express"), await freePort()];
  const config = readFileSync(join(ROOT, "examples/express/agent-offers.yaml"), "utf8");
  writeFileSync(join(cwd, "agent-offers.yaml"), config.replace(":3000", `:${port}`));
  await serving(node, ["shop.mjs"], { cwd, env: { PORT: port }, ready: /Listening/ }, () =>
    assert.match(run(node, ["buy.mjs", `http://127.0.0.1:${port}`], cwd), /A good card: 200/),
  );
  console.log(`ok: the demo and the middleware, on Node ${run(node, ["--version"]).trim()}`);
}

try {
  run("npm", ["pack", "--pack-destination", work], ROOT);
  const tarball = join(work, readdirSync(work)[0]);
  run(tool("publint"), ["--strict", tarball]);
  run(tool("attw"), ["--profile", "esm-only", tarball]);
  console.log("ok: publint and attw");

  writeFileSync(join(work, "package.json"), '{ "private": true, "type": "module" }');
  const pinned = (name) => `${name}@${devDependencies[name]}`;
  install(work, [tarball, ...["express", "@types/express", "@types/node"].map(pinned)]);
  for (const path of ["examples/express", "examples/local-agent.mjs"]) {
    cpSync(join(ROOT, path), join(work, path), { recursive: true });
  }
  await smokeTest(process.execPath);

  writeFileSync(join(work, "use.ts"), TYPED_USE);
  run(tool("tsc"), ["--noEmit", "--strict", "--module", "nodenext", "--types", "node", "use.ts"]);
  console.log("ok: the types, with every declaration checked");

  // Outside `work`'s node_modules, so that the project has only what it installs itself.
  const project = mkdtempSync(`${work}-project-`);
  try {
    run(process.execPath, [
      CLI,
      "init",
      "--catalog",
      "examples/express/products.csv",
      "--dir",
      project,
    ]);
    install(project, []);
    assert.match(run(process.execPath, [CLI, "check", "--middleware"], project), /Errors: 0/);
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
  console.log("ok: a project from `init` installs, and passes `check`");

  if (spawnSync("micromamba", ["--version"]).error) {
    console.log("skipped: Node 24, because micromamba is not on the PATH");
  } else {
    const channel = ["--override-channels", "--channel", "conda-forge"];
    run("micromamba", [
      "create",
      "--yes",
      "--prefix",
      join(work, "node24"),
      ...channel,
      "nodejs=24",
    ]);
    await smokeTest(join(work, "node24/bin/node"));
  }
} finally {
  rmSync(work, { recursive: true, force: true });
}
