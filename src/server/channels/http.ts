import { type Context, Hono } from "hono";
import { publicUrl } from "../../config/store.js";
import type { Caller } from "../../core/agents/caller.js";
import type { Answer } from "../../core/negotiation/commit.js";
import { PATHS } from "../../protocol/constants.js";
import type { Result } from "../../protocol/problems.js";
import { CROSS_ORIGIN, jsonText, problemResponse, respond } from "../../protocol/respond.js";
import type { Closed, Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import { ACCEPT_SIGNATURE } from "../../protocol/signature-requirements.js";
import { parseJson } from "../shared/request.js";
import type { ChannelContext } from "./channel.js";

type OperationResult = Result<Answer<Offer | ListPrices | Handoff | Closed>>;

/** The JSON routes that the specification defines. */
export function httpChannel({ config, operations, identify }: ChannelContext): Hono {
  const offers = publicUrl(config.store) + PATHS.offers;

  function toResponse(result: OperationResult): Response {
    if (!result.ok) return problemResponse(result, CROSS_ORIGIN);
    const { status, message, text = JSON.stringify(message), replayed } = result.value;
    const headers: Record<string, string> = {};
    if (replayed) headers["idempotent-replayed"] = "true";
    if (message.type === "ListPrices") headers["accept-signature"] = ACCEPT_SIGNATURE;
    else if (status === 201) headers.location = `${offers}/${message.offer_id}`;
    return jsonText(text, status, CROSS_ORIGIN, headers);
  }

  function post(
    operation: (caller: Caller, offerId: string, message: unknown) => Promise<OperationResult>,
  ) {
    return async (c: Context): Promise<Response> => {
      const sent = await identify(c);
      if (!sent.ok) return toResponse(sent);
      const message = parseJson(sent.value.body);
      return toResponse(
        message.ok
          ? await operation(sent.value.caller, c.req.param("id") ?? "", message.value)
          : message,
      );
    };
  }

  return new Hono()
    .get(PATHS.catalog, async (c) => {
      const { query, cursor, limit, currency } = c.req.query();
      const search = {
        query: query || undefined,
        cursor: cursor || undefined,
        limit: limit ? Number(limit) : undefined,
        currency: currency || undefined,
      };
      return respond(await operations.listProducts(search), CROSS_ORIGIN);
    })
    .post(
      PATHS.offers,
      post((caller, _, message) => operations.requestOffer(caller, message)),
    )
    .get(`${PATHS.offers}/:id`, async (c) => {
      const sent = await identify(c);
      return toResponse(
        sent.ok ? await operations.getOffer(sent.value.caller, c.req.param("id")) : sent,
      );
    })
    .post(`${PATHS.offers}/:id/counter`, post(operations.counterOffer))
    .post(`${PATHS.offers}/:id/accept`, post(operations.accept))
    .post(`${PATHS.offers}/:id/reject`, post(operations.reject))
    .post(`${PATHS.offers}/:id/expire`, post(operations.expire));
}
