// The hosted agent as it is deployed: the command on Node, and the Worker that `init` writes.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Miniflare } from "miniflare";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { TARBALL } from "../../src/cli/init/project.js";
import { scratch, type TestStore } from "../support/gateway.js";
import { answer, openStore } from "../support/hosted-agent.js";
import { APPROVE, mcpHost, REVISIONS } from "../support/mcp-host.js";
import { CLI, freePort, ROOT, runNode, startNode } from "../support/process.js";
import { dryRun } from "../support/wrangler.js";

const folder = mkdtempSync(join(tmpdir(), "agent-offers-"));
let store: TestStore;

beforeAll(async () => {
  store = await openStore({ keep: true });
});
afterAll(async () => {
  await store.close();
  rmSync(folder, { recursive: true });
});

/** Haggles, has the agent restarted, and gets a checkout. */
async function buy(mcp: string, revision: string, reply?: () => object, restart?: () => unknown) {
  const { call } = await mcpHost(mcp, revision, reply);
  const { recommended } = await call("negotiate", { query: "vacuum", walk_away: 600 });
  const asked = await call("request_approval", { store: recommended.store });
  await restart?.();
  if (!reply) {
    expect((await call("accept_offer", asked)).error.code).toBe("not_approved");
  }
  const [order] = await Promise.all([
    call("accept_offer", { ...asked, wait: 45 }),
    reply ?? answer(asked.approval_url),
  ]);
  expect([order.total, order.untrusted.code]).toEqual([recommended.total, expect.any(String)]);
}

it("the command serves assistants, and loses nothing when it is killed", async () => {
  const port = String(await freePort());
  const args = [CLI, "agent", "--port", port, "--data", scratch(), store.url];
  const start = () => startNode(args, /connect to (\S+)/);
  const first = await start();
  await buy(first.match[1], "2025", undefined, () => first.stop("SIGKILL").then(start));
});

it.each([
  [["agent", "--url", "http://agent.example"], "is not https"],
  [["agent", "--url", "https://agent.example/a"], "has a path"],
  [["agent", "--shop", "a.example", "b.example"], "name no other store"],
  [["init", "--agent", "--runtime", "workers"], "needs --url"],
  [["init", "--agent", "--gateway-url", "https://a.example"], "--gateway-url is for a gateway"],
])("refuses %j", async (args, message) => {
  const { code, stderr } = await runNode([CLI, ...args], { cwd: scratch() });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

describe("the Worker from init", () => {
  let url: string;
  let bundle: Awaited<ReturnType<typeof dryRun>>;
  let miniflare: Miniflare;

  async function restart() {
    await miniflare?.dispose();
    miniflare = new Miniflare({
      cf: false,
      host: "127.0.0.1",
      port: Number(new URL(url).port),
      modulesRoot: "/",
      modules: [{ type: "ESModule", path: "/worker.js", contents: bundle.script }],
      compatibilityDate: "2026-04-01",
      compatibilityFlags: ["nodejs_compat"],
      durableObjects: { AGENT: { className: "AgentObject", useSQLite: true } },
      durableObjectsPersist: join(folder, "storage"),
    });
    await miniflare.ready;
  }

  beforeAll(async () => {
    url = `http://127.0.0.1:${await freePort()}`;
    // `init` keeps a package that is there, and the link stands for installing it.
    writeFileSync(join(folder, TARBALL), "");
    mkdirSync(join(folder, "node_modules"));
    symlinkSync(ROOT, join(folder, "node_modules/agent-offers"));
    const flags = ["--agent", "--runtime", "workers", "--url", url, "--store", store.url];
    const { stdout } = await runNode([CLI, "init", ...flags], { cwd: folder });
    expect(stdout).toContain(`${url}/mcp`);
    bundle = await dryRun(folder);
    await restart();
  });
  afterAll(() => miniflare?.dispose());

  it("holds no gateway, and is under 1 MiB gzipped", () => {
    expect(bundle.output).not.toContain("WARNING");
    expect(bundle.sources).toContainEqual(expect.stringMatching(/\/buyer\/hosted\//));
    expect(bundle.sources.filter((path) => /dist\/(core|server)\/|drizzle/.test(path))).toEqual([]);
    expect(gzipSync(bundle.script).length).toBeLessThan(1024 * 1024);
  });

  it.each(REVISIONS)("serves a %s host by its dialog", (revision) =>
    buy(`${url}/mcp`, revision, () => APPROVE),
  );

  it.each(REVISIONS)("serves a %s host by a link, across a restart", (revision) =>
    buy(`${url}/mcp`, revision, undefined, restart),
  );
});
