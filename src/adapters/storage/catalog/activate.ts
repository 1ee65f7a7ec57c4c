import { eq, gt, sql } from "drizzle-orm";
import type { Activation, ImportSummary } from "../../../core/catalog/catalog-store.js";
import { sum } from "../../../protocol/money.js";
import { ok, type Result, refuse } from "../../../protocol/problems.js";
import { type Database, param, query } from "../database.js";
import { clearBatches, type ImportKey, overtaken, readState, repeated } from "./state.js";
import { holds, sweepTable, tidy } from "./sweep.js";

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
