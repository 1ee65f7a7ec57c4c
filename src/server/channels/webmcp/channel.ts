import { Hono } from "hono";
import { z } from "zod";
import { publicUrl } from "../../../config/store.js";
import { PATHS } from "../../../protocol/constants.js";
import { CROSS_ORIGIN } from "../../../protocol/respond.js";
import type { ChannelContext } from "../channel.js";
import { MCP_TOOLS } from "../mcp/tools.js";
import { script } from "./script.generated.js";
import type { ScriptSettings } from "./settings.js";

const HEADERS = {
  ...CROSS_ORIGIN,
  "content-type": "text/javascript; charset=utf-8",
  "cache-control": "public, max-age=300",
  "cross-origin-resource-policy": "cross-origin",
  "x-content-type-options": "nosniff",
};

/**
 * The script calls the HTTP routes.
 *
 * @route GET /agent-offers/webmcp.js
 * A script for the shop's pages, which gives the store's tools to an agent in the browser.
 */
export function webMcpChannel({ config }: ChannelContext): Hono {
  let source: string | undefined;
  return new Hono().get(`${PATHS.root}/webmcp.js`, () => {
    source ??= `(settings=>{${script}})(${JSON.stringify(scriptSettings(config))});\n`;
    return new Response(source, { headers: HEADERS });
  });
}

function scriptSettings({ store, webmcp }: ChannelContext["config"]): ScriptSettings {
  return {
    tools: [...MCP_TOOLS].map(([name, { title, description, input, path, effect }]) => ({
      name,
      title,
      description,
      inputSchema: z.toJSONSchema(input, { io: "input" }),
      annotations: { readOnlyHint: effect === "reads", consequentialHint: effect === "ends" },
      method: effect === "reads" ? "GET" : "POST",
      url: publicUrl(store) + path,
    })),
    exposedTo: webmcp.exposed_to,
  };
}
