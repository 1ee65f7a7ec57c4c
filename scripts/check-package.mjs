// Installs the tarball outside the checkout, and tries it as a user would. Needs the npm registry.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PATIENCE_MS = 60_000;
const PACKAGE = "node_modules/agent-offers";
const NODE_20_SQLITE = "sqlite-node20/node_modules";
const CLI = `${PACKAGE}/dist/cli/main.js`;
const INSTALL = ["install", "--no-audit", "--no-fund", "--prefer-offline"];

const TYPED_USE = `
import { type Catalog, SetupError } from "agent-offers";
import { hostedAgent } from "agent-offers/agent";
import { connect } from "agent-offers/client";
import { agentOffers } from "agent-offers/node";
import { agentOffers as onWorkers } from "agent-offers/worker";
import { x402Platform } from "agent-offers/x402";
import express from "express";

declare const catalog: Catalog;
express().use(await agentOffers({ config: "agent-offers.yaml", data: "./data", catalog }));
export const { worker } = onWorkers({ config: "", x402: x402Platform });
export const { AgentObject } = hostedAgent({ url: "https://agent.example" });
export const total: string = (await (await connect("")).requestOffer({ items: [] })).total;
export const error: Error = new SetupError();
// @ts-expect-error: the types are real, and not \`any\`
await agentOffers({ config: 7 });
`;

const work = mkdtempSync(join(tmpdir(), "agent-offers-package-"));
const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const tool = (name) => join(ROOT, "node_modules/.bin", name);

function run(command, args, cwd = work, env = {}) {
  try {
    return execFileSync(command, args, {
      cwd,
      env: { ...process.env, ...env },
      encoding: "utf8",
      stdio: "pipe",
    });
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

/** Without install scripts, which on Node 20 would compile SQLite for a minute. */
function install(cwd, packages) {
  run("npm", [...INSTALL, "--ignore-scripts", ...packages], cwd);
  if (Number(process.versions.napi) < 10)
    cpSync(join(ROOT, NODE_20_SQLITE), join(cwd, PACKAGE, NODE_20_SQLITE), { recursive: true });
}

/** A project from `init` must install, and pass `check`. */
function tryProject(runtime, installIn, node = process.execPath) {
  // Outside `work`'s node_modules, so that the project has only what it installs itself.
  const project = mkdtempSync(`${work}-project-`);
  try {
    const catalog = "examples/express/products.csv";
    run(node, [CLI, "init", "--catalog", catalog, "--runtime", runtime, "--dir", project]);
    installIn(project);
    assert.match(run(node, [CLI, "check"], project), /Errors: 0/);
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}

/** With every install script, as a user would. It must neither fetch nor compile a second SQLite. */
function installWithoutCompiling(cwd, env) {
  run("npm", INSTALL, cwd, env);
  const files = readdirSync(join(cwd, "node_modules"), { recursive: true });
  assert.deepEqual(
    files.filter((path) => /better-sqlite3-node20$|\.o$/.test(path)),
    [],
  );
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

  const readme = readFileSync(join(work, PACKAGE, "README.md"), "utf8");
  const linked = [...readme.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, path]) => path);
  assert.ok(linked.includes("docs/merchants/start.md"));
  assert.deepEqual(
    linked.filter((path) => !existsSync(join(work, PACKAGE, path))),
    [],
  );
  console.log("ok: the package holds all that its README links to");

  tryProject("node", (project) => install(project, []));
  tryProject("workers", installWithoutCompiling);
  console.log("ok: projects from `init` install and pass `check`, and a Worker's compiles nothing");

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
    const bin = join(work, "node24/bin");
    const env = { PATH: `${bin}${delimiter}${process.env.PATH}` };
    await smokeTest(join(bin, "node"));
    tryProject("node", (project) => installWithoutCompiling(project, env), join(bin, "node"));
    console.log("ok: on Node 24, an install compiles nothing");
  }
} finally {
  rmSync(work, { recursive: true, force: true });
}
