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

const WRONG_TOKENS: Rate = { count: 10, per: 5 * MINUTE };
const UNKNOWN_BROWSER = "";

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

/** A `browser` pass grants nothing but an allowance of sign-in attempts. */
export const LIFETIMES = { link: 15 * MINUTE, session: 12 * HOUR, browser: 365 * DAY };
export type Purpose = keyof typeof LIFETIMES;

const PASS = /^((\d{1,16})\.[\w-]{16})\.([\w-]{43})$/;
const encoder = new TextEncoder();

/**
 * Every instance can check this, and a new token ends all passes. The store's secret is the key, so
 * that a stolen cookie cannot be used to test guesses at the token.
 */
function sign({ storeSecret, secrets }: MerchantServices, ...parts: (string | number)[]): string {
  const message = encoder.encode(JSON.stringify(["console", merchantToken(secrets), ...parts]));
  return base64url.encode(hmac(sha256, storeSecret, message));
}

async function seal(services: MerchantServices, purpose: Purpose, claim: string): Promise<string> {
  return sign(
    services,
    purpose,
    purpose === "browser" ? 0 : await services.signOuts.count(),
    claim,
  );
}

export async function issuePass(services: MerchantServices, purpose: Purpose): Promise<string> {
  const { now, random } = services;
  const claim = `${Math.floor(now()) + LIFETIMES[purpose]}.${base64url.encode(random(12))}`;
  return `${claim}.${await seal(services, purpose, claim)}`;
}

export async function isPass(
  services: MerchantServices,
  purpose: Purpose,
  pass = "",
): Promise<boolean> {
  const [, claim, expiresAt, signature = ""] = PASS.exec(pass) ?? [];
  if (claim === undefined || services.now() >= Number(expiresAt)) return false;
  return isSameSecret(signature, await seal(services, purpose, claim));
}

export function csrfToken(services: MerchantServices, session: string): string {
  return sign(services, "csrf", session);
}

/** A link that signs a browser in, and does not hold the token. Undefined if the console is off. */
export async function signInLink(services: MerchantServices): Promise<string | undefined> {
  if (!merchantToken(services.secrets)) return undefined;
  const base = publicUrl(services.config.store) + PATHS.console;
  return `${base}/sign-in?link=${await issuePass(services, "link")}`;
}
