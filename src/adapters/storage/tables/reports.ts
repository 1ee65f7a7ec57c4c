import type { TableKit } from "./kit.js";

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
