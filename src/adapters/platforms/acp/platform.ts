import { hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { z } from "zod";
import { jsonIn } from "../../../lib/json.js";
import { secret } from "../../../lib/secrets.js";
import { type Instant, MINUTE, SECOND } from "../../../lib/time.js";
import { verifyHmac } from "../common/hmac.js";
import type { Platform, PlatformDescriptor } from "../common/platform.js";
import { MAX_BODY_BYTES, readBody } from "../sessions/http.js";
import {
  type RouteContext,
  type SessionPlatform,
  SessionSettings,
  sessionPlatform,
} from "../sessions/platform.js";
import { SessionId } from "../sessions/session.js";
import { ACP_KEY, ACP_VERSIONS, discoverAcp } from "./api.js";

const WEBHOOK_SECRET = "ACP_WEBHOOK_SECRET";
/** An order event that was signed longer ago, or further ahead, is refused. */
const TOLERANCE_MS = 5 * MINUTE;

const OrderEvent = z.object({ data: z.object({ checkout_session_id: SessionId }) });

/** A shop that speaks the Agentic Commerce Protocol. */
export const acp = {
  name: "acp",
  settings: SessionSettings,
  /**
   * @variable ACP_API_KEY The shop's bearer key.
   * @variable ACP_WEBHOOK_SECRET Signs the shop's order events. Without it, they are refused.
   */
  secrets: [ACP_KEY, WEBHOOK_SECRET],
  needsCodes: true,
  open(settings, services, codes): Platform {
    const webhookSecret = secret(services.secrets, WEBHOOK_SECRET);
    const protocol: SessionPlatform = {
      name: "acp",
      kind: "acp_session",
      versions: ACP_VERSIONS,
      keyName: ACP_KEY,
      discover: (signal) => discoverAcp(settings.url, services, signal),
      route: async (request, route) =>
        request.method === "POST" && route.path === "/webhooks"
          ? receiveOrderEvent(request, { secret: webhookSecret, now: services.now() }, route)
          : undefined,
      warnings: () =>
        webhookSecret ? [] : [`${WEBHOOK_SECRET} is not set, so order events are refused.`],
    };
    return sessionPlatform(protocol, codes, services);
  },
} as const satisfies PlatformDescriptor<SessionSettings>;

/**
 * Answers in ACP's own error format, which is what the sender reads.
 *
 * @route POST /agent-offers/checkout/acp/webhooks
 * Takes the shop's order events, signed in `Merchant-Signature` within the last five minutes. The
 * gateway reads the session back, and redeems its offer if it is paid.
 */
async function receiveOrderEvent(
  request: Request,
  { secret, now }: { secret: string | undefined; now: Instant },
  { reportOrder }: RouteContext,
): Promise<Response> {
  const body = await readBody(request);
  if (body === undefined) return error(413, "too_large", `The limit is ${MAX_BODY_BYTES} bytes.`);
  const header = request.headers.get("Merchant-Signature") ?? "";
  if (!secret || !(await isSigned(header, body, secret, now))) {
    return error(401, "invalid_signature", "Merchant-Signature is missing, stale or wrong.");
  }
  const event = OrderEvent.safeParse(jsonIn(body));
  if (!event.success) return error(400, "invalid_event", "data.checkout_session_id is required.");
  return reportOrder(event.data.data.checkout_session_id);
}

async function isSigned(
  header: string,
  body: string,
  secret: string,
  now: Instant,
): Promise<boolean> {
  const [, seconds, signature] = /^t=(\d{1,12}),\s*v1=([\da-f]{64})$/i.exec(header) ?? [];
  if (!signature || Math.abs(Number(seconds) * SECOND - now) > TOLERANCE_MS) return false;
  return verifyHmac(secret, utf8ToBytes(`${seconds}.${body}`), hexToBytes(signature));
}

function error(status: number, code: string, message: string): Response {
  return Response.json({ type: "invalid_request", code, message }, { status });
}
