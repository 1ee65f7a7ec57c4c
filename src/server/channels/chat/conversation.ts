// Answers one message of a chat. A signed shopper negotiates, and any other gets the list price.
import { base64url } from "jose";
import type { StoreConfig } from "../../../config/store.js";
import type { Caller } from "../../../core/agents/caller.js";
import type { OfferHistory, Operations } from "../../../core/negotiation/operations.js";
import { LIMITS } from "../../../protocol/constants.js";
import type { ListedProduct } from "../../../protocol/discovery.js";
import { Sku } from "../../../protocol/fields.js";
import { formatMoney } from "../../../protocol/money.js";
import { invalidMessage } from "../../../protocol/parse.js";
import { ok, type Result, refuse } from "../../../protocol/problems.js";
import type { Handoff, Offer } from "../../../protocol/responses.js";
import { browserHandoffs, offerActions } from "../translate.js";
import { priceText, productUrl, webUrl } from "../wording.js";
import { sayUrl } from "./addresses.js";
import { type ChatIntent, standingOffer } from "./reader/intent.js";
import { readMessage } from "./reader/read.js";
import {
  BID_NOT_LOWER,
  FAREWELL,
  handoffText,
  listPriceText,
  OFFER_CHANGED,
  offerText,
  QUESTIONS,
} from "./replies.js";

/** A chat at the list price stores nothing, so its session id is this prefix and the encoded SKU. */
const LIST_PREFIX = "list_";
const LIST_SESSION = new RegExp(
  `^${LIST_PREFIX}((?:[\\w-]{4}){0,${LIMITS.skuLength}}(?:[\\w-]{2,3})?)$`,
);

/** negotiate.v1's answer to a message, with the protocol's own message beside it. */
interface ChatReply {
  readonly message: string;
  readonly closed: boolean;
  readonly next: string | null;
  readonly offer?: Offer;
  readonly handoff?: Handoff;
  readonly checkout_url?: string;
}

/** A signed shopper's negotiation. */
export interface Chat {
  readonly store: StoreConfig;
  readonly operations: Operations;
  readonly caller: Caller;
  /** The id of the negotiation's first offer. */
  readonly session: string;
}

export interface ListPriceChat {
  readonly session: string;
  readonly product: ListedProduct;
}

/**
 * Reads a signed shopper's message and acts on it. The turn is the number of the offer that the
 * message answers. It makes a repeated GET a replay, and not a bid on the next offer.
 */
export async function negotiate(
  chat: Chat,
  text: string,
  sentTurn?: number,
): Promise<Result<ChatReply>> {
  const { operations, caller, session } = chat;
  const history = await operations.history(caller, session);
  if (!history.ok) return history;
  const { rounds } = history.value;
  const turn = sentTurn ?? impliedTurn(rounds, text);
  const offer = rounds[turn]?.offer;
  if (!offer) return invalidMessage([{ field: "turn", message: "has not been reached" }]);

  const intent = readMessage(text, standingOffer(offer));
  if (intent.kind === "unclear") {
    // Nothing changes, but reading the offer records a single-use signature as used.
    const read = await operations.getOffer(caller, session);
    return read.ok ? repeatNewestOffer(chat, rounds, QUESTIONS[intent.reason]) : read;
  }
  const reply = await act(chat, offer, turn, intent);
  if (reply.ok) return reply;
  const { code, detail } = reply.problem;
  if (code === "no_counters_left") return ok(offerReply(chat, offer, turn, detail));
  if (code !== "offer_closed" && code !== "offer_expired") return reply;
  const latest = await operations.history(caller, session);
  return latest.ok ? repeatNewestOffer(chat, latest.value.rounds, OFFER_CHANGED) : latest;
}

/** A message without a turn answers the newest offer, unless it repeats the bid that led to it. */
function impliedTurn(rounds: OfferHistory["rounds"], text: string): number {
  const last = rounds.length - 1;
  const [earlier, newest] = [rounds[last - 1], rounds[last]];
  if (!earlier || !newest || readMessage(text, standingOffer(newest.offer)).kind !== "bid")
    return last;
  const intent = readMessage(text, standingOffer(earlier.offer));
  return intent.kind === "bid" && intent.total === newest.bid ? last - 1 : last;
}

async function act(
  chat: Chat,
  offer: Offer,
  turn: number,
  intent: Exclude<ChatIntent, { kind: "unclear" }>,
): Promise<Result<ChatReply>> {
  const { offer_id, currency } = offer;
  const actions = offerActions(chat.operations, chat.caller, offer_id);
  if (intent.kind === "bid") {
    const total = formatMoney(intent.total, currency);
    const answer = await actions.counter(total);
    if (!answer.ok) return answer;
    const { message } = answer.value;
    const heard = `I read your bid as ${priceText(total, currency)}, with no conditions.`;
    return message.offer_id === offer_id
      ? ok(offerReply(chat, message, turn, `${heard} ${BID_NOT_LOWER}`))
      : ok(offerReply(chat, message, turn + 1, heard));
  }
  if (intent.kind === "walk_away") {
    const answer = await actions.reject();
    return answer.ok ? ok({ message: FAREWELL, closed: true, next: null }) : answer;
  }
  const answer = await actions.accept(browserHandoffs(offer));
  if (!answer.ok) return answer;
  const handoff = answer.value.message;
  const checkout_url = webUrl(handoff.handoff.url);
  return ok({ message: handoffText(handoff), closed: true, next: null, handoff, checkout_url });
}

function repeatNewestOffer(
  chat: Chat,
  rounds: OfferHistory["rounds"],
  preface: string,
): Result<ChatReply> {
  const turn = rounds.length - 1;
  const offer = rounds[turn]?.offer;
  if (offer?.status === "open") return ok(offerReply(chat, offer, turn, preface));
  if (offer?.review?.status === "pending") {
    const message = "The offer has expired, but the store is still looking at your last bid.";
    return ok({ message, closed: false, next: sayUrl(chat.store, chat.session, turn) });
  }
  // negotiate.v1 prescribes these words and this status.
  const { problem } = refuse("offer_closed", "this chat is closed");
  return { ok: false, problem: { ...problem, status: 400 } };
}

export function offerReply(chat: Chat, offer: Offer, turn: number, preface: string): ChatReply {
  const next = sayUrl(chat.store, chat.session, turn);
  return { message: `${preface}\n${offerText(offer)}`, closed: false, next, offer };
}

/** Answers a shopper who gets no offers. The chat ends when they take the list price or leave. */
export function listPriceReply(
  store: StoreConfig,
  product: ListedProduct,
  text: string,
): ChatReply {
  const { currency, list_price: total } = product;
  const offer = standingOffer({ currency, list_total: total, total, lines: [{ quantity: 1 }] });
  const { kind } = readMessage(text, offer);
  if (kind === "walk_away") return { message: FAREWELL, closed: true, next: null };
  const message = listPriceText(store, product);
  if (kind === "accept" && product.available) {
    return { message, closed: true, next: null, checkout_url: productUrl(store, product) };
  }
  return { message, closed: false, next: sayUrl(store, listSession(product.sku)) };
}

export function listSession(sku: string): string {
  return LIST_PREFIX + base64url.encode(sku);
}

export function skuOfListSession(session: string): string | undefined {
  const encoded = LIST_SESSION.exec(session)?.[1] ?? "";
  return Sku.safeParse(new TextDecoder().decode(base64url.decode(encoded))).data;
}
