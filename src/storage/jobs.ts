import { and, asc, desc, eq, gt, isNotNull, lte, type SQL, sql } from "drizzle-orm";
import type { ClaimedJob, Job, Jobs } from "../jobs/jobs.js";
import { type Builder, type Database, param, params, query, type Work } from "./database.js";

const NEW_JOB = { ...params("id", "kind", "payload", "runAt"), revision: 0, attempts: 0 };

function isUnchanged({ jobs }: Builder["t"]): SQL | undefined {
  return and(eq(jobs.id, param("id")), eq(jobs.revision, param("revision")));
}

function afresh({ jobs }: Builder["t"]): Record<string, SQL | number | null> {
  const revision = sql`${jobs.revision} + 1`;
  return {
    payload: param("payload"),
    runAt: param("runAt"),
    revision,
    attempts: 0,
    lastError: null,
  };
}

const upsert = query(({ db, t }) =>
  db
    .insert(t.jobs)
    .values(NEW_JOB)
    .onConflictDoUpdate({ target: t.jobs.id, set: afresh(t) }),
);

const insertOnce = query(({ db, t }) => db.insert(t.jobs).values(NEW_JOB).onConflictDoNothing());

const selectDue = query(({ db, t: { jobs } }) =>
  db
    .select({ id: jobs.id, revision: jobs.revision })
    .from(jobs)
    .where(lte(jobs.runAt, param("now")))
    .orderBy(asc(jobs.runAt))
    .limit(sql.placeholder("limit")),
);

const lease = query(({ db, t }) =>
  db
    .update(t.jobs)
    .set({
      runAt: param("leaseUntil"),
      revision: sql`${t.jobs.revision} + 1`,
      attempts: sql`${t.jobs.attempts} + 1`,
    })
    .where(isUnchanged(t))
    .returning(),
);

const remove = query(({ db, t }) => db.delete(t.jobs).where(isUnchanged(t)));

const repeat = query(({ db, t }) => db.update(t.jobs).set(afresh(t)).where(isUnchanged(t)));

const postpone = query(({ db, t }) =>
  db
    .update(t.jobs)
    .set({ runAt: param("runAt"), lastError: param("error") })
    .where(isUnchanged(t)),
);

const selectNext = query(({ db, t: { jobs } }) =>
  db.select({ runAt: jobs.runAt }).from(jobs).orderBy(asc(jobs.runAt)).limit(1),
);

/** Webhooks come last: one dead receiver makes hundreds, which would hide a stuck revocation. */
const selectFailing = query(({ db, t: { jobs } }) =>
  db
    .select({
      id: jobs.id,
      kind: jobs.kind,
      runAt: jobs.runAt,
      attempts: jobs.attempts,
      lastError: sql<string>`${jobs.lastError}`,
    })
    .from(jobs)
    .where(and(gt(jobs.attempts, 0), isNotNull(jobs.lastError)))
    .orderBy(sql`${jobs.kind} = 'webhook'`, desc(jobs.attempts))
    .limit(sql.placeholder("limit")),
);

const hasten = query(({ db, t: { jobs } }) =>
  db
    .update(jobs)
    .set({ runAt: param("now") })
    .where(and(eq(jobs.id, param("id")), isNotNull(jobs.lastError)))
    .returning({ id: jobs.id }),
);

function rowOf<T extends { readonly payload: unknown }>(job: T): object {
  return { ...job, payload: JSON.stringify(job.payload ?? null) };
}

export function* scheduleJob(job: Job): Work<void> {
  yield* upsert(rowOf(job));
}

export function sqlJobs(database: Database): Jobs {
  async function write(work: () => Work<unknown>): Promise<void> {
    await database.write(work);
  }

  return {
    schedule: (job) => write(() => scheduleJob(job)),
    ensure: (job) => write(() => insertOnce(rowOf(job))),
    async claim(now, leaseUntil, limit) {
      // Look first: an idle queue should cost no write.
      const due = await database.read(() => selectDue({ now, limit }));
      if (due.length === 0) return [];
      return database.write(function* () {
        const claimed: ClaimedJob[] = [];
        for (const job of due) {
          for (const { lastError, ...row } of yield* lease({ ...job, leaseUntil })) {
            claimed.push({ ...row, payload: JSON.parse(row.payload) });
          }
        }
        return claimed;
      });
    },
    finish: (job, next) => write(() => (next ? repeat(rowOf({ ...job, ...next })) : remove(job))),
    fail: (job, runAt, error) => write(() => postpone({ ...job, runAt, error })),
    nextRunAt: async () => (await database.read(selectNext))[0]?.runAt,
    failing: (limit) => database.read(() => selectFailing({ limit })),
    retry: async (id, now) => (await database.write(() => hasten({ id, now }))).length > 0,
  };
}
