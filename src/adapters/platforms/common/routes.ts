// What the platforms' own routes share: their addresses, and how a webhook is taken.

import { publicUrl, type StoreConfig } from "../../../config/store.js";
import { readBounded } from "../../../lib/read-body.js";
import { PATHS } from "../../../protocol/constants.js";

const WEBHOOK_ANSWERS = {
  received: { status: 200, text: "Received." },
  repeated: { status: 200, text: "Already received." },
  bad_signature: { status: 401, text: "The signature does not verify." },
};

/** The public address of a path that the platform's checkout answers, such as `/webhooks`. */
export function routeUrl(store: StoreConfig, platform: string, path: string): string {
  return `${publicUrl(store)}${PATHS.checkout}/${platform}${path}`;
}

export function noSuchRoute(): Response {
  return new Response("There is nothing at this address.", { status: 404 });
}

/** Answers a webhook. `receive` checks the body's signature before it acts, and says how that went. */
export async function answerWebhook(
  request: Request,
  maxBytes: number,
  receive: (body: Uint8Array<ArrayBuffer>) => Promise<keyof typeof WEBHOOK_ANSWERS>,
): Promise<Response> {
  if (request.method !== "POST")
    return new Response("Webhooks are posted.", { status: 405, headers: { allow: "POST" } });
  const body = await readBounded(request.body, maxBytes);
  if (!body) return new Response(`A webhook holds at most ${maxBytes} bytes.`, { status: 413 });
  const { status, text } = WEBHOOK_ANSWERS[await receive(body)];
  return new Response(text, { status });
}
