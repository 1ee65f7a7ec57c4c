import { SECOND } from "../../lib/time.js";
import { ceiling, nextBid } from "../mandate/bidding.js";
import { breaches, totalOf } from "../mandate/compare.js";
import { limitsOf, type Mandate } from "../mandate/mandate.js";
import { type Negotiation, SHORT_TIME_LIMIT_MS } from "./negotiation.js";

/** Bidding stops here even if the store says that counter-offers are left. */
const MAX_ROUNDS = 10;

export interface HaggleOptions {
  /** Milliseconds that each store has for its opening offer, and again for all of its rounds. */
  readonly timeLimit?: number;
}

/**
 * Gets an offer from every store at once, then bids wherever only the price is in question.
 * The mandate is read anew for each bid, since the person may change it meanwhile.
 */
export async function haggle(
  negotiations: readonly Negotiation[],
  mandate: () => Mandate,
  { timeLimit = 30 * SECOND }: HaggleOptions = {},
): Promise<void> {
  await Promise.all(
    negotiations.map(async (negotiation) => {
      await negotiation.tryWithin(timeLimit, () => negotiation.request(mandate()));
      await negotiation.tryWithin(timeLimit, () => concede(negotiation, mandate));
      // If the answer to a bid was lost, the store may have replaced the offer.
      if (negotiation.fault) {
        await negotiation.tryWithin(SHORT_TIME_LIMIT_MS, () => negotiation.refresh());
      }
    }),
  );
}

/** True if at most the price breaks the mandate. No bid can fix a late delivery or wrong goods. */
export function isNegotiable(negotiation: Negotiation, mandate: Mandate): boolean {
  if (negotiation.status !== "open") return false;
  return breaches(negotiation.quote(), mandate).every(({ kind }) => kind === "price");
}

async function concede(negotiation: Negotiation, mandate: () => Mandate): Promise<void> {
  for (let round = 0; round < MAX_ROUNDS && isNegotiable(negotiation, mandate()); round++) {
    const limits = limitsOf(mandate());
    const quote = negotiation.quote();
    const { offer } = quote;
    const { lastBid } = negotiation;
    const ask = totalOf(offer);
    const met = lastBid !== undefined && ask <= lastBid;
    if (met || offer.counters_left === 0 || offer.reasons.some(({ code }) => code === "bid_met")) {
      return;
    }
    const bid = nextBid(ask, ceiling(offer, limits), limits, lastBid);
    if (bid <= 0 || bid >= ask || bid < (lastBid ?? 0)) return;
    const terms = offer.counters_left === 1 ? await lastTerms(negotiation, mandate()) : undefined;
    await negotiation.counter(quote, bid, terms);
  }
}

/**
 * A merchant's approval lasts days, and its dates move out to match unless a deadline was named. So
 * the last bid names it, when no round is left in which it could weaken the buyer's hand.
 */
async function lastTerms(
  negotiation: Negotiation,
  { deliver_by }: Mandate,
): Promise<{ delivery_window: { latest: string } } | undefined> {
  const { features } = (await negotiation.client()).discovery;
  const mayBeReviewed = features.includes("review") && features.includes("terms");
  return deliver_by && mayBeReviewed ? { delivery_window: { latest: deliver_by } } : undefined;
}
