import { withDeadline } from "../../lib/deadline.js";
import { type Instant, SECOND } from "../../lib/time.js";
import { ok } from "../../protocol/problems.js";
import { HandoffDetail } from "../../protocol/responses.js";
import { amend } from "./amend.js";
import type { PlatformCheckout } from "./checkout.js";
import { newCode, withoutCode } from "./codes.js";
import { revokeJob } from "./consequences.js";
import { discrepancy, intentOf, type Route } from "./deal.js";
import { referenceOf } from "./ids.js";
import { advance } from "./lifecycle.js";
import { type Attempt, type Negotiation, standingOffer } from "./negotiation.js";
import type { Services } from "./services.js";

const CREATE_TIMEOUT_MS = 20 * SECOND;
export const LEASE_MS = CREATE_TIMEOUT_MS + 10 * SECOND;

/** Each attempt has a reference and a code of its own, so sweeping one never harms another. */
export function newAttempt(
  { config, random }: Services,
  negotiation: Negotiation,
  { checkout, kind }: Route,
  now: Instant,
): Attempt {
  return {
    reference: referenceOf(negotiation.id, negotiation.attempts + 1),
    checkout: checkout.name,
    kind,
    code: newCode(random),
    redeemsCode: checkout.redeemsCode ?? false,
    expiresAt: Math.max(standingOffer(negotiation).expiresAt, now + config.policy.checkout_grace),
  };
}

/** The attempt with its handoff, if the platform made exactly the deal. Otherwise it is given up. */
export async function callPlatform(
  services: Services,
  checkout: PlatformCheckout,
  negotiation: Negotiation,
  attempt: Attempt,
): Promise<Attempt | undefined> {
  const intent = intentOf(negotiation, attempt);
  let memo: string | undefined;
  try {
    const created = await withDeadline(CREATE_TIMEOUT_MS, (signal) =>
      checkout.create(intent, signal),
    );
    memo = created.memo;
    const difference = discrepancy(intent, created.readBack);
    if (difference) throw new Error(`what the platform made is not the offer: ${difference}`);
    // Parsing drops any field that is not the protocol's.
    return {
      ...attempt,
      memo,
      handoff: HandoffDetail.parse({ ...created.handoff, kind: attempt.kind }),
    };
  } catch (error) {
    const cause = withoutCode(error, attempt.code).slice(0, 500);
    await discard(services, negotiation, { ...attempt, memo }, cause);
    return undefined;
  }
}

/** Gives up an attempt whose call has ended. If its lease ran out first, that sweep came too early. */
export async function discard(
  services: Services,
  negotiation: Negotiation,
  attempt: Attempt,
  cause: string,
): Promise<void> {
  if (await giveUp(services, negotiation, attempt, cause)) return;
  await services.ledger.commit({ jobs: [revokeJob(negotiation, attempt, services.now())] });
}

/** Reopens the offer, and has whatever the attempt left on the platform swept. False if it has moved on. */
export async function giveUp(
  services: Services,
  negotiation: Negotiation,
  attempt: Attempt,
  cause: string,
): Promise<boolean> {
  services.log("warn", "checkout_failed", {
    checkout: attempt.checkout,
    reference: attempt.reference,
    cause,
  });
  const result = await amend(
    services,
    () => services.ledger.load(negotiation.id),
    (current, now) => {
      if (current?.state !== "accepting" || current.attempt?.reference !== attempt.reference)
        return ok({ value: false });
      const event = { type: "accept_failed", at: now, detail: cause } as const;
      const transition = advance(current, event, { attempt: undefined, payment: undefined });
      return ok({ value: true, transition, jobs: [revokeJob(current, attempt, now)] });
    },
  );
  return result.ok && result.value;
}
