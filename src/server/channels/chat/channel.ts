import { type Context, Hono } from "hono";
import { parseOfferId } from "../../../core/negotiation/ids.js";
import { invalidMessage } from "../../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../../protocol/problems.js";
import { CROSS_ORIGIN, type HeaderSet, json } from "../../../protocol/respond.js";
import { ACCEPT_SIGNATURE } from "../../../protocol/signatures/requirements.js";
import type { ChannelContext } from "../channel.js";
import { freshId, offerRequestFrom, readHistory } from "../shoppers/moves.js";
import { refusedAs } from "../shoppers/refused.js";
import { CHAT_PATHS, sayUrl } from "./addresses.js";
import { chatCatalog, descriptor } from "./descriptor.js";
import { openTurn, say } from "./haggle.js";
import { isListSession, listGreeting, listSession, productOf, sayAtList } from "./list-chat.js";
import { MAX_MESSAGE_LENGTH } from "./reader/read.js";
import { transcript } from "./transcript.js";

const HEADERS = { ...CROSS_ORIGIN, "content-type": "application/json; charset=utf-8" };
const CACHED = { ...HEADERS, "cache-control": "public, max-age=300" };
const NO_SESSION = refuse("offer_not_found", "There is no such chat. Start a new one.");
const NO_PRODUCT = refuse("not_found", "No product has this product_id. See the catalog.");

function answer(result: Result<object>, status = 200, extra?: HeaderSet): Response {
  if (result.ok) return json(result.value, status, { ...HEADERS, ...extra });
  const { code } = result.problem;
  const refusal: Refusal =
    code === "unknown_item" ? NO_PRODUCT : code === "offer_not_found" ? NO_SESSION : result;
  const body = JSON.stringify({ error: refusal.problem.detail, code });
  return refusedAs(refusal, body, { ...HEADERS, ...extra });
}

function invalid(field: string, message: string): Response {
  return answer(invalidMessage([{ field, message }]));
}

/** These GETs change things, and a link checker's HEAD must not. */
function acting(handler: (c: Context) => Promise<Response>): typeof handler {
  return async (c) =>
    c.req.method === "HEAD"
      ? answer(refuse("method_not_allowed", "Use GET."), 405, { allow: "GET" })
      : handler(c);
}

/** negotiate.v1, for agents that can only GET. */
export function chatChannel({ config, operations, identify, random }: ChannelContext): Hono {
  const { store, chat } = config;
  if (!chat.enabled) return new Hono();

  async function start(c: Context): Promise<Response> {
    const query = new URL(c.req.url).searchParams;
    const sku = query.get("product_id");
    if (!sku) return invalid("product_id", "is required");
    const sent = await identify(c);
    if (!sent.ok) return answer(sent);
    const { caller } = sent.value;
    // Nothing in this request tells one buyer from another, so each start is a new negotiation.
    const request = { ...offerRequestFrom(query, sku), id: freshId(random) };
    const reply = await operations.requestOffer(caller, request);
    if (!reply.ok) return answer(reply);

    const { message } = reply.value;
    const hello = `Hello, this is ${chat.rep_name}, an automated seller at ${store.name}.`;
    if (message.type === "Offer") {
      const session = message.offer_id;
      const turn = openTurn({ store, operations, caller, session }, message, 0, hello);
      const opening = { session_id: session, greeting: turn.message, next: turn.next };
      return answer(ok({ ...opening, offer: message }), 201);
    }
    const product = await operations.getProduct(sku);
    if (!product) return answer(NO_PRODUCT);
    const session = listSession(sku);
    const why = message.reasons.map((reason) => reason.message);
    const greeting = [hello, listGreeting(store, product), ...why].join("\n");
    const opening = { session_id: session, greeting, next: sayUrl(store, session) };
    return answer(ok({ ...opening, list_prices: message }), 201, {
      "accept-signature": ACCEPT_SIGNATURE,
    });
  }

  async function hear(c: Context): Promise<Response> {
    const session = c.req.param("session") ?? "";
    const query = new URL(c.req.url).searchParams;
    const [text, turn] = [query.get("message"), query.get("turn")];
    if (!text?.trim()) return invalid("message", "is required");
    if (text.length > MAX_MESSAGE_LENGTH) {
      return invalid("message", `is longer than ${MAX_MESSAGE_LENGTH} characters`);
    }
    if (turn !== null && !/^\d{1,4}$/.test(turn)) return invalid("turn", "must be as in `next`");
    if (isListSession(session)) {
      const product = await productOf(operations, session);
      return answer(product ? ok(sayAtList(store, product, text)) : NO_SESSION);
    }
    if (!parseOfferId(session)) return answer(NO_SESSION);
    const sent = await identify(c);
    if (!sent.ok) return answer(sent);
    const talk = { store, operations, caller: sent.value.caller, session };
    return answer(await say(talk, text, turn === null ? undefined : Number(turn)));
  }

  async function recall(c: Context): Promise<Response> {
    const session = c.req.param("session") ?? "";
    if (isListSession(session)) {
      const product = await productOf(operations, session);
      if (!product) return answer(NO_SESSION);
      const history = [{ speaker: "merchant", message: listGreeting(store, product) }];
      return answer(ok({ session_id: session, history }));
    }
    if (!parseOfferId(session)) return answer(NO_SESSION);
    const sent = await identify(c);
    const read = sent.ok ? await readHistory(operations, sent.value.caller, session) : sent;
    return answer(read.ok ? ok({ session_id: session, history: transcript(read.value) }) : read);
  }

  const describe = async (): Promise<Response> =>
    json(await descriptor(config, operations), 200, CACHED);

  return new Hono()
    .get(CHAT_PATHS.descriptor, describe)
    .get(CHAT_PATHS.wellKnown, describe)
    .get(CHAT_PATHS.catalog, async () => json(await chatCatalog(config, operations), 200, CACHED))
    .get(CHAT_PATHS.start, acting(start))
    .get(`${CHAT_PATHS.sessions}/:session/say`, acting(hear))
    .get(`${CHAT_PATHS.sessions}/:session`, recall);
}
