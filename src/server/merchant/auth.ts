import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64url } from "jose";
import QuickLRU from "quick-lru";
import { publicUrl } from "../../config/store.js";
import { hashOf } from "../../lib/crypto.js";
import { type Clock, DAY, HOUR, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import { PATHS } from "../../protocol/constants.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { MerchantContext } from "./state.js";

export const TOKEN_VARIABLE = "AGENT_OFFERS_MERCHANT_TOKEN";

/** Compares hashes, so that the time taken says nothing about the token. */
export function isToken(given: string, token: string): boolean {
  return hashOf(given) === hashOf(token);
}

const BURST = 10;
const REFILL_MS = MINUTE / 2;
const STRANGERS = "";

/**
 * A token this long is out of a guesser's reach, so it is never made to wait. Otherwise anyone could
 * stop the shop's checkout by sending wrong ones.
 */
export const UNGUESSABLE_LENGTH = 20;

/** One allowance of wrong tokens, for the sign-in page and the API together. */
export interface Guesses {
  /** A `browser` that has signed in before has its own allowance, which strangers cannot spend. */
  check(given: string, token: string, browser?: string): Result<void>;
}

export function createGuesses(now: Clock): Guesses {
  // When each allowance is whole again. Only someone with the token can add a key.
  const wholeAt = new QuickLRU<string, Instant>({ maxSize: 1000 });
  return {
    check(given, token, browser = STRANGERS) {
      const at = now();
      const owed = Math.max(0, (wholeAt.get(browser) ?? at) - at);
      const wait = Math.ceil((owed - (BURST - 1) * REFILL_MS) / SECOND);
      const mayTry = wait <= 0 || token.length >= UNGUESSABLE_LENGTH;
      if (mayTry && isToken(given, token)) return ok(undefined);
      if (wait > 0) {
        return refuse("rate_limited", `Too many wrong tokens. Try again in ${wait} s.`, {
          retry_after: wait,
        });
      }
      wholeAt.set(browser, at + owed + REFILL_MS);
      return refuse("unauthorized", "That is not the merchant token.");
    },
  };
}

/** A `browser` pass grants nothing but an allowance of sign-in attempts. */
export const LIFETIMES = { link: 15 * MINUTE, session: 12 * HOUR, browser: 365 * DAY };
export type Purpose = keyof typeof LIFETIMES;

const PASS = /^((\d{1,16})\.[\w-]{16})\.([\w-]{43})$/;
const encoder = new TextEncoder();

/**
 * Every instance can check this, and a new token ends all passes. The store's secret is the key, so
 * that a stolen cookie cannot be used to test guesses at the token.
 */
function sign({ secret, token }: MerchantContext, ...parts: (string | number)[]): string {
  const message = encoder.encode(JSON.stringify(["console", token, ...parts]));
  return base64url.encode(hmac(sha256, secret, message));
}

async function seal(context: MerchantContext, purpose: Purpose, claim: string): Promise<string> {
  return sign(context, purpose, purpose === "browser" ? 0 : await context.signOuts.count(), claim);
}

export async function issuePass(context: MerchantContext, purpose: Purpose): Promise<string> {
  const { now, random } = context.services;
  const claim = `${Math.floor(now()) + LIFETIMES[purpose]}.${base64url.encode(random(12))}`;
  return `${claim}.${await seal(context, purpose, claim)}`;
}

export async function isPass(
  context: MerchantContext,
  purpose: Purpose,
  pass = "",
): Promise<boolean> {
  const [, claim, expiresAt, signature = ""] = PASS.exec(pass) ?? [];
  if (claim === undefined || context.services.now() >= Number(expiresAt)) return false;
  return isToken(signature, await seal(context, purpose, claim));
}

export function csrfToken(context: MerchantContext, session: string): string {
  return sign(context, "csrf", session);
}

/** A link that signs a browser in, and does not hold the token. Undefined if the console is off. */
export async function signInLink(context: MerchantContext): Promise<string | undefined> {
  if (!context.token) return undefined;
  const base = publicUrl(context.services.config.store) + PATHS.console;
  return `${base}/sign-in?link=${await issuePass(context, "link")}`;
}
