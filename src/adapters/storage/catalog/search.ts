// Finds the SKUs that match a search. Exact identifiers come first, and then tiers of ever looser
// matches from the full-text index. A score such as BM25 would have to read every match, and would
// differ between databases. A tier is read in the index's own order, and only until the page is full.

import { and, eq, gt, type SQL, sql } from "drizzle-orm";
import { base64url } from "jose";
import { fold, type Search } from "../../../core/catalog/catalog.js";
import { type Database, param, query, type Work } from "../database.js";
import type { Tables } from "../tables.js";
import { gtinKey, isServed, isStorable } from "./rows.js";
import { catchUp } from "./search-index.js";
import { type QueryWord, queryWords } from "./terms.js";

const MAX_PAGE = 1000;
/** If more products than this share an MPN or a GTIN, the rest are found as words. */
const MAX_EXACT = 250;
/** A word in the names of more products than this says little about which one is meant. */
const COMMON = 20;
/** The tiers before this one have every word whole, and are always listed. */
const FIRST_LOOSE_TIER = 2;
/** After more matches than this no loose tier is begun, because it must step over every one. */
const ENOUGH = 250;
/** How much of the index a search waits for. If more is left, its page is empty and has a cursor. */
const BATCHES_TO_WAIT_FOR = 50;
/** How many entries PostgreSQL tries in order, before it collects and sorts every match. */
const NEAR_ROWS = 1000;

export interface SkuPage {
  readonly skus: readonly string[];
  readonly nextCursor?: string;
}

/** A place in the results: after a SKU, or after an id in a tier. */
type Position = { readonly sku: string } | TierPosition;

interface TierPosition {
  /** A bit for each common word, so that later pages have the same tiers as the first. */
  readonly common: number;
  readonly tier: number;
  readonly id: number;
}

interface Match {
  readonly sku: string;
  readonly position: Position;
}

export async function searchSkus(
  database: Database,
  search: Search,
  currency: string,
): Promise<SkuPage> {
  const read = (): Promise<SkuPage> => database.read(() => findPage(search, currency));
  const page = await read();
  if (page.skus.length > 0 || !page.nextCursor) return page;
  return (await catchUp(database, BATCHES_TO_WAIT_FOR)) ? read() : page;
}

function* findPage(search: Search, currency: string): Work<SkuPage> {
  const limit = Math.max(1, Math.min(search.limit, MAX_PAGE));
  const from = search.cursor === undefined ? { sku: "" } : parseCursor(search.cursor);
  const text = search.query?.trim() ?? "";
  const [state] = yield* selectState({ currency });
  if (!state || !from || !isStorable(text)) return { skus: [] };
  const isIndexed = state.indexAfter === null;

  if (!text) {
    if (!("sku" in from)) return { skus: [] };
    // The index's entries include no staged rows to step over.
    const select = isIndexed ? selectIndexedAfter : selectServedAfter;
    const rows = yield* select({ after: from.sku, limit: limit + 1, currency });
    return pageOf(rows.map(matchBySku), limit);
  }

  const identifiers = identifiersIn(text);
  const exact = (yield* selectExact({ ...identifiers, currency })).sort((a, b) =>
    a.sku < b.sku ? -1 : 1,
  );
  const matches = "sku" in from ? exact.filter(({ sku }) => sku > from.sku).map(matchBySku) : [];
  // A barcode names its goods. Products that share some of its digits are no near miss.
  const isBarcode = exact.length < MAX_EXACT && exact.some(({ gtin }) => gtin === identifiers.gtin);
  const words = isBarcode ? [] : queryWords(text);
  if (matches.length > limit || words.length === 0) return pageOf(matches, limit);
  if (!isIndexed) {
    const nextCursor = cursorOf(matches.at(-1)?.position ?? from);
    return { skus: matches.map(({ sku }) => sku), nextCursor };
  }

  const start = "tier" in from ? from : { common: yield* commonAmong(words), tier: 0, id: 0 };
  const looser = search.everyWord ? [] : tiersOfSome(words, start.common);
  const listed = new Set(exact.map(({ sku }) => sku));
  const wanted = limit + 1 - matches.length + listed.size;
  const ranked = yield* rankedMatches([...tiersOfAll(words), ...looser], start, wanted);
  return pageOf([...matches, ...ranked.filter(({ sku }) => !listed.has(sku))], limit);
}

/** Anyone can write a cursor, so the tiers before it are counted again, as far as is enough. */
function* rankedMatches(
  tiers: readonly string[],
  start: TierPosition,
  wanted: number,
): Work<Match[]> {
  const matches: Match[] = [];
  const earlier: string[] = [];
  let count = 0;
  for (const [tier, condition] of tiers.entries()) {
    if (tier >= FIRST_LOOSE_TIER && count > ENOUGH) break;
    const own = without(condition, earlier);
    const after = tier === start.tier ? start.id : 0;
    let found =
      tier < start.tier ? [] : yield* matching(own, { after, limit: wanted - matches.length });
    matches.push(...found.map(({ id, sku }) => ({ sku, position: { ...start, tier, id } })));
    if (matches.length >= wanted) break;
    if ((tier < start.tier || after > 0) && count <= ENOUGH) {
      found = yield* matching(own, { after: 0, limit: ENOUGH + 1 - count });
    }
    count += found.length;
    if (found.length > 0) earlier.push(condition);
  }
  return matches;
}

function matchBySku({ sku }: { sku: string }): Match {
  return { sku, position: { sku } };
}

function pageOf(matches: readonly Match[], limit: number): SkuPage {
  const skus = matches.slice(0, limit).map(({ sku }) => sku);
  const last = matches.length > limit && matches[limit - 1];
  return last ? { skus, nextCursor: cursorOf(last.position) } : { skus };
}

function identifiersIn(text: string): Record<string, string> {
  return {
    sku: text,
    upper: text.toUpperCase(),
    lower: text.toLowerCase(),
    gtin: gtinKey(text),
    mpn: fold(text),
  };
}

// Ranking. Conditions on terms are written in PostgreSQL's syntax.

const allOf = (conditions: readonly string[]): string => `(${conditions.join(" & ")})`;
const anyOf = (conditions: readonly string[]): string => `(${conditions.join(" | ")})`;

function atLeast(count: number, conditions: readonly string[]): string {
  if (count === 1) return anyOf(conditions);
  if (count === conditions.length) return allOf(conditions);
  const rest = conditions.slice(1);
  const withFirst = allOf([...conditions.slice(0, 1), atLeast(count - 1, rest)]);
  return anyOf([withFirst, atLeast(count, rest)]);
}

/** Every word: in the name; anywhere; or perhaps as part of a longer word. */
function tiersOfAll(words: readonly QueryWord[]): string[] {
  return [
    allOf(words.flatMap(({ inName }) => inName)),
    allOf(words.flatMap(({ anywhere }) => anywhere)),
    allOf(words.map(({ anywhere, asPart }) => anyOf([allOf(anywhere), allOf(asPart)]))),
  ];
}

/** All but one; any two; a rare one in the name; any one in the name; any one. */
function tiersOfSome(words: readonly QueryWord[], common: number): string[] {
  if (words.length === 1) return [];
  const inName = words.map((word) => allOf(word.inName));
  const anywhere = words.map((word) => allOf(word.anywhere));
  const rare = inName.filter((_, index) => !(common & (1 << index)));
  const counts = [...new Set([words.length - 1, 2])].filter((n) => n > 1 && n < words.length);
  return [
    ...counts.map((count) => atLeast(count, anywhere)),
    ...(rare.length > 0 && rare.length < words.length ? [anyOf(rare)] : []),
    anyOf(inName),
    anyOf(anywhere),
  ];
}

/** A tier less those before it. The broadest of them is taken away first, which is quickest. */
function without(condition: string, earlier: readonly string[]): string {
  return earlier.reduceRight((rest, stricter) => `(${rest} &! ${stricter})`, condition);
}

function* commonAmong(words: readonly QueryWord[]): Work<number> {
  if (words.length === 1) return 0;
  let common = 0;
  for (const [index, { inName }] of words.entries()) {
    const found = yield* matching(allOf(inName), { after: 0, limit: COMMON + 1 });
    if (found.length > COMMON) common |= 1 << index;
  }
  return common;
}

function matching(
  condition: string,
  range: { after: number; limit: number },
): Work<{ id: number; sku: string }[]> {
  const fts5 = condition.replaceAll("&!", "NOT").replaceAll("&", "AND").replaceAll("|", "OR");
  return selectMatches({ ...range, tsquery: condition, fts5 });
}

// Cursors

function cursorOf(position: Position): string {
  if ("sku" in position) return `s${base64url.encode(position.sku)}`;
  return `w${position.common}-${position.tier}-${position.id}`;
}

function parseCursor(cursor: string): Position | undefined {
  const [, common, tier, id] = /^w(\d{1,3})-(\d)-(\d{1,16})$/.exec(cursor) ?? [];
  if (id) return { common: Number(common), tier: Number(tier), id: Number(id) };
  const [, key] = /^s((?:[\w-]{4})*(?:[\w-]{2,3})?)$/.exec(cursor) ?? [];
  if (key === undefined) return undefined;
  const sku = new TextDecoder("utf-8", { ignoreBOM: true }).decode(base64url.decode(key));
  return isStorable(sku) ? { sku } : undefined;
}

// Statements

/** No row if nothing is served in this currency. */
const selectState = query(({ db, t: { catalogState: state } }) =>
  db
    .select({ indexAfter: state.indexAfter })
    .from(state)
    .where(eq(state.currency, param("currency"))),
);

const selectIndexedAfter = query(({ db, t: { indexedProducts: entries } }) =>
  db
    .select({ sku: entries.sku })
    .from(entries)
    .where(gt(entries.sku, param("after")))
    .orderBy(entries.sku)
    .limit(sql.placeholder("limit")),
);

const selectServedAfter = query(({ db, t }) =>
  db
    .select({ sku: t.products.sku })
    .from(t.products)
    .where(and(gt(t.products.sku, param("after")), isServed(t)))
    .orderBy(t.products.sku)
    .limit(sql.placeholder("limit")),
);

const selectExact = query(({ db, t }) =>
  db
    .select({ sku: t.products.sku, gtin: t.products.gtin })
    .from(t.products)
    .where(and(isExact(t), isServed(t)))
    .limit(MAX_EXACT),
);

function isExact({ products: { sku, gtin, mpn } }: Tables): SQL {
  return sql`(${sku} in (${param("sku")}, ${param("upper")}, ${param("lower")})
    or (${gtin} = ${param("gtin")} and ${gtin} is not null)
    or (${mpn} = ${param("mpn")} and ${mpn} is not null))`;
}

const selectMatches = query(({ db, t: { productTerms: index }, dialect }) => {
  const [after, limit] = [sql`cast(${param("after")} as bigint)`, param("limit")];
  const matches = sql`terms @@ cast(${param("tsquery")} as tsquery)`;
  const near = sql`select * from ${index} where rowid > ${after} order by rowid limit ${sql.raw(`${NEAR_ROWS}`)}`;
  // GIN gives its matches in no order, so a common word is looked for nearby first. Adding zero
  // keeps the planner from walking the whole table in order for a rare one.
  const found =
    dialect === "sqlite"
      ? sql`select rowid, sku from ${index}
          where ${index} match ${param("fts5")} and rowid > ${after} order by rowid limit ${limit}`
      : sql`(select rowid, sku from (${near}) near where ${matches} order by rowid) union all
          (select rowid, sku from ${index}
            where ${matches} and rowid + 0 > (select max(rowid) from (${near}) near) order by rowid + 0 limit ${limit})
          limit ${limit}`;
  return db
    .select({ id: sql`found.rowid`.mapWith(Number), sku: sql<string>`found.sku` })
    .from(sql`(${found}) found`)
    .orderBy(sql`found.rowid`);
});
