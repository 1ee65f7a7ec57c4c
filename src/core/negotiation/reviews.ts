import type { Config } from "../../config/schema.js";
import type { Instant } from "../../lib/time.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import { type Refusal, type Result, refuse } from "../../protocol/problems.js";
import type { StrongCaller } from "../agents/caller.js";
import { planDelivery } from "../pricing/delivery.js";
import { disclose } from "../pricing/disclosure.js";
import { withDeclined } from "../pricing/extras.js";
import { basketInReview } from "./basket.js";
import { changed, type Update, updateNegotiation } from "./commit.js";
import { inCurrency } from "./currencies.js";
import { dealOf, handoffsFor, standingDeal } from "./deal.js";
import { expiryWithin } from "./expiry.js";
import { advance, isReviewPending, stateAt } from "./lifecycle.js";
import { type Negotiation, type Review, standingOffer } from "./negotiation.js";
import type { Services } from "./services.js";

/** The merchant's decisions on bids that wait for them. */
export interface Reviews {
  /**
   * Makes a new offer at `total`, or without one at the agent's bid. `round` is the one that the merchant
   * saw. With `expected` it does so only if the unit prices come to that.
   */
  approve(
    negotiationId: string,
    total?: Minor,
    round?: number,
    expected?: Minor,
  ): Promise<Result<void>>;
  decline(negotiationId: string): Promise<Result<void>>;
}

/** A review of this round, if the store has reviews. */
export function newReview(
  { policy }: Config,
  { strength }: StrongCaller,
  round: number,
  now: Instant,
  paymentTerms?: string,
): Review | undefined {
  const isBound = strength === "bound";
  return policy.review && { round, until: now + policy.review.wait, isBound, paymentTerms };
}

/** What an approval offers unless the merchant names a total, and the most that it may offer. */
export function rangeInReview(negotiation: Negotiation): { bid: Minor; most: Minor } {
  const { total, listTotal } = standingDeal(negotiation);
  const most = negotiation.review?.paymentTerms ? listTotal : total;
  return { bid: Math.min(most, standingOffer(negotiation).bid ?? total), most };
}

/** An agent that waits for time to pay can still counter, so the merchant may have seen other terms. */
function requireSeen(
  { offers, firstReviewed }: Negotiation,
  { round }: Review,
  seen: number | undefined,
): Refusal | undefined {
  if (firstReviewed === undefined) return undefined;
  const hasNewGoods = offers.slice(firstReviewed).some(({ items }) => items);
  if (seen === undefined ? !hasNewGoods : seen >= round) return undefined;
  return refuse(
    "review_closed",
    "The agent has changed its request. Read the review again, and approve its newest offer.",
  );
}

type Decided = Result<Update<void>>;

export function createReviews(services: Services): Reviews {
  function decide(
    negotiationId: string,
    decision: (
      negotiation: Negotiation,
      review: Review,
      now: Instant,
    ) => Decided | Promise<Decided>,
  ): Promise<Result<void>> {
    return updateNegotiation(
      services,
      () => services.ledger.load(negotiationId),
      (negotiation, now) => {
        if (!negotiation) return refuse("offer_not_found", "There is no such negotiation.");
        if (!negotiation.review || !isReviewPending(negotiation, now)) {
          return refuse(
            "review_closed",
            "It was decided already, the agent has moved on, or the time has run out.",
          );
        }
        if (stateAt(negotiation, now) === "accepting") {
          return refuse("in_progress", "The agent is accepting the standing offer at this moment.");
        }
        return decision(negotiation, negotiation.review, now);
      },
    );
  }

  return {
    approve: (id, total, round, expected) =>
      decide(
        id,
        (negotiation, review, now) =>
          requireSeen(negotiation, review, round) ??
          approve(
            inCurrency(services, negotiation.currency),
            negotiation,
            review,
            { total, expected },
            now,
          ),
      ),
    decline: (id) =>
      decide(id, (negotiation, review, now) =>
        changed(
          advance(
            negotiation,
            { type: "review_declined", at: now },
            { review: { ...review, decision: "declined" } },
          ),
        ),
      ),
  };
}

async function approve(
  services: Services,
  negotiation: Negotiation,
  review: Review,
  named: { readonly total?: Minor; readonly expected?: Minor },
  now: Instant,
): Promise<Decided> {
  const { config, pricing, checkouts } = services;
  const { buyerType, market, language, currency } = negotiation;
  const money = (amount: Minor): string => `${formatMoney(amount, currency)} ${currency}`;
  const standing = standingOffer(negotiation);
  const { bid, most } = rangeInReview(negotiation);
  const total = named.total ?? bid;
  if (total > most) {
    const rule = review.paymentTerms ? "is never above list" : "never rises";
    return refuse("price_refused", `An offer ${rule}. Name ${money(most)} or less.`);
  }
  if (total < bid)
    return refuse("price_refused", `The agent bid ${money(bid)}. Name that or more.`);

  const basket = await basketInReview(services, negotiation, now);
  if (!basket)
    return refuse(
      "price_refused",
      "The catalog is stale or no longer has these goods, so their floor is unknown.",
    );
  if (basket.lines.some(({ product }) => product.isPriceHeld))
    return refuse("price_refused", "A new price for these goods is held. Settle that first.");
  const quote = pricing.review(basket, standing.ask, total, now);
  if (!quote) {
    const cause = review.paymentTerms
      ? "Your limits leave no room for the cost of this time to pay."
      : "A floor has risen above your last offer.";
    return refuse("price_refused", `${cause} Decline the bid.`);
  }
  if ("lowest" in quote)
    return refuse(
      "price_refused",
      `The lowest total within your limits is ${money(quote.lowest)}.`,
    );
  if (review.paymentTerms && !quote.ask.credit)
    return refuse(
      "price_refused",
      `The store no longer gives ${review.paymentTerms} on this order. Decline the bid.`,
    );
  const deal = dealOf(negotiation, quote.ask);
  if (named.expected !== undefined && deal.total !== named.expected) {
    return refuse(
      "price_refused",
      `Nothing was approved, because today's unit prices come to ${money(deal.total)} and not ${money(named.expected)}.`,
    );
  }
  const handoffs = handoffsFor(checkouts, deal);
  if (handoffs.length === 0) return refuse("price_refused", "No checkout can enforce this price.");

  // The dates must cover the new life. Only a deadline that the buyer named, and that stands, is kept.
  const life = config.policy.review?.offer_ttl ?? 0;
  const { dates: delivery, reasons } =
    now < standing.expiresAt && basket.deliveryWindow?.latest
      ? { dates: quote.ask.delivery, reasons: quote.ask.reasons }
      : planDelivery(config, basket, now, life);
  const dated = { ...quote, ask: { ...quote.ask, delivery } };
  const { statement } = disclose(config, { buyerType, market, language, reviewed: true });
  const offer = {
    ask: withDeclined(
      { ...dated.ask, reasons: ["review_approved", ...reasons], options: undefined },
      negotiation.asked,
    ),
    issuedAt: now,
    policyVersion: config.policyVersion,
    expiresAt: Math.max(standing.expiresAt, expiryWithin(now + life, config, basket, dated, now)),
    countersLeft: 0,
    handoffs,
    disclosure: { ...standing.disclosure, statement },
  };
  return changed(
    advance(
      negotiation,
      { type: "review_approved", at: now, notes: quote.notes },
      { offers: [...negotiation.offers, offer], review: { ...review, decision: "approved" } },
    ),
  );
}
