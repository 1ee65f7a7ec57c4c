import { and, eq, gt, gte, lte, sql } from "drizzle-orm";
import type { Activation, ImportSummary } from "../../catalog/catalog-store.js";
import { sum } from "../../protocol/money.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { type Database, inJson, param, query, type Work } from "../database.js";
import { deleteVersion } from "./stage.js";
import { claim, clearBatches, type ImportKey, overtaken, readState, repeated } from "./state.js";

const SWEEP_ROWS = 1500;
const BATCHES_AT_ONCE = 10;

interface Row {
  readonly sku: string;
  readonly since: number;
  readonly until: number | null;
}

interface Sweep {
  readonly key: ImportKey;
  readonly active: number;
  readonly revision: number;
  readonly staged: ReadonlySet<string>;
}

/** What one stretch of the table held. `retired` stop being served when the import takes effect. */
interface Swept {
  readonly last: string | undefined;
  readonly kept: number;
  readonly changed: number;
  readonly retired: readonly string[];
}

const selectBatches = query(({ db, t }) =>
  db
    .select()
    .from(t.catalogBatches)
    .where(gt(t.catalogBatches.batch, param("after")))
    .orderBy(t.catalogBatches.batch)
    .limit(BATCHES_AT_ONCE),
);

const selectStretchEnd = query(({ db, t: { products } }) =>
  db
    .select({ sku: products.sku })
    .from(products)
    .where(gt(products.sku, param("after")))
    .orderBy(products.sku)
    .limit(1)
    .offset(SWEEP_ROWS),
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

const deleteRetired = query((builder) => {
  const { products } = builder.t;
  return builder.db
    .delete(products)
    .where(and(inJson(builder, products.sku, "skus"), gte(param("version"), products.until)));
});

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

/**
 * Walks the table in short writes that change nothing that is served, then switches with one more.
 * It can be repeated after a crash at any point.
 */
export async function activateImport(
  database: Database,
  key: ImportKey,
  activation: Activation,
): Promise<Result<ImportSummary>> {
  const state = await database.read(readState);
  if (state?.active === key.version && state.summary) return ok(JSON.parse(state.summary));
  if (state?.pending !== key.version) return overtaken();
  const staged = await stagedSkus(database, activation.products);
  if (!staged.ok) return staged;

  const sweep = { key, active: state.active, revision: state.revision, staged: staged.value };
  const stretches: Swept[] = [];
  for (let after: string | undefined = ""; after !== undefined; ) {
    const from: string = after;
    const swept = await database.write(() => sweepStretch(sweep, from));
    if (!swept) return overtaken();
    stretches.push(swept);
    after = swept.last;
  }

  const changed = sum(stretches, (swept) => swept.changed);
  const summary: ImportSummary = {
    at: activation.now,
    source: JSON.parse(state.pendingSource),
    products: sweep.staged.size,
    added: sweep.staged.size - changed - sum(stretches, (swept) => swept.kept),
    changed,
    removed: sum(stretches, (swept) => swept.retired.length) - changed,
    ...(key.currency && { currency: key.currency }),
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
  if (!switched) return overtaken();

  for (const { retired } of stretches.filter((swept) => swept.retired.length > 0)) {
    // The import has taken effect. If tidying fails, the next one's sweep finishes it.
    await database
      .write(() => deleteRetired({ ...key, skus: JSON.stringify(retired) }))
      .catch(() => undefined);
  }
  return ok(summary);
}

async function stagedSkus(database: Database, expected?: number): Promise<Result<Set<string>>> {
  const staged = new Set<string>();
  for (let after = -1; ; ) {
    // A write, because it gives other requests their turn.
    const batches = await database.write(() => selectBatches({ after }));
    for (const { batch, skus } of batches) {
      for (const sku of JSON.parse(skus) as string[]) {
        if (staged.has(sku)) return repeated(sku);
        staged.add(sku);
      }
      after = batch;
    }
    if (batches.length < BATCHES_AT_ONCE) break;
  }
  if (expected === undefined || expected === staged.size) return ok(staged);
  return refuse(
    "invalid_message",
    `${staged.size} products are staged, not ${expected}. Send the missing batches.`,
  );
}

function* holds({ key, revision }: Sweep): Work<boolean> {
  return (yield* claim(key, 0))?.revision === revision;
}

function* sweepStretch(sweep: Sweep, after: string): Work<Swept | undefined> {
  if (!(yield* holds(sweep))) return undefined;
  const { key, active, staged } = sweep;
  const [end] = yield* selectStretchEnd({ after });
  const rows = yield* end ? selectStretch({ after, end: end.sku }) : selectLastStretch({ after });

  const fresh = new Set<string>();
  const serving: Row[] = [];
  const leftovers = new Map<number, string[]>();
  for (const row of rows) {
    const { sku, since, until } = row;
    if (since === key.version && staged.has(sku)) fresh.add(sku);
    else if (since <= active && (until === null || until > active)) serving.push(row);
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
