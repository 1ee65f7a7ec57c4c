import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { afterAll, describe, expect, it } from "vitest";

// Storage logic runs without a pause, so the contracts must run inside the Durable Object too.
const here = (name: string) => fileURLToPath(new URL(`contracts/${name}`, import.meta.url));
const { outputFiles } = await build({
  entryPoints: [here("worker.js")],
  alias: { vitest: here("vitest.js") },
  external: ["node:*"],
  bundle: true,
  format: "esm",
  write: false,
});
const workerd = new Miniflare({
  cf: false,
  modules: [{ type: "ESModule", path: "worker.js", contents: outputFiles[0].text }],
  compatibilityDate: "2026-04-01",
  compatibilityFlags: ["nodejs_compat"],
  durableObjects: { CASES: { className: "Case", useSQLite: true } },
});
afterAll(() => workerd.dispose());
const url = await workerd.ready;
const names: string[] = await (await fetch(url)).json();

describe("the storage contracts on a Durable Object", () => {
  it.each(names.map((name, index) => [name, index]))("%s", async (_, index) => {
    const answer = await fetch(url, { method: "POST", body: String(index) });
    expect(await answer.text()).toBe("passed");
  });
});
