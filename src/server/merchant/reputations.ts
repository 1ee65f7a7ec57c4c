import { z } from "zod";
import { reputationSettings } from "../../config/identity.js";
import { gateOf } from "../../core/agents/admission.js";
import { agentName } from "../../protocol/agent-url.js";
import { identifier } from "../../protocol/fields.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { pageSize } from "./inputs.js";
import type { MerchantContext } from "./state.js";

/** An identity is 512 characters as it is sent, and up to nine times that once percent-encoded. */
const ReputationsQuery = z.strictObject({
  cursor: identifier(9 * 512).optional(),
  limit: pageSize(25),
});

export interface ReputationList {
  readonly agents: readonly {
    readonly agent: string;
    readonly reputation: number;
    readonly deals: number;
    readonly blocked: boolean;
    /** It gets list prices, because it is unlisted and the configuration keeps it out. */
    readonly gated: boolean;
  }[];
  /** Absent if the store keeps no scores. */
  readonly newcomer?: number;
  readonly next_cursor?: string;
}

export async function listReputations(
  { reports, services }: MerchantContext,
  input: unknown,
): Promise<Result<ReputationList>> {
  const query = parseInput(ReputationsQuery, input);
  if (!query.ok) return query;
  const { identity } = services.config;
  const settings = reputationSettings(identity);
  if (!settings) return ok({ agents: [] });

  const { cursor, limit } = query.value;
  const rows = await reports.reputations({ cursor, limit: limit + 1 });
  const isGated = gateOf(identity);
  const agents = rows.slice(0, limit).map(({ agent, score, deals, blocked }) => ({
    agent: agentName(agent),
    reputation: score,
    deals,
    blocked,
    gated: isGated(agent, score),
  }));
  const next_cursor = rows.length > limit ? rows[limit - 1]?.agent : undefined;
  return ok({ agents, newcomer: settings.newcomer, next_cursor });
}
