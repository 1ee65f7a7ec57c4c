import { sql } from "drizzle-orm";
import type {
  index,
  primaryKey,
  SQLiteIntegerBuilderInitial,
  SQLiteTextBuilderInitial,
  sqliteTable,
} from "drizzle-orm/sqlite-core";

export type Tables = ReturnType<typeof ledgerTables> &
  ReturnType<typeof storeTables> &
  ReturnType<typeof catalogTables> &
  ReturnType<typeof reportTables>;

export function defineTables(kit: TableKit): Tables {
  return { ...ledgerTables(kit), ...storeTables(kit), ...catalogTables(kit), ...reportTables(kit) };
}

/**
 * The few builders that our tables need. Each dialect supplies its own, so that a table is defined
 * once. The types are SQLite's; PostgreSQL's builders have the same shape.
 */
export interface TableKit {
  readonly table: typeof sqliteTable;
  /** Sorts by code point. */
  readonly text: () => SQLiteTextBuilderInitial<"", [string, ...string[]], undefined>;
  /** Holds any safe integer. */
  readonly integer: () => SQLiteIntegerBuilderInitial<"">;
  readonly index: typeof index;
  readonly primaryKey: typeof primaryKey;
}

export function ledgerTables({ table, text, integer, index, primaryKey }: TableKit) {
  return {
    /** Ids begin with the time, so new rows go to the end of the index and it doubles as a timeline. */
    negotiations: table("negotiations", {
      id: text().primaryKey(),
      revision: integer().notNull(),
      state: text().notNull(),
    }),
    events: table(
      "events",
      {
        negotiationId: text().notNull(),
        revision: integer().notNull(),
        event: text().notNull(),
      },
      (t) => [primaryKey({ columns: [t.negotiationId, t.revision] })],
    ),
    answers: table(
      "answers",
      {
        /** A hash of the agent and the message id, which keeps this randomly written index small. */
        key: text().primaryKey(),
        fingerprint: text().notNull(),
        status: integer().notNull(),
        body: text().notNull(),
        keepUntil: integer().notNull(),
      },
      (t) => [index("answers_keep_until").on(t.keepUntil)],
    ),
    nonces: table(
      "nonces",
      { key: text().primaryKey(), message: text().notNull(), keepUntil: integer().notNull() },
      (t) => [index("nonces_keep_until").on(t.keepUntil)],
    ),
    codes: table("codes", { code: text().primaryKey(), negotiationId: text().notNull() }, (t) => [
      index("codes_negotiation").on(t.negotiationId),
    ]),
    /** An order holds at most one offer. */
    holds: table(
      "holds",
      { orderId: text().primaryKey(), negotiationId: text().notNull() },
      (t) => [index("holds_negotiation").on(t.negotiationId)],
    ),
    budgets: table("budgets", { day: text().primaryKey(), spent: integer().notNull() }),
  };
}

export function storeTables({ table, text, integer, index }: TableKit) {
  return {
    settings: table("settings", { name: text().primaryKey(), value: text().notNull() }),
    blocks: table("blocks", { agent: text().primaryKey(), since: integer().notNull() }),
    /** Scores are in millionths. */
    reputations: table("reputations", {
      agent: text().primaryKey(),
      score: integer().notNull(),
      deals: integer().notNull(),
    }),
    jobs: table(
      "jobs",
      {
        id: text().primaryKey(),
        kind: text().notNull(),
        lane: integer().notNull(),
        payload: text().notNull(),
        runAt: integer().notNull(),
        revision: integer().notNull(),
        attempts: integer().notNull(),
        lastError: text(),
      },
      (t) => [index("jobs_due").on(t.lane, t.runAt), index("jobs_attempts").on(t.attempts)],
    ),
  };
}

export function catalogTables({ table, text, integer, index, primaryKey }: TableKit) {
  return {
    /** One row. Imports are numbered, and changing `active` switches the whole catalog. */
    catalogState: table("catalog_state", {
      id: integer().primaryKey(),
      active: integer().notNull(),
      currency: text(),
      staleAt: integer(),
      summary: text(),
      failure: text(),
      /** The latest import to begin. It is unfinished while it is above `active`. */
      pending: integer().notNull(),
      pendingSource: text().notNull(),
      pendingCurrency: text().notNull(),
      /** Counts its batches, so that activation notices one that arrives meanwhile. */
      revision: integer().notNull(),
    }),
    /** The SKUs of the unfinished import, a batch to a row, so an unchanged product costs no write. */
    catalogBatches: table("catalog_batches", {
      batch: integer().primaryKey(),
      skus: text().notNull(),
    }),
    /** A row is served from import `since` up to, but not including, import `until`. */
    products: table(
      "products",
      {
        sku: text().notNull(),
        since: integer().notNull(),
        until: integer(),
        gtin: text(),
        mpn: text(),
        words: text().notNull(),
        body: text().notNull(),
      },
      (t) => [
        primaryKey({ columns: [t.sku, t.since] }),
        index("products_gtin").on(t.gtin).where(sql`gtin is not null`),
        index("products_mpn").on(t.mpn).where(sql`mpn is not null`),
      ],
    ),
  };
}

export function reportTables({ table, text, integer, index, primaryKey }: TableKit) {
  const count = () => integer().notNull();
  return {
    /** A day has several rows, so that concurrent offers do not all wait for one lock. */
    dailyTotals: table(
      "daily_totals",
      {
        currency: text().notNull(),
        day: text().notNull(),
        shard: integer().notNull(),
        offers: count(),
        accepts: count(),
        redemptions: count(),
        revenue: count(),
        discount: count(),
        margin: count(),
        marginBase: count(),
      },
      (t) => [primaryKey({ columns: [t.currency, t.day, t.shard] })],
    ),
    /** Summed by month as they happen, so the top of a board is read from an index. */
    rankings: table(
      "rankings",
      {
        /** The month, the currency and what is ranked. */
        board: text().notNull(),
        name: text().notNull(),
        title: text().notNull(),
        score: count(),
        deals: count(),
        units: count(),
        discount: count(),
        bids: count(),
        asks: count(),
      },
      (t) => [
        primaryKey({ columns: [t.board, t.name] }),
        index("rankings_score").on(t.board, t.score, t.name),
      ],
    ),
    /** A row for every search and stage that finds a negotiation, so no filter ever scans. */
    searchTerms: table(
      "search_terms",
      { term: text().notNull(), stage: text().notNull(), negotiationId: text().notNull() },
      (t) => [primaryKey({ columns: [t.term, t.stage, t.negotiationId] })],
    ),
    /** A key is the review's deadline and then the negotiation's id, so the most urgent is first. */
    waitingReviews: table("waiting_reviews", {
      key: text().primaryKey(),
      negotiationId: text().notNull(),
    }),
  };
}
