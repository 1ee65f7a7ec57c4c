import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";

/** Whether `signature` is the message's HMAC-SHA256, compared in constant time. */
export async function verifyHmac(
  secret: string,
  message: BufferSource,
  signature: BufferSource,
): Promise<boolean> {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", utf8ToBytes(secret), algorithm, false, [
    "verify",
  ]);
  return crypto.subtle.verify(algorithm, key, signature, message);
}

/** The same, for a signature that a header holds in base64. */
export async function verifyBase64Hmac(
  secret: string,
  message: BufferSource,
  signature: string,
): Promise<boolean> {
  if (!/^[A-Za-z0-9+/]{43}=$/.test(signature)) return false;
  const bytes = Uint8Array.from(atob(signature), (character) => character.charCodeAt(0));
  return verifyHmac(secret, message, bytes);
}

/** For `PlatformServices.deriveKey`. The store's secret sets the reserves, so no platform sees it. */
export function keysFrom(storeSecret: Uint8Array): (purpose: string) => Uint8Array {
  return (purpose) => hmac(sha256, storeSecret, utf8ToBytes(`platform/${purpose}`));
}
