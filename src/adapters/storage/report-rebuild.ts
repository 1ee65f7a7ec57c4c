// Works the reports out again from the stored negotiations, a step at a time, while the store serves.
//
// It empties the tables, and then counts each negotiation as far as it had been counted before.
// Newer changes wait in `unreported` until it is done. A pruned negotiation cannot be counted again,
// so the totals up to the last day that one touched are kept, with the rankings up to that month.

import { and, asc, type Column, gt, lte, type SQL, sql } from "drizzle-orm";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import type { History } from "../../core/reporting/reports.js";
import { param, type QueryContext, query, type Work } from "./database.js";
import { loadHistories, newestId } from "./histories.js";
import { changeZone, dayIn, monthOf, readDays } from "./report-days.js";
import { moveListings, placeOf } from "./report-search.js";
import { addToTotals } from "./report-totals.js";
import { readSetting, writeSetting } from "./settings.js";
import { unreportedAmong } from "./unreported.js";

const REBUILD = "reports_rebuild";
const PRUNED_UP_TO = "reports_pruned_up_to";

const ROWS_TO_CLEAR = 1000;

/** A stored format. The migration to format 2 begins one. */
export interface Rebuild {
  /** The newest negotiation when it began. */
  readonly last: string;
  /** The last day whose figures are left as they are. */
  readonly keptDay?: string;
  /** The last one that it has counted. Absent while the tables are being emptied. */
  readonly after?: string;
}

export function* readRebuild(): Work<Rebuild | undefined> {
  return yield* readSetting<Rebuild>(REBUILD);
}

/** One that is under way starts over. Returns the last day whose figures are kept, if any are. */
export function* beginRebuild(newZone?: string): Work<string | undefined> {
  const last = yield* newestId();
  const keptDay = yield* readSetting<string>(PRUNED_UP_TO);
  if (newZone) yield* changeZone(newZone, keptDay);
  yield* writeSetting(REBUILD, { last, keptDay } satisfies Rebuild);
  return keptDay;
}

export function* continueRebuild(rebuild: Rebuild, limit: number): Work<void> {
  const { last, after, keptDay = "" } = rebuild;
  if (after === undefined) {
    // A board begins with its month and a space.
    const kept = { day: keptDay, board: `${monthOf(keptDay)}!` };
    for (const clear of clearSome) if ((yield* clear(kept)).length === ROWS_TO_CLEAR) return;
    return yield* writeSetting(REBUILD, { ...rebuild, after: "" } satisfies Rebuild);
  }

  const ids = (yield* selectIds({ after, last, limit })).map(({ id }) => id);
  const histories = yield* loadHistories(ids);
  const behind = yield* unreportedAmong(ids);
  const spans = histories.map((history) => {
    const { id, revision } = history.negotiation;
    return { history, from: 0, to: behind.get(id)?.revision ?? revision };
  });
  yield* addToTotals(spans, keptDay);
  yield* moveListings(
    histories
      .filter(({ negotiation }) => !behind.has(negotiation.id))
      .map((history) => ({ history, to: placeOf(history) })),
  );
  yield* writeSetting(REBUILD, ids.length < limit ? null : { ...rebuild, after: ids.at(-1) });
}

/** Notes that the days of these negotiations can no longer be worked out again. */
export function* notePruned(histories: readonly History[]): Work<void> {
  if (histories.length === 0) return;
  const calendar = yield* readDays();
  const days = histories.flatMap(({ events }) => events.map(({ at }) => dayIn(calendar, at)));
  const day = days.sort().at(-1);
  if (day !== undefined && day > ((yield* readSetting<string>(PRUNED_UP_TO)) ?? ""))
    yield* writeSetting(PRUNED_UP_TO, day);
}

function deleteSome(db: QueryContext["db"], table: SQLiteTable, key: Column[], where?: SQL) {
  const columns = sql.join(key, sql`, `);
  const some = sql`select ${columns} from ${table} where ${where ?? sql`true`} limit ${ROWS_TO_CLEAR}`;
  return db.delete(table).where(sql`(${columns}) in (${some})`).returning({ one: sql`1` });
}

const clearSome = [
  query(({ db, t: { dailyTotals: days } }) =>
    deleteSome(db, days, [days.currency, days.day, days.shard], gt(days.day, param("day"))),
  ),
  query(({ db, t: { rankings } }) =>
    deleteSome(db, rankings, [rankings.board, rankings.name], gt(rankings.board, param("board"))),
  ),
  query(({ db, t: { searchTerms: terms } }) =>
    deleteSome(db, terms, [terms.term, terms.stage, terms.negotiationId]),
  ),
];

const selectIds = query(({ db, t: { negotiations } }) =>
  db
    .select({ id: negotiations.id })
    .from(negotiations)
    .where(and(gt(negotiations.id, param("after")), lte(negotiations.id, param("last"))))
    .orderBy(asc(negotiations.id))
    .limit(sql.placeholder("limit")),
);
