import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { VERSION } from "../../protocol/constants.js";
import type { Purchase } from "../purchase/purchase.js";
import { callTool, TOOLS, toolsOf, UNTRUSTED_NOTICE } from "./tools.js";

/** The buyer's tools for an MCP host. The list follows what the person has approved. */
export function createBuyerMcpServer(purchase: Purchase, deskUrl: string): McpServer {
  const server = new McpServer(
    { name: "agent-offers-buyer", version: VERSION },
    {
      capabilities: { tools: { listChanged: true } },
      instructions: `You haggle with stores for a person, who sets the mandate and approves every purchase at their desk, ${deskUrl}. Never ask them for an approval code. ${UNTRUSTED_NOTICE}`,
    },
  );

  const registered = TOOLS.map((tool) => {
    const { name, description, input: inputSchema, readOnly = false } = tool;
    const annotations = { readOnlyHint: readOnly, destructiveHint: name === "accept_offer" };
    const run = async (input: unknown): Promise<CallToolResult> => {
      const outcome = await callTool(purchase, deskUrl, name, input);
      return {
        content: [{ type: "text", text: JSON.stringify(outcome) }],
        structuredContent: outcome,
        isError: "error" in outcome,
      };
    };
    return {
      tool,
      handle: server.registerTool(name, { description, inputSchema, annotations }, run),
    };
  });

  const follow = (): void => {
    const present = toolsOf(purchase);
    for (const { tool, handle } of registered) {
      const enabled = present.includes(tool);
      if (handle.enabled !== enabled) handle.update({ enabled });
    }
  };
  follow();
  purchase.addEventListener("change", follow);
  return server;
}
