// Every table, defined once for all dialects. After a change, `npm run generate` writes the migration.

import { sql } from "drizzle-orm";
import type {
  index,
  primaryKey,
  SQLiteIntegerBuilderInitial,
  SQLiteTextBuilderInitial,
  sqliteTable,
} from "drizzle-orm/sqlite-core";

/** Each dialect supplies its own. The types are SQLite's, and PostgreSQL's have the same shape. */
export interface TableBuilders {
  readonly table: typeof sqliteTable;
  /** Sorts by code point. */
  readonly text: () => SQLiteTextBuilderInitial<"", [string, ...string[]], undefined>;
  /** Holds any safe integer. */
  readonly integer: () => SQLiteIntegerBuilderInitial<"">;
  readonly index: typeof index;
  readonly primaryKey: typeof primaryKey;
}

export type Tables = ReturnType<typeof defineTables>;

export function defineTables({ table, text, integer, index, primaryKey }: TableBuilders) {
  return {
    // The ledger

    /** Ids begin with the time, so new rows are appended to the index, and id order is time order. */
    negotiations: table("negotiations", {
      id: text().primaryKey(),
      revision: integer().notNull(),
      state: text().notNull(),
      /** A line of JSON for each event that is not in the table `events`: see histories.ts. */
      events: text().notNull().default(""),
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
    /** The response to each message, which is sent again if the message is repeated. */
    answers: table(
      "answers",
      {
        /** A hash of the agent and the message id. Inserts land anywhere in the index, so it is short. */
        key: text().primaryKey(),
        fingerprint: text().notNull(),
        status: integer().notNull(),
        body: text().notNull(),
        keepUntil: integer().notNull(),
        /** The key of the row that holds the rest of the body, if other answers share it. */
        baseKey: text(),
      },
      (t) => [index("answers_keep_until").on(t.keepUntil)],
    ),
    /** The message that each signature nonce was first used with. */
    nonces: table(
      "nonces",
      { key: text().primaryKey(), message: text().notNull(), keepUntil: integer().notNull() },
      (t) => [index("nonces_keep_until").on(t.keepUntil)],
    ),
    codes: table("codes", { code: text().primaryKey(), negotiationId: text().notNull() }, (t) => [
      index("codes_negotiation").on(t.negotiationId),
    ]),
    /** The negotiations that were still live when the sweep passed them: see live-offers.ts. */
    longLived: table("long_lived", { negotiationId: text().primaryKey() }),
    /** An order holds at most one offer. */
    holds: table(
      "holds",
      { orderId: text().primaryKey(), negotiationId: text().notNull() },
      (t) => [index("holds_negotiation").on(t.negotiationId)],
    ),
    /**
     * The discount in each day's live and paid offers, and the part of it that unlisted agents have
     * not paid for. A `fullAtCap` is the budget under which an offer was refused, until room is freed.
     */
    budgetDays: table(
      "budget_days",
      {
        day: text().notNull(),
        currency: text().notNull(),
        used: integer().notNull(),
        unlisted: integer().notNull(),
        fullAtCap: integer(),
        unlistedFullAtCap: integer(),
      },
      (t) => [primaryKey({ columns: [t.day, t.currency] })],
    ),
    /** The discount in each agent's unpaid offers. */
    budgetShares: table(
      "budget_shares",
      {
        day: text().notNull(),
        currency: text().notNull(),
        agent: text().notNull(),
        isListed: integer().notNull(),
        unpaid: integer().notNull(),
        fullAtCap: integer(),
      },
      (t) => [
        primaryKey({ columns: [t.day, t.currency, t.agent, t.isListed] }),
        index("budget_shares_unlisted").on(t.day, t.currency, t.unpaid).where(sql`is_listed = 0`),
        index("budget_shares_full")
          .on(t.day, t.currency, t.fullAtCap)
          .where(sql`full_at_cap is not null`),
      ],
    ),
    /** What is drawn on both in advance, under the budget `cap`: see budget-credit.ts. */
    budgetCredits: table(
      "budget_credits",
      {
        day: text().notNull(),
        currency: text().notNull(),
        agent: text().notNull(),
        isListed: integer().notNull(),
        slot: integer().notNull(),
        cap: integer().notNull(),
        credit: integer().notNull(),
      },
      (t) => [primaryKey({ columns: [t.day, t.currency, t.agent, t.isListed, t.slot] })],
    ),
    /** Format 1's budget, which is only read to be carried over. */
    budgets: table("budgets", { day: text().primaryKey(), spent: integer().notNull() }),

    // Settings, admission and jobs

    settings: table("settings", { name: text().primaryKey(), value: text().notNull() }),
    blocks: table("blocks", { agent: text().primaryKey(), since: integer().notNull() }),
    /** Token buckets that are drawn well down. An index would double the rows that each save writes. */
    rateLimits: table("rate_limits", {
      key: text().primaryKey(),
      state: text().notNull(),
      keepUntil: integer().notNull(),
    }),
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
      (t) => [
        index("jobs_due").on(t.lane, t.runAt),
        index("jobs_failing").on(t.id).where(sql`last_error is not null`),
      ],
    ),

    // The chat's language model

    /** What came of each call, for a replay of its message. It is null while the call is under way. */
    modelResults: table(
      "model_results",
      { key: text().primaryKey(), result: text(), keepUntil: integer().notNull() },
      (t) => [index("model_results_keep_until").on(t.keepUntil)],
    ),
    /** The calls that the store, an agent or a chat has used. */
    modelAllowances: table(
      "model_allowances",
      { key: text().primaryKey(), used: integer().notNull(), keepUntil: integer().notNull() },
      (t) => [index("model_allowances_keep_until").on(t.keepUntil)],
    ),

    // The policy in force, and the changes that wait for the merchant

    policies: table("policies", { version: integer().primaryKey(), policy: text().notNull() }),
    /** The latest dangerous change to the catalog, to the configuration's policy, and by an edit. */
    changes: table("changes", {
      subject: text().primaryKey(),
      id: text().notNull(),
      status: text().notNull(),
      fingerprint: text().notNull(),
      change: text().notNull(),
      /** What confirming a policy puts in force. */
      settings: text(),
    }),

    // The catalog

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
      /** Counts the pending import's batches, so that activation notices one that arrives meanwhile. */
      revision: integer().notNull(),
      /** The SKU after which the search index is behind. Null while it is up to date. */
      indexAfter: text().default(""),
      /** How many entries the index has ever been given. */
      indexCount: integer().notNull().default(0),
      /** Counts the updates, so that activation notices one that arrives meanwhile. */
      updates: integer().notNull().default(0),
      /** The products that updates have removed, and that the guard has yet to weigh together. */
      removedByUpdates: integer().notNull().default(0),
    }),
    /** The SKUs of the unfinished import, one row a batch, so that an unchanged product needs no row. */
    catalogBatches: table("catalog_batches", {
      batch: integer().primaryKey(),
      skus: text().notNull(),
    }),
    /** The families that were updated since the latest import began, which leaves their SKUs alone. */
    familyUpdates: table("family_updates", {
      family: text().primaryKey(),
      readAt: integer().notNull(),
      skus: text().notNull(),
    }),
    /** What a product was at the last import, if an update has changed its price or limits since. */
    productBaselines: table("product_baselines", {
      sku: text().primaryKey(),
      body: text().notNull(),
    }),
    /** The served products that the search index has, each with the `words` that it was made from. */
    indexedProducts: table("indexed_products", {
      sku: text().primaryKey(),
      id: integer().notNull(),
      words: text().notNull(),
    }),
    /** The full-text index, by those ids. `scripts/generate-migrations.ts` has its real definitions. */
    productTerms: table("product_terms", {
      rowid: integer().primaryKey(),
      sku: text().notNull(),
      terms: text().notNull(),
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
        family: text(),
        /** Differs whenever the text by which the product is found does. */
        words: text().notNull(),
        /** The product as it was imported. */
        body: text().notNull(),
        /** Why a change to the product is held, if one is. */
        held: text(),
        /** The fields that are served in place of the body's, unless that change is confirmed. */
        kept: text(),
      },
      (t) => [
        primaryKey({ columns: [t.sku, t.since] }),
        index("products_gtin").on(t.gtin).where(sql`gtin is not null`),
        index("products_mpn").on(t.mpn).where(sql`mpn is not null`),
        index("products_family").on(t.family).where(sql`family is not null`),
        index("products_held").on(t.sku).where(sql`held is not null`),
      ],
    ),
    /** Units sold through offers. `figure` is the catalog's stock when the last was sold. */
    stockSales: table("stock_sales", {
      sku: text().primaryKey(),
      figure: integer().notNull(),
      /** Those that the figure does not include, and those that it does. */
      sold: integer().notNull(),
      counted: integer().notNull(),
      soldAt: integer().notNull(),
    }),
    /** The lines of each unpaid checkout, for products that have a stock figure. */
    stockClaims: table(
      "stock_claims",
      {
        negotiationId: text().notNull(),
        sku: text().notNull(),
        held: integer().notNull(),
        /** `figure` plus `counted` as the checkout began. Sales that the gateway knows of leave it level. */
        level: integer().notNull(),
      },
      (t) => [
        primaryKey({ columns: [t.negotiationId, t.sku] }),
        index("stock_claims_held").on(t.sku).where(sql`held > 0`),
      ],
    ),

    // The shop's orders, and the sums that are kept in step with them

    orders: table(
      "orders",
      {
        id: text().primaryKey(),
        revision: integer().notNull(),
        state: text().notNull(),
        keepUntil: integer().notNull(),
      },
      (t) => [index("orders_keep_until").on(t.keepUntil)],
    ),
    salesDays: table(
      "sales_days",
      {
        day: text().notNull(),
        currency: text().notNull(),
        revision: integer().notNull(),
        lines: integer().notNull(),
        costedLines: integer().notNull(),
        plainOrders: integer().notNull(),
      },
      (t) => [primaryKey({ columns: [t.day, t.currency] })],
    ),
    productSales: table(
      "product_sales",
      {
        day: text().notNull(),
        currency: text().notNull(),
        family: text().notNull(),
        productGroup: text().notNull(),
        lines: integer().notNull(),
        profit: integer().notNull(),
        offerLines: integer().notNull(),
        offerProfit: integer().notNull(),
        offerListProfit: integer().notNull(),
      },
      (t) => [primaryKey({ columns: [t.day, t.currency, t.family] })],
    ),
    /** A day's trial of prices. `results` is null if it was voided, and `usual` once it is closed. */
    trials: table("trials", {
      day: text().primaryKey(),
      currency: text().notNull(),
      control: integer().notNull(),
      revision: integer().notNull(),
      plan: text().notNull(),
      results: text(),
      usual: text(),
    }),

    // Reports, which are derived from the ledger

    /** The negotiations that have changed, with the revision and the listing that the reports have. */
    unreported: table("unreported", {
      negotiationId: text().primaryKey(),
      revision: integer().notNull(),
      listing: text(),
    }),
    /** A day's totals are the sum of its shards. Only format 1 wrote more than one. */
    dailyTotals: table(
      "daily_totals",
      {
        currency: text().notNull(),
        day: text().notNull(),
        shard: integer().notNull(),
        offers: integer().notNull(),
        accepts: integer().notNull(),
        redemptions: integer().notNull(),
        revenue: integer().notNull(),
        discount: integer().notNull(),
        margin: integer().notNull(),
        marginBase: integer().notNull(),
      },
      (t) => [primaryKey({ columns: [t.currency, t.day, t.shard] })],
    ),
    /** Monthly sums by product or agent, kept up to date so that the leaders come from an index. */
    rankings: table(
      "rankings",
      {
        /** The month, the currency and what is ranked. */
        board: text().notNull(),
        name: text().notNull(),
        title: text().notNull(),
        score: integer().notNull(),
        deals: integer().notNull(),
        units: integer().notNull(),
        discount: integer().notNull(),
        bids: integer().notNull(),
        asks: integer().notNull(),
      },
      (t) => [
        primaryKey({ columns: [t.board, t.name] }),
        index("rankings_score").on(t.board, t.score, t.name),
      ],
    ),
    /** One row for each search term of a negotiation. `stage` is the set of stages that it has reached. */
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
