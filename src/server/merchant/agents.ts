// Which agents get offers: pausing the store, blocking an agent, and reputations.

import { z } from "zod";
import { reputationSettings } from "../../config/identity.js";
import { refusalTest } from "../../core/agents/admission.js";
import { timestamp } from "../../lib/time.js";
import { agentName } from "../../protocol/agent-url.js";
import { identifier } from "../../protocol/fields.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { AgentText, pageSize, typedAgent } from "./inputs.js";
import { agentsMeant, agentsNamed } from "./known-agents.js";
import type { MerchantServices } from "./state.js";
import { type Withdrawn, withdrawOffers } from "./withdrawals.js";

const MAX_BLOCKED_SHOWN = 500;

const AgentInput = z.strictObject({ agent: AgentText });

// Strict, so that `{agent}` sent to /pause does not pause the whole store.
const Pause = z.strictObject({ withdraw: z.boolean().optional() });
const Block = Pause.extend(AgentInput.shape);

/** An identity is 512 characters as it is sent, and up to nine times that once percent-encoded. */
const ReputationsQuery = z.strictObject({
  cursor: identifier(9 * 512).optional(),
  limit: pageSize(25),
});

export interface AgentView {
  readonly agent: string;
  readonly blocked: boolean;
  /** Absent if the store keeps no scores, or none of the agent's deals has ended yet. */
  readonly reputation?: number;
}

/** The standing of the first agent that a name means. */
export interface NamedAgent extends AgentView {
  /** Each agent of that name that has been seen or is listed. None means that it may be mistyped. */
  readonly matches: readonly AgentView[];
}

export interface BlockList {
  readonly blocked: readonly { readonly agent: string; readonly since: string }[];
}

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

/**
 * @route POST /agent-offers/merchant/resume
 * Makes offers again, and answers `{paused}`.
 */
export async function setPaused(
  { controls, log }: MerchantServices,
  paused: boolean,
): Promise<Result<{ paused: boolean }>> {
  await controls.setPaused(paused);
  log("info", paused ? "store_paused" : "store_resumed", {});
  return ok({ paused });
}

export async function standingOf(
  { controls, config }: MerchantServices,
  identity: string,
): Promise<AgentView> {
  const { blocked, score } = await controls.statusOf(identity);
  const reputation = reputationSettings(config.identity) && score;
  return { agent: agentName(identity), blocked, reputation };
}

/**
 * @route GET /agent-offers/merchant/agents/standing
 * Gives an agent's `blocked` and `reputation`, and the same in `matches` for each known agent of
 * that name.
 */
export async function showAgent(
  services: MerchantServices,
  input: unknown,
): Promise<Result<NamedAgent>> {
  const parsed = parseInput(AgentInput, input);
  if (!parsed.ok) return parsed;
  const { agent } = parsed.value;
  const known = await agentsNamed(services, agent);
  const matches = await Promise.all(known.map((each) => standingOf(services, each)));
  return ok({
    ...(matches[0] ?? (await standingOf(services, typedAgent(agent) ?? agent))),
    matches,
  });
}

/**
 * A name that matches no known agent is blocked in advance.
 *
 * @route POST /agent-offers/merchant/agents/unblock
 * Lets an agent have offers again, and answers with its standing.
 */
export async function setBlocked(
  services: MerchantServices,
  input: unknown,
  blocked: boolean,
): Promise<Result<NamedAgent>> {
  const parsed = parseInput(AgentInput, input);
  if (!parsed.ok) return parsed;
  const { controls, now, log } = services;
  const typed = parsed.value.agent;
  const exact = typedAgent(typed) ?? typed;
  // A block made in advance is lifted by its URL, and leaves the host's other agents as they are.
  const isExact = !blocked && typed.includes("://") && (await controls.statusOf(exact)).blocked;
  for (const agent of isExact ? [exact] : await agentsMeant(services, typed)) {
    await (blocked ? controls.block(agent, now()) : controls.unblock(agent));
    log("info", blocked ? "agent_blocked" : "agent_unblocked", { agent });
  }
  return showAgent(services, input);
}

/**
 * @route POST /agent-offers/merchant/pause
 * Gives every agent list prices, and answers `{paused}`. With `withdraw`, it also takes back every
 * unpaid offer, and adds their count as `withdrawn`.
 */
export async function pause(
  services: MerchantServices,
  input: unknown,
): Promise<Result<{ paused: boolean } & Partial<Withdrawn>>> {
  const parsed = parseInput(Pause, input);
  if (!parsed.ok) return parsed;
  const paused = await setPaused(services, true);
  return parsed.value.withdraw ? thenWithdraw(services, paused, { all: true }) : paused;
}

/**
 * @route POST /agent-offers/merchant/agents/block
 * Gives one agent list prices, and answers with its standing. With `withdraw`, it also takes back
 * the agent's unpaid offers, and adds their count as `withdrawn`.
 */
export async function block(
  services: MerchantServices,
  input: unknown,
): Promise<Result<NamedAgent & Partial<Withdrawn>>> {
  const parsed = parseInput(Block, input);
  if (!parsed.ok) return parsed;
  const { agent, withdraw } = parsed.value;
  const blocked = await setBlocked(services, { agent }, true);
  return withdraw ? thenWithdraw(services, blocked, { agent }) : blocked;
}

async function thenWithdraw<T>(
  services: MerchantServices,
  done: Result<T>,
  selector: object,
): Promise<Result<T & Withdrawn>> {
  if (!done.ok) return done;
  const withdrawn = await withdrawOffers(services, selector);
  return withdrawn.ok ? ok({ ...done.value, ...withdrawn.value }) : withdrawn;
}

/**
 * @route GET /agent-offers/merchant/agents/blocked
 * Gives the latest 500 blocks, as `blocked`.
 */
export async function listBlocked({ controls }: MerchantServices): Promise<BlockList> {
  const rows = await controls.blocked(MAX_BLOCKED_SHOWN);
  return {
    blocked: rows.map(({ agent, since }) => ({ agent: agentName(agent), since: timestamp(since) })),
  };
}

/**
 * @route GET /agent-offers/merchant/agents/reputations
 * Lists the `agents` that have a score, by URL, with `reputation`, `deals`, `blocked`, and `gated`
 * if `identity` gives it list prices. `newcomer` is absent if scores are off.
 */
export async function listReputations(
  { reports, config }: MerchantServices,
  input: unknown,
): Promise<Result<ReputationList>> {
  const query = parseInput(ReputationsQuery, input);
  if (!query.ok) return query;
  const { identity } = config;
  const settings = reputationSettings(identity);
  if (!settings) return ok({ agents: [] });

  const { cursor, limit } = query.value;
  const rows = await reports.reputations({ cursor, limit: limit + 1 });
  const isRefused = refusalTest(identity);
  const agents = rows.slice(0, limit).map(({ agent, score, deals, blocked }) => ({
    agent: agentName(agent),
    reputation: score,
    deals,
    blocked,
    gated: isRefused(agent, score),
  }));
  const next_cursor = rows.length > limit ? rows[limit - 1]?.agent : undefined;
  return ok({ agents, newcomer: settings.newcomer, next_cursor });
}
