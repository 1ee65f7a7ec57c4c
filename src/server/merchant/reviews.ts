import { z } from "zod";
import { basketInReview } from "../../core/negotiation/basket.js";
import { inCurrency } from "../../core/negotiation/currencies.js";
import { dealOf } from "../../core/negotiation/deal.js";
import { parseOfferId } from "../../core/negotiation/ids.js";
import { isReviewPending } from "../../core/negotiation/lifecycle.js";
import { type Item, standingOffer, totalOf } from "../../core/negotiation/negotiation.js";
import { renderLine } from "../../core/negotiation/render.js";
import { createReviews, rangeInReview } from "../../core/negotiation/reviews.js";
import type { Quote } from "../../core/pricing/types.js";
import { latestNotes, marginOf } from "../../core/reporting/margin.js";
import type { History } from "../../core/reporting/reports.js";
import { MoneyInput } from "../../protocol/fields.js";
import { formatMoney, type Minor, parseMoney } from "../../protocol/money.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { Line } from "../../protocol/responses.js";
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
const ReviewQuery = z.strictObject({ total: MoneyInput.optional() });
const Approval = ReviewQuery.extend({ expected_total: MoneyInput.optional() });

/** The offer that an approval would make. Whole unit prices cannot reach every total. */
export interface ApprovalView extends MarginView {
  readonly total: string;
  readonly lines: readonly Line[];
}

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
  readonly agent_blocked: boolean;
  /** The basket at today's list prices, where the catalog still has it. */
  readonly today?: { readonly list_total: string; readonly lines: readonly Line[] };
  /** What approving the bid binds the store to. */
  readonly approval?: ApprovalView;
  /** For a `total` that was named: the same, and if that falls short, the next that can be reached. */
  readonly named?: readonly ApprovalView[];
}

export interface ReviewList {
  readonly reviews: readonly PendingReview[];
  readonly next_cursor?: string;
}

/**
 * @route GET /agent-offers/merchant/reviews
 * Lists the `reviews` that wait for you. Each is a negotiation with the agent's score today, the
 * `lowest_total` and `highest_total` that you may name, `agent_blocked`,
 * `bid: {total, payment_terms, net, cost, margin, within_limits}`, the basket's prices `today`, and
 * the `approval` that the bid would get.
 */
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

/**
 * @route GET /agent-offers/merchant/reviews/:id
 * Gives one review. With `total`, `named` has the offer that it would make, and the next one up if
 * that falls short.
 */
export async function showReview(
  services: MerchantServices,
  id: string,
  input: unknown,
): Promise<Result<PendingReview>> {
  const query = parseInput(ReviewQuery, input);
  if (!query.ok) return query;
  const history = await findHistory(services, id);
  if (!history.ok) return history;
  const amounts = amountsIn(query.value, history.value);
  if (!amounts.ok) return amounts;
  const review = await pendingReviewOf(services, history.value, amounts.value.total);
  return review ? ok(review) : refuse("review_closed", "No bid of that negotiation is waiting.");
}

function amountsIn<Field extends string>(
  given: Partial<Record<Field, string | number>>,
  { negotiation }: History,
): Result<Partial<Record<Field, Minor>>> {
  const amounts: Partial<Record<string, Minor>> = {};
  for (const [field, text] of Object.entries<string | number | undefined>(given)) {
    const read = text === undefined ? undefined : parseMoney(text, negotiation.currency);
    if (read && "fault" in read) return invalidMessage([{ field, message: read.fault }]);
    amounts[field] = read?.amount;
  }
  return ok(amounts);
}

/**
 * @route POST /agent-offers/merchant/reviews/:id/approve
 * Makes an offer at `total`, or else at the bid, and answers with the negotiation. `expected_total`
 * refuses any other result, and makes the call safe to repeat. 422 `price_refused` says which limit
 * was passed. An agent that waits for time to pay can still bid, so approve by its `offer_id`,
 * which then gets 409 `review_closed`.
 */
export async function approveReview(
  services: MerchantServices,
  id: string,
  input: unknown,
): Promise<Result<NegotiationDetail>> {
  const approval = parseInput(Approval, input);
  if (!approval.ok) return approval;
  const history = await findHistory(services, id);
  if (!history.ok) return history;
  const amounts = amountsIn(approval.value, history.value);
  if (!amounts.ok) return amounts;
  const { total, expected_total: expected } = amounts.value;
  const { id: negotiationId, currency } = history.value.negotiation;
  const round = parseOfferId(id)?.number;
  const decided = await createReviews(services).approve(negotiationId, total, round, expected);
  const after = await showNegotiation(services, id);
  const isRepeat =
    after.ok &&
    after.value.review?.status === "approved" &&
    after.value.total === optionalMoney(expected, currency);
  return decided.ok || isRepeat ? after : decided;
}

/**
 * @route POST /agent-offers/merchant/reviews/:id/decline
 * Declines the bid, and answers with the negotiation, or 409 `review_closed` if nothing waits.
 */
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
  named?: Minor,
): Promise<PendingReview | undefined> {
  const now = services.now();
  const { negotiation, events } = history;
  if (!isReviewPending(negotiation, now)) return undefined;
  const { currency, reputation, items } = negotiation;
  const { ask } = standingOffer(negotiation);
  const { bid, most } = rangeInReview(negotiation);
  const view = inCurrency(services, currency);
  const basket = await basketInReview(view, negotiation, now);

  function quoteAt(total: Minor): Quote | undefined {
    const quote = basket && view.pricing.review(basket, ask, total, now);
    return quote && "ask" in quote && total >= bid && total <= most ? quote : undefined;
  }

  function approvalOf({ ask, notes }: Quote): ApprovalView {
    const { total, lines } = dealOf(negotiation, ask);
    return {
      total: formatMoney(total, currency),
      lines: lines.map((line) => renderLine(line, currency)),
      ...marginView(marginOf(negotiation, ask, notes, total), currency),
    };
  }

  // A bid of nothing is refused with the lowest total that would be allowed.
  const atNothing = basket && view.pricing.review(basket, ask, 0, now);
  const lowest = atNothing && ("lowest" in atNothing ? atNothing.lowest : 0);
  const [atBid, atMost] = [quoteAt(bid), quoteAt(most)];
  const { ask: approved, notes } = atMost ?? { ask, notes: latestNotes(events) };
  const today = atMost && dealOf(negotiation, atMost.ask);
  const agent = await standingOf(services, negotiation.agent);
  return {
    ...summaryOf(history, now),
    reputation: agent.reputation ?? reputation,
    agent_blocked: agent.blocked,
    ...marginView(marginOf(negotiation, ask, notes, totalOf(items, ask)), currency),
    bid: {
      total: formatMoney(bid, currency),
      payment_terms: negotiation.review?.paymentTerms,
      within_limits: lowest !== undefined && bid >= lowest,
      ...marginView(marginOf(negotiation, approved, notes, bid), currency),
    },
    lowest_total: optionalMoney(lowest, currency),
    highest_total: formatMoney(today?.total ?? most, currency),
    today: today && {
      list_total: formatMoney(today.listTotal, currency),
      lines: today.lines.map((line) => renderLine(line, currency)),
    },
    approval: atBid && approvalOf(atBid),
    named:
      named === undefined ? undefined : quotesAround(named, most, quoteAt, items).map(approvalOf),
  };
}

/** The quote for a total, and if its unit prices fall short, the cheapest that do not. */
function quotesAround(
  wanted: Minor,
  most: Minor,
  quoteAt: (total: Minor) => Quote | undefined,
  items: readonly Item[],
): Quote[] {
  const isEnough = (quote?: Quote): quote is Quote =>
    quote !== undefined && totalOf(items, quote.ask) >= wanted;
  const nearest = quoteAt(wanted);
  if (!nearest) return [];
  if (totalOf(items, nearest.ask) >= wanted) return [nearest];
  let [short, enough] = [wanted, most];
  while (enough - short > 1) {
    const middle = Math.floor((short + enough) / 2);
    if (isEnough(quoteAt(middle))) enough = middle;
    else short = middle;
  }
  const above = quoteAt(enough);
  return isEnough(above) ? [nearest, above] : [nearest];
}
