import type { Reason } from "./responses.js";

/** All that a store says about a price. Closed and bland, so that no wording can point at a limit. */
const REASONS = {
  list_price: "This is the list price.",
  agent_price: "A price for signed agents.",
  volume_price: "A price for this quantity.",
  bid_met: "The store meets your bid. Accept this offer to take it.",
  bid_rounded: "The store comes as near to your bid as whole unit prices allow.",
  counter_offer: "The store answers your bid with this offer.",
  price_held: "The store holds its price.",
  perk_added: "The store adds a perk.",
  last_round: "No counter-offers are left. Accept or reject this offer.",
  delivery_window_unmet: "The store cannot meet the delivery window. The terms give its dates.",
  delivery_unconfirmed: "The store gives no delivery dates with this offer. See its checkout.",
  review_pending: "The store will look at your last bid. Read this offer again for the outcome.",
  review_approved: "The store has looked at your bid and makes this offer.",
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
