import type { JWK } from "jose";
import { createSigner, signedFetch } from "./sign.js";

/** A `fetch` that signs each request as this agent: for an MCP client's `fetch` option, say. */
export async function signingFetch(identity: { key: JWK; agent: string }): Promise<typeof fetch> {
  return signedFetch(await createSigner(identity), (...args) => fetch(...args));
}
