import { hashOf } from "../../lib/crypto.js";
import { canonicalJson } from "../../lib/json.js";
import { DAY, type Instant, MINUTE } from "../../lib/time.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { type Caller, isStrong, type Strong } from "../agents/caller.js";
import type { Job } from "../jobs/jobs.js";
import { changeFor } from "./bookkeeping.js";
import type { Change, CommitOutcome, NonceBinding } from "./ledger.js";
import { deadlineOf, type Transition } from "./lifecycle.js";
import type { Negotiation } from "./negotiation.js";
import type { Services } from "./services.js";

export interface Answer<T> {
  /** 201 if the message is a new offer. */
  readonly status: 200 | 201;
  readonly message: T;
  /** The message as JSON, if it was stored. */
  readonly text?: string;
  readonly replayed?: boolean;
}

export interface Envelope {
  readonly operation: string;
  readonly offerId?: string;
  /** Absent on a read, whose answer is not stored. */
  readonly id?: string;
  readonly content?: object;
}

export interface Decision<T> extends Answer<T> {
  /** What the answer is about. Without one, nothing is stored. */
  readonly negotiation?: Negotiation;
  readonly transition?: Transition;
}

export interface Turn {
  /** False when deciding again after a lost race, so that one message is counted once. */
  readonly isFirst: boolean;
  /** The last decision would have passed the discount budget. */
  readonly isOverBudget: boolean;
  /** Commits a step on the way to an answer. */
  commit(transition: Transition): Promise<CommitOutcome>;
}

export type Decide<T> = (turn: Turn) => Promise<Result<Decision<T>> | "again">;

/** Each lost race means that another message won, and a negotiation has few changes in it. */
export const MAX_TURNS = 24;
const KEEP_ANSWERS_MS = 2 * DAY;
/** Covers a clock that is set back, or that differs between instances. */
const KEEP_NONCES_MS = 10 * MINUTE;

export function contended(): Refusal {
  return refuse(
    "in_progress",
    "Other requests keep changing this offer. Send this one again shortly.",
  );
}

export function requireStrong(caller: Caller): Result<Strong> {
  if (isStrong(caller)) return ok(caller);
  const cause = caller.strength === "weak" ? caller.shortfall : "The request is not signed.";
  return refuse("signature_required", `${cause} Sign it as the Accept-Signature header asks.`);
}

/**
 * Answers one message exactly once: look for a replay, decide, and commit the answer with the
 * change that it reports. A decision that loses a race is made again on the new state.
 */
export function exchange<T>(
  services: Services,
  caller: Strong,
  { id, operation, offerId, content }: Envelope,
  decide: Decide<T>,
): Promise<Result<Answer<T>>> {
  const { ledger } = services;
  const fingerprint = hashOf(canonicalJson({ operation, offerId, content }));
  const key = id === undefined ? undefined : hashOf(`${caller.agent} ${id}`);
  const nonce = nonceTie(caller, `${key ?? ""}.${fingerprint}`);

  async function findReplay(): Promise<Result<Answer<T>> | undefined> {
    const { answer, nonceBoundTo } = await ledger.findReplay({ answer: key, nonce: nonce?.key });
    if (nonceBoundTo !== undefined && nonceBoundTo !== nonce?.message) return signatureReused();
    if (!answer) return undefined;
    if (answer.fingerprint !== fingerprint) {
      return refuse(
        "message_id_reused",
        "This id was used for a different message. Send a new id.",
      );
    }
    // A retry's fresh signature must be spent too, or it could be lifted onto another message.
    if (nonce && nonceBoundTo === undefined) {
      const limited = services.admission.limitFollowUp(`message ${key}`);
      if (limited) return limited;
      if ((await ledger.commit({ nonce })) !== "committed") return signatureReused();
    }
    return ok({
      status: answer.status as 200 | 201,
      message: JSON.parse(answer.body),
      text: answer.body,
      replayed: true,
    });
  }

  function changeOf({
    status,
    message: body,
    negotiation,
    transition,
  }: Decision<T>): Change | undefined {
    if (!negotiation) return undefined;
    if (key === undefined) return nonce && { nonce };
    const keepUntil =
      deadlineOf(negotiation) + services.config.policy.checkout_grace + KEEP_ANSWERS_MS;
    const answer = { key, fingerprint, status, body: JSON.stringify(body), keepUntil };
    return Object.assign(transition ? changeFor(services, transition) : {}, { answer, nonce });
  }

  const commit: Turn["commit"] = (transition) =>
    ledger.commit({ ...changeFor(services, transition), nonce });

  async function run(): Promise<Result<Answer<T>>> {
    let isOverBudget = false;
    for (let turn = 0; turn < MAX_TURNS; turn++) {
      const earlier = await findReplay();
      if (earlier) return earlier;
      const decision = await decide({ isFirst: turn === 0, isOverBudget, commit });
      if (decision === "again") continue;
      // Another instance may have answered this very message since, and so closed the offer.
      if (!decision.ok) {
        const isClosed = ["offer_closed", "offer_expired"].includes(decision.problem.code);
        return (isClosed && (await findReplay())) || decision;
      }
      const change = changeOf(decision.value);
      const outcome = change ? await ledger.commit(change) : "committed";
      const { status, message } = decision.value;
      if (outcome === "committed") return ok({ status, message, text: change?.answer?.body });
      isOverBudget ||= outcome === "over_budget";
    }
    return contended();
  }

  return key === undefined ? run() : services.mutex.runExclusive(key, run);
}

function nonceTie(caller: Strong, message: string): NonceBinding | undefined {
  if (caller.strength !== "single-use") return undefined;
  const key = hashOf(`${caller.agent} ${caller.nonce}`);
  return { key, message, keepUntil: caller.staleAt + KEEP_NONCES_MS };
}

function signatureReused(): Refusal {
  return refuse(
    "signature_reused",
    "This nonce came with another message. Sign again with a new nonce.",
  );
}

export interface Amendment<T> {
  readonly value: T;
  readonly transition?: Transition;
  readonly jobs?: readonly Job[];
}

export const UNCHANGED: Result<Amendment<void>> = ok({ value: undefined });

export function changed(transition: Transition, jobs?: readonly Job[]): Result<Amendment<void>> {
  return ok({ value: undefined, transition, jobs });
}

/** Load, decide, commit, for changes that answer no agent's message: the shop's and the clock's. */
export async function amend<T>(
  services: Services,
  load: () => Promise<Negotiation | undefined>,
  decide: (
    negotiation: Negotiation | undefined,
    now: Instant,
  ) => Result<Amendment<T>> | Promise<Result<Amendment<T>>>,
): Promise<Result<T>> {
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const decision = await decide(await load(), services.now());
    if (!decision.ok) return decision;
    const { value, transition, jobs = [] } = decision.value;
    if (!transition) return ok(value);
    const change = changeFor(services, transition);
    const outcome = await services.ledger.commit({
      ...change,
      jobs: [...(change.jobs ?? []), ...jobs],
    });
    if (outcome === "committed") return ok(value);
    if (outcome === "order_holds_another") {
      return refuse("code_used", "This order holds another offer's code. Release that first.");
    }
  }
  return contended();
}
