import { type Instant, MINUTE } from "../../lib/time.js";
import { type Refusal, type Result, refuse } from "../../protocol/problems.js";
import type { Payment, Payments } from "./checkout.js";
import { type Amendment, amend, changed, UNCHANGED } from "./commit.js";
import { intentOf } from "./deal.js";
import { normaliseCode, parseReference } from "./ids.js";
import { advance, stateAt, type Transition } from "./lifecycle.js";
import type { Negotiation } from "./negotiation.js";
import type { Services } from "./services.js";

const RECONCILE_AFTER_MS = MINUTE;

export async function loadByReference(
  { ledger }: Services,
  reference: string,
): Promise<Negotiation | undefined> {
  const part = parseReference(reference);
  return part && ledger.load(part.negotiationId);
}

export function createPayments(services: Services): Payments {
  const { ledger } = services;

  async function disclosed(reference: string): Promise<Negotiation | undefined> {
    const negotiation = await loadByReference(services, reference);
    return negotiation?.attempt?.handoff && negotiation.attempt.reference === reference
      ? negotiation
      : undefined;
  }

  function change(
    reference: string,
    decide: (negotiation: Negotiation, now: Instant) => Result<Amendment<void>>,
  ): Promise<Result<void>> {
    return amend(
      services,
      () => disclosed(reference),
      (negotiation, now) =>
        negotiation
          ? decide(negotiation, now)
          : refuse("offer_not_found", "No handoff has this reference."),
    );
  }

  return {
    async find(reference) {
      const negotiation = await disclosed(reference);
      if (!negotiation?.attempt) return undefined;
      const payable = stateAt(negotiation, services.now()) === "accepted";
      return {
        intent: intentOf(negotiation, negotiation.attempt),
        payable,
        payment: negotiation.payment,
      };
    },

    async referenceOf(typed) {
      const code = normaliseCode(typed);
      const { attempt } = (await ledger.loadByCode(code)) ?? {};
      return attempt?.handoff && normaliseCode(attempt.code) === code
        ? attempt.reference
        : undefined;
    },

    hold: (reference, payment) =>
      change(reference, (negotiation, now) => {
        const taken = requireHoldable(negotiation, payment.orderId, now);
        if (taken) return taken;
        // Unlike a cart, a payment may not begin twice: the second would race the first to settle.
        if (negotiation.payment)
          return refuse("in_progress", "This payment has already begun. Ask again shortly.");
        const runAt = now + RECONCILE_AFTER_MS;
        const reconcile = {
          id: `reconcile:${reference}`,
          kind: "reconcile",
          runAt,
          payload: reference,
        };
        return changed(held(negotiation, payment, now), [reconcile]);
      }),

    release: (reference, orderId) =>
      change(reference, (negotiation, now) => {
        const { payment } = negotiation;
        if (payment?.orderId !== orderId) return UNCHANGED;
        return payment.confirmed
          ? refuse("redemption_closed", "It is paid.")
          : changed(released(negotiation, now));
      }),

    confirm: (reference, payment) =>
      change(reference, (negotiation, now) =>
        negotiation.state === "redeemed" ? UNCHANGED : changed(redeemed(negotiation, payment, now)),
      ),
  };
}

// The life of a payment, whether the shop reports it by code or a platform by reference.

/** Why this order may not take the offer to checkout, if it may not. */
export function requireHoldable(
  negotiation: Negotiation,
  orderId: string | undefined,
  now: Instant,
): Refusal | undefined {
  const { payment } = negotiation;
  if (payment?.confirmed) return refuse("code_used", "The offer has been paid for. It works once.");
  // The holder's checkout began in time, so it may go on after expiry.
  if (payment) {
    return payment.orderId === orderId
      ? undefined
      : refuse(
          "code_used",
          "Another order holds the offer. It is free again if that order releases it.",
        );
  }
  const state = stateAt(negotiation, now);
  if (state === "accepted" || state === "accepting") return undefined;
  return refuse("offer_expired", "The offer has expired. The buyer's agent can request a new one.");
}

export function held(
  negotiation: Negotiation,
  payment: Omit<Payment, "confirmed">,
  now: Instant,
): Transition {
  return advance(
    negotiation,
    { type: "held", at: now, orderId: payment.orderId },
    { payment: { ...payment, confirmed: false }, holds: negotiation.holds + 1 },
  );
}

export function released(negotiation: Negotiation, now: Instant): Transition {
  const event = { type: "released", at: now, orderId: negotiation.payment?.orderId } as const;
  return advance(negotiation, event, { payment: undefined });
}

export function redeemed(
  negotiation: Negotiation,
  payment: Omit<Payment, "confirmed">,
  now: Instant,
): Transition {
  return advance(
    negotiation,
    { type: "redeemed", at: now, orderId: payment.orderId },
    // Without a hold it takes a number of its own, so that a released redemption stays released.
    {
      payment: { ...payment, confirmed: true },
      holds: negotiation.holds + (negotiation.payment ? 0 : 1),
    },
  );
}
