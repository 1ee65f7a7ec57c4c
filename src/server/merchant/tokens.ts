// The merchant's two tokens, and what a gateway requires of them before it starts.

import { publicUrl, type StoreConfig } from "../../config/store.js";
import type { Checkout } from "../../core/negotiation/checkout.js";
import { isLoopback } from "../../lib/fetch-public.js";
import type { Secrets } from "../../lib/secrets.js";
import { CHECKOUT_TOKEN_VARIABLE, checkoutToken, merchantToken, TOKEN_VARIABLE } from "./auth.js";

const MIN_LENGTH = 20;
/** The fewest characters that must follow no pattern. Twenty random digits have more. */
const MIN_UNPATTERNED = 12;
const COMMAND = "openssl rand -hex 32";
const HOW_TO_MAKE = `Make one with \`${COMMAND}\`.`;

const ROWS = ["abcdefghijklmnopqrstuvwxyz", "01234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm"];
const SEQUENCES = ROWS.flatMap((row) => [row, [...row].reverse().join("")]).join("\n");

/**
 * Why a gateway must not start with these tokens, if it must not. `remoteCheckouts` are those whose
 * shop can redeem a code only through the merchant API.
 */
export function* tokenFaults(
  secrets: Secrets,
  store: StoreConfig,
  remoteCheckouts: readonly Checkout[],
): Generator<string> {
  const [merchant, checkout] = [merchantToken(secrets), checkoutToken(secrets)];
  const tokens = { [TOKEN_VARIABLE]: merchant, [CHECKOUT_TOKEN_VARIABLE]: checkout };
  for (const [name, token] of Object.entries(tokens)) {
    const weakness = token && weaknessOf(token);
    if (weakness) yield `${name} is too weak: it ${weakness}. ${HOW_TO_MAKE}`;
  }
  if (checkout && checkout === merchant) {
    yield `${CHECKOUT_TOKEN_VARIABLE} must differ from ${TOKEN_VARIABLE}, which opens the console. ${HOW_TO_MAKE}`;
  }
  const isPublic = !isLoopback(publicUrl(store));
  const needy = remoteCheckouts.find(({ redeemsCode }) => redeemsCode);
  if (needy && isPublic && !merchant && !checkout) {
    yield `The "${needy.name}" checkout issues codes that nobody can redeem without a token. ` +
      `Set ${CHECKOUT_TOKEN_VARIABLE} for the shop's checkout, and ${TOKEN_VARIABLE} for the console. ` +
      `Make each with \`${COMMAND}\`. Only the middleware, which \`check --middleware\` checks, needs neither.`;
  }
}

export function weaknessOf(token: string): string | undefined {
  if (token.length < MIN_LENGTH) return `has fewer than ${MIN_LENGTH} characters`;
  // A .env file and Windows take `$(openssl …)` literally.
  if (token.includes(COMMAND)) return "holds a command instead of that command's output";
  return countUnpatterned(token) < MIN_UNPATTERNED ? "is mostly repeats or sequences" : undefined;
}

/** A character is patterned if, with the two before it, it makes a run or repeats an earlier three. */
function countUnpatterned(token: string): number {
  const text = token.toLowerCase();
  const triples = new Set<string>();
  for (let end = 3; end <= text.length; end++) {
    const triple = text.slice(end - 3, end);
    if (!/(.)\1\1/.test(triple) && !SEQUENCES.includes(triple)) triples.add(triple);
  }
  return triples.size + 2;
}
