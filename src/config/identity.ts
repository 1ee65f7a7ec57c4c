import { z } from "zod";
import { keyFault } from "../protocol/signatures/keys.js";
import { type ReputationConfig, ReputationSection } from "./reputation.js";
import { AgentUrl, duration, Flag, Rate, Score } from "./values.js";

const PublicKey = z.looseObject({ kty: z.string() }).superRefine((jwk, context) => {
  const fault = keyFault(jwk);
  if (fault) context.addIssue(fault);
});

const Agent = z.strictObject({
  url: AgentUrl,
  rate_limit: Rate.optional(),
  keys: z.array(PublicKey).min(1).max(32).optional(),
});

export const IdentitySection = z.strictObject({
  unlisted_agents: z.enum(["offers", "list_prices"]).default("offers"),
  require_body_digest: Flag.default(false),
  allow_private_hosts: Flag.default(false),
  clock_skew: duration("0s", "5min").prefault("30s"),
  rate_limit: Rate.optional(),
  min_reputation: Score.optional(),
  reputation: ReputationSection.optional(),
  agents: z.array(Agent).max(1000).default([]),
});
export type IdentityConfig = z.output<typeof IdentitySection>;

const DEFAULT_REPUTATION = ReputationSection.parse({});

/** Scores are kept only by a store that asks for them. */
export function reputationSettings(identity: IdentityConfig): ReputationConfig | undefined {
  return (
    identity.reputation ?? (identity.min_reputation === undefined ? undefined : DEFAULT_REPUTATION)
  );
}
