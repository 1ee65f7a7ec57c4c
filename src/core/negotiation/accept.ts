import { PermanentError } from "../../lib/errors.js";
import { type Instant, SECOND } from "../../lib/time.js";
import { withTimeout } from "../../lib/timeout.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { Accept } from "../../protocol/requests.js";
import { type Handoff, HandoffDetail } from "../../protocol/responses.js";
import { requireSupply } from "./basket.js";
import { revokeJob } from "./bookkeeping.js";
import type { PlatformCheckout } from "./checkout.js";
import { newCode, withoutCode } from "./codes.js";
import {
  type Answer,
  type Commit,
  type Decision,
  type InterimStep,
  updateNegotiation,
} from "./commit.js";
import { chargesIn } from "./currencies.js";
import {
  type CheckoutOption,
  checkoutOptions,
  discrepancy,
  intentOf,
  standingDeal,
} from "./deal.js";
import { type CurrentOffer, type OfferOperation, offerOperation } from "./follow-up.js";
import { referenceOf } from "./ids.js";
import { advance, requireState, stateAt } from "./lifecycle.js";
import { type Attempt, type Negotiation, standingOffer } from "./negotiation.js";
import { boundedLines, requireUncorrected } from "./price-rises.js";
import { renderHandoff } from "./render.js";
import type { Services } from "./services.js";
import { linesInCatalog } from "./stock.js";

const CREATE_TIMEOUT_MS = 20 * SECOND;
/** After this, an unfinished attempt counts as abandoned and the offer is open again. */
const LEASE_MS = CREATE_TIMEOUT_MS + 10 * SECOND;

/** An attempt that is on record, and whose platform is still to be called. */
interface RecordedIntent extends InterimStep {
  readonly checkout: PlatformCheckout;
  readonly attempt: Attempt;
}

/** An attempt of this Accept that came to nothing. */
interface Failure extends Pick<Attempt, "checkout" | "kind"> {
  readonly isPermanent?: boolean;
}

export const accept: OfferOperation<Handoff> = offerOperation("accept_offer", Accept, acceptOffer);

/**
 * Three steps: record the intent, call the platform, record the result. The intent comes first so
 * that, after a crash, a job knows what to revoke. If one checkout fails, the next is tried.
 */
async function acceptOffer(
  services: Services,
  message: Accept,
  commit: Commit<Handoff, CurrentOffer>,
  failed: readonly Failure[] = [],
): Promise<Result<Answer<Handoff>>> {
  const intent = await commit<RecordedIntent>((offer) =>
    recordIntent(services, message, offer, failed),
  );
  if (!intent.ok) return intent;
  if (!("interim" in intent.value)) return ok(intent.value);

  const made = await callPlatform(services, intent.value);

  if ("reference" in made) {
    const result = await commit(async (offer) => recordResult(message, offer, made));
    if (result.ok && !result.value.replayed) return result;
    await discard(services, intent.value.interim.after, made, "the platform answered too late");
  }
  return acceptOffer(services, message, commit, [...failed, made]);
}

/** Step 1. It is the only step if the offer is accepted already, or the checkout is the gateway's own. */
async function recordIntent(
  services: Services,
  message: Accept,
  offer: CurrentOffer,
  failed: readonly Failure[],
): Promise<Result<Decision<Handoff> | RecordedIntent>> {
  const { negotiation, round, now } = offer;
  const closed = requireState(negotiation, round, now, ["open", "accepted"]);
  if (closed) return closed;
  if (stateAt(negotiation, now) === "accepted") {
    return ok({ status: 200, message: renderHandoff(negotiation, message.id), negotiation });
  }
  const option = chooseCheckout(services, negotiation, message.handoffs, failed);
  if (!option.ok) return option;
  const soldOut = requireSupply(await linesInCatalog(services, negotiation));
  if (soldOut) return soldOut;

  const { checkout, kind } = option.value;
  const corrected = !checkout.redeemsCode && (await requireUncorrected(services, negotiation));
  if (corrected) return corrected;

  const attempts = negotiation.attempts + 1;
  const fresh = newAttempt(services, negotiation, option.value, now);
  if ("issue" in checkout) {
    const handoff = { kind, ...checkout.issue(intentOf(negotiation, fresh)) };
    return accepted(message, offer, { attempt: { ...fresh, handoff }, attempts });
  }
  const attempt = { ...fresh, leaseUntil: now + LEASE_MS };
  const changes = { attempt, attempts, payment: undefined };
  const interim = advance(negotiation, { type: "accepting", at: now }, changes);
  return ok({ interim, checkout, attempt });
}

/** Step 2. Gives the attempt with its handoff if the platform made exactly the deal, or discards it. */
async function callPlatform(
  services: Services,
  { interim: { after: negotiation }, checkout, attempt }: RecordedIntent,
): Promise<Attempt | Failure> {
  const intent = intentOf(negotiation, attempt);
  let memo: string | undefined;
  try {
    const lines = await boundedLines(services, negotiation);
    const created = await withTimeout(CREATE_TIMEOUT_MS, (signal) =>
      checkout.create({ ...intent, lines }, signal),
    );
    memo = created.memo;
    const difference = discrepancy(intent, created.readBack);
    if (difference) throw new Error(`what the platform made is not the offer: ${difference}`);
    // Parsing drops any field that is not the protocol's.
    const handoff = HandoffDetail.parse({ ...created.handoff, kind: attempt.kind });
    return { ...attempt, memo, handoff };
  } catch (error) {
    const cause = withoutCode(error, attempt.code).slice(0, 500);
    await discard(services, negotiation, { ...attempt, memo }, cause);
    const isPermanent = error instanceof PermanentError;
    return { checkout: checkout.name, kind: attempt.kind, isPermanent };
  }
}

/** Step 3. It refuses if the attempt expired or was abandoned while the platform was being called. */
function recordResult(
  message: Accept,
  offer: CurrentOffer,
  attempt: Attempt,
): Result<Decision<Handoff>> {
  const isInTime = isUnderWay(offer.negotiation, attempt) && offer.now < attempt.expiresAt;
  return isInTime ? accepted(message, offer, { attempt }) : checkoutUnavailable();
}

function accepted(
  message: Accept,
  { negotiation, now }: CurrentOffer,
  changes: { attempt: Attempt; attempts?: number },
): Result<Decision<Handoff>> {
  const transition = advance(negotiation, { type: "accepted", at: now }, changes);
  const { after } = transition;
  return ok({
    status: 200,
    message: renderHandoff(after, message.id),
    negotiation: after,
    transition,
  });
}

function isUnderWay({ state, attempt }: Negotiation, { reference }: Attempt): boolean {
  return state === "accepting" && attempt?.reference === reference;
}

function checkoutUnavailable(): Refusal {
  return refuse(
    "checkout_unavailable",
    "The checkout could not be prepared. The offer stands: accept it again shortly.",
    { retry_after: 2 },
  );
}

/** The agent's preference decides between kinds, and the store's between checkouts. */
function chooseCheckout(
  { checkouts }: Services,
  negotiation: Negotiation,
  wanted: readonly string[] | undefined,
  failed: readonly Failure[],
): Result<CheckoutOption> {
  const { handoffs } = standingOffer(negotiation);
  if (wanted && !handoffs.some((kind) => wanted.includes(kind))) {
    return refuse(
      "unsupported_handoff",
      `handoffs: this offer has ${handoffs.join(", ")}. Ask for one of those.`,
    );
  }
  // A checkout that may be down is tried again only for another kind that the agent asked for. One
  // that has refused a kind for good is up, and may well make another.
  const hasFailed = ({ checkout, kind }: CheckoutOption): boolean =>
    failed.some(
      (failure) =>
        failure.checkout === checkout.name &&
        (failure.kind === kind || !(wanted || failure.isPermanent)),
    );
  const { currency, exchange } = negotiation;
  const able = exchange ? checkouts.filter((each) => chargesIn(each, currency)) : checkouts;
  const options = checkoutOptions(able, standingDeal(negotiation)).filter(
    (option) => !hasFailed(option),
  );
  const [option] = wanted
    ? wanted.flatMap((name) => options.filter(({ kind }) => kind === name))
    : options;
  return option ? ok(option) : checkoutUnavailable();
}

/** Each attempt has a reference and a code of its own, so revoking one never harms another. */
function newAttempt(
  { config, random }: Services,
  negotiation: Negotiation,
  { checkout, kind }: CheckoutOption,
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

/**
 * Abandons an attempt whose call has ended. If its lease ran out first, the job that revoked it may
 * have run before the platform made anything, so the job is scheduled again.
 */
async function discard(
  services: Services,
  negotiation: Negotiation,
  attempt: Attempt,
  cause: string,
): Promise<void> {
  if (await abandonAttempt(services, negotiation, attempt, cause)) return;
  await services.ledger.commit({ jobs: [revokeJob(negotiation, attempt, services.now())] });
}

/** Reopens the offer, and schedules the attempt's revocation. False if the attempt is no longer under way. */
export async function abandonAttempt(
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
  const result = await updateNegotiation(
    services,
    () => services.ledger.load(negotiation.id),
    (current, now) => {
      if (!current || !isUnderWay(current, attempt)) return ok({ value: false });
      const event = { type: "accept_failed", at: now, detail: cause } as const;
      const transition = advance(current, event, { attempt: undefined, payment: undefined });
      return ok({ value: true, transition, jobs: [revokeJob(current, attempt, now)] });
    },
  );
  return result.ok && result.value;
}
