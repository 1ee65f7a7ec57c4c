// The hourly job that deletes expired answers, nonces, rate limits and budgets, and negotiations
// past their retention. It also runs the sweep of live-offers.ts.

import { and, asc, eq, gt, inArray, lt, sql } from "drizzle-orm";
import type { Job, JobHandlers } from "../../core/jobs/jobs.js";
import { cleanUpJobIds, lapseJob, lapsesAt } from "../../core/negotiation/bookkeeping.js";
import { idPrefixAt } from "../../core/negotiation/ids.js";
import { holdEndsAt, isHeld } from "../../core/negotiation/lifecycle.js";
import type { History } from "../../core/reporting/reports.js";
import { type Clock, HOUR, type Instant } from "../../lib/time.js";
import { pruneBudgets } from "./budget.js";
import { type Database, inJson, param, query, type Work } from "./database.js";
import { loadHistories } from "./histories.js";
import { scheduleJob } from "./jobs.js";
import { sweepLiveOffers } from "./live-offers.js";
import { lockReports, type Projection } from "./report-projection.js";
import { notePruned, readRebuild } from "./report-rebuild.js";
import { moveListings, placeOf } from "./report-search.js";
import { unreportedAmong } from "./unreported.js";
import { updateWaiting } from "./waiting-reviews.js";

/** Small, so that offers are not kept waiting behind a batch. */
export const BATCH = { rows: 1000, negotiations: 100 };

export function pruneJob(now: Instant): Job {
  return { id: "prune", kind: "prune", runAt: now + HOUR, payload: "" };
}

/**
 * Each run deletes one batch, and comes back at once if there may be more. The payload is the last id
 * looked at, so that the next run starts after the negotiations that had to be kept.
 */
export function pruneHandlers(
  database: Database,
  reports: Pick<Projection, "catchUp">,
  retention: number,
  now: Clock,
  offerTtl: number,
  trustedNow: Clock,
): JobHandlers {
  return {
    async prune({ payload }) {
      // Not `now`, which may be a year ahead for a moment.
      const at = trustedNow();
      let isFull = await database.write(() => sweepLiveOffers(offerTtl, now()));
      if ((await database.write(() => pruneBudgets(at, BATCH.rows))) >= BATCH.rows) isFull = true;
      for (const remove of deleteExpired) {
        if ((await database.write(() => remove({ now: at }))).length === BATCH.rows) isFull = true;
      }
      await reports.catchUp();
      const after = payload as string;
      const ids = await database.write(() => pruneNegotiations(after, at - retention));
      if (!isFull && ids.length < BATCH.negotiations) return pruneJob(now());
      return { runAt: now(), payload: ids.at(-1) ?? after };
    },
  };
}

/** Returns the ids that it looked at. Totals and rankings are left as they are. */
function* pruneNegotiations(after: string, cutOff: Instant): Work<string[]> {
  yield* lockReports();
  if (yield* readRebuild()) return [];
  const ids = (yield* selectOld({ after, before: idPrefixAt(cutOff) })).map(({ id }) => id);
  const ended = (yield* loadHistories(ids)).filter((history) => hasEndedBy(history, cutOff));
  const unreported = yield* unreportedAmong(ids);
  const jobIds = ended.flatMap(({ negotiation }) => cleanUpJobIds(negotiation));
  const pending = new Set((yield* selectJobs({ ids: JSON.stringify(jobIds) })).map(({ id }) => id));

  const pruned: History[] = [];
  for (const history of ended) {
    const { negotiation } = history;
    if (unreported.has(negotiation.id)) continue;
    if (cleanUpJobIds(negotiation).some((id) => pending.has(id))) continue;
    // A hold stored in format 1 has no job to end it.
    if (isHeld(negotiation)) {
      yield* scheduleJob(lapseJob(negotiation, holdEndsAt(negotiation)));
      continue;
    }
    if ((yield* deleteUnchanged(negotiation)).length > 0) pruned.push(history);
  }
  const gone = pruned.map(({ negotiation }) => negotiation);
  yield* moveListings(pruned.map((history) => ({ history, from: placeOf(history) })));
  for (const negotiation of gone) yield* updateWaiting(negotiation);
  yield* notePruned(pruned);
  const related = { ids: JSON.stringify(gone.map(({ id }) => id)) };
  for (const remove of deleteRelatedRows) yield* remove(related);
  return ids;
}

/** Retention counts from the last event, so that a shop can still confirm a late payment. */
function hasEndedBy({ negotiation, events }: History, cutOff: Instant): boolean {
  return lapsesAt(negotiation) < cutOff && events.every(({ at }) => at < cutOff);
}

const deleteExpired = (
  ["answers", "nonces", "rateLimits", "modelResults", "modelAllowances"] as const
).map((name) =>
  query(({ db, t: { [name]: table } }) => {
    const expired = db
      .select({ key: table.key })
      .from(table)
      .where(lt(table.keepUntil, param("now")))
      .orderBy(asc(table.keepUntil))
      .limit(BATCH.rows);
    return db.delete(table).where(inArray(table.key, expired)).returning({ one: sql`1` });
  }),
);

const selectOld = query(({ db, t: { negotiations } }) =>
  db
    .select({ id: negotiations.id })
    .from(negotiations)
    .where(and(gt(negotiations.id, param("after")), lt(negotiations.id, param("before"))))
    .orderBy(asc(negotiations.id))
    .limit(BATCH.negotiations),
);

const selectJobs = query(({ db, t: { jobs }, dialect }) =>
  db
    .select({ id: jobs.id })
    .from(jobs)
    .where(inJson(dialect, jobs.id, "ids")),
);

const deleteUnchanged = query(({ db, t: { negotiations } }) =>
  db
    .delete(negotiations)
    .where(and(eq(negotiations.id, param("id")), eq(negotiations.revision, param("revision"))))
    .returning({ id: negotiations.id }),
);

const deleteRelatedRows = (["events", "codes", "holds", "stockClaims"] as const).map((name) =>
  query(({ db, t: { [name]: table }, dialect }) =>
    db.delete(table).where(inJson(dialect, table.negotiationId, "ids")),
  ),
);
