import { SECOND } from "../../lib/time.js";
import { ceiling, nextBid } from "../mandate/bidding.js";
import { breaches, totalOf } from "../mandate/compare.js";
import { limitsOf, type Mandate } from "../mandate/mandate.js";
import { Declined, faultOf } from "./errors.js";
import type { Negotiation } from "./negotiation.js";

/** However many counters a store says are left. */
const MAX_ROUNDS = 10;

/** For one small message, which the run can do without. */
export const SHORT_PATIENCE_MS = 5 * SECOND;

export interface HaggleOptions {
  /** Milliseconds that each store has for its opening offer, and again for all of its rounds. */
  readonly patience?: number;
}

/**
 * Gets an offer from every store at once, then bids wherever only the price is in question.
 * The mandate is read anew for each bid, since the person may change it meanwhile.
 */
export async function haggle(
  negotiations: readonly Negotiation[],
  mandate: () => Mandate,
  { patience = 30 * SECOND }: HaggleOptions = {},
): Promise<void> {
  await Promise.all(
    negotiations.map(async (negotiation) => {
      await within(patience, negotiation, () => negotiation.request(mandate()));
      await within(patience, negotiation, () => concede(negotiation, mandate));
      await within(SHORT_PATIENCE_MS, negotiation, () => negotiation.catchUp());
    }),
  );
}

/** No bid can mend a late delivery or the wrong goods. */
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
    await negotiation.counter(quote, bid);
  }
}

/** One store's failure or slowness is written into its negotiation, and stops no other. */
export async function within(
  patience: number,
  negotiation: Negotiation,
  work: () => Promise<unknown>,
): Promise<void> {
  const tooSlow = new Declined("too_slow", "The store takes too long to answer.");
  const timer = setTimeout(() => negotiation.interrupt(tooSlow), patience);
  try {
    await work();
  } catch (error) {
    faultOf(error);
  } finally {
    clearTimeout(timer);
  }
}
