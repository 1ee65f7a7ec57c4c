// UCP's MCP transport, on the official SDK. It is loaded only for a shop that has no REST API.

import {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { jsonIn } from "../../../lib/json.js";
import { SECOND } from "../../../lib/time.js";
import { VERSION } from "../../../protocol/constants.js";
import { callShop, ShopError, ShopRefusal } from "../sessions/http.js";
import { ShopCode } from "../sessions/session.js";

const ErrorData = z.object({ code: ShopCode });
const ErrorResponse = z.object({ error: z.object({ data: ErrorData }) });

/** The SDK makes no handshake if it is given a session id, and it does not send an empty one. */
const NO_SESSION = "";
/** A caller stops waiting when its own signal aborts. This ends the request that it leaves behind. */
const REQUEST_TIMEOUT_MS = 20 * SECOND;

export type CallTool = (
  name: string,
  args: Record<string, unknown>,
  signal: AbortSignal,
) => Promise<unknown>;

/**
 * Most UCP servers keep no MCP session, so the handshake is made only when a server asks for one:
 * with 400 to a call that has no session, or with 404 to a call whose session it has lost.
 */
export function mcpTools(
  send: typeof fetch,
  url: string,
  headers: Readonly<Record<string, string>>,
): CallTool {
  // Calls in a session share one client, because it numbers the requests. If two clients shared a session,
  // their numbers would collide, and the server would give one buyer's checkout to another.
  const sessionless = connect(NO_SESSION);
  let session: Promise<Client> | undefined;

  async function connect(sessionId?: string): Promise<Client> {
    const client = new Client({ name: "agent-offers", version: VERSION });
    const transport = new StreamableHTTPClientTransport(new URL(url), {
      sessionId,
      requestInit: { headers, redirect: "manual" },
      fetch: (_, init) => post(send, url, init),
    });
    await client.connect(transport);
    return client;
  }

  /** Concurrent calls share one handshake. If it fails, the next call starts from no session. */
  function reconnect(failed: Promise<Client>): Promise<Client> {
    if (!session || session === failed) {
      session = connect();
      session.catch(() => {
        session = undefined;
      });
    }
    return session;
  }

  async function callTool(
    ...[params, options]: Parameters<Client["callTool"]>
  ): ReturnType<Client["callTool"]> {
    const connection = session ?? sessionless;
    const client = await connection;
    try {
      return await client.callTool(params, options);
    } catch (error) {
      const needsHandshake = client.transport?.sessionId ? 404 : 400;
      if (!(error instanceof ShopRefusal && error.status === needsHandshake)) throw error;
      return (await reconnect(connection)).callTool(params, options);
    }
  }

  return async (name, args, signal) => {
    try {
      const { structuredContent, content } = await callTool({ name, arguments: args }, { signal });
      const [first] = content;
      return structuredContent ?? jsonIn(first?.type === "text" ? first.text : "");
    } catch (error) {
      throw shopErrorOf(error, url, signal);
    }
  };
}

/** The SDK's `fetch`, under the same limits as every other call to the shop. */
async function post(
  send: typeof fetch,
  url: string,
  init: RequestInit | undefined,
): Promise<Response> {
  // After a handshake the SDK asks for a stream of the server's own messages, which are not needed.
  if (init?.method !== "POST") return new Response(null, { status: 405 });
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const { response, text } = await callShop(send, url, { ...init, signal });
  if (response.ok) return new Response(text || null, response);
  const code = ErrorResponse.safeParse(jsonIn(text)).data?.error.data.code;
  throw new ShopRefusal(response.status, code);
}

/** The SDK's errors are not passed on: they quote the shop's answer, which may quote our key. */
function shopErrorOf(error: unknown, url: string, signal: AbortSignal): ShopError {
  // Over MCP a 404 is about the endpoint, and must not be taken for a checkout session that is gone.
  if (error instanceof ShopRefusal && error.status === 404) {
    return new ShopError("The shop's MCP endpoint answered 404.");
  }
  if (error instanceof ShopError) return error;
  if (error instanceof ProtocolError) {
    const status = error.code === ProtocolErrorCode.InvalidParams ? 400 : 502;
    return new ShopRefusal(status, ErrorData.safeParse(error.data).data?.code);
  }
  return new ShopError(
    signal.aborted
      ? `${new URL(url).origin} took too long.`
      : "The shop's MCP result cannot be read.",
  );
}
