import { and, not, or, type SQL, sql } from "drizzle-orm";
import { base64url } from "jose";
import {
  fold,
  type Product,
  type ProductPage,
  type Search,
} from "../../../core/catalog/catalog.js";
import {
  batchTooLarge,
  type CatalogStore,
  MAX_BATCH,
} from "../../../core/catalog/catalog-store.js";
import { type Refusal, refuse } from "../../../protocol/problems.js";
import { type Builder, type Database, inJson, param, query, type Work } from "../database.js";
import {
  activateImport,
  beginImport,
  type ImportKey,
  readState,
  repeated,
  stageBatch,
  writeFailure,
} from "./import.js";
import {
  gtinKey,
  inStretch,
  isStorable,
  LAST_SKU,
  productOf,
  selectSkuAhead,
  served,
} from "./rows.js";

const selectProducts = query((builder) => {
  const { products } = builder.t;
  return builder.db
    .select({ body: products.body })
    .from(products)
    .where(and(inJson(builder, products.sku, "skus"), served(builder)));
});

const selectStaleAt = query(({ db, t }) =>
  db.select({ staleAt: t.catalogState.staleAt }).from(t.catalogState),
);

/** Amounts are minor units of `currency`, so the store serves only what was imported in it. */
export function catalogStore(database: Database, currency = ""): CatalogStore {
  function keyOf(importId: string): ImportKey {
    return { version: /^[1-9]\d{0,14}$/.test(importId) ? Number(importId) : -1, currency };
  }

  return {
    async get(wanted) {
      const skus = JSON.stringify(wanted.filter(isStorable));
      return (await database.read(() => selectProducts({ skus, currency }))).map(productOf);
    },
    search: (search) => database.read(() => searchProducts(search, currency)),
    async isStale(now) {
      const staleAt = (await database.read(selectStaleAt))[0]?.staleAt;
      return typeof staleAt === "number" && now > staleAt;
    },
    begin: async (source) => String(await database.write(() => beginImport(source, currency))),
    stage: async (importId, batch, products) =>
      faultOf(products) ?? database.write(() => stageBatch(keyOf(importId), batch, products)),
    activate: (importId, activation) => activateImport(database, keyOf(importId), activation),
    recordFailure: (failure) => database.write(() => writeFailure(failure)),
    async status() {
      const state = await database.read(readState);
      return {
        ...(state?.summary && state.currency === currency && { last: JSON.parse(state.summary) }),
        ...(state?.failure && { failed: JSON.parse(state.failure) }),
      };
    },
  };
}

function faultOf(products: readonly Product[]): Refusal | undefined {
  if (products.length > MAX_BATCH) return batchTooLarge();
  const seen = new Set<string>();
  for (const { sku } of products) {
    if (!sku || !isStorable(sku)) {
      return refuse("invalid_message", `${JSON.stringify(sku)} cannot be a SKU.`);
    }
    if (seen.has(sku)) return repeated(sku);
    seen.add(sku);
  }
  return undefined;
}

/** How many rows one request may look through. A page that stops there carries a cursor. */
const SCAN_ROWS = 10_000;
/** Whoever gave an exact identifier most likely has what they came for. */
const SCAN_ROWS_AFTER_EXACT = 500;
const MAX_PAGE = 1000;

const EXACT = "e";
const SCAN = "s";

function isExact({ t: { products } }: Builder): SQL {
  return sql`(${or(
    sql`${products.sku} in (${param("sku")}, ${param("upper")}, ${param("lower")})`,
    sql`(${products.gtin} = ${param("gtin")} and ${products.gtin} is not null)`,
    sql`(${products.mpn} = ${param("mpn")} and ${products.mpn} is not null)`,
  )})`;
}

/** Not LIKE: a Durable Object limits its patterns to 50 bytes. */
function hasWords({ t: { products }, dialect }: Builder): SQL {
  const find = sql.raw(dialect === "sqlite" ? "instr" : "strpos");
  const others =
    dialect === "sqlite"
      ? sql`json_each(${param("others")})`
      : sql`json_array_elements_text(${param("others")}::json)`;
  return sql`${find}(${products.words}, ${param("longest")}) > 0
    and not exists (select 1 from ${others} where ${find}(${products.words}, value) = 0)`;
}

const selectExact = query((builder) => {
  const { products } = builder.t;
  // An expression, so that the planner uses the identifiers' indexes and does not walk the SKUs.
  const key = sql`(${products.sku} || '')`;
  return builder.db
    .select({ sku: products.sku, body: products.body })
    .from(products)
    .where(and(isExact(builder), sql`${key} > ${param("after")}`, served(builder)))
    .orderBy(key)
    .limit(sql.placeholder("limit"));
});

const selectMatches = query((builder) => {
  const { products } = builder.t;
  return builder.db
    .select({ sku: products.sku, body: products.body })
    .from(products)
    .where(and(inStretch(builder), hasWords(builder), not(isExact(builder)), served(builder)))
    .orderBy(products.sku)
    .limit(sql.placeholder("limit"));
});

const selectServedBefore = query((builder) => {
  const { products } = builder.t;
  return builder.db
    .select({ sku: products.sku })
    .from(products)
    .where(and(inStretch(builder), served(builder)))
    .orderBy(sql`${products.sku} desc`)
    .limit(1);
});

/** Exact SKUs, GTINs and MPNs come first, then the products that hold every word, each in SKU order. */
export function* searchProducts(search: Search, currency: string): Work<ProductPage> {
  const limit = Math.max(1, Math.min(search.limit, MAX_PAGE));
  const cursor = search.cursor === undefined ? { phase: EXACT, after: "" } : read(search.cursor);
  const text = search.query?.trim() ?? "";
  if (!cursor || !isStorable(text)) return { products: [] };
  const terms = { ...termsOf(text), currency };

  const exact =
    text && cursor.phase === EXACT
      ? yield* selectExact({ ...terms, after: cursor.after, limit: limit + 1 })
      : [];
  if (exact.length > limit) return page(exact.slice(0, limit), EXACT, exact[limit - 1]?.sku);

  const after = cursor.phase === SCAN ? cursor.after : "";
  const room = limit - exact.length;
  const from = { ...terms, after, limit: room + 1 };
  // Rows read are billed on Workers. With no query the next few fill a page, unless they are only staged.
  const near = text ? undefined : yield* scan(from, from.limit);
  const isEnough = near && (near.matches.length > room || !near.end);
  const rows = exact.length > 0 ? SCAN_ROWS_AFTER_EXACT : SCAN_ROWS;
  const { matches, end } = isEnough ? near : yield* scan(from, rows);
  const found = [...exact, ...matches.slice(0, room)];
  if (matches.length > room) return page(found, SCAN, matches[room - 1]?.sku ?? after);
  if (!end) return page(found, SCAN, undefined);
  // A cursor should not name a product that is only staged.
  const [last] = yield* selectServedBefore({ ...from, end });
  return page(found, SCAN, last?.sku ?? end);
}

/** The matches among so many rows, and the last of those rows' SKUs unless the table ends first. */
function* scan(
  from: { after: string; limit: number },
  rows: number,
): Work<{ matches: { sku: string; body: string }[]; end: string | undefined }> {
  const [last] = yield* selectSkuAhead({ after: from.after, rows });
  const end = last?.sku;
  return {
    matches: yield* selectMatches({ ...from, end: end ?? LAST_SKU }),
    end,
  };
}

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

function page(rows: { body: string }[], phase: string, after: string | undefined): ProductPage {
  const products = rows.map(productOf);
  if (after === undefined) return { products };
  return { products, nextCursor: phase + base64url.encode(after) };
}

function read(cursor: string): { phase: string; after: string } | undefined {
  const [, phase, key = ""] = /^([es])((?:[\w-]{4})*(?:[\w-]{2,3})?)$/.exec(cursor) ?? [];
  if (phase === undefined) return undefined;
  const after = new TextDecoder("utf-8", { ignoreBOM: true }).decode(base64url.decode(key));
  return isStorable(after) ? { phase, after } : undefined;
}
