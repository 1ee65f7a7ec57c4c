import { taxBasis } from "../../config/store.js";
import type { Instant } from "../../lib/time.js";
import { parseMessage } from "../../protocol/parse.js";
import { ok, type Result, reason } from "../../protocol/problems.js";
import { OfferRequest } from "../../protocol/requests.js";
import type { ListPrices, Offer, Reason } from "../../protocol/responses.js";
import { type Caller, isStrong, type StrongCaller } from "../agents/caller.js";
import { disclose } from "../pricing/disclosure.js";
import type { Basket } from "../pricing/types.js";
import {
  basketOf,
  giftProducts,
  itemsOf,
  type Lines,
  linesOfItems,
  outsidePolicy,
  requireSupply,
} from "./basket.js";
import { budgetFor } from "./budget.js";
import { type Answer, type Decision, type RetryState, runIdempotent } from "./commit.js";
import { inCurrency, requireCurrency } from "./currencies.js";
import { dealOf, handoffsFor } from "./deal.js";
import { firstExpiry } from "./expiry.js";
import { contentOf, requireFeatures } from "./follow-up.js";
import { newNegotiationId } from "./ids.js";
import type { Transition } from "./lifecycle.js";
import { listPrices } from "./list-prices.js";
import type { Negotiation } from "./negotiation.js";
import { renderOffer } from "./render.js";
import { newReview } from "./reviews.js";
import type { Services } from "./services.js";
import { askedAfter } from "./term-changes.js";

/** Gives a signed, admitted agent an offer, and everyone else list prices with the reason. */
export async function requestOffer(
  services: Services,
  caller: Caller,
  input: unknown,
): Promise<Result<Answer<Offer | ListPrices>>> {
  const parsed = parseMessage(OfferRequest, input);
  if (!parsed.ok) return parsed;
  const request = parsed.value;
  const view = inCurrency(services, request.currency ?? services.config.store.currency);
  if (isStrong(caller)) {
    const identity = { operation: "request_offer", id: request.id, content: contentOf(request) };
    return runIdempotent(services, caller, identity, (commit) =>
      commit((retry) => decide(view, caller, request, retry)),
    );
  }
  const why = reason(caller.strength === "weak" ? "signature_weak" : "signature_required");
  const message = caller.shortfall ? `${why.message} ${caller.shortfall}` : why.message;
  return answerWithListPrices(view, request, { ...why, message });
}

async function decide(
  services: Services,
  caller: StrongCaller,
  request: OfferRequest,
  retry: RetryState,
): Promise<Result<Decision<Offer | ListPrices>>> {
  const { admission, config, catalog } = services;
  const admitted = await admission.admit(caller.agent);
  if (admitted.refused) return answerWithListPrices(services, request, reason(admitted.refused));
  const limited = retry.isFirstTry && (await admission.limit(caller.agent));
  if (limited) return limited;

  const now = services.now();
  const lines = await linesOf(services, request, now);
  if (!lines.ok) return lines;
  const unavailable = requireSupply(lines.value);
  if (unavailable) return unavailable;

  const isClosed = retry.isOverBudget || (await catalog.isStale?.(now));
  const withheld = isClosed
    ? "offers_unavailable"
    : outsidePolicy(config, { market: request.market, lines: lines.value });
  if (withheld) return answerWithListPrices(services, request, reason(withheld));
  const drawn = await services.learning.withDraws(lines.value, now);
  const goods = { lines: drawn, gifts: await giftProducts(services) };
  const transition = openNegotiation(services, caller, request, goods, admitted.reputation, now);
  if (!transition) return answerWithListPrices(services, request, reason("offers_unavailable"));
  const message = await renderOffer(services, transition.after, 0, now);
  return ok({ status: 201, message, negotiation: transition.after, transition });
}

async function linesOf(
  services: Services,
  request: OfferRequest,
  now: Instant,
): Promise<Result<Lines>> {
  const view = requireCurrency(services, request.currency);
  if (!view.ok) return view;
  return (
    requireFeatures(services.config, request.requires) ?? linesOfItems(services, request.items, now)
  );
}

async function answerWithListPrices(
  services: Services,
  request: OfferRequest,
  why: Reason,
): Promise<Result<Answer<ListPrices>>> {
  const now = services.now();
  const lines = await linesOf(services, request, now);
  if (!lines.ok) return lines;
  const prices = listPrices(services.config.store, lines.value, {
    inReplyTo: request.id,
    reason: why,
    now,
  });
  return prices.ok ? ok({ status: 200, message: prices.value }) : prices;
}

/** A new negotiation, unless no checkout could enforce its first offer. */
function openNegotiation(
  services: Services,
  caller: StrongCaller,
  request: OfferRequest,
  { lines, gifts }: Pick<Basket, "lines" | "gifts">,
  reputation: number | undefined,
  now: Instant,
): Transition | undefined {
  const { config } = services;
  const { store, policy } = config;
  const subject = {
    currency: store.currency,
    exchange: store.exchange,
    tax: taxBasis(store),
    buyerType: request.buyer_type,
    market: request.market ?? store.market,
    language: request.language,
    deliveryWindow: request.delivery_window,
    asked: askedAfter(request),
    items: itemsOf(lines),
  };
  const agent = caller.strength === "bound" ? caller.agent : undefined;
  const basket = basketOf(services, subject, lines, { agent, reputation }, gifts);
  const { ask, notes, creditToReview } = services.pricing.open(basket, now);
  const budget = budgetFor(config, caller.agent, now);
  const handoffs = handoffsFor(services.checkouts, dealOf(subject, ask));
  if (handoffs.length === 0) return undefined;
  const after: Negotiation = {
    id: newNegotiationId(now, services.random),
    revision: 1,
    state: "open",
    agent: caller.agent,
    ...subject,
    taxRate: store.prices_include_tax ? store.tax_rate : undefined,
    offers: [
      {
        ask,
        inReplyTo: request.id,
        issuedAt: now,
        policyVersion: config.policyVersion,
        expiresAt: firstExpiry(config, basket, { ask, notes }, budget, now),
        countersLeft: policy.max_counter_offers,
        handoffs,
        disclosure: disclose(config, { ...subject, reviewed: false }),
      },
    ],
    review: creditToReview ? newReview(config, caller, 0, now, creditToReview) : undefined,
    attempts: 0,
    holds: 0,
    ...budget,
    reputation,
  };
  return { after, event: { type: "offered", at: now, notes } };
}
