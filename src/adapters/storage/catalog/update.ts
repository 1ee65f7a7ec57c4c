// An update replaces the variants of a few families, in one write and within the active version.
// Its cost follows those families, and not the catalog.
//
// An import may be under way, with pages that were read before the update. So the update deletes what
// that import has staged for its products, and the import leaves them alone from then on.

import { and, isNotNull, not, or, type SQL, sql } from "drizzle-orm";
import type { Product } from "../../../core/catalog/catalog.js";
import {
  type CatalogUpdate,
  type ImportSummary,
  MAX_UPDATE,
  type UpdateSummary,
} from "../../../core/catalog/catalog-store.js";
import { type CatalogGuard, removesMuch } from "../../../core/changes/catalog-guard.js";
import { outlineOf } from "../../../core/changes/changes.js";
import { formerSelves } from "../../../core/changes/former-selves.js";
import { ok, type Refusal, type Result, refuse } from "../../../protocol/problems.js";
import { dropHold, storeHold } from "../changes.js";
import { type Database, inJson, param, type QueryContext, query, type Work } from "../database.js";
import { heldNow, REMOVAL } from "./held.js";
import { rememberRemoved, removedProducts } from "./removed.js";
import { bodyOf, type Contents, isSameRow, isStorable, productOf, serves } from "./rows.js";
import { indexProducts } from "./search-index.js";
import {
  familyUpdates,
  keepBaseline,
  recordFamilyUpdate,
  screenWithBaselines,
} from "./since-import.js";
import { addRows, checkSkus, isActive, type NewRow, newRow } from "./staging.js";
import { recountStockOf } from "./stock.js";

type Update = CatalogUpdate & { readonly currency: string };

interface Row extends Contents {
  readonly sku: string;
  readonly family: string | null;
}

/** The products that an update brings, and the served rows that it concerns. */
interface Comparison {
  readonly products: readonly Product[];
  readonly served: ReadonlyMap<string, Row>;
  /** The served rows that it has no product for. */
  readonly missing: readonly Row[];
}

export async function updateCatalog(
  database: Database,
  update: Update,
  guard: CatalogGuard | undefined,
): Promise<Result<UpdateSummary>> {
  const result = checkUpdate(update) ?? (await database.write(() => apply(update, guard)));
  if (result.ok && result.value.held) guard?.log("warn", "change_held", { ...result.value.held });
  return result;
}

function checkUpdate({ families }: Update): Refusal | undefined {
  const products = [...families.values()].flat();
  if (families.size > MAX_UPDATE.families || products.length > MAX_UPDATE.products) {
    const limits = `${MAX_UPDATE.families} families and ${MAX_UPDATE.products} products`;
    return refuse("too_large", `An update holds at most ${limits}.`);
  }
  const unfit = [...families.keys()].find((family) => !family || !isStorable(family));
  if (unfit === undefined) return checkSkus(products);
  return refuse("invalid_message", `${JSON.stringify(unfit)} cannot name a family.`);
}

function* apply(update: Update, guard: CatalogGuard | undefined): Work<Result<UpdateSummary>> {
  const { source, readAt, currency } = update;
  const [state] = yield* lockState();
  if (!state?.summary || state.currency !== currency || state.pendingCurrency !== currency) {
    return refuse("import_conflict", "There is no catalog to update until an import has finished.");
  }
  const { active } = state;
  const comparison = yield* claimFamilies(update, active);
  const { products, served, missing } = comparison;
  const { rows, returning } = yield* changedRows(comparison, state, guard);

  // One that is held for removal stays so. Removals add up until an import weighs them together.
  const leaving = missing.filter(({ held }) => held !== REMOVAL);
  const earlier = Math.max(0, state.removedByUpdates - returning.size);
  const { products: imported }: ImportSummary = JSON.parse(state.summary);
  const holdsRemoval = guard && removesMuch(earlier + leaving.length, imported);
  const removed = holdsRemoval ? [] : leaving.map(({ sku }) => sku);
  const staying = (holdsRemoval ? leaving : []).map(
    (row): NewRow => ({ ...row, product: productOf(row), held: REMOVAL }),
  );
  if (removed.length + returning.size > 0) {
    yield* rememberRemoved(removed, { currency, now: readAt }, (sku) => returning.has(sku));
    yield* setRemovals({ count: earlier + removed.length });
  }

  const written = [...rows, ...staying];
  const replaced = [...written.map(({ product }) => product.sku), ...removed];
  if (replaced.length > 0) {
    const skus = JSON.stringify(replaced);
    yield* deleteRows({ skus });
    yield* addRows(active, written);
    yield* indexProducts(skus, state);
  }
  yield* recountStockOf(JSON.stringify(products.map(({ sku }) => sku)), readAt, currency);

  const added = rows.filter(({ product }) => !served.has(product.sku));
  const changed = rows.filter((row) => served.has(row.product.sku) && !isHeld(row));
  const summary = { added: added.length, changed: changed.length, removed: removed.length };
  const holds = written.some(isHeld);
  if (!guard || !(holds || replaced.some((sku) => served.get(sku)?.held))) return ok(summary);
  const hold = yield* heldNow(guard, { version: active, source, currency });
  const change = hold ? yield* storeHold(hold) : yield* dropHold("catalog");
  return ok(change && holds ? { ...summary, held: outlineOf(change) } : summary);
}

function isHeld({ held }: NewRow): boolean {
  return held !== null;
}

/** Takes the families out of the hands of a pending import, apart from any that were read later. */
function* claimFamilies({ families, readAt }: Update, active: number): Work<Comparison> {
  const earlier = yield* familyUpdates([...families.keys()]);
  const due = [...families].filter(([family]) => (earlier.get(family)?.readAt ?? readAt) <= readAt);
  const products = due.flatMap(([family, variants]) => variants.map((one) => ({ ...one, family })));
  const brought = new Set(products.map(({ sku }) => sku));
  const scope = {
    active,
    families: JSON.stringify(due.map(([family]) => family)),
    skus: JSON.stringify([...brought]),
  };
  const rows = yield* selectServed(scope);
  const concerned = { ...scope, skus: JSON.stringify([...brought, ...rows.map(({ sku }) => sku)]) };
  yield* deleteUnserved(concerned);
  yield* undoRetirement(concerned);

  for (const [family, variants] of due) {
    const before = earlier.get(family)?.skus ?? [];
    const own = [...variants, ...rows.filter((row) => row.family === family)].map(({ sku }) => sku);
    yield* recordFamilyUpdate({ family, readAt, skus: [...new Set([...before, ...own])] });
  }
  return {
    products,
    served: new Map(rows.map((row) => [row.sku, row])),
    missing: rows.filter(({ sku }) => !brought.has(sku)),
  };
}

/** The rows that differ from those served, and the SKUs that come back after being removed. */
function* changedRows(
  { products, served, missing }: Comparison,
  state: { readonly updates: number },
  guard: CatalogGuard | undefined,
): Work<{ rows: NewRow[]; returning: Set<string> }> {
  const rows: NewRow[] = [];
  const returning = new Set<string>();
  const hasNew = guard && products.some(({ sku }) => !served.has(sku));
  const removed = hasNew ? yield* removedProducts(guard.now()) : [];
  const removedSkus = new Set(removed.map(({ sku }) => sku));
  const formerSelf = formerSelves([...missing.map(productOf), ...removed]);
  const skus = JSON.stringify([...served.keys(), ...products.map(({ sku }) => sku)]);
  const screen = guard && (yield* screenWithBaselines(guard, state, skus));

  for (const product of products) {
    const [old, body] = [served.get(product.sku), bodyOf(product)];
    if (old && serves(old, body)) continue;
    const before = old ? productOf(old) : formerSelf(product);
    const row = newRow(product, body, before && screen?.(before, product));
    if (old && isSameRow(old, row)) continue;
    if (!old && removedSkus.has(product.sku)) returning.add(product.sku);
    if (before) yield* keepBaseline(before, row.product);
    rows.push(row);
  }
  return { rows, returning };
}

const lockState = query(({ db, t: { catalogState: state } }) =>
  db
    .update(state)
    .set({ updates: sql`${state.updates} + 1` })
    .returning(),
);

const setRemovals = query(({ db, t }) =>
  db.update(t.catalogState).set({ removedByUpdates: param("count") }),
);

const isConcerned = ({ t: { products }, dialect }: QueryContext): SQL | undefined =>
  or(
    inJson(dialect, products.sku, "skus"),
    and(inJson(dialect, products.family, "families"), isNotNull(products.family)),
  );

const selectServed = query((context) => {
  const { db, t } = context;
  const { sku, family, body, held, kept } = t.products;
  return db
    .select({ sku, family, body, held, kept })
    .from(t.products)
    .where(and(isConcerned(context), isActive(t)));
});

const deleteUnserved = query((context) =>
  context.db.delete(context.t.products).where(and(isConcerned(context), not(isActive(context.t)))),
);

const undoRetirement = query(({ db, t: { products }, dialect }) =>
  db
    .update(products)
    .set({ until: null })
    .where(and(inJson(dialect, products.sku, "skus"), isNotNull(products.until))),
);

const deleteRows = query(({ db, t, dialect }) =>
  db.delete(t.products).where(inJson(dialect, t.products.sku, "skus")),
);
