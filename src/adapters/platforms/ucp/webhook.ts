import { z } from "zod";
import { jsonIn } from "../../../lib/json.js";
import { RateLimiter } from "../../../lib/rate-limiter.js";
import { type Clock, MINUTE, SECOND } from "../../../lib/time.js";
import { parseInput } from "../../../protocol/parse.js";
import { refuse } from "../../../protocol/problems.js";
import { problemResponse } from "../../../protocol/respond.js";
import { MAX_BODY_BYTES, readBody } from "../sessions/http.js";
import type { RouteContext } from "../sessions/platform.js";
import { SessionId } from "../sessions/wire.js";

const READS = { count: 60, per: MINUTE };

const OrderEvent = z.object({ checkout_id: SessionId });

/**
 * Shops sign order events in different ways, so an event is taken only as a hint to read a session.
 * Anyone can send a hint, and the limit keeps them from using up the shop's allowance for our key.
 */
export function orderEventReceiver(
  now: Clock,
): (request: Request, route: RouteContext) => Promise<Response> {
  const buckets = new RateLimiter(1);
  return async (request, { reportOrder }) => {
    const body = await readBody(request);
    if (body === undefined) {
      return problemResponse(refuse("too_large", `The limit is ${MAX_BODY_BYTES} bytes.`));
    }
    const event = parseInput(OrderEvent, jsonIn(body));
    if (!event.ok) return problemResponse(event);
    const wait = buckets.take(now(), ["reads", READS]);
    if (wait === 0) return reportOrder(event.value.checkout_id);
    const retry_after = Math.ceil(wait / SECOND);
    return problemResponse(refuse("rate_limited", "Send this event again later.", { retry_after }));
  };
}
