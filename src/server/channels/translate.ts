// The form and the chat get no JSON from their clients, so they write the protocol's messages for them.
import { base64url } from "jose";
import type { Caller } from "../../core/agents/caller.js";
import type { Random } from "../../core/negotiation/ids.js";
import type { OfferHistory, Operations } from "../../core/negotiation/operations.js";
import { hashOf } from "../../lib/crypto.js";
import { canonicalJson } from "../../lib/json.js";
import type { Refusal, Result } from "../../protocol/problems.js";
import { paymentTermsToAsk } from "../../protocol/requests.js";
import { type HeaderSet, problemResponse } from "../../protocol/respond.js";
import type { Offer } from "../../protocol/responses.js";

/** Stands for the empty list, which a field cannot hold. */
const NO_PERKS = "none";

/** A quantity that is not digits is passed on as it is, for the operation to refuse. */
export function quantityFrom(text: string): number | string {
  return /^\d+$/.test(text) ? Number(text) : text;
}

/** The OfferRequest that a form's fields or a query string describe. The operation checks the values. */
export function offerRequestFrom(fields: URLSearchParams, sku: string): object {
  const field = (name: string): string | undefined => fields.get(name)?.trim() || undefined;
  const quantity = field("quantity") ?? "1";
  const latest = field("needed_by");
  return {
    items: [{ sku, quantity: quantityFrom(quantity) }],
    buyer_type: field("buyer_type"),
    currency: field("currency"),
    market: field("market"),
    language: field("language"),
    delivery_window: latest && { latest },
    perks: field("perks")
      ?.split(",")
      .map((code) => code.trim())
      .filter((code) => code !== NO_PERKS),
    payment_terms: paymentTermsToAsk(field("buyer_type"), field("payment_terms")),
    reference: field("reference"),
  };
}

/**
 * Gives a message an id that is a hash of its content, so that sending it again is a replay. `scope`
 * must be known to one buyer only, as an offer id is, because one agent may act for many buyers.
 */
export function withContentId(scope: string, operation: string, message: object): { id: string } {
  return { ...message, id: hashOf(canonicalJson([scope, operation, message])) };
}

/** The replies to one offer. Making the same one twice is a replay, so it spends no second round. */
export function offerActions(operations: Operations, caller: Caller, id: string) {
  return {
    counter: (total?: string, terms?: object) =>
      operations.counterOffer(caller, id, withContentId(id, "counter", { total, ...terms })),
    accept: (handoffs?: string[]) =>
      operations.accept(caller, id, withContentId(id, "accept", { handoffs })),
    reject: () => operations.reject(caller, id, withContentId(id, "reject", {})),
  };
}

export function randomId(random: Random): string {
  return base64url.encode(random(18));
}

export function isBrowserHandoff(kind: string): boolean {
  return kind === "discount_code" || kind === "checkout_link";
}

/** The offer's handoffs that need only a browser, in the store's order. Undefined if it has none. */
export function browserHandoffs({ handoffs }: Offer): string[] | undefined {
  const usable = handoffs.filter(isBrowserHandoff);
  return usable.length > 0 ? usable : undefined;
}

/**
 * The history, for a request that only reads. It gets the offer first, because that records a
 * single-use signature as used and `history` does not.
 */
export async function readHistory(
  operations: Operations,
  caller: Caller,
  offerId: string,
): Promise<Result<OfferHistory>> {
  const read = await operations.getOffer(caller, offerId);
  return read.ok ? operations.history(caller, offerId) : read;
}

/** A refusal with a body in the channel's own format, and the JSON routes' status and headers. */
export function refusalResponse(refusal: Refusal, body: string, headers: HeaderSet): Response {
  return new Response(body, problemResponse(refusal, headers));
}
