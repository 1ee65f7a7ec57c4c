// Tells the shop's systems about offers, in the Standard Webhooks format. An event is queued as a job
// in the commit that causes it, and the job delivers it.

import { base64url } from "jose";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import type { WebhookEvent, WebhooksConfig } from "../../config/schema.js";
import type { GuardServices } from "../../core/changes/changes.js";
import type { Job, JobHandlers } from "../../core/jobs/jobs.js";
import { standingDeal } from "../../core/negotiation/deal.js";
import { offerIdOf } from "../../core/negotiation/ids.js";
import {
  deadlineOf,
  type Event,
  type EventType,
  type Observer,
} from "../../core/negotiation/lifecycle.js";
import { lastRound, type Negotiation, standingOffer } from "../../core/negotiation/negotiation.js";
import { renderExtras, renderLine } from "../../core/negotiation/render.js";
import type { Services } from "../../core/negotiation/services.js";
import { hashOf } from "../../lib/crypto.js";
import { SetupError } from "../../lib/errors.js";
import type { Secrets } from "../../lib/secrets.js";
import { type Clock, DAY, forwardOnly, type Instant, SECOND, timestamp } from "../../lib/time.js";
import { withTimeout } from "../../lib/timeout.js";
import { agentName } from "../../protocol/agent-url.js";
import type { BuyerType, TaxBasis } from "../../protocol/fields.js";
import { formatMoney } from "../../protocol/money.js";
import type { Line, Perk } from "../../protocol/responses.js";

const TIMEOUT_MS = 10 * SECOND;
const PAUSE_MS = 30 * SECOND;
const GIVE_UP_AFTER_MS = 3 * DAY;

/** Standard Webhooks asks for 24 bytes or more, which is 32 characters. Its library does not check. */
const Secret = z.base64().min(32).max(1024);

const EVENT_NAMES: Record<EventType, WebhookEvent | undefined> = {
  offered: "offer.created",
  countered: "offer.countered",
  review_approved: "review.approved",
  review_declined: "review.declined",
  accepting: undefined,
  accept_failed: "checkout.failed",
  accepted: "offer.accepted",
  rejected: "offer.rejected",
  expired: "offer.expired",
  withdrawn: "offer.expired",
  held: "checkout.held",
  released: "checkout.released",
  order_reported: undefined,
  redeemed: "offer.redeemed",
};

/** A job's payload. The body is fixed when the event happens, and signed afresh for each try. */
interface Delivery {
  readonly receiver: string;
  readonly id: string;
  readonly at: Instant;
  readonly body: string;
}

/** Queues one delivery for each receiver, in the same commit as the change that it reports. */
export function webhookObserver({ webhooks }: { webhooks: WebhooksConfig }): Observer {
  const queue = deliveryQueue(webhooks);
  return (event, negotiation) =>
    namesOf(event, negotiation).flatMap((type, index) => {
      const id = `evt_${negotiation.id}_${negotiation.revision}_${index}`;
      return queue({ type, id, at: event.at }, () => dataOf(event, negotiation));
    });
}

/** The same for a change of policy or catalog that is held or refused. */
export function webhookAnnouncer({
  webhooks,
}: {
  webhooks: WebhooksConfig;
}): GuardServices["announce"] {
  const queue = deliveryQueue(webhooks);
  return ({ type, id, at, data }) => queue({ type, id: `evt_${id}`, at }, () => data);
}

/** `data` is called only if the event has a receiver. */
function deliveryQueue(
  webhooks: WebhooksConfig,
): (event: { type: WebhookEvent; id: string; at: Instant }, data: () => object) => Job[] {
  const subscriptions = webhooks.map(({ url, events }) => ({ receiver: receiverId(url), events }));
  return ({ type, id, at }, data) => {
    const subscribed = subscriptions.filter(({ events }) => events?.includes(type) ?? true);
    if (subscribed.length === 0) return [];
    const body = JSON.stringify({ type, timestamp: timestamp(at), data: data() });
    return [...new Set(subscribed.map(({ receiver }) => receiver))].map((receiver): Job => {
      const payload: Delivery = { receiver, id, at, body };
      const lane = laneOf(receiver);
      return { id: `webhook:${id}:${receiver}`, kind: "webhook", lane, runAt: at, payload };
    });
  };
}

/** Delivers the queued events. Throws a SetupError if there are webhooks and no usable secret. */
export function webhookHandlers(
  {
    config,
    secrets,
    fetch,
    now,
    log,
  }: Pick<Services, "config" | "secrets" | "fetch" | "now" | "log">,
  trustedNow: Clock = now,
): JobHandlers {
  const urls = new Map(config.webhooks.map(({ url }) => [receiverId(url), url]));
  const signers = urls.size > 0 ? signersOf(secrets) : [];
  // A receiver that is slow to fail is paused, so that its backlog does not keep connections open.
  const pausedUntil = new Map<string, Instant>();
  const elapsed = forwardOnly(now);

  /** The status, or undefined if there was no answer. */
  async function post(url: string, { id, body }: Delivery): Promise<number | undefined> {
    const at = now();
    const headers = {
      "Content-Type": "application/json",
      "User-Agent": "agent-offers",
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(at / SECOND)),
      "webhook-signature": signers.map((signer) => signer.sign(id, new Date(at), body)).join(" "),
    };
    try {
      const response = await withTimeout(TIMEOUT_MS, (signal) =>
        fetch(url, { method: "POST", headers, body, redirect: "manual", signal }),
      );
      response.body?.cancel().catch(() => {});
      return response.status;
    } catch {
      return undefined;
    }
  }

  return {
    async webhook({ payload }) {
      const delivery = payload as Delivery;
      const url = urls.get(delivery.receiver);
      if (url === undefined) return undefined;
      const started = elapsed();
      const isPaused = started < (pausedUntil.get(url) ?? 0);
      const status = isPaused ? undefined : await post(url, delivery);
      if (status !== undefined && status >= 200 && status < 300) return undefined;
      if (elapsed() - started >= SECOND) pausedUntil.set(url, elapsed() + PAUSE_MS);
      const cause = `${new URL(url).origin} ${status ? `answered ${status}` : "did not answer"}`;
      if (status !== 410 && trustedNow() - delivery.at < GIVE_UP_AFTER_MS) throw new Error(cause);
      log("error", "webhook_dropped", { id: delivery.id, cause });
      return undefined;
    },
  };
}

/**
 * Several secrets let a receiver change over without losing events.
 *
 * @variable AGENT_OFFERS_WEBHOOK_SECRET Signs your webhooks: `whsec_` and then 24 or more random
 * bytes in base64. To change it, give the old and the new with a space between, and each event has
 * both signatures.
 */
function signersOf({ AGENT_OFFERS_WEBHOOK_SECRET = "" }: Secrets): Webhook[] {
  return AGENT_OFFERS_WEBHOOK_SECRET.trim()
    .split(/\s+/)
    .map((secret) => {
      if (Secret.safeParse(secret.replace(/^whsec_/, "")).success) return new Webhook(secret);
      throw new SetupError(
        "webhooks need AGENT_OFFERS_WEBHOOK_SECRET: whsec_ and then 24 or more bytes in base64. " +
          'Make one with: echo "whsec_$(openssl rand -base64 32)"',
      );
    });
}

/** Stands for a URL in the queue and the log, because a URL may hold a token. */
function receiverId(url: string): string {
  return hashOf(url).slice(0, 12);
}

/** From the id, so that a receiver does not inherit another's backlog when the list is edited. */
function laneOf(receiver: string): number {
  const bytes = base64url.decode(receiver).slice(0, 3);
  return bytes.reduce((lane, byte) => lane * 256 + byte, 1);
}

function namesOf({ type }: Event, negotiation: Negotiation): WebhookEvent[] {
  const name = EVENT_NAMES[type];
  if (!name) return [];
  const opensReview =
    (type === "offered" || type === "countered") &&
    negotiation.review?.round === lastRound(negotiation);
  return opensReview ? [name, "review.requested"] : [name];
}

/**
 * The `data` of an event about an offer, a review or a checkout. It describes the standing offer
 * after the change, and never holds a floor, a cost, a rule, a code or a checkout link.
 */
export interface OfferEventData {
  /** The same for all of a negotiation's offers. */
  readonly negotiation_id: string;
  /** Rises with each change. Events arrive in any order, so sort a negotiation's by this. */
  readonly sequence: number;
  /** The standing offer. */
  readonly offer_id: string;
  /** The agent's URL. */
  readonly agent: string;
  /** What the agent claims its buyer is. */
  readonly buyer_type: BuyerType;
  /** The buyer's country or region, if it is known. */
  readonly market?: string;
  /** That of every amount. */
  readonly currency: string;
  /** Whether the amounts include tax. */
  readonly tax: TaxBasis;
  /** The goods. */
  readonly lines: readonly Line[];
  /** The basket at list prices. */
  readonly list_total: string;
  /** The basket at the offer's prices. */
  readonly total: string;
  /** The bid that the offer answers, if any. */
  readonly bid?: string;
  /** What comes with the goods. */
  readonly perks: readonly Perk[];
  /** The time to pay, if the deal has any. */
  readonly payment_terms?: string;
  /** The buyer's own, if the deal has one. A stranger wrote it, so escape it. */
  readonly reference?: string;
  /** When the offer or its handoff ends. */
  readonly expires_at: string;
  /** While a bid waits for you, how long it will wait. */
  readonly review_until?: string;
  /** Once it is accepted, the kind of handoff. */
  readonly handoff?: string;
  /** The order, in `offer.redeemed`, `checkout.held` and `checkout.released`. */
  readonly order_id?: string;
  /** The agent's own words in `offer.rejected`. In `offer.expired`, `withdrawn` if it was. */
  readonly reason?: string;
}

/** Built field by field, so that no floor, cost, code or payment link can get in. */
function dataOf(event: Event, negotiation: Negotiation): OfferEventData {
  const deal = standingDeal(negotiation);
  const { currency } = deal;
  const { bid } = standingOffer(negotiation);
  const { attempt, review } = negotiation;
  return {
    negotiation_id: negotiation.id,
    sequence: negotiation.revision,
    offer_id: offerIdOf(negotiation.id, lastRound(negotiation)),
    agent: agentName(negotiation.agent),
    buyer_type: deal.buyerType,
    market: deal.market,
    currency,
    tax: deal.tax,
    lines: deal.lines.map((line) => renderLine(line, currency)),
    list_total: formatMoney(deal.listTotal, currency),
    total: formatMoney(deal.total, currency),
    bid: bid === undefined ? undefined : formatMoney(bid, currency),
    ...renderExtras(deal),
    expires_at: timestamp(deadlineOf(negotiation)),
    review_until: review && !review.decision ? timestamp(review.until) : undefined,
    handoff: attempt?.handoff && attempt.kind,
    order_id: event.orderId,
    reason: reasonOf(event),
  };
}

function reasonOf({ type, detail }: Event): string | undefined {
  if (type === "withdrawn") return "withdrawn";
  return type === "rejected" ? detail : undefined;
}
