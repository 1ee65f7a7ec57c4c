// An import replaces the whole catalog at once, without a long transaction. Each import is a numbered
// version, and a product's row is served from version `since` until version `until`:
//
// 1. Begin takes the next number.
// 2. Each batch adds rows for the products that are new or changed (staging.ts). They are not served yet.
// 3. Activation sets `until` on the rows that are replaced or removed, a range of SKUs at a time,
//    and then makes the new version the active one in a single write.
//
// Every step can be repeated after a crash. A product whose change is held gets a row like any other,
// which serves its old limits: see held.ts. A family that is updated meanwhile is left alone: see update.ts.

import { and, eq, gt, lt, lte, ne, not, type SQL, sql } from "drizzle-orm";
import type {
  Activation,
  CatalogStore,
  ImportSummary,
} from "../../../core/catalog/catalog-store.js";
import { type CatalogGuard, removesMuch } from "../../../core/changes/catalog-guard.js";
import { announceRefusal, outlineOf } from "../../../core/changes/changes.js";
import { sum } from "../../../protocol/money.js";
import { ok, type Result, refuse } from "../../../protocol/problems.js";
import { dropHold, storeHold } from "../changes.js";
import { type Database, inJson, param, query, type Work } from "../database.js";
import { scheduleJob } from "../jobs.js";
import { copyRemoved, heldNow, isHeldForRemoval, readHeld } from "./held.js";
import { holdRenamed, rememberRemoved } from "./removed.js";
import { inSkuRange, jsonList, LAST_SKU } from "./rows.js";
import { markIndexBehind } from "./search-index.js";
import { forgetFamilyUpdates, startBaselinesAgain, updatedMeanwhile } from "./since-import.js";
import {
  checkBatch,
  deleteStaged,
  duplicateSku,
  type ImportKey,
  isActive,
  isStaged,
  lockPending,
  stageBatch,
  superseded,
} from "./staging.js";
import { recountStock } from "./stock.js";

/** A range's SKUs must fit in the 2 MB that a Durable Object binds in one value. */
const RANGE_ROWS = 2000;
/** Ranges in one transaction. This many take about as long as staging one batch. */
const RANGES_PER_WRITE = 5;
const BATCHES_PER_READ = 10;
/** An import whose batches have all arrived. */
interface StagedImport extends ImportKey {
  /** The version that it replaces. */
  readonly active: number;
  /** How many batches were received, repeats included. */
  readonly revision: number;
  readonly skus: ReadonlySet<string>;
  /** True if a batch was sent again, perhaps without some of the products that it first had. */
  readonly hasResentBatch: boolean;
}

/** What an import does to the served rows in one range of SKUs. */
interface RangeDiff {
  readonly after: string;
  readonly end: string;
  readonly kept: number;
  readonly added: number;
  readonly changed: number;
  /** Of those, the ones whose change is held. */
  readonly held: number;
  /** The changed rows and the removed ones. */
  readonly retired: number;
  readonly removedSkus: readonly string[];
}

export function catalogImports(
  database: Database,
  currency: string,
  guard?: CatalogGuard,
): Pick<CatalogStore, "begin" | "stage" | "activate" | "recordFailure" | "status"> {
  function keyOf(importId: string): ImportKey {
    return { version: /^[1-9]\d{0,14}$/.test(importId) ? Number(importId) : -1, currency };
  }

  return {
    begin: (source) =>
      database.write(function* () {
        yield* createState();
        const [next] = yield* startNextVersion({ source: JSON.stringify(source), currency });
        if (!next) throw new Error("The catalog's state row is missing");
        yield* deleteBatches();
        yield* forgetFamilyUpdates();
        return String(next.version);
      }),
    async stage(importId, batch, products) {
      return (
        checkBatch(products) ??
        database.write(() => stageBatch(keyOf(importId), batch, products, guard))
      );
    },
    activate: (importId, activation) => activate(database, keyOf(importId), activation, guard),
    recordFailure: (failure) =>
      database.write(function* () {
        yield* createState();
        const [state] = yield* selectState();
        yield* setFailure({ failure: JSON.stringify(failure) });
        // A sync that keeps failing in the same way is announced once.
        if (!guard || JSON.parse(state?.failure ?? "{}").cause === failure.cause) return;
        for (const job of announceRefusal(guard, "catalog", failure)) yield* scheduleJob(job);
      }),
    async status() {
      const [state] = await database.read(selectState);
      return {
        ...(state?.summary && state.currency === currency && { last: JSON.parse(state.summary) }),
        ...(state?.failure && { failed: JSON.parse(state.failure) }),
      };
    },
  };
}

async function activate(
  database: Database,
  key: ImportKey,
  activation: Activation,
  guard: CatalogGuard | undefined,
): Promise<Result<ImportSummary>> {
  /** The import is no longer pending: an earlier request activated it, or a newer import began. */
  async function earlierResult(): Promise<Result<ImportSummary>> {
    const [state] = await database.read(selectState);
    const summary = state?.active === key.version && state.summary;
    return summary ? ok(JSON.parse(summary)) : superseded();
  }

  const [state] = await database.read(selectState);
  if (state?.pending !== key.version || state.active === key.version) return earlierResult();
  const received = await readBatches(database, activation.products);
  if (!received.ok) return received;

  const { active, revision } = state;
  const { skus, batches } = received.value;
  const staged = { ...key, active, revision, skus, hasResentBatch: revision !== batches };
  const ranges = await retireOldRows(database, staged);
  if (!ranges) return earlierResult();

  const kept = sum(ranges, (range) => range.kept);
  const changed = sum(ranges, (range) => range.changed);
  const removedSkus = ranges.flatMap((range) => range.removedSkus);
  const removed = removedSkus.length;
  const isComparable = state.currency === key.currency;
  const added = ranges.length > 0 ? sum(ranges, (range) => range.added) : skus.size;
  // What updates have removed since the last import counts too, unless this one may bring it back.
  const gone = removed + Math.max(0, state.removedByUpdates - added);
  const holdsRemoval =
    guard && isComparable && removed > 0 && removesMuch(gone, kept + changed + gone);
  if (holdsRemoval && !(await keepRemovedRows(database, staged, ranges))) return earlierResult();
  if (guard && isComparable && added > 0) {
    const lock = (): Work<boolean> => lockIfUnchanged(staged);
    const renames = { removedSkus, guard, lock };
    if (!(await holdRenamed(database, staged, renames))) return earlierResult();
  }

  const source: string = JSON.parse(state.pendingSource);
  const held = guard && (await readHeld(database, guard, { ...key, source }));
  const summary: ImportSummary = {
    at: activation.now,
    source,
    products: kept + changed + added,
    added,
    changed: changed - sum(ranges, (range) => range.held),
    removed: holdsRemoval ? 0 : removed,
    ...(key.currency && { currency: key.currency }),
    ...(activation.limits?.length && { limits: activation.limits }),
    ...(activation.notes?.length && { notes: activation.notes }),
  };
  const activated = await database.write(function* () {
    if (!(yield* lockIfUnchanged(staged))) return undefined;
    const [latest] = yield* selectState();
    const isOutdated = guard && latest?.updates !== state.updates;
    const hold = isOutdated ? yield* heldNow(guard, { ...key, source }) : held;
    const change = hold ? yield* storeHold(hold) : yield* dropHold("catalog");
    const final = change ? { ...summary, held: outlineOf(change) } : summary;
    const staleAt = activation.staleAt ?? null;
    yield* rememberRemoved(
      holdsRemoval ? [] : removedSkus,
      { currency: key.currency, now: activation.now },
      (sku) => !isComparable || skus.has(sku),
    );
    yield* activatePending({ ...key, staleAt, summary: JSON.stringify(final) });
    yield* startBaselinesAgain({ keepsRemovals: Boolean(holdsRemoval) });
    if (added + changed + removed > 0) yield* markIndexBehind();
    yield* recountStock(activation, key.currency);
    yield* deleteBatches();
    return final;
  });
  if (!activated) return earlierResult();
  if (activated.held) guard?.log("warn", "change_held", { ...activated.held });

  // The import is in force already. If this fails, the next import deletes the rows.
  await deleteRetiredRows(database, key, ranges).catch(() => undefined);
  return ok(activated);
}

/** Collects the staged SKUs. Refuses a duplicate, or a total other than the one expected. */
async function readBatches(
  database: Database,
  expected?: number,
): Promise<Result<{ skus: Set<string>; batches: number }>> {
  const skus = new Set<string>();
  let batches = 0;
  for (let after = -1; ; ) {
    // Run as a write, because waiting for a commit lets other requests run in between.
    const rows = await database.write(() => selectBatches({ after }));
    for (const row of rows) {
      for (const sku of JSON.parse(row.skus) as string[]) {
        if (skus.size === skus.add(sku).size) return duplicateSku(sku);
      }
      after = row.batch;
      batches++;
    }
    if (rows.length < BATCHES_PER_READ) break;
  }
  if (expected === undefined || expected === skus.size) return ok({ skus, batches });
  return refuse(
    "invalid_message",
    `${skus.size} products are staged, not ${expected}. Send the missing batches.`,
  );
}

/**
 * Goes through the table in short writes, none of which changes what is served. Returns undefined if
 * another import began, or another batch arrived, on the way.
 */
async function retireOldRows(
  database: Database,
  staged: StagedImport,
): Promise<RangeDiff[] | undefined> {
  const older = await database.read(() => selectAnyOlder(staged));
  if (older.length === 0 && !staged.hasResentBatch) return [];
  const ranges: RangeDiff[] = [];
  while (ranges.at(-1)?.end !== LAST_SKU) {
    const next = await database.write(() => retireRanges(staged, ranges.at(-1)?.end ?? ""));
    if (!next) return undefined;
    ranges.push(...next);
  }
  return ranges;
}

function* retireRanges(staged: StagedImport, from: string): Work<RangeDiff[] | undefined> {
  if (!(yield* lockIfUnchanged(staged))) return undefined;
  const isUpdated = yield* updatedMeanwhile();
  const ranges: RangeDiff[] = [];
  for (let after = from; after !== LAST_SKU && ranges.length < RANGES_PER_WRITE; ) {
    const range: RangeDiff = yield* retireRange(staged, after, isUpdated);
    ranges.push(range);
    after = range.end;
  }
  return ranges;
}

function* retireRange(
  staged: StagedImport,
  after: string,
  isUpdated: (product: { sku: string }) => boolean,
): Work<RangeDiff> {
  const { version, active, skus } = staged;
  const end = (yield* selectRangeEnd({ after, rows: RANGE_ROWS }))[0]?.sku ?? LAST_SKU;
  const range = { after, end, active, version };
  const [found] = yield* selectRange(range);
  if (!found) throw new Error("An aggregate gave no row");
  const fresh = new Set<string>(JSON.parse(found.fresh));
  const served: string[] = JSON.parse(found.served);

  // An abandoned import may have left rows of its own, and retired rows that this one keeps.
  if (found.rows > fresh.size + served.length) yield* deleteLeftovers(range);
  if (found.retired > 0) yield* undoRetirement(range);

  const withdrawn = staged.hasResentBatch ? [...fresh].filter((sku) => !skus.has(sku)) : [];
  if (withdrawn.length > 0) yield* deleteStaged({ version, skus: JSON.stringify(withdrawn) });
  for (const sku of withdrawn) fresh.delete(sku);

  const retired = served.filter((sku) => fresh.has(sku) || !(skus.has(sku) || isUpdated({ sku })));
  const kept = served.length - retired.length;
  if (retired.length > 0) {
    yield* kept === 0 ? retireAll(range) : retireSome({ ...range, skus: JSON.stringify(retired) });
  }
  const removedSkus = retired.filter((sku) => !fresh.has(sku));
  const changed = retired.length - removedSkus.length;
  const added = fresh.size - changed;
  const heldSkus: string[] = JSON.parse(found.held);
  const replaced = new Set(heldSkus.length > 0 ? retired : []);
  const held = heldSkus.filter((sku) => fresh.has(sku) && replaced.has(sku)).length;
  return { after, end, kept, added, changed, held, retired: retired.length, removedSkus };
}

/** Carries the products that the import lacks over into it. False if it is no longer pending. */
async function keepRemovedRows(
  database: Database,
  staged: StagedImport,
  ranges: readonly RangeDiff[],
): Promise<boolean> {
  for (const range of ranges.filter(({ retired, changed }) => retired > changed)) {
    const isPending = await database.write(function* () {
      if (!(yield* lockIfUnchanged(staged))) return false;
      yield* copyRemoved({ ...range, version: staged.version });
      return true;
    });
    if (!isPending) return false;
  }
  return true;
}

async function deleteRetiredRows(
  database: Database,
  key: ImportKey,
  ranges: RangeDiff[],
): Promise<void> {
  const left = ranges.filter(({ retired }) => retired > 0);
  while (left.length > 0) {
    const next = left.splice(0, RANGES_PER_WRITE);
    await database.write(function* () {
      for (const range of next) yield* deleteRetired({ ...key, ...range });
    });
  }
}

/** False if another import has begun, or another batch has arrived. */
function* lockIfUnchanged(staged: StagedImport): Work<boolean> {
  const [state] = yield* lockPending({ ...staged, newBatches: 0 });
  return state?.revision === staged.revision;
}

// Statements on the catalog's state and the staged batches

const selectState = query(({ db, t }) => db.select().from(t.catalogState));

const createState = query(({ db, t }) =>
  db
    .insert(t.catalogState)
    .values({ id: 1, active: 0, pending: 0, pendingSource: "", pendingCurrency: "", revision: 0 })
    .onConflictDoNothing(),
);

const startNextVersion = query(({ db, t: { catalogState: state } }) =>
  db
    .update(state)
    .set({
      pending: sql`${state.pending} + 1`,
      pendingSource: param("source"),
      pendingCurrency: param("currency"),
      revision: 0,
    })
    .returning({ version: state.pending }),
);

const activatePending = query(({ db, t: { catalogState: state } }) =>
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

const setFailure = query(({ db, t }) =>
  db.update(t.catalogState).set({ failure: param("failure") }),
);

const selectBatches = query(({ db, t }) =>
  db
    .select()
    .from(t.catalogBatches)
    .where(gt(t.catalogBatches.batch, param("after")))
    .orderBy(t.catalogBatches.batch)
    .limit(BATCHES_PER_READ),
);

const deleteBatches = query(({ db, t }) => db.delete(t.catalogBatches));

// Statements on products

const selectAnyOlder = query(({ db, t: { products } }) =>
  db
    .select({ sku: products.sku })
    .from(products)
    .where(ne(products.since, param("version")))
    .limit(1),
);

/** Where a range of `rows` rows after the SKU `after` ends. No row means that the table ends first. */
const selectRangeEnd = query(({ db, t: { products } }) =>
  db
    .select({ sku: products.sku })
    .from(products)
    .where(gt(products.sku, param("after")))
    .orderBy(products.sku)
    .limit(1)
    .offset(sql.placeholder("rows")),
);

/** One row of JSON lists, which is several times quicker than a row for each product. */
const selectRange = query(({ db, t, dialect }) => {
  const skusWhere = (condition: SQL): SQL<string> => jsonList(dialect, t.products.sku, condition);
  return db
    .select({
      // A copy that an earlier try at activation made is not one of the import's products.
      fresh: skusWhere(sql`${isStaged(t)} and not ${isHeldForRemoval(t)}`),
      held: skusWhere(sql`${isStaged(t)} and ${t.products.held} is not null`),
      served: skusWhere(isActive(t)),
      rows: sql`count(*)`.mapWith(Number),
      retired: sql`count(${t.products.until})`.mapWith(Number),
    })
    .from(t.products)
    .where(inSkuRange(t));
});

const deleteLeftovers = query(({ db, t }) =>
  db.delete(t.products).where(and(inSkuRange(t), not(isStaged(t)), not(isActive(t)))),
);

const undoRetirement = query(({ db, t }) =>
  db
    .update(t.products)
    .set({ until: null })
    .where(and(inSkuRange(t), gt(t.products.until, param("active")))),
);

const retireAll = query(({ db, t }) =>
  db
    .update(t.products)
    .set({ until: param("version") })
    .where(and(inSkuRange(t), lte(t.products.since, param("active")))),
);

const retireSome = query(({ db, t: { products }, dialect }) =>
  db
    .update(products)
    .set({ until: param("version") })
    .where(and(inJson(dialect, products.sku, "skus"), lte(products.since, param("active")))),
);

const deleteRetired = query(({ db, t }) => {
  const { since, until } = t.products;
  // The index holds `since`, so testing it too saves reading each new row.
  return db
    .delete(t.products)
    .where(and(inSkuRange(t), lt(since, param("version")), lte(until, param("version"))));
});
