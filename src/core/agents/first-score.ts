import QuickLRU from "quick-lru";
import { createRegistry } from "../../adapters/erc8004/erc8004.js";
import type { ReputationConfig } from "../../config/identity.js";
import { errorText } from "../../lib/errors.js";
import type { FetchPublic } from "../../lib/fetch-public.js";
import type { Log } from "../../lib/log.js";
import { type Clock, type Instant, MINUTE } from "../../lib/time.js";

const MAX_AGENTS = 5000;
const MAX_LOOKUPS = 16;
/** A host can publish any number of agents, and a slow one must leave room for the others. */
const MAX_LOOKUPS_PER_HOST = 4;
const RETRY_AFTER = MINUTE;

export interface FirstScoreOptions {
  readonly settings: ReputationConfig;
  readonly fetch: typeof fetch;
  readonly fetchPublic: FetchPublic;
  readonly allowPrivate: boolean;
  readonly now: Clock;
  readonly log: Log;
  /** The longest that an offer waits. The look-up goes on, for the agent's next request. */
  readonly waitMs?: number;
}

/** The score of an agent that has no deals with this store yet. It never throws. */
export function createFirstScores(options: FirstScoreOptions): (agent: string) => Promise<number> {
  const { settings, now, log, waitMs = 400 } = options;
  const { newcomer, erc8004 } = settings;
  if (!erc8004) return async () => newcomer;

  const registryScore = createRegistry(erc8004, options);
  const known = new QuickLRU<string, { score: number; until: Instant }>({ maxSize: MAX_AGENTS });
  /** Each resolves when its look-up ends or its wait is over, so a slow one is waited for once. */
  const waits = new Map<string, Promise<void>>();
  const lastScore = (agent: string): number => known.get(agent)?.score ?? newcomer;

  const lookUp = async (agent: string): Promise<void> => {
    try {
      const score = (await registryScore(agent)) ?? newcomer;
      known.set(agent, { score, until: now() + erc8004.cache });
    } catch (error) {
      log("warn", "reputation_registry_unavailable", { agent, cause: errorText(error) });
      known.set(agent, { score: lastScore(agent), until: now() + RETRY_AFTER });
    } finally {
      waits.delete(agent);
    }
  };

  const hasRoomFor = (agent: string): boolean => {
    const { hostname } = new URL(agent);
    const ofHost = [...waits.keys()].filter((other) => new URL(other).hostname === hostname);
    return waits.size < MAX_LOOKUPS && ofHost.length < MAX_LOOKUPS_PER_HOST;
  };

  return async (agent) => {
    const due = (known.get(agent)?.until ?? 0) <= now();
    if (due && !waits.has(agent) && hasRoomFor(agent)) {
      waits.set(agent, atMost(waitMs, lookUp(agent)));
    }
    await waits.get(agent);
    return lastScore(agent);
  };
}

function atMost(milliseconds: number, work: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds);
    void work.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
