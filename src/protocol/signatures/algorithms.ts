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
export const ALGORITHM_OF_KEY_TYPE: ReadonlyMap<unknown, SignatureAlgorithm> = new Map([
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
