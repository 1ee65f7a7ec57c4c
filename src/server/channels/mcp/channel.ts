import {
  type CallToolRequest,
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type Tool,
} from "@modelcontextprotocol/server";
import { Hono } from "hono";
import { z } from "zod";
import { publicUrl } from "../../../config/store.js";
import { type Caller, isStrong } from "../../../core/agents/caller.js";
import type { Answer } from "../../../core/negotiation/commit.js";
import { hashOf } from "../../../lib/crypto.js";
import { errorText } from "../../../lib/errors.js";
import { canonicalJson } from "../../../lib/json.js";
import type { Log, LogFields } from "../../../lib/log.js";
import { mendArguments } from "../../../lib/tool-arguments.js";
import { MCP_META, PATHS, VERSION } from "../../../protocol/constants.js";
import { shortestDecimal } from "../../../protocol/money.js";
import { parseInput } from "../../../protocol/parse.js";
import { ok, type Result, refuse } from "../../../protocol/problems.js";
import { CROSS_ORIGIN, json, problemResponse } from "../../../protocol/respond.js";
import { ACCEPT_SIGNATURE } from "../../../protocol/signature-requirements.js";
import { parseJson } from "../../shared/request.js";
import type { ChannelContext } from "../channel.js";
import { randomId } from "../translate.js";
import { disclosureLines } from "../wording.js";
import { MCP_TOOLS, type McpTool, OfferArgument, type ToolOutput } from "./tools.js";
import { answerMessage } from "./transport.js";

const { InvalidParams, InvalidRequest, ParseError } = ProtocolErrorCode;

const ToolCall = z.looseObject({
  method: z.literal("tools/call"),
  params: z.looseObject({ name: z.string(), arguments: z.unknown().optional() }),
});

const HOW_TO_SIGN =
  "Offers are for agents that sign their HTTP requests with Web Bot Auth (RFC 9421). If this MCP host cannot sign, " +
  "its user can add a hosted agent, or the local server `agent-offers mcp`, which signs for it.";

/** The operations as MCP tools over streamable HTTP, with no session. Identity is the request's signature. */
export function mcpChannel(context: ChannelContext): Hono {
  const { store, webmcp } = context.config;
  const origins = new Set(
    [store.url, publicUrl(store), ...webmcp.exposed_to].map((url) => new URL(url).origin),
  );

  /**
   * @route POST /agent-offers/mcp
   * The store's MCP tools, over streamable HTTP with no session. A request holds one call. One with
   * an `Origin` gets 403, unless that is the store's, the gateway's or in `webmcp.exposed_to`.
   */
  return new Hono().post(PATHS.mcp, async (c) => {
    const origin = c.req.header("origin");
    if (origin !== undefined && !origins.has(origin)) {
      return rpcError(403, InvalidRequest, "Pages of this origin may not call this endpoint.");
    }
    const sent = await context.identify(c);
    if (!sent.ok) return problemResponse(sent, CROSS_ORIGIN);
    const { caller, body } = sent.value;
    const message = parseJson(body);
    if (!message.ok) return rpcError(400, ParseError, message.problem.detail);
    // A batch could run hundreds of searches in one request. MCP dropped batches in revision 2025-06-18.
    if (Array.isArray(message.value))
      return rpcError(400, InvalidRequest, "Send one call in each request.");

    // A tool's exception never reaches the app's error handler, so its log line needs the request id.
    const log: Log = (level, event, fields) =>
      context.log(level, event, { ...(c.env as LogFields), ...fields });
    const server = (): Server => createServer({ ...context, log }, caller);
    const response = await answerMessage(server, c.req.raw, withMendedArguments(message.value));
    const headers: Record<string, string> = {
      ...Object.fromEntries(response.headers),
      ...CROSS_ORIGIN,
    };
    if (!isStrong(caller)) headers["accept-signature"] = ACCEPT_SIGNATURE;
    // Read the stream to its end, so that the call has finished when the runtime sees the response.
    const text = response.body && (await response.text());
    return new Response(text, { status: response.status, headers });
  });
}

/** Done before the SDK sees the call, because it refuses `arguments` that are null or JSON text. */
function withMendedArguments(message: unknown): unknown {
  const { data: call } = ToolCall.safeParse(message);
  const tool = call && listTools().find(({ name }) => name === call.params.name);
  if (!tool) return message;
  const mended = mendArguments(call.params.arguments, tool.inputSchema);
  return { ...call, params: { ...call.params, arguments: mended } };
}

function rpcError(status: number, code: ProtocolErrorCode, message: string): Response {
  return json({ jsonrpc: "2.0", id: null, error: { code, message } }, status, CROSS_ORIGIN);
}

/**
 * Uses the SDK's low-level server, which leaves a tool's arguments unchecked. The operations check
 * them, so a bad argument gets the same problem as it would over HTTP.
 */
function createServer(context: ChannelContext, caller: Caller): Server {
  const { name } = context.config.store;
  const server = new Server(
    { name: "agent-offers", title: name, version: VERSION },
    {
      capabilities: { tools: {} },
      instructions: `Find products at ${name}, request an offer, counter it a few times, and accept. ${HOW_TO_SIGN}`,
    },
  );
  server.setRequestHandler("tools/list", () => ({ tools: listTools() }));
  server.setRequestHandler("tools/call", async ({ params }) => {
    const tool = MCP_TOOLS.get(params.name);
    if (!tool) throw new ProtocolError(InvalidParams, "There is no such tool. Call tools/list.");
    try {
      return toToolResult(await callTool(context, caller, tool, params), caller);
    } catch (error) {
      // The SDK would pass the exception's text on to the agent.
      context.log("error", "request_failed", { route: params.name, cause: errorText(error) });
      return toToolResult(refuse("unavailable", "Make the same call again shortly."), caller);
    }
  });
  return server;
}

async function callTool(
  { operations, random }: ChannelContext,
  caller: Caller,
  tool: McpTool,
  { name, arguments: args = {}, _meta }: CallToolRequest["params"],
): Promise<Result<Answer<ToolOutput>>> {
  const takesOffer = "offer_id" in tool.input.shape;
  const target = takesOffer ? parseInput(OfferArgument, args) : ok({ offer_id: "" });
  if (!target.ok) return target;

  /**
   * The same call on the same offer is a replay. A request for an offer is new each time, unless a
   * single-use signature shows that the HTTP request itself was sent again.
   */
  function defaultMessageId(): string {
    if (!takesOffer)
      return caller.strength === "single-use" ? hashOf(caller.nonce) : randomId(random);
    const { total, ...fields } = tool.input.safeParse(args).data ?? {};
    return hashOf(canonicalJson([name, fields, shortestDecimal(String(total))]));
  }

  const message = { ...args, id: _meta?.[MCP_META.id] ?? defaultMessageId() };
  return tool.run({ operations, caller, offerId: target.value.offer_id, message });
}

function toToolResult(result: Result<Answer<ToolOutput>>, caller: Caller): CallToolResult {
  const advice = caller.strength === "unsigned" ? [HOW_TO_SIGN] : [];
  if (!result.ok) {
    // Text only: older clients check structured content against the output schema even in an error.
    const { problem } = result;
    const texts = [
      JSON.stringify(problem),
      ...(problem.code === "signature_required" ? advice : []),
    ];
    return { isError: true, content: textContent(texts) };
  }
  const { message, replayed } = result.value;
  const body = JSON.stringify(message);
  const texts = [body];
  if ("disclosure" in message) {
    const lines = disclosureLines(message.disclosure);
    texts.push(["Show this to the buyer beside the price:", ...lines].join("\n"));
  }
  if ("pricing" in message) texts.push(...advice);
  return {
    structuredContent: JSON.parse(body),
    content: textContent(texts),
    _meta: replayed ? { [MCP_META.replayed]: true } : undefined,
  };
}

function textContent(texts: string[]): CallToolResult["content"] {
  return texts.map((text) => ({ type: "text", text }));
}

/** Built on first use, to keep the conversion of schemas out of start-up. */
let toolList: Tool[] | undefined;

function listTools(): Tool[] {
  toolList ??= [...MCP_TOOLS].map(([name, { title, description, input, output, effect }]) => ({
    name,
    title,
    description,
    inputSchema: toJsonSchema(input),
    outputSchema: toJsonSchema(output),
    annotations: {
      readOnlyHint: effect === "reads",
      destructiveHint: effect === "ends",
      idempotentHint: effect !== "creates",
      openWorldHint: false,
    },
  }));
  return toolList;
}

function toJsonSchema(schema: z.ZodType): Tool["inputSchema"] {
  // Clients that know only draft 7 refuse a newer `$schema`, and these schemas are valid in both.
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return { ...rest, type: "object" } as Tool["inputSchema"];
}
