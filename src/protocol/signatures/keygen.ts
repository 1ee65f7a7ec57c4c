import type { JWK } from "jose";
import { bareKey, thumbprintOf } from "./keys.js";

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
