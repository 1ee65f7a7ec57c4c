import { DAY, type Instant } from "../../lib/time.js";
import type { OfferStatus } from "../../protocol/fields.js";
import { type Refusal, refuse } from "../../protocol/problems.js";
import type { Job } from "../jobs/jobs.js";
import type { PaidDeal } from "../orders/stored-order.js";
import type { PriceNote } from "../pricing/types.js";
import { offerIdOf } from "./ids.js";
import { lastRound, type Negotiation, type State, standingOffer } from "./negotiation.js";

/** How long after its handoff's expiry an order that holds an offer may still finish at that price. */
const HOLD_AFTER_EXPIRY_MS = DAY;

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
  | "withdrawn"
  | "held"
  | "released"
  | "redeemed"
  | "order_reported";

/** What happened and why, for the merchant alone. Each change to a negotiation commits one. */
export interface Event {
  readonly type: EventType;
  readonly at: Instant;
  /** The rule, limit and cost behind a new offer's prices. Absent if the price was only held. */
  readonly notes?: readonly PriceNote[];
  readonly orderId?: string;
  /** What the shop's order says was paid, as of this event. */
  readonly paid?: PaidDeal;
  /** The agent's reason for a Reject, who ended an offer, or why an attempt failed. */
  readonly detail?: string;
}

/**
 * Sees each change before it is committed, and returns jobs to commit with it. It must be pure,
 * because a change that loses a race is decided again. The clock's `expired` is recorded only for
 * negotiations that had a bid, an Accept or a share of the discount budget.
 */
export type Observer = (event: Event, negotiation: Negotiation) => readonly Job[];

/** Where each event leads. `advance` is the only way to change a state, and it obeys this table. */
export const TRANSITIONS: Record<State, Partial<Record<EventType, State>>> = {
  open: {
    countered: "open",
    review_approved: "open",
    review_declined: "open",
    accepting: "accepting",
    accept_failed: "open",
    released: "open",
    accepted: "accepted",
    rejected: "rejected",
    expired: "expired",
    withdrawn: "expired",
  },
  // A shop may hold the code while it builds the session that carries it.
  accepting: {
    accepted: "accepted",
    accept_failed: "open",
    held: "accepting",
    order_reported: "accepting",
    released: "accepting",
    withdrawn: "expired",
  },
  accepted: {
    held: "accepted",
    order_reported: "accepted",
    released: "accepted",
    redeemed: "redeemed",
    expired: "expired",
    withdrawn: "expired",
  },
  // Only for a checkout that began in time.
  expired: {
    held: "expired",
    order_reported: "expired",
    released: "expired",
    redeemed: "redeemed",
  },
  rejected: {},
  redeemed: { order_reported: "redeemed" },
};

export interface Transition {
  readonly before?: Negotiation;
  readonly after: Negotiation;
  readonly event: Event;
}

export function advance(
  before: Negotiation,
  event: Event,
  changes: Partial<Omit<Negotiation, "id" | "revision" | "state">> = {},
): Transition {
  // An attempt that is late may still finish, as long as nothing else has happened since.
  const isFinishing = changes.attempt && changes.attempt.reference === before.attempt?.reference;
  const from = isAbandoned(before, event.at) && !isFinishing ? reopened(before) : before;
  const state = TRANSITIONS[from.state][event.type];
  if (!state) throw new Error(`a negotiation that is ${from.state} cannot be ${event.type}`);
  return { before, after: { ...from, ...changes, state, revision: before.revision + 1 }, event };
}

/** The Accept's lease has run out: its instance crashed, or the platform is too slow. */
function isAbandoned({ state, attempt }: Negotiation, now: Instant): boolean {
  return state === "accepting" && now >= (attempt?.leaseUntil ?? 0);
}

function reopened(negotiation: Negotiation): Negotiation {
  return { ...negotiation, state: "open", attempt: undefined, payment: undefined };
}

/** When the standing offer, or its handoff, runs out. */
export function deadlineOf(negotiation: Negotiation): Instant {
  const { attempt } = negotiation;
  return attempt?.handoff ? attempt.expiresAt : standingOffer(negotiation).expiresAt;
}

/** Whether the clock can end a negotiation in this state. */
export function canLapse(state: State): boolean {
  return state === "open" || state === "accepted";
}

/** The state by the clock. Every decision asks this, so expiry never waits for a timer. */
export function stateAt(negotiation: Negotiation, now: Instant): State {
  const state = isAbandoned(negotiation, now) ? "open" : negotiation.state;
  return canLapse(state) && now >= deadlineOf(negotiation) ? "expired" : state;
}

/** An order holds it and has not paid, as last recorded. */
export function isHeld({ payment, holdLapsed }: Negotiation): boolean {
  return payment !== undefined && !payment.confirmed && !holdLapsed;
}

export function holdEndsAt(negotiation: Negotiation): Instant {
  return deadlineOf(negotiation) + HOLD_AFTER_EXPIRY_MS;
}

/** It has expired, and no checkout that began in time is still under way. */
export function isOver(negotiation: Negotiation): boolean {
  return negotiation.state === "expired" && !isHeld(negotiation);
}

/** The merchant took it back, and it has not been paid since. */
export function isWithdrawn({ state, withdrawnAt }: Negotiation): boolean {
  return state === "expired" && withdrawnAt !== undefined;
}

/** What became of an offer that reads as `expired`, as a sentence. */
export function howItEnded(negotiation: Negotiation): string {
  return isWithdrawn(negotiation) ? "The store has withdrawn the offer." : "The offer has expired.";
}

export function statusAt(negotiation: Negotiation, round: number, now: Instant): OfferStatus {
  if (round < lastRound(negotiation)) return "superseded";
  const state = stateAt(negotiation, now);
  return state === "accepting" ? "open" : state;
}

/** A review outlasts the standing offer, but not the agent's own Accept, Reject or Expire. */
export function isReviewPending({ review, state }: Negotiation, now: Instant): boolean {
  if (!review || review.decision) return false;
  return now < review.until && (state === "open" || state === "accepting");
}

/** Refuses a message on an offer unless the offer is in one of the states that allow it. */
export function requireState(
  negotiation: Negotiation,
  round: number,
  now: Instant,
  allowed: readonly State[],
): Refusal | undefined {
  if (round < lastRound(negotiation)) {
    return refuse("offer_closed", "A newer offer has replaced this one. Use current_offer_id.", {
      offer_status: "superseded",
      current_offer_id: offerIdOf(negotiation.id, lastRound(negotiation)),
    });
  }
  const state = stateAt(negotiation, now);
  if (allowed.includes(state)) return undefined;
  if (state === "expired")
    return refuse("offer_expired", `${howItEnded(negotiation)} Request a new one.`);
  if (state === "accepting") {
    return refuse("in_progress", "The offer is being accepted. Send this message again shortly.");
  }
  return refuse("offer_closed", `The offer is ${state}. Request a new one to negotiate again.`, {
    offer_status: state,
  });
}
