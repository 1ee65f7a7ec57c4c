import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, ListToolsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Transport } from "../../buyer/client/transport.js";
import { jsonIn } from "../../lib/json.js";
import { MCP_META, VERSION } from "../../protocol/constants.js";
import { type Call, type Door, type Reply, Silence } from "./exchange.js";
import { at, clip, textOf } from "./json.js";
import type { Sign } from "./signatures.js";
import { transmit } from "./wire.js";

/** Carries an HTTP refusal through the SDK, which would keep only its text. */
class Refused extends Error {
  constructor(readonly reply: Reply) {
    super(`status ${reply.status}`);
  }
}

/** The tools, through the official client. Calls that run at once must be signed alike. */
export function mcpDoor(transport: Transport, endpoint: string, sign: Sign): Door {
  let current: Call | undefined;
  let connected: Promise<Client> | undefined;

  async function signedFetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
    // The validator listens for nothing, so it opens no stream.
    if (init.method !== "POST") return new Response(null, { status: 405 });
    const request = { method: "POST", url: String(url), body: String(init.body) };
    const call = at(jsonIn(request.body), "method") === "tools/call" ? current : undefined;
    const reply = await transmit(transport, request, {
      ...Object.fromEntries(new Headers(init.headers)),
      ...(call && (await sign(call, request))),
      ...call?.headers,
    });
    if (reply.status >= 300) throw new Refused(reply);
    return new Response(reply.text || null, { status: reply.status, headers: reply.headers });
  }

  async function connect(): Promise<Client> {
    const client = new Client({ name: "agent-offers-validator", version: VERSION });
    const wire = new StreamableHTTPClientTransport(new URL(endpoint), { fetch: signedFetch });
    await client.connect(wire, { timeout: transport.timeout });
    return client;
  }

  async function send(client: Client, { operation, on, message }: Call): Promise<Reply> {
    const options = { timeout: transport.timeout };
    if (operation === "list_tools") {
      const body = await client.request({ method: "tools/list" }, ListToolsResultSchema, options);
      return { body, text: JSON.stringify(body), replayed: false };
    }
    const { id, ...fields } = message ?? {};
    const params = {
      name: operation,
      arguments: { ...fields, offer_id: on },
      _meta: id === undefined ? undefined : { [MCP_META.id]: id },
    };
    const result = await client.request(
      { method: "tools/call", params },
      CallToolResultSchema,
      options,
    );
    const texts = result.content.flatMap((part) => (part.type === "text" ? [part.text] : []));
    const text = texts.join("\n");
    const replayed = result._meta?.[MCP_META.replayed] === true;
    if (!result.isError)
      return { body: jsonIn(JSON.stringify(result.structuredContent ?? null)), text, replayed };
    const body = jsonIn(texts[0] ?? "");
    return { status: Number(textOf(at(body, "status"))) || 400, body, text, replayed };
  }

  return async (call) => {
    current = call;
    connected ??= connect();
    const client = connected.catch((error) => {
      connected = undefined;
      throw error;
    });
    try {
      return await send(await client, call);
    } catch (error) {
      if (error instanceof Refused) return error.reply;
      if (error instanceof Silence) throw error;
      const { message } = error as Error;
      if (/timed out/.test(message)) throw new Silence(`an answer from ${endpoint} in time`);
      return { body: undefined, text: `The MCP client: ${clip(message, 500)}`, replayed: false };
    }
  };
}
