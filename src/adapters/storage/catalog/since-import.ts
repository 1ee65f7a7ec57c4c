// What updates leave behind for the next import and for the guard: the families that they changed,
// and the prices and limits that their products had before. Without those, 20% off and then 20% off
// again would pass, where 36% off at once is held.

import { inArray, isNotNull, sql } from "drizzle-orm";
import type { Product } from "../../../core/catalog/catalog.js";
import type { CatalogGuard, ProductScreen } from "../../../core/changes/catalog-guard.js";
import type { Instant } from "../../../lib/time.js";
import { inJson, params, query, type Work } from "../database.js";
import { bodyOf, limitsOnly, productOf } from "./rows.js";

interface FamilyUpdate {
  readonly family: string;
  readonly readAt: Instant;
  /** Those that it has, and those that updates took from it. */
  readonly skus: readonly string[];
}

export function* familyUpdates(families: readonly string[]): Work<Map<string, FamilyUpdate>> {
  const rows = yield* selectSomeUpdates({ families: JSON.stringify(families) });
  return new Map(rows.map((row) => [row.family, { ...row, skus: JSON.parse(row.skus) }]));
}

export function* recordFamilyUpdate(update: FamilyUpdate): Work<void> {
  yield* upsertUpdate({ ...update, skus: JSON.stringify(update.skus) });
}

/** Tells the products that have been updated since the pending import began. It may hold older data. */
export function* updatedMeanwhile(): Work<(product: Pick<Product, "sku" | "family">) => boolean> {
  const rows = yield* selectUpdates();
  if (rows.length === 0) return () => false;
  const families = new Set<string | undefined>(rows.map(({ family }) => family));
  const skus = new Set(rows.flatMap((row): string[] => JSON.parse(row.skus)));
  return ({ sku, family }) => skus.has(sku) || families.has(family);
}

export function* forgetFamilyUpdates(): Work<void> {
  yield* deleteUpdates();
}

/** Compares a product with what is served, and also with what the last import made it. */
export function* screenWithBaselines(
  guard: CatalogGuard,
  { updates }: { readonly updates: number },
  skus: string,
): Work<ProductScreen> {
  const screen = guard.screen();
  if (updates === 0) return screen;
  const rows = yield* selectBaselines({ skus });
  const baselines = new Map(
    rows.map((row) => [row.sku, productOf({ body: row.body, kept: null })]),
  );
  return (served, proposed) => {
    const baseline = baselines.get(served.sku);
    return screen(served, proposed) ?? (baseline && screen(baseline, proposed));
  };
}

/** Call this as an update puts `after` in the place of `before`, which may have another SKU. */
export function* keepBaseline(before: Product, after: Product): Work<void> {
  const body = bodyOf(limitsOnly(before));
  if (body === bodyOf(limitsOnly(after))) return;
  const [earlier] = yield* selectBaselines({ skus: JSON.stringify([before.sku]) });
  yield* insertBaseline({ sku: after.sku, body: earlier?.body ?? body });
}

/** Runs as an import takes effect. */
export function* startBaselinesAgain({ keepsRemovals }: { keepsRemovals: boolean }): Work<void> {
  yield* deleteBaselines();
  if (!keepsRemovals) yield* resetRemovals();
}

/** Runs just before a held change is applied. The merchant has seen what led up to it. */
export function* forgetConfirmed(): Work<void> {
  yield* deleteHeldBaselines();
  yield* resetRemovals();
}

const selectUpdates = query(({ db, t }) => db.select().from(t.familyUpdates));

const selectSomeUpdates = query(({ db, t, dialect }) =>
  db
    .select()
    .from(t.familyUpdates)
    .where(inJson(dialect, t.familyUpdates.family, "families")),
);

const upsertUpdate = query(({ db, t }) =>
  db
    .insert(t.familyUpdates)
    .values(params("family", "readAt", "skus"))
    .onConflictDoUpdate({ target: t.familyUpdates.family, set: params("readAt", "skus") }),
);

const deleteUpdates = query(({ db, t }) => db.delete(t.familyUpdates));

const selectBaselines = query(({ db, t, dialect }) =>
  db
    .select()
    .from(t.productBaselines)
    .where(inJson(dialect, t.productBaselines.sku, "skus")),
);

const insertBaseline = query(({ db, t }) =>
  db.insert(t.productBaselines).values(params("sku", "body")).onConflictDoNothing(),
);

const deleteBaselines = query(({ db, t }) => db.delete(t.productBaselines));

const deleteHeldBaselines = query(({ db, t: { products, productBaselines } }) => {
  const held = db.select({ sku: products.sku }).from(products).where(isNotNull(products.held));
  return db.delete(productBaselines).where(inArray(productBaselines.sku, held));
});

const resetRemovals = query(({ db, t: { catalogState: state } }) =>
  db.update(state).set({ removedByUpdates: 0 }).where(sql`${state.removedByUpdates} > 0`),
);
