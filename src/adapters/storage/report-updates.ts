// Keeps the reports' tables up to date: daily totals, rankings, the search index and waiting reviews.

import { and, type Column, eq, type SQL, sql } from "drizzle-orm";
import { standingDeal } from "../../core/negotiation/deal.js";
import { idPrefixAt } from "../../core/negotiation/ids.js";
import type { Transition } from "../../core/negotiation/lifecycle.js";
import { bidsOf, type Negotiation, standingOffer } from "../../core/negotiation/negotiation.js";
import { latestNotes, marginOf } from "../../core/reporting/margin.js";
import {
  hasReached,
  type NegotiationStage,
  type Rank,
  type RankingKind,
  STAGES,
  type Totals,
} from "../../core/reporting/reports.js";
import { dayOf } from "../../lib/time.js";
import { scaleDown } from "../../protocol/money.js";
import { param, params, query, type Work } from "./database.js";
import { ANY, loadHistories, rankingKey, termOf } from "./reports.js";

/** A day's totals are spread over so many rows, so that concurrent offers do not wait for one lock. */
const SHARDS = 8;

const NO_TOTALS: Totals = {
  offers: 0,
  accepts: 0,
  redemptions: 0,
  revenue: 0,
  discount: 0,
  margin: 0,
  marginBase: 0,
};
const NO_RANK = { title: "", score: 0, deals: 1, units: 0, discount: 0, bids: 0, asks: 0 };

const TOTALS = Object.keys(NO_TOTALS) as (keyof Totals)[];
const RANK_SUMS = ["score", "deals", "units", "discount", "bids", "asks"] as const;

/** The negotiation whose change is counted, and the day that it counts towards. */
interface ReportEntry {
  readonly id: string;
  readonly currency: string;
  readonly day: string;
}

/**
 * Runs inside the commit of each change. To avoid deadlocks, shared rows are always written in the
 * same order: the day, the agent, and then the products by SKU.
 */
export function* updateReports({ before, after, event }: Transition): Work<void> {
  yield* updateSearchIndex(before, after);
  const entry = { id: after.id, currency: after.currency, day: dayOf(event.at) };
  const reaches = (stage: NegotiationStage): boolean =>
    hasReached(after, stage) && !hasReached(before, stage);

  if (!before) yield* addToTotals(entry, { offers: 1 });
  if (reaches("accepted")) yield* addToTotals(entry, { accepts: 1 });
  if (reaches("lost")) yield* addToRanking(entry, "lost", lostBids(after));
  if (!reaches("redeemed")) return;

  const { total, listTotal, lines } = standingDeal(after);
  const [history] = yield* loadHistories([after.id]);
  const notes = latestNotes(history?.events ?? []);
  const { margin = 0, net = 0 } = marginOf(after, standingOffer(after).ask, notes, total) ?? {};
  const discount = listTotal - total;
  yield* addToTotals(entry, { redemptions: 1, revenue: total, discount, margin, marginBase: net });
  yield* addToRanking(entry, "agents", [{ name: after.agent, score: total, discount }]);
  yield* addToRanking(
    entry,
    "products",
    lines.map(({ sku, title, quantity, unitPrice, listUnitPrice }) => ({
      name: sku,
      title,
      score: unitPrice * quantity,
      units: quantity,
      discount: (listUnitPrice - unitPrice) * quantity,
    })),
  );
}

function* addToTotals({ id, currency, day }: ReportEntry, totals: Partial<Totals>): Work<void> {
  const shard = Number.parseInt(id.slice(-1), 32) % SHARDS;
  yield* upsertTotals(Object.assign({ currency, day, shard }, NO_TOTALS, totals));
}

function* addToRanking(
  { currency, day }: ReportEntry,
  kind: RankingKind,
  ranks: (Partial<Rank> & Pick<Rank, "name">)[],
): Work<void> {
  const board = rankingKey(kind, day.slice(0, 7), currency);
  for (const each of ranks.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    yield* upsertRank({ board, ...NO_RANK, ...each });
  }
}

/** A bid is for the whole basket, so each line gets its share. */
function lostBids(negotiation: Negotiation): Rank[] {
  const { total, lines } = standingDeal(negotiation);
  const bid = bidsOf(negotiation).at(-1) ?? 0;
  return lines.map(({ sku, title, quantity, unitPrice }) => ({
    ...NO_RANK,
    name: sku,
    title,
    score: 1,
    units: quantity,
    bids: total === 0 ? 0 : scaleDown(unitPrice, bid, total),
    asks: unitPrice,
  }));
}

/** Writes only the rows that differ. With no `after`, it removes a negotiation that is pruned. */
export function* updateSearchIndex(
  before: Negotiation | undefined,
  after?: Negotiation,
): Work<void> {
  const [had, has] = [searchRowsOf(before), searchRowsOf(after)];
  for (const [key, row] of had) if (!has.has(key)) yield* deleteTerm(row);
  for (const [key, row] of has) if (!had.has(key)) yield* insertTerm(row);

  const [waited, waits] = [waitingKey(before), waitingKey(after)];
  if (waited === waits) return;
  if (waited) yield* deleteWaiting({ key: waited });
  if (waits) yield* insertWaiting({ key: waits, negotiationId: after?.id });
}

/** A negotiation's rows in the search index, keyed so that two sets of them can be compared. */
function searchRowsOf(negotiation: Negotiation | undefined): Map<string, object> {
  const rows = new Map<string, object>();
  if (!negotiation) return rows;
  const { id: negotiationId, agent, items, payment } = negotiation;
  const terms = [ANY, termOf({ kind: "agent", name: agent })];
  for (const { sku } of items) terms.push(termOf({ kind: "sku", name: sku }));
  if (payment) terms.push(termOf({ kind: "order", name: payment.orderId }));
  for (const stage of [ANY, ...STAGES.filter((each) => hasReached(negotiation, each))]) {
    for (const term of terms) rows.set(`${stage} ${term}`, { term, stage, negotiationId });
  }
  // A search with no filter reads the negotiations' own table.
  rows.delete(`${ANY} ${ANY}`);
  return rows;
}

/** Its key among the reviews that wait for a decision, if it is one of them. */
function waitingKey(negotiation: Negotiation | undefined): string | undefined {
  if (!negotiation?.review || negotiation.review.decision) return undefined;
  const { id, state, review } = negotiation;
  return state === "open" || state === "accepting" ? idPrefixAt(review.until) + id : undefined;
}

const upsertTotals = query(({ db, t: { dailyTotals } }) =>
  db
    .insert(dailyTotals)
    .values(params("currency", "day", "shard", ...TOTALS))
    .onConflictDoUpdate({
      target: [dailyTotals.currency, dailyTotals.day, dailyTotals.shard],
      set: increments(dailyTotals, TOTALS),
    }),
);

const upsertRank = query(({ db, t: { rankings } }) =>
  db
    .insert(rankings)
    .values(params("board", "name", "title", ...RANK_SUMS))
    .onConflictDoUpdate({
      target: [rankings.board, rankings.name],
      set: { ...increments(rankings, RANK_SUMS), title: sql`excluded.title` },
    }),
);

const insertTerm = query(({ db, t }) =>
  db
    .insert(t.searchTerms)
    .values(params("term", "stage", "negotiationId"))
    .onConflictDoNothing(),
);

const deleteTerm = query(({ db, t: { searchTerms } }) =>
  db
    .delete(searchTerms)
    .where(
      and(
        eq(searchTerms.term, param("term")),
        eq(searchTerms.stage, param("stage")),
        eq(searchTerms.negotiationId, param("negotiationId")),
      ),
    ),
);

const insertWaiting = query(({ db, t }) =>
  db.insert(t.waitingReviews).values(params("key", "negotiationId")).onConflictDoNothing(),
);

const deleteWaiting = query(({ db, t }) =>
  db.delete(t.waitingReviews).where(eq(t.waitingReviews.key, param("key"))),
);

/** The `set` of an upsert that adds each parameter to the column of its name. */
function increments<Name extends string>(
  table: Record<NoInfer<Name>, Column>,
  names: readonly Name[],
): Record<string, SQL> {
  return Object.fromEntries(
    names.map((name) => [name, sql`${table[name]} + ${sql.placeholder(name)}`]),
  );
}
