// The agents that the store knows of, and which of them a typed name means.

import { z } from "zod";
import { agentIdentity, agentName } from "../../protocol/agent-url.js";
import { identifier } from "../../protocol/fields.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { pageSize, typedAgent } from "./inputs.js";
import type { MerchantServices } from "./state.js";
import { optionalTime } from "./views.js";

/** How many directories at one host a name can mean. */
const MAX_AT_HOST = 100;

const SeenQuery = z.strictObject({ cursor: identifier(512).optional(), limit: pageSize(25) });

export interface SeenList {
  readonly agents: readonly {
    readonly agent: string;
    readonly blocked: boolean;
    /** When its latest negotiation began. */
    readonly last_seen_at?: string;
  }[];
  readonly next_cursor?: string;
}

/**
 * @route GET /agent-offers/merchant/agents
 * Lists the `agents` that have a stored negotiation, by name, with `blocked` and `last_seen_at`.
 */
export async function listSeen(
  { reports, controls }: MerchantServices,
  input: unknown,
): Promise<Result<SeenList>> {
  const query = parseInput(SeenQuery, input);
  if (!query.ok) return query;
  const { cursor, limit } = query.value;
  const names = await reports.agents({ cursor, limit: limit + 1 });
  const agents = await Promise.all(
    names.slice(0, limit).map(async (name) => {
      const { histories } = await reports.list(
        { subjects: [{ kind: "agent", name }] },
        { limit: 1 },
      );
      const at = histories[0]?.events[0]?.at;
      const { blocked } = await controls.statusOf(agentIdentity(name) ?? name);
      return { agent: name, blocked, last_seen_at: optionalTime(at) };
    }),
  );
  return ok({ agents, next_cursor: names.length > limit ? names[limit - 1] : undefined });
}

/**
 * The identities of the seen or listed agents that a text names. A host means every agent there.
 * A whole URL means its own agent if there is one, since strangers can share a host.
 */
export async function agentsNamed(
  { reports, config }: MerchantServices,
  text: string,
): Promise<string[]> {
  const identity = typedAgent(text);
  if (!identity) return [];
  const { origin } = new URL(identity);
  const name = agentName(identity);
  const seen = await Promise.all([
    reports.agents({ limit: 1 }, name),
    reports.agents({ limit: MAX_AT_HOST }, `${origin}/`),
  ]);
  const known = new Set([
    ...seen.flat().flatMap((each) => agentIdentity(each) ?? []),
    ...config.identity.agents.map(({ url }) => url),
  ]);
  const isExact = name !== origin || (text.includes("://") && known.has(identity));
  return [...known].filter((each) => (isExact ? each === identity : each.startsWith(`${origin}/`)));
}

/** The same, or else the agent that the text would name if it came. */
export async function agentsMeant(services: MerchantServices, text: string): Promise<string[]> {
  const known = await agentsNamed(services, text);
  return known.length > 0 ? known : [typedAgent(text) ?? text];
}
