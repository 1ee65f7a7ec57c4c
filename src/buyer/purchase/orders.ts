// An accepted offer, and what its store last said of it.
import { HOUR, type Instant } from "../../lib/time.js";
import type { Handoff } from "../../protocol/responses.js";
import { isWithdrawn } from "../client/verify.js";
import type { Quote } from "../mandate/compare.js";
import { askStore, type PurchaseContext, SHORT_TIME_LIMIT_MS } from "./negotiation.js";

/** `unknown` is an order past its time to pay, whose end the store has not given. */
export type OrderStatus = "accepted" | "redeemed" | "expired" | "withdrawn" | "unknown";

export interface Order {
  readonly quote: Quote;
  readonly handoff: Handoff;
  /** The store's name for itself. */
  readonly name?: string;
  ended?: "redeemed" | "expired" | "withdrawn";
  /** Why the store could not be asked, the last time that was tried. */
  readFault?: string;
}

export function orderStatus({ handoff, ended }: Order, now?: Instant): OrderStatus {
  if (ended) return ended;
  return now !== undefined && now >= Date.parse(handoff.expires_at) ? "unknown" : "accepted";
}

/** A checkout that began in time may finish late, so even a lapsed order may yet be paid. */
export function mayChange({ handoff, ended }: Order, now: Instant): boolean {
  return !ended || (ended !== "redeemed" && now < Date.parse(handoff.expires_at) + HOUR);
}

/** Asks the store, which alone knows whether an accepted offer has been paid. */
export async function readOrder(order: Order, context: PurchaseContext): Promise<void> {
  if (order.ended === "redeemed") return;
  const read = await askStore(order.quote.store, context, SHORT_TIME_LIMIT_MS, (client) =>
    client.getOffer(order.handoff.offer_id),
  );
  if ("failure" in read) {
    order.readFault = read.failure.message;
    return;
  }
  const { status } = read.answer;
  const lapse = isWithdrawn(read.answer) ? "withdrawn" : "expired";
  order.ended = status === "redeemed" ? "redeemed" : status === "expired" ? lapse : undefined;
  order.readFault = undefined;
}
