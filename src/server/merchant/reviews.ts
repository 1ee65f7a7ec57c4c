import { z } from "zod";
import { basketInReview } from "../../core/negotiation/basket.js";
import { inCurrency } from "../../core/negotiation/currencies.js";
import { parseOfferId } from "../../core/negotiation/ids.js";
import { isReviewPending } from "../../core/negotiation/lifecycle.js";
import { standingOffer, totalOf } from "../../core/negotiation/negotiation.js";
import { createReviews, rangeInReview } from "../../core/negotiation/reviews.js";
import { latestNotes, marginOf } from "../../core/reporting/margin.js";
import type { History } from "../../core/reporting/reports.js";
import { MoneyInput } from "../../protocol/fields.js";
import { formatMoney, parseMoney } from "../../protocol/money.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { standingOf } from "./agents.js";
import { Cursor, pageSize } from "./inputs.js";
import { findHistory, showNegotiation } from "./negotiations.js";
import type { MerchantServices } from "./state.js";
import {
  type MarginView,
  marginView,
  type NegotiationDetail,
  type NegotiationSummary,
  optionalMoney,
  summaryOf,
} from "./views.js";

const ReviewsQuery = z.strictObject({ cursor: Cursor.optional(), limit: pageSize(10) });

// Strict, because a misspelt `total` would otherwise approve the agent's own bid.
const Approval = z.strictObject({ total: MoneyInput.optional() });

/** What the merchant needs in order to decide, worked out from the current catalog and policy. */
export interface PendingReview extends NegotiationSummary {
  readonly bid: MarginView & {
    readonly total: string;
    /** The time to pay that an approval gives. Its cost is in the margin. */
    readonly payment_terms?: string;
    readonly within_limits: boolean;
  };
  /** The least that may be approved. Absent while no price can be. */
  readonly lowest_total?: string;
  readonly highest_total: string;
}

export interface ReviewList {
  readonly reviews: readonly PendingReview[];
  readonly next_cursor?: string;
}

export async function listReviews(
  services: MerchantServices,
  input: unknown,
): Promise<Result<ReviewList>> {
  const query = parseInput(ReviewsQuery, input);
  if (!query.ok) return query;
  const page = await services.reports.waiting(services.now(), query.value);
  const reviews = await Promise.all(
    page.histories.map((history) => pendingReviewOf(services, history)),
  );
  return ok({ reviews: reviews.flatMap((review) => review ?? []), next_cursor: page.nextCursor });
}

export async function approveReview(
  services: MerchantServices,
  id: string,
  input: unknown,
): Promise<Result<NegotiationDetail>> {
  const approval = parseInput(Approval, input);
  if (!approval.ok) return approval;
  const history = await findHistory(services, id);
  if (!history.ok) return history;
  const { total } = approval.value;
  const named =
    total === undefined ? undefined : parseMoney(total, history.value.negotiation.currency);
  if (named && "fault" in named) return invalidMessage([{ field: "total", message: named.fault }]);
  const decided = await createReviews(services).approve(
    history.value.negotiation.id,
    named?.amount,
    parseOfferId(id)?.number,
  );
  return decided.ok ? showNegotiation(services, id) : decided;
}

export async function declineReview(
  services: MerchantServices,
  id: string,
): Promise<Result<NegotiationDetail>> {
  const history = await findHistory(services, id);
  const decided = history.ok
    ? await createReviews(services).decline(history.value.negotiation.id)
    : history;
  return decided.ok ? showNegotiation(services, id) : decided;
}

export async function pendingReviewOf(
  services: MerchantServices,
  history: History,
): Promise<PendingReview | undefined> {
  const now = services.now();
  const { negotiation, events } = history;
  if (!isReviewPending(negotiation, now)) return undefined;
  const { currency, reputation, items } = negotiation;
  const { ask } = standingOffer(negotiation);
  const { bid, most } = rangeInReview(negotiation);
  const standing = totalOf(items, ask);

  const view = inCurrency(services, currency);
  const basket = await basketInReview(view, negotiation, now);
  // A bid of nothing is refused with the lowest total that would be allowed.
  const atNothing = basket && view.pricing.review(basket, ask, 0, now);
  const lowest = atNothing && ("lowest" in atNothing ? atNothing.lowest : 0);
  const today = basket && view.pricing.review(basket, ask, most, now);
  const approved = today && "notes" in today ? today : { ask, notes: latestNotes(events) };
  const { notes } = approved;
  return {
    ...summaryOf(history, now),
    reputation: (await standingOf(services, negotiation.agent)).reputation ?? reputation,
    ...marginView(marginOf(negotiation, ask, notes, standing), currency),
    bid: {
      total: formatMoney(bid, currency),
      payment_terms: negotiation.review?.paymentTerms,
      within_limits: lowest !== undefined && bid >= lowest,
      ...marginView(marginOf(negotiation, approved.ask, notes, bid), currency),
    },
    lowest_total: optionalMoney(lowest, currency),
    highest_total: formatMoney(most, currency),
  };
}
