import { and, gt, lte, ne } from "drizzle-orm";
import { type Database, inJson, param, query, type Work } from "../database.js";
import { isServed, selectSkuAhead } from "./rows.js";
import { deleteVersion } from "./stage.js";
import { claim, type ImportKey } from "./state.js";

const STRETCH_ROWS = 2000;

interface Row {
  readonly sku: string;
  readonly since: number;
  readonly until: number | null;
}

export interface Sweep {
  readonly key: ImportKey;
  readonly active: number;
  readonly revision: number;
  readonly staged: ReadonlySet<string>;
  /** True if a batch was sent again, perhaps without some of the products that it first had. */
  readonly restaged: boolean;
}

/** What one stretch of the table held. `retired` stop being served when the import takes effect. */
export interface Swept {
  readonly last: string | undefined;
  readonly kept: number;
  readonly changed: number;
  readonly retired: readonly string[];
}

const selectAnyOlder = query(({ db, t: { products } }) =>
  db
    .select({ sku: products.sku })
    .from(products)
    .where(ne(products.since, param("version")))
    .limit(1),
);

const selectRows = (bounded: boolean) =>
  query(({ db, t: { products } }) =>
    db
      .select({ sku: products.sku, since: products.since, until: products.until })
      .from(products)
      .where(
        and(
          gt(products.sku, param("after")),
          bounded ? lte(products.sku, param("end")) : undefined,
        ),
      ),
  );
const selectStretch = selectRows(true);
const selectLastStretch = selectRows(false);

const setUntil = query((builder) => {
  const { products } = builder.t;
  return builder.db
    .update(products)
    .set({ until: param("until") })
    .where(and(inJson(builder, products.sku, "skus"), lte(products.since, param("active"))));
});

/**
 * Marks the rows that the import replaces or removes, and deletes what abandoned imports left, in
 * short writes that change nothing that is served. Undefined if the import was overtaken.
 */
export async function sweepTable(database: Database, sweep: Sweep): Promise<Swept[] | undefined> {
  const older = await database.read(() => selectAnyOlder(sweep.key));
  if (older.length === 0 && !sweep.restaged) return [];
  const stretches: Swept[] = [];
  for (let after: string | undefined = ""; after !== undefined; ) {
    const from: string = after;
    const swept = await database.write(() => sweepStretch(sweep, from));
    if (!swept) return undefined;
    stretches.push(swept);
    after = swept.last;
  }
  return stretches;
}

/** False if another import has begun, or another batch has arrived. */
export function* holds({ key, revision }: Sweep): Work<boolean> {
  return (yield* claim(key, 0))?.revision === revision;
}

function* sweepStretch(sweep: Sweep, after: string): Work<Swept | undefined> {
  if (!(yield* holds(sweep))) return undefined;
  const { key, active, staged } = sweep;
  const [end] = yield* selectSkuAhead({ after, rows: STRETCH_ROWS });
  const rows = yield* end ? selectStretch({ after, end: end.sku }) : selectLastStretch({ after });

  const fresh = new Set<string>();
  const serving: Row[] = [];
  const leftovers = new Map<number, string[]>();
  for (const row of rows) {
    const { sku, since } = row;
    if (since === key.version && staged.has(sku)) fresh.add(sku);
    else if (isServed(row, active)) serving.push(row);
    else leftovers.get(since)?.push(sku) ?? leftovers.set(since, [sku]);
  }
  for (const [since, skus] of leftovers) {
    yield* deleteVersion({ since, skus: JSON.stringify(skus) });
  }

  const retires = ({ sku }: Row): boolean => fresh.has(sku) || !staged.has(sku);
  const retired = serving.filter(retires).map(({ sku }) => sku);
  // An import that was abandoned in its sweep has marked rows that this one keeps.
  const reprieved = serving.filter((row) => row.until !== null && !retires(row));
  if (retired.length > 0) {
    yield* setUntil({ active, until: key.version, skus: JSON.stringify(retired) });
  }
  if (reprieved.length > 0) {
    yield* setUntil({ active, until: null, skus: JSON.stringify(reprieved.map(({ sku }) => sku)) });
  }
  return {
    last: end?.sku,
    kept: serving.length - retired.length,
    changed: retired.filter((sku) => fresh.has(sku)).length,
    retired,
  };
}
