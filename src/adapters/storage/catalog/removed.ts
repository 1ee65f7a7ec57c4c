// The products that have left the catalog, with which the guard compares those that come back, later
// or under another SKU.

import { and, eq, gt, isNull, sql } from "drizzle-orm";
import type { Product } from "../../../core/catalog/catalog.js";
import type { CatalogGuard } from "../../../core/changes/catalog-guard.js";
import { formerSelves } from "../../../core/changes/former-selves.js";
import { DAY, type Instant } from "../../../lib/time.js";
import { type Database, param, params, query, type Work } from "../database.js";
import { readSetting, writeSetting } from "../settings.js";
import { heldColumns, limitsOnly, MAX_INSERT_LENGTH, productOf } from "./rows.js";
import { productsInStock } from "./stock.js";

const SETTING = "removed_products";
const REMEMBERED_MS = 30 * DAY;
const MAX_REMEMBERED = 1000;
const PAGE = 1000;

/** A stored format. The list has the latest first. */
interface Removal {
  readonly at: Instant;
  readonly product: Product;
}

/** The latest first. */
export function* removedProducts(now: Instant): Work<Product[]> {
  const removals = (yield* readSetting<Removal[]>(SETTING)) ?? [];
  return removals.filter(({ at }) => now - at < REMEMBERED_MS).map(({ product }) => product);
}

/** Runs just before an import takes effect, while the products that it removes are still served. */
export function* rememberRemoved(
  skus: readonly string[],
  { currency, now }: { currency: string; now: Instant },
  isForgotten: (sku: string) => boolean,
): Work<void> {
  const earlier = (yield* readSetting<Removal[]>(SETTING)) ?? [];
  const kept = earlier.filter(({ product }) => !isForgotten(product.sku));
  if (skus.length === 0 && kept.length === earlier.length) return;

  const products = yield* productsInStock(skus.slice(0, MAX_REMEMBERED), currency);
  const added = products.map((product) => ({ at: now, product: traceOf(product) }));
  const removals: Removal[] = [];
  let length = 0;
  for (const removal of [...added, ...kept].slice(0, MAX_REMEMBERED)) {
    length += JSON.stringify(removal).length;
    if (length > MAX_INSERT_LENGTH) break;
    removals.push(removal);
  }
  yield* writeSetting(SETTING, removals);
}

/** Enough to know the product again, and to compare with. */
function traceOf(product: Product): Product {
  const { title, gtin, platformId } = product;
  return { ...limitsOnly(product), title, gtin, platformId };
}

/**
 * Compares each of an import's new products with its former self, if the import removes that.
 * `lock` says whether the import is still pending, and so does the result.
 */
export async function holdRenamed(
  database: Database,
  staged: { version: number; active: number; currency: string },
  {
    removedSkus,
    guard,
    lock,
  }: { removedSkus: readonly string[]; guard: CatalogGuard; lock(): Work<boolean> },
): Promise<boolean> {
  const screen = guard.screen();
  const removed: Product[] = [];
  for (let start = 0; start < removedSkus.length; start += PAGE) {
    const skus = removedSkus.slice(start, start + PAGE);
    const products = await database.read(() => productsInStock(skus, staged.currency));
    removed.push(...products.map(traceOf));
  }
  const formerSelf = formerSelves(removed);

  for (let after: string | undefined = ""; after !== undefined && removed.length > 0; ) {
    const from: string = after;
    const rows: { sku: string }[] | undefined = await database.write(function* () {
      if (!(yield* lock())) return undefined;
      const added = yield* selectAdded({ ...staged, after: from });
      for (const row of added) {
        const product = productOf(row);
        const before = formerSelf(product);
        const hold = before && screen(before, product);
        if (hold) yield* holdRow({ ...staged, ...heldColumns(product, hold), sku: row.sku });
      }
      return added;
    });
    if (!rows) return false;
    after = rows[PAGE - 1]?.sku;
  }
  return true;
}

/** The import's rows that replace none, and are not held already. */
const selectAdded = query(({ db, t: { products } }) =>
  db
    .select({ sku: products.sku, body: products.body, kept: products.kept })
    .from(products)
    .where(
      and(
        gt(products.sku, param("after")),
        eq(products.since, param("version")),
        isNull(products.held),
        sql`not exists (select 1 from ${products} as older
          where older.sku = ${products}.sku and older.since <= ${param("active")})`,
      ),
    )
    .orderBy(products.sku)
    .limit(PAGE),
);

const holdRow = query(({ db, t: { products } }) =>
  db
    .update(products)
    .set(params("held", "kept"))
    .where(and(eq(products.sku, param("sku")), eq(products.since, param("version")))),
);
