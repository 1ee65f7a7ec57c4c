import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { z } from "zod";
import { SetupError } from "../../lib/errors.js";
import { type Instant, SECOND } from "../../lib/time.js";

/** Standard Webhooks asks for 24 bytes or more, which is 32 characters. */
const Secret = z.base64().min(32).max(1024);

/** Several secrets, apart by spaces, let a receiver change over without losing an event. */
export function signingKeys(secrets = ""): Uint8Array[] {
  return secrets
    .trim()
    .split(/\s+/)
    .map((secret) => {
      const encoded = Secret.safeParse(secret.replace(/^whsec_/, "")).data;
      if (encoded) return Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0));
      throw new SetupError(
        "webhooks need AGENT_OFFERS_WEBHOOK_SECRET: whsec_ and then 24 or more bytes in base64. " +
          'Make one with: echo "whsec_$(openssl rand -base64 32)"',
      );
    });
}

export function signatureHeaders(
  keys: readonly Uint8Array[],
  { id, body }: { id: string; body: string },
  now: Instant,
): Record<string, string> {
  const seconds = Math.floor(now / SECOND);
  const signed = utf8ToBytes(`${id}.${seconds}.${body}`);
  return {
    "webhook-id": id,
    "webhook-timestamp": String(seconds),
    "webhook-signature": keys
      .map((key) => `v1,${btoa(String.fromCharCode(...hmac(sha256, key, signed)))}`)
      .join(" "),
  };
}
