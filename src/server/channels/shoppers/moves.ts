import { base64url } from "jose";
import type { Caller } from "../../../core/agents/caller.js";
import type { Random } from "../../../core/negotiation/ids.js";
import type { History, Operations } from "../../../core/negotiation/operations.js";
import { hashOf } from "../../../lib/crypto.js";
import { canonicalJson } from "../../../lib/json.js";
import type { Result } from "../../../protocol/problems.js";
import type { Offer } from "../../../protocol/responses.js";

/**
 * Gives a message the id that its content implies, so that sending it again is a replay. `scope`
 * must be a secret of one buyer, such as an offer id: one identity may stand for many buyers.
 */
export function named<T extends object>(
  scope: string,
  operation: string,
  message: T,
): T & { id: string } {
  return { ...message, id: hashOf(canonicalJson([scope, operation, message])) };
}

export function freshId(random: Random): string {
  return base64url.encode(random(18));
}

export function isForBrowsers(kind: string): boolean {
  return kind === "discount_code" || kind === "checkout_link";
}

/** The offer's handoffs that need only a browser, in the store's order. Undefined if it has none. */
export function browserHandoffs({ handoffs }: Offer): string[] | undefined {
  const usable = handoffs.filter(isForBrowsers);
  return usable.length > 0 ? usable : undefined;
}

/** For a request that only reads. `history` alone would leave a single-use signature unspent. */
export async function readHistory(
  operations: Operations,
  caller: Caller,
  offerId: string,
): Promise<Result<History>> {
  const read = await operations.getOffer(caller, offerId);
  return read.ok ? operations.history(caller, offerId) : read;
}

/** The OfferRequest that a form's fields or a query describe. The operation checks the values. */
export function offerRequestFrom(fields: URLSearchParams, sku: string): object {
  const field = (name: string): string | undefined => fields.get(name)?.trim() || undefined;
  const quantity = field("quantity") ?? "1";
  const latest = field("needed_by");
  return {
    items: [{ sku, quantity: /^\d+$/.test(quantity) ? Number(quantity) : quantity }],
    buyer_type: field("buyer_type"),
    market: field("market"),
    language: field("language"),
    delivery_window: latest && { latest },
  };
}

/** A URL from a catalog or a platform may be shown as a link only if it is a web address. */
export function webUrl(url: string | undefined): string | undefined {
  return url && /^https?:\/\//i.test(url) ? url : undefined;
}
