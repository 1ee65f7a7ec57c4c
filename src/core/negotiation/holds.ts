import type { Instant } from "../../lib/time.js";
import { type Refusal, refuse } from "../../protocol/problems.js";
import type { Payment } from "./checkout.js";
import { advance, stateAt, type Transition } from "./lifecycle.js";
import type { Negotiation } from "./negotiation.js";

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
