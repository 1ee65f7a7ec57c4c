// Who may use the merchant API and the console: the tokens, and the passes that stand in for one.

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64url } from "jose";
import { publicUrl } from "../../config/store.js";
import { isSameSecret } from "../../lib/crypto.js";
import type { CreateLimiter, Rate, RateLimiter } from "../../lib/rate-limiter.js";
import { type Clock, HOUR, MINUTE, SECOND } from "../../lib/time.js";
import { PATHS } from "../../protocol/constants.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { Tokens } from "./credentials.js";
import type { MerchantServices } from "./state.js";
import { merchantToken, TOKEN_VARIABLE, type TokenOwner } from "./tokens.js";

/** How long each kind of pass is good for. A `link` signs a browser in, and a `session` keeps it so. */
export const LIFETIMES = { link: 15 * MINUTE, session: 12 * HOUR };
type PassKind = keyof typeof LIFETIMES;

const WRONG_TOKENS: Rate = { count: 10, per: 5 * MINUTE };
const encoder = new TextEncoder();

/** Checks an `Authorization` header for a route that `caller` may use. The merchant may use all. */
export function authorise(
  tokens: Tokens,
  loginThrottle: LoginThrottle,
  caller: TokenOwner,
  header = "",
): Result<void> {
  if (!tokens.configured("merchant") && !tokens.configured(caller))
    return refuse("not_found", `The merchant API is off. Set ${TOKEN_VARIABLE}.`);
  const [, given] = /^Bearer +(.+)$/i.exec(header) ?? [];
  if (given === undefined) {
    return refuse("unauthorized", `Send the ${caller} token as \`Authorization: Bearer\`.`);
  }
  if (!tokens.accepts("checkout", given)) return loginThrottle.check(tokens, given, caller);
  if (caller === "checkout") return ok(undefined);
  return refuse("unauthorized", "That is the checkout token. This route needs the merchant token.");
}

/** Tells a client that keeps sending a wrong token to slow down, on the sign-in page and the API. */
export class LoginThrottle {
  readonly #wrongTokens: RateLimiter;
  readonly #now: Clock;

  constructor(now: Clock, createLimiter: CreateLimiter) {
    this.#wrongTokens = createLimiter("wrong-tokens", 1);
    this.#now = now;
  }

  /** The right token never waits, or anyone could stop the shop's checkout by sending wrong ones. */
  check(tokens: Tokens, given: string, owner: TokenOwner = "merchant"): Result<void> {
    if (tokens.accepts("merchant", given)) return ok(undefined);
    const wait = Math.ceil(this.#wrongTokens.take(this.#now(), ["", WRONG_TOKENS]) / SECOND);
    if (wait === 0) return refuse("unauthorized", `That is not the ${owner} token.`);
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
  const left = Number.parseInt(pass, 10) - now();
  // One with far longer to go was made while the clock ran ahead.
  return !(left > 0 && left < 2 * LIFETIMES.session);
}

/** Signing out changes the key of sessions, which ends every one of them. */
export async function sessionKey(services: MerchantServices): Promise<string> {
  return sign(services, "session", await services.signOuts.count());
}

/** It names its session, so that a form of the console's own is known after the session has ended. */
export function csrfToken(services: MerchantServices, session: string): string {
  return `${session}.${sign(services, "csrf", session)}`;
}

/** Undefined if the console never made this token. */
export function sessionOfForm(services: MerchantServices, csrf: string): string | undefined {
  const session = csrf.slice(0, csrf.lastIndexOf("."));
  return isSameSecret(csrf, csrfToken(services, session)) ? session : undefined;
}

/**
 * A link that signs a browser in, and does not hold the token. Undefined if the console is off.
 *
 * @route POST /agent-offers/merchant/sign-in-links
 * Answers 201 `{url}`, which opens the console for the next 15 minutes.
 */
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
function sign(
  { storeSecret, credentials }: MerchantServices,
  ...parts: (string | number)[]
): string {
  const token = credentials.tokens().historyOf("merchant")?.current;
  const message = encoder.encode(JSON.stringify(["console", token, ...parts]));
  return base64url.encode(hmac(sha256, storeSecret, message));
}
