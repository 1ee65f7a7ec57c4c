// Keeps the full-text index in step with the served products. An import only marks it as behind.
// The index then compares its entries with the products, a batch at a time in SKU order, and rewrites
// those whose text differs. So a new price or stock count writes nothing here.

import { and, gt, isNotNull, lte, type SQL, sql } from "drizzle-orm";
import type { Product } from "../../../core/catalog/catalog.js";
import type { Job, JobHandlers } from "../../../core/jobs/jobs.js";
import type { Clock, Instant } from "../../../lib/time.js";
import { sleep } from "../../../lib/timeout.js";
import {
  type Database,
  type Dialect,
  inJson,
  param,
  query,
  type Work,
  withoutReserve,
} from "../database.js";
import { scheduleJob } from "../jobs.js";
import {
  type Contents,
  inSkuRange,
  inVersion,
  LAST_SKU,
  MAX_INSERT_LENGTH,
  productOf,
} from "./rows.js";
import { termsOf } from "./terms.js";

/** Small, so that offers are not kept waiting behind a batch. */
const BATCH = 500;
/** An import of up to this many products indexes them before it returns. A job does a larger one. */
const MAX_PRODUCTS_AT_ONCE = 5000;
const BATCHES_PER_JOB = 20;

/**
 * Matches are read in the order of their ids, which is what lets a search stop early. An id is the
 * number of words in the title times this, plus a counter, so that the plainest titles come first.
 */
const IDS_PER_LENGTH = 2 ** 44;

interface Entry {
  readonly sku: string;
  /** The digest of the product's text. */
  readonly words: string;
}

interface IndexState {
  readonly active: number;
  readonly indexCount: number;
}

/** Call this in any write that adds or removes served products, or changes their text. */
export function* markIndexBehind(): Work<void> {
  yield* restartComparison();
}

export async function indexAfterImport(
  database: Database,
  { products, at }: { readonly products: number; readonly at: Instant },
): Promise<void> {
  if (!(await database.read(isIndexBehind))) return;
  if (products > MAX_PRODUCTS_AT_ONCE) await database.write(() => scheduleJob(indexJob(at)));
  else await catchUp(database, Number.POSITIVE_INFINITY);
}

function indexJob(runAt: Instant): Job {
  return { id: "index_catalog", kind: "index_catalog", runAt, payload: null };
}

export function indexHandlers(database: Database, now: Clock): JobHandlers {
  return {
    index_catalog: async () =>
      (await catchUp(database, BATCHES_PER_JOB)) ? undefined : indexJob(now()),
  };
}

/** The batch under way on each database. Callers share it, so that many cannot crowd out offers. */
const underWay = new WeakMap<Database, Promise<boolean>>();

/** Works through at most this many batches. True if the index is then up to date. */
export async function catchUp(database: Database, batches: number): Promise<boolean> {
  for (let done = 0; done < batches; done++) {
    // The pause lets a Durable Object take other requests.
    if (done > 0) await sleep(0);
    const batch =
      underWay.get(database) ??
      withoutReserve(database)
        .write(indexBatch)
        .finally(() => underWay.delete(database));
    underWay.set(database, batch);
    if (await batch) return true;
  }
  return false;
}

function* isIndexBehind(): Work<boolean> {
  const [state] = yield* selectProgress();
  return typeof state?.after === "string";
}

/** True if this was the last batch. */
function* indexBatch(): Work<boolean> {
  const [state] = yield* lockIfBehind();
  if (!state) return true;
  const range = { after: state.indexAfter, active: state.active };
  const served = yield* selectServed({ ...range, end: LAST_SKU });
  const servedEnd = served[BATCH - 1]?.sku ?? LAST_SKU;
  const indexed = yield* selectIndexed({ ...range, end: servedEnd });
  // Where many products were removed, the entries fill their batch first.
  const end = indexed[BATCH - 1]?.sku ?? servedEnd;
  const current = end === servedEnd ? served : yield* selectServed({ ...range, end });

  const added = yield* rewriteEntries(indexed, current, state);
  yield* saveProgress({ after: end === LAST_SKU ? null : end, added });
  return end === LAST_SKU;
}

/** Brings the entries of just these SKUs up to date. The caller must have locked the state. */
export function* indexProducts(
  skus: string,
  state: IndexState & { readonly indexAfter: string | null },
): Work<void> {
  const current = yield* selectBodies({ skus, active: state.active });
  const added = yield* rewriteEntries(yield* selectEntries({ skus }), current, state);
  if (added > 0) yield* saveProgress({ after: state.indexAfter, added });
}

/** Returns how many entries it added. */
function* rewriteEntries(
  indexed: readonly (Entry & { id: number })[],
  current: readonly Entry[],
  { active, indexCount }: IndexState,
): Work<number> {
  const stale = notIn(indexed, current);
  if (stale.length > 0) {
    yield* deleteTerms({ ids: JSON.stringify(stale.map(({ id }) => id)) });
    yield* deleteEntries({ skus: skusOf(stale) });
  }
  const fresh = notIn(current, indexed);
  if (fresh.length > 0) {
    yield* addEntries(yield* selectBodies({ active, skus: skusOf(fresh) }), indexCount);
  }
  return fresh.length;
}

function notIn<T extends Entry>(entries: readonly T[], others: readonly Entry[]): T[] {
  const digests = new Map(others.map(({ sku, words }) => [sku, words]));
  return entries.filter(({ sku, words }) => digests.get(sku) !== words);
}

function skusOf(entries: readonly Entry[]): string {
  return JSON.stringify(entries.map(({ sku }) => sku));
}

function* addEntries(rows: readonly (Entry & Omit<Contents, "held">)[], count: number): Work<void> {
  const entries = rows
    .map((row, index) => {
      const product = productOf(row);
      return { ...row, id: idOf(product, count + index + 1), terms: termsOf(product) };
    })
    // FTS5 begins a new segment whenever an id is lower than the last.
    .sort((a, b) => a.id - b.id);
  yield* insertEntries({
    rows: JSON.stringify(entries.map(({ sku, id, words }) => [sku, id, words])),
  });

  let pending: unknown[] = [];
  let length = 0;
  for (const entry of entries) {
    pending.push([entry.id, entry.sku, entry.terms]);
    length += entry.terms.length;
    if (length < MAX_INSERT_LENGTH && entry !== entries.at(-1)) continue;
    yield* insertTerms({ rows: JSON.stringify(pending) });
    pending = [];
    length = 0;
  }
}

function idOf({ title }: Product, count: number): number {
  return Math.min(title.split(/\s+/).length, 255) * IDS_PER_LENGTH + count;
}

const restartComparison = query(({ db, t }) => db.update(t.catalogState).set({ indexAfter: "" }));

const selectProgress = query(({ db, t }) =>
  db.select({ after: t.catalogState.indexAfter }).from(t.catalogState),
);

/** Locks the state until the write ends, so that no import is activated in the middle of a batch. */
const lockIfBehind = query(({ db, t: { catalogState: state } }) =>
  db
    .update(state)
    .set({ indexCount: sql`${state.indexCount}` })
    .where(isNotNull(state.indexAfter))
    .returning({
      active: state.active,
      indexAfter: state.indexAfter,
      indexCount: state.indexCount,
    }),
);

const saveProgress = query(({ db, t: { catalogState: state } }) =>
  db
    .update(state)
    .set({ indexAfter: param("after"), indexCount: sql`${state.indexCount} + ${param("added")}` }),
);

const selectServed = query(({ db, t }) =>
  db
    .select({ sku: t.products.sku, words: t.products.words })
    .from(t.products)
    .where(and(inSkuRange(t), inVersion(t, param("active"))))
    .orderBy(t.products.sku)
    .limit(BATCH),
);

const selectBodies = query(({ db, t, dialect }) =>
  db
    .select({
      sku: t.products.sku,
      words: t.products.words,
      body: t.products.body,
      kept: t.products.kept,
    })
    .from(t.products)
    .where(and(inJson(dialect, t.products.sku, "skus"), inVersion(t, param("active"))))
    .orderBy(t.products.sku),
);

const selectIndexed = query(({ db, t: { indexedProducts: entries } }) =>
  db
    .select()
    .from(entries)
    .where(and(gt(entries.sku, param("after")), lte(entries.sku, param("end"))))
    .orderBy(entries.sku)
    .limit(BATCH),
);

const selectEntries = query(({ db, t, dialect }) =>
  db
    .select()
    .from(t.indexedProducts)
    .where(inJson(dialect, t.indexedProducts.sku, "skus")),
);

const deleteEntries = query(({ db, t, dialect }) =>
  db.delete(t.indexedProducts).where(inJson(dialect, t.indexedProducts.sku, "skus")),
);

const deleteTerms = query(({ db, t: { productTerms }, dialect }) =>
  db
    .delete(productTerms)
    .where(
      dialect === "sqlite"
        ? inJson(dialect, productTerms.rowid, "ids")
        : sql`${productTerms.rowid} = any(array(select json_array_elements_text(${param("ids")}::json))::bigint[])`,
    ),
);

/** The lists in the JSON parameter `rows`, each in a column named `value`. */
function jsonRows(dialect: Dialect): SQL {
  return dialect === "sqlite"
    ? sql`json_each(${param("rows")})`
    : sql`json_array_elements(${param("rows")}::json)`;
}

const insertEntries = query(({ db, t, dialect }) =>
  db
    .insert(t.indexedProducts)
    .select(sql`select value->>0, cast(value->>1 as bigint), value->>2 from ${jsonRows(dialect)}`),
);

const insertTerms = query(({ db, t, dialect }) => {
  const terms = sql.raw(dialect === "sqlite" ? "value->>2" : "cast(value->>2 as tsvector)");
  return db
    .insert(t.productTerms)
    .select(sql`select cast(value->>0 as bigint), value->>1, ${terms} from ${jsonRows(dialect)}`);
});
