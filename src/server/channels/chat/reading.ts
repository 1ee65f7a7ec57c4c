// Turns a message into a move, and the sentences that go with the reply: by the model if there is
// one to ask, and otherwise by the rules.
import type { ChatModel } from "../../../core/chat/chat-model.js";
import { hashOf } from "../../../lib/crypto.js";
import { DAY } from "../../../lib/time.js";
import type { Offer } from "../../../protocol/responses.js";
import { checkedMove, checkedReply } from "./model/check.js";
import { type Facts, parseAnswer, promptFor } from "./model/prompt.js";
import { type Move, type StandingOffer, standingOffer } from "./reader/move.js";
import { readMessage } from "./reader/read.js";

/** The words that the store itself suggests. The rules read them exactly, so they cost no call. */
const SUGGESTED = /^(?:I accept|no deal|I offer [\d.]+ [a-z]{3} in total)\.?$/i;
const ASKS_FOR_TERMS =
  /\b(?:terms|tax|shipping|deliver\w*|perks?|options|valid|expire\w*|list price)\b/i;

/** It is stored for replays, and holds none of the shopper's words. */
export interface Reading {
  readonly move: Move;
  readonly sentences: readonly string[];
  readonly showsTerms: boolean;
}

export interface Seller {
  readonly facts: Facts;
  readonly model?: ChatModel;
}

export function readByRules(text: string, offer: StandingOffer, facts: Facts): Reading {
  const isNamed = (topic: string): boolean =>
    new RegExp(`\\b${topic.replace(/s$/, "").replaceAll("_", " ")}s?\\b`, "i").test(text);
  const sentences = Object.entries(facts).flatMap(([topic, fact]) =>
    isNamed(topic) ? [fact] : [],
  );
  return { move: readMessage(text, offer), sentences, showsTerms: ASKS_FOR_TERMS.test(text) };
}

/** How the message was read before, if it was. It never calls the model. */
export async function recall(
  { facts, model }: Seller,
  offer: Offer,
  text: string,
): Promise<Reading> {
  const stored = await model?.recall<Reading>(keyOf(offer, text));
  return stored ?? readByRules(text, standingOffer(offer), facts);
}

/** Only a message that can still change the offer is worth a call. */
export async function read(
  seller: Seller,
  offer: Offer,
  text: string,
  payer: { readonly agent: string; readonly chat: string },
): Promise<Reading> {
  const { facts, model } = seller;
  if (!model || offer.status !== "open" || SUGGESTED.test(text.trim()))
    return recall(seller, offer, text);
  const standing = standingOffer(offer);
  const fallback = readByRules(text, standing, facts);
  return model.ask({
    ...payer,
    key: keyOf(offer, text),
    keepUntil: Date.parse(offer.expires_at) + DAY,
    prompt: promptFor(offer, facts, text),
    read(written) {
      const answer = parseAnswer(written);
      return {
        move: checkedMove(answer, text, standing, fallback.move),
        ...checkedReply(answer, facts),
      };
    },
    fallback,
  });
}

function keyOf({ offer_id }: Offer, text: string): string {
  return hashOf(`${offer_id} ${text}`);
}
