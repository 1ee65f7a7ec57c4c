import type { JWK } from "jose";
import { errorCode, errorText, SetupError } from "../../lib/errors.js";
import { isLoopback } from "../../lib/fetch-public.js";
import { directoryUrl } from "../../protocol/agent-url.js";
import { directoryResponse, generateAgentKey } from "../../protocol/signatures/keys.js";
import { readKeyFile } from "../../runtime/node/key-file.js";
import { serveOnLoopback } from "../../runtime/node/loopback.js";
import type { BuyerOptions } from "./open-purchase.js";

export interface Agent {
  readonly key: JWK;
  readonly agent: string;
  /** True if only stores on this machine can read the key directory. */
  readonly local: boolean;
  close(): void;
}

export function agentUrl(text: string): URL {
  const directory = directoryUrl(text);
  if (directory) return new URL(directory);
  throw new SetupError("--agent must be a URL, such as https://agent.example");
}

/** The identity to sign with. A key directory that is hosted nowhere else is served on loopback. */
export async function openAgent(options: Pick<BuyerOptions, "key" | "agent">): Promise<Agent> {
  const url = options.agent === undefined ? undefined : agentUrl(options.agent);
  if (url && !options.key) throw new SetupError("--agent needs --key, the key that it hosts");
  const key = options.key ? await readKeyFile(options.key) : (await generateAgentKey()).privateKey;
  const elsewhere = (agent: string): Agent => ({ key, agent, local: false, close: () => {} });
  if (url && (url.protocol === "https:" || !isLoopback(url))) {
    return elsewhere(url.href);
  }

  const directory = (): Response => directoryResponse([key]);
  try {
    const { origin, close } = await serveOnLoopback(
      url ? Number(url.port || 80) : 0,
      () => directory,
    );
    return { key, agent: url?.href ?? origin, local: true, close };
  } catch (error) {
    // If the port is taken, assume that another process is already serving this directory.
    if (url && errorCode(error) === "EADDRINUSE") return elsewhere(url.href);
    throw new SetupError(`The key directory cannot be served: ${errorText(error)}`);
  }
}
