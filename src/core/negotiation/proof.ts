// Signs offers, so that a buyer can show a third party what the store offered.

import { calculateJwkThumbprint, type JWK } from "jose";
import { base64urlOf, ed25519Signer } from "../../lib/crypto.js";
import { type Clock, type Instant, SECOND } from "../../lib/time.js";
import {
  PROOF_TYPE,
  type ProofClaims,
  QUOTE_PROOF_TYPE,
  type QuoteClaims,
} from "../../protocol/responses.js";

/** A stored format. A store's keys are kept oldest first, and the last has no `until`. */
export interface ProofKey {
  /** A private Ed25519 key. */
  readonly key: JWK;
  /** It signs the offers issued from this time, until the next key's. */
  readonly from: Instant;
  /** When it leaves the published set. */
  readonly until?: Instant;
}

export interface Prover {
  jwks(): { readonly keys: readonly JWK[] };
  /** A compact JWS. */
  sign(claims: ProofClaims | QuoteClaims): Promise<string>;
}

export function keyIdOf({ kty, crv, x }: JWK): Promise<string> {
  return calculateJwkThumbprint({ kty, crv, x });
}

/**
 * Ed25519 is deterministic, so an offer's proof is signed again on each read and never stored. An
 * offer keeps the key of its time for as long as that is published, and so keeps its proof.
 */
export async function createProver(keys: readonly ProofKey[], now: Clock): Promise<Prover> {
  const signers = await Promise.all(
    keys.map(async ({ key: { kty, crv, x, d }, from, until = Number.POSITIVE_INFINITY }) => {
      const kid = await keyIdOf({ kty, crv, x });
      const publicKey = { kty, crv, x, kid, alg: "EdDSA", use: "sig" };
      return { from, until, kid, publicKey, sign: await ed25519Signer({ kty, crv, x, d }) };
    }),
  );
  const published = (): typeof signers => signers.filter(({ until }) => now() < until);

  return {
    jwks: () => ({ keys: published().map(({ publicKey }) => publicKey) }),
    async sign(claims) {
      const usable = published();
      const signer = usable.findLast(({ from }) => from <= claims.iat * SECOND) ?? usable[0];
      if (!signer) throw new Error("the store has no key to sign with");
      const typ = "offer_id" in claims ? PROOF_TYPE : QUOTE_PROOF_TYPE;
      const header = { alg: "EdDSA", typ, kid: signer.kid };
      const signed = [header, claims].map((part) => base64urlOf(JSON.stringify(part))).join(".");
      return `${signed}.${await signer.sign(signed)}`;
    },
  };
}
