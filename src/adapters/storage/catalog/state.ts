import { and, eq, gt, sql } from "drizzle-orm";
import type { ImportStatus } from "../../../core/catalog/catalog-store.js";
import { type Refusal, refuse } from "../../../protocol/problems.js";
import { param, query, type Work } from "../database.js";
import type { Tables } from "../tables/all.js";

type CatalogState = Tables["catalogState"]["$inferSelect"];

/** Names an import. One that began in another currency is not this one. */
export interface ImportKey {
  readonly version: number;
  readonly currency: string;
}

const EMPTY = { id: 1, active: 0, pending: 0, pendingSource: "", pendingCurrency: "", revision: 0 };

const select = query(({ db, t }) => db.select().from(t.catalogState));

const create = query(({ db, t }) => db.insert(t.catalogState).values(EMPTY).onConflictDoNothing());

const advance = query(({ db, t }) =>
  db
    .update(t.catalogState)
    .set({
      pending: sql`${t.catalogState.pending} + 1`,
      pendingSource: param("source"),
      pendingCurrency: param("currency"),
      revision: 0,
    })
    .returning({ version: t.catalogState.pending }),
);

const touch = query(({ db, t: { catalogState: state } }) =>
  db
    .update(state)
    .set({ revision: sql`${state.revision} + ${param("step")}` })
    .where(
      and(
        eq(state.pending, param("version")),
        eq(state.pendingCurrency, param("currency")),
        gt(state.pending, state.active),
      ),
    )
    .returning(),
);

const setFailure = query(({ db, t }) =>
  db.update(t.catalogState).set({ failure: param("failure") }),
);

export const clearBatches = query(({ db, t }) => db.delete(t.catalogBatches));

export function* readState(): Work<CatalogState | undefined> {
  return (yield* select())[0];
}

export function* beginImport(source: string, currency: string): Work<number> {
  yield* create();
  const [row] = yield* advance({ source: JSON.stringify(source), currency });
  if (!row) throw new Error("The catalog's state row is missing");
  yield* clearBatches();
  return row.version;
}

/** Locks the state until the write ends, if the import is still the unfinished one. */
export function* claim(key: ImportKey, step: 0 | 1): Work<CatalogState | undefined> {
  return (yield* touch({ ...key, step }))[0];
}

export function* writeFailure(failure: ImportStatus["failed"]): Work<void> {
  yield* create();
  yield* setFailure({ failure: JSON.stringify(failure) });
}

export function overtaken(): Refusal {
  return refuse("import_conflict", "This import is no longer the current one. Begin it again.");
}

export function repeated(sku: string): Refusal {
  return refuse("invalid_message", `The SKU ${JSON.stringify(sku)} is staged more than once.`);
}
