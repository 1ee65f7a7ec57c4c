import {
  type CallToolRequest,
  type CallToolResult,
  type Tool as ListedTool,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from "@modelcontextprotocol/server";
import { base64url } from "jose";
import { z } from "zod";
import type { Caller } from "../../../core/agents/caller.js";
import type { Answer } from "../../../core/negotiation/commit.js";
import { hashOf } from "../../../lib/crypto.js";
import { errorText } from "../../../lib/errors.js";
import { canonicalJson } from "../../../lib/json.js";
import { MCP_META, VERSION } from "../../../protocol/constants.js";
import { shortestDecimal } from "../../../protocol/money.js";
import { parseInput } from "../../../protocol/parse.js";
import { ok, type Result, refuse } from "../../../protocol/problems.js";
import type { ChannelContext } from "../channel.js";
import { OnOffer, type Output, TOOLS, type Tool } from "./tools.js";

const HOW_TO_SIGN =
  "Offers are for agents that sign their HTTP requests with Web Bot Auth (RFC 9421). If this MCP host cannot sign, " +
  "its user can add the local server `agent-offers mcp`, which signs for it.";

/**
 * The low-level server, because the operations check the arguments themselves: a bad one then gets the
 * protocol's problem, as it would over HTTP.
 */
export function mcpServer(context: ChannelContext, caller: Caller): Server {
  const { name } = context.config.store;
  const server = new Server(
    { name: "agent-offers", title: name, version: VERSION },
    {
      capabilities: { tools: {} },
      instructions: `Find products at ${name}, request an offer, counter it a few times, and accept. ${HOW_TO_SIGN}`,
    },
  );
  server.setRequestHandler("tools/list", () => ({ tools: listedTools() }));
  server.setRequestHandler("tools/call", async ({ params }) => {
    const tool = TOOLS.get(params.name);
    if (!tool)
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        "There is no such tool. Call tools/list.",
      );
    try {
      return resultOf(await call(context, caller, tool, params), caller);
    } catch (error) {
      // The SDK would pass the exception's text on to the agent.
      context.log("error", "request_failed", { route: params.name, cause: errorText(error) });
      return resultOf(refuse("unavailable", "Make the same call again shortly."), caller);
    }
  });
  return server;
}

async function call(
  { operations, random }: ChannelContext,
  caller: Caller,
  tool: Tool,
  { name, arguments: args = {}, _meta }: CallToolRequest["params"],
): Promise<Result<Answer<Output>>> {
  const isOnOffer = "offer_id" in tool.input.shape;
  const target = isOnOffer ? parseInput(OnOffer, args) : ok({ offer_id: "" });
  if (!target.ok) return target;

  function defaultId(): string {
    // A new offer each time, unless a single-use signature shows this to be the same request again.
    if (!isOnOffer)
      return caller.strength === "single-use" ? hashOf(caller.nonce) : base64url.encode(random(24));
    const { total, ...fields } = tool.input.safeParse(args).data ?? {};
    return hashOf(canonicalJson([name, fields, shortestDecimal(String(total))]));
  }

  const message = { ...args, id: _meta?.[MCP_META.id] ?? defaultId() };
  return tool.run({ operations, caller, offerId: target.value.offer_id, message });
}

function text(...texts: string[]): CallToolResult["content"] {
  return texts.map((line) => ({ type: "text", text: line }));
}

function resultOf(result: Result<Answer<Output>>, caller: Caller): CallToolResult {
  const advice = caller.strength === "unsigned" ? [HOW_TO_SIGN] : [];
  if (!result.ok) {
    // As text only: older clients check structured content against the output schema even in an error.
    const { problem } = result;
    return {
      isError: true,
      content: text(
        JSON.stringify(problem),
        ...(problem.code === "signature_required" ? advice : []),
      ),
    };
  }
  const { message, replayed } = result.value;
  const body = JSON.stringify(message);
  return {
    structuredContent: JSON.parse(body),
    content: text(body, ...disclosureOf(message), ...("pricing" in message ? advice : [])),
    _meta: replayed ? { [MCP_META.replayed]: true } : undefined,
  };
}

function disclosureOf(message: Output): string[] {
  if (!("disclosure" in message)) return [];
  const { statement, labels } = message.disclosure;
  return [
    [
      "Show this to the buyer beside the price:",
      statement,
      ...labels.map((label) => label.text),
    ].join("\n"),
  ];
}

function objectSchema(schema: z.ZodType): ListedTool["inputSchema"] {
  // Without `$schema`: clients that know only draft 7 refuse to compile a newer one, and these fit both.
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return { ...rest, type: "object" } as ListedTool["inputSchema"];
}

let listed: ListedTool[] | undefined;

function listedTools(): ListedTool[] {
  listed ??= [...TOOLS].map(([name, { title, description, input, output, effect }]) => ({
    name,
    title,
    description,
    inputSchema: objectSchema(input),
    outputSchema: objectSchema(output),
    annotations: {
      readOnlyHint: effect === "reads",
      destructiveHint: effect === "ends",
      idempotentHint: effect !== "creates",
      openWorldHint: false,
    },
  }));
  return listed;
}
