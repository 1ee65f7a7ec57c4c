// The products whose change is held. Each has an ordinary row, whose body is the product that waits.
// Its `held` column says why, and `kept` has the old fields that are served meanwhile, so both belong
// to the import that brought them and go when the next one replaces the row.

import { and, gt, inArray, isNotNull, type SQL, sql } from "drizzle-orm";
import type { CatalogGuard } from "../../../core/changes/catalog-guard.js";
import { type Danger, DangerCount, type Hold, holdOf } from "../../../core/changes/changes.js";
import { hashOf } from "../../../lib/crypto.js";
import type { HeldProducts } from "../changes.js";
import { type Database, inJson, param, type QueryContext, query, type Work } from "../database.js";
import type { Tables } from "../tables.js";
import { inSkuRange, inVersion, jsonList, productOf } from "./rows.js";
import { markIndexBehind } from "./search-index.js";
import { forgetConfirmed } from "./since-import.js";

/** Rows in one statement, which PostgreSQL must finish within its timeout. */
const PAGE = 2000;
export const REMOVAL = JSON.stringify([{ cause: "removal" }] satisfies Danger[]);
/** What follows a kept price while the new one is in doubt. */
const PRICE_HELD = ',"isPriceHeld":true';

interface HeldIn {
  readonly version: number;
  readonly source: string;
  readonly currency: string;
}

/** The change that a version's held rows make up. */
export async function readHeld(
  database: Database,
  guard: CatalogGuard,
  key: HeldIn,
): Promise<Hold | undefined> {
  const tally = new HeldTally(key);
  // Run as a write, because waiting for a commit lets other requests run in between.
  while (tally.add(await database.write(() => selectHeld(tally.nextPage))));
  return database.read(() => tally.result(guard));
}

/** The same, within a write. */
export function* heldNow(guard: CatalogGuard, key: HeldIn): Work<Hold | undefined> {
  const tally = new HeldTally(key);
  while (tally.add(yield* selectHeld(tally.nextPage)));
  return yield* tally.result(guard);
}

class HeldTally {
  private readonly count = new DangerCount();
  private fingerprint = "";
  private after = "";

  constructor(private readonly key: HeldIn) {}

  get nextPage(): object {
    return { version: this.key.version, after: this.after };
  }

  /** True if there may be more. */
  add([page]: readonly { skus: string; dangers: string | null }[]): boolean {
    if (!page?.dangers) return false;
    const skus: string[] = JSON.parse(page.skus);
    const dangers: Danger[][] = JSON.parse(`[${page.dangers}]`);
    for (const [at, sku] of skus.entries())
      this.count.addProduct({ sku, title: "" }, dangers[at] ?? []);
    this.after = skus.at(-1) ?? "";
    this.fingerprint = hashOf(this.fingerprint + page.skus + page.dangers);
    return skus.length === PAGE;
  }

  /** Only the few examples need a title, so only their bodies are read. */
  *result(guard: CatalogGuard): Work<Hold | undefined> {
    const { count, fingerprint } = this;
    const { version, source, currency } = this.key;
    if (count.isEmpty) return undefined;
    const skus = JSON.stringify(count.examples.map(({ sku }) => sku));
    const rows = yield* selectBodies({ version, skus });
    const titles = new Map(rows.map(productOf).map(({ sku, title }) => [sku, title]));
    const examples = count.examples.map((one) => ({ ...one, title: titles.get(one.sku) ?? "" }));
    const origin = { subject: "catalog", source, currency, fingerprint } as const;
    return holdOf(guard, { ...count, examples }, origin);
  }
}

export const heldProducts: HeldProducts = {
  *lock() {
    yield* lockState();
  },
  *settle(decision) {
    // An unfinished import has compared its products with the rows that are about to change.
    const [state] = yield* abandonImport();
    if (!state) return;
    if (decision === "confirmed") yield* forgetConfirmed();
    for (const step of decision === "confirmed" ? [deleteRemoved, applyChanges] : [keepServed])
      yield* untilDone(() => step({ version: state.active }));
    if (decision === "confirmed") yield* markIndexBehind();
  },
};

function* untilDone(step: () => Work<unknown[]>): Work<void> {
  while ((yield* step()).length === PAGE);
}

export function isHeldForRemoval({ products }: Tables): SQL {
  return sql`(${products.held} is not null and ${products.held} = ${REMOVAL})`;
}

/** Gives the import a held copy of each row in a range that it retires and does not replace. */
export const copyRemoved = query(({ db, t }) => {
  const { products } = t;
  const version = sql`cast(${param("version")} as bigint)`;
  return db
    .insert(products)
    .select(
      sql`select sku, ${version}, cast(null as bigint), gtin, mpn, family, words, body,
        cast(${REMOVAL} as text), kept
        from ${products} where ${inSkuRange(t)} and ${products.until} = ${version}`,
    )
    .onConflictDoNothing();
});

const isHeld = (t: Tables): SQL | undefined =>
  and(isNotNull(t.products.held), inVersion(t, param("version")));

/** A page as one row of lists, which is several times quicker than a row for each product. */
const selectHeld = query(({ db, t, dialect }) => {
  const { sku, held } = t.products;
  const page = db
    .select({ sku, held })
    .from(t.products)
    .where(and(gt(sku, param("after")), isHeld(t)))
    .orderBy(sku)
    .limit(PAGE)
    .as("page");
  const dangers = sql<string | null>`string_agg(${page.held}, ',')`;
  return db.select({ skus: jsonList(dialect, page.sku), dangers }).from(page);
});

const selectBodies = query(({ db, t, dialect }) =>
  db
    .select({ body: t.products.body, kept: t.products.kept })
    .from(t.products)
    .where(and(inJson(dialect, t.products.sku, "skus"), isHeld(t))),
);

const lockState = query(({ db, t: { catalogState: state } }) =>
  db.update(state).set({ revision: sql`${state.revision}` }),
);

const abandonImport = query(({ db, t: { catalogState: state } }) =>
  db
    .update(state)
    .set({
      pending: sql`${state.pending} + case when ${state.pending} > ${state.active} then 1 else 0 end`,
    })
    .returning({ active: state.active }),
);

/** The next page of the held rows that meet a condition. */
function nextHeld({ db, t }: QueryContext, condition?: SQL): SQL | undefined {
  const { sku } = t.products;
  const page = db
    .select({ sku })
    .from(t.products)
    .where(and(isHeld(t), condition))
    .limit(PAGE);
  return and(inArray(sku, page), isHeld(t));
}

const ONE = { one: sql`1` };

const applyChanges = query((context) => {
  const { products } = context.t;
  // The new tags may differ, so the search index must not take the text for the same.
  const words = sql`${products.words} || '+'`;
  return context.db
    .update(products)
    .set({ words, held: null, kept: null })
    .where(nextHeld(context))
    .returning(ONE);
});

const deleteRemoved = query((context) =>
  context.db
    .delete(context.t.products)
    .where(nextHeld(context, isHeldForRemoval(context.t)))
    .returning(ONE),
);

const keepServed = query((context) => {
  const { products } = context.t;
  return context.db
    .update(products)
    .set({ held: null, kept: sql`replace(${products.kept}, ${PRICE_HELD}, '')` })
    .where(nextHeld(context))
    .returning(ONE);
});
