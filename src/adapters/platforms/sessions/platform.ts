import type { Checkout } from "../../../core/negotiation/checkout.js";
import { errorText } from "../../../lib/errors.js";
import { SECOND } from "../../../lib/time.js";
import { refuse } from "../../../protocol/problems.js";
import { problemResponse } from "../../../protocol/respond.js";
import type { Finding, Platform, PlatformContext } from "../common/platform.js";
import { sessionCheckout } from "./checkout.js";
import { ShopRefusal, unlessGone } from "./http.js";
import { confirmSession } from "./orders.js";
import type { SessionProtocol } from "./session.js";
import { discoveredShop } from "./shop.js";

const CHECK_TIMEOUT_MS = 15 * SECOND;

export interface RouteContext {
  readonly path: string;
  /** Looks into a session that is said to be paid, and gives the answer to that event. */
  reportOrder(sessionId: string): Promise<Response>;
}

export interface SessionPlatform extends SessionProtocol {
  /** The environment variable that holds the API key. */
  readonly keyName: string;
  /** Undefined for a request that is none of its routes. */
  route(request: Request, context: RouteContext): Promise<Response | undefined>;
  /** What `check` can tell without calling the shop. */
  warnings(): string[];
}

export function sessionPlatform(
  protocol: SessionPlatform,
  codes: Checkout,
  { now, log }: PlatformContext,
): Platform {
  const shop = discoveredShop(protocol, now);
  const fetch: Checkout["fetch"] = async (request, { path, payments }) => {
    const reportOrder = async (sessionId: string): Promise<Response> => {
      try {
        await confirmSession(shop, sessionId, payments);
        return Response.json({ received: true });
      } catch (error) {
        log("warn", "order_event_deferred", { checkout: protocol.name, cause: errorText(error) });
        return problemResponse(refuse("unavailable", "Send this event again later."));
      }
    };
    const response = await protocol.route(request, { path, reportOrder });
    return response ?? problemResponse(refuse("not_found", "This checkout has no such route."));
  };
  return {
    checkout: { ...sessionCheckout(protocol, shop, codes, now), fetch },
    check: async () =>
      [
        ...(await probe(protocol)),
        ...protocol.warnings().map((message): Finding => ({ level: "warning", message })),
      ].map(({ level, message }) => ({
        level,
        message: `${protocol.name.toUpperCase()}: ${message}`,
      })),
  };
}

/** Reads a session that cannot exist, which tries the key and makes nothing. */
async function probe(protocol: SessionPlatform): Promise<Finding[]> {
  const signal = AbortSignal.timeout(CHECK_TIMEOUT_MS);
  try {
    const api = await protocol.discover(signal);
    await unlessGone(api.read("agent-offers-check", signal)).catch((error) => {
      // A shop may object to the form of the id, but only after it has let us in.
      const formOfId = error instanceof ShopRefusal && error.status === 400;
      if (!formOfId || /profile|version/.test(error.code ?? "")) throw error;
    });
    const found = `${api.endpoint} answers in version ${api.version} over ${api.transport}.`;
    if (protocol.versions.includes(api.version)) return [{ level: "ok", message: found }];
    const caveat = "That version is new to this gateway. Every session is still checked.";
    return [{ level: "warning", message: `${found} ${caveat}` }];
  } catch (error) {
    const denied = error instanceof ShopRefusal && [401, 403].includes(error.status);
    const advice = denied ? ` Check ${protocol.keyName}.` : "";
    return [{ level: "error", message: errorText(error) + advice }];
  }
}
