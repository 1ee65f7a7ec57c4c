import { gt, type SQL, sql } from "drizzle-orm";
import { fold, type Product } from "../../../core/catalog/catalog.js";
import { LIMITS } from "../../../protocol/constants.js";
import { type Builder, param, query } from "../database.js";

/** No SKU sorts after this. */
export const LAST_SKU = "\u{10ffff}".repeat(LIMITS.skuLength);

/** The SKUs above `after`, up to and including `end`. */
export interface Stretch {
  readonly after: string;
  readonly end: string;
}

export function inStretch({ t: { products } }: Builder): SQL {
  return sql`${products.sku} > ${param("after")} and ${products.sku} <= ${param("end")}`;
}

export function servedAt({ t: { products } }: Builder, version: SQL): SQL {
  return sql`(${products.since} <= ${version} and (${products.until} is null or ${products.until} > ${version}))`;
}

/** True of the rows that are served now. A catalog in another currency serves none. */
export function served(builder: Builder): SQL {
  const { catalogState: state } = builder.t;
  return servedAt(
    builder,
    sql`(select ${state.active} from ${state} where ${state.currency} = ${param("currency")})`,
  );
}

/** Where a stretch of so many rows ends, unless the table ends first. */
export const selectSkuAhead = query(({ db, t: { products } }) =>
  db
    .select({ sku: products.sku })
    .from(products)
    .where(gt(products.sku, param("after")))
    .orderBy(products.sku)
    .limit(1)
    .offset(sql.placeholder("rows")),
);

/** Equal products give equal text, whatever the order of their keys. */
export function bodyOf(product: Product): string {
  const { sale } = product;
  const ordered: Record<keyof Product, unknown> = {
    sku: product.sku,
    title: product.title,
    price: product.price,
    sale: sale && { price: sale.price, from: sale.from, until: sale.until },
    cost: product.cost,
    floor: product.floor,
    stock: product.stock,
    available: product.available,
    tags: product.tags,
    leadTime: product.leadTime,
    platformId: product.platformId,
    url: product.url,
    gtin: product.gtin,
    mpn: product.mpn,
    brand: product.brand,
    description: product.description,
  };
  return JSON.stringify(ordered);
}

export function productOf(row: { body: string }): Product {
  return JSON.parse(row.body);
}

/** PostgreSQL refuses NUL and half a surrogate pair, even as a value to look for. */
export function isStorable(text: string): boolean {
  return !/[\0\p{Cs}]/u.test(text);
}

export function wordsOf({ title, brand = "", sku, gtin = "", mpn = "" }: Product): string {
  return fold(`${title} ${brand} ${sku} ${gtin} ${mpn}`);
}

/** A UPC and the same number as an EAN differ only in leading zeros. */
export function gtinKey(gtin: string): string {
  return /^[1-9]\d*$/.test(gtin) ? gtin : fold(gtin).replace(/^0+(?=\d{7})/, "");
}
