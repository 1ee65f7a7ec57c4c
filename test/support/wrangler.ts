import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT, runNode } from "./process.js";

/** What `wrangler deploy` would upload from a project. It makes no outside call. */
export async function dryRun(cwd = ROOT, entry?: string) {
  const out = mkdtempSync(join(tmpdir(), "agent-offers-bundle-"));
  const wrangler = join(ROOT, "node_modules/wrangler/wrangler-dist/cli.js");
  const args = [wrangler, "deploy", ...(entry ? [entry] : []), "--dry-run", "--outdir", out];
  const env = {
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_HIDE_BANNER: "true",
    WRANGLER_LOG_PATH: join(out, "logs"),
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
    NO_COLOR: "1",
  };
  try {
    const { code, stdout, stderr } = await runNode(args, { cwd, env });
    if (code !== 0) throw new Error(stdout + stderr);
    const named = (ending: string) => readdirSync(out).find((name) => name.endsWith(ending));
    return {
      output: stdout + stderr,
      script: readFileSync(join(out, named(".js")), "utf8"),
      /** The path of each module that has code in the script. */
      sources: JSON.parse(readFileSync(join(out, named(".js.map")), "utf8")).sources as string[],
      /** The module that the script imports its configuration from. */
      configModule: named(".yaml"),
    };
  } finally {
    rmSync(out, { recursive: true, force: true });
  }
}
