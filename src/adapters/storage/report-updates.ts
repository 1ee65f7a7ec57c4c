import { and, type Column, eq, type SQL, sql } from "drizzle-orm";
import { fold } from "../../core/catalog/catalog.js";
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
  type SearchSubject,
  STAGES,
  type Totals,
} from "../../core/reporting/reports.js";
import { dayOf } from "../../lib/time.js";
import { agentName } from "../../protocol/agent-url.js";
import { scaleDown } from "../../protocol/money.js";
import { param, params, query, type Work } from "./database.js";
import { loadHistories } from "./reports.js";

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

function adding<Name extends string>(
  table: Record<NoInfer<Name>, Column>,
  names: readonly Name[],
): Record<string, SQL> {
  return Object.fromEntries(
    names.map((name) => [name, sql`${table[name]} + ${sql.placeholder(name)}`]),
  );
}

const addTotals = query(({ db, t: { dailyTotals } }) =>
  db
    .insert(dailyTotals)
    .values(params("currency", "day", "shard", ...TOTALS))
    .onConflictDoUpdate({
      target: [dailyTotals.currency, dailyTotals.day, dailyTotals.shard],
      set: adding(dailyTotals, TOTALS),
    }),
);

const addRank = query(({ db, t: { rankings } }) =>
  db
    .insert(rankings)
    .values(params("board", "name", "title", ...RANK_SUMS))
    .onConflictDoUpdate({
      target: [rankings.board, rankings.name],
      set: { ...adding(rankings, RANK_SUMS), title: sql`excluded.title` },
    }),
);

export function boardKey(board: RankingKind, month: string, currency: string): string {
  return `${month} ${currency} ${board}`;
}

/** Whose change is counted, and on which day. */
interface Entry {
  readonly id: string;
  readonly currency: string;
  readonly day: string;
}

function* count({ id, currency, day }: Entry, totals: Partial<Totals>): Work<void> {
  const shard = Number.parseInt(id.slice(-1), 32) % SHARDS;
  yield* addTotals(Object.assign({ currency, day, shard }, NO_TOTALS, totals));
}

function* rank(
  { currency, day }: Entry,
  board: RankingKind,
  ranks: (Partial<Rank> & Pick<Rank, "name">)[],
): Work<void> {
  const key = boardKey(board, day.slice(0, 7), currency);
  for (const each of ranks.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    yield* addRank({ board: key, ...NO_RANK, ...each });
  }
}

/**
 * Keeps the reports' tables, inside the commit of each change. Shared rows are always locked in one
 * order: the day, the agent, and then the products by SKU.
 */
export function* tally({ before, after, event }: Transition): Work<void> {
  yield* reindex(before, after);
  const entry = { id: after.id, currency: after.currency, day: dayOf(event.at) };
  const reaches = (stage: NegotiationStage): boolean =>
    hasReached(after, stage) && !hasReached(before, stage);

  if (!before) yield* count(entry, { offers: 1 });
  if (reaches("accepted")) yield* count(entry, { accepts: 1 });
  if (reaches("lost")) yield* rank(entry, "lost", lostBids(after));
  if (!reaches("redeemed")) return;

  const { total, listTotal, lines } = standingDeal(after);
  const [history] = yield* loadHistories([after.id]);
  const notes = latestNotes(history?.events ?? []);
  const { margin = 0, net = 0 } = marginOf(after, standingOffer(after).ask, notes, total) ?? {};
  const discount = listTotal - total;
  yield* count(entry, { redemptions: 1, revenue: total, discount, margin, marginBase: net });
  yield* rank(entry, "agents", [{ name: after.agent, score: total, discount }]);
  yield* rank(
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

/** The term, or the stage, that every negotiation has. */
export const ANY = "";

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

export function termOf({ kind, name }: SearchSubject): string {
  return `${kind}:${kind === "agent" ? agentName(name) : fold(name)}`;
}

/** The rows that find a negotiation, each under a key of its own. */
function rowsOf(negotiation: Negotiation | undefined): Map<string, object> {
  const rows = new Map<string, object>();
  if (!negotiation) return rows;
  const { id: negotiationId, agent, items, payment } = negotiation;
  const terms = [ANY, termOf({ kind: "agent", name: agent })];
  for (const { sku } of items) terms.push(termOf({ kind: "sku", name: sku }));
  if (payment) terms.push(termOf({ kind: "order", name: payment.orderId }));
  for (const stage of [ANY, ...STAGES.filter((each) => hasReached(negotiation, each))]) {
    for (const term of terms) rows.set(`${stage} ${term}`, { term, stage, negotiationId });
  }
  // The negotiations' own table already lists them all.
  rows.delete(`${ANY} ${ANY}`);
  return rows;
}

function waitingKey(negotiation: Negotiation | undefined): string | undefined {
  if (!negotiation?.review || negotiation.review.decision) return undefined;
  const { id, state, review } = negotiation;
  return state === "open" || state === "accepting" ? idPrefixAt(review.until) + id : undefined;
}

/** Writes only the rows that differ. With no `after`, it removes a negotiation that is pruned. */
export function* reindex(before: Negotiation | undefined, after?: Negotiation): Work<void> {
  const [had, has] = [rowsOf(before), rowsOf(after)];
  for (const [key, row] of had) if (!has.has(key)) yield* deleteTerm(row);
  for (const [key, row] of has) if (!had.has(key)) yield* insertTerm(row);

  const [waited, waits] = [waitingKey(before), waitingKey(after)];
  if (waited === waits) return;
  if (waited) yield* deleteWaiting({ key: waited });
  if (waits) yield* insertWaiting({ key: waits, negotiationId: after?.id });
}
