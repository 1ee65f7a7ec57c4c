import { type Instant, SECOND } from "../../lib/time.js";
import { withTimeout } from "../../lib/timeout.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { Accept } from "../../protocol/requests.js";
import { type Handoff, HandoffDetail } from "../../protocol/responses.js";
import { productsFor, requireSupply } from "./basket.js";
import { revokeJob } from "./bookkeeping.js";
import type { PlatformCheckout } from "./checkout.js";
import { amend, type Decision } from "./commit.js";
import { discrepancy, intentOf, type Route, routesFor, standingDeal } from "./deal.js";
import { type DecideOn, type OnOffer, onOffer, type Target } from "./follow-up.js";
import { newCode, referenceOf, withoutCode } from "./ids.js";
import { advance, requireState, stateAt } from "./lifecycle.js";
import { type Attempt, type Negotiation, standingOffer } from "./negotiation.js";
import { renderHandoff } from "./render.js";
import type { Services } from "./services.js";

export const accept: OnOffer<Handoff> = onOffer("accept_offer", Accept, decider);

/**
 * A local checkout takes one commit. A platform takes two, with the call between them: the intent
 * first, so that a crash leaves a record of what to sweep, and then the result with the answer.
 */
function decider(services: Services, message: Accept): DecideOn<Handoff> {
  const failed: Attempt[] = [];
  let made: Attempt | undefined;

  function disclose(
    { negotiation, now }: Target,
    attempt: Attempt,
    attempts: number,
  ): Result<Decision<Handoff>> {
    const transition = advance(negotiation, { type: "accepted", at: now }, { attempt, attempts });
    const { after } = transition;
    return ok({
      status: 200,
      message: renderHandoff(after, message.id),
      negotiation: after,
      transition,
    });
  }

  return async (target) => {
    const { negotiation, round, now } = target;
    if (made) {
      const isMine =
        negotiation.state === "accepting" && negotiation.attempt?.reference === made.reference;
      if (isMine && now < made.expiresAt) return disclose(target, made, negotiation.attempts);
      await discard(services, negotiation, made, "the platform answered too late");
      failed.push(made);
      made = undefined;
      return "again";
    }

    const closed = requireState(negotiation, round, now, ["open", "accepted"]);
    if (closed) return closed;
    if (stateAt(negotiation, now) === "accepted") {
      return ok({ status: 200, message: renderHandoff(negotiation, message.id), negotiation });
    }
    const route = chooseRoute(services, negotiation, message.handoffs, failed);
    if (!route.ok) return route;
    const soldOut = await requireStock(services, negotiation);
    if (soldOut) return soldOut;

    const { checkout, kind } = route.value;
    const attempts = negotiation.attempts + 1;
    const attempt = newAttempt(services, negotiation, route.value, now);
    if ("issue" in checkout) {
      const handoff = { kind, ...checkout.issue(intentOf(negotiation, attempt)) };
      return disclose(target, { ...attempt, handoff }, attempts);
    }
    const leased = { ...attempt, leaseUntil: now + LEASE_MS };
    const intent = advance(
      negotiation,
      { type: "accepting", at: now },
      { attempt: leased, attempts, payment: undefined },
    );
    if ((await target.commit(intent)) === "committed") {
      made = await callPlatform(services, checkout, negotiation, leased);
      if (!made) failed.push(leased);
    }
    return "again";
  };
}

/** The agent's preference decides between kinds, and the store's between checkouts. */
function chooseRoute(
  { checkouts }: Services,
  negotiation: Negotiation,
  wanted: readonly string[] | undefined,
  failed: readonly Attempt[],
): Result<Route> {
  const { handoffs } = standingOffer(negotiation);
  if (wanted && !handoffs.some((kind) => wanted.includes(kind))) {
    return refuse(
      "unsupported_handoff",
      `handoffs: this offer has ${handoffs.join(", ")}. Ask for one of those.`,
    );
  }
  // A checkout that has just failed is tried again only for another kind that the agent asked for.
  const hasFailed = ({ checkout, kind }: Route): boolean =>
    failed.some(
      (attempt) => attempt.checkout === checkout.name && (!wanted || attempt.kind === kind),
    );
  const routes = routesFor(checkouts, standingDeal(negotiation)).filter(
    (route) => !hasFailed(route),
  );
  const [route] = wanted
    ? wanted.flatMap((name) => routes.filter(({ kind }) => kind === name))
    : routes;
  if (route) return ok(route);
  return refuse(
    "checkout_unavailable",
    "The checkout could not be prepared. The offer stands: accept it again shortly.",
    {
      retry_after: 2,
    },
  );
}

/** A product that has left the catalog passes: a new catalog does not withdraw an offer. */
async function requireStock(
  services: Services,
  { items }: Negotiation,
): Promise<Refusal | undefined> {
  const products = await productsFor(services, items);
  return requireSupply(
    items.flatMap(({ sku, quantity }) => {
      const product = products.get(sku);
      return product ? [{ product, quantity }] : [];
    }),
  );
}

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
    const created = await withTimeout(CREATE_TIMEOUT_MS, (signal) =>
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
