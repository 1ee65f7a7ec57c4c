import type { Refusal } from "../../../protocol/problems.js";
import { type HeaderSet, problemResponse } from "../../../protocol/respond.js";

/** A refusal in a channel's own format, with the status and headers that it has over HTTP. */
export function refusedAs(refusal: Refusal, body: string, headers: HeaderSet): Response {
  return new Response(body, problemResponse(refusal, headers));
}
