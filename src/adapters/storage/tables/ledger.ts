import type { TableKit } from "./kit.js";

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
