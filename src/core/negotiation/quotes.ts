// An offer as its quote page shows it, to anyone who has the link. Whoever knows an offer's id can
// accept it through the same hosted assistant, so nothing here may hold that id or the handoff.

import { hashOf, isSameSecret } from "../../lib/crypto.js";
import { timestamp } from "../../lib/time.js";
import { agentName } from "../../protocol/agent-url.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { type Offer, proofClaims } from "../../protocol/responses.js";
import { parseQuoteNumber, quoteNumberOf, quoteTokenOf } from "./ids.js";
import { deadlineOf } from "./lifecycle.js";
import { lastRound } from "./negotiation.js";
import { hasQuote, renderOffer } from "./render.js";
import type { Services } from "./services.js";

export interface QuoteView
  extends Omit<Offer, "id" | "in_reply_to" | "offer_id" | "current_offer_id"> {
  readonly number: string;
  /** When the status was read. */
  readonly read_at: string;
  /** The last moment to begin a checkout, which an Accept may have put later than `expires_at`. */
  readonly ends_at: string;
}

const NO_QUOTE = refuse(
  "not_found",
  "The store has no quote at this address. Check that the link is whole. Old quotes are deleted.",
);

export async function readQuote(services: Services, token: string): Promise<Result<QuoteView>> {
  const { config, ledger, prover } = services;
  const named = parseQuoteNumber(token);
  const id = named && (await ledger.completeId(named.idPrefix));
  if (!id || !isSameSecret(token, quoteTokenOf(id, named.round))) return NO_QUOTE;
  const { round } = named;
  const negotiation = await ledger.load(id);
  if (!negotiation?.offers[round] || !hasQuote(negotiation, round)) return NO_QUOTE;

  const now = services.now();
  const offer = await renderOffer(services, negotiation, round, now);
  const { offer_id, ...claims } = proofClaims(
    offer,
    config.store.url,
    agentName(negotiation.agent),
  );
  const {
    id: _id,
    in_reply_to: _reply,
    offer_id: _offer,
    current_offer_id: _next,
    ...shown
  } = offer;
  return ok({
    ...shown,
    number: quoteNumberOf(id, round),
    read_at: timestamp(now),
    ends_at:
      round === lastRound(negotiation) ? timestamp(deadlineOf(negotiation)) : offer.expires_at,
    proof: await prover.sign({ ...claims, offer_id_sha256: hashOf(offer_id) }),
  });
}
