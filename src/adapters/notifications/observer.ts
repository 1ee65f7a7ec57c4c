import type { WebhookEvent, WebhooksConfig } from "../../config/schema.js";
import type { Job } from "../../core/jobs/jobs.js";
import { standingDeal } from "../../core/negotiation/deal.js";
import { offerIdOf } from "../../core/negotiation/ids.js";
import {
  deadlineOf,
  type Event,
  type EventType,
  type Observer,
} from "../../core/negotiation/lifecycle.js";
import { lastRound, type Negotiation, standingOffer } from "../../core/negotiation/negotiation.js";
import { renderLine, renderPerks } from "../../core/negotiation/render.js";
import { timestamp } from "../../lib/time.js";
import { agentName } from "../../protocol/agent-url.js";
import { formatMoney } from "../../protocol/money.js";
import { type Delivery, receiverId } from "./delivery.js";

const NAMES: Record<EventType, WebhookEvent | undefined> = {
  offered: "offer.created",
  countered: "offer.countered",
  review_approved: "review.approved",
  review_declined: "review.declined",
  accepting: undefined,
  accept_failed: "checkout.failed",
  accepted: "offer.accepted",
  rejected: "offer.rejected",
  expired: "offer.expired",
  held: "checkout.held",
  released: "checkout.released",
  redeemed: "offer.redeemed",
};

/** Queues one delivery for each receiver, in the same commit as the change that it reports. */
export function webhookObserver({ webhooks }: { webhooks: WebhooksConfig }): Observer {
  const subscriptions = webhooks.map(({ url, events }) => ({ receiver: receiverId(url), events }));
  return (event, negotiation) =>
    namesOf(event, negotiation).flatMap((type, index) => {
      const wanting = subscriptions.filter(({ events }) => events?.includes(type) ?? true);
      if (wanting.length === 0) return [];
      const { at } = event;
      const id = `evt_${negotiation.id}_${negotiation.revision}_${index}`;
      const body = JSON.stringify({
        type,
        timestamp: timestamp(at),
        data: dataOf(event, negotiation),
      });
      return [...new Set(wanting.map(({ receiver }) => receiver))].map((receiver): Job => {
        const payload: Delivery = { receiver, id, at, body };
        return { id: `webhook:${id}:${receiver}`, kind: "webhook", runAt: at, payload };
      });
    });
}

function namesOf({ type }: Event, negotiation: Negotiation): WebhookEvent[] {
  const name = NAMES[type];
  if (!name) return [];
  const opensReview = type === "countered" && negotiation.review?.round === lastRound(negotiation);
  return opensReview ? [name, "review.requested"] : [name];
}

/** Field by field, so that no floor, cost, code or payment link can ride along. */
function dataOf(event: Event, negotiation: Negotiation): object {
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
    perks: renderPerks(deal),
    expires_at: timestamp(deadlineOf(negotiation)),
    review_until: review && !review.decision ? timestamp(review.until) : undefined,
    handoff: attempt?.handoff && attempt.kind,
    order_id: event.orderId,
    reason: event.type === "rejected" ? event.detail : undefined,
  };
}
