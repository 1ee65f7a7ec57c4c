import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { onTestFinished } from "vitest";
import type { HostedAgentSettings } from "../../src/agent.js";
import { freePort, ROOT } from "./process.js";

const ENTRY = `
import { env } from "cloudflare:workers";
import { hostedAgent } from "./src/agent.ts";
const { worker, AgentObject } = hostedAgent(env.SETTINGS);
export { AgentObject };
export default worker;`;

let bundle: Promise<string> | undefined;

/** The hosted agent on workerd, until the test ends. */
export async function workerAgent(settings: Omit<HostedAgentSettings, "url">) {
  bundle ??= build({
    stdin: { contents: ENTRY, resolveDir: ROOT },
    ...{ bundle: true, write: false, format: "esm", platform: "browser" },
    conditions: ["workerd"],
    external: ["cloudflare:*", "node:*"],
  }).then(({ outputFiles }) => outputFiles[0].text);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const miniflare = new Miniflare({
    ...{ cf: false, host: "127.0.0.1", port, modulesRoot: "/" },
    modules: [{ type: "ESModule", path: "/worker.js", contents: await bundle }],
    compatibilityDate: "2026-04-01",
    compatibilityFlags: ["nodejs_compat"],
    durableObjects: { AGENT: { className: "AgentObject", useSQLite: true } },
    bindings: { SETTINGS: JSON.parse(JSON.stringify({ ...settings, url })) },
  });
  onTestFinished(() => miniflare.dispose());
  await miniflare.ready;
  return { url };
}
