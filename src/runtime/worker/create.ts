import type { Config } from "../../config/schema.js";
import { PATHS } from "../../protocol/constants.js";
import { type ConfigInput, checkConfig, parseConfig } from "../config.js";
import { callStore, type Env } from "./bindings.js";
import { brokenFront, createFront, type Front } from "./front.js";
import { type StoreClass, type StoreParts, storeClass } from "./store.js";

export interface WorkerOptions extends StoreParts {
  /** The text of the configuration file, or the same settings as an object. */
  readonly config: string | ConfigInput;
}

export interface AgentOffersWorker {
  /** The module's default export. */
  readonly worker: {
    fetch(request: Request, env: Env): Promise<Response>;
    scheduled(controller: unknown, env: Env): Promise<void>;
  };
  /** The Durable Object. Export it under this name, and bind it as `AGENT_OFFERS`. */
  readonly AgentOffersStore: StoreClass;
}

/** Never throws, because a Worker that fails to start would take the shop's routes down with it. */
export function agentOffers({ config: source, ...parts }: WorkerOptions): AgentOffersWorker {
  let config: Config | undefined;
  function readConfig(): Config {
    config ??=
      typeof source === "string" ? parseConfig(source, "agent-offers.yaml") : checkConfig(source);
    return config;
  }

  let front: Front;
  try {
    front = createFront(readConfig());
  } catch (error) {
    front = brokenFront(error);
  }

  return {
    worker: { fetch: front, scheduled: (_, env) => wake(env) },
    AgentOffersStore: storeClass(readConfig, parts),
  };
}

/** An object that nobody has called does not exist, so the cron trigger starts its recurring jobs. */
async function wake(env: Env): Promise<void> {
  const { status } = await callStore(env, new Request(`https://store${PATHS.health}`));
  if (status !== 200) throw new Error(`The gateway answered ${status}. Its log says why.`);
}
