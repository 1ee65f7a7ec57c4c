// The ledger: negotiations, their events and the stored answers, committed one change at a time.

import { and, asc, eq, gt, sql } from "drizzle-orm";
import type {
  Change,
  CommitOutcome,
  Ledger,
  ReplayLookup,
  StockChange,
  StoredAnswer,
} from "../../core/negotiation/ledger.js";
import type { Transition } from "../../core/negotiation/lifecycle.js";
import type { Negotiation } from "../../core/negotiation/negotiation.js";
import { joinAnswer } from "../../core/negotiation/short-answers.js";
import { drawOnBudget, noteRefusal } from "./budget.js";
import { fitsCredit } from "./budget-credit.js";
import { updateScore } from "./controls.js";
import {
  type Database,
  lookupQuery,
  param,
  params,
  query,
  type Work,
  withoutReserve,
} from "./database.js";
import { eventInRow, loadHistories } from "./histories.js";
import { cancelJob, scheduleJob } from "./jobs.js";
import { markUnreported } from "./unreported.js";
import { updateWaiting } from "./waiting-reviews.js";

/** Thrown to roll a commit back. It is no Error, so it does not count as a failure of the database. */
class Conflict {
  constructor(
    readonly outcome: Exclude<CommitOutcome, "committed">,
    /** What to write in the commit's place. */
    readonly instead?: () => Work<void>,
  ) {}
}

/** The catalog's part of a commit. False if the stock is not there. */
type ChangeStock = (change: StockChange) => Work<boolean>;

export function sqlLedger(
  database: Database,
  changeStock: ChangeStock,
  onTransition: () => void,
): Ledger {
  const forAgents = withoutReserve(database);

  async function readNegotiation(
    work: () => Work<{ state: string }[]>,
  ): Promise<Negotiation | undefined> {
    const [row] = await database.read(work);
    return row && JSON.parse(row.state);
  }

  return {
    load: (id) => readNegotiation(() => selectById({ id })),
    async completeId(prefix) {
      const [next] = await database.read(() => selectNextId({ prefix }));
      return next?.id.startsWith(prefix) ? next.id : undefined;
    },
    loadByCode: (code) => readNegotiation(() => selectByCode({ code })),
    loadByOrder: (orderId) => readNegotiation(() => selectByOrder({ orderId })),
    eventsOf: async (id) => (await database.read(() => loadHistories([id])))[0]?.events ?? [],
    findReplay: (keys) => database.read(() => findReplay(keys)),
    async commit(change) {
      try {
        await (isForAgent(change) ? forAgents : database).write(
          () => applyChange(change, changeStock, database.isShared === true),
          { mayInterleave: !takesLocks(change) },
        );
        if (change.transition) onTransition();
        return "committed";
      } catch (error) {
        if (!(error instanceof Conflict)) throw error;
        if (error.instead) await forAgents.write(error.instead);
        return error.outcome;
      }
    },
  };
}

function isForAgent({ answer, nonce, transition }: Change): boolean {
  return answer !== undefined || nonce !== undefined || transition?.event.type === "accepting";
}

/** Other changes need these rows too, so they are not held for the length of a shared commit. */
function takesLocks({ budget, reputation, stock }: Change): boolean {
  return Boolean(reputation || stock || (budget && !fitsCredit(budget)));
}

/** Each check is one conditional write, so two racing commits cannot both pass it, on any database. */
function* applyChange(change: Change, changeStock: ChangeStock, isShared: boolean): Work<void> {
  const { transition, answer, nonce, budget, reputation } = change;
  if (answer) yield* saveAnswer(answer);
  if (nonce && (yield* bindNonce(nonce))[0]?.message !== nonce.message)
    throw new Conflict("outdated");
  if (transition) yield* saveTransition(transition, change);
  for (const job of change.jobs ?? []) yield* scheduleJob(job);
  if (change.cancelledJob) yield* cancelJob(change.cancelledJob);
  if (reputation) yield* updateScore(reputation);
  const passed = budget && (yield* drawOnBudget(budget, isShared));
  if (passed) throw new Conflict("over_budget", () => noteRefusal(budget, passed));
  if (change.stock && !(yield* changeStock(change.stock))) throw new Conflict("outdated");
}

function* saveAnswer({
  key,
  fingerprint,
  status,
  body,
  keepUntil,
  base,
}: StoredAnswer): Work<void> {
  const row = { key, fingerprint, status, body, keepUntil, baseKey: base?.key ?? null };
  if ((yield* insertAnswer(row)).length === 0) throw new Conflict("outdated");
  // It is kept a moment longer, so that pruning takes it after the answers that need it.
  if (base?.body) yield* insertAnswer({ ...row, ...base, keepUntil: keepUntil + 1, baseKey: null });
}

function* loadAnswer(key: string): Work<ReplayLookup["answer"]> {
  const [row] = yield* selectAnswer({ key });
  if (!row) return undefined;
  const { baseKey, ...answer } = row;
  if (baseKey === null) return answer;
  const [base] = yield* selectAnswer({ key: baseKey });
  return base && { ...answer, body: joinAnswer(base.body, answer.body) };
}

function* saveTransition(transition: Transition, { code, hold }: Change): Work<void> {
  const { before, after, event } = transition;
  const { id: negotiationId, revision } = after;
  const row = {
    id: negotiationId,
    revision,
    state: JSON.stringify(after),
    events: eventInRow(transition),
    expected: before?.revision,
  };
  if (!before) yield* insertNegotiation(row);
  else if ((yield* updateNegotiation(row)).length === 0) throw new Conflict("outdated");
  if (!row.events) yield* insertEvent({ negotiationId, revision, event: JSON.stringify(event) });
  yield* markUnreported(transition);
  yield* updateWaiting(before, after);
  if (code) yield* insertCode({ code, negotiationId });
  if (hold?.from) yield* deleteHold({ negotiationId });
  if (hold?.to) {
    const isFree = (yield* insertHold({ orderId: hold.to, negotiationId })).length > 0;
    if (!isFree && !hold.isPaid) throw new Conflict("order_holds_another");
  }
}

function* findReplay(keys: Parameters<Ledger["findReplay"]>[0]): Work<ReplayLookup> {
  const answer = keys.answer ? yield* loadAnswer(keys.answer) : undefined;
  const [nonce] = keys.nonce ? yield* selectNonce({ key: keys.nonce }) : [];
  return { answer, nonceBoundTo: nonce?.message };
}

const selectById = lookupQuery(({ db, t }) =>
  db
    .select({ state: t.negotiations.state })
    .from(t.negotiations)
    .where(eq(t.negotiations.id, param("id"))),
);

const selectNextId = query(({ db, t: { negotiations } }) =>
  db
    .select({ id: negotiations.id })
    .from(negotiations)
    .where(gt(negotiations.id, param("prefix")))
    .orderBy(asc(negotiations.id))
    .limit(1),
);

const selectByCode = query(({ db, t }) =>
  db
    .select({ state: t.negotiations.state })
    .from(t.codes)
    .innerJoin(t.negotiations, eq(t.negotiations.id, t.codes.negotiationId))
    .where(eq(t.codes.code, param("code"))),
);

const selectByOrder = query(({ db, t }) =>
  db
    .select({ state: t.negotiations.state })
    .from(t.holds)
    .innerJoin(t.negotiations, eq(t.negotiations.id, t.holds.negotiationId))
    .where(eq(t.holds.orderId, param("orderId"))),
);

const selectAnswer = lookupQuery(({ db, t: { answers } }) =>
  db
    .select({
      fingerprint: answers.fingerprint,
      status: answers.status,
      body: answers.body,
      baseKey: answers.baseKey,
    })
    .from(answers)
    .where(eq(answers.key, param("key"))),
);

const selectNonce = lookupQuery(({ db, t }) =>
  db
    .select({ message: t.nonces.message })
    .from(t.nonces)
    .where(eq(t.nonces.key, param("key"))),
);

const insertAnswer = query(({ db, t }) =>
  db
    .insert(t.answers)
    .values(params("key", "fingerprint", "status", "body", "keepUntil", "baseKey"))
    .onConflictDoNothing()
    .returning({ status: t.answers.status }),
);

/** The update changes nothing. It only makes the statement return the row if it exists already. */
const bindNonce = query(({ db, t }) =>
  db
    .insert(t.nonces)
    .values(params("key", "message", "keepUntil"))
    .onConflictDoUpdate({ target: t.nonces.key, set: { message: sql`${t.nonces.message}` } })
    .returning({ message: t.nonces.message }),
);

const insertNegotiation = query(({ db, t }) =>
  db.insert(t.negotiations).values(params("id", "revision", "state", "events")),
);

const updateNegotiation = query(({ db, t: { negotiations } }) =>
  db
    .update(negotiations)
    .set({
      revision: param("revision"),
      state: param("state"),
      events: sql`${negotiations.events} || ${param("events")}`,
    })
    .where(and(eq(negotiations.id, param("id")), eq(negotiations.revision, param("expected"))))
    .returning({ revision: negotiations.revision }),
);

const insertEvent = query(({ db, t }) =>
  db.insert(t.events).values(params("negotiationId", "revision", "event")),
);

const insertCode = query(({ db, t }) => db.insert(t.codes).values(params("code", "negotiationId")));

const insertHold = query(({ db, t }) =>
  db
    .insert(t.holds)
    .values(params("orderId", "negotiationId"))
    .onConflictDoNothing()
    .returning({ orderId: t.holds.orderId }),
);

const deleteHold = query(({ db, t }) =>
  db.delete(t.holds).where(eq(t.holds.negotiationId, param("negotiationId"))),
);
