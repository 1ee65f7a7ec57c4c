// Finds the live offers without reading old negotiations, and at no cost to the write of an offer.
//
// Ids begin with the time, so nearly all live offers are at the end of the table. An hourly sweep
// moves a mark past the negotiations that are older than `offer_ttl`, and lists in `long_lived` the
// ones that are still live: for a business, after a review, within `checkout_grace`, or under an earlier
// and longer `offer_ttl`. So every live offer is either in that list or after the mark.

import { and, asc, eq, gt, lte, sql } from "drizzle-orm";
import { idPrefixAt } from "../../core/negotiation/ids.js";
import {
  type BelowLimitsCount,
  type IdRange,
  isLive,
  type LiveOffers,
  type LivePage,
} from "../../core/negotiation/live-offers.js";
import type { Negotiation } from "../../core/negotiation/negotiation.js";
import { DAY, type Instant, MINUTE } from "../../lib/time.js";
import { type Database, param, params, query, type Work } from "./database.js";
import { newestId } from "./histories.js";
import { readSetting, writeSetting } from "./settings.js";

const MARK = "live_offers_mark";
const TALLY = "live_offers_tally";

/** Small, so that offers are not kept waiting behind a page. */
export const PAGE_SIZE = 200;
/** More than the longest offer, review, approved offer and checkout grace, one after another. */
const LONGEST_LIFE_MS = 90 * DAY;
/** The sweep stays this far behind, for a slow commit and for clocks that differ between instances. */
const SWEEP_LAG_MS = 10 * MINUTE;

/** Of the negotiations up to this id, only those in `long_lived` were live at this time. */
interface Mark {
  readonly id: string;
  readonly at: Instant;
  /** The last id that an unfinished sweep has looked at. */
  readonly sweptTo?: string;
}

interface Candidate {
  readonly id: string;
  /** Absent if it is not live. */
  readonly live?: Negotiation;
}

export function sqlLiveOffers(database: Database): LiveOffers {
  return {
    page: (now, range) => database.read(() => livePage(now, range)),
    readTally: () => database.read(() => readSetting<BelowLimitsCount>(TALLY)),
    saveTally: (tally) => database.write(() => writeSetting(TALLY, tally ?? null)),
  };
}

function* livePage(now: Instant, given?: IdRange): Work<LivePage> {
  const range = given ?? { after: "", last: yield* newestId() };
  const mark = (yield* readMark(now)) ?? firstMark(now);
  const page = yield* candidates(mark, range, now);
  const after = page[PAGE_SIZE - 1]?.id;
  return {
    negotiations: page.flatMap(({ live }) => live ?? []),
    rest: after === undefined ? undefined : { after, last: range.last },
  };
}

/** Sweeps one page, and says whether there may be more. The pruning job calls it. */
export function* sweepLiveOffers(offerTtl: number, now: Instant): Work<boolean> {
  const at = now - SWEEP_LAG_MS;
  const mark = (yield* readMark(now)) ?? firstMark(at);
  const range = { after: mark.sweptTo ?? "", last: idPrefixAt(at - offerTtl) };
  const page = yield* candidates(mark, range, at);
  if (page.length === 0 && mark.sweptTo === undefined) return false;

  let passed = mark.id;
  for (const { id, live } of page) {
    if (id > mark.id) passed = id;
    if (live && id > mark.id) yield* insertLongLived({ negotiationId: id });
    if (!live && id <= mark.id) yield* deleteLongLived({ negotiationId: id });
  }
  const moved: Mark = { id: passed, at: Math.max(at, mark.at), sweptTo: page[PAGE_SIZE - 1]?.id };
  yield* writeSetting(MARK, moved);
  return moved.sweptTo !== undefined;
}

/** A mark that was set while the clock ran ahead has passed live offers, so it is not used. */
function* readMark(now: Instant): Work<Mark | undefined> {
  const mark = yield* readSetting<Mark>(MARK);
  return mark && mark.at <= now ? mark : undefined;
}

function firstMark(at: Instant): Mark {
  return { id: idPrefixAt(at - LONGEST_LIFE_MS), at };
}

/** The next page of the negotiations that may be live, in the order of their ids. */
function* candidates(mark: Mark, { after, last }: IdRange, at: Instant): Work<Candidate[]> {
  const isBeforeMark = after < mark.id;
  const listed = isBeforeMark ? yield* selectLongLived({ after, last: mark.id }) : [];
  const limit = PAGE_SIZE - listed.length;
  const recent = yield* selectRange({ after: isBeforeMark ? mark.id : after, last, limit });
  return [...listed, ...recent].map(({ id, state }) => {
    const negotiation: Negotiation | undefined = state === null ? undefined : JSON.parse(state);
    return { id, live: negotiation && isLive(negotiation, at) ? negotiation : undefined };
  });
}

const selectRange = query(({ db, t: { negotiations } }) =>
  db
    .select({ id: negotiations.id, state: negotiations.state })
    .from(negotiations)
    .where(and(gt(negotiations.id, param("after")), lte(negotiations.id, param("last"))))
    .orderBy(asc(negotiations.id))
    .limit(sql.placeholder("limit")),
);

/** The state is null if the negotiation has been pruned. */
const selectLongLived = query(({ db, t: { longLived, negotiations } }) => {
  const id = longLived.negotiationId;
  return db
    .select({ id, state: negotiations.state })
    .from(longLived)
    .leftJoin(negotiations, eq(negotiations.id, id))
    .where(and(gt(id, param("after")), lte(id, param("last"))))
    .orderBy(asc(id))
    .limit(PAGE_SIZE);
});

const insertLongLived = query(({ db, t }) =>
  db.insert(t.longLived).values(params("negotiationId")).onConflictDoNothing(),
);

const deleteLongLived = query(({ db, t }) =>
  db.delete(t.longLived).where(eq(t.longLived.negotiationId, param("negotiationId"))),
);
