import { sha256, sha512 } from "@noble/hashes/sha2.js";
import { hashOf } from "../../lib/crypto.js";
import { dictionaryOf } from "./signature-headers.js";

const HASHES = [
  ["sha-256", sha256],
  ["sha-512", sha512],
] as const;

/** The RFC 9530 header for these bytes. */
export function contentDigest(body: Uint8Array): string {
  return `sha-256=:${hashOf(body).replaceAll("-", "+").replaceAll("_", "/")}=:`;
}

export type DigestCheck = "matches" | "differs" | "unsupported";

/** Every digest that we can compute must match. Others, such as MD5, prove nothing. */
export function checkDigest(header: string, body: Uint8Array): DigestCheck {
  if (header === contentDigest(body)) return "matches";
  const digests = dictionaryOf(header);
  if (!digests) return "differs";
  let check: DigestCheck = "unsupported";
  for (const [name, hash] of HASHES) {
    const sent = digests.get(name)?.[0];
    if (sent === undefined) continue;
    if (!(sent instanceof ArrayBuffer && same(new Uint8Array(sent), hash(body)))) return "differs";
    check = "matches";
  }
  return check;
}

function same(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}
