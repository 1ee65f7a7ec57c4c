import { utf8ToBytes } from "@noble/hashes/utils.js";

/** Whether `signature` is the message's HMAC-SHA256, compared in constant time. */
export async function verifyHmac(
  secret: string,
  message: BufferSource,
  signature: BufferSource,
): Promise<boolean> {
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", utf8ToBytes(secret), hmac, false, ["verify"]);
  return crypto.subtle.verify(hmac, key, signature, message);
}
