// A purchase as plain data, for the tools, the desk and the terminal to show. All text that a store
// wrote goes under `untrusted`, so that a model can tell it from ours.

import { plainText } from "../../lib/plain-text.js";
import { LIMITS } from "../../protocol/constants.js";
import { formatMoney } from "../../protocol/money.js";
import type { Offer } from "../../protocol/responses.js";
import { includesTax } from "../mandate/bidding.js";
import { breaches, caveats, estimateOf, rank, totalOf, whyUnranked } from "../mandate/compare.js";
import { dayInWords, describeMandate, type Mandate } from "../mandate/mandate.js";
import { isNegotiable } from "./haggle.js";
import type { Negotiation, Round } from "./negotiation.js";
import type { Order, Purchase } from "./purchase.js";

const MAX_LIST = 50;

export interface OfferView {
  readonly total: string;
  readonly currency: string;
  readonly list_total: string;
  /** With the mandate's allowance, where that adds something. */
  readonly estimate?: string;
  readonly tax: "included" | "excluded";
  readonly delivery?: string;
  readonly expires_at: string;
  readonly counters_left: number;
  readonly review_pending: boolean;
  readonly untrusted: {
    readonly offer_id: string;
    readonly lines: { sku: string; title: string; quantity: number; unit_price: string }[];
    readonly perks: string[];
    readonly reasons: string[];
    /** The statement and labels, which must be shown beside the price. */
    readonly labels: string[];
  };
}

export interface StoreView {
  readonly store: string;
  readonly status: Negotiation["status"];
  readonly score: number;
  readonly rounds: readonly Round[];
  readonly offer?: OfferView;
  /** Why it is not recommended. */
  readonly lost_because: string[];
  readonly untrusted: { readonly name?: string; readonly detail?: string };
}

export interface Comparison {
  readonly recommended: { store: string; total: string; currency: string } | null;
  readonly no_deal?: string;
  readonly caveats: string[];
  readonly stores: StoreView[];
}

export interface ApprovalView {
  readonly id: string;
  readonly kind: "accept" | "bid" | "mandate";
  readonly store?: StoreView;
  readonly bid?: string;
  readonly warnings: string[];
  readonly changes: { field: string; from?: string; to: string }[];
  /** The agent's own words. */
  readonly reason?: string;
}

export interface OrderView {
  readonly store: string;
  readonly total: string;
  readonly currency: string;
  readonly pay_by: string;
  readonly untrusted: {
    readonly kind: string;
    readonly code?: string;
    readonly url?: string;
    readonly session_id?: string;
    readonly labels: string[];
  };
}

function offerView(offer: Offer, mandate?: Mandate): OfferView {
  const { total, currency, list_total, terms, expires_at, counters_left } = offer;
  const estimate = estimateOf(offer, mandate);
  return {
    total,
    currency,
    list_total,
    estimate: estimate > totalOf(offer) ? formatMoney(estimate, currency) : undefined,
    tax: includesTax(offer) ? "included" : "excluded",
    delivery: terms.delivery && dayInWords(terms.delivery.latest),
    expires_at,
    counters_left,
    review_pending: offer.review?.status === "pending",
    untrusted: {
      offer_id: plainText(offer.offer_id),
      lines: offer.lines.slice(0, LIMITS.lines).map(({ sku, title, quantity, unit_price }) => ({
        sku: plainText(sku),
        title: plainText(title, 200),
        quantity,
        unit_price,
      })),
      perks: texts((terms.perks ?? []).map(({ description }) => description)),
      reasons: texts(offer.reasons.map(({ message }) => message)),
      labels: labelsOf(offer),
    },
  };
}

export function storeView(purchase: Purchase, negotiation: Negotiation): StoreView {
  const { store, status, rounds, offer, goods, failure, name } = negotiation;
  const { mandate } = purchase;
  const broken = offer && !failure ? breaches({ store, offer, goods }, mandate) : [];
  return {
    store,
    status,
    score: Number(purchase.context.scores.of(store).toFixed(2)),
    rounds,
    offer: offer && offerView(offer, mandate),
    lost_because: failure ? [failure.message] : broken.map(({ message }) => message),
    untrusted: { name, detail: failure?.untrusted?.detail },
  };
}

export function comparison(purchase: Purchase): Comparison {
  const { mandate } = purchase;
  const all = [...purchase.negotiations.values()].filter(({ status }) => status !== "no_offer");
  const quotes = all.filter(({ status }) => status === "open").map((each) => each.quote());
  const eligible = quotes.filter((quote) => breaches(quote, mandate).length === 0);
  const ranking = whyUnranked(eligible) ? [] : rank(eligible, mandate, purchase.context.now());
  const best = eligible.find(({ store }) => store === ranking[0]?.store);
  const ordered = all.some(({ status }) => status === "accepted");
  return {
    recommended: best
      ? { store: best.store, total: best.offer.total, currency: best.offer.currency }
      : null,
    no_deal: best || ordered || all.length === 0 || !mandate ? undefined : noDeal(all, mandate),
    caveats: caveats(eligible, mandate),
    stores: all.map((negotiation) => {
      const view = storeView(purchase, negotiation);
      const { lostBecause } = ranking.find(({ store }) => store === view.store) ?? {};
      return lostBecause ? { ...view, lost_because: [lostBecause] } : view;
    }),
  };
}

export function approvalView(purchase: Purchase): ApprovalView | undefined {
  if (!purchase.pending) return undefined;
  const { id, subject } = purchase.pending;
  const { kind } = subject;
  if (subject.kind === "mandate") {
    const before = purchase.mandate ? describeMandate(purchase.mandate) : {};
    const changes = Object.entries(describeMandate(subject.mandate))
      .map(([field, to]) => ({ field, from: before[field], to }))
      .filter(({ from, to }) => from !== to);
    return { id, kind, changes, warnings: [], reason: subject.reason && plainText(subject.reason) };
  }
  const { quote } = subject;
  const bid = subject.kind === "bid" ? subject.bid : undefined;
  return {
    id,
    kind,
    store: storeView(purchase, purchase.negotiationWith(quote.store)),
    bid: bid === undefined ? undefined : formatMoney(bid, quote.offer.currency),
    warnings: [
      ...(kind === "accept" ? purchase.orders.slice(-1).map(furtherPurchase) : []),
      ...breaches(quote, purchase.mandate, bid).map(({ message }) => message),
    ],
    changes: [],
  };
}

export function orderView({ quote, handoff }: Order): OrderView {
  const { kind, code, url, session_id } = handoff.handoff;
  return {
    store: quote.store,
    total: handoff.total,
    currency: handoff.currency,
    pay_by: handoff.expires_at,
    untrusted: {
      kind: plainText(kind),
      code: code && plainText(code),
      url: url && plainText(new URL(url).href, 8192),
      session_id: session_id && plainText(session_id),
      labels: labelsOf(quote.offer),
    },
  };
}

/** The mandate stays in force after an order, so the person could buy twice without noticing. */
function furtherPurchase({ quote: { store, offer } }: Order): string {
  return `This is a further purchase: you already accepted ${offer.total} ${offer.currency} at ${store}.`;
}

function noDeal(all: readonly Negotiation[], mandate: Mandate): string {
  const negotiable = all.filter((negotiation) => isNegotiable(negotiation, mandate));
  if (negotiable.length === 0) {
    return "No deal is possible at any price: no store has an open offer for these goods on these terms.";
  }
  return negotiable.some(({ offer }) => offer?.counters_left || offer?.review?.status === "pending")
    ? "No deal so far: every offer is above the walk-away."
    : "No deal is possible: every store's last offer is above the walk-away.";
}

function labelsOf({ disclosure }: Offer): string[] {
  return texts([disclosure.statement, ...disclosure.labels.map(({ text }) => text)]);
}

function texts(all: readonly string[]): string[] {
  return [...new Set(all.slice(0, MAX_LIST).map((text) => plainText(text, 1000)))];
}
