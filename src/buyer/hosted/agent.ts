// The hosted agent: one signed identity that anybody can use, from an assistant or a page.
import { Hono } from "hono";
import { base64url } from "jose";
import { randomBytes } from "../../lib/crypto.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { urlFault } from "../../lib/fetch-public.js";
import type { Log } from "../../lib/log.js";
import { MINUTE } from "../../lib/time.js";
import { DIRECTORY_PATH } from "../../protocol/agent-url.js";
import { directoryResponse, generateAgentKey } from "../../protocol/signatures/keys.js";
import { AgentDatabase, type AgentStorage } from "./database.js";
import { type HoldOptions, Holds } from "./holds.js";
import { type LimitOptions, Limits } from "./limits.js";
import { mcpRoutes } from "./mcp.js";
import { pageRoutes } from "./pages.js";
import type { ReachOptions } from "./reach.js";
import type { SigningOptions } from "./signing.js";
import type { AgentEnv, AgentSite } from "./site.js";
import { Visitors } from "./visitors.js";

export const PRUNE_EVERY_MS = 10 * MINUTE;

export interface HostedAgentOptions
  extends Omit<SigningOptions, "key">,
    ReachOptions,
    LimitOptions,
    HoldOptions {
  readonly storage: AgentStorage;
  readonly log: Log;
}

export interface HostedAgent {
  readonly site: AgentSite;
  /** `address` is the caller's IP address. */
  fetch(request: Request, address: string): Promise<Response>;
  /** Deletes what has expired, and rejects idle visitors' offers. The runtime calls it every `PRUNE_EVERY_MS`. */
  prune(): Promise<void>;
}

/** Makes the agent's key, the first time that it sees this storage. */
export async function createHostedAgent(options: HostedAgentOptions): Promise<HostedAgent> {
  const { storage, stores, onlyNamed, log, now } = options;
  const url = agentOrigin(options.url);
  const database = new AgentDatabase(storage);
  const { privateKey } = await generateAgentKey();
  const key = JSON.parse(database.keep("key", JSON.stringify(privateKey)));
  const secret = database.keep("secret", base64url.encode(randomBytes(32)));
  const limits = new Limits(options, database.buckets(), now);
  const holds = new Holds(options, storage, now);
  const visitors = new Visitors({ ...options, url, key, secret, database, limits, holds });
  const site = { url, stores, onlyNamed, visitors, log };

  const app = new Hono<AgentEnv>();
  /**
   * @route GET /.well-known/http-message-signatures-directory
   * The agent's public key, by which stores check its signature.
   */
  app.get(DIRECTORY_PATH, () => directoryResponse([key], { "cache-control": "max-age=3600" }));
  app.route("/", mcpRoutes(site));
  app.route("/", pageRoutes(site));
  app.onError((error, c) => {
    log("error", "request_failed", { cause: errorText(error) });
    return c.text("The agent has failed. Try again shortly.", 500);
  });
  return {
    site,
    fetch: async (request, address) => app.fetch(request, { address }),
    async prune() {
      database.prune(now());
      await visitors.revisitHolds();
    },
  };
}

/** Throws a SetupError unless stores could read a key directory at this address. */
export function agentOrigin(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const fault = url ? urlFault(url, true) : "is not a URL";
  if (url && !fault && url.href === `${url.origin}/`) return url.origin;
  throw new SetupError(
    `The agent's address ${fault ?? "has a path"}. Write it like https://agent.example`,
  );
}
