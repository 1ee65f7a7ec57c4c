import { canonicalJson } from "../lib/canonical-json.js";
import { hashOf } from "../lib/crypto.js";
import type { Offer } from "./responses.js";

export const PROOF_TYPE = "agent-offer+jwt";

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
