import { PermanentError } from "../../lib/errors.js";
import { orThrow } from "../../protocol/problems.js";
import { type Job, type JobHandlers, JobStopped, type NextRun } from "../jobs/jobs.js";
import { abandonAttempt } from "./accept.js";
import { lapsesAt, nextCheckAt, type RevokePayload, revokeJobId } from "./bookkeeping.js";
import type { Checkout, Payments } from "./checkout.js";
import { hidingCode } from "./codes.js";
import { changed, UNCHANGED, updateNegotiation } from "./commit.js";
import { intentOf } from "./deal.js";
import { advance, canLapse, holdEndsAt, isHeld, stateAt } from "./lifecycle.js";
import type { Negotiation } from "./negotiation.js";
import { lapseHold, loadByReference, requireSellable } from "./payments.js";
import { requireUncorrected } from "./price-rises.js";
import type { Services } from "./services.js";

/** The jobs that record expiry, revoke unpaid handoffs and settle stuck holds. No request waits for them. */
export function cleanUpHandlers(services: Services, payments: Payments): JobHandlers {
  return {
    async lapse({ payload }) {
      const negotiation = await services.ledger.load(payload as string);
      if (!negotiation) return undefined;
      // The job comes early after the clock has been set back.
      if (services.now() < lapsesAt(negotiation) && canLapse(negotiation.state))
        return { runAt: lapsesAt(negotiation), payload };
      // Only the platform knows whether its handoff was paid, so `revoke` ends those.
      if (!isOnPlatform(negotiation)) await lapse(services, negotiation.id);
      if (!isHeld(negotiation)) return undefined;
      const runAt = holdEndsAt(negotiation);
      if (services.now() < runAt) return { runAt, payload };
      orThrow(await lapseHold(services, () => services.ledger.load(negotiation.id)));
      return undefined;
    },
    revoke: (job, signal) => revoke(services, payments, job, signal),
    async reconcile({ payload }) {
      await reconcile(services, payments, payload as string);
      return undefined;
    },
  };
}

function isOnPlatform({ attempt }: Negotiation): boolean {
  return attempt?.leaseUntil !== undefined;
}

function checkoutNamed({ checkouts }: Services, name: string): Checkout {
  const checkout = checkouts.find((candidate) => candidate.name === name);
  if (!checkout) throw new Error(`the checkout "${name}" is no longer configured`);
  return checkout;
}

async function lapse(services: Services, negotiationId: string): Promise<void> {
  const result = await updateNegotiation(
    services,
    () => services.ledger.load(negotiationId),
    (negotiation, now) => {
      if (!negotiation || !canLapse(negotiation.state) || now < lapsesAt(negotiation))
        return UNCHANGED;
      return changed(advance(negotiation, { type: "expired", at: now, detail: "by the clock" }));
    },
  );
  orThrow(result);
}

/** A platform takes payment without asking, so its handoff is ended once it may no longer be paid. */
async function isUnsellable(services: Services, negotiation: Negotiation): Promise<boolean> {
  if (negotiation.attempt?.redeemsCode) return false;
  // A hold has taken its units already, so only the price can still be wrong.
  const check = isHeld(negotiation) ? requireUncorrected : requireSellable;
  // If the shop's own lookup is down, retrying with a growing pause could outlast the expiry.
  return (await check(services, negotiation).catch(() => undefined)) !== undefined;
}

async function endUnsellable(services: Services, negotiationId: string): Promise<void> {
  const result = await updateNegotiation(
    services,
    () => services.ledger.load(negotiationId),
    (negotiation, now) => {
      if (negotiation?.state !== "accepted") return UNCHANGED;
      const detail = "because its goods sold out or their price was corrected";
      return changed(
        advance(negotiation, { type: "expired", at: now, detail }, { unsellable: true }),
      );
    },
  );
  orThrow(result);
}

async function revoke(
  services: Services,
  payments: Payments,
  job: Job,
  signal: AbortSignal,
): Promise<NextRun | undefined> {
  const payload = job.payload as RevokePayload;
  const { revocation } = payload;
  const negotiation = await loadByReference(services, revocation.reference);
  const attempt =
    negotiation?.attempt?.reference === revocation.reference ? negotiation.attempt : undefined;
  let isEndedEarly = false;
  if (negotiation && attempt) {
    const state = stateAt(negotiation, services.now());
    if (state === "redeemed") return undefined;
    if (state === "accepted") {
      isEndedEarly = await isUnsellable(services, negotiation);
      if (!isEndedEarly) return { runAt: nextCheckAt(attempt, services.now()), payload };
    }
    if (state === "accepting") return { runAt: attempt.leaseUntil ?? 0, payload };
    // Record the abandonment first, so that a slow Accept can no longer hand out what is revoked.
    if (!attempt.handoff) {
      await abandonAttempt(services, negotiation, attempt, "the attempt never finished");
      return { runAt: services.now(), payload };
    }
  }

  const checkout = checkoutNamed(services, payload.checkout);
  if (!("revoke" in checkout)) throw new Error(`the checkout "${checkout.name}" cannot revoke`);
  const end = isEndedEarly ? endUnsellable : lapse;
  let paid: { paidOrderId: string } | undefined;
  try {
    paid = await hidingCode(revocation.code, () =>
      checkout.revoke({ ...revocation, payment: attempt && negotiation?.payment }, signal),
    );
  } catch (error) {
    if (!(error instanceof PermanentError)) throw error;
    if (!negotiation || !attempt) return stopUnseen(services, job, error);
    // The offer still ends. If its handoff is paid after all, the shop's webhook says so.
    await end(services, negotiation.id);
    throw new JobStopped(error.message);
  }
  if (!negotiation || !attempt) return undefined;
  if (paid) orThrow(await payments.confirm(revocation.reference, { orderId: paid.paidOrderId }));
  else await end(services, negotiation.id);
  return undefined;
}

/**
 * While a kind of handoff fails for good, every Accept leaves a revocation that does too. No agent
 * saw what they would revoke, so only the latest is kept for the merchant, under an id that they share.
 */
async function stopUnseen({ jobs, now }: Services, job: Job, refusal: Error): Promise<undefined> {
  const { checkout, revocation } = job.payload as RevokePayload;
  const id = revokeJobId(`${checkout}:${revocation.kind}`);
  if (job.id === id) throw new JobStopped(refusal.message);
  await jobs.schedule({ id, kind: job.kind, runAt: now(), payload: job.payload });
  return undefined;
}

async function reconcile(services: Services, payments: Payments, reference: string): Promise<void> {
  const negotiation = await loadByReference(services, reference);
  const { attempt, payment } = negotiation ?? {};
  if (!negotiation || !attempt || !payment || payment.confirmed) return;
  const checkout = checkoutNamed(services, attempt.checkout);
  const outcome = await hidingCode(attempt.code, () =>
    checkout.reconcile?.(intentOf(negotiation, attempt), payment),
  );
  if (!outcome) return;
  const { orderId, memo } = payment;
  orThrow(
    outcome.paid
      ? await payments.confirm(reference, { orderId, memo: outcome.memo ?? memo })
      : await payments.release(reference, orderId),
  );
}
