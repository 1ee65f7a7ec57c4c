// Adds negotiations' contributions to the daily totals and the monthly rankings.

import { sql } from "drizzle-orm";
import { type Contribution, contributionOf } from "../../core/reporting/contribution.js";
import type { History, RankingKind, Totals } from "../../core/reporting/reports.js";
import { increments, params, query, type Work } from "./database.js";
import { dayIn, monthOf, type ReportDays, readDays } from "./report-days.js";

const TOTALS = [
  "offers",
  "accepts",
  "redemptions",
  "revenue",
  "discount",
  "margin",
  "marginBase",
] as const satisfies (keyof Totals)[];
const RANK_SUMS = ["score", "deals", "units", "discount", "bids", "asks"] as const;

/** The events of a history from the one after `from` up to `to`, by revision. */
export interface EventRange {
  readonly history: History;
  readonly from: number;
  readonly to: number;
}

/** What is to be added to each row of one table, so that a batch writes a row once. */
class Sums<Name extends string> {
  readonly #rows = new Map<string, { key: object; sums: Record<Name, number> }>();

  constructor(readonly names: readonly Name[]) {}

  add(id: string, key: object, amounts: Partial<Record<Name, number>>, sign: number): void {
    const sums = this.#rows.get(id)?.sums ?? ({} as Record<Name, number>);
    for (const name of this.names) sums[name] = (sums[name] ?? 0) + sign * (amounts[name] ?? 0);
    this.#rows.set(id, { key, sums });
  }

  changed(): object[] {
    return [...this.#rows.values()]
      .filter(({ sums }) => this.names.some((name) => sums[name] !== 0))
      .map(({ key, sums }) => ({ ...key, ...sums }));
  }
}

/** The `board` column of a ranking's rows. */
export function rankingKey(kind: RankingKind, month: string, currency: string): string {
  return `${month} ${currency} ${kind}`;
}

/** Leaves out the totals of the days up to `keptDay`, and the rankings of the months up to its own. */
export function* addToTotals(spans: readonly EventRange[], keptDay = ""): Work<void> {
  if (spans.length === 0) return;
  const calendar = yield* readDays();
  const days = new Sums(TOTALS);
  const boards = new Sums(RANK_SUMS);

  function add(currency: string, { day, totals, ranks = [] }: Contribution, sign: number): void {
    if (totals && day > keptDay) days.add(`${currency} ${day}`, { currency, day }, totals, sign);
    if (monthOf(day) <= monthOf(keptDay)) return;
    for (const { kind, name, title = "", ...amounts } of ranks) {
      const board = rankingKey(kind, monthOf(day), currency);
      boards.add(`${board} ${name}`, { board, name, title }, amounts, sign);
    }
  }

  for (const { history, from, to } of spans) {
    const { currency } = history.negotiation;
    for (const each of contributionAt(history, from, calendar)) add(currency, each, -1);
    for (const each of contributionAt(history, to, calendar)) add(currency, each, 1);
  }
  for (const row of days.changed()) yield* upsertTotals(row);
  for (const row of boards.changed()) yield* upsertRank(row);
}

function contributionAt(
  { negotiation, events }: History,
  revision: number,
  days: ReportDays,
): Contribution[] {
  if (revision === 0) return [];
  return contributionOf({ negotiation, events: events.slice(0, revision) }, (at) =>
    dayIn(days, at),
  );
}

const upsertTotals = query(({ db, t: { dailyTotals } }) =>
  db
    .insert(dailyTotals)
    .values({ ...params("currency", "day", ...TOTALS), shard: 0 })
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
