import { base64url, type JWK } from "jose";
import { hashOf, type Verifier, verifierOf } from "../../lib/crypto.js";
import { canonicalJson } from "../../lib/json.js";
import { type Instant, SECOND } from "../../lib/time.js";
import type { HeaderSet } from "../respond.js";
import { DIRECTORY_MEDIA_TYPE } from "../signature-requirements.js";

export interface SignatureAlgorithm {
  /** The name in the RFC 9421 registry. */
  readonly name: string;
  readonly curve?: string;
  /** The JWK members that hold the public key, and those that hold the private one. */
  readonly publicParts: readonly string[];
  readonly privateParts: readonly string[];
  /** Serves WebCrypto's `importKey`, `sign` and `verify` alike. */
  readonly webCrypto: Algorithm & Partial<EcKeyImportParams & EcdsaParams & RsaPssParams>;
}

/** By JWK `kty`. The key decides the algorithm; a signature's `alg` can only agree with it. */
const ALGORITHM_OF_KEY_TYPE: ReadonlyMap<unknown, SignatureAlgorithm> = new Map([
  [
    "OKP",
    {
      name: "ed25519",
      curve: "Ed25519",
      publicParts: ["x"],
      privateParts: ["d"],
      webCrypto: { name: "Ed25519" },
    },
  ],
  [
    "EC",
    {
      name: "ecdsa-p256-sha256",
      curve: "P-256",
      publicParts: ["x", "y"],
      privateParts: ["d"],
      webCrypto: { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" },
    },
  ],
  [
    "RSA",
    {
      name: "rsa-pss-sha512",
      publicParts: ["n", "e"],
      privateParts: ["d", "p", "q", "dp", "dq", "qi"],
      webCrypto: { name: "RSA-PSS", hash: "SHA-512", saltLength: 64 },
    },
  ],
]);

export const ALGORITHMS: string[] = [...ALGORITHM_OF_KEY_TYPE.values()].map(({ name }) => name);

/** A JWK as someone else wrote it: no member can be taken on trust. */
type Members = Readonly<Record<string, unknown>>;

export interface PublicKey {
  readonly thumbprint: string;
  readonly kid: string | undefined;
  readonly algorithm: string;
  readonly notBefore: Instant;
  readonly expiresAt: Instant;
  readonly verify: Verifier;
}

const MAX_KID_LENGTH = 256;

/** Why this JWK cannot serve as an agent's public key, as a phrase to follow its name. */
export function keyFault(jwk: unknown): string | undefined {
  if (typeof jwk !== "object" || jwk === null) return "must be a JSON Web Key";
  const members = jwk as Members;
  const algorithm = ALGORITHM_OF_KEY_TYPE.get(members.kty);
  if (!algorithm) return "must have kty OKP, EC or RSA";
  const secret = algorithm.privateParts.find((part) => members[part] !== undefined);
  if (secret) return `holds the private part "${secret}": give the public key only`;
  if (algorithm.curve && members.crv !== algorithm.curve) return `must have crv ${algorithm.curve}`;
  if (members.use !== undefined && members.use !== "sig") return 'must have use "sig", or none';
  for (const part of algorithm.publicParts) {
    const fault = partFault(part, decode(members[part]));
    if (fault) return fault;
  }
  const time = ["nbf", "exp"].find((name) => typeof (members[name] ?? 0) !== "number");
  return time && `must have "${time}" in Unix seconds, or none`;
}

function partFault(part: string, bytes: Uint8Array | undefined): string | undefined {
  if (!bytes?.length) return `must have "${part}" in base64url`;
  if (part === "n") {
    const start = bytes.findIndex((byte) => byte !== 0);
    const bits = start < 0 ? 0 : (bytes.length - start) * 8 + 24 - Math.clz32(bytes[start] ?? 0);
    return bits >= 2048 && bits <= 4096 ? undefined : `must have 2048 to 4096 bits, not ${bits}`;
  }
  if (part === "e") {
    // A long exponent would let a stranger's key make every check slow.
    const exponent = bytes.reduce((value, byte) => value * 256 + byte, 0);
    const sound = bytes.length <= 4 && exponent >= 3 && exponent % 2 === 1;
    return sound ? undefined : 'must have an odd exponent "e", from 3 up to 32 bits';
  }
  return bytes.length === 32 ? undefined : `must have 32 bytes in "${part}", not ${bytes.length}`;
}

function decode(text: unknown): Uint8Array | undefined {
  if (typeof text !== "string" || !/^[\w-]{1,700}={0,2}$/.test(text)) return undefined;
  try {
    return base64url.decode(text);
  } catch {
    return undefined;
  }
}

export function algorithmOf(jwk: object): SignatureAlgorithm {
  const algorithm = ALGORITHM_OF_KEY_TYPE.get((jwk as Members).kty);
  if (!algorithm) throw new TypeError("The key must have kty OKP, EC or RSA.");
  return algorithm;
}

/** The key material alone. Runtimes disagree on which `alg` and `key_ops` they will import. */
export function bareKey(jwk: object, half: "public" | "private"): JsonWebKey {
  const { curve, publicParts, privateParts } = algorithmOf(jwk);
  const parts = half === "public" ? publicParts : [...publicParts, ...privateParts];
  const names = ["kty", ...(curve ? ["crv"] : []), ...parts];
  return Object.fromEntries(names.map((name) => [name, (jwk as Members)[name]]));
}

/** RFC 7638. This is a signature's `keyid`. */
export function thumbprintOf(jwk: object): string {
  return hashOf(canonicalJson(bareKey(jwk, "public")));
}

/** Takes a JWK that has no `keyFault`. It is imported when first used, and then kept. */
export function publicKeyOf(jwk: object): PublicKey {
  const { kid, nbf, exp } = jwk as Members;
  const { name, webCrypto } = algorithmOf(jwk);
  const material = bareKey(jwk, "public");
  let verifier: Verifier | undefined;
  return {
    thumbprint: thumbprintOf(jwk),
    kid: typeof kid === "string" && kid.length <= MAX_KID_LENGTH ? kid : undefined,
    algorithm: name,
    notBefore: instantOf(nbf) ?? Number.NEGATIVE_INFINITY,
    expiresAt: instantOf(exp) ?? Number.POSITIVE_INFINITY,
    async verify(signature, base): Promise<boolean> {
      try {
        verifier ??= await verifierOf(material, webCrypto);
        return await verifier(signature, base);
      } catch {
        // A point off its curve, or on some runtimes a signature of the wrong length.
        return false;
      }
    },
  };
}

/** Unix seconds, unless they would reach past the year 5000: then milliseconds were meant. */
function instantOf(value: unknown): Instant | undefined {
  if (typeof value !== "number") return undefined;
  return value > 1e11 ? value : value * SECOND;
}

/** By thumbprint, or failing that by the `kid` that the same directory gives a key. */
export function findKey(keys: readonly PublicKey[], keyid: string): PublicKey | undefined {
  return keys.find((key) => key.thumbprint === keyid) ?? keys.find((key) => key.kid === keyid);
}

/** A new Ed25519 key pair. Both halves carry the thumbprint as `kid`. */
export async function generateAgentKey(): Promise<{ privateKey: JWK; publicKey: JWK }> {
  const pair = (await crypto.subtle.generateKey("Ed25519", true, ["sign"])) as CryptoKeyPair;
  const jwk = await crypto.subtle.exportKey("jwk", pair.privateKey);
  const kid = thumbprintOf(jwk);
  return {
    privateKey: { ...bareKey(jwk, "private"), kid },
    publicKey: { ...bareKey(jwk, "public"), kid },
  };
}

/** The key directory for an agent to host. Private parts are left out, should a key have them. */
export function directoryOf(publicKeys: readonly JWK[]): { keys: JWK[] } {
  return {
    keys: publicKeys.map((jwk) => ({
      ...bareKey(jwk, "public"),
      kid: thumbprintOf(jwk),
      use: "sig",
    })),
  };
}

/** That directory as it is served. */
export function directoryResponse(publicKeys: readonly JWK[], headers?: HeaderSet): Response {
  return new Response(JSON.stringify(directoryOf(publicKeys)), {
    headers: { "content-type": DIRECTORY_MEDIA_TYPE, ...headers },
  });
}
