// Hands one JSON-RPC message to the SDK, and answers in a form that the caller's Accept allows.

import {
  createMcpHandler,
  isLegacyRequest,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";

/**
 * The SDK refuses a caller that does not name both JSON and event streams, and streams to the
 * revisions before 2026. Plain HTTP clients name neither or JSON alone, and get JSON here.
 */
export async function answerMessage(
  createServer: () => Server,
  { url, headers: sent }: Request,
  message: unknown,
): Promise<Response> {
  const takesStream = /\btext\/event-stream\b/i.test(sent.get("accept") ?? "");
  const headers = new Headers(sent);
  headers.set("accept", "application/json, text/event-stream");
  const request = new Request(url, { method: "POST", headers });
  if (takesStream || !(await isLegacyRequest(request, message))) {
    const handler = createMcpHandler(createServer, { maxSubscriptions: 0 });
    return handler.fetch(request, { parsedBody: message });
  }
  const server = createServer();
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request, { parsedBody: message });
  } finally {
    await server.close();
  }
}
