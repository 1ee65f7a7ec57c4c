import { sha256 } from "@noble/hashes/sha2.js";
import { base64url } from "jose";

const encoder = new TextEncoder();

/** SHA-256 as unpadded base64url. Synchronous: for short texts WebCrypto's thread hop costs more than the hash. */
export function hashText(text: string): string {
  return base64url.encode(sha256(encoder.encode(text)));
}

/** RFC 8785 for the values that JSON messages hold: keys sorted, no white space. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, member]) => `${JSON.stringify(key)}:${canonicalJson(member)}`);
  return `{${members.join(",")}}`;
}
