// Rate limiters whose buckets outlast the process, for a runtime that drops its memory when idle.

import { asc, gt } from "drizzle-orm";
import { errorText } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import { type BucketState, type CreateLimiter, RateLimiter } from "../../lib/rate-limiter.js";
import { type Instant, MINUTE } from "../../lib/time.js";
import { type Database, param, params, query } from "./database.js";

/** Reads every bucket that is not yet full again, so that no request has to wait for its own. */
export async function savedLimiters(
  database: Database,
  now: Instant,
  log: Log,
): Promise<CreateLimiter> {
  const rows = (await database.read(() => selectDrawn({ now })))
    .map(({ key, state }) => ({ key, state: JSON.parse(state) as BucketState }))
    // One that was saved while the clock was set ahead would come back empty until that day.
    .filter(({ state }) => state.at <= now + MINUTE);
  return (name, maxSize) => {
    const prefix = `${name} `;
    return new RateLimiter(maxSize, {
      saved: rows
        .filter(({ key }) => key.startsWith(prefix))
        .map(({ key, state }) => [key.slice(prefix.length), state]),
      save(key, state, keepUntil) {
        // Not awaited: the limit holds in memory whether or not this succeeds.
        database
          .write(() => upsert({ key: prefix + key, state: JSON.stringify(state), keepUntil }))
          .catch((error) => log("warn", "rate_limit_unsaved", { cause: errorText(error) }));
      },
    });
  };
}

/** The deepest debts come last, so a limiter with too little room keeps those. */
const selectDrawn = query(({ db, t: { rateLimits } }) =>
  db
    .select()
    .from(rateLimits)
    .where(gt(rateLimits.keepUntil, param("now")))
    .orderBy(asc(rateLimits.keepUntil)),
);

const upsert = query(({ db, t }) =>
  db
    .insert(t.rateLimits)
    .values(params("key", "state", "keepUntil"))
    .onConflictDoUpdate({ target: t.rateLimits.key, set: params("state", "keepUntil") }),
);
