import { createMcpHandler } from "@modelcontextprotocol/server";
import { Hono } from "hono";
import { publicUrl } from "../../../config/store.js";
import { isStrong } from "../../../core/agents/caller.js";
import type { Log, LogFields } from "../../../lib/log.js";
import { PATHS } from "../../../protocol/constants.js";
import { CROSS_ORIGIN, json, problemResponse } from "../../../protocol/respond.js";
import { ACCEPT_SIGNATURE } from "../../../protocol/signatures/requirements.js";
import { parseJson } from "../../shared/request.js";
import type { ChannelContext } from "../channel.js";
import { mcpServer } from "./server.js";

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;

function rpcError(status: number, code: number, message: string): Response {
  return json({ jsonrpc: "2.0", id: null, error: { code, message } }, status, CROSS_ORIGIN);
}

/** The operations as MCP tools over streamable HTTP, with no session. Identity is the request's signature. */
export function mcpChannel(context: ChannelContext): Hono {
  const { store, webmcp } = context.config;
  const origins = new Set(
    [store.url, publicUrl(store), ...webmcp.exposed_to].map((url) => new URL(url).origin),
  );

  return new Hono().post(PATHS.mcp, async (c) => {
    const origin = c.req.header("origin");
    if (origin !== undefined && !origins.has(origin)) {
      return rpcError(403, INVALID_REQUEST, "Pages of this origin may not call this endpoint.");
    }
    const sent = await context.identify(c);
    if (!sent.ok) return problemResponse(sent, CROSS_ORIGIN);
    const { caller, body } = sent.value;
    const message = parseJson(body);
    if (!message.ok) return rpcError(400, PARSE_ERROR, message.problem.detail);
    // One request would buy hundreds of searches. MCP itself dropped batches in revision 2025-06-18.
    if (Array.isArray(message.value))
      return rpcError(400, INVALID_REQUEST, "Send one call in each request.");

    // The SDK catches what the app would have logged, so the request's id is passed along.
    const log: Log = (level, event, fields) =>
      context.log(level, event, { ...(c.env as LogFields), ...fields });
    const handler = createMcpHandler(() => mcpServer({ ...context, log }, caller), {
      maxSubscriptions: 0,
    });
    const request = new Request(c.req.url, {
      method: "POST",
      headers: c.req.raw.headers,
      body: body.slice(),
    });
    const answer = await handler.fetch(request, { parsedBody: message.value });
    const headers: Record<string, string> = {
      ...Object.fromEntries(answer.headers),
      ...CROSS_ORIGIN,
    };
    if (!isStrong(caller)) headers["accept-signature"] = ACCEPT_SIGNATURE;
    // Read to its end here, so that the call has finished when the runtime sees the response.
    return new Response(answer.body && (await answer.text()), { status: answer.status, headers });
  });
}
