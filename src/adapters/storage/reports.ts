// Reads the reports. report-updates.ts keeps their tables up to date.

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
  type SQL,
  sql,
} from "drizzle-orm";
import { fold } from "../../core/catalog/catalog.js";
import { idPrefixAt } from "../../core/negotiation/ids.js";
import type { Event } from "../../core/negotiation/lifecycle.js";
import type { Negotiation } from "../../core/negotiation/negotiation.js";
import type {
  History,
  HistoryPage,
  NegotiationFilter,
  Paging,
  RankingKind,
  Reports,
  SearchSubject,
} from "../../core/reporting/reports.js";
import { agentName } from "../../protocol/agent-url.js";
import { SCORE_SCALE } from "./controls.js";
import { type Database, inJson, param, query, type Work } from "./database.js";

/** The term, or the stage, that every negotiation has. */
export const ANY = "";
/** Sorts after every id. */
const END = "z";
const LIMIT = sql.placeholder("limit");

export function sqlReports(database: Database): Reports {
  return {
    days: (month, currency) =>
      database.read(() => selectDays({ currency, first: `${month}-01`, last: `${month}-31` })),
    async top(kind, month, currency, limit) {
      const board = rankingKey(kind, month, currency);
      const rows = await database.read(() => selectTop({ board, limit }));
      return rows.map(({ board: _, ...rank }) => rank);
    },
    list: (filter, paging) => database.read(() => list(filter, paging)),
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
  const { subjects, stage = ANY, from = 0, until } = filter;
  const end = until === undefined ? END : idPrefixAt(until);
  const range = { from: idPrefixAt(from), before: cursor < end ? cursor : end, limit: limit + 1 };
  const ids = new Set<string>();
  for (const term of new Set(subjects?.map(termOf) ?? [ANY])) {
    const select = term === ANY && stage === ANY ? selectAll : selectByTerm;
    for (const { id } of yield* select({ ...range, term, stage })) ids.add(id);
  }
  const newestFirst = [...ids].sort().reverse();
  return yield* pageOf(
    newestFirst.map((id) => ({ id })),
    limit,
  );
}

/** `rows` holds one more than `limit` if there is another page. */
function* pageOf(rows: readonly { id: string; key?: string }[], limit: number): Work<HistoryPage> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const histories = yield* loadHistories(rows.slice(0, limit).map(({ id }) => id));
  return { histories, nextCursor: last?.key ?? last?.id };
}

/** In the order of `ids`, without any that are not stored. */
export function* loadHistories(ids: readonly string[]): Work<History[]> {
  if (ids.length === 0) return [];
  const wanted = { ids: JSON.stringify(ids) };
  const found = new Map<string, { negotiation: Negotiation; events: Event[] }>();
  for (const { id, state } of yield* selectNegotiations(wanted)) {
    found.set(id, { negotiation: JSON.parse(state), events: [] });
  }
  for (const { id, event } of yield* selectEvents(wanted)) {
    const history = found.get(id);
    // An event may have been committed between the two statements.
    if (history && history.events.length < history.negotiation.revision)
      history.events.push(JSON.parse(event));
  }
  return ids.flatMap((id) => found.get(id) ?? []);
}

/** The `board` column of a ranking's rows. */
export function rankingKey(kind: RankingKind, month: string, currency: string): string {
  return `${month} ${currency} ${kind}`;
}

/** The `term` column of the search index. */
export function termOf({ kind, name }: SearchSubject): string {
  return `${kind}:${kind === "agent" ? agentName(name) : fold(name)}`;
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
    .where(inRange(negotiations.id))
    .orderBy(desc(negotiations.id))
    .limit(LIMIT),
);

const selectByTerm = query(({ db, t: { searchTerms: terms } }) =>
  db
    .select({ id: terms.negotiationId })
    .from(terms)
    .where(
      and(
        eq(terms.term, param("term")),
        eq(terms.stage, param("stage")),
        inRange(terms.negotiationId),
      ),
    )
    .orderBy(desc(terms.negotiationId))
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

const selectNegotiations = query(({ db, t: { negotiations }, dialect }) =>
  db
    .select({ id: negotiations.id, state: negotiations.state })
    .from(negotiations)
    .where(inJson(dialect, negotiations.id, "ids")),
);

const selectEvents = query(({ db, t: { events }, dialect }) =>
  db
    .select({ id: events.negotiationId, event: events.event })
    .from(events)
    .where(inJson(dialect, events.negotiationId, "ids"))
    .orderBy(asc(events.negotiationId), asc(events.revision)),
);

function total(column: Column): SQL<number> {
  return sql`sum(${column})`.mapWith(Number);
}

function inRange(id: Column): SQL | undefined {
  return and(gte(id, param("from")), lt(id, param("before")));
}
