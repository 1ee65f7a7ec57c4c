import { type IncomingMessage, request as requestHttp } from "node:http";
import { request as requestHttps } from "node:https";
import type { LookupFunction } from "node:net";
import {
  type FetchPublic,
  fetchableUrl,
  type Reach,
  reachOfAddress,
  reachOfHost,
  UnknownHostError,
} from "../../lib/fetch-public.js";
import { askSystem, type Lookup } from "./dns.js";

/**
 * Fetches a stranger's URL. The socket connects to the same addresses that were checked, which defeats
 * DNS rebinding. No proxy is used and no connection is reused.
 */
export function nodeFetchPublic(options: { lookup?: Lookup } = {}): FetchPublic {
  const { lookup = askSystem } = options;
  return async (text, { allowPrivate, signal, ...init }) => {
    const url = fetchableUrl(text, allowPrivate);
    const allowed = new Set([reachOfHost(url)]);
    if (allowPrivate) allowed.add("loopback");
    const send = url.protocol === "https:" ? requestHttps : requestHttp;
    const request = new Request(url, init);
    const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
    const message = await new Promise<IncomingMessage>((resolve, reject) => {
      const settings = {
        agent: false,
        signal,
        method: request.method,
        headers: { ...Object.fromEntries(request.headers), "accept-encoding": "identity" },
        lookup: guardedLookup(lookup, allowed, signal),
      };
      send(url, settings, resolve)
        .on("error", reject)
        .on("close", () => reject(new Error("The connection closed without an answer.")))
        .end(body);
    });
    try {
      return responseOf(message);
    } catch (error) {
      message.destroy();
      throw error;
    }
  };
}

function guardedLookup(
  lookup: Lookup,
  allowed: ReadonlySet<Reach>,
  signal: AbortSignal,
): LookupFunction {
  return async (hostname, { all }, callback) => {
    const addresses = await lookup(hostname, signal).catch(() => []);
    const [first] = addresses;
    if (!first) callback(new UnknownHostError(`${hostname} does not resolve.`), []);
    else if (addresses.some(({ address }) => !allowed.has(reachOfAddress(address)))) {
      callback(new UnknownHostError(`${hostname} does not resolve to public addresses only.`), []);
    } else if (all) callback(null, addresses);
    else callback(null, first.address, first.family);
  };
}

function responseOf(message: IncomingMessage): Response {
  const status = message.statusCode ?? 0;
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(message.headersDistinct)) {
    for (const value of values) headers.append(name, value);
  }
  if ([204, 205, 304].includes(status)) {
    message.destroy();
    return new Response(null, { status, headers });
  }
  // Pulled by hand: Readable.toWeb can throw outside any handler when it is cancelled mid-body.
  const chunks: AsyncIterator<Uint8Array> = message[Symbol.asyncIterator]();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const next = await chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel: () => void message.destroy(),
  });
  return new Response(body, { status, headers });
}
