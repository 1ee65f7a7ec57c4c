import { publicUrl } from "../../config/store.js";
import { type Instant, timestamp } from "../../lib/time.js";
import { agentName } from "../../protocol/agent-url.js";
import { PATHS, VERSION } from "../../protocol/constants.js";
import { formatMoney } from "../../protocol/money.js";
import { aboutTimeToPay, reason, termDeclined } from "../../protocol/problems.js";
import {
  type Closed,
  type Handoff,
  type Line,
  type Offer,
  type Perk,
  proofClaims,
  type Terms,
} from "../../protocol/responses.js";
import type { Ask, PerkOption } from "../pricing/types.js";
import type { Deal, DealLine } from "./checkout.js";
import { dealAt, dealOf } from "./deal.js";
import { offerIdOf, quoteTokenOf } from "./ids.js";
import { isReviewPending, isWithdrawn, statusAt } from "./lifecycle.js";
import {
  type IssuedOffer,
  lastRound,
  type Negotiation,
  offerAt,
  standingOffer,
} from "./negotiation.js";
import type { Services } from "./services.js";

// Each message is built field by field, so that nothing private is copied into it by a spread.

export function renderLine(line: DealLine, currency: string): Line {
  return {
    sku: line.sku,
    title: line.title,
    quantity: line.quantity,
    list_unit_price: formatMoney(line.listUnitPrice, currency),
    unit_price: formatMoney(line.unitPrice, currency),
    total: formatMoney(line.unitPrice * line.quantity, currency),
  };
}

function renderPerks({
  perks,
  currency,
}: {
  readonly perks: readonly PerkOption[];
  readonly currency: string;
}): Perk[] {
  return perks.map(({ code, description, maxValue, gift }) => ({
    code,
    description,
    max_value: maxValue === undefined ? undefined : formatMoney(maxValue, currency),
    sku: gift?.sku,
  }));
}

function renderOptions({ options }: Ask, currency: string): Offer["options"] {
  if (!options) return undefined;
  const perks = renderPerks({ perks: options.perks, currency });
  return { perks, payment_terms: [...options.credit] };
}

/** The terms that a shop must deliver beside the goods. */
export function renderExtras(deal: Deal): {
  perks: Perk[];
  payment_terms?: string;
  reference?: string;
} {
  return {
    perks: renderPerks(deal),
    payment_terms: deal.paymentTerms?.code,
    reference: deal.buyerReference,
  };
}

function renderTerms(deal: Deal, { ask }: IssuedOffer): Terms {
  return {
    tax: deal.tax,
    shipping: "at_checkout",
    delivery: ask.delivery,
    ...renderExtras(deal),
  };
}

function renderReview(negotiation: Negotiation, round: number, now: Instant): Offer["review"] {
  const { review } = negotiation;
  if (!review || round < review.round) return undefined;
  const status = isReviewPending(negotiation, now) ? "pending" : (review.decision ?? "declined");
  return { status, until: timestamp(review.until) };
}

/** A business offer, or one that the merchant approved. */
export function hasQuote({ buyerType, review }: Negotiation, round: number): boolean {
  return buyerType === "business" || (review?.decision === "approved" && round > review.round);
}

/** An offer as it stands now, with its proof. */
export async function renderOffer(
  { config, prover }: Services,
  negotiation: Negotiation,
  round: number,
  now: Instant,
): Promise<Offer> {
  const offer = offerAsIssued(negotiation, round);
  const last = lastRound(negotiation);
  offer.status = statusAt(negotiation, round, now);
  if (round < last) offer.current_offer_id = offerIdOf(negotiation.id, last);
  offer.review = renderReview(negotiation, round, now);
  if (offer.review?.status === "pending") offer.reasons.push(reason("review_pending"));
  if (negotiation.review?.paymentTerms) offer.reasons = offer.reasons.map(aboutTimeToPay);
  if (round === last && isWithdrawn(negotiation)) offer.reasons.unshift(reason("withdrawn"));
  if (hasQuote(negotiation, round))
    offer.quote_url = `${publicUrl(config.store)}${PATHS.quotes}/${quoteTokenOf(negotiation.id, round)}`;
  const claims = proofClaims(offer, config.store.url, agentName(negotiation.agent));
  return Object.assign(offer, { proof: await prover.sign(claims) });
}

/** Reads nothing that a later change can alter. The fields that are undefined keep their place. */
export function offerAsIssued(negotiation: Negotiation, round: number): Omit<Offer, "proof"> {
  const issued = offerAt(negotiation, round);
  const deal = dealAt(negotiation, round);
  return {
    type: "Offer",
    version: VERSION,
    id: `msg_${negotiation.id}_${round}`,
    in_reply_to: issued.inReplyTo,
    offer_id: offerIdOf(negotiation.id, round),
    status: "open",
    current_offer_id: undefined,
    pricing: "rule-based",
    buyer_type: deal.buyerType,
    market: deal.market,
    currency: deal.currency,
    lines: deal.lines.map((line) => renderLine(line, deal.currency)),
    list_total: formatMoney(deal.listTotal, deal.currency),
    total: formatMoney(deal.total, deal.currency),
    terms: renderTerms(deal, issued),
    options: renderOptions(issued.ask, deal.currency),
    issued_at: timestamp(issued.issuedAt),
    expires_at: timestamp(issued.expiresAt),
    counters_left: issued.countersLeft,
    handoffs: [...issued.handoffs],
    review: undefined,
    reasons: [...issued.ask.reasons.map(reason), ...(issued.ask.declined?.map(termDeclined) ?? [])],
    disclosure: issued.disclosure,
  };
}

export function renderHandoff(negotiation: Negotiation, inReplyTo?: string): Handoff {
  const { attempt } = negotiation;
  if (!attempt?.handoff) throw new Error(`negotiation ${negotiation.id} has no handoff`);
  const issued = standingOffer(negotiation);
  const deal = dealOf(negotiation, issued.ask);
  return {
    type: "Handoff",
    version: VERSION,
    id: `msg_${negotiation.id}_handoff`,
    in_reply_to: inReplyTo,
    offer_id: offerIdOf(negotiation.id, lastRound(negotiation)),
    currency: deal.currency,
    lines: deal.lines.map((line) => renderLine(line, deal.currency)),
    total: formatMoney(deal.total, deal.currency),
    terms: renderTerms(deal, issued),
    expires_at: timestamp(attempt.expiresAt),
    handoff: attempt.handoff,
    buyer_must_confirm: true,
    disclosure: issued.disclosure,
  };
}

export function renderClosed(negotiation: Negotiation, inReplyTo: string): Closed {
  return {
    type: "Closed",
    version: VERSION,
    id: `msg_${negotiation.id}_closed`,
    in_reply_to: inReplyTo,
    offer_id: offerIdOf(negotiation.id, lastRound(negotiation)),
    status: negotiation.state,
  };
}
