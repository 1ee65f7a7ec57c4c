import { publicUrl } from "../../../config/store.js";
import type { Checkout } from "../../../core/negotiation/checkout.js";
import type { Platform, PlatformContext } from "../common/platform.js";
import { type SessionPlatform, sessionPlatform } from "../sessions/platform.js";
import type { UcpConfig } from "../sessions/settings.js";
import { Version } from "../sessions/wire.js";
import { discoverUcp, UCP_KEY } from "./api.js";
import { platformProfile, UCP_VERSIONS } from "./profile.js";
import { orderEventReceiver } from "./webhook.js";

/** A shop that speaks the Universal Commerce Protocol. `codes` is the checkout named by `codes_from`. */
export function ucpPlatform(
  settings: UcpConfig,
  codes: Checkout,
  context: PlatformContext,
): Platform {
  const { store } = context.config;
  const receiveOrderEvent = orderEventReceiver(context.now);
  const protocol: SessionPlatform = {
    name: "ucp",
    kind: "ucp_session",
    versions: UCP_VERSIONS,
    keyName: UCP_KEY,
    discover: (signal) => discoverUcp(settings.url, context, signal),
    async route(request, route) {
      if (request.method === "POST") {
        return route.path === "/webhooks" ? receiveOrderEvent(request, route) : undefined;
      }
      const version = Version.safeParse(/^\/profile\/(.*)$/.exec(route.path)?.[1]).data;
      if (!version || !["GET", "HEAD"].includes(request.method)) return undefined;
      const headers = { "Cache-Control": "public, max-age=3600" };
      return Response.json(platformProfile(store, version), { headers });
    },
    warnings: () =>
      publicUrl(store).startsWith("https:")
        ? []
        : ["The gateway's own URL is not https, so a live shop will not fetch its profile."],
  };
  return sessionPlatform(protocol, codes, context);
}
