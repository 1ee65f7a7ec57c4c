import { z } from "zod";
import { jsonIn } from "../../../lib/json.js";
import { VERSION } from "../../../protocol/constants.js";
import { type Call, exchange, ShopRefusal } from "../sessions/http.js";
import { Objection, readDocument } from "../sessions/wire.js";

const MCP_VERSION = "2025-06-18";
const INVALID_PARAMS = -32602;

const Reply = z.object({
  result: z
    .object({
      protocolVersion: z.iso.date().optional(),
      structuredContent: z.unknown().optional(),
      content: z.array(z.object({ text: z.string().optional() })).optional(),
    })
    .optional(),
  error: z
    .object({ code: z.int(), data: z.object({ code: Objection }).optional().catch(undefined) })
    .optional(),
});
type Reply = z.output<typeof Reply>;

export type CallTool = (name: string, args: object, signal: AbortSignal) => Promise<unknown>;

/**
 * Calls tools over Streamable HTTP. UCP's servers mostly keep no state, so the handshake is made
 * only for one that turns a bare call away.
 */
export function mcpTools(send: typeof fetch, url: string, credentials: Call["headers"]): CallTool {
  let connection: Call["headers"];
  let lastId = 0;

  function post(message: object, signal: AbortSignal): ReturnType<typeof exchange> {
    const headers = {
      ...credentials,
      ...connection,
      Accept: "application/json, text/event-stream",
    };
    return exchange(send, { url, headers, body: { jsonrpc: "2.0", ...message }, signal });
  }

  async function initialize(signal: AbortSignal): Promise<void> {
    connection = undefined;
    const params = {
      protocolVersion: MCP_VERSION,
      capabilities: {},
      clientInfo: { name: "agent-offers", version: VERSION },
    };
    const answer = await post({ id: ++lastId, method: "initialize", params }, signal);
    const session = answer.response.headers.get("Mcp-Session-Id");
    connection = {
      "MCP-Protocol-Version": resultOf(answer).protocolVersion ?? MCP_VERSION,
      ...(session && { "Mcp-Session-Id": session }),
    };
    await post({ method: "notifications/initialized" }, signal);
  }

  return async (name, args, signal) => {
    const message = { id: ++lastId, method: "tools/call", params: { name, arguments: args } };
    let answer = await post(message, signal);
    if (answer.response.status === (connection ? 404 : 400)) {
      await initialize(signal);
      answer = await post(message, signal);
    }
    const { structuredContent, content } = resultOf(answer);
    return structuredContent ?? jsonIn(content?.[0]?.text ?? "");
  };
}

function resultOf({
  response,
  text,
}: Awaited<ReturnType<typeof exchange>>): NonNullable<Reply["result"]> {
  const streamed = response.headers.get("Content-Type")?.startsWith("text/event-stream");
  const messages = (streamed ? eventData(text) : [text]).map(jsonIn);
  const reply = messages
    .map((message) => Reply.safeParse(message).data)
    .find((message) => message?.result || message?.error);
  const code = reply?.error?.data?.code;
  // Here a 404 is about the endpoint. It must not pass for a session that is gone.
  if (response.status === 404) throw new Error("The shop's MCP endpoint answered 404.");
  if (!response.ok) throw new ShopRefusal(response.status, code);
  if (reply?.error) throw new ShopRefusal(reply.error.code === INVALID_PARAMS ? 400 : 502, code);
  return readDocument(Reply.shape.result.unwrap(), reply?.result, "MCP result");
}

function eventData(stream: string): string[] {
  return stream.split(/\r?\n\r?\n/).map((event) =>
    event
      .split(/\r?\n/)
      .filter((line) => line.startsWith("data:"))
      .map((line) => line.slice("data:".length))
      .join("\n"),
  );
}
