import { hashOf } from "../../lib/crypto.js";

export const TOKEN_VARIABLE = "AGENT_OFFERS_MERCHANT_TOKEN";

/** Compares hashes, so that the time taken says nothing about the token. */
export function isToken(given: string, token: string): boolean {
  return hashOf(given) === hashOf(token);
}
