import type { Config } from "../../config/schema.js";
import { readBounded } from "../../lib/read-body.js";
import { LLMS_HEADERS, llmsText, shopAnswer } from "../../server/documents.js";

const MAX_BYTES = 2 * 1024 * 1024;

/** The shop's llms.txt with the link in it. It is asked for afresh, without the visitor's cookies. */
export async function shopLlms(config: Config, request: Request): Promise<Response> {
  const shop = await fetch(request.url);
  const answer = shopAnswer(shop.status, (name) => shop.headers.get(name));
  if (answer === "stands") return shop;
  if (answer === "none") await shop.body?.cancel();
  const own = await readBounded(answer === "text" ? shop.body : null, MAX_BYTES);
  if (!own) return fetch(request.url);
  return new Response(llmsText(config, new TextDecoder().decode(own)), { headers: LLMS_HEADERS });
}
