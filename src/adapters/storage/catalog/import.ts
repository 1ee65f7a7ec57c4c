import { and, eq, gt, lt, lte, ne, not, type SQL, sql } from "drizzle-orm";
import { fold, type Product } from "../../../core/catalog/catalog.js";
import type {
  Activation,
  ImportStatus,
  ImportSummary,
} from "../../../core/catalog/catalog-store.js";
import { sum } from "../../../protocol/money.js";
import { ok, type Refusal, type Result, refuse } from "../../../protocol/problems.js";
import {
  type Builder,
  type Database,
  inJson,
  param,
  params,
  query,
  type Work,
} from "../database.js";
import type { Tables } from "../tables.js";
import {
  bodyOf,
  gtinKey,
  inStretch,
  LAST_SKU,
  type Stretch,
  selectSkuAhead,
  servedAt,
  wordsOf,
} from "./rows.js";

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

const BATCHES_AT_ONCE = 10;

const selectBatches = query(({ db, t }) =>
  db
    .select()
    .from(t.catalogBatches)
    .where(gt(t.catalogBatches.batch, param("after")))
    .orderBy(t.catalogBatches.batch)
    .limit(BATCHES_AT_ONCE),
);

const switchOver = query(({ db, t: { catalogState: state } }) =>
  db
    .update(state)
    .set({
      active: sql`${state.pending}`,
      currency: sql`${state.pendingCurrency}`,
      staleAt: param("staleAt"),
      summary: param("summary"),
      failure: null,
    })
    .where(eq(state.pending, param("version"))),
);

/** One short write makes the switch. All of this can be repeated after a crash at any point. */
export async function activateImport(
  database: Database,
  key: ImportKey,
  activation: Activation,
): Promise<Result<ImportSummary>> {
  const state = await database.read(readState);
  if (state?.pending !== key.version || state.active === key.version) return outcome(database, key);
  const staged = await stagedSkus(database, activation.products);
  if (!staged.ok) return staged;

  const { active, revision } = state;
  const { skus, batches } = staged.value;
  const sweep = { key, active, revision, staged: skus, restaged: revision !== batches };
  const stretches = await sweepTable(database, sweep);
  if (!stretches) return outcome(database, key);

  const changed = sum(stretches, (swept) => swept.changed);
  const summary: ImportSummary = {
    at: activation.now,
    source: JSON.parse(state.pendingSource),
    products: skus.size,
    added: skus.size - changed - sum(stretches, (swept) => swept.kept),
    changed,
    removed: sum(stretches, (swept) => swept.retired) - changed,
    ...(key.currency && { currency: key.currency }),
    ...(activation.limits?.length && { limits: activation.limits }),
    ...(activation.notes?.length && { notes: activation.notes }),
  };
  const switched = await database.write(function* () {
    if (!(yield* holds(sweep))) return false;
    yield* switchOver({
      ...key,
      staleAt: activation.staleAt ?? null,
      summary: JSON.stringify(summary),
    });
    yield* clearBatches();
    return true;
  });
  if (!switched) return outcome(database, key);

  // The import has taken effect, whatever becomes of this.
  await tidy(database, key, stretches).catch(() => undefined);
  return ok(summary);
}

/** For an import that is not pending: either an earlier request activated it, or it was overtaken. */
async function outcome(database: Database, key: ImportKey): Promise<Result<ImportSummary>> {
  const state = await database.read(readState);
  return state?.active === key.version && state.summary
    ? ok(JSON.parse(state.summary))
    : overtaken();
}

async function stagedSkus(
  database: Database,
  expected?: number,
): Promise<Result<{ skus: Set<string>; batches: number }>> {
  const staged = new Set<string>();
  let count = 0;
  for (let after = -1; ; ) {
    // A write, because it gives other requests their turn.
    const batches = await database.write(() => selectBatches({ after }));
    for (const { batch, skus } of batches) {
      for (const sku of JSON.parse(skus) as string[]) {
        if (staged.size === staged.add(sku).size) return repeated(sku);
      }
      after = batch;
      count++;
    }
    if (batches.length < BATCHES_AT_ONCE) break;
  }
  if (expected === undefined || expected === staged.size)
    return ok({ skus: staged, batches: count });
  return refuse(
    "invalid_message",
    `${staged.size} products are staged, not ${expected}. Send the missing batches.`,
  );
}

/** Its SKUs must fit in the 2 MB that a Durable Object allows one value. */
const STRETCH_ROWS = 2000;
/** Together they take about as long as staging a batch, and share its sync to disk. */
const STRETCHES_AT_ONCE = 5;

export interface Sweep {
  readonly key: ImportKey;
  readonly active: number;
  readonly revision: number;
  readonly staged: ReadonlySet<string>;
  /** True if a batch was sent again, perhaps without some of the products that it first had. */
  readonly restaged: boolean;
}

/** How many rows of each kind a stretch held. The `retired` are those `changed` and those removed. */
interface Swept extends Stretch {
  readonly kept: number;
  readonly changed: number;
  readonly retired: number;
}

const isServing = (builder: Builder): SQL => servedAt(builder, param("active"));
const isFresh = ({ t }: Builder): SQL => sql`(${t.products.since} = ${param("version")})`;

const selectAnyOlder = query(({ db, t: { products } }) =>
  db
    .select({ sku: products.sku })
    .from(products)
    .where(ne(products.since, param("version")))
    .limit(1),
);

/** One row of JSON lists, which is several times quicker than a row for each product. */
const selectStretch = query((builder) => {
  const { db, t, dialect } = builder;
  const { sku, until } = t.products;
  const gather = sql.raw(dialect === "sqlite" ? "json_group_array" : "json_agg");
  const skus = (condition: SQL): SQL<string> =>
    sql`coalesce(cast(${gather}(${sku}) filter (where ${condition}) as text), '[]')`;
  return db
    .select({
      fresh: skus(isFresh(builder)),
      serving: skus(isServing(builder)),
      rows: sql`count(*)`.mapWith(Number),
      marked: sql`count(${until})`.mapWith(Number),
    })
    .from(t.products)
    .where(inStretch(builder));
});

const deleteLeftovers = query((builder) =>
  builder.db
    .delete(builder.t.products)
    .where(and(inStretch(builder), not(isFresh(builder)), not(isServing(builder)))),
);

const unmark = query((builder) => {
  const { products } = builder.t;
  return builder.db
    .update(products)
    .set({ until: null })
    .where(and(inStretch(builder), gt(products.until, param("active"))));
});

const mark = (which: (builder: Builder) => SQL) =>
  query((builder) => {
    const { products } = builder.t;
    return builder.db
      .update(products)
      .set({ until: param("version") })
      .where(and(which(builder), lte(products.since, param("active"))));
  });
const markAll = mark(inStretch);
const markSome = mark((builder) => inJson(builder, builder.t.products.sku, "skus"));

const deleteRetired = query((builder) => {
  const { products } = builder.t;
  const version = param("version");
  // The index holds `since`, so testing it too saves reading each new row.
  return builder.db
    .delete(products)
    .where(and(inStretch(builder), lt(products.since, version), lte(products.until, version)));
});

/**
 * Marks the rows that the import replaces or removes, and deletes what abandoned imports left, in
 * short writes that change nothing that is served. Undefined if the import was overtaken.
 */
export async function sweepTable(database: Database, sweep: Sweep): Promise<Swept[] | undefined> {
  const older = await database.read(() => selectAnyOlder(sweep.key));
  if (older.length === 0 && !sweep.restaged) return [];
  const stretches: Swept[] = [];
  for (let after = ""; after !== LAST_SKU; after = stretches.at(-1)?.end ?? LAST_SKU) {
    const from = after;
    const swept = await database.write(() => sweepSome(sweep, from));
    if (!swept) return undefined;
    stretches.push(...swept);
  }
  return stretches;
}

/** For after the switch. If it fails, the next import's sweep finishes it. */
export async function tidy(database: Database, key: ImportKey, swept: Swept[]): Promise<void> {
  const left = swept.filter(({ retired }) => retired > 0);
  while (left.length > 0) {
    const stretches = left.splice(0, STRETCHES_AT_ONCE);
    await database.write(function* () {
      for (const stretch of stretches) yield* deleteRetired({ ...key, ...stretch });
    });
  }
}

/** False if another import has begun, or another batch has arrived. */
export function* holds({ key, revision }: Sweep): Work<boolean> {
  return (yield* claim(key, 0))?.revision === revision;
}

function* sweepSome(sweep: Sweep, from: string): Work<Swept[] | undefined> {
  if (!(yield* holds(sweep))) return undefined;
  const stretches: Swept[] = [];
  for (let after = from; after !== LAST_SKU && stretches.length < STRETCHES_AT_ONCE; ) {
    const swept: Swept = yield* sweepStretch(sweep, after);
    stretches.push(swept);
    after = swept.end;
  }
  return stretches;
}

function* sweepStretch(sweep: Sweep, after: string): Work<Swept> {
  const { key, active, staged } = sweep;
  const [ahead] = yield* selectSkuAhead({ after, rows: STRETCH_ROWS });
  const stretch = { after, end: ahead?.sku ?? LAST_SKU, active, version: key.version };
  const [found] = yield* selectStretch(stretch);
  if (!found) throw new Error("An aggregate gave no row");
  const fresh = new Set<string>(JSON.parse(found.fresh));
  const serving: string[] = JSON.parse(found.serving);

  if (found.rows > fresh.size + serving.length) yield* deleteLeftovers(stretch);
  // An import that was abandoned in its sweep has marked rows that this one may keep.
  if (found.marked > 0) yield* unmark(stretch);
  const withdrawn = sweep.restaged ? [...fresh].filter((sku) => !staged.has(sku)) : [];
  if (withdrawn.length > 0) yield* deleteVersion({ ...key, skus: JSON.stringify(withdrawn) });
  for (const sku of withdrawn) fresh.delete(sku);

  const retired = serving.filter((sku) => fresh.has(sku) || !staged.has(sku));
  const kept = serving.length - retired.length;
  if (retired.length > 0) {
    yield* kept === 0 ? markAll(stretch) : markSome({ ...stretch, skus: JSON.stringify(retired) });
  }
  const changed = retired.filter((sku) => fresh.has(sku)).length;
  return { after, end: stretch.end, kept, changed, retired: retired.length };
}
