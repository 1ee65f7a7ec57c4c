// Asks a store for an offer on the mandate's terms.

import { DAY } from "../../lib/time.js";
import { paymentTermsToAsk } from "../../protocol/requests.js";
import type { ListPrices, Offer } from "../../protocol/responses.js";
import type { StoreClient } from "../client/connect.js";
import type { Mandate } from "../mandate/mandate.js";

/**
 * A deadline weakens a buyer's hand, so it is kept back. But an offer that lasts days has dates for
 * an order on its last day. If only that makes it late, the store is asked again, with the deadline.
 */
export async function requestUnder(
  mandate: Mandate | undefined,
  client: StoreClient,
  goods: Parameters<StoreClient["requestOffer"]>[0],
): Promise<Offer | ListPrices> {
  const { perks, reference, deliver_by } = mandate ?? {};
  const payment_terms = paymentTermsToAsk(goods.buyer_type, mandate?.payment_terms);
  const request = { perks, payment_terms, reference, ...goods };
  const answer = await client.requestOffer(request);
  if (answer.type !== "Offer" || !deliver_by || !isLateOnlyIfLeft(answer, deliver_by))
    return answer;
  await client.reject(answer);
  const delivery_window = { latest: deliver_by, ...goods.delivery_window };
  return client.requestOffer({ ...request, delivery_window });
}

function isLateOnlyIfLeft(
  { terms: { delivery }, issued_at, expires_at }: Offer,
  deadline: string,
): boolean {
  const lastsDays = Date.parse(expires_at) - Date.parse(issued_at) > DAY;
  return lastsDays && !!delivery && delivery.earliest <= deadline && deadline < delivery.latest;
}
