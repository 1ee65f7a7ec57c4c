// Who may use the merchant API and the console: the token, and the passes that stand in for it.

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64url } from "jose";
import { publicUrl } from "../../config/store.js";
import { hashOf } from "../../lib/crypto.js";
import { type Rate, RateLimiter } from "../../lib/rate-limiter.js";
import { type Secrets, secret } from "../../lib/secrets.js";
import { type Clock, DAY, HOUR, MINUTE, SECOND } from "../../lib/time.js";
import { PATHS } from "../../protocol/constants.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { MerchantServices } from "./state.js";

export const TOKEN_VARIABLE = "AGENT_OFFERS_MERCHANT_TOKEN";

/**
 * A token this long cannot be guessed, so the throttle never delays it. Otherwise anyone could stop
 * the shop's checkout by sending wrong tokens.
 */
export const UNGUESSABLE_LENGTH = 20;

/**
 * How long each kind of pass is good for. A `link` signs a browser in, and a `session` keeps it
 * signed in. A `browser` pass grants nothing but a limit of its own in the login throttle.
 */
export const LIFETIMES = { link: 15 * MINUTE, session: 12 * HOUR, browser: 365 * DAY };
type PassKind = keyof typeof LIFETIMES;
export type CookieKind = Exclude<PassKind, "link">;

const WRONG_TOKENS: Rate = { count: 10, per: 5 * MINUTE };
const UNKNOWN_BROWSER = "";
const encoder = new TextEncoder();

/** Without one, the merchant API and the console are off. */
export function merchantToken(secrets: Secrets): string | undefined {
  return secret(secrets, TOKEN_VARIABLE);
}

/** Compares hashes, so that the time taken says nothing about the secret. */
export function isSameSecret(given: string, expected: string): boolean {
  return hashOf(given) === hashOf(expected);
}

/** Limits wrong tokens, for the sign-in page and the API together. */
export class LoginThrottle {
  // Only someone who has had the token can add a key, so strangers cannot push others out.
  readonly #wrongTokens = new RateLimiter(1000);
  readonly #now: Clock;

  constructor(now: Clock) {
    this.#now = now;
  }

  /** A `browser` that has signed in before has a limit of its own, which strangers cannot use up. */
  check(given: string, token: string, browser = UNKNOWN_BROWSER): Result<void> {
    const now = this.#now();
    const limit = [browser, WRONG_TOKENS] as const;
    const mayTry =
      token.length >= UNGUESSABLE_LENGTH || this.#wrongTokens.waitFor(now, limit) === 0;
    if (mayTry && isSameSecret(given, token)) return ok(undefined);
    const wait = Math.ceil(this.#wrongTokens.take(now, limit) / SECOND);
    if (wait === 0) return refuse("unauthorized", "That is not the merchant token.");
    return refuse("rate_limited", `Too many wrong tokens. Try again in ${wait} s.`, {
      retry_after: wait,
    });
  }
}

/** An expiry and a random part. It is worth nothing until it is signed. */
export function newPass({ now, random }: MerchantServices, kind: PassKind): string {
  return `${Math.floor(now()) + LIFETIMES[kind]}.${base64url.encode(random(12))}`;
}

export function hasExpired({ now }: MerchantServices, pass: string): boolean {
  return !(now() < Number.parseInt(pass, 10));
}

/** Signing out changes the key of sessions, which ends every one of them. */
export async function cookieKey(services: MerchantServices, kind: CookieKind): Promise<string> {
  return sign(services, kind, kind === "browser" ? 0 : await services.signOuts.count());
}

export function csrfToken(services: MerchantServices, session: string): string {
  return sign(services, "csrf", session);
}

/** A link that signs a browser in, and does not hold the token. Undefined if the console is off. */
export async function signInLink(services: MerchantServices): Promise<string | undefined> {
  if (!merchantToken(services.secrets)) return undefined;
  const link = await signedLink(services, newPass(services, "link"));
  return `${publicUrl(services.config.store)}${PATHS.console}/sign-in?link=${link}`;
}

export async function isValidLink(services: MerchantServices, link: string): Promise<boolean> {
  const pass = link.slice(0, link.lastIndexOf("."));
  return !hasExpired(services, pass) && isSameSecret(link, await signedLink(services, pass));
}

async function signedLink(services: MerchantServices, pass: string): Promise<string> {
  return `${pass}.${sign(services, "link", await services.signOuts.count(), pass)}`;
}

/**
 * Every instance gets the same result, and a new token changes it. The key is the store's secret
 * and not the token, so that a stolen cookie cannot be used to test guesses at the token.
 */
function sign({ storeSecret, secrets }: MerchantServices, ...parts: (string | number)[]): string {
  const message = encoder.encode(JSON.stringify(["console", merchantToken(secrets), ...parts]));
  return base64url.encode(hmac(sha256, storeSecret, message));
}
