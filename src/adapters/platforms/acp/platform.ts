import type { Checkout } from "../../../core/negotiation/checkout.js";
import { secret } from "../../../lib/secrets.js";
import type { Platform, PlatformContext } from "../common/platform.js";
import { type SessionPlatform, sessionPlatform } from "../sessions/platform.js";
import type { AcpConfig } from "../sessions/settings.js";
import { ACP_KEY, ACP_VERSIONS, discoverAcp } from "./api.js";
import { receiveOrderEvent } from "./webhook.js";

/** A shop that speaks the Agentic Commerce Protocol. `codes` is the checkout named by `codes_from`. */
export function acpPlatform(
  settings: AcpConfig,
  codes: Checkout,
  context: PlatformContext,
): Platform {
  const webhookSecret = secret(context.secrets, "ACP_WEBHOOK_SECRET");
  const protocol: SessionPlatform = {
    name: "acp",
    kind: "acp_session",
    versions: ACP_VERSIONS,
    keyName: ACP_KEY,
    discover: (signal) => discoverAcp(settings.url, context, signal),
    route: async (request, route) =>
      request.method === "POST" && route.path === "/webhooks"
        ? receiveOrderEvent(request, { secret: webhookSecret, now: context.now() }, route)
        : undefined,
    warnings: () =>
      webhookSecret ? [] : ["ACP_WEBHOOK_SECRET is not set, so order events are refused."],
  };
  return sessionPlatform(protocol, codes, context);
}
