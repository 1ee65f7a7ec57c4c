import type { Offer } from "../../protocol/responses.js";
import { checkSuccessor } from "./checks.js";

/** The offer as it stands now, or the one that replaced it. A store can sign other goods under either id. */
export async function reread(
  offer: Offer,
  getOffer: (offerId: string) => Promise<Offer>,
): Promise<Offer> {
  const read = await getOffer(offer.offer_id);
  const newest = read.current_offer_id || read.offer_id;
  const standing = newest === read.offer_id ? read : await getOffer(newest);
  checkSuccessor(standing, offer);
  return standing;
}
