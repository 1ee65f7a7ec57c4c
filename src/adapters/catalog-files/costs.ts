// Lays a file of costs and floors over the products. A product whose row there cannot be read is
// left out, never sold without its limits.

import { isDeepStrictEqual } from "node:util";
import type { Product } from "../../core/catalog/catalog.js";
import { LIMIT_FIELDS, type LimitField } from "../../core/catalog/catalog-store.js";
import { quoted } from "../../lib/errors.js";
import { LIMITS } from "../../protocol/constants.js";
import { SHEET } from "./formats/sheet.js";
import { Amounts } from "./reader/amounts.js";
import { isUnset, unescapeCell } from "./reader/cells.js";
import { headingKey, unreadNote } from "./reader/columns.js";
import { Dates } from "./reader/dates.js";
import type { Draft } from "./reader/draft.js";
import { type Format, LIMIT_HEADINGS } from "./reader/format.js";
import { looksLike } from "./reader/lookalikes.js";
import { type Listing, type ReadOptions, stockedAtOf } from "./reader/products.js";
import type { FileReport } from "./reader/report.js";
import { readRows } from "./reader/rows.js";
import { type FileTable, forEachPausing } from "./reader/table.js";
import { skuFault } from "./reader/variants.js";
import { type UnterminatedAmount, unterminatedAmounts } from "./truncation.js";

const { sku, currency } = SHEET.fields;
const COSTS: Format = { id: "costs", name: "costs", fields: { sku, currency, ...LIMIT_HEADINGS } };
const FIELDS = [...LIMIT_FIELDS, "stocked_at"] as const;

export interface Overlay {
  /** Those whose limits cannot be read have a fault in their draft. */
  readonly listings: Listing[];
  readonly unterminated: UnterminatedAmount[];
}

/**
 * An empty cell leaves the catalog's value.
 *
 * A SKU that the catalog does not sell gets a note. A product is left out if its row cannot be
 * read, if two rows for it disagree, or if its only row differs from its SKU in case, punctuation
 * or leading zeros. So is a variant for which only its parent's SKU or handle has a row. A row with
 * amounts whose product cannot be told refuses the file.
 */
export async function overlayCosts(
  listings: readonly Listing[],
  table: FileTable,
  options: ReadOptions,
  report: FileReport,
): Promise<Overlay> {
  const { currency, decimal } = options;
  // catalog.columns describes the catalog's file, not this one.
  const read = await readRows(table, COSTS, { currency }, report, ({ fields, unread }) => {
    const missing = LIMIT_FIELDS.filter((field) => !fields.has(field));
    const isMisnamed = missing.some((field) =>
      unread.some(({ heading }) => looksLike(field, heading, currency)),
    );
    if (fields.has("sku") && FIELDS.some((field) => fields.has(field)) && !isMisnamed) return;
    throw report.error(
      'must head its columns "sku", and "cost", "floor", "map" or "stocked_at"' +
        (unread.length > 0 ? `; ${unreadNote(unread)}` : ""),
    );
  });
  const unread = read.columns.unread.filter((column) => column.key || read.filled.includes(column));
  if (unread.length > 0) report.note(unreadNote(unread));
  const amounts = new Amounts({ currency, decimal }, report);
  await amounts.observe(read.drafts, read.units);
  const dates = new Dates(options, report);
  await forEachPausing(read.drafts, (row) => dates.observe(row.stocked_at));

  const rows = await rowsBySku(read.drafts, listings, report);
  const used = new Set<Draft>();
  const unlisted: Draft[] = [];
  const overlaid: Listing[] = [];
  await forEachPausing(listings, ({ draft, product }) => {
    // A variant's own row goes over that of the SKU that it shares.
    const layers = [draft.shopSku, draft.sku]
      .map((sku) => rows.get(sku ?? ""))
      .filter((own) => !!own);
    if (layers.length === 0) unlisted.push(draft);
    for (const row of layers.flat()) used.add(row);
    overlaid.push({
      draft,
      product: layers.reduce(
        (product, own) => withLimits({ draft, product }, own, amounts, dates),
        product,
      ),
    });
  });

  const unknown = read.drafts.filter((row) => !used.has(row));
  await holdBackNearMisses(unknown, unlisted, used, report);
  await forEachPausing(unknown, (row) => {
    if (!used.has(row)) report.note("ignored, as the catalog sells no such SKU", row.place);
  });
  report.throwFaults();
  if (used.size === 0) throw report.error("names no SKU that the catalog sells");
  const last = read.drafts.at(-1)?.sku;
  return { listings: overlaid, unterminated: unterminatedAmounts(table, read, last, report) };
}

/** A row that may hold a limit, and whose product cannot be told, refuses the file. */
async function rowsBySku(
  drafts: readonly Draft[],
  listings: readonly Listing[],
  report: FileReport,
): Promise<Map<string, Draft[]>> {
  const rows = new Map<string, Draft[]>();
  const add = (sku: string, row: Draft): unknown =>
    rows.get(sku)?.push(row) ?? rows.set(sku, [row]);
  let sold: Set<string> | undefined;
  await forEachPausing(drafts, (row) => {
    const { sku, place, strayCells, fault = "" } = row;
    if (strayCells) {
      sold ??= new Set(listings.flatMap(({ draft }) => [draft.sku, draft.shopSku ?? draft.sku]));
      const named = strayCells
        .map((cell) => unescapeCell(cell.trim()))
        .filter((cell) => sold?.has(cell));
      const spansRows = strayCells.some((cell) => cell.includes("\n"));
      for (const name of named) add(name, row);
      if (spansRows || (named.length === 0 && /\d/.test(strayCells.join()))) {
        report.fault(place, fault);
      }
    } else if (sku !== "" || LIMIT_FIELDS.some((field) => !isUnset(row[field]))) {
      const cause = skuFault(sku.slice(0, LIMITS.skuLength));
      if (cause) report.fault(place, cause);
      else add(sku, row);
    }
  });
  return rows;
}

function withLimits(
  { draft, product }: Listing,
  rows: readonly Draft[],
  amounts: Amounts,
  dates: Dates,
): Product {
  const { report } = amounts;
  let agreed: Partial<Record<LimitField | "stockedAt", number>> | undefined;
  for (const row of rows) {
    const limits: typeof agreed = {};
    if (!row.strayCells) {
      amounts.checkCurrency(row);
      for (const field of LIMIT_FIELDS) {
        const amount = amounts.read(field, row, product.price);
        if (amount) limits[field] = amount;
      }
      const stockedAt = stockedAtOf(row, dates);
      if (stockedAt) limits.stockedAt = stockedAt;
    }
    if (agreed && !isDeepStrictEqual(agreed, limits)) {
      row.fault ??= `the SKU ${quoted(row.sku)} is a duplicate, with other amounts`;
    }
    if (row.fault) {
      draft.fault = report.locate(row.fault, row.place);
      break;
    }
    agreed = limits;
  }
  return { ...product, ...agreed };
}

/** A discontinued SKU is harmless. A misspelt one, or a parent's, leaves a product unprotected. */
async function holdBackNearMisses(
  unknown: readonly Draft[],
  unlisted: readonly Draft[],
  used: Set<Draft>,
  report: FileReport,
): Promise<void> {
  const rows = new Map(unknown.map((row) => [looseSku(row.sku), row]));
  rows.delete("");
  await forEachPausing(rows.size > 0 ? unlisted : [], (draft) => {
    const { sku, shopSku = sku, parent, handle } = draft;
    const misspelt = rows.get(looseSku(sku)) ?? rows.get(looseSku(shopSku));
    const row = misspelt ?? rows.get(looseSku(parent)) ?? rows.get(looseSku(handle));
    if (!row) return;
    const cause = misspelt
      ? `is not in the catalog. Is it ${quoted(sku)}?`
      : `is sold as variants. Give its variant ${quoted(sku)} a row of its own`;
    draft.fault = report.locate(`the SKU ${quoted(row.sku)} ${cause}`, row.place);
    used.add(row);
  });
}

/** Without case, punctuation, or the leading zeros that a spreadsheet drops. */
function looseSku(sku: string): string {
  return headingKey(sku).replace(/^0+/, "");
}
