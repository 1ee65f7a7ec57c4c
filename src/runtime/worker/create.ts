import type { Config } from "../../config/schema.js";
import { PATHS } from "../../protocol/constants.js";
import { type ConfigInput, checkConfig, parseConfig } from "../config.js";
import { callStore, type Env, UNSIGNED } from "./binding.js";
import { createStoreClass, type StoreClass, type StoreOptions } from "./durable-object.js";
import { createRouter, type Router, unavailableRouter } from "./router.js";

/**
 * The options of {@link agentOffers}. A platform that few shops use, such as `x402`, is left out of
 * the bundle unless it is passed here.
 *
 * @example
 * ```ts
 * import type { WorkerOptions } from "agent-offers/worker";
 * import { x402Platform } from "agent-offers/x402";
 *
 * export function optionsFor(configText: string): WorkerOptions {
 *   return { config: configText, x402: x402Platform };
 * }
 * ```
 */
export interface WorkerOptions extends StoreOptions {
  /** The text of the configuration file, or the same settings as an object. Required. */
  readonly config: string | ConfigInput;
}

/**
 * The two things that a Worker's module must export.
 *
 * @example
 * ```ts
 * import type { AgentOffersWorker } from "agent-offers/worker";
 *
 * // Adds a route of the shop's own in front of the gateway.
 * export function withPing({ worker }: AgentOffersWorker): AgentOffersWorker["worker"] {
 *   return {
 *     ...worker,
 *     fetch: async (request, env) =>
 *       new URL(request.url).pathname === "/ping" ? new Response("pong") : worker.fetch(request, env),
 *   };
 * }
 * ```
 */
export interface AgentOffersWorker {
  /** The module's default export. */
  readonly worker: {
    /** Answers the gateway's paths, and passes any other request to the shop. */
    fetch(request: Request, env: Env): Promise<Response>;
    /** For the cron trigger, which starts the recurring jobs of a store that nobody has called yet. */
    scheduled(controller: unknown, env: Env): Promise<void>;
  };
  /** The Durable Object. Export it under this name, and bind it as `AGENT_OFFERS`. */
  readonly AgentOffersStore: StoreClass;
}

/**
 * Makes the gateway for Cloudflare Workers. It never throws, because a Worker that fails to start
 * would take the shop's routes down with it. With a bad configuration, the gateway's paths answer 503
 * and the log says why.
 *
 * @example
 * ```ts
 * import { agentOffers } from "agent-offers/worker";
 *
 * const { worker, AgentOffersStore } = agentOffers({
 *   config: {
 *     store: { name: "Example Shop", url: "https://shop.example", currency: "USD" },
 *     policy: { max_discount: "10%" },
 *   },
 * });
 *
 * export { AgentOffersStore };
 * export default worker;
 * ```
 */
export function agentOffers({ config: source, ...options }: WorkerOptions): AgentOffersWorker {
  let config: Config | undefined;
  function readConfig(): Config {
    config ??=
      typeof source === "string" ? parseConfig(source, "agent-offers.yaml") : checkConfig(source);
    return config;
  }

  let router: Router;
  try {
    router = createRouter(readConfig());
  } catch (error) {
    router = unavailableRouter(error);
  }

  return {
    worker: { fetch: router, scheduled: (_, env) => wakeStore(env) },
    AgentOffersStore: createStoreClass(readConfig, options),
  };
}

/** A Durable Object has no alarm until its first call, so any call will do. */
async function wakeStore(env: Env): Promise<void> {
  const request = new Request(`https://store${PATHS.health}`);
  const { status } = await callStore(env, request, UNSIGNED, null);
  if (status !== 200) throw new Error(`The gateway answered ${status}. Its log says why.`);
}
