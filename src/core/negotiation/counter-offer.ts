import type { Instant } from "../../lib/time.js";
import type { HandoffKind } from "../../protocol/fields.js";
import { type Minor, parsePaddedMoney, shortestDecimal } from "../../protocol/money.js";
import { invalidMessage } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { CounterOffer } from "../../protocol/requests.js";
import type { Offer } from "../../protocol/responses.js";
import { listPrice } from "../catalog/catalog.js";
import type { Ask, Basket, PriceNote } from "../pricing/types.js";
import { currentBasket, outsidePolicy } from "./basket.js";
import type { Decision } from "./commit.js";
import { inCurrency } from "./currencies.js";
import { dealOf, handoffsFor, standingDeal } from "./deal.js";
import { expiryAfterCounter } from "./expiry.js";
import { type CurrentOffer, contentOf, type OfferOperation, offerOperation } from "./follow-up.js";
import { advance, requireState } from "./lifecycle.js";
import { bidsOf, type Negotiation, type Review, standingOffer, totalOf } from "./negotiation.js";
import { renderOffer } from "./render.js";
import type { Services } from "./services.js";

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
      total: message.total === undefined ? undefined : shortestDecimal(message.total),
    }),
);

async function decide(
  services: Services,
  message: CounterOffer,
  current: CurrentOffer,
): Promise<Result<Decision<Offer>>> {
  const { negotiation, round, caller, now } = current;
  if (message.total === undefined)
    return invalidMessage([{ field: "total", message: "is required" }]);
  const parsed = parsePaddedMoney(message.total, negotiation.currency);
  if ("fault" in parsed) return invalidMessage([{ field: "total", message: parsed.fault }]);
  const bid = parsed.amount;
  const admitted = await services.admission.admit(caller.agent);
  const refusal =
    (current.isFirstTry ? await services.admission.limit(caller.agent) : undefined) ??
    requireState(negotiation, round, now, ["open"]);
  if (refusal) return refusal;

  const standing = standingOffer(negotiation);
  if (bid >= totalOf(negotiation.items, standing.ask)) {
    const same = await renderOffer(services, negotiation, round, now);
    return ok({ status: 200, message: { ...same, in_reply_to: message.id }, negotiation });
  }
  if (standing.countersLeft === 0) {
    return refuse(
      "no_counters_left",
      "No counter-offers are left. The offer is still open: accept or reject it.",
    );
  }

  const countersLeft = standing.countersLeft - 1;
  const buyer = {
    agent: caller.strength === "bound" ? caller.agent : undefined,
    reputation: admitted.reputation,
  };
  const basket = await currentBasket(services, negotiation, buyer, now);
  const mayConcede =
    basket && !admitted.refused && !current.isOverBudget && !outsidePolicy(services.config, basket);
  const concession = mayConcede && concede(services, negotiation, basket, bid, countersLeft, now);
  const { ask, notes, handoffs } = concession || holdPrice(services, negotiation, basket, now);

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
  };
  const isUnmetLastBid = countersLeft === 0 && !isMet(totalOf(negotiation.items, ask), ask, bid);
  const review = isUnmetLastBid && !admitted.refused ? reviewFor(services, current) : undefined;
  const transition = advance(
    negotiation,
    { type: "countered", at: now, notes },
    { offers: [...negotiation.offers, offer], review },
  );
  const answer = await renderOffer(services, transition.after, round + 1, now);
  return ok({ status: 201, message: answer, negotiation: transition.after, transition });
}

/** Whole unit prices can leave a bid that was met a little short of the total. */
function isMet(total: Minor, ask: Ask, bid: Minor): boolean {
  return total <= bid || ask.reasons.includes("bid_rounded");
}

interface CounterTerms {
  readonly ask: Ask;
  readonly handoffs: readonly HandoffKind[];
  readonly notes?: readonly PriceNote[];
}

function concede(
  { pricing, checkouts }: Services,
  negotiation: Negotiation,
  basket: Basket,
  bid: Minor,
  countersLeft: number,
  now: Instant,
): CounterTerms | undefined {
  const round = {
    standing: standingOffer(negotiation).ask,
    bids: [...bidsOf(negotiation), bid],
    countersLeft,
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
  const kept = ask.reasons.filter((code) => code.startsWith("delivery_"));
  const held: Ask = { ...ask, lines, reasons: ["price_held", ...kept] };
  const possible = handoffsFor(checkouts, dealOf(negotiation, held));
  return { ask: held, handoffs: possible.length > 0 ? possible : handoffs };
}

/** Depends on the list total alone. If it depended on the floor, being sent to review would reveal it. */
function reviewFor(
  { config }: Services,
  { negotiation, caller, now }: CurrentOffer,
): Review | undefined {
  const { review } = config.policy;
  if (!review || standingDeal(negotiation).listTotal < review.min_total) return undefined;
  const isBound = caller.strength === "bound";
  return { round: negotiation.offers.length, until: now + review.wait, isBound };
}
