// The agent that `agent-offers check --live` acts as. It has no host for its key, so the URL of its
// directory carries the key, an expiry, and a seal that only the store can make. Every instance then
// knows the key, with nothing stored and nothing fetched.

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64url } from "jose";
import type { IdentityConfig } from "../../config/identity.js";
import { isSameSecret } from "../../lib/crypto.js";
import { type Clock, type Instant, MINUTE } from "../../lib/time.js";
import { DIRECTORY_PATH, identityAt } from "../../protocol/agent-url.js";
import { ok } from "../../protocol/problems.js";
import { invalid } from "../../protocol/signatures/headers.js";
import { findKey, publicKeyOf } from "../../protocol/signatures/keys.js";
import type { Directories } from "./key-directories.js";
import { createVerifier, type Verify } from "./verify-signature.js";

/** Nobody can own a name under `.invalid`. It is stored with negotiations, so it never changes. */
export const LIVE_CHECK_ORIGIN = "https://live-check.invalid";
const LIVE_CHECK_AGENT = `${LIVE_CHECK_ORIGIN}${DIRECTORY_PATH}`;
const LIFETIME_MS = 10 * MINUTE;

const encoder = new TextEncoder();

/** The merchant's own trial is no trade: it counts in no figure, stock, budget, score or webhook. */
export function isLiveCheck({ agent }: { readonly agent: string }): boolean {
  return agent === LIVE_CHECK_AGENT;
}

export function claimsLiveCheck(headers: Headers): boolean {
  return headers.get("signature-agent")?.includes(`"${LIVE_CHECK_AGENT}`) ?? false;
}

/** The `Signature-Agent` under which this Ed25519 public key may sign for the next few minutes. */
export function enrol(storeSecret: Uint8Array, x: string, now: Instant): string {
  const until = String(Math.floor(now) + LIFETIME_MS);
  const seal = sealOf(storeSecret, x, until);
  return `${LIVE_CHECK_AGENT}?${new URLSearchParams({ x, until, seal })}`;
}

/** Verifies a live check's requests against the key that it enrolled, and leaves others to `verify`. */
export function withLiveCheck(
  verify: Verify,
  options: { identity: IdentityConfig; storeSecret: Uint8Array; now: Clock },
): Verify {
  const own = createVerifier({
    ...options,
    directories: enrolled(options.storeSecret, options.now),
  });
  return (request) => (claimsLiveCheck(request.headers) ? own : verify)(request);
}

function enrolled(storeSecret: Uint8Array, now: Clock): Directories {
  return {
    async key({ agent, keyid }) {
      const { x = "", until = "", seal = "" } = Object.fromEntries(new URL(agent).searchParams);
      const isEnrolled =
        identityAt(agent) === LIVE_CHECK_AGENT &&
        isSameSecret(seal, sealOf(storeSecret, x, until)) &&
        now() < Number(until);
      const key = isEnrolled && findKey([publicKeyOf({ kty: "OKP", crv: "Ed25519", x })], keyid);
      return key ? ok(key) : invalid("This key is not enrolled for a live check, or no longer is.");
    },
  };
}

function sealOf(storeSecret: Uint8Array, x: string, until: string): string {
  const message = encoder.encode(JSON.stringify(["live check", x, until]));
  return base64url.encode(hmac(sha256, storeSecret, message));
}
