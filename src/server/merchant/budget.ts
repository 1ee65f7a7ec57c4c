// What the merchant is told about today's discount budget.

import { calendarOf } from "../../config/store.js";
import { sharesOf } from "../../core/negotiation/budget.js";
import { agentName } from "../../protocol/agent-url.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import type { MerchantServices } from "./state.js";

const MAX_AGENTS = 10;

export interface BudgetHealth {
  readonly day: string;
  readonly currency: string;
  readonly limit: string;
  /** The discount in today's live and paid offers. */
  readonly used: string;
  /** Nothing is left, or too little for the offers that agents ask for. */
  readonly spent: boolean;
  /** What one agent's unpaid offers may hold. */
  readonly agent_share: string;
  /** Up to ten agents that have been refused an offer, and have freed none of their share since. */
  readonly agents_over_share: readonly string[];
  /** What the unpaid offers of all unlisted agents may hold. */
  readonly unlisted_share: string;
  /** What they do hold. */
  readonly unlisted_unpaid: string;
  /** Their share has refused one of them an offer. */
  readonly unlisted_over_share: boolean;
}

/** Undefined if the store has no budget. */
export async function budgetHealth({
  config,
  budgets,
  now,
}: MerchantServices): Promise<BudgetHealth | undefined> {
  const cap = config.policy.daily_discount_budget;
  if (cap === undefined) return undefined;
  const today = { day: calendarOf(config.store).dayOf(now()), currency: config.store.currency };
  const usage = await budgets.usage(today, cap, MAX_AGENTS);
  const shares = sharesOf(cap);
  const money = (amount: Minor): string => formatMoney(amount, today.currency);
  return {
    ...today,
    limit: money(cap),
    used: money(usage.used),
    spent: usage.isTotalFull || usage.used >= cap,
    agent_share: money(shares.agent),
    agents_over_share: usage.fullAgents.map(agentName),
    unlisted_share: money(shares.unlisted),
    unlisted_unpaid: money(usage.unpaidByUnlisted),
    unlisted_over_share: usage.isUnlistedFull,
  };
}

export function* budgetWarnings(budget: BudgetHealth | undefined): Generator<string> {
  if (!budget) return;
  const { currency, agents_over_share: agents } = budget;
  if (budget.spent) {
    yield `Today's discount budget is spent: offers have used ${budget.used} of ${budget.limit} ${currency}. Until midnight, a request that needs more than is left gets list prices. To make room, withdraw unpaid offers or raise the budget in your policy.`;
  }
  if (budget.unlisted_over_share) {
    yield `Unlisted agents are getting list prices, because their unpaid offers have filled their share of today's discount budget, ${budget.unlisted_share} ${currency}. Withdraw those offers, or list the agents that you trust in identity.agents.`;
  }
  if (agents.length > 0) {
    yield `An agent's unpaid offers may hold ${budget.agent_share} ${currency} of today's discount budget. A discount that would pass that share was refused to ${agents.join(", ")}.`;
  }
}
