import { calculateJwkThumbprint, type JWK } from "jose";
import { encodeText, signerOf } from "../../lib/crypto.js";
import { PROOF_TYPE, type ProofClaims } from "../../protocol/proof.js";

export interface Prover {
  readonly jwks: { readonly keys: readonly JWK[] };
  /** A compact JWS. */
  sign(claims: ProofClaims): Promise<string>;
}

/** Ed25519 is deterministic, so an offer's proof is signed again on each read and never stored. */
export async function createProver({ kty, crv, x, d }: JWK): Promise<Prover> {
  const sign = await signerOf({ kty, crv, x, d });
  const kid = await calculateJwkThumbprint({ kty, crv, x });
  const header = encodeText(JSON.stringify({ alg: "EdDSA", typ: PROOF_TYPE, kid }));
  return {
    jwks: { keys: [{ kty, crv, x, kid, alg: "EdDSA", use: "sig" }] },
    async sign(claims) {
      const input = `${header}.${encodeText(JSON.stringify(claims))}`;
      return `${input}.${await sign(input)}`;
    },
  };
}
