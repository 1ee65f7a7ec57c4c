// The handoff's link. A Session lasts from 30 minutes to a day, and an offer may last less or more,
// so the link is ours and leads to whichever Session is open.
//
// A Session's address is shown only once it holds the offer. So only one can be paid at a time, its
// goods are in stock, and a Session that lost a race or was left by a crash is out of anyone's reach.

import type { Intent, Payments } from "../../../core/negotiation/checkout.js";
import { withoutCode } from "../../../core/negotiation/codes.js";
import { discrepancy } from "../../../core/negotiation/deal.js";
import { KeyedMutex } from "../../../lib/concurrency.js";
import { limiterInMemory } from "../../../lib/rate-limiter.js";
import { MINUTE, SECOND } from "../../../lib/time.js";
import { type Notice, noticePage, redirectBuyer } from "../common/notice-page.js";
import type { PlatformServices } from "../common/platform.js";
import { type Session, type Sessions, stateOf } from "./sessions.js";
import type { Settlement } from "./settlement.js";

/** Each visit costs a call of the merchant's allowance at Stripe. */
const VISITS = { count: 20, per: MINUTE };
/** A Session with less than this left is not worth sending a buyer to, if the offer lasts longer. */
const TIME_TO_PAY_MS = 15 * MINUTE;

const NOTICES = {
  unknown: {
    status: 404,
    title: "This link is not known",
    text: "Check that it was copied whole, or ask for a new offer.",
  },
  ended: {
    status: 410,
    title: "This offer has ended",
    text: "It has expired or was withdrawn, or its goods are taken. Nothing was charged.",
  },
  paid: {
    status: 200,
    title: "This offer is paid",
    text: "Thank you. The shop has your order, and there is nothing more to pay.",
  },
  pending: {
    status: 200,
    title: "Your payment is on its way",
    text: "Your bank has yet to confirm it, which can take a few days. Do not pay again.",
  },
  busy: {
    status: 429,
    title: "This link was opened too often",
    text: "Wait a minute, and open it again.",
  },
  unavailable: {
    status: 503,
    title: "The payment page cannot be reached",
    text: "Open this link again in a moment.",
  },
} as const satisfies Record<string, Notice>;

/** What to tell the buyer, or where to send them. */
type Outcome = Notice | { readonly url: string };

export function paymentLink(
  { sessions, settlement }: { sessions: Sessions; settlement: Settlement },
  { config, now, log, createLimiter = limiterInMemory }: PlatformServices,
): (request: Request, code: string, payments: Payments) => Promise<Response> {
  const visits = createLimiter("stripe-visits", 10_000);
  // This spares Stripe a Session for each click. Between instances, the hold picks the winner.
  const mutex = new KeyedMutex();

  async function visit(reference: string, payments: Payments, hasLost = false): Promise<Outcome> {
    const found = await payments.find(reference);
    if (!found?.memo?.startsWith("cs_")) return NOTICES.unknown;
    const { intent, payable, payment, memo } = found;
    if (payment?.confirmed) return NOTICES.paid;

    if (payment) {
      const session = await sessions.read(payment.orderId);
      if (session) await settlement.settle(session, payments);
      else await payments.release(reference, payment.orderId);
      const state = session ? stateOf(session) : "void";
      if (state === "paid" || state === "pending") return NOTICES[state];
      if (state === "open") return payable && session?.url ? { url: session.url } : NOTICES.ended;
    }
    if (!payable || !sessions.canCharge(intent)) return NOTICES.ended;

    const first = await sessions.read(memo);
    const session = first && lastsLongEnough(first, intent) ? first : await another(intent);
    const held = await payments.hold(reference, { orderId: session.id });
    if (held.ok && session.url) return { url: session.url };
    // Another visit may have won, or the goods may have gone since they were looked up.
    return hasLost ? NOTICES.unavailable : visit(reference, payments, true);
  }

  function lastsLongEnough({ status, expires_at }: Session, { expiresAt }: Intent): boolean {
    return (
      status === "open" && (expires_at + 1) * SECOND > Math.min(expiresAt, now() + TIME_TO_PAY_MS)
    );
  }

  async function another(intent: Intent): Promise<Session> {
    const { session, readBack } = await sessions.create(intent);
    const difference = discrepancy(intent, readBack);
    if (difference) throw new Error(`what Stripe made is not the offer: ${difference}`);
    return session;
  }

  async function outcomeOf(code: string, payments: Payments): Promise<Outcome> {
    const reference = /^[\w-]{1,40}$/.test(code) && (await payments.referenceOf(code));
    if (!reference) return NOTICES.unknown;
    if (visits.take(now(), [reference, VISITS]) > 0) return NOTICES.busy;
    return mutex.runExclusive(reference, () => visit(reference, payments));
  }

  return async (request, code, payments) => {
    // A link checker's HEAD must not hold the goods.
    if (request.method !== "GET")
      return new Response(null, { status: 405, headers: { allow: "GET" } });
    const outcome = await outcomeOf(code, payments).catch((error: unknown) => {
      log("warn", "stripe_link_failed", { cause: withoutCode(error, code) });
      return NOTICES.unavailable;
    });
    return "url" in outcome ? redirectBuyer(outcome.url) : noticePage(config.store, outcome);
  };
}
