// The file of secrets that `init` writes beside the configuration, for the commands and the middleware.

import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Secrets } from "../../lib/secrets.js";

/** Not `.env`, which in a shop's folder holds the shop's own DATABASE_URL. */
export const SECRETS_FILE = ".env.agent-offers";

/** The file's variables, apart from those that the environment overrules. */
export async function readSecretsFile(config: string): Promise<Secrets> {
  const file = join(dirname(config), SECRETS_FILE);
  const text = await readFile(file, "utf8").catch((error: NodeJS.ErrnoException) => {
    // A service's own user may be given the variables, and not the file.
    if (["ENOENT", "ENOTDIR", "EACCES"].includes(error.code ?? "")) return "";
    throw new SetupError(`${file} cannot be read: ${errorText(error)}`);
  });
  const variables = Object.entries(parseEnv(text.replace(/^\ufeff/, "")));
  return Object.fromEntries(variables.filter(([name, value]) => value && !process.env[name]));
}

/** Node, systemd, Docker and wrangler each treat quotes in their own way, so none is written. */
export function isStorable(value: string): boolean {
  return /^[\w+/=.:@,%~-]+$/.test(value);
}

/** A secret that is not known yet gets an empty line to fill in. */
export function secretsText(secrets: Readonly<Record<string, string | undefined>>): string {
  const lines = Object.entries(secrets).map(([name, value]) =>
    value ? `${name}=${value}` : `# ${name}=`,
  );
  return `# Keep this file private, and out of Git. A variable in the environment overrules it.\n${lines.join("\n")}\n`;
}
