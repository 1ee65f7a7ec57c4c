// The hosted agent on Workers: one Durable Object, with its own SQLite.
import type { DurableStorage } from "../../adapters/storage/sqlite/durable-storage.js";
import { createHostedAgent, type HostedAgent, PRUNE_EVERY_MS } from "../../buyer/hosted/agent.js";
import { parseAddress } from "../../buyer/purchase/stores.js";
import { errorText } from "../../lib/errors.js";
import { webFetchPublic } from "../../lib/fetch-public.js";
import { consoleLog } from "../worker/log.js";

/** Never change this: another name is another agent, with another key. */
const OBJECT_NAME = "agent";

/**
 * The settings of {@link hostedAgent}. They mean what the flags of `agent-offers agent` do.
 *
 * @example
 * ```ts
 * import type { HostedAgentSettings } from "agent-offers/agent";
 *
 * const settings: HostedAgentSettings = {
 *   url: "https://agent.example",
 *   shop: "https://shop.example",
 * };
 * ```
 */
export interface HostedAgentSettings {
  /** The agent's public address. */
  readonly url: string;
  /** The stores that it searches. */
  readonly stores?: readonly string[];
  /** Serves this store alone, instead. */
  readonly shop?: string;
  /** The offers and counters a minute that its stores allow it. 120 by default. */
  readonly storeRate?: number;
  /** The units that one visitor may hold unpaid at a store that has a budget. 10 by default. */
  readonly maxUnits?: number;
  /** The accepted offers that one address may leave unpaid at a store that keeps scores. 2 by default. */
  readonly maxUnpaid?: number;
  /** Ranges of addresses, such as `203.0.113.0/24`, that a host uses for many people. */
  readonly sharedRanges?: readonly string[];
}

/** Declared here, so that a project need not install Cloudflare's types. */
interface Env {
  readonly AGENT: { getByName(name: string): { fetch(request: Request): Promise<Response> } };
}

interface ObjectStorage extends DurableStorage {
  readonly sql: {
    exec(
      statement: string,
      ...params: unknown[]
    ): ReturnType<DurableStorage["sql"]["exec"]> & { toArray(): unknown[] };
  };
  getAlarm(): Promise<number | null>;
  setAlarm(at: number): Promise<void>;
}

/**
 * The two things that the agent's Worker must export.
 *
 * @example
 * ```ts
 * import { type HostedAgentWorker, hostedAgent } from "agent-offers/agent";
 *
 * export const made: HostedAgentWorker = hostedAgent({ url: "https://agent.example" });
 * ```
 */
export interface HostedAgentWorker {
  /** The module's default export. */
  readonly worker: { fetch(request: Request, env: Env): Promise<Response> };
  /** The Durable Object. Export it under this name, and bind it as `AGENT`. */
  readonly AgentObject: new (state: {
    readonly storage: ObjectStorage;
  }) => { fetch(request: Request): Promise<Response>; alarm(): Promise<void> };
}

/**
 * Makes the hosted agent for Cloudflare Workers. With bad settings it answers 503, and the log says why.
 *
 * @example
 * ```ts
 * import { hostedAgent } from "agent-offers/agent";
 *
 * const { worker, AgentObject } = hostedAgent({
 *   url: "https://agent.example",
 *   stores: ["https://shop.example"],
 * });
 *
 * export { AgentObject };
 * export default worker;
 * ```
 */
export function hostedAgent(settings: HostedAgentSettings): HostedAgentWorker {
  class AgentObject {
    readonly #storage: ObjectStorage;
    #opened?: Promise<HostedAgent>;

    constructor({ storage }: { readonly storage: ObjectStorage }) {
      this.#storage = storage;
    }

    async fetch(request: Request): Promise<Response> {
      try {
        // Cloudflare sets this header, whatever the caller sent.
        const address = request.headers.get("cf-connecting-ip") ?? "";
        return await (await this.#agent()).fetch(request, address);
      } catch (error) {
        consoleLog("error", "agent_unavailable", { cause: errorText(error) });
        return new Response("The agent is not available.", { status: 503 });
      }
    }

    async alarm(): Promise<void> {
      await this.#storage.setAlarm(Date.now() + PRUNE_EVERY_MS);
      await (await this.#agent()).prune();
    }

    #agent(): Promise<HostedAgent> {
      this.#opened ??= open(settings, this.#storage).catch((error: unknown) => {
        this.#opened = undefined;
        throw error;
      });
      return this.#opened;
    }
  }

  return {
    worker: { fetch: (request, { AGENT }) => AGENT.getByName(OBJECT_NAME).fetch(request) },
    AgentObject,
  };
}

async function open(settings: HostedAgentSettings, storage: ObjectStorage): Promise<HostedAgent> {
  const { shop, stores = [] } = settings;
  if ((await storage.getAlarm()) === null) await storage.setAlarm(Date.now() + PRUNE_EVERY_MS);
  const outside: typeof fetch = (...args) => fetch(...args);
  return createHostedAgent({
    ...settings,
    stores: (shop ? [shop] : stores).map((store) => ({ store: parseAddress(store), about: "" })),
    onlyNamed: Boolean(shop),
    storage: {
      query: (statement, ...params) => storage.sql.exec(statement, ...params).toArray(),
      transaction: (work) => storage.transactionSync(work),
    },
    fetch: outside,
    fetchPublic: webFetchPublic(outside),
    now: () => Date.now(),
    log: consoleLog,
  });
}
