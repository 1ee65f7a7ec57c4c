import { z } from "zod";
import { PATHS } from "../../../protocol/constants.js";
import { TOOLS } from "../mcp/tools.js";
import type { RouteTool } from "./settings.js";

const OFFER = `${PATHS.offers}/{offer_id}`;
const ROUTES: Readonly<Record<string, string>> = {
  list_products: PATHS.catalog,
  request_offer: PATHS.offers,
  get_offer: OFFER,
  counter_offer: `${OFFER}/counter`,
  accept_offer: `${OFFER}/accept`,
  reject_offer: `${OFFER}/reject`,
  expire_offer: `${OFFER}/expire`,
};

/** The MCP tools, each with the HTTP route that a page calls for it. */
export function routeTools(base: string): RouteTool[] {
  return [...TOOLS].map(([name, { title, description, input, effect }]) => {
    const path = ROUTES[name];
    if (!path) throw new Error(`the tool ${name} has no route`);
    return {
      name,
      title,
      description,
      inputSchema: z.toJSONSchema(input, { io: "input" }),
      annotations: { readOnlyHint: effect === "reads", consequentialHint: effect === "ends" },
      method: effect === "reads" ? "GET" : "POST",
      url: base + path,
    };
  });
}
