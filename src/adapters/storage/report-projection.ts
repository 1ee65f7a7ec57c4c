// Keeps the reports up to date. A commit only notes that its negotiation has changed. The totals,
// the rankings and the search index are worked out from those notes later, in batches:
// whenever a batch has gathered, before a report is read, and before pruning.

import { sql } from "drizzle-orm";
import type { Job, JobHandlers } from "../../core/jobs/jobs.js";
import type { Reports } from "../../core/reporting/reports.js";
import { sharedNextRun } from "../../lib/concurrency.js";
import { errorText } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import type { Clock } from "../../lib/time.js";
import { type Database, query, type Work, withoutReserve } from "./database.js";
import { loadHistories } from "./histories.js";
import { scheduleJob } from "./jobs.js";
import { readDays } from "./report-days.js";
import { countCheckoutFailures } from "./report-failures.js";
import { beginRebuild, continueRebuild, readRebuild } from "./report-rebuild.js";
import { moveListings, placeOf } from "./report-search.js";
import { addToTotals } from "./report-totals.js";
import { hasUnreported, takeUnreported } from "./unreported.js";

/** Small, so that offers are not kept waiting behind a batch. */
export const BATCH = 100;
/** One catching up does this many batches at most, and leaves the rest to the job. */
const MAX_BATCHES = 20;
/** Less than a batch, so that one batch is enough even if more commits arrive before it runs. */
const COMMITS_PER_BATCH = 64;

export interface Projection extends Pick<Reports, "catchUp" | "rebuild"> {
  /** Call it after each change to a negotiation. A flood then leaves no backlog. */
  onCommit(): void;
  /** Rebuilds the reports if their days are in another time zone. */
  useZone(zone: string): Promise<void>;
  readonly handlers: JobHandlers;
}

export function reportProjection(store: Database, now: Clock, log: Log): Projection {
  const database = withoutReserve(store);
  const job = (): Job => ({ id: "reports", kind: "reports", runAt: now(), payload: null });
  let commits = 0;
  /** An instance asks for its zone once, so that two that disagree do not rebuild for ever. */
  let zoneAskedFor: string | undefined;

  /** True if nothing is left. */
  async function runBatches(): Promise<boolean> {
    for (let batch = 0; batch < MAX_BATCHES; batch++) {
      if (await database.write(runBatch)) return true;
    }
    return false;
  }

  const catchUp = sharedNextRun(async () => {
    try {
      // Read first, so that reports that are up to date cost no write.
      if (!(await database.read(isBehind)) || (await runBatches())) return true;
      await database.write(() => scheduleJob(job()));
    } catch (error) {
      // A store that cannot write still shows what it has. Nothing is lost by waiting.
      log("warn", "reports_behind", { cause: errorText(error) });
    }
    return false;
  });

  function* rebuildIn(newZone?: string): Work<{ keptUpTo?: string }> {
    yield* lockReports();
    yield* scheduleJob(job());
    return { keptUpTo: yield* beginRebuild(newZone) };
  }

  return {
    catchUp,
    onCommit() {
      if (++commits % COMMITS_PER_BATCH === 0) void catchUp();
    },
    rebuild: () => database.write(() => rebuildIn()),
    async useZone(zone) {
      if (zone === zoneAskedFor) return;
      try {
        if ((await database.read(readDays)).zone !== zone)
          await database.write(() => rebuildIn(zone));
        zoneAskedFor = zone;
      } catch (error) {
        log("warn", "reports_behind", { cause: errorText(error) });
      }
    },
    handlers: { reports: async () => ((await runBatches()) ? undefined : job()) },
  };
}

/** Makes other instances' work on the reports wait until this write ends. SQLite has one writer anyway. */
export const lockReports = query(({ db, dialect }) =>
  db
    .select({ one: sql`1` })
    .from(
      dialect === "postgres"
        ? sql`pg_advisory_xact_lock(hashtext('agent_offers.reports'))`
        : sql`(select 1)`,
    ),
);

function* isBehind(): Work<boolean> {
  return (yield* hasUnreported()) || (yield* readRebuild()) !== undefined;
}

/** True if it was the last. */
function* runBatch(): Work<boolean> {
  yield* lockReports();
  const rebuild = yield* readRebuild();
  if (rebuild) {
    yield* continueRebuild(rebuild, BATCH);
    return false;
  }
  const reported = yield* takeUnreported(BATCH);
  const histories = yield* loadHistories([...reported.keys()].sort());
  const spans = histories.map((history) => {
    const { id, revision } = history.negotiation;
    return { history, from: reported.get(id)?.revision ?? 0, to: revision };
  });
  yield* addToTotals(spans);
  yield* countCheckoutFailures(spans);
  yield* moveListings(
    spans.map(({ history, from: revision }) => {
      const listing = reported.get(history.negotiation.id)?.listing;
      return { history, from: listing && { ...listing, revision }, to: placeOf(history) };
    }),
  );
  return reported.size < BATCH;
}
