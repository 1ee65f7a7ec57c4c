// The `identity` section: which agents get offers, how often, and how their reputation is scored.

import { z } from "zod";
import { keyFault } from "../protocol/signatures/keys.js";
import {
  Address,
  AgentUrl,
  BaseUrl,
  count,
  duration,
  Endpoint,
  Flag,
  Network,
  RateLimit,
  Score,
  text,
} from "./values.js";

const Erc8004 = z.strictObject({
  /** The chain that the registries are on. */
  network: Network,
  /** A node on that chain. */
  rpc_url: Endpoint,
  /** The contract that lists agents. */
  identity_registry: Address,
  /** The contract that holds their feedback. */
  reputation_registry: Address,
  /** Anyone can leave feedback, so only feedback from these addresses counts. */
  reviewers: z.array(Address).min(1).max(100),
  /**
   * The first tag of the feedback that is read. Values under different tags have no common scale.
   */
  tag: text(100).default("starred"),
  /** The value that stands for a score of 1. The score is the registry's mean divided by this. */
  best: count(1, 1_000_000).default(100),
  /** Where `ipfs://` registration files are read. Without it, they are not. */
  ipfs_gateway: BaseUrl.optional(),
  /** How long a result is kept. Identities can be sold, so keep it short. */
  cache: duration("1s", "1d").prefault("10min"),
});
export type Erc8004Config = z.output<typeof Erc8004>;

export const ReputationSection = z.strictObject({
  /** The score of an agent that has made no deal here. */
  newcomer: Score.default(0.5),
  /**
   * The share of a score that the latest deal decides. A paid deal raises the score, and one that
   * is accepted and not paid lowers it.
   */
  weight: Score.refine((weight) => weight > 0, "must be above 0").default(0.2),
  /** Starts a newcomer at the score that it has in an ERC-8004 registry. */
  erc8004: Erc8004.optional(),
});
export type ReputationConfig = z.output<typeof ReputationSection>;

const PublicKey = z.looseObject({ kty: z.string() }).superRefine((jwk, context) => {
  const fault = keyFault(jwk);
  if (fault) context.addIssue(fault);
});

const Agent = z.strictObject({
  /** The address at which the agent publishes its keys. */
  url: AgentUrl,
  /** This agent's own limit, in place of `identity.rate_limit`. */
  rate_limit: RateLimit.optional(),
  /** Its public keys, as JWKs. With these given, nothing is fetched from its address. */
  keys: z.array(PublicKey).min(1).max(32).optional(),
});

export const IdentitySection = z.strictObject({
  /** With `list_prices`, only the agents in `identity.agents` get offers. */
  unlisted_agents: z.enum(["offers", "list_prices"]).default("offers"),
  /**
   * Makes offers only on signatures that cover the request's method, path and body. Agents that
   * drive a browser cannot sign a body, so they then get list prices.
   */
  require_body_digest: Flag.default(false),
  /**
   * Lets agents on this machine get offers, for a trial. It is refused unless the gateway's own
   * address is on loopback.
   */
  allow_private_hosts: Flag.default(false),
  /** How far ahead of the gateway's clock a signature may be dated. Its expiry gets no slack. */
  clock_skew: duration("0s", "5min").prefault("30s"),
  /**
   * New offers and bids, for each agent. Each also lets the agent store 10,000 bytes. Without it,
   * the limit is `120/min`, and `6000/min` for the assistants that are one identity for many
   * buyers: `chatgpt.com`, `agent.bot.goog`, `www.browserbase.com` and Amazon's AgentCore. Unlisted
   * agents on one host share five agents' limits.
   */
  rate_limit: RateLimit.optional(),
  /** An unlisted agent whose score is below this gets list prices. */
  min_reputation: Score.optional(),
  /**
   * How agents are scored, from 0 to 1, by whether their deals are paid. Scores are kept only if
   * this or `min_reputation` is set.
   */
  reputation: ReputationSection.optional(),
  /**
   * The agents that you know. They get offers whatever `unlisted_agents` and `min_reputation` say,
   * and a flood of strangers does not hold them up.
   */
  agents: z.array(Agent).max(1000).default([]),
});
export type IdentityConfig = z.output<typeof IdentitySection>;

const DEFAULT_REPUTATION = ReputationSection.parse({});

/** Undefined if the store sets neither `reputation` nor `min_reputation`, and so keeps no scores. */
export function reputationSettings(identity: IdentityConfig): ReputationConfig | undefined {
  return (
    identity.reputation ?? (identity.min_reputation === undefined ? undefined : DEFAULT_REPUTATION)
  );
}
