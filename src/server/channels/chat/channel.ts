import { type Context, Hono } from "hono";
import { parseOfferId } from "../../../core/negotiation/ids.js";
import { invalidMessage } from "../../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../../protocol/problems.js";
import { CROSS_ORIGIN, type HeaderSet, json } from "../../../protocol/respond.js";
import { ACCEPT_SIGNATURE } from "../../../protocol/signature-requirements.js";
import type { ChannelContext } from "../channel.js";
import { offerRequestFrom, randomId, readHistory, refusalResponse } from "../translate.js";
import { CHAT_PATHS, listSession, readListSession, sayUrl } from "./addresses.js";
import { type Chat, type ListPriceChat, listPriceReply, negotiate } from "./conversation.js";
import { chatCatalog, descriptor } from "./descriptor.js";
import { MAX_MESSAGE_LENGTH } from "./reader/read.js";
import { greetingText, listPriceText, transcript } from "./replies.js";

const HEADERS = { ...CROSS_ORIGIN, "content-type": "application/json; charset=utf-8" };
const CACHED = { ...HEADERS, "cache-control": "public, max-age=300" };
const NO_SESSION = refuse("offer_not_found", "There is no such chat. Start a new one.");
const NO_PRODUCT = refuse(
  "not_found",
  "No product has this product_id and a price in this currency. See the catalog.",
);

/** Serves negotiate.v1, a chat protocol for agents that can only send GET requests. */
export function chatChannel({
  config,
  operations,
  identify,
  random,
  chatModel,
}: ChannelContext): Hono {
  const { store } = config;
  const seller = { facts: config.chat.facts, model: chatModel };
  if (!config.chat.enabled) return new Hono();

  /**
   * @route GET /api/store/chat/start
   * Opens a chat about the SKU in `product_id`, and takes the offer form's other fields. It answers
   * 201 `{session_id, greeting, next}`, with an `offer` if the request is signed, and otherwise
   * `list_prices`.
   */
  async function start(c: Context): Promise<Response> {
    const query = new URL(c.req.url).searchParams;
    const sku = query.get("product_id");
    if (!sku) return invalid("product_id", "is required");
    const sent = await identify(c);
    if (!sent.ok) return toResponse(sent);
    const { caller } = sent.value;
    // Nothing in this request tells one buyer from another, so each start is a new negotiation.
    const request = { ...offerRequestFrom(query, sku), id: randomId(random) };
    const reply = await operations.requestOffer(caller, request);
    if (!reply.ok) return toResponse(reply);

    const { message } = reply.value;
    const hello = `Hello, this is ${config.chat.rep_name}, an automated seller at ${store.name}.`;
    if (message.type === "Offer") {
      const session = message.offer_id;
      const greeting = greetingText(message, hello);
      const opening = { session_id: session, greeting, next: sayUrl(store, session, 0) };
      return toResponse(ok({ ...opening, offer: message }), 201);
    }
    const found = await operations.getProduct(sku, message.currency);
    if (!found.ok) return toResponse(found);
    const product = found.value;
    if (!product) return toResponse(NO_PRODUCT);
    const session = listSession(store, product);
    const why = message.reasons.map((reason) => reason.message);
    const greeting = [hello, listPriceText(store, product), ...why].join("\n");
    const opening = { session_id: session, greeting, next: sayUrl(store, session) };
    return toResponse(ok({ ...opening, list_prices: message }), 201, {
      "accept-signature": ACCEPT_SIGNATURE,
    });
  }

  /**
   * @route GET /api/store/chat/:session/say
   * Takes a `message` of up to 2,000 characters, and the `turn` that `next` gave. It answers
   * `{message, closed, next}`, with the `offer`, or the `handoff` and any `checkout_url`. The same
   * request again gets the same answer, and another message for an earlier turn is not acted on.
   * One without `turn` answers the newest offer. `I offer 550.00 USD in total` is always read
   * exactly, and a question spends no round. An error is `{error, code}`, and a closed chat gets
   * 400.
   */
  async function say(c: Context): Promise<Response> {
    const query = new URL(c.req.url).searchParams;
    const [text, turn] = [query.get("message"), query.get("turn")];
    if (!text?.trim()) return invalid("message", "is required");
    if (text.length > MAX_MESSAGE_LENGTH) {
      return invalid("message", `is longer than ${MAX_MESSAGE_LENGTH} characters`);
    }
    if (turn !== null && !/^\d{1,4}$/.test(turn)) return invalid("turn", "must be as in `next`");
    const found = await findChat(c);
    if (!found.ok) return toResponse(found);
    const chat = found.value;
    if ("product" in chat)
      return toResponse(ok(listPriceReply(store, seller.facts, chat.product, text)));
    return toResponse(await negotiate(chat, text, turn === null ? undefined : Number(turn)));
  }

  /**
   * @route GET /api/store/chat/:session
   * Gives `{session_id, history}`.
   */
  async function readTranscript(c: Context): Promise<Result<object>> {
    const found = await findChat(c);
    if (!found.ok) return found;
    const chat = found.value;
    if ("product" in chat) {
      const history = [{ speaker: "merchant", message: listPriceText(store, chat.product) }];
      return ok({ session_id: chat.session, history });
    }
    const read = await readHistory(operations, chat.caller, chat.session);
    return read.ok ? ok({ session_id: chat.session, history: transcript(read.value) }) : read;
  }

  /** A chat at the list price is open to anyone. A negotiation needs the request's signature. */
  async function findChat(c: Context): Promise<Result<Chat | ListPriceChat>> {
    const session = c.req.param("session") ?? "";
    if (!parseOfferId(session)) {
      const { sku, currency } = readListSession(session);
      const found = sku ? await operations.getProduct(sku, currency) : NO_SESSION;
      if (!found.ok) return found;
      return found.value ? ok({ session, product: found.value }) : NO_SESSION;
    }
    const sent = await identify(c);
    return sent.ok ? ok({ store, operations, seller, caller: sent.value.caller, session }) : sent;
  }

  const describe = async (): Promise<Response> => cached(await descriptor(config, operations));

  /**
   * @route GET /.well-known/negotiate.json
   * The descriptor of negotiate.v1. It lists those of the first `chat.max_products` products that
   * are available. Like all the chat's routes, it is there only with `chat.enabled`.
   * @route GET /negotiate.json
   * The same descriptor as under `/.well-known`.
   * @route GET /api/store/catalog
   * Gives `{store, products}`, with the descriptor's products.
   */
  return new Hono()
    .get(CHAT_PATHS.descriptor, describe)
    .get(CHAT_PATHS.wellKnown, describe)
    .get(CHAT_PATHS.catalog, async () => cached(await chatCatalog(config, operations)))
    .get(CHAT_PATHS.start, refusingHead(start))
    .get(`${CHAT_PATHS.sessions}/:session/say`, refusingHead(say))
    .get(`${CHAT_PATHS.sessions}/:session`, async (c) => toResponse(await readTranscript(c)));
}

function toResponse(result: Result<object>, status = 200, extra?: HeaderSet): Response {
  if (result.ok) return json(result.value, status, { ...HEADERS, ...extra });
  const { code } = result.problem;
  const refusal: Refusal =
    code === "unknown_item" ? NO_PRODUCT : code === "offer_not_found" ? NO_SESSION : result;
  const body = JSON.stringify({ error: refusal.problem.detail, code });
  return refusalResponse(refusal, body, { ...HEADERS, ...extra });
}

function cached(result: Result<object>): Response {
  return result.ok ? json(result.value, 200, CACHED) : toResponse(result);
}

function invalid(field: string, message: string): Response {
  return toResponse(invalidMessage([{ field, message }]));
}

/** Hono answers HEAD with the GET handler. These GETs change things, which a link checker must not do. */
function refusingHead(handler: (c: Context) => Promise<Response>): typeof handler {
  return async (c) =>
    c.req.method === "HEAD"
      ? toResponse(refuse("method_not_allowed", "Use GET."), 405, { allow: "GET" })
      : handler(c);
}
