import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64url } from "jose";
import { publicUrl } from "../../../config/store.js";
import { DAY, HOUR, MINUTE } from "../../../lib/time.js";
import { PATHS } from "../../../protocol/constants.js";
import type { MerchantContext } from "../context.js";
import { isToken } from "../token.js";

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
