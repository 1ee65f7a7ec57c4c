// Reads the reports. report-projection.ts keeps their tables up to date.

import {
  and,
  asc,
  between,
  type Column,
  count,
  desc,
  eq,
  gt,
  gte,
  lt,
  notLike,
  type SQL,
  sql,
} from "drizzle-orm";
import { LIVE_CHECK_ORIGIN } from "../../core/agents/live-check.js";
import { idPrefixAt } from "../../core/negotiation/ids.js";
import type {
  HistoryPage,
  NegotiationFilter,
  Paging,
  Reports,
} from "../../core/reporting/reports.js";
import { SCORE_SCALE } from "./controls.js";
import { type Database, param, query, type Work } from "./database.js";
import { loadHistories } from "./histories.js";
import { readCheckoutFailures } from "./report-failures.js";
import type { Projection } from "./report-projection.js";
import { ANY, agentsAfter, findByTerms, listedAmong, termOf } from "./report-search.js";
import { rankingKey } from "./report-totals.js";

/** Sorts after every id. */
const END = "z";
const LIMIT = sql.placeholder("limit");

export function sqlReports(database: Database, { catchUp, rebuild }: Projection): Reports {
  async function readCurrent<T>(work: () => Work<T>): Promise<T> {
    await catchUp();
    return database.read(work);
  }

  return {
    catchUp,
    rebuild,
    days: (month, currency) =>
      readCurrent(() => selectDays({ currency, first: `${month}-01`, last: `${month}-31` })),
    async top(kind, month, currency, limit) {
      const board = rankingKey(kind, month, currency);
      const rows = await readCurrent(() => selectTop({ board, limit }));
      return rows.map(({ board: _, ...rank }) => rank);
    },
    list(filter, paging) {
      const work = (): Work<HistoryPage> => list(filter, paging);
      return filter.subjects || filter.stage ? readCurrent(work) : database.read(work);
    },
    listed: (subjects) => readCurrent(() => listedAmong(subjects)),
    agents: ({ cursor = "", limit }, prefix = "") =>
      readCurrent(() => agentsAfter(cursor, prefix, limit)),
    checkoutFailures: () => readCurrent(readCheckoutFailures),
    history: async (id) => (await database.read(() => loadHistories([id])))[0],
    waiting: (now, { cursor = "", limit }) =>
      database.read(function* () {
        const live = idPrefixAt(now + 1);
        const after = cursor > live ? cursor : live;
        return yield* pageOf(yield* selectWaiting({ after, limit: limit + 1 }), limit);
      }),
    async reputations({ cursor = "", limit }) {
      const rows = await database.read(() => selectReputations({ after: cursor, limit }));
      return rows.map(({ agent, score, deals, blockedSince }) => ({
        agent,
        score: score / SCORE_SCALE,
        deals,
        blocked: blockedSince !== null,
      }));
    },
    async countWaiting(now, limit) {
      const [row] = await database.read(() => countWaiting({ after: idPrefixAt(now + 1), limit }));
      return row?.found ?? 0;
    },
  };
}

function* list(filter: NegotiationFilter, { cursor = END, limit }: Paging): Work<HistoryPage> {
  const { subjects, stage, from = 0, until } = filter;
  const end = until === undefined ? END : idPrefixAt(until);
  const range = { from: idPrefixAt(from), before: cursor < end ? cursor : end, limit: limit + 1 };
  const terms = [...new Set(subjects?.map(termOf) ?? [ANY])];
  return yield* pageOf(
    yield* subjects || stage ? findByTerms(terms, stage, range) : selectAll(range),
    limit,
  );
}

/** `rows` holds one more than `limit` if there is another page. */
function* pageOf(rows: readonly { id: string; key?: string }[], limit: number): Work<HistoryPage> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const histories = yield* loadHistories(rows.slice(0, limit).map(({ id }) => id));
  return { histories, nextCursor: last?.key ?? last?.id };
}

const selectDays = query(({ db, t: { dailyTotals: days } }) =>
  db
    .select({
      day: days.day,
      offers: total(days.offers),
      accepts: total(days.accepts),
      redemptions: total(days.redemptions),
      revenue: total(days.revenue),
      discount: total(days.discount),
      margin: total(days.margin),
      marginBase: total(days.marginBase),
    })
    .from(days)
    .where(
      and(eq(days.currency, param("currency")), between(days.day, param("first"), param("last"))),
    )
    .groupBy(days.day)
    .orderBy(asc(days.day)),
);

const selectTop = query(({ db, t: { rankings } }) =>
  db
    .select()
    .from(rankings)
    .where(eq(rankings.board, param("board")))
    .orderBy(desc(rankings.score), desc(rankings.name))
    .limit(LIMIT),
);

const selectAll = query(({ db, t: { negotiations } }) =>
  db
    .select({ id: negotiations.id })
    .from(negotiations)
    .where(
      and(
        gte(negotiations.id, param("from")),
        lt(negotiations.id, param("before")),
        // No other text can match, because a quote within a JSON string is escaped.
        // A Durable Object refuses a pattern of more than 50 bytes.
        notLike(negotiations.state, `%"agent":"${LIVE_CHECK_ORIGIN}/%`),
      ),
    )
    .orderBy(desc(negotiations.id))
    .limit(LIMIT),
);

const selectWaiting = query(({ db, t: { waitingReviews: waiting } }) =>
  db
    .select({ key: waiting.key, id: waiting.negotiationId })
    .from(waiting)
    .where(gt(waiting.key, param("after")))
    .orderBy(asc(waiting.key))
    .limit(LIMIT),
);

const countWaiting = query(({ db, t: { waitingReviews: waiting } }) =>
  db.select({ found: count() }).from(
    db
      .select({ key: waiting.key })
      .from(waiting)
      .where(gt(waiting.key, param("after")))
      .orderBy(asc(waiting.key))
      .limit(LIMIT)
      .as("waiting"),
  ),
);

const selectReputations = query(({ db, t: { reputations, blocks } }) =>
  db
    .select({
      agent: reputations.agent,
      score: reputations.score,
      deals: reputations.deals,
      blockedSince: blocks.since,
    })
    .from(reputations)
    .leftJoin(blocks, eq(blocks.agent, reputations.agent))
    .where(gt(reputations.agent, param("after")))
    .orderBy(asc(reputations.agent))
    .limit(LIMIT),
);

function total(column: Column): SQL<number> {
  return sql`sum(${column})`.mapWith(Number);
}
