import { type Instant, MINUTE } from "../../lib/time.js";
import { type Result, refuse } from "../../protocol/problems.js";
import { type Amendment, amend, changed, UNCHANGED } from "./amend.js";
import type { Payments } from "./checkout.js";
import { normaliseCode } from "./codes.js";
import { intentOf } from "./deal.js";
import { held, redeemed, released, requireHoldable } from "./holds.js";
import { parseReference } from "./ids.js";
import { stateAt } from "./lifecycle.js";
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
