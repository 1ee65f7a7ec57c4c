import { z } from "zod";
import { hashOf } from "../lib/crypto.js";
import { canonicalJson } from "../lib/json.js";
import {
  BUYER_TYPES,
  HANDOFF_KINDS,
  Money,
  OFFER_STATUSES,
  openEnum,
  TAX_BASES,
} from "./fields.js";

const Timestamp = z.iso.datetime({ offset: true });
const Tax = openEnum(TAX_BASES).describe("Whether prices include tax.");

const envelope = { version: z.string(), id: z.string(), in_reply_to: z.string().optional() };

export const Line = z.object({
  sku: z.string(),
  title: z.string(),
  quantity: z.int().min(1),
  list_unit_price: Money,
  unit_price: Money,
  total: Money,
});
export type Line = z.infer<typeof Line>;

export const Perk = z.object({
  code: z.string(),
  description: z.string(),
  max_value: Money.optional(),
  sku: z.string().optional().describe("The product, if the perk is one unit of it at no charge."),
});
export type Perk = z.infer<typeof Perk>;

export const Delivery = z.object({ earliest: z.iso.date(), latest: z.iso.date() });
export type Delivery = z.infer<typeof Delivery>;

export const Terms = z.object({
  tax: Tax,
  shipping: openEnum(["at_checkout"]),
  delivery: Delivery.optional(),
  perks: z.array(Perk).optional(),
  payment_terms: z.string().optional().describe("Such as net_30. Without it, pay at checkout."),
  reference: z.string().optional().describe("The buyer's own."),
});
export type Terms = z.infer<typeof Terms>;

export const Options = z.object({ perks: z.array(Perk), payment_terms: z.array(z.string()) });
export type Options = z.infer<typeof Options>;

const TERM_NAMES = ["items", "delivery_window", "perks", "payment_terms", "reference"] as const;
export type TermName = (typeof TERM_NAMES)[number];

export const Reason = z.object({
  code: z.string(),
  message: z.string(),
  term: openEnum(TERM_NAMES).optional().describe("With term_declined: the field that asked."),
  value: z.string().optional().describe("With term_declined: the perk or the payment terms."),
});
export type Reason = z.infer<typeof Reason>;

export const Disclosure = z.object({
  statement: z.string(),
  must_show: z.boolean().describe("If true, show the statement and every label beside the price."),
  labels: z.array(z.object({ market: z.string(), language: z.string(), text: z.string() })),
});
export type Disclosure = z.infer<typeof Disclosure>;

export const Offer = z.object({
  type: z.literal("Offer"),
  ...envelope,
  offer_id: z.string(),
  status: openEnum(OFFER_STATUSES),
  current_offer_id: z.string().optional().describe("The newest offer of this negotiation."),
  pricing: z.literal("rule-based"),
  buyer_type: openEnum(BUYER_TYPES),
  market: z.string().optional(),
  currency: z.string(),
  lines: z.array(Line).min(1),
  list_total: Money,
  total: Money,
  terms: Terms,
  options: Options.optional().describe("What a counter-offer may ask for. Absent if nothing."),
  issued_at: Timestamp,
  expires_at: Timestamp,
  counters_left: z.int().min(0),
  handoffs: z.array(openEnum(HANDOFF_KINDS)),
  review: z
    .object({ status: openEnum(["pending", "approved", "declined"]), until: Timestamp })
    .optional()
    .describe("The merchant is asked about the last bid. Read the offer again for the outcome."),
  reasons: z.array(Reason),
  disclosure: Disclosure,
  quote_url: z
    .string()
    .optional()
    .describe("A page to print or forward. Whoever has it can read this offer, but not accept it."),
  proof: z.string().describe("A JWT over the offer, signed with a key at the store's `jwks_uri`."),
});
/**
 * A price that stands until `expires_at`, unless the merchant withdraws it. Amounts are decimal
 * strings in major units.
 *
 * @example
 * ```ts
 * import type { Offer } from "agent-offers/client";
 *
 * function describe({ total, currency, disclosure }: Offer): string {
 *   const labels = disclosure.labels.map(({ text }) => text);
 *   return [`${total} ${currency}`, disclosure.statement, ...labels].join("\n");
 * }
 * ```
 */
export type Offer = z.infer<typeof Offer>;

export const ListPrices = z.object({
  type: z.literal("ListPrices"),
  version: z.string().optional(),
  in_reply_to: z.string().optional(),
  pricing: z.literal("list"),
  currency: z.string(),
  tax: Tax,
  lines: z.array(Line).min(1),
  total: Money,
  reasons: z.array(Reason),
});
/**
 * The answer when the store makes no offer, as to an unsigned agent. `reasons` says why.
 *
 * @example
 * ```ts
 * import type { ListPrices, Offer } from "agent-offers/client";
 *
 * function whyNoOffer(answer: Offer | ListPrices): string | undefined {
 *   return answer.type === "ListPrices" ? answer.reasons[0]?.message : undefined;
 * }
 * ```
 */
export type ListPrices = z.infer<typeof ListPrices>;

export const HandoffDetail = z.object({
  kind: openEnum(HANDOFF_KINDS),
  code: z.string().optional().describe("A single-use code to enter at checkout."),
  url: z.string().optional().describe("Where the buyer goes on."),
  session_id: z.string().optional().describe("The ACP or UCP checkout session."),
  items: z
    .array(z.object({ id: z.string(), quantity: z.int() }))
    .optional()
    .describe("The platform's item ids, for an agent that opens a session of its own."),
});
export type HandoffDetail = z.infer<typeof HandoffDetail>;

export const Handoff = z.object({
  type: z.literal("Handoff"),
  ...z.object(envelope).partial().shape,
  offer_id: z.string(),
  currency: z.string(),
  lines: z.array(Line).min(1),
  total: Money,
  terms: Terms,
  expires_at: Timestamp.describe("No checkout begins after this time."),
  handoff: HandoffDetail,
  buyer_must_confirm: z.literal(true),
  disclosure: Disclosure,
});
/**
 * The answer to an Accept: the code, link or session with which the buyer checks out.
 *
 * @example
 * ```ts
 * import type { Handoff } from "agent-offers/client";
 *
 * function nextStep({ handoff, expires_at }: Handoff): string {
 *   const code = handoff.code ? ` with the code ${handoff.code}` : "";
 *   return `Check out at ${handoff.url}${code} before ${expires_at}.`;
 * }
 * ```
 */
export type Handoff = z.infer<typeof Handoff>;

export const Closed = z.object({
  type: z.literal("Closed"),
  ...z.object(envelope).partial().shape,
  offer_id: z.string(),
  status: openEnum(["rejected", "expired"]),
});
/**
 * The answer to a Reject or an Expire.
 *
 * @example
 * ```ts
 * import type { Closed } from "agent-offers/client";
 *
 * function describe({ offer_id, status }: Closed): string {
 *   return `${offer_id} is ${status}.`;
 * }
 * ```
 */
export type Closed = z.infer<typeof Closed>;

export const PROOF_TYPE = "agent-offer+jwt";
export const QUOTE_PROOF_TYPE = "agent-offer-quote+jwt";

type Proven = Pick<Offer, "offer_id" | "lines" | "total" | "currency" | "terms" | "expires_at">;

export interface ProofClaims extends Proven {
  /** The store's URL, as in discovery. */
  readonly iss: string;
  readonly iat: number;
  readonly exp: number;
  readonly agent: string;
  readonly disclosure_sha256: string;
}

/** What an offer's proof says. The store signs this, and the buyer compares with it. */
export function proofClaims(
  offer: Omit<Offer, "proof">,
  issuer: string,
  agent: string,
): ProofClaims {
  return {
    iss: issuer,
    iat: Math.floor(Date.parse(offer.issued_at) / 1000),
    exp: Math.floor(Date.parse(offer.expires_at) / 1000),
    offer_id: offer.offer_id,
    agent,
    lines: offer.lines,
    total: offer.total,
    currency: offer.currency,
    terms: offer.terms,
    expires_at: offer.expires_at,
    disclosure_sha256: hashOf(canonicalJson(offer.disclosure)),
  };
}

/** A quote's proof has the offer's claims, but only a hash of the id, with which one could accept. */
export interface QuoteClaims extends Omit<ProofClaims, "offer_id"> {
  readonly offer_id_sha256: string;
}
