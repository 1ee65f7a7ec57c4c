// How the Worker calls the Durable Object. The Worker verifies the signature, and passes on the result
// in a header. The object can trust that header, because only the Worker's binding can reach it.

import type { Caller } from "../../core/agents/caller.js";
import type { Verify } from "../../core/agents/verify-signature.js";
import { ok, type Result } from "../../protocol/problems.js";

/** Declared here, so that a shop need not install Cloudflare's types. */
export interface Env {
  readonly AGENT_OFFERS?: {
    getByName(name: string): { fetch(request: Request): Promise<Response> };
  };
}

/** Never change this: another name is another, empty store. */
const OBJECT_NAME = "store";
const VERIFICATION_HEADER = "agent-offers-verdict";

export const UNSIGNED: Result<Caller> = ok({ strength: "unsigned" });

/** Every call to the object is made here, so whatever a client put in the header is overwritten. */
export function callStore(
  { AGENT_OFFERS }: Env,
  request: Request,
  verification: Result<Caller>,
  body: BodyInit | null,
): Promise<Response> {
  if (!AGENT_OFFERS) throw new Error("wrangler.toml binds no Durable Object as AGENT_OFFERS");
  const headers = new Headers(request.headers);
  headers.set(VERIFICATION_HEADER, encodeURIComponent(JSON.stringify(verification)));
  if (body !== request.body) headers.delete("content-length");
  // A redirect goes back to the client, which follows it.
  return AGENT_OFFERS.getByName(OBJECT_NAME).fetch(
    new Request(request.url, { method: request.method, headers, body, redirect: "manual" }),
  );
}

/** Takes the place of signature verification inside the object. */
export const readVerification: Verify = async ({ headers }) => {
  const verification = headers.get(VERIFICATION_HEADER);
  return verification === null ? UNSIGNED : JSON.parse(decodeURIComponent(verification));
};
