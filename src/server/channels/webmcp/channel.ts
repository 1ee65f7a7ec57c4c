import { Hono } from "hono";
import { publicUrl } from "../../../config/store.js";
import { PATHS } from "../../../protocol/constants.js";
import { CROSS_ORIGIN } from "../../../protocol/respond.js";
import type { ChannelContext } from "../channel.js";
import { script } from "./script.generated.js";
import { routeTools } from "./tools.js";

const HEADERS = {
  ...CROSS_ORIGIN,
  "content-type": "text/javascript; charset=utf-8",
  "cache-control": "public, max-age=300",
  "cross-origin-resource-policy": "cross-origin",
  "x-content-type-options": "nosniff",
};

/** One script, which offers the HTTP routes to a browser's agent as tools. */
export function webMcpChannel({ config: { store, webmcp } }: ChannelContext): Hono {
  function source(): string {
    const settings = { tools: routeTools(publicUrl(store)), exposedTo: webmcp.exposed_to };
    return `(settings=>{${script}})(${JSON.stringify(settings)});\n`;
  }

  let built: string | undefined;
  return new Hono().get(`${PATHS.root}/webmcp.js`, () => {
    built ??= source();
    return new Response(built, { headers: HEADERS });
  });
}
