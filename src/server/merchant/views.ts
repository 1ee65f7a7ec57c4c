// A negotiation as the merchant sees it, with the costs, limits and rules that agents never see.

import { chargedDeal, dealAt, standingDeal } from "../../core/negotiation/deal.js";
import { offerIdOf } from "../../core/negotiation/ids.js";
import {
  deadlineOf,
  type EventType,
  isReviewPending,
  statusAt,
} from "../../core/negotiation/lifecycle.js";
import {
  bidsOf,
  lastRound,
  type Negotiation,
  offerAt,
  standingOffer,
} from "../../core/negotiation/negotiation.js";
import { renderExtras, renderLine } from "../../core/negotiation/render.js";
import type { PriceNote } from "../../core/pricing/types.js";
import { latestNotes, type Margin, marginOf } from "../../core/reporting/margin.js";
import { type History, ordersIn } from "../../core/reporting/reports.js";
import { saleOf } from "../../core/reporting/sale.js";
import { type Instant, timestamp } from "../../lib/time.js";
import { agentName } from "../../protocol/agent-url.js";
import type { OfferStatus } from "../../protocol/fields.js";
import { formatMoney, type Minor, sum } from "../../protocol/money.js";
import type { Line, Perk } from "../../protocol/responses.js";
import { type DrawView, drawView } from "./learning.js";

const MAKES_OFFER: readonly EventType[] = ["offered", "countered", "review_approved"];

/** All absent if a cost or the tax rate is unknown. */
export interface MarginView {
  /**
   * The total, net of tax. With `cost` and `margin`, it is absent if a cost or the tax rate is
   * unknown.
   */
  readonly net?: string;
  readonly cost?: string;
  readonly margin?: string;
}

export interface NegotiationSummary extends MarginView {
  /** Webhooks call it `negotiation_id`. */
  readonly id: string;
  /** The standing offer, which the lines and totals describe. */
  readonly offer_id: string;
  readonly status: OfferStatus;
  readonly agent: string;
  /** The agent's score when the negotiation began. */
  readonly reputation?: number;
  readonly buyer_type: string;
  readonly market?: string;
  readonly currency: string;
  readonly tax: string;
  readonly lines: readonly Line[];
  readonly list_total: string;
  readonly total: string;
  /** Once it is redeemed, this and the margin go by `paid`. */
  readonly discount: string;
  /** What was really paid for the offer's goods, less refunds. */
  readonly paid?: string;
  readonly refunded?: string;
  readonly perks: readonly Perk[];
  readonly payment_terms?: string;
  /** The buyer's own. A stranger wrote it. */
  readonly reference?: string;
  readonly last_bid?: string;
  /** It is `pending`, `approved`, `declined` or `unanswered`. */
  readonly review?: { readonly status: string; readonly until: string };
  /** The kind of handoff, once it is accepted. */
  readonly handoff?: string;
  /** Only its last characters until it is paid, since whoever has the whole can use it. */
  readonly code?: string;
  /** The order that holds or has paid it. */
  readonly order_id?: string;
  /** The orders that held the offer, and let go of it. */
  readonly released_orders?: readonly string[];
  readonly created_at: string;
  readonly accepted_at?: string;
  /** The reports count the deal on this day. */
  readonly paid_at?: string;
  readonly expires_at: string;
  readonly withdrawn_at?: string;
}

interface PricedLine extends Line {
  readonly rule?: string;
  /** Present in the control group and under the adaptive stance. */
  readonly terms?: DrawView;
  readonly limit?: string;
  readonly lowest_offer?: string;
  readonly hard_floor?: string;
  readonly cost?: string;
}

export interface OfferView extends MarginView {
  readonly bid?: string;
  readonly total: string;
  /** With the rule, the limits and the cost behind each price, for one unit. */
  readonly lines: readonly PricedLine[];
  readonly perks: readonly Perk[];
  readonly payment_terms?: string;
  readonly reference?: string;
  readonly reasons: readonly string[];
  readonly policy_version?: number;
}

export interface TimelineStep {
  readonly type: EventType;
  readonly at: string;
  readonly detail?: string;
  readonly order_id?: string;
  /** The offer that the step made, if it made one. */
  readonly offer?: OfferView;
  readonly paid?: string;
  readonly refunded?: string;
}

/** A negotiation, as the merchant sees it. */
export interface NegotiationDetail extends NegotiationSummary {
  /** What happened, in order. */
  readonly timeline: readonly TimelineStep[];
}

export function summaryOf(history: History, now: Instant): NegotiationSummary {
  const { negotiation, events } = history;
  const { id, currency, attempt, withdrawnAt } = negotiation;
  const deal = standingDeal(negotiation);
  const { lines, listTotal, total } = deal;
  const sale = negotiation.state === "redeemed" ? saleOf(history) : undefined;
  const { ask } = standingOffer(negotiation);
  const margin = sale ? sale.margin : marginOf(negotiation, ask, latestNotes(events), total);
  const code = attempt?.handoff?.code;
  const released = ordersIn(events.filter(({ type }) => type === "released")).filter(
    (order) => order !== negotiation.payment?.orderId,
  );

  function timeOf(wanted: EventType): string | undefined {
    const event = events.find(({ type }) => type === wanted);
    return event && timestamp(event.at);
  }

  return {
    id,
    offer_id: offerIdOf(id, lastRound(negotiation)),
    status: statusAt(negotiation, lastRound(negotiation), now),
    agent: agentName(negotiation.agent),
    reputation: negotiation.reputation,
    buyer_type: negotiation.buyerType,
    market: negotiation.market,
    currency,
    tax: negotiation.tax,
    lines: lines.map((line) => renderLine(line, currency)),
    list_total: formatMoney(listTotal, currency),
    total: formatMoney(total, currency),
    discount: formatMoney(sale?.discount ?? listTotal - total, currency),
    paid: optionalMoney(sale?.revenue, currency),
    refunded: optionalMoney(sale?.refunded, currency),
    ...renderExtras(deal),
    last_bid: optionalMoney(bidsOf(negotiation).at(-1), currency),
    ...marginView(margin, currency),
    review: reviewOf(negotiation, now),
    handoff: attempt?.handoff && attempt.kind,
    code: code && (sale ? code : endOfCode(code)),
    order_id: negotiation.payment?.orderId,
    released_orders: released.length > 0 ? released : undefined,
    created_at: timestamp(offerAt(negotiation, 0).issuedAt),
    accepted_at: timeOf("accepted"),
    paid_at: timeOf("redeemed"),
    expires_at: timestamp(deadlineOf(negotiation)),
    withdrawn_at: optionalTime(withdrawnAt),
  };
}

/** Enough to match it with an order, and too little to use. */
export function endOfCode(code: string): string {
  return `…${code.slice(-5)}`;
}

export function timelineOf({ negotiation, events }: History): TimelineStep[] {
  let round = 0;
  let notes: readonly PriceNote[] = [];
  return events.map((event) => {
    notes = event.notes ?? notes;
    const paid = event.type === "redeemed" ? chargedDeal(negotiation) : event.paid;
    return {
      type: event.type,
      at: timestamp(event.at),
      detail: event.detail,
      order_id: event.orderId,
      offer: MAKES_OFFER.includes(event.type) ? offerOf(negotiation, round++, notes) : undefined,
      paid: optionalMoney(paid && sum(paid.lines, ({ total }) => total), negotiation.currency),
      refunded: optionalMoney(paid?.refunded || undefined, negotiation.currency),
    };
  });
}

function offerOf(negotiation: Negotiation, round: number, notes: readonly PriceNote[]): OfferView {
  const { currency } = negotiation;
  const { ask, bid, policyVersion } = offerAt(negotiation, round);
  const deal = dealAt(negotiation, round);
  const goods = { ...negotiation, items: deal.lines };
  return {
    bid: optionalMoney(bid, currency),
    total: formatMoney(deal.total, currency),
    ...marginView(marginOf(goods, ask, notes, deal.total), currency),
    lines: deal.lines.map((line, index) => ({
      ...renderLine(line, currency),
      rule: notes[index]?.rule,
      terms: notes[index]?.draw && drawView(notes[index].draw),
      limit: optionalMoney(notes[index]?.limit, currency),
      lowest_offer: optionalMoney(notes[index]?.reserve, currency),
      hard_floor: optionalMoney(notes[index]?.hardFloor, currency),
      cost: optionalMoney(notes[index]?.cost, currency),
    })),
    ...renderExtras(deal),
    reasons: ask.reasons,
    policy_version: policyVersion,
  };
}

function reviewOf(negotiation: Negotiation, now: Instant): NegotiationSummary["review"] {
  const { review } = negotiation;
  if (!review) return undefined;
  const status = review.decision ?? (isReviewPending(negotiation, now) ? "pending" : "unanswered");
  return { status, until: timestamp(review.until) };
}

export function optionalMoney(amount: Minor | undefined, currency: string): string | undefined {
  return amount === undefined ? undefined : formatMoney(amount, currency);
}

export function optionalTime(at: Instant | undefined): string | undefined {
  return at === undefined ? undefined : timestamp(at);
}

export function marginView(margin: Margin | undefined, currency: string): MarginView {
  return {
    net: optionalMoney(margin?.net, currency),
    cost: optionalMoney(margin?.cost, currency),
    margin: optionalMoney(margin?.margin, currency),
  };
}
