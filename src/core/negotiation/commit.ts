import { hashOf } from "../../lib/crypto.js";
import { canonicalJson } from "../../lib/json.js";
import { DAY, type Instant, MINUTE } from "../../lib/time.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import type { StrongCaller } from "../agents/caller.js";
import type { Job } from "../jobs/jobs.js";
import { changeFor } from "./bookkeeping.js";
import { parseOfferId } from "./ids.js";
import type { Change, CommitOutcome, NonceBinding } from "./ledger.js";
import { deadlineOf, type Transition } from "./lifecycle.js";
import type { Negotiation } from "./negotiation.js";
import type { Services } from "./services.js";
import { fullAnswer, shortAnswer, splitAnswer } from "./short-answers.js";
import { commitWithinAllowance } from "./storage-allowance.js";

// Every change to a negotiation goes through `decideAndCommit`: an agent's message by way of
// `runIdempotent`, and a change by the shop or the clock by way of `updateNegotiation`.

/** A retry follows a commit by someone else, and a negotiation has fewer changes than this. */
const MAX_TRIES = 24;
const KEEP_ANSWERS_MS = 2 * DAY;
/** Covers a clock that is wrong by a day, and clocks that differ between instances. */
const KEEP_NONCES_MS = DAY + 10 * MINUTE;

/** What to return, and the commit that must succeed first. */
interface Decided<T> {
  readonly value: T;
  readonly commit?: () => Promise<Result<CommitOutcome>>;
}

/**
 * Optimistic concurrency: the ledger refuses a change whose negotiation has moved on since it was
 * read, and the change is then decided again. So `decide` must only read.
 */
async function decideAndCommit<T>(
  decide: (isOverBudget: boolean) => Promise<Result<Decided<T>>>,
): Promise<Result<T>> {
  let isOverBudget = false;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const decision = await decide(isOverBudget);
    if (!decision.ok) return decision;
    const { value, commit } = decision.value;
    if (!commit) return ok(value);
    const committed = await commit();
    if (!committed.ok) return committed;
    const outcome = committed.value;
    if (outcome === "committed") return ok(value);
    if (outcome === "order_holds_another") {
      return refuse("code_used", "This order holds another offer's code. Release that first.");
    }
    isOverBudget ||= outcome === "over_budget";
  }
  return refuse(
    "in_progress",
    "Other requests keep changing this offer. Send this one again shortly.",
  );
}

/** What to return to the caller, and what to commit first. */
export interface Update<T> {
  readonly value: T;
  readonly transition?: Transition;
  readonly jobs?: readonly Job[];
}

export const UNCHANGED: Result<Update<void>> = ok({ value: undefined });

export function changed(transition: Transition, jobs?: readonly Job[]): Result<Update<void>> {
  return ok({ value: undefined, transition, jobs });
}

/** Makes a change that answers no agent's message. */
export function updateNegotiation<T>(
  services: Services,
  load: () => Promise<Negotiation | undefined>,
  decide: (
    negotiation: Negotiation | undefined,
    now: Instant,
  ) => Result<Update<T>> | Promise<Result<Update<T>>>,
): Promise<Result<T>> {
  return decideAndCommit(async () => {
    const update = await decide(await load(), services.now());
    if (!update.ok) return update;
    const { value, transition, jobs } = update.value;
    if (!transition) return ok({ value });
    const change = changeFor(services, transition, jobs);
    return ok({ value, commit: () => services.ledger.commit(change).then(ok) });
  });
}

/** What makes a message the same message when it is sent again. */
export interface MessageIdentity {
  /** It is part of the stored fingerprint, so an operation's name never changes. */
  readonly operation: string;
  readonly offerId?: string;
  /** Absent on a read, whose answer is not stored. */
  readonly id?: string;
  readonly content?: object;
}

/** The store's answer to an agent's message. */
export interface Answer<T> {
  /** 201 if the message is a new offer. */
  readonly status: 200 | 201;
  readonly message: T;
  /** The message as JSON, if it was stored. */
  readonly text?: string;
  readonly replayed?: boolean;
}

/** An answer, to be committed with the change that it reports. */
export interface Decision<T> extends Answer<T> {
  /** What the answer is about. Without one, nothing is stored. */
  readonly negotiation?: Negotiation;
  readonly transition?: Transition;
}

/** A change that is committed before the message has an answer. */
export interface InterimStep {
  readonly interim: Transition;
}

export interface RetryState {
  /** False when a message is decided again, so that rate limits count it once. */
  readonly isFirstTry: boolean;
  /** An earlier decision was refused because it would pass the discount budget. */
  readonly isOverBudget: boolean;
}

/** Decides and commits, unless the message has been answered already: then it gives that answer. */
export type Commit<T, Input = RetryState> = <Step extends InterimStep = never>(
  decide: (input: Input) => Promise<Result<Decision<T> | NoInfer<Step>>>,
) => Promise<Result<Answer<T> | NoInfer<Step>>>;

/**
 * Answers an agent's message exactly once. The answer is stored in the same commit as the change
 * that it reports, so a retry finds either both or neither.
 */
export function runIdempotent<T>(
  services: Services,
  caller: StrongCaller,
  { id, operation, offerId, content }: MessageIdentity,
  handle: (commit: Commit<T>) => Promise<Result<Answer<T>>>,
): Promise<Result<Answer<T>>> {
  const fingerprint = hashOf(canonicalJson({ operation, offerId, content }));
  const key = id === undefined ? undefined : hashOf(`${caller.agent} ${id}`);
  const nonce = nonceBinding(caller, `${key ?? ""}.${fingerprint}`);
  const replay = (): Promise<Result<Answer<T>> | undefined> =>
    findReplay(services, caller.agent, key, fingerprint, nonce);

  function charged(change: Change, negotiation?: Negotiation): Decided<unknown>["commit"] {
    const payer = { agent: caller.agent, operation, negotiation };
    return () => commitWithinAllowance(services, payer, change);
  }

  async function withAnswer(decision: Decision<T>): Promise<Decided<Answer<T>>> {
    const { status, message, negotiation, transition } = decision;
    if (!negotiation) return { value: { status, message } };
    if (key === undefined) {
      return { value: { status, message }, commit: nonce && charged({ nonce }, negotiation) };
    }
    const text = JSON.stringify(message);
    const keepUntil =
      deadlineOf(negotiation) + services.config.policy.checkout_grace + KEEP_ANSWERS_MS;
    const short = transition && shortAnswer(transition, message, services.config.store.url);
    const answer = { key, fingerprint, status, body: short ?? text, keepUntil };
    const change = transition
      ? Object.assign(changeFor(services, transition), { answer, nonce })
      : { answer: await splitAnswer(services.ledger, answer), nonce };
    const about = transition ? transition.before : negotiation;
    return { value: { status, message, text }, commit: charged(change, about) };
  }

  let tries = 0;
  const commit: Commit<T> = <Step extends InterimStep>(
    decide: (retry: RetryState) => Promise<Result<Decision<T> | Step>>,
  ) =>
    decideAndCommit<Answer<T> | Step>(async (isOverBudget) => {
      let earlier = await replay();
      if (!earlier) {
        const decision = await decide({ isFirstTry: tries++ === 0, isOverBudget });
        if (decision.ok) {
          const { value } = decision;
          if (!("interim" in value)) return ok(await withAnswer(value));
          const change = { ...changeFor(services, value.interim), nonce };
          return ok({ value, commit: charged(change, value.interim.before) });
        }
        // Another instance may have answered this very message since, and so closed the offer.
        const isClosed = ["offer_closed", "offer_expired"].includes(decision.problem.code);
        earlier = (isClosed && (await replay())) || decision;
      }
      return earlier.ok ? ok({ value: earlier.value }) : earlier;
    });

  // The mutex only saves work. The ledger keeps instances that cannot see each other correct.
  return key === undefined
    ? handle(commit)
    : services.mutex.runExclusive(key, () => handle(commit));
}

/** The stored answer to this message, or a refusal if its id or nonce came with another message. */
async function findReplay<T>(
  services: Services,
  agent: string,
  key: string | undefined,
  fingerprint: string,
  nonce: NonceBinding | undefined,
): Promise<Result<Answer<T>> | undefined> {
  const { answer, nonceBoundTo } = await services.ledger.findReplay({
    answer: key,
    nonce: nonce?.key,
  });
  if (nonceBoundTo !== undefined && nonceBoundTo !== nonce?.message) return signatureReused();
  if (!answer) return undefined;
  if (answer.fingerprint !== fingerprint) {
    return refuse("message_id_reused", "This id was used for a different message. Send a new id.");
  }
  const text = await fullAnswer(services.ledger, answer.body);
  if (text === undefined)
    return refuse("message_id_reused", "This id's offer has been deleted. Send a new id.");
  const message = JSON.parse(text);
  if (nonce && nonceBoundTo === undefined) {
    const refusal =
      (await services.admission.limitFollowUp(`message ${key}`)) ??
      (await bindRetry(services, agent, message.offer_id, nonce));
    if (refusal) return refusal;
  }
  return ok({ status: answer.status as 200 | 201, message, text, replayed: true });
}

/** A retry's new nonce must be bound too, or its signature could be copied onto another message. */
async function bindRetry(
  services: Services,
  agent: string,
  offerId: string,
  nonce: NonceBinding,
): Promise<Refusal | undefined> {
  const part = parseOfferId(offerId);
  const negotiation = part && (await services.ledger.load(part.negotiationId));
  const payer = { agent, operation: "replay", negotiation };
  const bound = await commitWithinAllowance(services, payer, { nonce });
  if (!bound.ok) return bound;
  return bound.value === "committed" ? undefined : signatureReused();
}

function nonceBinding(caller: StrongCaller, message: string): NonceBinding | undefined {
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
