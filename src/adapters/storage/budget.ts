// The daily discount budget.

import { sql } from "drizzle-orm";
import type { Change } from "../../core/negotiation/ledger.js";
import { params, query, type Work } from "./database.js";

/** False if it passes the cap. The caller must then roll back. */
export function* drawOnBudget({ day, amount, cap }: NonNullable<Change["budget"]>): Work<boolean> {
  const [row] = yield* addToBudget({ day, spent: amount });
  return cap === undefined || (row?.spent ?? 0) <= cap;
}

const addToBudget = query(({ db, t }) =>
  db
    .insert(t.budgets)
    .values(params("day", "spent"))
    .onConflictDoUpdate({
      target: t.budgets.day,
      set: { spent: sql`${t.budgets.spent} + excluded.spent` },
    })
    .returning({ spent: t.budgets.spent }),
);
