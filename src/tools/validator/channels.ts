// Sends a request to the store over HTTP or MCP, once.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, ListToolsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { gatewayOf } from "../../buyer/client/discover.js";
import { MAX_RESPONSE_BYTES, type Transport } from "../../buyer/client/transport.js";
import { errorText, rootCause } from "../../lib/errors.js";
import { jsonIn } from "../../lib/json.js";
import { readBoundedText } from "../../lib/read-body.js";
import { SECOND } from "../../lib/time.js";
import { MCP_META, PATHS, VERSION } from "../../protocol/constants.js";
import type { Discovery } from "../../protocol/discovery.js";
import { NoResponseError, type StoreRequest, type StoreResponse } from "./exchange.js";
import { at, textOf, truncate } from "./json.js";
import type { HttpRequest, StepSigner } from "./signing.js";
import type { Operation } from "./suite.js";

const MERCHANT_PATHS: Partial<Record<Operation, (id: string) => string>> = {
  hold: () => "/redemptions",
  confirm: (id) => `/redemptions/${id}/confirm`,
  release: (id) => `/redemptions/${id}/release`,
  approve: (id) => `/reviews/${id}/approve`,
  decline: (id) => `/reviews/${id}/decline`,
  withdraw: () => "/withdrawals",
};

export type ChannelClient = (request: StoreRequest) => Promise<StoreResponse>;

export function httpChannel(
  transport: Transport,
  store: Discovery,
  sign: StepSigner,
  merchantToken?: string,
): ChannelClient {
  return async (request) => {
    const [method, url] = routeOf(request, store);
    const body =
      method === "POST" ? (request.raw ?? JSON.stringify(request.message ?? {})) : undefined;
    const http = { method, url, body };
    const headers: Record<string, string> = body ? { "content-type": "application/json" } : {};
    if (!(request.operation in MERCHANT_PATHS)) Object.assign(headers, await sign(request, http));
    else if (merchantToken && request.by !== "nobody")
      headers.authorization = `Bearer ${merchantToken}`;
    return sendHttp(transport, http, { ...headers, ...request.headers });
  };
}

function routeOf(
  { operation, on = "", method, message }: StoreRequest,
  store: Discovery,
): [method: string, url: string] {
  // The store chose the id, and encodeURIComponent throws on half of a surrogate pair.
  const id = encodeURIComponent(on.replace(/\p{Surrogate}/gu, "\ufffd"));
  const merchantPath = MERCHANT_PATHS[operation]?.(id);
  if (merchantPath) return ["POST", gatewayOf(store) + PATHS.merchant + merchantPath];
  switch (operation) {
    case "fetch":
      return [method ?? "GET", on.startsWith("/") ? gatewayOf(store) + on : on];
    case "list_products": {
      const url = new URL(store.catalog_endpoint);
      for (const [name, value] of Object.entries(message ?? {}))
        url.searchParams.set(name, textOf(value));
      return ["GET", url.href];
    }
    case "request_offer":
      return ["POST", store.offer_endpoint];
    case "get_offer":
      return ["GET", `${store.offer_endpoint}/${id}`];
    default:
      return ["POST", `${store.offer_endpoint}/${id}/${operation.replace("_offer", "")}`];
  }
}

/** Carries an HTTP error response through the MCP client, which would keep only its text. */
class HttpStatusError extends Error {
  constructor(readonly response: StoreResponse) {
    super(`status ${response.status}`);
  }
}

/** Calls the store's tools with the official MCP client, which connects on the first request. */
export function mcpChannel(
  transport: Transport,
  endpoint: string,
  sign: StepSigner,
): ChannelClient {
  const options = { timeout: transport.timeout };
  // The client cannot tell `fetch` which request it is sending, so `fetch` signs for the latest.
  // That is safe because only copies of one step are ever in flight together.
  let latest: StoreRequest | undefined;
  let connection: Promise<Client> | undefined;

  async function signedFetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
    // The validator needs no notifications, so it declines the client's GET for an event stream.
    if (init.method !== "POST") return new Response(null, { status: 405 });
    const http = { method: "POST", url: String(url), body: String(init.body) };
    const request = at(jsonIn(http.body), "method") === "tools/call" ? latest : undefined;
    const response = await sendHttp(transport, http, {
      ...Object.fromEntries(new Headers(init.headers)),
      ...(request && (await sign(request, http))),
      ...request?.headers,
    });
    const { status, headers, text } = response;
    if (status >= 300) throw new HttpStatusError(response);
    return new Response(text || null, { status, headers });
  }

  async function connect(): Promise<Client> {
    const client = new Client({ name: "agent-offers-validator", version: VERSION });
    const http = new StreamableHTTPClientTransport(new URL(endpoint), { fetch: signedFetch });
    await client.connect(http, options);
    return client;
  }

  return async (request) => {
    latest = request;
    connection ??= connect().catch((error) => {
      connection = undefined;
      throw error;
    });
    try {
      return await sendMcp(await connection, request, options);
    } catch (error) {
      if (error instanceof HttpStatusError) return error.response;
      if (error instanceof NoResponseError) throw error;
      const reason = errorText(error);
      if (/timed out/.test(reason)) throw new NoResponseError(`an answer from ${endpoint} in time`);
      return { body: undefined, text: `The MCP client: ${truncate(reason, 500)}`, replayed: false };
    }
  };
}

async function sendMcp(
  client: Client,
  { operation, on, message }: StoreRequest,
  options: { timeout: number },
): Promise<StoreResponse> {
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
  const call = { method: "tools/call", params } as const;
  const result = await client.request(call, CallToolResultSchema, options);
  const texts = result.content.flatMap((part) => (part.type === "text" ? [part.text] : []));
  const text = texts.join("\n");
  const replayed = result._meta?.[MCP_META.replayed] === true;
  // The result is parsed again so that the limit on nesting applies to it, as to an HTTP body.
  if (!result.isError)
    return { body: jsonIn(JSON.stringify(result.structuredContent ?? null)), text, replayed };
  const body = jsonIn(texts[0] ?? "");
  return { status: Number(textOf(at(body, "status"))) || 400, body, text, replayed };
}

/** Limits the wait and the size of the response, and follows no redirect. */
async function sendHttp(
  { fetch, timeout }: Transport,
  { method, url, body }: HttpRequest,
  headers: Record<string, string>,
): Promise<Required<StoreResponse>> {
  const signal = AbortSignal.timeout(timeout);
  try {
    const response = await fetch(url, { method, body, headers, redirect: "manual", signal });
    const text = await readBoundedText(response.body, MAX_RESPONSE_BYTES);
    if (text === undefined) throw new Error("its answer is over 2 MiB");
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: jsonIn(text),
      text,
      replayed: response.headers.get("idempotent-replayed") === "true",
    };
  } catch (error) {
    const why = signal.aborted ? `none came within ${timeout / SECOND} s` : rootCause(error);
    throw new NoResponseError(`an answer from ${new URL(url).origin}: ${why}`);
  }
}
