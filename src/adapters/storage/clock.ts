// What the gateway's clock remembers, and the stored times that follow it when it is set back.

import { gt, sql } from "drizzle-orm";
import type { ClockState, ClockStore } from "../../core/jobs/clock.js";
import type { Instant } from "../../lib/time.js";
import { type Database, param, query, type Work } from "./database.js";
import { bringJobsBack, nextRun } from "./jobs.js";
import { lockSetting, readSetting, writeSetting } from "./settings.js";

const CLOCK = "clock";

export function sqlClock(database: Database): ClockStore {
  return {
    read: (now) => database.read(() => readState(now)),
    update: (initial, decide) =>
      database.write(function* () {
        const change = decide(yield* lockSetting(CLOCK, initial));
        yield* writeSetting(CLOCK, change.state);
        if (change.stepBack && change.movesJobs) {
          const { from, to } = change.stepBack;
          yield* bringJobsBack(to, from - to);
          yield* bringStalenessBack({ from, by: from - to });
        }
        return change;
      }),
  };
}

/** A store that has run has a recurring job, which tells when that was. */
function* readState(now: Instant): Work<ClockState> {
  const stored = yield* readSetting<ClockState>(CLOCK);
  if (stored) return stored;
  const seen = Math.min(now, (yield* nextRun()) ?? now);
  return { seen, trusted: seen, steadySince: seen, setbacks: [] };
}

/** A catalog that was still fresh stays so for as long as it had left. */
const bringStalenessBack = query(({ db, t: { catalogState } }) =>
  db
    .update(catalogState)
    .set({ staleAt: sql`${catalogState.staleAt} - ${param("by")}` })
    .where(gt(catalogState.staleAt, param("from"))),
);
