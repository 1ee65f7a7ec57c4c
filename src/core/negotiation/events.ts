import type { Instant } from "../../lib/time.js";
import type { Job } from "../jobs/jobs.js";
import type { PriceNote } from "../pricing/pricing.js";
import type { Negotiation } from "./negotiation.js";

export type EventType =
  | "offered"
  | "countered"
  | "review_approved"
  | "review_declined"
  | "accepting"
  | "accept_failed"
  | "accepted"
  | "rejected"
  | "expired"
  | "held"
  | "released"
  | "redeemed";

/** What happened and why, for the merchant alone. Each change to a negotiation commits one. */
export interface Event {
  readonly type: EventType;
  readonly at: Instant;
  /** The rule, limit and cost behind a new offer's prices. Absent if the price was only held. */
  readonly notes?: readonly PriceNote[];
  readonly orderId?: string;
  /** The agent's reason for a Reject, who ended an offer, or why an attempt failed. */
  readonly detail?: string;
}

/**
 * Sees each change before it is committed, and returns jobs to commit with it. It must be pure,
 * because a change that loses a race is decided again. The clock's `expired` is recorded only for
 * negotiations that had a bid, an Accept or a share of the discount budget.
 */
export type Observer = (event: Event, negotiation: Negotiation) => readonly Job[];
