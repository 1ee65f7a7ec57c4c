// The Worker verifies a signature, and tells the Durable Object what it found in one header.

import type { Caller } from "../../core/agents/caller.js";
import type { Verify } from "../../core/agents/verify-signature.js";
import { ok, type Result } from "../../protocol/problems.js";

const HEADER = "agent-offers-verdict";

export const UNSIGNED: Result<Caller> = ok({ strength: "unsigned" });

/** Every request to the object is made here, so whatever a client put in the header is overwritten. */
export function withVerdict(
  request: Request,
  verdict: Result<Caller>,
  body: BodyInit | null,
): Request {
  const headers = new Headers(request.headers);
  headers.set(HEADER, encodeURIComponent(JSON.stringify(verdict)));
  if (body !== request.body) headers.delete("content-length");
  // A redirect is the client's to follow.
  return new Request(request.url, { method: request.method, headers, body, redirect: "manual" });
}

/** The object has no address of its own: only the Worker's binding reaches it. */
export const readVerdict: Verify = async ({ headers }) => {
  const verdict = headers.get(HEADER);
  return verdict === null ? UNSIGNED : JSON.parse(decodeURIComponent(verdict));
};
