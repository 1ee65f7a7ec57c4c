import type { Refusal, Result } from "./problems.js";
import { ACCEPT_SIGNATURE } from "./signature-requirements.js";

export type HeaderSet = Readonly<Record<string, string>>;

/**
 * The agents' routes use no cookies, so any page may call them. The merchant's never get these.
 * Hono's `cors` copies every Response to add them, which makes an offer about a tenth slower.
 */
export const CROSS_ORIGIN: HeaderSet = {
  "access-control-allow-origin": "*",
  "access-control-expose-headers": "Accept-Signature, Idempotent-Replayed, Retry-After",
};

export function jsonText(
  text: string,
  status: number,
  ...sets: (HeaderSet | undefined)[]
): Response {
  const headers = { "content-type": "application/json", "cache-control": "no-store" };
  return new Response(text, { status, headers: Object.assign(headers, ...sets) });
}

export function json(value: unknown, status = 200, headers?: HeaderSet): Response {
  return jsonText(JSON.stringify(value), status, headers);
}

export function problemResponse({ problem }: Refusal, extra?: HeaderSet): Response {
  const headers: Record<string, string> = { "content-type": "application/problem+json", ...extra };
  if (problem.retry_after !== undefined) headers["retry-after"] = String(problem.retry_after);
  if (problem.code.startsWith("signature_")) headers["accept-signature"] = ACCEPT_SIGNATURE;
  return json(problem, problem.status, headers);
}

export function respond(result: Result<unknown>, headers?: HeaderSet): Response {
  return result.ok ? json(result.value, 200, headers) : problemResponse(result, headers);
}

export function preflight(): Response {
  const headers = {
    ...CROSS_ORIGIN,
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers":
      "Content-Type, Content-Digest, Signature, Signature-Input, Signature-Agent, *",
    "access-control-max-age": "86400",
  };
  return new Response(null, { status: 204, headers });
}
