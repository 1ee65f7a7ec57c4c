import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { VERSION } from "../../protocol/constants.js";
import type { Purchase } from "../purchase/purchase.js";
import { availableTools, callTool, TOOLS, UNTRUSTED_NOTICE } from "./tools.js";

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
      const result = await callTool(purchase, deskUrl, name, input);
      return {
        content: [{ type: "text", text: JSON.stringify(result) }],
        structuredContent: result,
        isError: "error" in result,
      };
    };
    return {
      tool,
      handle: server.registerTool(name, { description, inputSchema, annotations }, run),
    };
  });

  const updateList = (): void => {
    const available = availableTools(purchase);
    for (const { tool, handle } of registered) {
      const enabled = available.includes(tool);
      if (handle.enabled !== enabled) handle.update({ enabled });
    }
  };
  updateList();
  purchase.addEventListener("change", updateList);
  return server;
}
