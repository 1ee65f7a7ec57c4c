// A purchase as plain data, for the tools, the desk and the terminal to show. All text that a store
// wrote goes under `untrusted`, so that a model can tell it from ours.

import { plainText } from "../../lib/plain-text.js";
import type { Instant } from "../../lib/time.js";
import { LIMITS } from "../../protocol/constants.js";
import { formatMoney } from "../../protocol/money.js";
import type { Offer } from "../../protocol/responses.js";
import { includesTax } from "../mandate/bidding.js";
import { breaches, caveats, estimateOf, rank, totalOf, whyUnranked } from "../mandate/compare.js";
import { dayInWords, describeMandate, type Mandate } from "../mandate/mandate.js";
import type { ApprovalOutcome } from "./approval.js";
import type { Negotiation, Round } from "./negotiation.js";
import { doubts, noDeal } from "./no-deal.js";
import { type Order, type OrderStatus, orderStatus } from "./orders.js";
import type { Purchase } from "./purchase.js";

const MAX_LIST = 50;

const OUTCOMES: Record<ApprovalOutcome, string> = {
  approved: "The request was approved.",
  refused: "The request was refused, so nothing was sent.",
  revoked: "The approval was taken back.",
  locked: "The request was withdrawn after five wrong codes. Nothing was approved.",
  expired: "The offer expired, so it can no longer be approved or accepted. Ask for a new one.",
  closed: "The offer is no longer open, so it can no longer be approved or accepted.",
  replaced: "A newer offer has replaced the one that was put up for approval. It needs its own.",
};

const ORDER_SUMMARIES: Record<OrderStatus, string> = {
  accepted: "Accepted. Finish at the store's checkout.",
  redeemed: "Paid. The store has confirmed the order.",
  expired: "Lapsed. The store reports no payment, and this price no longer holds.",
  withdrawn: "Withdrawn. The store has taken this offer back, and reports no payment.",
  unknown: "The time to pay has passed. The store has not said whether this was paid.",
};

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
    readonly payment_terms?: string;
    readonly reference?: string;
    /** The store's page for this offer, to print or to forward. */
    readonly quote_url?: string;
    readonly reasons: string[];
    /** The statement and labels, which must be shown beside the price. */
    readonly labels: string[];
  };
}

export interface StoreView {
  readonly store: string;
  readonly status: Negotiation["status"];
  /** Set while the store has yet to answer a request or a bid. */
  readonly waiting?: true;
  /** What the status and the offer leave unsaid. */
  readonly note?: string;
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
  /** Nothing is recommended until these stores have answered, or run out of time. */
  readonly waiting_for?: string[];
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

export interface OutcomeView {
  readonly outcome: ApprovalOutcome;
  readonly message: string;
}

export interface OrderView {
  readonly store: string;
  /** As the store last gave it. Only an `accepted` order has a code, a link or a session. */
  readonly status: OrderStatus;
  readonly summary: string;
  /** Why the status may be out of date. */
  readonly note?: string;
  readonly total: string;
  readonly currency: string;
  readonly pay_by: string;
  readonly untrusted: {
    readonly name?: string;
    readonly lines: OfferView["untrusted"]["lines"];
    readonly perks: string[];
    readonly kind: string;
    readonly code?: string;
    readonly url?: string;
    readonly session_id?: string;
    readonly labels: string[];
  };
}

function offerView(offer: Offer, isUnderReview: boolean, mandate?: Mandate): OfferView {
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
    review_pending: isUnderReview,
    untrusted: {
      offer_id: plainText(offer.offer_id),
      ...goodsOf(offer),
      payment_terms: terms.payment_terms && plainText(terms.payment_terms, 64),
      reference: terms.reference && plainText(terms.reference, LIMITS.referenceLength),
      quote_url: webAddress(offer.quote_url),
      reasons: texts(offer.reasons.map(({ message }) => message)),
      labels: labelsOf(offer),
    },
  };
}

export function storeView(purchase: Purchase, negotiation: Negotiation): StoreView {
  const { store, rounds, offer, goods, failure, fault, name, isUnderReview } = negotiation;
  const { mandate } = purchase;
  const broken = offer && !failure ? breaches({ store, offer, goods }, mandate) : [];
  return {
    store,
    status: statusOf(purchase, negotiation),
    waiting: negotiation.isWaiting || undefined,
    note: noteOn(negotiation),
    score: Number(purchase.context.scores.of(store).toFixed(2)),
    rounds,
    offer: offer && offerView(offer, isUnderReview, mandate),
    lost_because: failure ? [failure.message] : broken.map(({ message }) => message),
    untrusted: { name, detail: (failure ?? fault)?.untrusted?.detail },
  };
}

export function comparison(purchase: Purchase): Comparison {
  const { mandate } = purchase;
  const all = [...purchase.negotiations.values()].filter(
    ({ status, isWaiting }) => status !== "no_offer" || isWaiting,
  );
  const waiting = all.filter(({ isWaiting }) => isWaiting).map(({ store }) => store);
  const quotes = all.filter(({ isLive }) => isLive).map((each) => each.quote());
  const eligible = quotes.filter((quote) => breaches(quote, mandate).length === 0);
  const canRank = waiting.length === 0 && !whyUnranked(eligible);
  const ranking = canRank ? rank(eligible, mandate, purchase.context.now()) : [];
  const best = eligible.find(({ store }) => store === ranking[0]?.store);
  const isOrdered = all.some(({ status }) => status === "accepted");
  const isStuck = all.length > 0 && eligible.length === 0 && waiting.length === 0 && !isOrdered;
  return {
    recommended: best
      ? { store: best.store, total: best.offer.total, currency: best.offer.currency }
      : null,
    no_deal: isStuck ? noDeal(all, mandate) : undefined,
    waiting_for: waiting.length > 0 ? waiting : undefined,
    caveats: [...caveats(eligible, mandate), ...(best ? doubts(all, best.store, mandate) : [])],
    stores: all.map((negotiation) => {
      const view = storeView(purchase, negotiation);
      const { lostBecause } = ranking.find(({ store }) => store === view.store) ?? {};
      return lostBecause ? { ...view, lost_because: [lostBecause] } : view;
    }),
  };
}

/** What became of the last request for approval, once it no longer waits. */
export function outcomeView({ outcome }: Purchase): OutcomeView | undefined {
  return outcome && { outcome, message: OUTCOMES[outcome] };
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
      ...(kind === "accept" ? furtherPurchase(purchase, quote.store) : []),
      ...breaches(quote, purchase.mandate, bid).map(({ message }) => message),
    ],
    changes: [],
  };
}

export function changeLine({ field, from, to }: ApprovalView["changes"][number]): string {
  return `${field}: ${from ? `${from} → ` : ""}${to}`;
}

/** Without `now`, the order is taken to be as the store last said. */
export function orderView(order: Order, now?: Instant): OrderView {
  const { quote, handoff, name, readFault } = order;
  const status = orderStatus(order, now);
  const { kind, ...checkout } = handoff.handoff;
  const { code, url, session_id }: typeof checkout = status === "accepted" ? checkout : {};
  return {
    store: quote.store,
    status,
    summary: ORDER_SUMMARIES[status],
    note: readFault && `Whether it has been paid could not be checked. ${readFault}`,
    total: handoff.total,
    currency: handoff.currency,
    pay_by: handoff.expires_at,
    untrusted: {
      name,
      ...goodsOf(quote.offer),
      kind: plainText(kind),
      code: code && plainText(code),
      url: webAddress(url),
      session_id: session_id && plainText(session_id),
      labels: labelsOf(quote.offer),
    },
  };
}

/** An accepted offer follows its order. */
function statusOf({ orders, context }: Purchase, negotiation: Negotiation): StoreView["status"] {
  const { status, offer } = negotiation;
  const order = orders.findLast(({ quote }) => quote.offer.proof === offer?.proof);
  if (status !== "accepted" || !order) return status;
  const ordered = orderStatus(order, context.now());
  if (ordered === "unknown") return status;
  return ordered === "withdrawn" ? "expired" : ordered;
}

function noteOn(negotiation: Negotiation): string | undefined {
  const { status, fault, readFault, isUnderReview, offer } = negotiation;
  const notes = [
    status === "accepting" &&
      "The store has not confirmed the Accept, and may have taken it. Accepting again is safe: it gives the same checkout.",
    status === "open" && fault && `The last step failed. ${fault.message}`,
    status === "expired" &&
      isUnderReview &&
      "This offer has expired, but the merchant may still answer the request with a new one.",
    offer?.review?.status === "declined" && "The merchant did not take up the request.",
    negotiation.isUnsettled &&
      readFault &&
      `The store could not be asked for news. ${readFault.message}`,
  ];
  return notes.filter(Boolean).join(" ") || undefined;
}

/** The mandate stays in force after an order, so the person could buy twice without noticing. */
function furtherPurchase({ orders, negotiations, context }: Purchase, store: string): string[] {
  const lapsed: OrderStatus[] = ["expired", "withdrawn"];
  const standing = orders.filter((order) => !lapsed.includes(orderStatus(order, context.now())));
  const unconfirmed = [...negotiations.values()].filter(
    (each) => each.status === "accepting" && each.store !== store,
  );
  return [
    ...standing
      .slice(-1)
      .map(
        ({ quote: { store, offer } }) =>
          `This is a further purchase: you already accepted ${offer.total} ${offer.currency} at ${store}.`,
      ),
    ...unconfirmed.map(({ store }) => `An earlier Accept may have reached ${store}.`),
  ];
}

function goodsOf({ lines, terms }: Offer): Pick<OfferView["untrusted"], "lines" | "perks"> {
  return {
    lines: lines.slice(0, LIMITS.lines).map(({ sku, title, quantity, unit_price }) => ({
      sku: plainText(sku),
      title: plainText(title, 200),
      quantity,
      unit_price,
    })),
    perks: texts((terms.perks ?? []).map(({ description }) => description)),
  };
}

function webAddress(url = ""): string | undefined {
  const isWeb = /^https?:\/\//i.test(url) && URL.canParse(url);
  return isWeb ? plainText(new URL(url).href, 8192) : undefined;
}

function labelsOf({ disclosure }: Offer): string[] {
  return texts([disclosure.statement, ...disclosure.labels.map(({ text }) => text)]);
}

function texts(all: readonly string[]): string[] {
  return [...new Set(all.slice(0, MAX_LIST).map((text) => plainText(text, 1000)))];
}
