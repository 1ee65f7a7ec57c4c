// The merchant's two tokens, and what a gateway requires of them before it starts.

import { publicUrl, type StoreConfig } from "../../config/store.js";
import type { Checkout } from "../../core/negotiation/checkout.js";
import { isLoopback } from "../../lib/fetch-public.js";
import { type Secrets, secret } from "../../lib/secrets.js";

export const TOKEN_VARIABLES = {
  /**
   * @variable AGENT_OFFERS_MERCHANT_TOKEN Opens the console and the whole merchant API. Without it,
   * they are off. The commands that call a running gateway send it. Make it with
   * `openssl rand -hex 32`. It needs 20 characters, and 12 once repeats and runs such as `123` are
   * left out.
   */
  merchant: "AGENT_OFFERS_MERCHANT_TOKEN",
  /**
   * @variable AGENT_OFFERS_CHECKOUT_TOKEN For your shop's checkout. It only redeems codes and
   * reports orders. Make it like the merchant token, from which it must differ. A public gateway
   * that makes its own codes does not start without one of the two.
   */
  checkout: "AGENT_OFFERS_CHECKOUT_TOKEN",
};

export type TokenOwner = keyof typeof TOKEN_VARIABLES;

export const TOKEN_OWNERS = Object.keys(TOKEN_VARIABLES) as TokenOwner[];

export const TOKEN_VARIABLE = TOKEN_VARIABLES.merchant;
export const CHECKOUT_TOKEN_VARIABLE = TOKEN_VARIABLES.checkout;

const MIN_LENGTH = 20;
/** The fewest characters that must follow no pattern. Twenty random digits have more. */
const MIN_UNPATTERNED = 12;
const COMMAND = "openssl rand -hex 32";
const HOW_TO_MAKE = `Make one with \`${COMMAND}\`.`;

const ROWS = ["abcdefghijklmnopqrstuvwxyz", "01234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm"];
const SEQUENCES = ROWS.flatMap((row) => [row, [...row].reverse().join("")]).join("\n");

/** It opens the console and every route of the merchant API. */
export function merchantToken(secrets: Secrets): string | undefined {
  return secret(secrets, TOKEN_VARIABLE);
}

/**
 * Why a gateway must not start with these tokens, if it must not. `remoteCheckouts` are those whose
 * shop can redeem a code only through the merchant API.
 */
export function* tokenFaults(
  secrets: Secrets,
  store: StoreConfig,
  remoteCheckouts: readonly Checkout[],
): Generator<string> {
  const [merchant, checkout] = [merchantToken(secrets), secret(secrets, CHECKOUT_TOKEN_VARIABLE)];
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
