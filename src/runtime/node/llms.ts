import type { IncomingMessage, ServerResponse } from "node:http";
import type { Config } from "../../config/schema.js";
import { LLMS_HEADERS, llmsText, shopAnswer } from "../../server/documents.js";

/** With these the app could answer with a 304, a part of the text, or compressed bytes. */
const REQUEST_HEADERS_TO_DROP = ["accept-encoding", "if-none-match", "if-modified-since", "range"];
/** These describe the app's own response, and would be wrong for the one with the link. */
const RESPONSE_HEADERS_TO_DROP = [
  "content-encoding",
  "content-length",
  "content-security-policy",
  "etag",
  "last-modified",
  "location",
];

/** Buffers the app's own response for llms.txt, and sends it with the gateway's link added. */
export function addLlmsLink(
  config: Config,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  for (const name of REQUEST_HEADERS_TO_DROP) delete request.headers[name];
  const { writeHead, write, end } = response;
  const chunks: Uint8Array[] = [];

  function buffer([chunk, ...rest]: unknown[]): void {
    const encoding = typeof rest[0] === "string" ? (rest[0] as BufferEncoding) : undefined;
    if (typeof chunk === "string") chunks.push(Buffer.from(chunk, encoding));
    else if (chunk instanceof Uint8Array) chunks.push(chunk);
    const done = [chunk, ...rest].find((argument) => typeof argument === "function");
    if (done) process.nextTick(done);
  }

  response.writeHead = (status: number, ...rest: unknown[]) => {
    response.statusCode = status;
    const headers = pairsOf(rest.find((argument) => typeof argument === "object"));
    for (const [name] of headers) response.removeHeader(name);
    for (const [name, value] of headers) response.appendHeader(name, value);
    return response;
  };

  response.write = (...args: unknown[]) => {
    buffer(args);
    return true;
  };

  response.end = (...args: unknown[]) => {
    buffer(args);
    Object.assign(response, { writeHead, write, end });
    const body = Buffer.concat(chunks);
    const answer = shopAnswer(response.statusCode, (name) => response.getHeader(name));
    // A proxy that forwards `rawHeaders` still asks for compression, and gets it.
    const isCompressed = (response.getHeader("content-encoding") ?? "identity") !== "identity";
    if (answer === "stands" || (answer === "text" && isCompressed)) return response.end(body);
    for (const name of RESPONSE_HEADERS_TO_DROP) response.removeHeader(name);
    response.writeHead(200, "OK", LLMS_HEADERS);
    return response.end(llmsText(config, answer === "text" ? body.toString() : undefined));
  };
}

/** `writeHead` takes an object, a list of pairs, or a flat list of names and values. */
function pairsOf(headers: unknown): [string, string][] {
  const list = Array.isArray(headers) ? headers : Object.entries(headers ?? {});
  const pairs = Array.isArray(list[0])
    ? list
    : list.flatMap((name, index) => (index % 2 === 0 ? [[name, list[index + 1]]] : []));
  return pairs.filter(([, value]) => value !== undefined);
}
