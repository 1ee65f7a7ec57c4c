// Step 2 of an import: each batch is compared with what is served, and what differs gets a new row.

import { and, eq, gt, type SQL, sql } from "drizzle-orm";
import { fold, type Product } from "../../../core/catalog/catalog.js";
import { batchTooLarge, MAX_BATCH } from "../../../core/catalog/catalog-store.js";
import type { CatalogGuard, HeldProduct } from "../../../core/changes/catalog-guard.js";
import { ok, type Refusal, type Result, refuse } from "../../../protocol/problems.js";
import { inJson, param, params, query, type Work } from "../database.js";
import type { Tables } from "../tables.js";
import { removedProducts } from "./removed.js";
import { bodyOf, gtinKey, inVersion, isStorable, productOf, wordsOf } from "./rows.js";
import { screenWithBaselines, updatedMeanwhile } from "./since-import.js";

/** Stands in for the body of a row that this import has already staged. */
const STAGED = "staged";
/** Joins the columns of a held row. JSON text never holds a raw tab. */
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
  "proposed",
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
  const changed = products
    .map((product, at) => ({ product, body: bodyOf(product), row: stored[at]?.row }))
    .filter(({ product, body, row }) => row !== body && !isUpdated(product));
  // Amounts in another currency cannot be compared.
  const isComparable = guard && state.currency === key.currency && changed.length > 0;
  const screen = isComparable ? yield* screenWithBaselines(guard, skus) : undefined;
  const hasNew = guard && screen && changed.some(({ row }) => !row);
  const removed = hasNew ? yield* removedProducts(guard.now()) : undefined;

  const rows: NewRow[] = [];
  for (const { product, body, row } of changed) {
    const end = row?.indexOf(SEPARATOR) ?? -1;
    const before =
      screen && row
        ? productOf({ body: end < 0 ? row : row.slice(0, end) })
        : removed?.get(product.sku);
    const next = newRow(product, body, before && screen?.(before, product));
    const isHeldAlready = end >= 0 && row === next.contents.join(SEPARATOR);
    if (!isHeldAlready) rows.push(next);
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

export interface NewRow {
  /** What the row serves. */
  readonly product: Product;
  /** The column `body`, and in a held row also `held` and `proposed`. */
  readonly contents: readonly string[];
}

export function newRow(product: Product, body: string, held: HeldProduct | undefined): NewRow {
  if (!held) return { product, contents: [body] };
  const { meanwhile, dangers } = held;
  return { product: meanwhile, contents: [bodyOf(meanwhile), JSON.stringify(dangers), body] };
}

/** Adds rows that are served from this version on. */
export function* addRows(version: number, rows: readonly NewRow[]): Work<void> {
  for (let at = 0; at < rows.length; ) {
    const count = at + ROWS_PER_INSERT <= rows.length ? ROWS_PER_INSERT : 1;
    const values: unknown[] = [];
    for (const row of rows.slice(at, at + count)) values.push(...valuesOf(row, version));
    yield* count === 1 ? insertOne(values) : insertSeveral(values);
    at += count;
  }
}

/** In the order of `INSERTED`. */
function valuesOf({ product, contents }: NewRow, version: number): unknown[] {
  const { sku, gtin, mpn, platformId } = product;
  const [body, held = null, proposed = null] = contents;
  // Only a platform updates by family. A file's products need not pay for that index.
  const family = platformId && product.family;
  return [
    sku,
    version,
    gtin ? gtinKey(gtin) : null,
    mpn ? fold(mpn) : null,
    family && isStorable(family) ? family : null,
    wordsOf(product),
    body,
    held,
    proposed,
  ];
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

export const isServed = (t: Tables): SQL => inVersion(t, param("active"));
export const isStaged = (t: Tables): SQL => sql`(${t.products.since} = ${param("version")})`;

/**
 * A served row's body with what is held of it, or `STAGED`. It is one column, as each extra one costs
 * as much as finding the row.
 */
const selectRows = query(({ db, t, dialect }) => {
  const { sku, since, body, held, proposed } = t.products;
  const tab = sql.raw(`'${SEPARATOR}'`);
  const served = sql`${body} || coalesce(${tab} || ${held} || ${tab} || coalesce(${proposed}, ''), '')`;
  const row = sql<string | null>`(
    select case when ${isStaged(t)} then ${STAGED} else ${served} end from ${t.products}
    where ${sku} = batch.value and (${isStaged(t)} or ${isServed(t)}) order by ${since} desc limit 1)`;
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
