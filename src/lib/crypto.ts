import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64url } from "jose";

// Every offer pays for hashing, verifying and signing, and Node's own calls cost a fraction of the
// portable ones. `getBuiltinModule` leaves no `node:` import for a Worker's or a page's bundler.
const isNode = (globalThis.navigator?.userAgent ?? "Node.js").startsWith("Node.js");
const builtIn = isNode ? globalThis.process?.getBuiltinModule : undefined;
const [native, buffer] = [builtIn?.("node:crypto"), builtIn?.("node:buffer")];

const encoder = new TextEncoder();

function bytesOf(text: string): Uint8Array<ArrayBuffer> {
  return buffer ? buffer.Buffer.from(text) : encoder.encode(text);
}

export function base64urlOf(text: string): string {
  return buffer ? buffer.Buffer.from(text).toString("base64url") : base64url.encode(text);
}

/** SHA-256 as unpadded base64url. Synchronous, since a thread hop would cost more than the hash. */
export function hashOf(data: string | Uint8Array): string {
  if (native) return native.hash("sha256", data, "base64url");
  return base64url.encode(sha256(typeof data === "string" ? bytesOf(data) : data));
}

/** The `index`th of eight whole numbers, from 0 up to but not including `below`, which is under 2^21. */
export type SecretNumbers = (index: number, below: number) => number;

/** Numbers that are always the same for a subject, and that nobody can guess without the secret. */
export function secretNumbers(secret: Uint8Array): (subject: string) => SecretNumbers {
  const keyed = hmac.create(sha256, secret);
  return (subject) => {
    const digest = keyed.clone().update(encoder.encode(subject)).digest();
    const words = new DataView(digest.buffer, digest.byteOffset);
    return (index, below) => Math.floor((words.getUint32(4 * index) * below) / 2 ** 32);
  };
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

/** Gives the text's signature as unpadded base64url. */
export type Signer = (text: string) => Promise<string>;

export async function ed25519Signer(jwk: JsonWebKey): Promise<Signer> {
  if (!native) {
    const key = await crypto.subtle.importKey("jwk", jwk, "Ed25519", false, ["sign"]);
    return async (text) =>
      base64url.encode(new Uint8Array(await crypto.subtle.sign("Ed25519", key, bytesOf(text))));
  }
  const key = native.createPrivateKey({ key: { ...jwk }, format: "jwk" });
  return (text) =>
    new Promise((resolve, reject) => {
      native.sign(null, bytesOf(text), key, (error, signature) =>
        error ? reject(error) : resolve(signature.toString("base64url")),
      );
    });
}

/** Unpredictable bytes. */
export function randomBytes(length: number): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(length));
}

/** Compares hashes, so that the time taken says nothing about the secret. */
export function isSameSecret(given: string, expected: string): boolean {
  return hashOf(given) === hashOf(expected);
}
