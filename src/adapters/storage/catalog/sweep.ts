import { and, gt, lt, lte, ne, not, type SQL, sql } from "drizzle-orm";
import { type Builder, type Database, inJson, param, query, type Work } from "../database.js";
import { inStretch, LAST_SKU, type Stretch, selectSkuAhead, servedAt } from "./rows.js";
import { deleteVersion } from "./stage.js";
import { claim, type ImportKey } from "./state.js";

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
