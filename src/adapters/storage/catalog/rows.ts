// How a product is stored as a row, and the SQL conditions that reading and importing share.

import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { fold, type Product } from "../../../core/catalog/catalog.js";
import {
  type HeldProduct,
  hasSameTags,
  withLimitsOf,
} from "../../../core/changes/catalog-guard.js";
import { LIMITS } from "../../../protocol/constants.js";
import { type Dialect, param } from "../database.js";
import type { Tables } from "../tables.js";

/** In characters, of up to three bytes each. A Durable Object binds at most 2 MB in one value. */
export const MAX_INSERT_LENGTH = 250_000;
const FNV_OFFSET = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

/** No SKU sorts after this. */
export const LAST_SKU = "\u{10ffff}".repeat(LIMITS.skuLength);

/** The SKUs above the parameter `after`, up to and including the parameter `end`. */
export function inSkuRange({ products }: Tables): SQL {
  return sql`${products.sku} > ${param("after")} and ${products.sku} <= ${param("end")}`;
}

/** The rows that make up one version of the catalog. */
export function inVersion({ products }: Tables, version: SQL): SQL {
  return sql`(${products.since} <= ${version} and (${products.until} is null or ${products.until} > ${version}))`;
}

/** The rows of the active version. A catalog in another currency serves none. */
export function isServed(t: Tables): SQL {
  const { active, currency } = t.catalogState;
  return inVersion(
    t,
    sql`(select ${active} from ${t.catalogState} where ${currency} = ${param("currency")})`,
  );
}

/** Equal products give equal text, whatever the order of their keys. */
export function bodyOf(product: Product): string {
  const { sale } = product;
  const ordered: Record<keyof Product, unknown> = {
    sku: product.sku,
    shopSku: product.shopSku,
    family: product.family,
    title: product.title,
    price: product.price,
    sale: sale && { price: sale.price, from: sale.from, until: sale.until },
    prices: product.prices && inOrder(product.prices),
    cost: product.cost,
    floor: product.floor,
    map: product.map,
    stock: product.stock,
    stockedAt: product.stockedAt,
    available: product.available,
    tags: product.tags,
    leadTime: product.leadTime,
    platformId: product.platformId,
    url: product.url,
    gtin: product.gtin,
    mpn: product.mpn,
    brand: product.brand,
    description: product.description,
    isPriceHeld: product.isPriceHeld,
  };
  return JSON.stringify(ordered);
}

function inOrder(prices: NonNullable<Product["prices"]>): object {
  const entries = Object.entries(prices).map(([currency, { price, sale, isPriceHeld }]) => {
    const ordered = sale && { price: sale.price, from: sale.from, until: sale.until };
    return [currency, { price, sale: ordered, isPriceHeld }] as const;
  });
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** As much of a product as the guard on changes reads. */
export function limitsOnly(product: Product): Product {
  const { sku, price, sale, prices } = product;
  return withLimitsOf(product, { sku, title: "", price, sale, prices });
}

/** The columns that say what a row serves, and what it holds back. */
export interface Contents {
  readonly body: string;
  readonly held: string | null;
  readonly kept: string | null;
}

/** The product that a row serves. */
export function productOf({ body, kept }: Pick<Contents, "body" | "kept">): Product {
  const product = JSON.parse(body);
  if (kept === null) return product;
  for (const [field, value] of Object.entries(JSON.parse(kept))) {
    if (value === null) delete product[field];
    else product[field] = value;
  }
  return product;
}

/** The columns `held` and `kept` of a product whose change is held. Null stands for an absent field. */
export function heldColumns(
  product: Product,
  { dangers, meanwhile }: HeldProduct,
): Pick<Contents, "held" | "kept"> {
  const kept: Partial<Record<keyof Product, unknown>> = {};
  let field: keyof Product;
  for (field in meanwhile) {
    const value = meanwhile[field];
    const isSame = field === "tags" ? hasSameTags(meanwhile, product) : value === product[field];
    if (!isSame) kept[field] = value ?? null;
  }
  return { held: JSON.stringify(dangers), kept: JSON.stringify(kept) };
}

/** Whether the row serves just this body, and holds nothing. */
export function serves(row: Contents, body: string): boolean {
  return row.held === null && (row.kept === null ? row.body : bodyOf(productOf(row))) === body;
}

export function isSameRow(a: Contents, b: Contents): boolean {
  return a.held === b.held && a.kept === b.kept && a.body === b.body;
}

/**
 * A digest of the fields that `termsOf` reads, which shows the index what it must rewrite. It is
 * FNV-1a, which takes half the time of SHA-256. Every changed row of an import pays for it.
 */
export function wordsOf({ title, brand, gtin, mpn, description, tags = [] }: Product): string {
  let hash = FNV_OFFSET;
  for (const text of [title, brand, gtin, mpn, description]) hash = hashed(hash, text);
  for (const tag of tags) hash = hashed(hash, tag);
  return String(hash);
}

function hashed(start: number, text = ""): number {
  let hash = start;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), FNV_PRIME);
  // Marks the end of a field.
  return Math.imul(hash, FNV_PRIME);
}

/** An aggregate: the JSON text of the column's values, in the rows that meet the condition. */
export function jsonList(dialect: Dialect, column: SQLWrapper, condition = sql`true`): SQL<string> {
  const aggregate = sql.raw(dialect === "sqlite" ? "json_group_array" : "json_agg");
  return sql`coalesce(cast(${aggregate}(${column}) filter (where ${condition}) as text), '[]')`;
}

/** Drops leading zeros, so that a UPC matches the same number written as an EAN. */
export function gtinKey(gtin: string): string {
  return /^[1-9]\d*$/.test(gtin) ? gtin : fold(gtin).replace(/^0+(?=\d{7})/, "");
}

/** PostgreSQL refuses NUL and lone surrogates, even in a search. */
export function isStorable(text: string): boolean {
  return !/[\0\p{Cs}]/u.test(text);
}
