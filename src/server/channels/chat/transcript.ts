import type { History } from "../../../core/negotiation/operations.js";
import { formatMoney } from "../../../protocol/money.js";
import { bidText, FAREWELL, handoffText, offerText } from "./replies.js";

export interface Entry {
  readonly speaker: "merchant" | "shopper";
  readonly message: string;
}

const merchant = (message: string): Entry => ({ speaker: "merchant", message });
const shopper = (message: string): Entry => ({ speaker: "shopper", message });

/** The shopper's words are not kept, so their side is each message as it was read. */
export function transcript({ rounds, handoff }: History): Entry[] {
  const entries = rounds.flatMap(({ bid, offer }) => [
    ...(bid === undefined
      ? []
      : [shopper(bidText(formatMoney(bid, offer.currency), offer.currency))]),
    merchant(offerText(offer)),
  ]);
  const status = rounds.at(-1)?.offer.status;
  if (handoff) entries.push(shopper("I accept."), merchant(handoffText(handoff)));
  if (status === "rejected") entries.push(shopper("No deal."), merchant(FAREWELL));
  if (status === "expired") entries.push(merchant("The offer has expired."));
  return entries;
}
