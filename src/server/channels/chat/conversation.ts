// Answers one message of a chat. A signed shopper negotiates, and any other gets the list price.
import type { StoreConfig } from "../../../config/store.js";
import { type Caller, isStrong } from "../../../core/agents/caller.js";
import type { OfferHistory, Operations } from "../../../core/negotiation/operations.js";
import { isSameJson } from "../../../lib/json.js";
import { dayOf } from "../../../lib/time.js";
import type { ListedProduct } from "../../../protocol/discovery.js";
import { formatMoney } from "../../../protocol/money.js";
import { invalidMessage } from "../../../protocol/parse.js";
import { ok, type Result, refuse } from "../../../protocol/problems.js";
import type { Handoff, Offer } from "../../../protocol/responses.js";
import { browserHandoffs, offerActions, withContentId } from "../translate.js";
import { productUrl, webUrl } from "../wording.js";
import { listSession, sayUrl } from "./addresses.js";
import type { Facts } from "./model/prompt.js";
import { type Counter, minorOf, standingOffer } from "./reader/move.js";
import { readMessage } from "./reader/read.js";
import { type Reading, read, readByRules, recall, type Seller } from "./reading.js";
import {
  BID_NOT_LOWER,
  counterOutcome,
  counterText,
  FAREWELL,
  handoffText,
  listPriceText,
  NOT_ACTED_ON,
  OFFER_CHANGED,
  offerText,
  QUESTIONS,
  type Wording,
  withoutBidMet,
} from "./replies.js";

type Rounds = OfferHistory["rounds"];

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
  readonly seller: Seller;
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
  const { operations, caller, session, seller } = chat;
  const history = await operations.history(caller, session);
  if (!history.ok) return history;
  if (!isStrong(caller)) throw new TypeError("only a signed shopper has a history");
  const { rounds } = history.value;
  const turn = sentTurn ?? (await impliedTurn(seller, rounds, text));
  const offer = rounds[turn]?.offer;
  if (!offer) return invalidMessage([{ field: "turn", message: "has not been reached" }]);

  const payer = { agent: caller.agent, chat: rounds[0]?.offer.offer_id ?? session };
  const reading = await read(seller, offer, text, payer);
  const { move, sentences, showsTerms } = reading;
  if (move.kind === "unclear") {
    // Nothing changes, but reading the offer records a single-use signature as used.
    const current = await operations.getOffer(caller, session);
    const isAnswered = move.reason === "no_intent" && (showsTerms || sentences.length > 0);
    const preface = isAnswered ? sentences : [...sentences, QUESTIONS[move.reason]];
    return current.ok ? repeatNewestOffer(chat, rounds, { preface, showsTerms }) : current;
  }
  const reply =
    move.kind === "counter"
      ? await counter(chat, offer, turn, { ...reading, move })
      : await close(chat, offer, move.kind);
  if (reply.ok) return reply;
  const { code, detail, status } = reply.problem;
  // The shopper can mend these, such as a quantity that is not in stock, and go on.
  if (code === "no_counters_left" || (move.kind === "counter" && [400, 422].includes(status))) {
    // The refusal may have come before the nonce was checked, and a spent signature must see nothing.
    const current = await operations.getOffer(caller, session);
    return current.ok
      ? ok(offerReply(chat, offer, turn, { preface: [NOT_ACTED_ON, detail] }))
      : current;
  }
  if (code !== "offer_closed" && code !== "offer_expired") return reply;
  const latest = await operations.history(caller, session);
  return latest.ok
    ? repeatNewestOffer(chat, latest.value.rounds, { preface: [OFFER_CHANGED] })
    : latest;
}

/** A message without a turn answers the newest offer, unless it repeats the one that led to it. */
async function impliedTurn(seller: Seller, rounds: Rounds, text: string): Promise<number> {
  const last = rounds.length - 1;
  const [earlier, newest] = [rounds[last - 1]?.offer, rounds[last]?.offer];
  if (!earlier || !newest || readMessage(text, standingOffer(newest)).kind === "accept")
    return last;
  const { move } = await recall(seller, earlier, text);
  const isRepeat = move.kind === "counter" && counterOffer(earlier, move).id === newest.in_reply_to;
  return isRepeat ? last - 1 : last;
}

function counterOffer(
  { offer_id, currency, lines }: Offer,
  { total, terms }: Counter,
): { id: string } {
  const { quantity, perks, paymentTerms, neededBy } = terms;
  return withContentId(offer_id, "counter", {
    total: total === undefined ? undefined : formatMoney(total, currency),
    items: quantity === undefined ? undefined : lines.map(({ sku }) => ({ sku, quantity })),
    perks,
    payment_terms: paymentTerms,
    delivery_window: neededBy && { latest: neededBy },
  });
}

async function counter(
  chat: Chat,
  offer: Offer,
  turn: number,
  { move, sentences, showsTerms }: Reading & { readonly move: Counter },
): Promise<Result<ChatReply>> {
  // A count says nothing about which line of a basket it is for.
  if (move.terms.quantity !== undefined && offer.lines.length > 1) {
    return refuse("invalid_message", "The chat can change the quantity only of a single product.");
  }
  const answer = await chat.operations.counterOffer(
    chat.caller,
    offer.offer_id,
    counterOffer(offer, move),
  );
  if (!answer.ok) return answer;
  const answered = answer.value.message;
  const isNew = answered.offer_id !== offer.offer_id;
  const shown = move.hasOtherCondition || !isNew ? withoutBidMet(answered) : answered;
  const isRefused = answered.reasons.some(({ code }) => code === "offer_unchanged");
  const outcome: Wording =
    isNew || isRefused
      ? counterOutcome(move, offer, shown)
      : { preface: [counterText(move, offer), BID_NOT_LOWER] };
  const message = offerText(shown, {
    preface: [...sentences, ...outcome.preface],
    isMet: outcome.isMet,
    showsTerms: showsTerms || move.hasOtherCondition || !isSameJson(answered.terms, offer.terms),
  });
  const next = sayUrl(chat.store, chat.session, isNew ? turn + 1 : turn);
  return ok({ message, closed: false, next, offer: shown });
}

async function close(
  chat: Chat,
  offer: Offer,
  kind: "accept" | "walk_away",
): Promise<Result<ChatReply>> {
  const actions = offerActions(chat.operations, chat.caller, offer.offer_id);
  if (kind === "walk_away") {
    const answer = await actions.reject();
    return answer.ok ? ok({ message: FAREWELL, closed: true, next: null }) : answer;
  }
  const answer = await actions.accept(browserHandoffs(offer));
  if (!answer.ok) return answer;
  const handoff = answer.value.message;
  const checkout_url = webUrl(handoff.handoff.url);
  return ok({ message: handoffText(handoff), closed: true, next: null, handoff, checkout_url });
}

function repeatNewestOffer(chat: Chat, rounds: Rounds, wording: Wording): Result<ChatReply> {
  const turn = rounds.length - 1;
  const offer = rounds[turn]?.offer;
  if (offer?.status === "open") return ok(offerReply(chat, offer, turn, wording));
  if (offer?.review?.status === "pending") {
    const message = "The offer has expired, but the store is still looking at your last bid.";
    return ok({ message, closed: false, next: sayUrl(chat.store, chat.session, turn) });
  }
  // negotiate.v1 prescribes these words and this status.
  const { problem } = refuse("offer_closed", "this chat is closed");
  return { ok: false, problem: { ...problem, status: 400 } };
}

/** Restates an offer. Its review may have begun or ended since the shopper last heard of it. */
function offerReply(chat: Chat, offer: Offer, turn: number, wording: Wording): ChatReply {
  const review = offer.reasons.filter(({ code }) => code.startsWith("review_"));
  const preface = [...wording.preface, ...review.map(({ message }) => message)];
  const showsTerms = wording.showsTerms || offer.review?.status === "approved";
  const next = sayUrl(chat.store, chat.session, turn);
  return {
    message: offerText(offer, { preface, showsTerms }),
    closed: false,
    next,
    offer: withoutBidMet(offer),
  };
}

/** Answers a shopper who gets no offers, by the rules alone. The chat ends when they take the list price or leave. */
export function listPriceReply(
  store: StoreConfig,
  facts: Facts,
  product: ListedProduct,
  text: string,
): ChatReply {
  const { currency, list_price } = product;
  const total = minorOf(list_price, currency);
  const offer = { currency, quantity: 1, listTotal: total, total, day: dayOf(0), perks: [] };
  const { move, sentences } = readByRules(text, offer, facts);
  if (move.kind === "walk_away") return { message: FAREWELL, closed: true, next: null };
  const message = [...sentences, listPriceText(store, product)].join("\n");
  if (move.kind === "accept" && product.available) {
    return { message, closed: true, next: null, checkout_url: productUrl(store, product) };
  }
  return { message, closed: false, next: sayUrl(store, listSession(store, product)) };
}
