// The short forms in which answers are stored.
//
// A new offer's answer says little that its negotiation does not, and an issued offer never changes.
// So only the rest is stored, and a replay writes the answer out again. The fixtures of each release
// hold that to the same bytes.

import { base64url } from "jose";
import { hashOf } from "../../lib/crypto.js";
import { agentName } from "../../protocol/agent-url.js";
import { type Offer, proofClaims } from "../../protocol/responses.js";
import { offerIdOf, parseOfferId } from "./ids.js";
import type { Ledger, StoredAnswer } from "./ledger.js";
import type { Transition } from "./lifecycle.js";
import { lastRound } from "./negotiation.js";
import { offerAsIssued } from "./render.js";

/** A stored format. The proof's parts are kept, because the store's key and address may change. */
type ShortAnswer = readonly [
  offerId: string,
  issuer: string,
  header: string,
  signature: string,
  quoteUrl?: string,
];

/** What to store for a transition's answer, if that is the offer just issued and nothing more. */
export function shortAnswer(
  { after, event }: Transition,
  message: unknown,
  issuer: string,
): string | undefined {
  if (after.review || (event.type !== "offered" && event.type !== "countered")) return undefined;
  const { proof, quote_url } = message as Offer;
  const [header = "", , signature = ""] = proof.split(".");
  const parts = [offerIdOf(after.id, lastRound(after)), issuer, header, signature] as const;
  return JSON.stringify((quote_url ? [...parts, quote_url] : parts) satisfies ShortAnswer);
}

/** The text that was sent, for any stored body. Undefined if its negotiation has been pruned. */
export async function fullAnswer(ledger: Ledger, body: string): Promise<string | undefined> {
  if (!body.startsWith("[")) return body;
  const [offerId, issuer, header, signature, quote_url]: ShortAnswer = JSON.parse(body);
  const part = parseOfferId(offerId);
  const negotiation = part && (await ledger.load(part.negotiationId));
  if (!negotiation) return undefined;
  const offer = offerAsIssued(negotiation, part.number);
  const claims = proofClaims(offer, issuer, agentName(negotiation.agent));
  const proof = [header, base64url.encode(JSON.stringify(claims)), signature].join(".");
  return JSON.stringify({ ...offer, quote_url, proof });
}

/**
 * A repeated Accept or a met bid changes nothing, and its answer differs from the last such answer
 * only in `in_reply_to`. So the rest is stored once, as a base that those answers share.
 */
export async function splitAnswer(ledger: Ledger, answer: StoredAnswer): Promise<StoredAnswer> {
  const message = JSON.parse(answer.body);
  const { in_reply_to } = message;
  if (in_reply_to === undefined) return answer;
  // Null keeps the field's place, so that joining gives the same bytes.
  const body = JSON.stringify({ ...message, in_reply_to: null });
  const key = hashOf(`${answer.keepUntil} ${body}`);
  const isStored = (await ledger.findReplay({ answer: key })).answer !== undefined;
  const base = isStored ? { key } : { key, body };
  return { ...answer, body: JSON.stringify({ in_reply_to }), base };
}

export function joinAnswer(base: string, own: string): string {
  return JSON.stringify({ ...JSON.parse(base), ...JSON.parse(own) });
}
