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
  network: Network,
  rpc_url: Endpoint,
  identity_registry: Address,
  reputation_registry: Address,
  /** Anyone can leave feedback, so only feedback from these addresses counts. */
  reviewers: z.array(Address).min(1).max(100),
  /** Feedback has no common scale, so only one tag is read. Its value `best` is a score of 1. */
  tag: text(100).default("starred"),
  best: count(1, 1_000_000).default(100),
  ipfs_gateway: BaseUrl.optional(),
  cache: duration("1s", "1d").prefault("10min"),
});
export type Erc8004Config = z.output<typeof Erc8004>;

export const ReputationSection = z.strictObject({
  newcomer: Score.default(0.5),
  /** The share of a score that the latest deal decides. */
  weight: Score.refine((weight) => weight > 0, "must be above 0").default(0.2),
  erc8004: Erc8004.optional(),
});
export type ReputationConfig = z.output<typeof ReputationSection>;

const PublicKey = z.looseObject({ kty: z.string() }).superRefine((jwk, context) => {
  const fault = keyFault(jwk);
  if (fault) context.addIssue(fault);
});

const Agent = z.strictObject({
  url: AgentUrl,
  rate_limit: RateLimit.optional(),
  keys: z.array(PublicKey).min(1).max(32).optional(),
});

export const IdentitySection = z.strictObject({
  unlisted_agents: z.enum(["offers", "list_prices"]).default("offers"),
  require_body_digest: Flag.default(false),
  allow_private_hosts: Flag.default(false),
  clock_skew: duration("0s", "5min").prefault("30s"),
  rate_limit: RateLimit.optional(),
  min_reputation: Score.optional(),
  reputation: ReputationSection.optional(),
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
