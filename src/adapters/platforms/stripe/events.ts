// Stripe's events. They come by webhook, and a job reads them too, in case a webhook was missed.

import type Stripe from "stripe";
import type { Job, JobHandlers, NextRun } from "../../../core/jobs/jobs.js";
import type { Payments } from "../../../core/negotiation/checkout.js";
import { type Instant, MINUTE, SECOND } from "../../../lib/time.js";
import type { PlatformServices } from "../common/platform.js";
import { answerWebhook } from "../common/routes.js";
import { EVENT_TYPES } from "./account.js";
import type { StripeApi } from "./api.js";
import { orderIdOf, referenceIn, type Sessions } from "./sessions.js";
import type { Settlement } from "./settlement.js";

export const EVENTS_JOB = "stripe-events";
export const SETTLE_JOB = "stripe-settle";

const MAX_BODY_BYTES = 512 * 1024;
const READ_EVERY_MS = 15 * MINUTE;
/** An event can be listed a little after its time, and the two clocks differ. */
const OVERLAP_MS = 5 * MINUTE;
const EVENTS_PER_PAGE = 100;

/** What an event is about. It is read afresh, because an event may be stale when it arrives. */
interface Subject {
  readonly type: "session" | "payment";
  readonly id: string;
}

/** The recurring job's payload. Stripe lists the newest event first, so a pass runs back to `since`. */
interface Cursor {
  readonly since: Instant;
  readonly pass?: { readonly began: Instant; readonly after: string };
}

export interface Events {
  webhook(request: Request, payments: Payments): Promise<Response>;
  /** Has a job read the Session, as its event would. */
  sessionChanged(id: string): Promise<void>;
  paymentHandlers(payments: Payments): JobHandlers;
  readonly recurring: readonly Job[];
}

export function stripeEvents(
  { api, sessions, settlement }: { api: StripeApi; sessions: Sessions; settlement: Settlement },
  { jobs, now }: Pick<PlatformServices, "jobs" | "now">,
): Events {
  async function settle({ type, id }: Subject, payments: Payments): Promise<undefined> {
    if (type === "payment") await settlement.settleRefunds(id);
    const session = type === "session" && (await sessions.read(id));
    if (session) await settlement.settle(session, payments);
  }

  /** Each has a job of its own, so that one that keeps failing holds up no other. */
  function settleLater(subject: Subject): Promise<void> {
    const id = `${SETTLE_JOB}:${subject.id}`;
    return jobs.schedule({ id, kind: SETTLE_JOB, runAt: now(), payload: subject });
  }

  function webhook(request: Request, payments: Payments): Promise<Response> {
    return answerWebhook(request, MAX_BODY_BYTES, async (body) => {
      const event = await api.verify(body, request.headers.get("stripe-signature") ?? "");
      if (!event) return "bad_signature";
      const subject = await subjectOf(event, payments);
      if (subject) await settle(subject, payments).catch(() => settleLater(subject));
      return "received";
    });
  }

  async function readPage({ since, pass }: Cursor, payments: Payments): Promise<NextRun> {
    const began = pass?.began ?? now();
    const page = await api.call((stripe) =>
      stripe.events.list({
        types: [...EVENT_TYPES],
        // A clock that was set back must not hide the events in between.
        created: { gte: Math.floor((Math.min(since, began) - OVERLAP_MS) / SECOND) },
        starting_after: pass?.after,
        limit: EVENTS_PER_PAGE,
      }),
    );
    for (const event of page.data) {
      const subject = await subjectOf(event, payments);
      if (subject) await settleLater(subject);
    }
    const after = page.has_more && page.data.at(-1)?.id;
    return after
      ? { runAt: now(), payload: { since, pass: { began, after } } satisfies Cursor }
      : { runAt: now() + READ_EVERY_MS, payload: { since: began } satisfies Cursor };
  }

  return {
    webhook,
    sessionChanged: (id) => settleLater({ type: "session", id }),
    paymentHandlers: (payments) => ({
      [SETTLE_JOB]: ({ payload }) => settle(payload as Subject, payments),
      [EVENTS_JOB]: ({ payload }) => readPage(payload as Cursor, payments),
    }),
    recurring: [{ id: EVENTS_JOB, kind: EVENTS_JOB, runAt: now(), payload: { since: now() } }],
  };
}

/** Undefined if the event can change nothing here, which spares a call to Stripe. */
async function subjectOf(event: Stripe.Event, payments: Payments): Promise<Subject | undefined> {
  if (!isAwaited(event)) return undefined;
  const { object } = event.data;
  if (object.object !== "checkout.session") {
    const id = object.payment_intent;
    return typeof id === "string" ? { type: "payment", id } : undefined;
  }
  const reference = referenceIn(object);
  const found = reference && (await payments.find(reference));
  if (!found) return undefined;
  const { payment } = found;
  const isNews =
    object.status === "expired"
      ? payment?.orderId === object.id
      : !payment?.confirmed || payment.orderId !== orderIdOf(object);
  return isNews ? { type: "session", id: object.id } : undefined;
}

type AwaitedEvent = Extract<Stripe.Event, { type: (typeof EVENT_TYPES)[number] }>;

function isAwaited(event: Stripe.Event): event is AwaitedEvent {
  return EVENT_TYPES.some((type) => type === event.type);
}
