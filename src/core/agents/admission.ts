import type { IdentityConfig } from "../../config/identity.js";
import { type Rate, RateLimiter } from "../../lib/rate-limiter.js";
import { type Clock, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import { type ReasonCode, type Refusal, refuse } from "../../protocol/problems.js";
import type { InitialScore } from "./reputation.js";

export interface AgentStatus {
  readonly paused: boolean;
  readonly blocked: boolean;
  /** From 0 to 1. Absent until one of the agent's deals has been paid or left unpaid. */
  readonly score?: number;
}

/** The merchant's switches, and what the store remembers of each agent. Every instance shares them. */
export interface Controls {
  statusOf(agent: string): Promise<AgentStatus>;
  isPaused(): Promise<boolean>;
  setPaused(paused: boolean): Promise<void>;
  block(agent: string, now: Instant): Promise<void>;
  unblock(agent: string): Promise<void>;
  blocked(limit: number): Promise<{ agent: string; since: Instant }[]>;
}

export interface AdmissionResult {
  /** Why the agent gets list prices and no concessions, if it does. */
  readonly refused?: ReasonCode;
  readonly reputation?: number;
}

/** Decides which signed agents get offers, and how often. */
export interface Admission {
  admit(agent: string): Promise<AdmissionResult>;
  /** The main rate limit, on new offers and counters. */
  limit(agent: string): Refusal | undefined;
  /** A separate limit on messages about an existing offer, such as a read or an Accept. */
  limitFollowUp(key: string): Refusal | undefined;
}

const DEFAULT_RATE: Rate = { count: 120, per: MINUTE };
const FOLLOW_UP_RATE: Rate = { count: 300, per: MINUTE };
/** Each of these is one identity for a great many buyers. */
const HOSTED_ASSISTANTS = [
  /^chatgpt\.com$/,
  /^agent\.bot\.goog$/,
  /^www\.browserbase\.com$/,
  // Amazon's AgentCore Browser has a directory in each region.
  /^[a-z\d]+\.keydirectory\.signer\.[a-z\d-]+\.on\.aws$/,
];
const HOSTED_ASSISTANT_RATE: Rate = { count: 6000, per: MINUTE };
/** A host can publish any number of directories. Together they get this many agents' allowances. */
const AGENTS_PER_HOST = 5;

/** Separate, so that a flood of strangers cannot evict a listed agent's bucket. They outlive a reload. */
export interface Limiters {
  readonly listed: RateLimiter;
  readonly unlisted: RateLimiter;
  readonly followUps: RateLimiter;
}

export function createLimiters(): Limiters {
  return {
    listed: new RateLimiter(2000),
    unlisted: new RateLimiter(20_000),
    followUps: new RateLimiter(10_000),
  };
}

/** Whether the configuration refuses an agent offers. With no score, only the list is checked. */
export function refusalTest(
  identity: IdentityConfig,
): (agent: string, reputation?: number) => boolean {
  const listed = new Set(identity.agents.map(({ url }) => url));
  return (agent, reputation = Infinity) =>
    !listed.has(agent) &&
    (identity.unlisted_agents === "list_prices" || reputation < (identity.min_reputation ?? 0));
}

export function createAdmission(options: {
  readonly identity: IdentityConfig;
  readonly controls: Controls;
  readonly limiters: Limiters;
  /** Given if the store keeps scores. */
  readonly initialScore?: InitialScore;
  readonly now: Clock;
}): Admission {
  const { identity, controls, limiters, initialScore, now } = options;
  const listed = new Map(identity.agents.map((agent) => [agent.url, agent]));
  const isRefused = refusalTest(identity);

  return {
    async admit(agent) {
      if (isRefused(agent)) return { refused: "not_admitted" };
      const { paused, blocked, score } = await controls.statusOf(agent);
      if (paused) return { refused: "offers_unavailable" };
      if (blocked) return { refused: "not_admitted" };
      if (!initialScore) return {};
      const reputation = score ?? (await initialScore(agent));
      return isRefused(agent, reputation) ? { refused: "not_admitted" } : { reputation };
    },

    limit(agent) {
      const entry = listed.get(agent);
      if (entry?.rate_limit)
        return rateLimited(limiters.listed.take(now(), [agent, entry.rate_limit]));
      const { hostname } = new URL(agent);
      const rate =
        identity.rate_limit ??
        (HOSTED_ASSISTANTS.some((host) => host.test(hostname))
          ? HOSTED_ASSISTANT_RATE
          : DEFAULT_RATE);
      if (entry) return rateLimited(limiters.listed.take(now(), [agent, rate]));
      const shared = { count: rate.count * AGENTS_PER_HOST, per: rate.per };
      return rateLimited(limiters.unlisted.take(now(), [agent, rate], [hostname, shared]));
    },

    limitFollowUp: (key) => rateLimited(limiters.followUps.take(now(), [key, FOLLOW_UP_RATE])),
  };
}

function rateLimited(milliseconds: number): Refusal | undefined {
  if (milliseconds === 0) return undefined;
  const seconds = Math.ceil(milliseconds / SECOND);
  return refuse("rate_limited", `Wait ${seconds} s, then send the same message again.`, {
    retry_after: seconds,
  });
}
