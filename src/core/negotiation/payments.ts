import type { Instant } from "../../lib/time.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import type { Job } from "../jobs/jobs.js";
import { reconcileJob } from "./bookkeeping.js";
import type { Payment, Payments } from "./checkout.js";
import { normaliseCode } from "./codes.js";
import { changed, UNCHANGED, updateNegotiation } from "./commit.js";
import { intentOf } from "./deal.js";
import { parseReference } from "./ids.js";
import { advance, holdEndsAt, howItEnded, isHeld, stateAt, type Transition } from "./lifecycle.js";
import { type Negotiation, standingOffer } from "./negotiation.js";
import { requireUncorrected } from "./price-rises.js";
import type { Services } from "./services.js";
import { requireUnitsLeft } from "./stock.js";

// A payment is held, and then confirmed or released. These three rules serve a platform, which
// names the handoff by its reference (`createPayments`), and a shop, which names it by its code
// (`redemptions.ts`).

type Order = Omit<Payment, "confirmed">;

/** No transition means that it has been done already, so each of the three is safe to repeat. */
export type PaymentChange = Result<Transition | undefined>;

/** Reserves the offer for one order. */
export function holdPayment(negotiation: Negotiation, order: Order, now: Instant): PaymentChange {
  const taken = requireHoldable(negotiation, order.orderId, now);
  if (taken) return taken;
  if (negotiation.payment) return ok(undefined);
  const changes = { payment: { ...order, confirmed: false }, holds: negotiation.holds + 1 };
  return ok(advance(negotiation, { type: "held", at: now, orderId: order.orderId }, changes));
}

/** Records the payment, even with no hold or after expiry, because the buyer has paid. */
export function confirmPayment(
  negotiation: Negotiation,
  order: Order,
  now: Instant,
): PaymentChange {
  const { state, payment, holds } = negotiation;
  if (state === "redeemed") return ok(undefined);
  if (state === "accepting")
    return refuse("in_progress", "The offer is still being accepted. Try again.");
  // Without a hold it takes a number of its own, so that a released redemption stays released.
  const changes = {
    payment: { ...order, confirmed: true },
    holds: payment ? holds : holds + 1,
    holdLapsed: undefined,
    charged: payment?.orderId === order.orderId ? negotiation.charged : undefined,
  };
  return ok(advance(negotiation, { type: "redeemed", at: now, orderId: order.orderId }, changes));
}

/** Frees the offer, if this order holds it. */
export function releasePayment(
  negotiation: Negotiation,
  orderId: string,
  now: Instant,
): PaymentChange {
  const { payment } = negotiation;
  if (payment?.orderId !== orderId) return ok(undefined);
  if (payment.confirmed) {
    return refuse("redemption_closed", "It is confirmed. A refund does not revive a code.");
  }
  const changes = { payment: undefined, charged: undefined };
  return ok(advance(negotiation, { type: "released", at: now, orderId }, changes));
}

/** Why this order may not take the offer to checkout, if it may not. */
export function requireHoldable(
  negotiation: Negotiation,
  orderId: string | undefined,
  now: Instant,
): Refusal | undefined {
  const { payment } = negotiation;
  if (payment?.confirmed) return refuse("code_used", "The offer has been paid for. It works once.");
  // The holder's checkout began in time, so it may go on for a while after expiry.
  if (isHeld(negotiation) && now < holdEndsAt(negotiation)) {
    return payment?.orderId === orderId
      ? undefined
      : refuse(
          "code_used",
          "Another order holds the offer. It is free again if that order releases it.",
        );
  }
  const state = stateAt(negotiation, now);
  if (!negotiation.holdLapsed && (state === "accepted" || state === "accepting")) return undefined;
  return refuse(
    "offer_expired",
    `${howItEnded(negotiation)} The buyer's agent can request a new one.`,
  );
}

/**
 * Frees the holding order, and what it kept from others. Nobody can hold the offer again, so its
 * payment can still be confirmed without giving the discount twice.
 */
export function endHold(negotiation: Negotiation, at: Instant, detail: string): Transition {
  const orderId = negotiation.payment?.orderId;
  return advance(negotiation, { type: "released", at, orderId, detail }, { holdLapsed: true });
}

/** Ends a hold whose time is up. */
export function lapseHold(
  services: Services,
  load: () => Promise<Negotiation | undefined>,
): Promise<Result<void>> {
  return updateNegotiation(services, load, (negotiation, now) => {
    if (!negotiation || !isHeld(negotiation) || now < holdEndsAt(negotiation)) return UNCHANGED;
    return changed(endHold(negotiation, now, "by the clock"));
  });
}

/** Why today's catalog lets no payment begin on a handoff that the shop's cart does not check. */
export async function requireSellable(
  services: Services,
  negotiation: Negotiation,
): Promise<Refusal | undefined> {
  return (
    (await requireUnitsLeft(services, negotiation)) ?? requireUncorrected(services, negotiation)
  );
}

export async function loadByReference(
  { ledger }: Services,
  reference: string,
): Promise<Negotiation | undefined> {
  const part = parseReference(reference);
  return part && ledger.load(part.negotiationId);
}

export function createPayments(services: Services): Payments {
  const { ledger } = services;

  async function withHandoff(reference: string): Promise<Negotiation | undefined> {
    const negotiation = await loadByReference(services, reference);
    return negotiation?.attempt?.handoff && negotiation.attempt.reference === reference
      ? negotiation
      : undefined;
  }

  function update(
    reference: string,
    decide: (negotiation: Negotiation, now: Instant) => PaymentChange | Promise<PaymentChange>,
    jobsAt?: (now: Instant) => Job[],
  ): Promise<Result<void>> {
    return updateNegotiation(
      services,
      () => withHandoff(reference),
      async (negotiation, now) => {
        if (!negotiation) return refuse("offer_not_found", "No handoff has this reference.");
        const change = await decide(negotiation, now);
        return change.ok
          ? ok({ value: undefined, transition: change.value, jobs: jobsAt?.(now) })
          : change;
      },
    );
  }

  return {
    async find(reference) {
      const negotiation = await withHandoff(reference);
      if (!negotiation?.attempt) return undefined;
      const payable =
        stateAt(negotiation, services.now()) === "accepted" &&
        (isHeld(negotiation) || !(await requireSellable(services, negotiation)));
      return {
        intent: intentOf(negotiation, negotiation.attempt),
        payable,
        disclosure: standingOffer(negotiation).disclosure,
        payment: negotiation.payment,
        memo: negotiation.attempt.memo,
      };
    },

    async referenceOf(typed) {
      const code = normaliseCode(typed);
      const { attempt } = (await ledger.loadByCode(code)) ?? {};
      return attempt?.handoff && normaliseCode(attempt.code) === code
        ? attempt.reference
        : undefined;
    },

    hold: (reference, order) =>
      update(
        reference,
        async (negotiation, now) => {
          const change = holdPayment(negotiation, order, now);
          if (!change.ok) return change;
          if (change.value) return (await requireSellable(services, negotiation)) ?? change;
          // Unlike a cart, a payment may not begin twice: the second would race the first to settle.
          return refuse("in_progress", "This payment has already begun. Ask again shortly.");
        },
        (now) => [reconcileJob(reference, now)],
      ),
    confirm: (reference, order) =>
      update(reference, (negotiation, now) => confirmPayment(negotiation, order, now)),
    release: (reference, orderId) =>
      update(reference, (negotiation, now) => releasePayment(negotiation, orderId, now)),
  };
}
