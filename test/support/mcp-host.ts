import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OlderHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";
import type { Json } from "./gateway.js";

/** The older official client, with sessions, and the newer one in the revision that has none. */
export const REVISIONS = ["2025", "2026"];

export const APPROVE = { action: "accept", content: { approve: true } };

const INFO = { name: "test", version: "1" };

type Server = string | { command: string; args: string[] };

/** An MCP host, at a URL or over stdio. With `reply` it takes elicitation. */
export async function mcpHost(server: Server, revision = "2025", reply?: () => Json) {
  const capabilities = reply ? { elicitation: {} } : {};
  const isOlder = revision === "2025";
  const client: Json = isOlder
    ? new OlderClient(INFO, { capabilities })
    : new Client(INFO, { capabilities, versionNegotiation: { mode: "auto" } });
  /** What the person was asked, and all that the model was told. */
  const [dialogs, texts]: string[][] = [[], []];
  if (reply) {
    client.setRequestHandler(isOlder ? ElicitRequestSchema : "elicitation/create", ({ params }) => {
      dialogs.push(params.message);
      return reply();
    });
  }
  await client.connect(
    typeof server === "string"
      ? new (isOlder ? OlderHttp : StreamableHTTPClientTransport)(new URL(server))
      : new (isOlder ? OlderStdio : StdioClientTransport)({ ...server, stderr: "ignore" }),
  );
  onTestFinished(() => client.close());
  let visitor: string | undefined;
  return {
    client,
    dialogs,
    texts,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    /** Passes the visitor on, as a model would, where there is no session to hold it. */
    async call(name: string, input = {}): Promise<Json> {
      const result = await client.callTool({ name, arguments: { visitor, ...input } });
      texts.push(result.content[0].text);
      if (!isOlder) visitor ??= result.structuredContent.visitor;
      return result.structuredContent;
    },
  };
}
