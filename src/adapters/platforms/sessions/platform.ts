// What the ACP and UCP platforms share: their settings, their order source and their `check`.

import { z } from "zod";
import { BaseUrl, isConfidential } from "../../../config/values.js";
import type { Checkout, Payments } from "../../../core/negotiation/checkout.js";
import { errorText } from "../../../lib/errors.js";
import { SECOND } from "../../../lib/time.js";
import { refuse } from "../../../protocol/problems.js";
import { problemResponse } from "../../../protocol/respond.js";
import type { CodeCheckout, Finding, Platform, PlatformServices } from "../common/platform.js";
import { cachedDiscovery, sessionCheckout, type WithApi } from "./checkout.js";
import { ShopRefusal, unlessGone } from "./http.js";
import { isBeingPaid, type SessionProtocol } from "./session.js";

const CHECK_TIMEOUT_MS = 15 * SECOND;
const READ_TIMEOUT_MS = 10 * SECOND;

export const SessionSettings = z.strictObject({
  /** The shop's address. Its discovery document says where the API key is sent. */
  url: BaseUrl.refine(isConfidential, "must use https, unless it is on this machine"),
});
export type SessionSettings = z.output<typeof SessionSettings>;

export interface RouteContext {
  readonly path: string;
  /** Redeems the session's offer if the shop shows it as paid, and answers the order event. */
  reportOrder(sessionId: string): Promise<Response>;
}

export interface SessionPlatform extends SessionProtocol {
  /** The environment variable that holds the API key. */
  readonly keyName: string;
  /** For `check`, where there is more to say about a refusal than to check the key. */
  adviceOn?(refusal: ShopRefusal): Finding | undefined;
  /** Undefined for a request that is none of its routes. */
  route(request: Request, context: RouteContext): Promise<Response | undefined>;
  /** What `check` can tell without calling the shop. */
  warnings(): string[];
}

/** Neither protocol lets a caller set a price, so each session carries a code made by `codes`. */
export function sessionPlatform(
  protocol: SessionPlatform,
  codes: CodeCheckout,
  { now, log }: PlatformServices,
): Platform {
  const withApi = cachedDiscovery(protocol, now);
  const fetch: Checkout["fetch"] = async (request, { path, payments }) => {
    const reportOrder = async (sessionId: string): Promise<Response> => {
      try {
        await confirmSession(withApi, sessionId, payments);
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
    checkout: { ...sessionCheckout(protocol, withApi, codes, now), fetch },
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

/**
 * Redeems the offer whose code paid for this session. An order event names no code, so the session
 * is read back, and the shop's own answer is all that counts. Repeating it changes nothing.
 */
async function confirmSession(withApi: WithApi, id: string, payments: Payments): Promise<void> {
  const signal = AbortSignal.timeout(READ_TIMEOUT_MS);
  const session = await withApi(signal, (api) => unlessGone(api.read(id, signal)));
  if (session && isBeingPaid(session)) throw new Error("The session is being paid.");
  if (session?.status !== "completed") return;
  for (const code of session.appliedCodes) {
    const reference = await payments.referenceOf(code);
    if (reference === undefined) continue;
    const held = (await payments.find(reference))?.payment?.orderId;
    const confirmed = await payments.confirm(reference, { orderId: held ?? session.orderId ?? id });
    if (!confirmed.ok && confirmed.problem.retry_after) throw new Error(confirmed.problem.detail);
  }
}

/** Reads a session that cannot exist, which tries the key and makes nothing. */
async function probe(protocol: SessionPlatform): Promise<Finding[]> {
  const signal = AbortSignal.timeout(CHECK_TIMEOUT_MS);
  try {
    const api = await protocol.discover(signal);
    await unlessGone(api.read("agent-offers-check", signal)).catch((error) => {
      // A shop may object to the form of the id, but only after it has accepted the key.
      const formOfId = error instanceof ShopRefusal && error.status === 400;
      if (!formOfId || /profile|version/.test(error.code ?? "")) throw error;
    });
    const found = `${api.endpoint} answers in version ${api.version} over ${api.transport}.`;
    if (protocol.versions.includes(api.version)) return [{ level: "ok", message: found }];
    const caveat = "That version is new to this gateway. Every session is still checked.";
    return [{ level: "warning", message: `${found} ${caveat}` }];
  } catch (error) {
    if (!(error instanceof ShopRefusal)) return [{ level: "error", message: errorText(error) }];
    const own = protocol.adviceOn?.(error);
    if (own) return [{ ...own, message: `${error.message} ${own.message}` }];
    const advice = [401, 403].includes(error.status) ? ` Check ${protocol.keyName}.` : "";
    return [{ level: "error", message: error.message + advice }];
  }
}
