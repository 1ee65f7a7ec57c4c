import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { SECRETS_FILE } from "../../runtime/node/secrets-file.js";

export const UPLOAD_SECRETS = `npx wrangler secret bulk ${SECRETS_FILE}`;

/** Whether these settings are deployed as a Worker, so that Cloudflare has the store and its secrets. */
export function isWorkersProject(config: string): boolean {
  const file = join(dirname(config), "wrangler.toml");
  return existsSync(file) && readFileSync(file, "utf8").includes("AgentOffersStore");
}
