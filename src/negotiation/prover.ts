import { CompactSign, calculateJwkThumbprint, importJWK, type JWK } from "jose";
import { PROOF_TYPE, type ProofClaims } from "../protocol/proof.js";

export interface Prover {
  readonly jwks: { readonly keys: readonly JWK[] };
  sign(claims: ProofClaims): Promise<string>;
}

const encoder = new TextEncoder();

/** Ed25519 is deterministic, so an offer's proof is signed again on each read and never stored. */
export async function createProver({ kty, crv, x, d }: JWK): Promise<Prover> {
  const key = await importJWK({ kty, crv, x, d }, "EdDSA");
  const kid = await calculateJwkThumbprint({ kty, crv, x });
  const header = { alg: "EdDSA", typ: PROOF_TYPE, kid };
  return {
    jwks: { keys: [{ kty, crv, x, kid, alg: "EdDSA", use: "sig" }] },
    sign: (claims) =>
      new CompactSign(encoder.encode(JSON.stringify(claims))).setProtectedHeader(header).sign(key),
  };
}
