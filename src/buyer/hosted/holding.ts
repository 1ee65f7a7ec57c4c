// Keeps the record of holds in step with what is said to stores.
import type { Offer } from "../../protocol/responses.js";
import type { StoreClient } from "../client/connect.js";
import { ProblemError } from "../client/errors.js";
import { describeFailure, NEVER_ACCEPTED } from "../purchase/errors.js";
import type { Purchase } from "../purchase/purchase.js";
import { type Dealing, type Hold, type Holds, unitsIn } from "./holds.js";

/** The unpaid orders that are read again before an Accept is refused. */
const MAX_READS = 3;
const REVISIT_MS = 15_000;

/** A client that takes no offer, and sends no Accept, beyond what its visitor may hold. */
export function withinHolds(
  client: StoreClient,
  holds: Holds,
  dealing: () => Dealing,
): StoreClient {
  const held = (offerId: string): Hold | undefined => holds.find(dealing(), offerId);

  function followed(offerId: string, offer: Offer): Offer {
    const hold = held(offerId);
    if (hold) holds.follow(hold, offer);
    return offer;
  }

  async function admitAccept(offer: Offer): Promise<Hold> {
    const repeated = held(offer.offer_id);
    if (repeated?.accepted_at) return repeated;
    for (const hold of holds.blockingAccept(dealing()).slice(0, MAX_READS)) {
      // A store forgets old offers, which then stay unpaid.
      const read = await client.getOffer(hold.offer_id).catch((error: unknown) => {
        if (!(error instanceof ProblemError)) throw error;
      });
      if (read) holds.follow(hold, read);
    }
    return holds.accept(dealing(), offer);
  }

  return {
    ...client,
    getOffer: async (offerId) => followed(offerId, await client.getOffer(offerId)),
    waitForReview: async (offer, options) =>
      followed(offer.offer_id, await client.waitForReview(offer, options)),
    async requestOffer(request) {
      const hold = holds.reserve(dealing(), unitsIn(request.items));
      const answer = await client.requestOffer(request).catch((error: unknown) => {
        holds.release(hold);
        throw error;
      });
      if (answer.type === "Offer") holds.follow(hold, answer);
      else holds.release(hold);
      return answer;
    },
    async counter(offer, bid, options) {
      const units = unitsIn((typeof bid === "object" && bid.items) || offer.lines);
      const old = held(offer.offer_id);
      const hold = old && units <= old.units ? old : holds.reserve(dealing(), units, old);
      const next = await client.counter(offer, bid, options).catch((error: unknown) => {
        if (!old) holds.release(hold);
        else if (error instanceof ProblemError) holds.restore(old);
        throw error;
      });
      holds.follow(hold, next);
      return next;
    },
    async reject(offer, reason) {
      const closed = await client.reject(offer, reason);
      const hold = held(offer.offer_id);
      if (hold) holds.release(hold);
      return closed;
    },
    async accept(offer, options) {
      const old = held(offer.offer_id);
      const hold = await admitAccept(offer);
      const handoff = await client.accept(offer, options).catch((error: unknown) => {
        if (!NEVER_ACCEPTED.test(describeFailure(error).code)) throw error;
        if (old && !old.accepted_at) holds.restore(old);
        else holds.release(hold);
        throw error;
      });
      holds.payBy(hold, handoff.expires_at);
      return handoff;
    },
  };
}

/**
 * Reads a hold of an idle visitor, which shows whether an order was paid, and rejects an offer that
 * is still open. One that the merchant has been asked about is left, since that answer may take a day.
 */
export async function revisit(purchase: Purchase, hold: Hold): Promise<void> {
  const client = await purchase.context.connect(hold.store, AbortSignal.timeout(REVISIT_MS));
  const known = await client.getOffer(hold.offer_id);
  const newest = known.current_offer_id || known.offer_id;
  const offer = newest === known.offer_id ? known : await client.getOffer(newest);
  if (offer.status !== "open" || isWithMerchant(offer, purchase, hold)) return;
  const negotiation = purchase.negotiations.get(hold.store);
  if (negotiation?.isLive && negotiation.offer?.offer_id === offer.offer_id) {
    await negotiation.reject(negotiation.quote());
  } else await client.reject(offer);
}

function isWithMerchant({ review }: Offer, purchase: Purchase, { store }: Hold): boolean {
  return review !== undefined || purchase.negotiations.get(store)?.isUnderReview === true;
}
