import type { Config } from "../../config/schema.js";
import { llmsText } from "../../doors/http/llms.js";
import { CROSS_ORIGIN } from "../../doors/http/respond.js";
import { readBounded } from "../../protocol/read-body.js";

const MAX_BYTES = 2 * 1024 * 1024;

/** The shop's llms.txt with the link in it. It is asked for afresh, without the visitor's cookies. */
export async function shopLlms(config: Config, request: Request): Promise<Response> {
  const shop = await fetch(request.url);
  // A fault at the shop is not the same as having no such file.
  if (shop.status >= 500) return shop;
  // A single-page app answers every unknown path with its HTML.
  const isText = shop.status === 200 && !shop.headers.get("content-type")?.includes("html");
  if (!isText) await shop.body?.cancel();
  const own = await readBounded(isText ? shop.body : null, MAX_BYTES);
  if (!own) return fetch(request.url);
  return new Response(llmsText(config, new TextDecoder().decode(own)), {
    headers: { "content-type": "text/plain; charset=utf-8", ...CROSS_ORIGIN },
  });
}
