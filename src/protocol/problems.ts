import { z } from "zod";
import type { Reason, TermName } from "./responses.js";

/** Every way in which an agent's message can be refused: its HTTP status and fixed title. */
const AGENT_PROBLEMS = {
  /** `errors` names each field that is wrong. */
  invalid_message: [400, "The message is not valid"],
  unsupported_version: [400, "The protocol version is not supported"],
  /** One cannot be parsed, is over 8,192 characters, or lists more than 32 components. */
  signature_malformed: [400, "The signature headers cannot be read"],
  signature_required: [403, "A strong signature is required"],
  /**
   * It may be expired, cover too little, or not match the body, the URL or the key. Or the key
   * directory is at a forbidden URL, redirects, is missing, or lacks the key.
   */
  signature_invalid: [403, "The signature does not verify"],
  offer_not_found: [404, "There is no such offer"],
  offer_closed: [409, "The offer is no longer open"],
  no_counters_left: [409, "No counter-offers are left"],
  in_progress: [409, "Another request on this offer is in progress"],
  offer_expired: [410, "The offer has expired"],
  too_large: [413, "The message is too large"],
  message_id_reused: [422, "The message id belongs to another message"],
  unknown_item: [422, "The store does not sell this item"],
  ambiguous_item: [422, "Several products have this GTIN"],
  /** At checkout, other orders hold or have bought the stock. */
  item_unavailable: [422, "The item is not available"],
  unsupported_currency: [422, "The currency is not supported"],
  unsupported_handoff: [422, "The handoff is not supported"],
  unsupported_feature: [422, "The feature is not supported"],
  rate_limited: [429, "Too many requests"],
  signature_reused: [429, "The signature has been used already"],
  /**
   * The key directory cannot be reached, or has to wait its turn. Try again after `Retry-After`.
   */
  identity_unavailable: [503, "The agent's keys cannot be fetched"],
  checkout_unavailable: [503, "The checkout is unavailable"],
  unavailable: [503, "The gateway is unavailable"],
  not_found: [404, "There is nothing at this address"],
  method_not_allowed: [405, "The method is not allowed"],
} as const;

/** The further refusals of the merchant API. */
const MERCHANT_PROBLEMS = {
  unauthorized: [401, "The merchant token is required"],
  redemption_not_found: [404, "There is no such redemption"],
  /** Or this order has an offer's code already. */
  code_used: [409, "The code is held or used by another order"],
  redemption_closed: [409, "The redemption can no longer change"],
  review_closed: [409, "No review is waiting"],
  change_closed: [409, "The change has been settled"],
  change_blocked: [409, "Another change comes first"],
  version_conflict: [409, "The policy has a newer version"],
  import_conflict: [409, "Another import has taken over"],
  /** No offer has it. */
  code_invalid: [422, "The code is not valid"],
  /**
   * It lacks a line or a quantity, is in another currency, or has a price that has risen too far.
   * Take the code off, and tell the buyer.
   */
  cart_mismatch: [422, "The cart does not match the offer"],
  price_refused: [422, "The price is outside the limits"],
} as const;

export const PROBLEMS = { ...AGENT_PROBLEMS, ...MERCHANT_PROBLEMS };

export type ProblemCode = keyof typeof PROBLEMS;

/** RFC 9457 problem details. */
export const Problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string().describe("Stable. Switch on this, never on `detail`."),
  detail: z.string().describe("What went wrong, and what to do next."),
  errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
  offer_status: z.string().optional(),
  current_offer_id: z.string().optional(),
  retry_after: z.int().optional().describe("Seconds, as in the Retry-After header."),
});
/**
 * Why a request was refused, as RFC 9457 problem details. Switch on `code`, which is stable.
 *
 * @example
 * ```ts
 * import type { Problem } from "agent-offers";
 *
 * function forTheBuyer({ code, detail }: Problem): string {
 *   return code === "offer_expired" ? "This offer has ended." : detail;
 * }
 * ```
 */
export type Problem = z.infer<typeof Problem>;

type Extensions = Omit<Problem, "type" | "title" | "status" | "code" | "detail">;

export interface Refusal {
  readonly ok: false;
  readonly problem: Problem & { readonly code: ProblemCode };
}

/**
 * A value, or an expected refusal. Only bugs and broken infrastructure throw.
 *
 * @example
 * ```ts
 * import type { Redemption, Result } from "agent-offers";
 *
 * function describe(result: Result<Redemption>): string {
 *   return result.ok ? `${result.value.discount} off` : result.problem.detail;
 * }
 * ```
 */
export type Result<T> = { readonly ok: true; readonly value: T } | Refusal;

export function ok<T>(value: T): Result<T> {
  return { ok: true, value };
}

export function refuse(code: ProblemCode, detail: string, extensions: Extensions = {}): Refusal {
  const [status, title] = PROBLEMS[code];
  const retry = status === 503 || code === "in_progress" ? { retry_after: 1 } : {};
  const type = `urn:agent-offers:problem:${code}`;
  return { ok: false, problem: { type, title, status, code, detail, ...retry, ...extensions } };
}

/** For a job or a start, where nobody could act on a refusal. A job that throws is tried again. */
export function orThrow<T>(result: Result<T>): T {
  if (!result.ok) throw new Error(result.problem.detail);
  return result.value;
}

/** All that a store says about a price. The list is fixed and vague, so no wording can reveal a limit. */
export const REASONS = {
  list_price: "This is the list price.",
  agent_price: "A price for signed agents.",
  volume_price: "A price for this quantity.",
  bid_met: "The store meets your bid. Accept this offer to take it.",
  bid_rounded: "The store comes as near to your bid as whole unit prices allow.",
  counter_offer: "The store answers your bid with this offer.",
  price_held: "The store holds its price.",
  perk_added: "The store adds a perk.",
  terms_changed: "The store has priced the new terms afresh.",
  offer_unchanged:
    "The store has not acted on this counter-offer, and no round is spent. The offer stands.",
  last_round: "No counter-offers are left. Accept or reject this offer.",
  delivery_window_unmet: "The store cannot meet the delivery window. The terms give its dates.",
  delivery_unconfirmed: "The store gives no delivery dates with this offer. See its checkout.",
  review_pending: "The store will look at your last bid. Read this offer again for the outcome.",
  review_approved: "The store has looked at your bid and makes this offer.",
  withdrawn: "The store has withdrawn this offer.",
  signature_required: "Sign the request with Web Bot Auth (RFC 9421) to get an offer.",
  signature_weak: "The signature verifies, but is not strong enough for an offer.",
  not_admitted: "The store gives this agent list prices at present.",
  offers_unavailable: "The store makes no offer on this request at present.",
  market_not_served: "The store makes no offers in this market.",
} as const;

export type ReasonCode = keyof typeof REASONS;

export function reason(code: ReasonCode): Reason {
  return { code, message: REASONS[code] };
}

const ABOUT_TIME_TO_PAY = {
  review_pending:
    "The store will look at your request for time to pay. Read this offer again for the outcome.",
  review_approved: "The store has looked at your request for time to pay and makes this offer.",
} as const;

/** The reason as it reads in a review of time to pay, for which there may have been no bid. */
export function aboutTimeToPay(given: Reason): Reason {
  const { code } = given;
  const isOfReview = code === "review_pending" || code === "review_approved";
  return isOfReview ? { code, message: ABOUT_TIME_TO_PAY[code] } : given;
}

/** A term that was asked for and is not in the offer. `value` is a perk's or payment terms' code. */
export interface DeclinedTerm {
  readonly term: TermName;
  readonly value?: string;
}

const TERM_WORDS: Record<TermName, string> = {
  items: "the new basket",
  delivery_window: "the delivery window",
  perks: "the change of perks",
  payment_terms: "the payment terms",
  reference: "the reference",
};

/** It never says why, since the cause may be a cost or a rule. */
export function termDeclined({ term, value }: DeclinedTerm): Reason {
  const words = term === "perks" && value !== undefined ? "the perk" : TERM_WORDS[term];
  const named = value === undefined ? words : `${words} ${JSON.stringify(value)}`;
  return { code: "term_declined", message: `The store declines ${named}.`, term, value };
}
