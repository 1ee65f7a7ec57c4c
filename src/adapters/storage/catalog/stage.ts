import { and, eq, sql } from "drizzle-orm";
import { fold, type Product } from "../../../core/catalog/catalog.js";
import { ok, type Result } from "../../../protocol/problems.js";
import { inJson, param, params, query, type Work } from "../database.js";
import { bodyOf, gtinKey, servedAt, wordsOf } from "./rows.js";
import { claim, type ImportKey, overtaken } from "./state.js";

/** In characters, of up to three bytes. A Durable Object binds at most 2 MB in one value. */
const MAX_INSERT_LENGTH = 250_000;

const STAGED = "staged";

/** One column, because each costs as much as the lookup: a served row's body, or else `STAGED`. */
const selectKnown = query((builder) => {
  const { since, body, sku } = builder.t.products;
  const known = sql<string | null>`case
    when ${servedAt(builder, param("active"))} then ${body}
    when ${since} = ${param("version")} then ${STAGED} end`;
  return builder.db
    .select({ known })
    .from(builder.t.products)
    .where(inJson(builder, sku, "skus"));
});

export const deleteVersion = query((builder) => {
  const { products } = builder.t;
  return builder.db
    .delete(products)
    .where(and(inJson(builder, products.sku, "skus"), eq(products.since, param("version"))));
});

const insertRows = query(({ db, t, dialect }) => {
  const rows =
    dialect === "sqlite"
      ? sql`json_each(${param("rows")})`
      : sql`json_array_elements(${param("rows")}::json)`;
  return db.insert(t.products).select(
    sql`select value->>0, cast(${param("version")} as bigint), cast(null as bigint),
      value->>1, value->>2, value->>3, value->>4 from ${rows}`,
  );
});

const upsertBatch = query(({ db, t }) =>
  db
    .insert(t.catalogBatches)
    .values(params("batch", "skus"))
    .onConflictDoUpdate({ target: t.catalogBatches.batch, set: { skus: param("skus") } }),
);

/** Notes the batch's SKUs, and adds a row, not yet served, for each product that is new or changed. */
export function* stageBatch(
  key: ImportKey,
  batch: number,
  products: readonly Product[],
): Work<Result<void>> {
  const state = yield* claim(key, 1);
  if (!state) return overtaken();
  const skus = JSON.stringify(products.map(({ sku }) => sku));
  yield* upsertBatch({ batch, skus });

  const found = yield* selectKnown({ ...key, skus, active: state.active });
  const known = new Set(found.map((row) => row.known));
  if (known.has(STAGED)) yield* deleteVersion({ ...key, skus });

  let rows: (string | null)[][] = [];
  let length = 0;
  for (const product of products) {
    const body = bodyOf(product);
    if (known.has(body)) continue;
    const { sku, gtin, mpn } = product;
    rows.push([sku, gtin ? gtinKey(gtin) : null, mpn ? fold(mpn) : null, wordsOf(product), body]);
    length += body.length;
    if (length < MAX_INSERT_LENGTH) continue;
    yield* insertRows({ ...key, rows: JSON.stringify(rows) });
    rows = [];
    length = 0;
  }
  if (rows.length > 0) yield* insertRows({ ...key, rows: JSON.stringify(rows) });
  return ok(undefined);
}
