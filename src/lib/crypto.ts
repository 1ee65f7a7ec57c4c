import { sha256 } from "@noble/hashes/sha2.js";
import { base64url } from "jose";

// Every offer pays for these, and Node's own calls cost a fraction of the portable ones. Asking the
// runtime for them leaves no import for a Worker's or a page's bundler to resolve.
const isNode = (globalThis.navigator?.userAgent ?? "Node.js").startsWith("Node.js");
const builtIn = isNode ? globalThis.process?.getBuiltinModule : undefined;
const [native, buffer] = [builtIn?.("node:crypto"), builtIn?.("node:buffer")];

const encoder = new TextEncoder();

function bytesOf(text: string): Uint8Array<ArrayBuffer> {
  return buffer ? buffer.Buffer.from(text) : encoder.encode(text);
}

function toBase64Url(bytes: Uint8Array): string {
  return buffer && bytes instanceof buffer.Buffer
    ? bytes.toString("base64url")
    : base64url.encode(bytes);
}

export function encodeText(text: string): string {
  return toBase64Url(bytesOf(text));
}

/** SHA-256 as unpadded base64url. Synchronous, since a thread hop would cost more than the hash. */
export function hashOf(data: string | Uint8Array): string {
  if (native) return native.hash("sha256", data, "base64url");
  return toBase64Url(sha256(typeof data === "string" ? bytesOf(data) : data));
}

/** Signs text with an Ed25519 key, off the main thread. The signature is in base64url. */
export async function signerOf(jwk: JsonWebKey): Promise<(text: string) => Promise<string>> {
  if (!native) {
    const key = await crypto.subtle.importKey("jwk", jwk, "Ed25519", false, ["sign"]);
    return async (text) =>
      toBase64Url(new Uint8Array(await crypto.subtle.sign("Ed25519", key, bytesOf(text))));
  }
  const key = native.createPrivateKey({ key: { ...jwk }, format: "jwk" });
  return (text) =>
    new Promise((resolve, reject) => {
      native.sign(null, bytesOf(text), key, (error, signature) =>
        error ? reject(error) : resolve(toBase64Url(signature)),
      );
    });
}

export type Verifier = (signature: ArrayBuffer, text: string) => Promise<boolean>;

export async function verifierOf(jwk: JsonWebKey, algorithm: Algorithm): Promise<Verifier> {
  if (!native || algorithm.name !== "Ed25519") {
    const key = await crypto.subtle.importKey("jwk", jwk, algorithm, false, ["verify"]);
    return (signature, text) => crypto.subtle.verify(algorithm, key, signature, bytesOf(text));
  }
  const key = native.createPublicKey({ key: { ...jwk }, format: "jwk" });
  return (signature, text) =>
    new Promise((resolve, reject) => {
      native.verify(null, bytesOf(text), key, new Uint8Array(signature), (error, isValid) =>
        error ? reject(error) : resolve(isValid),
      );
    });
}

const POOL_BYTES = 4096;
let pool = new Uint8Array();
let used = 0;

/** Unpredictable bytes. They are drawn in bulk, and none is given out twice. */
export function randomBytes(length: number): Uint8Array {
  if (used + length > pool.length) {
    pool = crypto.getRandomValues(new Uint8Array(Math.max(length, POOL_BYTES)));
    used = 0;
  }
  used += length;
  return pool.slice(used - length, used);
}
