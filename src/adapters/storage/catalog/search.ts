// Finding products by their identifiers and words.

import { and, not, type SQL, sql } from "drizzle-orm";
import { base64url } from "jose";
import { fold, type ProductPage, type Search } from "../../../core/catalog/catalog.js";
import { type Dialect, param, query, type Work } from "../database.js";
import type { Tables } from "../tables.js";
import {
  gtinKey,
  inSkuRange,
  isServed,
  isStorable,
  LAST_SKU,
  productOf,
  selectRangeEnd,
} from "./rows.js";

/** How many rows one search may look through. A page that stops there carries a cursor. */
const SCAN_ROWS = 10_000;
/** Fewer after an exact match, which is most likely the product that was wanted. */
const SCAN_ROWS_AFTER_EXACT = 500;
const MAX_PAGE = 1000;

/** A cursor's first letter says whether the search is among exact matches, or scanning for words. */
const EXACT = "e";
const SCAN = "s";

/** Exact SKUs, GTINs and MPNs come first, then the products that hold every word, each in SKU order. */
export function* searchProducts(search: Search, currency: string): Work<ProductPage> {
  const limit = Math.max(1, Math.min(search.limit, MAX_PAGE));
  const cursor = parseCursor(search.cursor ?? EXACT);
  const text = search.query?.trim() ?? "";
  if (!cursor || !isStorable(text)) return { products: [] };
  const terms = { ...termsOf(text), currency };

  const exact =
    text && cursor.phase === EXACT
      ? yield* selectExact({ ...terms, after: cursor.after, limit: limit + 1 })
      : [];
  if (exact.length > limit) return pageOf(exact.slice(0, limit), EXACT, exact[limit - 1]?.sku);

  const after = cursor.phase === SCAN ? cursor.after : "";
  const room = limit - exact.length;
  const from = { ...terms, after, limit: room + 1 };
  // Workers bill each row read. With no query the next few rows usually fill the page, so try those.
  const near = text ? undefined : yield* scan(from, from.limit);
  const isEnough = near && (near.matches.length > room || !near.end);
  const rows = exact.length > 0 ? SCAN_ROWS_AFTER_EXACT : SCAN_ROWS;
  const { matches, end } = isEnough ? near : yield* scan(from, rows);
  const found = [...exact, ...matches.slice(0, room)];
  if (matches.length > room) return pageOf(found, SCAN, matches[room - 1]?.sku ?? after);
  if (!end) return pageOf(found, SCAN, undefined);
  // Agents can decode a cursor, so it should not name a product that is staged and not yet served.
  const [last] = yield* selectLastServed({ ...from, end });
  return pageOf(found, SCAN, last?.sku ?? end);
}

/** The matches among the next `rows` rows. `end` is the last SKU looked at, unless the table ended. */
function* scan(
  from: { after: string; limit: number },
  rows: number,
): Work<{ matches: { sku: string; body: string }[]; end: string | undefined }> {
  const end = (yield* selectRangeEnd({ after: from.after, rows }))[0]?.sku;
  return { matches: yield* selectMatches({ ...from, end: end ?? LAST_SKU }), end };
}

/** The parameters of `isExact` and `hasWords`. */
function termsOf(text: string): Record<string, string> {
  const words = [...new Set(fold(text).split(/\s+/))];
  const [longest = "", ...others] = words.sort((a, b) => b.length - a.length);
  return {
    sku: text,
    upper: text.toUpperCase(),
    lower: text.toLowerCase(),
    gtin: gtinKey(text),
    mpn: fold(text),
    longest,
    others: JSON.stringify(others),
  };
}

function pageOf(rows: { body: string }[], phase: string, after: string | undefined): ProductPage {
  const products = rows.map(productOf);
  if (after === undefined) return { products };
  return { products, nextCursor: phase + base64url.encode(after) };
}

function parseCursor(cursor: string): { phase: string; after: string } | undefined {
  const [, phase, key = ""] = /^([es])((?:[\w-]{4})*(?:[\w-]{2,3})?)$/.exec(cursor) ?? [];
  if (phase === undefined) return undefined;
  const after = new TextDecoder("utf-8", { ignoreBOM: true }).decode(base64url.decode(key));
  return isStorable(after) ? { phase, after } : undefined;
}

const selectExact = query(({ db, t }) => {
  // An expression, so that the planner uses the identifiers' indexes and does not walk the SKUs.
  const key = sql`(${t.products.sku} || '')`;
  return db
    .select({ sku: t.products.sku, body: t.products.body })
    .from(t.products)
    .where(and(isExact(t), sql`${key} > ${param("after")}`, isServed(t)))
    .orderBy(key)
    .limit(sql.placeholder("limit"));
});

const selectMatches = query(({ db, t, dialect }) =>
  db
    .select({ sku: t.products.sku, body: t.products.body })
    .from(t.products)
    .where(and(inSkuRange(t), hasWords(dialect, t), not(isExact(t)), isServed(t)))
    .orderBy(t.products.sku)
    .limit(sql.placeholder("limit")),
);

const selectLastServed = query(({ db, t }) =>
  db
    .select({ sku: t.products.sku })
    .from(t.products)
    .where(and(inSkuRange(t), isServed(t)))
    .orderBy(sql`${t.products.sku} desc`)
    .limit(1),
);

function isExact({ products: { sku, gtin, mpn } }: Tables): SQL {
  return sql`(${sku} in (${param("sku")}, ${param("upper")}, ${param("lower")})
    or (${gtin} = ${param("gtin")} and ${gtin} is not null)
    or (${mpn} = ${param("mpn")} and ${mpn} is not null))`;
}

/** Not LIKE: a Durable Object limits its patterns to 50 bytes. */
function hasWords(dialect: Dialect, { products }: Tables): SQL {
  const find = sql.raw(dialect === "sqlite" ? "instr" : "strpos");
  const others =
    dialect === "sqlite"
      ? sql`json_each(${param("others")})`
      : sql`json_array_elements_text(${param("others")}::json)`;
  return sql`${find}(${products.words}, ${param("longest")}) > 0
    and not exists (select 1 from ${others} where ${find}(${products.words}, value) = 0)`;
}
