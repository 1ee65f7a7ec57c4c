// What the merchant's API and console read about past negotiations. Storage implements it.

import type { Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import type { Event } from "../negotiation/lifecycle.js";
import type { Negotiation } from "../negotiation/negotiation.js";

/**
 * How far a negotiation got. It can have reached several. `lost` is a bid that ended in no deal.
 * The search index stores their positions, so a new one goes at the end.
 */
export const STAGES = ["bid", "review", "accepted", "redeemed", "rejected", "lost"] as const;
export type NegotiationStage = (typeof STAGES)[number];

/** A negotiation with its events, oldest first. */
export interface History {
  readonly negotiation: Negotiation;
  readonly events: readonly Event[];
}

/** Something that the merchant can search negotiations by. */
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

/** The amounts count on the day that an offer is redeemed. */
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

/** One entry of a month's ranking. */
export interface Rank {
  /** A SKU, or an agent's identity. */
  readonly name: string;
  readonly title: string;
  /** Revenue, or in the `lost` ranking the number of bids. */
  readonly score: number;
  /** Redeemed or lost negotiations. */
  readonly deals: number;
  readonly units: number;
  readonly discount: Minor;
  /** Sums over the lost negotiations of the last bid and the last ask, for one unit. */
  readonly bids: Minor;
  readonly asks: Minor;
}

interface Reputation {
  readonly agent: string;
  /** From 0 to 1. */
  readonly score: number;
  /** Accepted deals that were paid or left unpaid. */
  readonly deals: number;
  readonly blocked: boolean;
}

/** The Accepts that have failed since a checkout was last made. A stored format. */
export interface CheckoutFailures {
  readonly count: number;
  readonly since: Instant;
  /** Of the latest. */
  readonly negotiationId: string;
}

/** No call's cost depends on how many negotiations are stored. Figures and searches catch up first. */
export interface Reports {
  /** Counts recent changes. False if some are left: in a rebuild, or while the store cannot write. */
  catchUp(): Promise<boolean>;
  /** Begins to work them out again. The days up to `keptUpTo` have lost negotiations, and stay. */
  rebuild(): Promise<{ readonly keptUpTo?: string }>;
  /** The shop's days of a month such as `2027-01` on which anything happened, in order. */
  days(month: string, currency: string): Promise<(Totals & { readonly day: string })[]>;
  top(kind: RankingKind, month: string, currency: string, limit: number): Promise<Rank[]>;
  /** Newest first. */
  list(selection: NegotiationFilter, paging: Paging): Promise<HistoryPage>;
  /** Those of the subjects that any stored negotiation has. */
  listed(subjects: readonly SearchSubject[]): Promise<SearchSubject[]>;
  /** The names of the agents that have a stored negotiation, in order. The cursor is the last one. */
  agents(paging: Paging, prefix?: string): Promise<string[]>;
  checkoutFailures(): Promise<CheckoutFailures | undefined>;
  history(negotiationId: string): Promise<History | undefined>;
  /** Reviews that wait for a decision, the first to run out first. */
  waiting(now: Instant, paging: Paging): Promise<HistoryPage>;
  /** In order of the agent's identity. The cursor is the last identity of the previous page. */
  reputations(paging: Paging): Promise<Reputation[]>;
  /** Stops counting at `most`. */
  countWaiting(now: Instant, most: number): Promise<number>;
}

const HAS_REACHED: Record<NegotiationStage, (negotiation: Negotiation) => boolean> = {
  bid: ({ offers }) => offers.length > 1,
  review: ({ review }) => review !== undefined,
  accepted: ({ attempt }) => attempt?.handoff !== undefined,
  redeemed: ({ state }) => state === "redeemed",
  rejected: ({ state }) => state === "rejected",
  lost: ({ offers, attempt, state, withdrawnAt }) =>
    offers.length > 1 &&
    withdrawnAt === undefined &&
    !attempt?.handoff &&
    (state === "rejected" || state === "expired"),
};

export function hasReached(negotiation: Negotiation | undefined, stage: NegotiationStage): boolean {
  return negotiation !== undefined && HAS_REACHED[stage](negotiation);
}

/** Every order that has held or paid the offer, with those that let go of it. */
export function ordersIn(events: readonly Event[]): string[] {
  return [...new Set(events.flatMap(({ orderId }) => orderId ?? []))];
}
