import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** What `wrangler deploy` would upload from a project. It makes no outside call. */
export async function dryRun(project = ROOT, entry?: string) {
  const out = mkdtempSync(join(tmpdir(), "agent-offers-bundle-"));
  try {
    const wrangler = join(ROOT, "node_modules/wrangler/wrangler-dist/cli.js");
    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      [wrangler, "deploy", ...(entry ? [entry] : []), "--dry-run", "--outdir", out],
      {
        cwd: project,
        env: {
          ...process.env,
          WRANGLER_SEND_METRICS: "false",
          WRANGLER_HIDE_BANNER: "true",
          WRANGLER_LOG_PATH: join(out, "logs"),
          CLOUDFLARE_CF_FETCH_ENABLED: "false",
          NO_COLOR: "1",
        },
      },
    );
    const named = (ending: string) => readdirSync(out).find((name) => name.endsWith(ending));
    return {
      output: stdout + stderr,
      script: readFileSync(join(out, named(".js")), "utf8"),
      /** The module that the script imports its configuration from. */
      configModule: named(".yaml"),
    };
  } finally {
    rmSync(out, { recursive: true, force: true });
  }
}
