// The Worker's half of the gateway. It passes the shop's own traffic on, verifies signatures, caches
// public reads, and makes at most one call to the Durable Object for each request.

import { Context } from "hono";
import QuickLRU from "quick-lru";
import type { Config } from "../../config/schema.js";
import { publicUrl } from "../../config/store.js";
import { createDirectories } from "../../core/agents/key-directories.js";
import { claimsLiveCheck } from "../../core/agents/live-check.js";
import { createVerifier } from "../../core/agents/verify-signature.js";
import { readBoundedText } from "../../lib/read-body.js";
import { forwardOnly, SECOND } from "../../lib/time.js";
import { LIMITS, PATHS } from "../../protocol/constants.js";
import { ok } from "../../protocol/problems.js";
import { REQUEST_ID } from "../../server/app.js";
import { LLMS_HEADERS, llmsText, shopAnswer } from "../../server/documents.js";
import { addressOf, identifyWith } from "../../server/shared/request.js";
import { callStore, type Env, UNSIGNED } from "./binding.js";
import { workerFetchPublic } from "./fetch-public.js";
import { unavailable } from "./log.js";
import {
  BACK_OFFICE_PATHS,
  CHAT_CHANNEL_PATHS,
  CORE_PATHS,
  isAmong,
  PUBLIC_READS,
} from "./paths.js";

/** QuickLRU holds up to twice `maxSize` entries. */
const CACHE = { maxSize: 32, maxAge: 10 * SECOND };
const MAX_CACHED_BYTES = 256 * 1024;
const MAX_LLMS_BYTES = 2 * 1024 * 1024;

export type Router = (request: Request, env: Env) => Promise<Response>;

export function createRouter(config: Config): Router {
  const { store, identity, chat } = config;
  const { pathOf, publicUrlOf } = addressOf(store);
  const gatewayPaths = chat.enabled ? [...CORE_PATHS, ...CHAT_CHANNEL_PATHS] : CORE_PATHS;
  const shopHost = new URL(store.url).host;
  const isOnShopHost = new URL(publicUrl(store)).host === shopHost;
  const now = (): number => Date.now();
  const directories = createDirectories({
    fetchPublic: workerFetchPublic(store),
    now: forwardOnly(now),
  });
  const verify = createVerifier({ identity, directories, now });
  // Only the object has the secret that vouches for a live check's key, so it verifies those itself.
  const identify = identifyWith(
    async (request) => (claimsLiveCheck(request.headers) ? UNSIGNED : verify(request)),
    store,
  );
  // In the isolate's memory, so that a new deployment never serves an old one's responses.
  const cache = new QuickLRU<string, { body: ArrayBuffer; headers: [string, string][] }>(CACHE);

  /** Only an unsigned GET is cached, because its response is the same for everyone. */
  async function cached(
    request: Request,
    key: string,
    load: () => Promise<Response>,
  ): Promise<Response> {
    if (request.method !== "GET" || request.headers.has("signature")) return load();
    let entry = cache.get(key);
    if (!entry) {
      const response = await load();
      if (response.status !== 200) return response;
      const headers = [...response.headers].filter(([name]) => name !== REQUEST_ID);
      entry = { body: await response.arrayBuffer(), headers };
      if (entry.body.byteLength <= MAX_CACHED_BYTES) cache.set(key, entry);
    }
    return new Response(entry.body, { headers: entry.headers });
  }

  async function answer(request: Request, env: Env, path: string): Promise<Response> {
    if (isAmong(PUBLIC_READS, path)) {
      const key = publicUrlOf(request.url);
      return cached(request, key, () => callStore(env, request, UNSIGNED, null));
    }
    if (isAmong(BACK_OFFICE_PATHS, path)) {
      const response = await callStore(env, request, UNSIGNED, await bodyOf(request));
      // So that the merchant sees an import at once, at least through this isolate.
      if (response.ok && request.method !== "GET") cache.clear();
      return response;
    }
    const identified = await identify(new Context(request));
    // A refusal is passed on too, because each channel words it in its own way.
    if (!identified.ok) return callStore(env, request, identified, null);
    const { caller, body } = identified.value;
    return callStore(env, request, ok(caller), body.length > 0 ? body.slice() : null);
  }

  return (request, env) => {
    const path = pathOf(request.url);
    const hasShopBehind = isOnShopHost || new URL(request.url).host === shopHost;
    if (!hasShopBehind || isAmong(gatewayPaths, path)) {
      return answer(request, env, path).catch(unavailable);
    }
    if (path !== PATHS.llms || request.method !== "GET") return fetch(request);
    // Keyed by the URL as it came: each host and prefix on the routes may have a file of its own.
    return cached(request, request.url, () => shopLlms(config, request.url));
  };
}

/** For a configuration that cannot be used: the gateway's paths answer 503, and the shop stays up. */
export function unavailableRouter(error: unknown): Router {
  return async (request) =>
    isAmong(CORE_PATHS, new URL(request.url).pathname) ? unavailable(error) : fetch(request);
}

/** Only a large body is streamed, since the runtime drops the connection if a stream is left unread. */
async function bodyOf(request: Request): Promise<BodyInit | null> {
  const length = Number(request.headers.get("content-length") ?? Number.POSITIVE_INFINITY);
  return request.body && length <= LIMITS.messageBytes ? request.arrayBuffer() : request.body;
}

/** The shop's llms.txt with the gateway's link added. It is fetched without the visitor's cookies. */
async function shopLlms(config: Config, url: string): Promise<Response> {
  const shop = await fetch(url);
  const answer = shopAnswer(shop.status, (name) => shop.headers.get(name));
  if (answer === "stands") return shop;
  if (answer === "none") await shop.body?.cancel();
  const own = await readBoundedText(answer === "text" ? shop.body : null, MAX_LLMS_BYTES);
  // A file that is too large passes unchanged. Its body is partly read, so fetch it again.
  if (own === undefined) return fetch(url);
  return new Response(llmsText(config, own), { headers: LLMS_HEADERS });
}
