import type { Instant } from "../../lib/time.js";
import type { HandoffKind } from "../../protocol/fields.js";
import { type Minor, parsePaddedMoney, shortestDecimal } from "../../protocol/money.js";
import { invalidMessage } from "../../protocol/parse.js";
import {
  type DeclinedTerm,
  ok,
  type Result,
  reason,
  refuse,
  termDeclined,
} from "../../protocol/problems.js";
import { CounterOffer } from "../../protocol/requests.js";
import type { Offer } from "../../protocol/responses.js";
import { listPrice } from "../catalog/catalog.js";
import { deliveryReasons } from "../pricing/delivery.js";
import { withDeclined } from "../pricing/extras.js";
import type { Ask, Basket, Quote, TermChanges } from "../pricing/types.js";
import { currentBasket, itemsOf, linesOfItems, outsidePolicy, requireSupply } from "./basket.js";
import type { Decision } from "./commit.js";
import { inCurrency } from "./currencies.js";
import { dealOf, handoffsFor, standingDeal } from "./deal.js";
import { expiryAfterCounter } from "./expiry.js";
import { type CurrentOffer, contentOf, type OfferOperation, offerOperation } from "./follow-up.js";
import { advance, requireState } from "./lifecycle.js";
import {
  bidsOf,
  lastRound,
  type Negotiation,
  type Review,
  standingOffer,
  totalOf,
} from "./negotiation.js";
import { renderOffer } from "./render.js";
import { newReview } from "./reviews.js";
import type { Services } from "./services.js";
import {
  askedAfter,
  changedTerms,
  changesIn,
  namesExtras,
  termsNotOnOffer,
} from "./term-changes.js";

export const counterOffer: OfferOperation<Offer> = offerOperation(
  "counter_offer",
  CounterOffer,
  (services, message, commit) =>
    commit((current) =>
      decide(inCurrency(services, current.negotiation.currency), message, current),
    ),
  (message) =>
    contentOf({
      ...message,
      // Naming the offer's currency adds nothing to the message.
      currency: undefined,
      total: message.total === undefined ? undefined : shortestDecimal(message.total),
    }),
);

async function decide(
  services: Services,
  message: CounterOffer,
  current: CurrentOffer,
): Promise<Result<Decision<Offer>>> {
  const { negotiation, round, caller, now } = current;
  const parsed = bidIn(message, negotiation.currency);
  if (!parsed.ok) return parsed;
  const bid = parsed.value;
  const admitted = await services.admission.admit(caller.agent);
  const refusal =
    (current.isFirstTry ? await services.admission.limit(caller.agent) : undefined) ??
    requireState(negotiation, round, now, ["open"]);
  if (refusal) return refusal;

  const lines = message.items && (await linesOfItems(services, message.items, now));
  if (lines && !lines.ok) return lines;
  const changes = changesIn(message, lines?.value, negotiation);
  const standing = standingOffer(negotiation);
  if (!changes && (bid ?? Infinity) >= totalOf(negotiation.items, standing.ask))
    return standingAnswer(services, message, current);
  if (standing.countersLeft === 0) {
    return refuse(
      "no_counters_left",
      "No counter-offers are left. The offer is still open: accept or reject it.",
    );
  }
  const newLines = changes?.items ? lines?.value : undefined;
  // An agent that gets list prices may not count the stock, here as in a request.
  const unavailable = newLines && !admitted.refused && requireSupply(newLines);
  if (unavailable) return unavailable;

  const wanted = withTermsAsked(negotiation, message, changes);
  const buyer = {
    agent: caller.strength === "bound" ? caller.agent : undefined,
    reputation: admitted.reputation,
  };
  const basket = await currentBasket(services, wanted, buyer, now, newLines);
  const items = basket && newLines ? itemsOf(basket.lines) : negotiation.items;
  const next = { ...wanted, items };
  const mayConcede =
    basket && !admitted.refused && !current.isOverBudget && !outsidePolicy(services.config, basket);
  const concession = mayConcede && concede(services, next, basket, { bid, changes }, now);
  if (changes) {
    const declined = concession
      ? termsNotOnOffer(message, concession.ask)
      : changedTerms(message, changes, standing.ask);
    if (declined.length > 0) return standingAnswer(services, message, current, declined);
  }
  const terms = concession || holdPrice(services, next, basket, now);

  const { ask, notes, handoffs, isAfresh } = terms;
  const countersLeft = standing.countersLeft - 1;
  const reasons = countersLeft === 0 ? [...ask.reasons, "last_round" as const] : ask.reasons;
  const offer = {
    ...standing,
    ask: { ...ask, reasons },
    bid,
    inReplyTo: message.id,
    issuedAt: now,
    policyVersion: services.config.policyVersion,
    expiresAt:
      basket && notes
        ? expiryAfterCounter(services.config, negotiation, basket, { ask, notes }, now)
        : standing.expiresAt,
    countersLeft,
    handoffs,
    isAfresh,
  };
  const earlier = newLines
    ? negotiation.offers.with(round, { ...standing, items: negotiation.items })
    : negotiation.offers;
  const { deliveryWindow, asked } = next;
  const after = { items, deliveryWindow, asked, offers: [...earlier, offer] };
  const review = admitted.refused
    ? undefined
    : reviewAfter(services, current, { ...next, ...after }, terms);
  const transition = advance(
    negotiation,
    { type: "countered", at: now, notes },
    { ...after, review, firstReviewed: negotiation.firstReviewed ?? negotiation.review?.round },
  );
  const answer = await renderOffer(services, transition.after, round + 1, now);
  return ok({ status: 201, message: answer, negotiation: transition.after, transition });
}

function bidIn(message: CounterOffer, currency: string): Result<Minor | undefined> {
  if (message.currency && message.currency !== currency) {
    return refuse(
      "unsupported_currency",
      `This negotiation is in ${currency}. Bid in that, or request a new offer in another currency.`,
    );
  }
  if (message.total === undefined) {
    if (message.items || message.delivery_window || namesExtras(message)) return ok(undefined);
    return invalidMessage([{ field: "total", message: "is required, unless a term is named" }]);
  }
  const parsed = parsePaddedMoney(message.total, currency);
  return "fault" in parsed
    ? invalidMessage([{ field: "total", message: parsed.fault }])
    : ok(parsed.amount);
}

/** Spends no round. With `declined`, the bid was for terms that cannot be had, and so is not weighed. */
async function standingAnswer(
  services: Services,
  { id }: CounterOffer,
  { negotiation, round, now }: CurrentOffer,
  declined?: readonly DeclinedTerm[],
): Promise<Result<Decision<Offer>>> {
  const same = await renderOffer(services, negotiation, round, now);
  const reasons = declined
    ? [reason("offer_unchanged"), ...declined.map(termDeclined)]
    : same.reasons;
  return ok({ status: 200, message: { ...same, in_reply_to: id, reasons }, negotiation });
}

function withTermsAsked(
  negotiation: Negotiation,
  message: CounterOffer,
  changes: TermChanges | undefined,
): Negotiation {
  const asked = askedAfter(message, negotiation.asked);
  if (!changes?.delivery_window) return { ...negotiation, asked };
  const deliveryWindow = message.delivery_window;
  return { ...negotiation, deliveryWindow, asked: { ...asked, hasMovedWindow: true } };
}

interface CounterTerms extends Partial<Quote> {
  readonly ask: Ask;
  readonly handoffs: readonly HandoffKind[];
}

/** `negotiation` has the new terms, and not yet the new round. */
function concede(
  { pricing, checkouts }: Services,
  negotiation: Negotiation,
  basket: Basket,
  { bid, changes }: { readonly bid?: Minor; readonly changes?: TermChanges },
  now: Instant,
): CounterTerms | undefined {
  const { ask, countersLeft } = standingOffer(negotiation);
  const round = {
    standing: ask,
    bids: bid === undefined ? [] : [...bidsOf(negotiation), bid],
    number: negotiation.offers.length,
    countersLeft: countersLeft - 1,
    changes,
  };
  const quote = pricing.counter(basket, round, now);
  const handoffs = handoffsFor(checkouts, dealOf(negotiation, quote.ask));
  return handoffs.length > 0 ? { ...quote, handoffs } : undefined;
}

/** The standing ask again, except that no line stays above a list price that has fallen since. */
function holdPrice(
  { checkouts }: Services,
  negotiation: Negotiation,
  basket: Basket | undefined,
  now: Instant,
): CounterTerms {
  const { ask, handoffs } = standingOffer(negotiation);
  const lines = ask.lines.map(({ listUnitPrice, unitPrice }, index) => {
    const product = basket?.lines[index]?.product;
    const list = Math.min(listUnitPrice, product ? listPrice(product, now) : listUnitPrice);
    return { listUnitPrice: list, unitPrice: Math.min(unitPrice, list) };
  });
  const reasons = ["price_held" as const, ...deliveryReasons(ask)];
  const held = withDeclined({ ...ask, lines, reasons }, negotiation.asked);
  const possible = handoffsFor(checkouts, dealOf(negotiation, held));
  const { asked, review } = negotiation;
  const creditToReview = asked?.paymentTerms && review?.paymentTerms;
  return { ask: held, handoffs: possible.length > 0 ? possible : handoffs, creditToReview };
}

/** Depends on the list total alone. If it depended on the floor, being sent to review would reveal it. */
function reviewAfter(
  { config }: Services,
  { negotiation: before, caller, now }: CurrentOffer,
  after: Negotiation,
  { creditToReview }: CounterTerms,
): Review | undefined {
  const { review: earlier } = before;
  const { ask, bid = Infinity, countersLeft } = standingOffer(after);
  const { total, listTotal } = standingDeal(after);
  // The merchant is not asked again for time to pay that they have declined.
  const paymentTerms = earlier?.decision ? undefined : creditToReview;
  // Whole unit prices can leave a bid that was met a little short of the total.
  const isUnmetLastBid = countersLeft === 0 && total > bid && !ask.reasons.includes("bid_rounded");
  const isLarge = listTotal >= (config.policy.review?.min_total ?? Infinity);
  if (!paymentTerms && !(isUnmetLastBid && isLarge)) return earlier?.decision && earlier;
  return newReview(config, caller, lastRound(after), now, paymentTerms);
}
