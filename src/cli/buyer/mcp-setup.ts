// `mcp --setup`: makes the agent's key and its directory, checks them, and prints the host's configuration.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { JWK } from "jose";
import { z } from "zod";
import { ProblemError, StoreError } from "../../buyer/client/errors.js";
import { parseResponse, send } from "../../buyer/client/transport.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { urlFault } from "../../lib/fetch-public.js";
import { plainText } from "../../lib/plain-text.js";
import { SECOND } from "../../lib/time.js";
import { DIRECTORY_PATH } from "../../protocol/agent-url.js";
import { DIRECTORY_MEDIA_TYPE } from "../../protocol/signature-requirements.js";
import { directoryOf, generateAgentKey } from "../../protocol/signatures/keys.js";
import { readKeyFile } from "../../runtime/node/key-file.js";
import { agentUrl } from "./agent.js";
import type { DeskOptions } from "./open-desk.js";
import { readInputs } from "./open-purchase.js";

const KeyDirectory = z.object({ keys: z.array(z.looseObject({})) });

/** Keeps an existing key, so it can be run again to check the directory once that is hosted. */
export async function setUpHost(stores: string[], options: DeskOptions): Promise<void> {
  // Bad arguments are reported now, because an MCP host would hide the error at startup.
  await readInputs(stores, options);
  const url = options.agent === undefined ? undefined : agentUrl(options.agent);
  const keyFile = resolve(options.key ?? join(options.data, "agent-key.json"));
  const isNew = !existsSync(keyFile);
  if (isNew) write(keyFile, json((await generateAgentKey()).privateKey), 0o600);
  const key = await readKeyFile(keyFile);

  // A folder of its own, so that deploying it cannot publish the private key.
  const site = resolve(options.data, "key-directory");
  const path = url?.pathname ?? DIRECTORY_PATH;
  write(join(site, path), json(directoryOf([key])));
  write(join(site, "_headers"), `${path}\n  Content-Type: ${DIRECTORY_MEDIA_TYPE}\n`);
  write(join(site, ".nojekyll"), "");

  const fault = url && (await hostingFault(url, key));
  if (fault) process.exitCode = 1;
  const hosting = !url
    ? "The configuration below works with stores on this machine, such as the demo.\nFor public stores, put the key directory on a static site, and run this again with --agent https://YOUR-SITE."
    : fault
      ? `Not hosted yet: ${fault}\nDeploy that folder, then run this again.`
      : `Checked: ${url.href} serves this key.`;
  console.log(
    [
      `Private key:   ${keyFile} (${isNew ? "new" : "kept"}; keep it secret)\nKey directory: ${site}`,
      hosting,
      `Your assistant can haggle, but only you can approve a purchase. Your host asks you in a dialog,\nor else you get a link that asks for a code from a file in ${resolve(options.data)}.`,
      ...(stores.length > 0 || options.directory
        ? []
        : ["No store is named, so give your assistant a store's address when you ask it to shop."]),
      "Add this to your MCP host's configuration, and restart the host:",
      json(hostConfiguration(stores, { ...options, key: keyFile })),
    ].join("\n\n"),
  );
}

/** Reads the directory as a store would: no redirect is followed. */
async function hostingFault(url: URL, key: JWK): Promise<string | undefined> {
  const unusable = urlFault(url, true);
  if (unusable) return `${url.href} ${unusable}.`;
  try {
    const answer = await send({ fetch, now: Date.now, timeout: 10 * SECOND }, { url: url.href });
    if (answer.headers.has("location")) return `${url.href} redirects, and stores do not follow.`;
    const parts = Object.entries(key).filter(([name]) => ["x", "y", "n"].includes(name));
    const { keys } = parseResponse(answer, KeyDirectory);
    if (keys.some((hosted) => "d" in hosted))
      return `${url.href} serves a private key. Replace it.`;
    const found = keys.some((hosted) => parts.every(([name, part]) => hosted[name] === part));
    return found ? undefined : `${url.href} does not list this key.`;
  } catch (error) {
    if (error instanceof StoreError || error instanceof ProblemError)
      return plainText(error.message);
    throw error;
  }
}

/** Hosts start servers in no particular folder and with a bare PATH, so every path is absolute. */
function hostConfiguration(stores: string[], options: DeskOptions): object {
  const located = (text?: string): string | undefined =>
    text && existsSync(text) ? resolve(text) : text;
  const flags = (["key", "agent", "mandate", "directory", "data"] as const).flatMap((name) => {
    const value = located(options[name]);
    return value ? [`--${name}`, value] : [];
  });
  const port = options.port ? ["--port", String(options.port)] : [];
  const args = [process.argv[1], "mcp", ...flags, ...port, ...stores.map(located)];
  return { mcpServers: { "agent-offers": { command: process.execPath, args } } };
}

function json(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

function write(path: string, text: string, mode = 0o644): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
  } catch (error) {
    throw new SetupError(`${path} cannot be written: ${errorText(error)}`);
  }
}
