import { CompactSign, calculateJwkThumbprint, importJWK, type JWK } from "jose";
import { PROOF_TYPE, type ProofClaims } from "../../protocol/responses.js";

const encoder = new TextEncoder();

/** Signs offers, so that a buyer can show a third party what the store offered. */
export interface Prover {
  readonly jwks: { readonly keys: readonly JWK[] };
  /** A compact JWS. */
  sign(claims: ProofClaims): Promise<string>;
}

/** Ed25519 is deterministic, so an offer's proof is signed again on each read and never stored. */
export async function createProver({ kty, crv, x, d }: JWK): Promise<Prover> {
  const key = await importJWK({ kty, crv, x, d }, "EdDSA");
  const kid = await calculateJwkThumbprint({ kty, crv, x });
  const header = { alg: "EdDSA", typ: PROOF_TYPE, kid };
  return {
    jwks: { keys: [{ kty, crv, x, kid, alg: "EdDSA", use: "sig" }] },
    // `SignJWT` would first make a deep copy of the claims, which slows every offer.
    sign: (claims) =>
      new CompactSign(encoder.encode(JSON.stringify(claims))).setProtectedHeader(header).sign(key),
  };
}
