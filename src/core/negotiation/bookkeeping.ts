import { reputationSettings } from "../../config/identity.js";
import type { Config } from "../../config/schema.js";
import { type Instant, MINUTE } from "../../lib/time.js";
import { isLiveCheck } from "../agents/live-check.js";
import type { Job } from "../jobs/jobs.js";
import { budgetDraw } from "./budget.js";
import type { Revocation } from "./checkout.js";
import { normaliseCode } from "./codes.js";
import { intentOf } from "./deal.js";
import { referenceOf } from "./ids.js";
import type { Change } from "./ledger.js";
import { canLapse, deadlineOf, isHeld, isOver, isWithdrawn, type Transition } from "./lifecycle.js";
import type { Attempt, Negotiation } from "./negotiation.js";
import type { Services } from "./services.js";
import { stockChange } from "./stock.js";

/** A handoff is checked every minute for its first hour, and then ever less often, as it may last days. */
const CHECK_HANDOFF = { leastMs: MINUTE, mostMs: 15 * MINUTE, perAge: 1 / 60 };
const RECONCILE_AFTER_MS = MINUTE;

/** A transition, with all the bookkeeping that must be committed together with it. */
export function changeFor(
  services: Services,
  transition: Transition,
  jobs: readonly Job[] = [],
): Change {
  const { config, observers } = services;
  const { before, after, event } = transition;
  const isNewAttempt = after.attempt && after.attempt.reference !== before?.attempt?.reference;
  const isTrade = !isLiveCheck(after);
  return {
    transition,
    code: isNewAttempt ? normaliseCode(after.attempt.code) : undefined,
    hold: holdChange(transition),
    stock: isTrade ? stockChange(services, transition) : undefined,
    budget: budgetDraw(config, transition),
    reputation: isTrade ? reputationChange(config, transition) : undefined,
    cancelledJob: event.type === "redeemed" ? lapseJob(after, event.at).id : undefined,
    jobs: [
      ...cleanUpJobs(transition),
      ...(isTrade ? observers.flatMap((observe) => observe(event, after)) : []),
      ...jobs,
    ],
  };
}

/** The order that has paid for the offer or holds it. */
function orderOf(negotiation: Negotiation | undefined): string | undefined {
  const isTaken = negotiation && (negotiation.payment?.confirmed || isHeld(negotiation));
  return isTaken ? negotiation.payment?.orderId : undefined;
}

function holdChange({ before, after, event }: Transition): Change["hold"] {
  const [from, to] = [orderOf(before), orderOf(after)];
  return from === to ? undefined : { from, to, isPaid: event.type === "redeemed" };
}

/** A handoff that ended unpaid counts against its agent, unless the store took it back. */
function wasLeftUnpaid(negotiation: Negotiation | undefined): boolean {
  if (!negotiation?.attempt?.handoff) return false;
  return isOver(negotiation) && !isWithdrawn(negotiation) && !negotiation.unsellable;
}

function reputationChange(
  config: Config,
  { before, after, event }: Transition,
): Change["reputation"] {
  const settings = reputationSettings(config.identity);
  const isPaid = event.type === "redeemed";
  const isCounted = wasLeftUnpaid(before);
  if (!settings || !(isPaid || (wasLeftUnpaid(after) && !isCounted))) return undefined;
  return {
    agent: after.agent,
    first: after.reputation ?? settings.newcomer,
    outcome: isPaid ? 1 : 0,
    weight: settings.weight,
    isCounted,
  };
}

export interface RevokePayload {
  readonly checkout: string;
  readonly revocation: Revocation;
}

export function revokeJob(negotiation: Negotiation, attempt: Attempt, runAt: Instant): Job {
  const revocation = { ...intentOf(negotiation, attempt), memo: attempt.memo };
  const payload: RevokePayload = { checkout: attempt.checkout, revocation };
  return { id: revokeJobId(attempt.reference), kind: "revoke", runAt, payload };
}

export function revokeJobId(reference: string): string {
  return `revoke:${reference}`;
}

/** When to see whether a platform's handoff must end. The gateway's own code is checked at each use. */
export function nextCheckAt(
  { redeemsCode, expiresAt, leaseUntil }: Attempt,
  now: Instant,
): Instant {
  if (redeemsCode) return expiresAt;
  const { leastMs, mostMs, perAge } = CHECK_HANDOFF;
  const pause = Math.floor((now - (leaseUntil ?? now)) * perAge);
  return Math.min(expiresAt, now + Math.min(mostMs, Math.max(leastMs, pause)));
}

/** When the clock ends the negotiation: its deadline, or the end of a review that outlasts it. */
export function lapsesAt(negotiation: Negotiation): Instant {
  const { review, attempt } = negotiation;
  const isWaiting = review && !review.decision && !attempt?.handoff;
  return Math.max(deadlineOf(negotiation), isWaiting ? review.until : 0);
}

export function lapseJob({ id }: Negotiation, runAt: Instant): Job {
  return { id: `lapse:${id}`, kind: "lapse", runAt, payload: id };
}

/** Asks the platform about a hold that was neither confirmed nor released, as after a crash. */
export function reconcileJob(reference: string, now: Instant): Job {
  const runAt = now + RECONCILE_AFTER_MS;
  return { id: `reconcile:${reference}`, kind: "reconcile", runAt, payload: reference };
}

/** While one of these jobs waits, a platform may yet say that the handoff was paid. */
export function cleanUpJobIds(negotiation: Negotiation): string[] {
  const { id, attempts } = negotiation;
  const references = Array.from({ length: attempts }, (_, n) => referenceOf(id, n + 1));
  return [
    lapseJob(negotiation, 0).id,
    ...references.flatMap((each) => [revokeJobId(each), reconcileJob(each, 0).id]),
  ];
}

function* cleanUpJobs({ after, event }: Transition): Generator<Job> {
  const { attempt } = after;
  if (attempt?.leaseUntil !== undefined) {
    if (event.type === "accepting") yield revokeJob(after, attempt, attempt.leaseUntil);
    if (event.type === "accepted") yield revokeJob(after, attempt, nextCheckAt(attempt, event.at));
    if ((event.type === "expired" || event.type === "withdrawn") && event.at < attempt.expiresAt)
      yield revokeJob(after, attempt, event.at);
  }
  // Most offers are only looked at. They need no timer, because expiry is checked on every read.
  const needsTimer = event.type !== "offered" || after.budgetDay !== undefined || after.review;
  if (needsTimer && canLapse(after.state)) yield lapseJob(after, lapsesAt(after));
}
