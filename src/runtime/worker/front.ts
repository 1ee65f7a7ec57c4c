import { Context } from "hono";
import type { Config } from "../../config/schema.js";
import { publicUrl } from "../../config/store.js";
import { createDirectories } from "../../core/agents/key-directories.js";
import { createVerifier } from "../../core/agents/verify-signature.js";
import { LIMITS, PATHS } from "../../protocol/constants.js";
import { ok } from "../../protocol/problems.js";
import { addressOf, identifyWith } from "../../server/shared/request.js";
import { callStore, type Env } from "./bindings.js";
import { createReadCache } from "./cache.js";
import { workerFetchPublic } from "./fetch-public.js";
import { shopLlms } from "./llms.js";
import {
  BACK_OFFICE_PATHS,
  CHAT_CHANNEL_PATHS,
  CORE_PATHS,
  isAmong,
  PUBLIC_READS,
} from "./paths.js";
import { unavailable } from "./unavailable.js";
import { UNSIGNED, withVerdict } from "./verdict.js";

export type Front = (request: Request, env: Env) => Promise<Response>;

/** The Worker's own work: it routes, verifies, and makes at most one call to the Durable Object. */
export function createFront(config: Config): Front {
  const { store, identity, chat } = config;
  const { pathOf, publicUrlOf } = addressOf(store);
  const ours = chat.enabled ? [...CORE_PATHS, ...CHAT_CHANNEL_PATHS] : CORE_PATHS;
  const shopHost = new URL(store.url).host;
  const isOnShopHost = new URL(publicUrl(store)).host === shopHost;
  const now = (): number => Date.now();
  const directories = createDirectories({ fetchPublic: workerFetchPublic(store), now });
  const identify = identifyWith(createVerifier({ identity, directories, now }), store);
  const cache = createReadCache();

  function hasShopBehind({ url }: Request): boolean {
    return isOnShopHost || new URL(url).host === shopHost;
  }

  function read(request: Request, key: string, load: () => Promise<Response>): Promise<Response> {
    const isShared = request.method === "GET" && !request.headers.has("signature");
    return isShared ? cache.through(key, load) : load();
  }

  async function answer(request: Request, env: Env, path: string): Promise<Response> {
    if (isAmong(PUBLIC_READS, path)) {
      const key = publicUrlOf(request.url);
      return read(request, key, () => callStore(env, withVerdict(request, UNSIGNED, null)));
    }
    if (isAmong(BACK_OFFICE_PATHS, path)) {
      const response = await callStore(env, withVerdict(request, UNSIGNED, await bodyOf(request)));
      // So that the merchant sees an import at once, at least from here.
      if (response.ok && request.method !== "GET") cache.clear();
      return response;
    }
    // A refusal is passed on too, because each channel words it in its own way.
    const sent = await identify(new Context(request));
    if (!sent.ok) return callStore(env, withVerdict(request, sent, null));
    const { caller, body } = sent.value;
    return callStore(env, withVerdict(request, ok(caller), body.length > 0 ? body.slice() : null));
  }

  return (request, env) => {
    const path = pathOf(request.url);
    if (isAmong(ours, path) || !hasShopBehind(request)) {
      return answer(request, env, path).catch(unavailable);
    }
    if (path !== PATHS.llms || request.method !== "GET") return fetch(request);
    // By the URL as it came: each host and prefix on the routes may have a file of its own.
    return read(request, request.url, () => shopLlms(config, request));
  };
}

/** Only a large body is streamed, since the runtime drops the connection if a stream is left unread. */
async function bodyOf(request: Request): Promise<BodyInit | null> {
  const length = Number(request.headers.get("content-length") ?? Number.POSITIVE_INFINITY);
  return request.body && length <= LIMITS.messageBytes ? request.arrayBuffer() : request.body;
}

/** With a configuration that cannot be used, the gateway is down and the shop is not. */
export function brokenFront(error: unknown): Front {
  return async (request) =>
    isAmong(CORE_PATHS, new URL(request.url).pathname) ? unavailable(error) : fetch(request);
}
