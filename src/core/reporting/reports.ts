import type { Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import type { Event } from "../negotiation/lifecycle.js";
import type { Negotiation } from "../negotiation/negotiation.js";

/** How far a negotiation got. It can have reached several. None depends on the clock. */
export const STAGES = ["bid", "review", "accepted", "redeemed", "rejected", "lost"] as const;
export type NegotiationStage = (typeof STAGES)[number];

/** A negotiation with its events, oldest first. */
export interface History {
  readonly negotiation: Negotiation;
  readonly events: readonly Event[];
}

export interface SearchSubject {
  readonly kind: "agent" | "sku" | "order";
  readonly name: string;
}

export interface NegotiationFilter {
  /** Any one of these. Absent selects every negotiation, and empty selects none. */
  readonly subjects?: readonly SearchSubject[];
  readonly stage?: NegotiationStage;
  /** Begun at or after `from`, and before `until`. */
  readonly from?: Instant;
  readonly until?: Instant;
}

export interface Paging {
  readonly cursor?: string;
  readonly limit: number;
}

export interface HistoryPage {
  readonly histories: readonly History[];
  readonly nextCursor?: string;
}

/** Money counts when an offer is redeemed. */
export interface Totals {
  readonly offers: number;
  readonly accepts: number;
  readonly redemptions: number;
  readonly revenue: Minor;
  readonly discount: Minor;
  readonly margin: Minor;
  /** The revenue, net of tax, of the deals whose margin is known. */
  readonly marginBase: Minor;
}

export type RankingKind = "products" | "agents" | "lost";

export interface Rank {
  /** A SKU, or an agent's identity. */
  readonly name: string;
  readonly title: string;
  /** Revenue, or on the `lost` board the number of bids. */
  readonly score: number;
  /** Redeemed or lost negotiations. */
  readonly deals: number;
  readonly units: number;
  readonly discount: Minor;
  /** Sums over the lost negotiations of the last bid and the last ask, for one unit. */
  readonly bids: Minor;
  readonly asks: Minor;
}

export interface Reputation {
  readonly agent: string;
  /** From 0 to 1. */
  readonly score: number;
  /** Accepted deals that were paid or left unpaid. */
  readonly deals: number;
  readonly blocked: boolean;
}

/** What the merchant reads. No call's cost depends on how many negotiations are stored. */
export interface Reports {
  /** The UTC days of a month such as `2027-01` on which anything happened, in order. */
  days(month: string, currency: string): Promise<(Totals & { readonly day: string })[]>;
  top(board: RankingKind, month: string, currency: string, limit: number): Promise<Rank[]>;
  /** Newest first. */
  list(selection: NegotiationFilter, paging: Paging): Promise<HistoryPage>;
  history(negotiationId: string): Promise<History | undefined>;
  /** Reviews that wait for a decision, the first to run out first. */
  waiting(now: Instant, paging: Paging): Promise<HistoryPage>;
  /** By identity, from just after the one that is the cursor. */
  reputations(paging: Paging): Promise<Reputation[]>;
  /** Stops counting at `most`. */
  countWaiting(now: Instant, most: number): Promise<number>;
}

const TESTS: Record<NegotiationStage, (negotiation: Negotiation) => boolean> = {
  bid: ({ offers }) => offers.length > 1,
  review: ({ review }) => review !== undefined,
  accepted: ({ attempt }) => attempt?.handoff !== undefined,
  redeemed: ({ state }) => state === "redeemed",
  rejected: ({ state }) => state === "rejected",
  lost: ({ offers, attempt, state }) =>
    offers.length > 1 && !attempt?.handoff && (state === "rejected" || state === "expired"),
};

export function hasReached(negotiation: Negotiation | undefined, stage: NegotiationStage): boolean {
  return negotiation !== undefined && TESTS[stage](negotiation);
}

/** Sessions are signed together with this count, so one more sign-out ends them on every instance. */
export interface SignOuts {
  count(): Promise<number>;
  add(): Promise<void>;
}
