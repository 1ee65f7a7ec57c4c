// The daily discount budget. An offer binds, so it counts from the moment that it is made. Asking
// for one is free, so unpaid offers get only a share, and the rest stays open to other agents.

import { toHome } from "../../config/currencies.js";
import type { Config } from "../../config/schema.js";
import { calendarOf } from "../../config/store.js";
import type { Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import { isLiveCheck } from "../agents/live-check.js";
import { costOfExtras } from "../pricing/extras.js";
import { standingDeal } from "./deal.js";
import { isOver, type Transition } from "./lifecycle.js";
import { type Negotiation, standingOffer } from "./negotiation.js";

/** In the store's own currency, to which a discount in another is converted. */
export interface BudgetDay {
  readonly day: string;
  readonly currency: string;
}

/** What one change takes from the budget. A negative amount is given back. */
export interface BudgetDraw extends BudgetDay {
  readonly amount: Minor;
  /** The day's budget, if the change is to be refused for passing it or a share of it. */
  readonly cap?: Minor;
  readonly share?: ShareDraw;
}

/** What the same change adds to the agent's unpaid offers. */
export interface ShareDraw {
  readonly agent: string;
  readonly isListed: boolean;
  readonly amount: Minor;
  /** All that this negotiation now holds. */
  readonly own: Minor;
  /** The discount on one unit of it, with its perks. */
  readonly oneUnit: Minor;
}

/** The day's sums, with a draw included. */
export interface Balances {
  readonly used: Minor;
  readonly unpaidByAgent: Minor;
  readonly unpaidByUnlisted: Minor;
  /** The most that any one unlisted agent has unpaid. */
  readonly largestUnlisted: Minor;
}

export type BudgetLimit = "total" | "agent" | "unlisted";

/** The day's sums, and the limits that have refused an offer and gained no room since. */
export interface BudgetUsage {
  readonly used: Minor;
  readonly unpaidByUnlisted: Minor;
  readonly isTotalFull: boolean;
  readonly isUnlistedFull: boolean;
  readonly fullAgents: readonly string[];
}

export interface Budgets {
  usage(day: BudgetDay, cap: Minor, maxAgents: number): Promise<BudgetUsage>;
}

export function sharesOf(cap: Minor): { agent: Minor; agentWithLeeway: Minor; unlisted: Minor } {
  return {
    agent: Math.floor(cap / 4),
    // Without this ceiling, one unit of a product that is dear enough would take the whole budget.
    agentWithLeeway: Math.floor((cap * 2) / 3),
    unlisted: Math.floor(cap / 2),
  };
}

/** The limit that a draw passes, if it passes one. */
export function limitPassed(
  { cap, share }: BudgetDraw,
  { used, unpaidByAgent, unpaidByUnlisted, largestUnlisted }: Balances,
): BudgetLimit | undefined {
  if (cap === undefined) return undefined;
  if (!share) return used > cap ? "total" : undefined;
  const shares = sharesOf(cap);
  // Without the leeway, a small budget would make no offer at all on a dear product.
  const leeway = unpaidByAgent === share.own ? share.oneUnit : 0;
  const most = Math.min(shares.agent + leeway, shares.agentWithLeeway);
  if (unpaidByAgent > most) return "agent";
  // A budget that is mostly free is not spent. This one offer is too large for it.
  if (used > cap) return used - share.own < cap / 2 ? "agent" : "total";
  // One agent's leeway is left out, so that no agent can fill the unlisted share alone.
  const counted = unpaidByUnlisted - Math.max(0, largestUnlisted - shares.agent);
  return !share.isListed && counted > shares.unlisted ? "unlisted" : undefined;
}

/** Where a new negotiation draws. It is fixed then, so that it gives back to where it took from. */
export function budgetFor(
  { policy, identity, store }: Config,
  agent: string,
  now: Instant,
): Pick<Negotiation, "budgetDay" | "budgetShare"> {
  if (policy.daily_discount_budget === undefined || isLiveCheck({ agent })) return {};
  const isListed = identity.agents.some(({ url }) => url === agent);
  return { budgetDay: calendarOf(store).dayOf(now), budgetShare: isListed ? "listed" : "unlisted" };
}

export function budgetDraw(
  { policy }: Config,
  { before, after, event }: Transition,
): BudgetDraw | undefined {
  const { budgetDay: day, budgetShare, agent } = after;
  if (day === undefined) return undefined;
  const currency = after.exchange?.home ?? after.currency;
  const amount = discountAtStake(after) - discountAtStake(before);
  const own = unpaidDiscount(after);
  const share = budgetShare && {
    agent,
    isListed: budgetShare === "listed",
    amount: own - unpaidDiscount(before),
    own,
    oneUnit: discountOnOneUnit(after),
  };
  if (amount === 0 && !share?.amount) return undefined;
  // The merchant's own approval and a payment that has been made are counted, but never refused.
  const isOffer = event.type === "offered" || event.type === "countered";
  const isCapped = isOffer && amount > 0;
  return { day, currency, amount, share, cap: isCapped ? policy.daily_discount_budget : undefined };
}

/** The discount and perks that the store has given, or may yet have to. */
function discountAtStake(negotiation: Negotiation | undefined): Minor {
  if (!negotiation || negotiation.state === "rejected" || isOver(negotiation)) return 0;
  const { listTotal, total } = standingDeal(negotiation);
  return inBudget(listTotal - total + costOfExtras(standingOffer(negotiation).ask), negotiation);
}

function unpaidDiscount(negotiation: Negotiation | undefined): Minor {
  return negotiation?.state === "redeemed" ? 0 : discountAtStake(negotiation);
}

function discountOnOneUnit(negotiation: Negotiation): Minor {
  const { ask } = standingOffer(negotiation);
  const discounts = ask.lines.map(({ listUnitPrice, unitPrice }) => listUnitPrice - unitPrice);
  return inBudget(Math.max(0, ...discounts) + costOfExtras(ask), negotiation);
}

/** At the negotiation's own rate, so that it gives back just what it took. */
function inBudget(amount: Minor, { currency, exchange }: Negotiation): Minor {
  return toHome(amount, currency, exchange);
}
