// What orders have taken from the catalog's stock. The merchant's figure is never changed: the units
// that are held, and those sold since that figure was given, are subtracted from it on reading.

import { and, eq, gt, type SQL, sql } from "drizzle-orm";
import type { Product } from "../../../core/catalog/catalog.js";
import { type Activation, MAX_UPDATE } from "../../../core/catalog/catalog-store.js";
import type { StockChange } from "../../../core/negotiation/ledger.js";
import type { Instant } from "../../../lib/time.js";
import {
  type Dialect,
  inJson,
  lockingQuery,
  lookupQuery,
  param,
  params,
  query,
  type Work,
} from "../database.js";
import type { Tables } from "../tables.js";
import { isServed, productOf } from "./rows.js";

/** A page's SKUs must fit in the 2 MB that a Durable Object binds in one value. */
const RECOUNT_ROWS = 1000;

interface StockRow {
  readonly body: string;
  readonly kept: string | null;
  readonly held: number;
  readonly figure: number | null;
  readonly sold: number | null;
}

type SoldRow = Pick<StockRow, "body" | "kept" | "figure"> & { sku: string; soldAt: Instant };

/** The served products that have these SKUs, each with the stock that is left. */
export function* productsInStock(skus: readonly string[], currency: string): Work<Product[]> {
  return (yield* selectProducts({ skus: JSON.stringify(skus), currency })).map(withStockLeft);
}

function withStockLeft(row: StockRow): Product {
  const product = productOf(row);
  if (product.stock === undefined) return product;
  const taken = row.held + (row.figure === product.stock ? (row.sold ?? 0) : 0);
  return taken === 0 ? product : { ...product, stock: Math.max(0, product.stock - taken) };
}

/** False if a hold wants more than is left. The caller must then roll back. */
export function* changeStock(change: StockChange): Work<boolean> {
  const { kind, negotiationId, items, currency, at } = change;
  if (kind === "release") {
    yield* emptyClaims({ negotiationId });
    return true;
  }
  const claims = new Map((yield* takeClaims({ negotiationId })).map((row) => [row.sku, row.level]));
  const quantities = new Map(items.map(({ sku, quantity }) => [sku, quantity]));
  const skus = JSON.stringify([...quantities.keys()]);

  // In SKU order, so that two orders never wait for each other's locks.
  for (const { sku, stock: figure } of (yield* selectProducts({ skus, currency })).map(productOf)) {
    if (figure === undefined) continue;
    const quantity = quantities.get(sku) ?? 0;
    const { sold, counted } = yield* lockSales(sku, figure);
    const level = figure + counted;
    if (kind === "sale") {
      // A figure that has fallen by this order's units since its checkout began includes it already.
      const isCounted = level + quantity <= (claims.get(sku) ?? level);
      const sales = isCounted
        ? { sold, counted: counted + quantity }
        : { sold: sold + quantity, counted };
      yield* updateSales({ sku, figure, soldAt: at, ...sales });
      continue;
    }
    if (kind === "hold") {
      // Read again, now that no other order can take any.
      const [product] = yield* productsInStock([sku], currency);
      if ((product?.stock ?? quantity) < quantity) return false;
    }
    yield* insertClaim({ negotiationId, sku, level, held: kind === "hold" ? quantity : 0 });
  }
  return true;
}

/** Locks a product's sales until the write ends. Those made under another figure count as in this one. */
function* lockSales(sku: string, figure: number): Work<{ sold: number; counted: number }> {
  const [row] = yield* upsertSales({ sku, figure });
  if (!row) throw new Error("An upsert gave no row");
  return row.figure === figure ? row : { sold: 0, counted: row.counted + row.sold };
}

/**
 * Runs as a catalog takes effect. A new figure includes the sales so far, and so does any figure
 * that a platform gave after them. A file that repeats its old figure knows nothing of them.
 */
export function* recountStock({ now, staleAt }: Activation, currency: string): Work<void> {
  const isSynced = staleAt !== undefined;
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: SoldRow[] = yield* selectSold({ after, currency });
    yield* recount(rows, isSynced ? now : undefined);
    after = rows[RECOUNT_ROWS - 1]?.sku;
  }
}

/** The same for some products, whose figures a platform gave at `readAt` or later. */
export function* recountStockOf(skus: string, readAt: Instant, currency: string): Work<void> {
  yield* recount(yield* selectSoldAmong({ skus, currency }), readAt);
}

function* recount(rows: readonly SoldRow[], readAt = Number.NEGATIVE_INFINITY): Work<void> {
  const skus = rows
    .filter((row) => productOf(row).stock !== row.figure || row.soldAt <= readAt)
    .map(({ sku }) => sku);
  if (skus.length > 0) yield* countSales({ skus: JSON.stringify(skus) });
}

function unitsHeld({ products, stockClaims: claims }: Tables): SQL<number> {
  return sql`(select coalesce(sum(${claims.held}), 0) from ${claims}
    where ${claims.sku} = ${products.sku} and ${claims.held} > 0)`.mapWith(Number);
}

/** One statement, because it runs for every offer. */
const selectProducts = lookupQuery(({ db, t, dialect }) =>
  db
    .select({
      body: t.products.body,
      kept: t.products.kept,
      held: unitsHeld(t),
      figure: t.stockSales.figure,
      sold: t.stockSales.sold,
    })
    .from(t.products)
    .leftJoin(t.stockSales, eq(t.stockSales.sku, t.products.sku))
    .where(and(inJson(dialect, t.products.sku, "skus"), isServed(t)))
    .orderBy(t.products.sku),
);

function soldWhere(
  condition: (t: Tables, dialect: Dialect) => SQL,
  limit: number,
): (params: object) => Work<SoldRow[]> {
  return query(({ db, t, dialect }) => {
    const { sku, figure, sold, soldAt } = t.stockSales;
    return db
      .select({ sku, figure, soldAt, body: t.products.body, kept: t.products.kept })
      .from(t.stockSales)
      .innerJoin(t.products, eq(t.products.sku, sku))
      .where(and(condition(t, dialect), gt(sold, 0), isServed(t)))
      .orderBy(sku)
      .limit(limit);
  });
}

const selectSold = soldWhere((t) => gt(t.stockSales.sku, param("after")), RECOUNT_ROWS);
const selectSoldAmong = soldWhere(
  (t, dialect) => inJson(dialect, t.stockSales.sku, "skus"),
  MAX_UPDATE.products,
);

/** The update changes nothing. It only locks the row and returns it, if it exists already. */
const upsertSales = lockingQuery(({ db, t: { stockSales: sales } }) =>
  db
    .insert(sales)
    .values({ ...params("sku", "figure"), sold: 0, counted: 0, soldAt: 0 })
    .onConflictDoUpdate({ target: sales.sku, set: { sold: sql`${sales.sold}` } })
    .returning(),
);

const updateSales = query(({ db, t: { stockSales: sales } }) =>
  db
    .update(sales)
    .set(params("figure", "sold", "counted", "soldAt"))
    .where(eq(sales.sku, param("sku"))),
);

const countSales = query(({ db, t: { stockSales: sales }, dialect }) =>
  db
    .update(sales)
    .set({ counted: sql`${sales.counted} + ${sales.sold}`, sold: 0 })
    .where(inJson(dialect, sales.sku, "skus")),
);

const insertClaim = query(({ db, t }) =>
  db.insert(t.stockClaims).values(params("negotiationId", "sku", "held", "level")),
);

const takeClaims = query(({ db, t: { stockClaims: claims } }) =>
  db
    .delete(claims)
    .where(eq(claims.negotiationId, param("negotiationId")))
    .returning({ sku: claims.sku, level: claims.level }),
);

/** The rows stay, because the payment of a hold that ran out may still be confirmed. */
const emptyClaims = query(({ db, t: { stockClaims: claims } }) =>
  db
    .update(claims)
    .set({ held: 0 })
    .where(eq(claims.negotiationId, param("negotiationId"))),
);
