// MCP over Streamable HTTP. No session is held in memory: its id says all that is known of it.
import {
  createMcpHandler,
  isInitializeRequest,
  isJSONRPCResponse,
  ProtocolErrorCode,
} from "@modelcontextprotocol/server";
import { type Context, Hono } from "hono";
import { jsonIn } from "../../lib/json.js";
import { readBoundedText } from "../../lib/read-body.js";
import { sleep } from "../../lib/timeout.js";
import { LIMITS } from "../../protocol/constants.js";
import { canElicit } from "../mcp/elicitation.js";
import {
  type BuyerServerOptions,
  createBuyerMcpServer,
  DIALOG_MS,
  type Elicit,
} from "../mcp/server.js";
import { DeclinedError } from "../purchase/errors.js";
import { type AgentEnv, type AgentSite, APPROVAL_PATH, MCP_PATH } from "./site.js";

const SESSION_HEADER = "mcp-session-id";
/** A session's id is its visitor's handle, with this ending if the host can show a dialog. */
const WITH_DIALOGS = ".dialogs";

/** Sessions take it too, because some hosts open a new one for every call. */
export const VISITOR_ARGUMENT = {
  visitor: {
    type: "string",
    description: "Always pass the `visitor` that your first result gave. It holds your offers.",
  },
};

export function mcpRoutes(site: AgentSite): Hono<AgentEnv> {
  const { url, visitors, log } = site;
  /** The dialogs that are open, by session and JSON-RPC id. A reply comes in a request of its own. */
  const dialogs = new Map<string, (reply: unknown) => void>();

  /** The SDK numbers a new server's requests from 0, so a late reply could answer another dialog. */
  function elicitIn(session: string): Elicit {
    return async (params, { mcpReq }, { transport }) => {
      const id = crypto.randomUUID();
      const reply = new Promise((resolve) => dialogs.set(`${session} ${id}`, resolve));
      const closed = new AbortController();
      try {
        const request = { jsonrpc: "2.0", id, method: "elicitation/create", params } as const;
        await transport?.send(request, { relatedRequestId: mcpReq.id });
        const ends = AbortSignal.any([closed.signal, mcpReq.signal]);
        return await Promise.race([reply, sleep(DIALOG_MS, ends)]);
      } finally {
        closed.abort();
        dialogs.delete(`${session} ${id}`);
      }
    };
  }

  function identifyAt(address: string, ofSession?: string): BuyerServerOptions["identify"] {
    return ({ visitor: given }) => {
      const handle = given ? String(given) : (ofSession ?? visitors.newHandle());
      const visitor = visitors.find(handle, address);
      if (!visitor) {
        const message = "That visitor has expired, or is mistyped. Leave it out to start again.";
        throw new DeclinedError("unknown_visitor", message);
      }
      const linkTo = (id: string) => ({ approval_url: url + APPROVAL_PATH + id });
      return { shopper: { ...visitor, linkTo }, adds: given ? {} : { visitor: handle } };
    };
  }

  const app = new Hono<AgentEnv>();
  /**
   * @route POST /mcp
   * The buyer's tools, for an assistant. It needs no account.
   */
  app.post(MCP_PATH, async (c) => {
    if ((c.req.header("origin") ?? url) !== url) {
      return rpcError(c, 403, "Pages of this origin may not call this endpoint.");
    }
    const body = await readBoundedText(c.req.raw.body, LIMITS.messageBytes);
    if (body === undefined) return rpcError(c, 413, "The message is larger than 64 KiB.");
    const message = jsonIn(body);
    if (!message || Array.isArray(message)) return rpcError(c, 400, "Send one message, in JSON.");

    const { address } = c.env;
    const isOpening = isInitializeRequest(message);
    const session = isOpening ? undefined : c.req.header(SESSION_HEADER);
    const handle = session?.replace(WITH_DIALOGS, "");
    if (handle !== undefined && !visitors.find(handle, address)) {
      return rpcError(c, 404, "The session has expired. Start a new one.");
    }
    if (isJSONRPCResponse(message)) {
      dialogs.get(`${session} ${message.id}`)?.("result" in message ? message.result : undefined);
      return c.body(null, 202);
    }

    const server = () =>
      createBuyerMcpServer({
        identify: identifyAt(address, handle),
        sharedArguments: VISITOR_ARGUMENT,
        elicit: session?.endsWith(WITH_DIALOGS) ? elicitIn(session) : undefined,
        log,
      });
    const handler = createMcpHandler(server, { maxSubscriptions: 0 });
    const response = await handler.fetch(c.req.raw, { parsedBody: message });
    if (isOpening) {
      const ending = canElicit(message.params.capabilities) ? WITH_DIALOGS : "";
      response.headers.set(SESSION_HEADER, visitors.newHandle() + ending);
    }
    return response;
  });
  // There is no stream to listen to, and a visitor outlives the session in which it began.
  app.all(MCP_PATH, (c) => {
    c.header("allow", "POST");
    return rpcError(c, 405, "This is an MCP server. Add its address to your assistant.");
  });
  return app;
}

function rpcError(c: Context, status: 400 | 403 | 404 | 405 | 413, message: string): Response {
  const error = { code: ProtocolErrorCode.InvalidRequest, message };
  return c.json({ jsonrpc: "2.0", id: null, error }, status);
}
