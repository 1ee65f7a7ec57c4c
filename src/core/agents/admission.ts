import type { IdentityConfig } from "../../config/identity.js";
import {
  type CreateLimiter,
  type Limit,
  limiterInMemory,
  type Rate,
  type RateLimiter,
} from "../../lib/rate-limiter.js";
import { type Clock, DAY, HOUR, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import { type ReasonCode, type Refusal, refuse } from "../../protocol/problems.js";
import { isLiveCheck } from "./live-check.js";
import type { InitialScore } from "./reputation.js";

interface AgentStatus {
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

interface AdmissionResult {
  /** Why the agent gets list prices and no concessions, if it does. */
  readonly refused?: ReasonCode;
  readonly reputation?: number;
}

/** Decides which signed agents get offers, and how often. */
export interface Admission {
  admit(agent: string): Promise<AdmissionResult>;
  /** The main rate limit, on new offers and counters. */
  limit(agent: string): Promise<Refusal | undefined>;
  /** A separate limit on messages about an existing offer, such as a read or an Accept. */
  limitFollowUp(key: string): Promise<Refusal | undefined>;
  /** Refuses while the agent has stored more than its allowance, unless this reserve has some left. */
  limitStorage(agent: string, reserve?: string): Refusal | undefined;
  /** The allowance may go into debt, so no message is too large for it. A negative amount is a refund. */
  chargeStorage(agent: string, bytes: number): void;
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
/** What an agent may store for each request of its rate limit: a small offer, and its Accept. */
export const BYTES_PER_REQUEST = 10_000;
/** The messages that a reserve lets through while the agent's allowance is in debt. */
const RESERVE_RATE: Rate = { count: 20, per: DAY };
/** Reserves close at an hour's allowance of debt, or at what the largest negotiation may store. */
const MAX_DEBT = { ms: HOUR, bytes: 10_000_000 };

/** Separate, so that a flood of strangers cannot evict a listed agent's bucket. */
type AgentLimiters = Readonly<Record<"listed" | "unlisted", RateLimiter>>;

/** They outlive a reload. */
export interface Limiters {
  readonly requests: AgentLimiters;
  readonly bytes: AgentLimiters;
  readonly followUps: RateLimiter;
  readonly reserves: RateLimiter;
}

export function createLimiters(create: CreateLimiter = limiterInMemory): Limiters {
  const forAgents = (name: string): AgentLimiters => ({
    listed: create(`listed-${name}`, 2000),
    unlisted: create(`unlisted-${name}`, 20_000),
  });
  return {
    requests: forAgents("requests"),
    bytes: forAgents("bytes"),
    followUps: create("follow-ups", 10_000),
    reserves: create("reserves", 20_000),
  };
}

/** Whether the configuration refuses an agent offers. With no score, only the list is checked. */
export function refusalTest(
  identity: IdentityConfig,
): (agent: string, reputation?: number) => boolean {
  const listed = new Set(identity.agents.map(({ url }) => url));
  return (agent, reputation = Infinity) =>
    !listed.has(agent) &&
    !isLiveCheck({ agent }) &&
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

  /** The limiter and buckets that an agent draws on, with `perRequest` tokens for each request. */
  function bucketsOf(
    agent: string,
    among: AgentLimiters,
    perRequest: number,
  ): [RateLimiter, Limit[]] {
    const entry = listed.get(agent);
    const usual = isLiveCheck({ agent }) ? undefined : identity.rate_limit;
    const { count, per } = entry?.rate_limit ?? usual ?? defaultRate(agent);
    const own: Limit = [agent, { count: count * perRequest, per }];
    if (entry) return [among.listed, [own]];
    const shared = { count: count * perRequest * AGENTS_PER_HOST, per };
    return [among.unlisted, [own, [new URL(agent).hostname, shared]]];
  }

  return {
    async admit(agent) {
      if (isRefused(agent)) return { refused: "not_admitted" };
      const { paused, blocked, score } = await controls.statusOf(agent);
      if (paused) return { refused: "offers_unavailable" };
      if (blocked) return { refused: "not_admitted" };
      if (!initialScore || isLiveCheck({ agent })) return {};
      const reputation = score ?? (await initialScore(agent));
      return isRefused(agent, reputation) ? { refused: "not_admitted" } : { reputation };
    },

    async limit(agent) {
      const [limiter, limits] = bucketsOf(agent, limiters.requests, 1);
      return rateLimited(await limiter.takeInTurn(now, ...limits));
    },

    limitFollowUp: async (key) =>
      rateLimited(await limiters.followUps.takeInTurn(now, [key, FOLLOW_UP_RATE])),

    limitStorage(agent, reserve) {
      const [limiter, limits] = bucketsOf(agent, limiters.bytes, BYTES_PER_REQUEST);
      const wait = limiter.waitFor(now(), ...limits);
      const isTooDeep = wait > MAX_DEBT.ms && limiter.debt(now(), ...limits) > MAX_DEBT.bytes;
      if (wait === 0 || reserve === undefined || isTooDeep) return rateLimited(wait);
      return rateLimited(Math.min(wait, limiters.reserves.take(now(), [reserve, RESERVE_RATE])));
    },

    chargeStorage(agent, bytes) {
      const [limiter, limits] = bucketsOf(agent, limiters.bytes, BYTES_PER_REQUEST);
      limiter.charge(now(), bytes, ...limits);
    },
  };
}

function defaultRate(agent: string): Rate {
  const { hostname } = new URL(agent);
  return HOSTED_ASSISTANTS.some((host) => host.test(hostname))
    ? HOSTED_ASSISTANT_RATE
    : DEFAULT_RATE;
}

function rateLimited(milliseconds: number): Refusal | undefined {
  if (milliseconds === 0) return undefined;
  const seconds = Math.ceil(milliseconds / SECOND);
  return refuse("rate_limited", `Wait ${seconds} s, then send the same message again.`, {
    retry_after: seconds,
  });
}
