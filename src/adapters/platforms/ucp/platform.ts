import { z } from "zod";
import { publicUrl } from "../../../config/store.js";
import { jsonIn } from "../../../lib/json.js";
import { limiterInMemory } from "../../../lib/rate-limiter.js";
import { secret } from "../../../lib/secrets.js";
import { MINUTE, SECOND } from "../../../lib/time.js";
import { parseInput } from "../../../protocol/parse.js";
import { refuse } from "../../../protocol/problems.js";
import { problemResponse } from "../../../protocol/respond.js";
import type {
  Finding,
  Platform,
  PlatformDescriptor,
  PlatformServices,
} from "../common/platform.js";
import { MAX_BODY_BYTES, readBody, type ShopRefusal } from "../sessions/http.js";
import {
  type RouteContext,
  type SessionPlatform,
  SessionSettings,
  sessionPlatform,
} from "../sessions/platform.js";
import { SessionId, Version } from "../sessions/session.js";
import { discoverUcp, UCP_KEY } from "./api.js";
import { platformProfile, UCP_VERSIONS } from "./profiles.js";
import { signingKey } from "./signing.js";

const READS = { count: 60, per: MINUTE };

const OrderEvent = z.object({ checkout_id: SessionId });

/** A shop that speaks the Universal Commerce Protocol. */
export const ucp = {
  name: "ucp",
  settings: SessionSettings,
  /**
   * @variable UCP_API_KEY A key that the shop has given you, sent as both a bearer token and
   * `X-API-Key`. Without it, the gateway signs its requests. For Shopify, set none.
   */
  secrets: [UCP_KEY],
  needsCodes: true,
  open(settings, services, codes): Platform {
    const { store } = services.config;
    const receiveOrderEvent = orderEventReceiver(services);
    const protocol: SessionPlatform = {
      name: "ucp",
      kind: "ucp_session",
      versions: UCP_VERSIONS,
      keyName: UCP_KEY,
      adviceOn: (refusal) => adviceOn(refusal, services),
      discover: (signal) => discoverUcp(settings.url, services, signal),
      /**
       * @route GET /agent-offers/checkout/ucp/profile/:version
       * The gateway's platform profile for one version of UCP, with its public key. The shop
       * fetches it.
       * @route POST /agent-offers/checkout/ucp/webhooks
       * Takes the shop's order events, up to 60 a minute. Each is only a hint to read the session
       * in its `checkout_id`, so it needs no signature.
       */
      async route(request, route) {
        if (request.method === "POST") {
          return route.path === "/webhooks" ? receiveOrderEvent(request, route) : undefined;
        }
        const version = Version.safeParse(/^\/profile\/(.*)$/.exec(route.path)?.[1]).data;
        if (!version || !["GET", "HEAD"].includes(request.method)) return undefined;
        const headers = { "Cache-Control": "public, max-age=3600" };
        const key = await signingKey(services);
        return Response.json(platformProfile(store, version, key ? [key.publicKey] : []), {
          headers,
        });
      },
      warnings: () =>
        publicUrl(store).startsWith("https:")
          ? []
          : ["The gateway's own URL is not https, so a live shop will not fetch its profile."],
    };
    return sessionPlatform(protocol, codes, services);
  },
} as const satisfies PlatformDescriptor<SessionSettings>;

function adviceOn(
  { status }: ShopRefusal,
  { secrets, deriveKey }: PlatformServices,
): Finding | undefined {
  if (secret(secrets, UCP_KEY)) {
    const message = `A shop may want the buyer's IP address with a token. Unset ${UCP_KEY} to sign requests instead.`;
    return status === 422 ? { level: "error", message } : undefined;
  }
  if (deriveKey || ![401, 403].includes(status)) return undefined;
  const message = `This call had neither ${UCP_KEY} nor a signature. The gateway signs its own with a key from its store, so try again where --data can name that.`;
  return { level: "warning", message };
}

/**
 * Shops sign order events in different ways, so an event is taken only as a hint to read a session.
 * Anyone can send a hint, and the limit keeps them from using up the shop's allowance for our key.
 */
function orderEventReceiver({
  now,
  createLimiter = limiterInMemory,
}: PlatformServices): (request: Request, route: RouteContext) => Promise<Response> {
  const limiter = createLimiter("ucp-reads", 1);
  return async (request, { reportOrder }) => {
    const body = await readBody(request);
    if (body === undefined) {
      return problemResponse(refuse("too_large", `The limit is ${MAX_BODY_BYTES} bytes.`));
    }
    const event = parseInput(OrderEvent, jsonIn(body));
    if (!event.ok) return problemResponse(event);
    const wait = limiter.take(now(), ["reads", READS]);
    if (wait === 0) return reportOrder(event.value.checkout_id);
    const retry_after = Math.ceil(wait / SECOND);
    return problemResponse(refuse("rate_limited", "Send this event again later.", { retry_after }));
  };
}
