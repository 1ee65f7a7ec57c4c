// A visitor's handle proves by itself that this agent issued it, and when. So a new one costs no
// storage, and no number of them can push a visitor out.
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64url } from "jose";
import { isSameSecret, randomBytes } from "../../lib/crypto.js";
import { type Instant, MINUTE } from "../../lib/time.js";

const HANDLE = /^(?<claim>(?<minute>[\da-z]{5,6})-[\w-]{12})[\w-]{16}$/;

const encoder = new TextEncoder();

export function newHandle(secret: string, now: Instant): string {
  const minute = Math.floor(now / MINUTE).toString(36);
  return signed(secret, `${minute}-${base64url.encode(randomBytes(9))}`);
}

/** Undefined unless the handle was issued under this secret. */
export function issuedAt(secret: string, handle: string): Instant | undefined {
  const { claim, minute } = HANDLE.exec(handle)?.groups ?? {};
  if (!claim || !minute || !isSameSecret(handle, signed(secret, claim))) return undefined;
  return Number.parseInt(minute, 36) * MINUTE;
}

function signed(secret: string, claim: string): string {
  const mac = hmac(sha256, encoder.encode(secret), encoder.encode(claim));
  return claim + base64url.encode(mac.slice(0, 12));
}
