import type { JSX } from "hono/jsx/jsx-runtime";
import { hashOf } from "../../../lib/crypto.js";
import type { Refusal } from "../../../protocol/problems.js";
import { ACCEPT_SIGNATURE } from "../../../protocol/signatures/requirements.js";
import { refusedAs } from "../shoppers/refused.js";
import { STYLE } from "./style.js";

const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  // A shared cache would give one buyer's form token, or offer, to the next.
  "cache-control": "no-store",
  "content-security-policy": `default-src 'none'; style-src 'sha256-${hashOf(STYLE)}'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'`,
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
  "accept-signature": ACCEPT_SIGNATURE,
};

export async function page(element: JSX.Element, refusal?: Refusal): Promise<Response> {
  const html = String(await element);
  return refusal ? refusedAs(refusal, html, HEADERS) : new Response(html, { headers: HEADERS });
}

export function seeOther(location: string): Response {
  return new Response(null, { status: 303, headers: { location, "cache-control": "no-store" } });
}
