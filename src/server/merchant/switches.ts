import { z } from "zod";
import { reputationSettings } from "../../config/identity.js";
import { timestamp } from "../../lib/time.js";
import { agentName } from "../../protocol/agent-url.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { Agent } from "./inputs.js";
import type { MerchantContext } from "./state.js";

const MAX_LISTED = 500;

const AgentInput = z.strictObject({ agent: Agent });

export interface AgentView {
  readonly agent: string;
  readonly blocked: boolean;
  /** Absent if the store keeps no scores, or none of the agent's deals has ended yet. */
  readonly reputation?: number;
}

export interface BlockList {
  readonly blocked: readonly { readonly agent: string; readonly since: string }[];
}

export async function setPaused(
  { controls, services }: MerchantContext,
  paused: boolean,
): Promise<Result<{ paused: boolean }>> {
  await controls.setPaused(paused);
  services.log("info", paused ? "store_paused" : "store_resumed", {});
  return ok({ paused });
}

export async function standingOf(
  { controls, services }: MerchantContext,
  identity: string,
): Promise<AgentView> {
  const { blocked, score } = await controls.standing(identity);
  const reputation = reputationSettings(services.config.identity) && score;
  return { agent: agentName(identity), blocked, reputation };
}

export async function showAgent(
  context: MerchantContext,
  input: unknown,
): Promise<Result<AgentView>> {
  const parsed = parseInput(AgentInput, input);
  return parsed.ok ? ok(await standingOf(context, parsed.value.agent)) : parsed;
}

export async function setBlocked(
  context: MerchantContext,
  input: unknown,
  blocked: boolean,
): Promise<Result<AgentView>> {
  const parsed = parseInput(AgentInput, input);
  if (!parsed.ok) return parsed;
  const { controls, services } = context;
  const { agent } = parsed.value;
  await (blocked ? controls.block(agent, services.now()) : controls.unblock(agent));
  services.log("info", blocked ? "agent_blocked" : "agent_unblocked", { agent });
  return ok(await standingOf(context, agent));
}

export async function listBlocked({ controls }: MerchantContext): Promise<BlockList> {
  const rows = await controls.blocked(MAX_LISTED);
  return {
    blocked: rows.map(({ agent, since }) => ({ agent: agentName(agent), since: timestamp(since) })),
  };
}
