import type { TableKit } from "./kit.js";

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
