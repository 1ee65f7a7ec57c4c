import { z } from "zod";
import { parseInput } from "../../protocol/parse.js";
import { refuse } from "../../protocol/problems.js";
import { type Clock, MINUTE, SECOND } from "../../protocol/time.js";
import { readBody } from "../sessions/http.js";
import { refusalResponse, tooLarge } from "../sessions/orders.js";
import type { RouteContext } from "../sessions/platform.js";
import { parseJson, SessionId } from "../sessions/wire.js";

const EVENTS_PER_MINUTE = 60;

const OrderEvent = z.object({ checkout_id: SessionId });

/**
 * Shops sign order events in different ways, so an event is taken only as a hint to read a session.
 * Anyone can send a hint, and the limit keeps them from using up the shop's allowance for our key.
 */
export function orderEventReceiver(
  now: Clock,
): (request: Request, route: RouteContext) => Promise<Response> {
  let window = { until: 0, events: 0 };
  return async (request, { reportOrder }) => {
    const body = await readBody(request);
    if (body === undefined) return tooLarge();
    const event = parseInput(OrderEvent, parseJson(body));
    if (!event.ok) return refusalResponse(event);
    const at = now();
    if (window.until <= at) window = { until: at + MINUTE, events: 0 };
    if (++window.events <= EVENTS_PER_MINUTE) return reportOrder(event.value.checkout_id);
    const retry_after = Math.ceil((window.until - at) / SECOND);
    return refusalResponse(refuse("rate_limited", "Send this event again later.", { retry_after }));
  };
}
