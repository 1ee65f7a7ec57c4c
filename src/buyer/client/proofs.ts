import { type CompactVerifyResult, compactVerify, createLocalJWKSet, errors } from "jose";
import { z } from "zod";
import { errorText } from "../../lib/errors.js";
import { canonicalJson } from "../../lib/json.js";
import type { Discovery } from "../../protocol/discovery.js";
import { type Offer, PROOF_TYPE, proofClaims } from "../../protocol/responses.js";
import { StoreError } from "./errors.js";
import { fetchDocument, readAnswer, type Transport } from "./transport.js";

const KeySet = z.object({ keys: z.array(z.looseObject({ kty: z.string() })).max(100) });

type Keys = ReturnType<typeof createLocalJWKSet>;

/** Checks that the store signed exactly this offer, for this agent. An expired offer still passes. */
export function createProofVerifier(
  transport: Transport,
  discovery: Discovery,
  agent: string,
): (offer: Offer) => Promise<void> {
  let cached: Keys | undefined;

  async function fetchKeys(): Promise<Keys> {
    const answer = await fetchDocument(transport, discovery.jwks_uri);
    cached = createLocalJWKSet(readAnswer(answer, KeySet));
    return cached;
  }

  async function faultUnder(keys: Keys, offer: Offer): Promise<unknown> {
    try {
      const signed = await compactVerify(offer.proof, keys, { algorithms: ["EdDSA", "Ed25519"] });
      return difference(signed, proofClaims(offer, discovery.store.url, agent));
    } catch (error) {
      return error;
    }
  }

  return async (offer) => {
    const known = cached;
    let fault = await faultUnder(known ?? (await fetchKeys()), offer);
    // The store may have a new key since its set was read.
    if (known && fault instanceof errors.JWKSNoMatchingKey) {
      fault = await faultUnder(await fetchKeys(), offer);
    }
    if (fault !== undefined) {
      throw new StoreError("proof_invalid", `The offer's proof fails: ${errorText(fault)}.`);
    }
  };
}

function difference(signed: CompactVerifyResult, expected: object): string | undefined {
  if (signed.protectedHeader.typ !== PROOF_TYPE) return `its type is not ${PROOF_TYPE}`;
  const claims: Record<string, unknown> = JSON.parse(new TextDecoder().decode(signed.payload));
  const differing = Object.entries(expected).find(
    // When the store signed is its own business: the offer's terms do not depend on it.
    ([name, value]) => name !== "iat" && canonicalJson(claims[name]) !== canonicalJson(value),
  );
  return differing && `it was signed with another "${differing[0]}"`;
}
