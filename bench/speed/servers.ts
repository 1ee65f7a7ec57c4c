import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Miniflare } from "miniflare";
import { remoteCatalog } from "../../src/cli/import.js";
import { importProducts } from "../../src/core/catalog/catalog-store.js";
import { dryRun } from "../../test/support/wrangler.js";
import { AGENT, HOST, PRODUCTS, PUBLIC_KEY } from "./requests.js";

export const TOKEN = "the-benchmark's-merchant-token";

const SETTINGS = {
  store: {
    name: "Benchmark",
    url: `https://${HOST}`,
    currency: "USD",
    market: "US-NY",
    lead_time: "3d",
  },
  policy: { max_discount: "15%", min_margin: "20%" },
  identity: { agents: [{ url: AGENT, rate_limit: "1000000/s", keys: [PUBLIC_KEY] }] },
};

const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const DIST = path("../../dist");

// Last made, first undone: a server is killed before its folder goes.
const cleanups: (() => void)[] = [];
process.once("exit", () => {
  for (const cleanup of cleanups.toReversed()) cleanup();
});

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "agent-offers-bench-"));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Each server is a process of its own, with its log going to a file. */
async function start(args: string[], cwd: string, env: object = {}) {
  const log = join(cwd, "log");
  const child = spawn(process.execPath, args, {
    cwd,
    env: {
      ...process.env,
      DATABASE_URL: undefined,
      PUBLIC_KEY: JSON.stringify(PUBLIC_KEY),
      ...env,
    },
    stdio: ["ignore", "pipe", openSync(log, "w")],
  });
  cleanups.push(() => child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const [line] = await Promise.race([once(child.stdout ?? child, "data"), exited]);
  const port = Number(/127\.0\.0\.1:(\d+)/.exec(String(line))?.[1]);
  if (!port) throw new Error(`${args[0]} did not start: ${readFileSync(log, "utf8")}`);
  return {
    port,
    pid: child.pid,
    async stop() {
      child.kill();
      await exited;
    },
  };
}

export function startBaseline() {
  return start([path("baseline.mjs")], scratch());
}

export function startBare() {
  return start([path("bare.mjs")], scratch());
}

/** A copy of the build with one piece of text changed. It lies beside `dist`, to find the same packages. */
export function buildWith(file: string, text: string, replacement: string) {
  const build = mkdtempSync(`${DIST}-bench-`);
  cleanups.push(() => rmSync(build, { recursive: true }));
  cpSync(DIST, build, { recursive: true });
  const source = readFileSync(join(build, file), "utf8");
  if (!source.includes(text)) throw new Error(`${file} no longer has ${text}`);
  writeFileSync(join(build, file), source.replace(text, replacement));
  return build;
}

/** The real command, with its defaults. */
export function startGateway({ env = {}, policy = {}, build = DIST } = {}) {
  const folder = scratch();
  const rows = PRODUCTS.map(({ sku, title, price, cost }) => [
    sku,
    title,
    (price / 100).toFixed(2),
    (cost / 100).toFixed(2),
  ]);
  writeFileSync(join(folder, "products.csv"), ["sku,title,price,cost", ...rows, ""].join("\n"));
  writeFileSync(
    join(folder, "agent-offers.yaml"),
    JSON.stringify({
      ...SETTINGS,
      policy: { ...SETTINGS.policy, ...policy },
      catalog: "products.csv",
    }),
  );
  return start([join(build, "cli/main.js"), "serve", "--port", "0"], folder, {
    AGENT_OFFERS_MERCHANT_TOKEN: TOKEN,
    ...env,
  });
}

/** Its clock stands at `start`, and moves by `step` with each request. */
export function startCrowdGateway(clock: { start: number; step: number }) {
  const data = scratch();
  return start([path("crowd.mjs")], data, {
    CROWD: JSON.stringify({ settings: SETTINGS, products: PRODUCTS, data, ...clock }),
  });
}

/** What `wrangler deploy` would upload, in local workerd. */
export async function startWorker() {
  const { script, configModule } = await dryRun();
  const miniflare = new Miniflare({
    cf: false,
    host: "127.0.0.1",
    // A socket of its own, so that the load does not pass through Miniflare's Worker as well.
    unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
    modulesRoot: "/",
    modules: [
      { type: "ESModule", path: "/worker.js", contents: script },
      { type: "Text", path: `/${configModule}`, contents: JSON.stringify(SETTINGS) },
    ],
    compatibilityDate: "2026-04-01",
    compatibilityFlags: ["nodejs_compat"],
    durableObjects: { AGENT_OFFERS: { className: "AgentOffersStore", useSQLite: true } },
    durableObjectsPersist: scratch(),
    bindings: { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN },
    outboundService: () => Promise.reject(new Error("The benchmark makes no outside call.")),
    handleRuntimeStdio(...streams) {
      for (const stream of streams) stream.resume();
    },
  });
  const { origin: url, port } = await miniflare.unsafeGetDirectURL();
  const wait = (_: number, cause: string) => Promise.reject(new Error(cause));
  const catalog = await remoteCatalog({ url, token: TOKEN, fetch, wait });
  await importProducts(catalog, { source: "bench", products: PRODUCTS, now: Date.now });
  return { port: Number(port), stop: () => miniflare.dispose() };
}
