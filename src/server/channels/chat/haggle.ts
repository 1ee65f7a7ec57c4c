import type { StoreConfig } from "../../../config/store.js";
import type { Caller } from "../../../core/agents/caller.js";
import type { History, Operations } from "../../../core/negotiation/operations.js";
import { formatMoney } from "../../../protocol/money.js";
import { invalidMessage } from "../../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../../protocol/problems.js";
import type { Handoff, Offer } from "../../../protocol/responses.js";
import { browserHandoffs, named, webUrl } from "../shoppers/moves.js";
import { price } from "../shoppers/wording.js";
import { sayUrl } from "./addresses.js";
import { type Intent, tableOf } from "./reader/intent.js";
import { readMessage } from "./reader/read.js";
import { BID_NOT_LOWER, FAREWELL, handoffText, MOVED_ON, offerText, QUESTIONS } from "./replies.js";

/** negotiate.v1's answer to a message, with the structured answer alongside. */
export interface Turn {
  readonly message: string;
  readonly closed: boolean;
  readonly next: string | null;
  readonly offer?: Offer;
  readonly handoff?: Handoff;
  readonly checkout_url?: string;
}

export interface Chat {
  readonly store: StoreConfig;
  readonly operations: Operations;
  readonly caller: Caller;
  /** The id of the negotiation's first offer. */
  readonly session: string;
}

/** A turn is the number of the offer that a message answers, so the same GET is the same message. */
export async function say(chat: Chat, text: string, sent?: number): Promise<Result<Turn>> {
  const history = await chat.operations.history(chat.caller, chat.session);
  if (!history.ok) return history;
  const { rounds } = history.value;
  const turn = sent ?? impliedTurn(rounds, text);
  const offer = rounds[turn]?.offer;
  if (!offer) return invalidMessage([{ field: "turn", message: "has not been reached" }]);

  const intent = readMessage(text, tableOf(offer));
  if (intent.kind === "unclear") return restate(chat, rounds, QUESTIONS[intent.doubt]);
  const answer = await act(chat, offer, turn, intent);
  if (answer.ok) return answer;
  const { code, detail } = answer.problem;
  if (code === "no_counters_left") return ok(openTurn(chat, offer, turn, detail));
  return code === "offer_closed" || code === "offer_expired" ? retell(chat, MOVED_ON) : answer;
}

/** A client that ignores `next` answers the newest offer, unless it repeats the bid that led to it. */
function impliedTurn(rounds: History["rounds"], text: string): number {
  const last = rounds.length - 1;
  const [earlier, newest] = [rounds[last - 1], rounds[last]];
  if (!earlier || !newest || readMessage(text, tableOf(newest.offer)).kind !== "bid") return last;
  const then = readMessage(text, tableOf(earlier.offer));
  return then.kind === "bid" && then.total === newest.bid ? last - 1 : last;
}

async function act(
  chat: Chat,
  offer: Offer,
  turn: number,
  intent: Exclude<Intent, { kind: "unclear" }>,
): Promise<Result<Turn>> {
  const { operations, caller } = chat;
  const { offer_id: id, currency } = offer;
  if (intent.kind === "bid") {
    const total = formatMoney(intent.total, currency);
    const answer = await operations.counterOffer(caller, id, named(id, "counter", { total }));
    if (!answer.ok) return answer;
    const { message } = answer.value;
    const heard = `I read your bid as ${price(total, currency)}, with no conditions.`;
    return message.offer_id === id
      ? ok(openTurn(chat, message, turn, `${heard} ${BID_NOT_LOWER}`))
      : ok(openTurn(chat, message, turn + 1, heard));
  }
  if (intent.kind === "walk_away") {
    const answer = await operations.reject(caller, id, named(id, "reject", {}));
    return answer.ok ? ok({ message: FAREWELL, closed: true, next: null }) : answer;
  }
  const handoffs = browserHandoffs(offer);
  const answer = await operations.accept(caller, id, named(id, "accept", { handoffs }));
  if (!answer.ok) return answer;
  const handoff = answer.value.message;
  const checkout_url = webUrl(handoff.handoff.url);
  return ok({ message: handoffText(handoff), closed: true, next: null, handoff, checkout_url });
}

/** Reads the offer again, which spends the signature of a message that changes nothing. */
async function restate(chat: Chat, rounds: History["rounds"], why: string): Promise<Result<Turn>> {
  const read = await chat.operations.getOffer(chat.caller, chat.session);
  return read.ok ? standing(chat, rounds, why) : read;
}

async function retell(chat: Chat, why: string): Promise<Result<Turn>> {
  const history = await chat.operations.history(chat.caller, chat.session);
  return history.ok ? standing(chat, history.value.rounds, why) : history;
}

function standing(chat: Chat, rounds: History["rounds"], why: string): Result<Turn> {
  const turn = rounds.length - 1;
  const offer = rounds[turn]?.offer;
  if (offer?.status === "open") return ok(openTurn(chat, offer, turn, why));
  if (offer?.review?.status !== "pending") return closed();
  const message = "The offer has expired, but the store is still looking at your last bid.";
  return ok({ message, closed: false, next: sayUrl(chat.store, chat.session, turn) });
}

export function openTurn(chat: Chat, offer: Offer, turn: number, preface: string): Turn {
  const next = sayUrl(chat.store, chat.session, turn);
  return { message: `${preface}\n${offerText(offer)}`, closed: false, next, offer };
}

/** negotiate.v1 prescribes this status and these words. */
function closed(): Refusal {
  const { problem } = refuse("offer_closed", "this chat is closed");
  return { ok: false, problem: { ...problem, status: 400 } };
}
