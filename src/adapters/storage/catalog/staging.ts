// Step 2 of an import: each batch is compared with what is served, and what differs gets a new row.

import { and, eq, gt, type SQL, sql } from "drizzle-orm";
import { fold, type Product } from "../../../core/catalog/catalog.js";
import { batchTooLarge, MAX_BATCH } from "../../../core/catalog/catalog-store.js";
import type { CatalogGuard, HeldProduct } from "../../../core/changes/catalog-guard.js";
import { formerSelves } from "../../../core/changes/former-selves.js";
import { ok, type Refusal, type Result, refuse } from "../../../protocol/problems.js";
import { inJson, param, params, query, type Work } from "../database.js";
import type { Tables } from "../tables.js";
import { removedProducts } from "./removed.js";
import {
  bodyOf,
  type Contents,
  gtinKey,
  heldColumns,
  inVersion,
  isSameRow,
  isStorable,
  productOf,
  serves,
  wordsOf,
} from "./rows.js";
import { screenWithBaselines, updatedMeanwhile } from "./since-import.js";

/** Stands in for the body of a row that this import has already staged. */
const STAGED = "staged";
/** Joins a row's contents. JSON text never holds a raw tab. */
const SEPARATOR = "\t";
const INSERTED = [
  "sku",
  "since",
  "gtin",
  "mpn",
  "family",
  "words",
  "body",
  "held",
  "kept",
] as const;
/** A Durable Object binds at most 100 values. */
const ROWS_PER_INSERT = Math.floor(100 / INSERTED.length);

/** Names an import. One that began in another currency is not this one. */
export interface ImportKey {
  readonly version: number;
  readonly currency: string;
}

export function checkBatch(products: readonly Product[]): Refusal | undefined {
  return products.length > MAX_BATCH ? batchTooLarge() : checkSkus(products);
}

export function checkSkus(products: readonly Product[]): Refusal | undefined {
  const seen = new Set<string>();
  for (const { sku } of products) {
    if (!sku || !isStorable(sku)) {
      return refuse("invalid_message", `${JSON.stringify(sku)} cannot be a SKU.`);
    }
    if (seen.has(sku)) return duplicateSku(sku);
    seen.add(sku);
  }
  return undefined;
}

/** Records the batch's SKUs, and adds a row for each product that is new or changed. */
export function* stageBatch(
  key: ImportKey,
  batch: number,
  products: readonly Product[],
  guard: CatalogGuard | undefined,
): Work<Result<void>> {
  const [state] = yield* lockPending({ ...key, newBatches: 1 });
  if (!state) return superseded();
  const skus = JSON.stringify(products.map(({ sku }) => sku));
  yield* upsertBatch({ batch, skus });

  const stored = yield* storedRows({ ...key, skus, active: state.active });
  const isUpdated = yield* updatedMeanwhile();
  // Amounts in another currency cannot be compared.
  const isComparable = guard && state.currency === key.currency;
  const screen = isComparable ? yield* screenWithBaselines(guard, state, skus) : undefined;
  const hasNew = isComparable && stored.some(({ row }) => !row);
  const formerSelf = formerSelves(hasNew ? yield* removedProducts(guard.now()) : []);

  function changedRow(product: Product, row: string | null | undefined): NewRow | undefined {
    const body = bodyOf(product);
    if (row === body || isUpdated(product)) return undefined;
    const old = row ? contentsOf(row) : undefined;
    if (old && serves(old, body)) return undefined;
    const before = screen && (old ? productOf(old) : formerSelf(product));
    const next = newRow(product, body, before && screen?.(before, product));
    return old && isSameRow(old, next) ? undefined : next;
  }

  // Rows are written as they are made, so that none outlives a garbage collection.
  const rows: NewRow[] = [];
  for (const [at, product] of products.entries()) {
    const row = changedRow(product, stored[at]?.row);
    if (row && rows.push(row) === ROWS_PER_INSERT) yield* addRows(key.version, rows.splice(0));
  }
  yield* addRows(key.version, rows);
  return ok(undefined);
}

/** The served row of each of a batch's SKUs, in order. Drops what an earlier try at the batch staged. */
function* storedRows(
  batch: ImportKey & { skus: string; active: number },
): Work<{ row: string | null }[]> {
  const rows = yield* selectRows(batch);
  if (!rows.some(({ row }) => row === STAGED)) return rows;
  yield* deleteStaged(batch);
  return yield* selectRows(batch);
}

function contentsOf(row: string): Contents {
  if (!row.includes(SEPARATOR)) return { body: row, held: null, kept: null };
  const [body = "", held, kept] = row.split(SEPARATOR);
  return { body, held: held || null, kept: kept || null };
}

export interface NewRow extends Contents {
  /** What the row serves. */
  readonly product: Product;
}

export function newRow(product: Product, body: string, hold: HeldProduct | undefined): NewRow {
  if (!hold) return { product, body, held: null, kept: null };
  const { held, kept } = heldColumns(product, hold);
  return { product: hold.meanwhile, body, held, kept };
}

/** Adds rows that are served from this version on. */
export function* addRows(version: number, rows: readonly NewRow[]): Work<void> {
  for (let at = 0; at < rows.length; ) {
    const count = at + ROWS_PER_INSERT <= rows.length ? ROWS_PER_INSERT : 1;
    const values = valuesOf(rows.slice(at, at + count), version);
    yield* count === 1 ? insertOne(values) : insertSeveral(values);
    at += count;
  }
}

/** Row by row, in the order of `INSERTED`. */
function valuesOf(rows: readonly NewRow[], version: number): unknown[] {
  const values: unknown[] = [];
  for (const { product, body, held, kept } of rows) {
    const { sku, gtin, mpn, platformId } = product;
    // Only a platform updates by family. A file's products need not pay for that index.
    const family = platformId && product.family;
    values.push(
      sku,
      version,
      gtin ? gtinKey(gtin) : null,
      mpn ? fold(mpn) : null,
      family && isStorable(family) ? family : null,
      wordsOf(product),
      body,
      held,
      kept,
    );
  }
  return values;
}

export function superseded(): Refusal {
  return refuse("import_conflict", "This import is no longer the current one. Begin it again.");
}

export function duplicateSku(sku: string): Refusal {
  return refuse("invalid_message", `The SKU ${JSON.stringify(sku)} is staged more than once.`);
}

/** Locks the state until the write ends. Returns no row unless this is still the pending import. */
export const lockPending = query(({ db, t: { catalogState: state } }) =>
  db
    .update(state)
    .set({ revision: sql`${state.revision} + ${param("newBatches")}` })
    .where(
      and(
        eq(state.pending, param("version")),
        eq(state.pendingCurrency, param("currency")),
        gt(state.pending, state.active),
      ),
    )
    .returning(),
);

const upsertBatch = query(({ db, t }) =>
  db
    .insert(t.catalogBatches)
    .values(params("batch", "skus"))
    .onConflictDoUpdate({ target: t.catalogBatches.batch, set: { skus: param("skus") } }),
);

/** For a write that has locked the state, and so knows the active version. */
export const isActive = (t: Tables): SQL => inVersion(t, param("active"));
export const isStaged = (t: Tables): SQL => sql`(${t.products.since} = ${param("version")})`;

/**
 * A served row's contents, or `STAGED`. It is one column, as each extra one costs as much as finding
 * the row.
 */
const selectRows = query(({ db, t, dialect }) => {
  const { sku, since, body, held, kept } = t.products;
  const tab = sql.raw(`'${SEPARATOR}'`);
  const served = sql`case when ${held} is null and ${kept} is null then ${body}
    else ${body} || ${tab} || coalesce(${held}, '') || ${tab} || coalesce(${kept}, '') end`;
  const row = sql<string | null>`(
    select case when ${isStaged(t)} then ${STAGED} else ${served} end from ${t.products}
    where ${sku} = batch.value and (${isStaged(t)} or ${isActive(t)}) order by ${since} desc limit 1)`;
  const [batch, place] =
    dialect === "sqlite"
      ? [sql`json_each(${param("skus")}) as batch`, sql`batch.rowid`]
      : [
          sql`json_array_elements_text(${param("skus")}::json) with ordinality as batch(value, place)`,
          sql`batch.place`,
        ];
  return db.select({ row }).from(batch).orderBy(place);
});

/** Takes a list of values. Binding them costs half as much as sending the rows as JSON. */
function insertRows(count: number): (values: readonly unknown[]) => Work<unknown> {
  return query(({ db, t }) => {
    const rows = Array.from({ length: count }, (_, row) =>
      Object.fromEntries(
        INSERTED.map((name, at) => [name, param(`${row * INSERTED.length + at}`)]),
      ),
    );
    return db.insert(t.products).values(rows as Record<(typeof INSERTED)[number], SQL>[]);
  });
}

const insertOne = insertRows(1);
const insertSeveral = insertRows(ROWS_PER_INSERT);

export const deleteStaged = query(({ db, t, dialect }) =>
  db.delete(t.products).where(and(inJson(dialect, t.products.sku, "skus"), isStaged(t))),
);
