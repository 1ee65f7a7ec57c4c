import QuickLRU from "quick-lru";
import { errorText } from "../../lib/errors.js";
import { FairPool } from "../../lib/fair-pool.js";
import type { Log } from "../../lib/log.js";
import { type Clock, type Instant, MINUTE } from "../../lib/time.js";
import { waitAtMost } from "../../lib/timeout.js";
import { domainOf } from "./fetch-allowance.js";

const MAX_AGENTS = 5000;
const MAX_LOOKUPS = 64;
/** A domain can publish any number of agents, and each look-up costs the merchant calls to a node. */
const MAX_LOOKUPS_PER_DOMAIN = 4;
const RETRY_AFTER_MS = MINUTE;

/** Somewhere outside the store that rates agents. */
interface ReputationRegistry {
  /** From 0 to 1, or undefined if the agent has no rating. Throws if the registry cannot be read. */
  scoreOf(agent: string, signal: AbortSignal): Promise<number | undefined>;
  /** How long an answer is kept. */
  readonly cacheMs: number;
}

export interface InitialScoreOptions {
  /** The score of an agent that nobody has rated. */
  readonly newcomer: number;
  readonly registry?: ReputationRegistry;
  readonly now: Clock;
  readonly log: Log;
  /** The longest that an offer waits. The look-up goes on, for the agent's next request. */
  readonly waitMs?: number;
}

/** The score of an agent that has no deals with this store yet. It never throws. */
export type InitialScore = (agent: string) => Promise<number>;

export function createInitialScore(options: InitialScoreOptions): InitialScore {
  const { newcomer, registry, now, log, waitMs = 400 } = options;
  if (!registry) return async () => newcomer;

  const known = new QuickLRU<string, { score: number; until: Instant }>({ maxSize: MAX_AGENTS });
  const lookups = new FairPool(MAX_LOOKUPS);
  /** Requests share one wait for each look-up, so a slow registry delays an agent only once. */
  const waits = new Map<string, Promise<void>>();
  const lastScore = (agent: string): number => known.get(agent)?.score ?? newcomer;

  /** A look-up that is displaced leaves nothing behind, so the agent's next request tries again. */
  const refresh = async (agent: string, domain: string): Promise<void> => {
    try {
      const score = await lookups.run(
        domain,
        async (signal) => (await registry.scoreOf(agent, signal)) ?? newcomer,
      );
      if (score !== undefined) known.set(agent, { score, until: now() + registry.cacheMs });
    } catch (error) {
      log("warn", "reputation_registry_unavailable", { agent, cause: errorText(error) });
      known.set(agent, { score: lastScore(agent), until: now() + RETRY_AFTER_MS });
    }
  };

  function startRefresh(agent: string): void {
    const domain = domainOf(new URL(agent));
    if (lookups.placesOf(domain) >= MAX_LOOKUPS_PER_DOMAIN) return;
    const refreshed = refresh(agent, domain).finally(() => waits.delete(agent));
    waits.set(agent, waitAtMost(waitMs, refreshed));
  }

  return async (agent) => {
    const isDue = (known.get(agent)?.until ?? 0) <= now();
    if (isDue && !waits.has(agent)) startRefresh(agent);
    await waits.get(agent);
    return lastScore(agent);
  };
}
