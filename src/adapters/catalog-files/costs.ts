import type { Product } from "../../core/catalog/catalog.js";
import { LIMIT_FIELDS } from "../../core/catalog/catalog-store.js";
import { quoted } from "../../lib/errors.js";
import { Amounts } from "./amounts.js";
import { unshielded } from "./cells.js";
import { amountAt, checkCurrency, checkCurrencyCells, skuChecker } from "./checks.js";
import { findColumns, headingKey, unreadNote } from "./columns.js";
import { type Draft, LIMIT_HEADINGS } from "./draft.js";
import { overlooked } from "./lookalikes.js";
import type { ReadOptions } from "./products.js";
import type { Report } from "./report.js";
import { SHEET_HEADINGS } from "./sheet.js";
import { eachInTurn, type Row, type Table } from "./table.js";
import { type OpenEnd, openEndsOf } from "./truncation.js";

const { sku, currency } = SHEET_HEADINGS;
const HEADINGS = { sku, currency, ...LIMIT_HEADINGS };

/** Lays a table of costs and floors over the products. An empty cell leaves the catalog's value. */
export async function overlayCosts(
  { products, drafts }: { products: readonly Product[]; drafts: readonly Draft[] },
  table: Table,
  options: ReadOptions,
  report: Report,
): Promise<{ products: Product[]; openEnds: OpenEnd[] }> {
  // catalog.columns describes the catalog's file, not this one.
  const own = { currency: options.currency };
  const columns = findColumns(table.header, HEADINGS, own, report);
  const { cell, has } = columns;
  if (!has("sku") || !(has("cost") || has("floor")) || overlooked(columns, LIMIT_FIELDS, own)) {
    throw report.error(
      'must head its columns "sku", and "cost" or "floor" or both' +
        (columns.unread.length > 0 ? `; ${unreadNote(columns)}` : ""),
    );
  }
  if (columns.unread.length > 0) report.note(unreadNote(columns));
  const amounts = new Amounts(options.currency, options.decimal, report);
  checkCurrency(table, columns, amounts);

  const rows: Row[] = [];
  await table.eachRow((row) => {
    amounts.observe("cost", cell(row, "cost"), row.place);
    amounts.observe("floor", cell(row, "floor"), row.place);
    rows.push(row);
  });

  const bySku = new Map<string, Product>();
  await eachInTurn(products, (product) => bySku.set(product.sku, product));
  const checkSku = skuChecker(report);
  const listed = new Set<string>();
  const unknown = new Map<string, Row>();
  await eachInTurn(rows, (row) => {
    const sku = unshielded(cell(row, "sku"));
    checkSku(sku, row.place);
    checkCurrencyCells([cell(row, "currency"), cell(row, "cost_currency")], row.place, amounts);
    const product = bySku.get(sku);
    const cost = amountAt(amounts, "cost", cell(row, "cost"), row.place, product?.price);
    const floor = amountAt(amounts, "floor", cell(row, "floor"), row.place, product?.price);
    if (product) {
      listed.add(sku);
      bySku.set(sku, { ...product, ...(cost ? { cost } : {}), ...(floor ? { floor } : {}) });
    } else {
      unknown.set(roughly(sku), row);
      report.note("ignored, as the catalog sells no such SKU", row.place);
    }
  });

  // A SKU that has merely gone is harmless. One that is misspelt, or is a parent's, protects nothing.
  await eachInTurn(unknown.size > 0 ? drafts : [], ({ sku, parent }) => {
    if (listed.has(sku) || !bySku.has(sku)) return;
    const misspelt = unknown.get(roughly(sku));
    const row = misspelt ?? (parent ? unknown.get(roughly(parent)) : undefined);
    if (!row) return;
    const cause = misspelt
      ? `is not in the catalog. Is it ${quoted(sku)}?`
      : `is sold as variants. Give its variant ${quoted(sku)} a row of its own`;
    report.fault(row.place, `the SKU ${quoted(cell(row, "sku"))} ${cause}`);
  });
  report.throwFaults();
  if (listed.size === 0) throw report.error("names no SKU that the catalog sells");
  const last = rows.at(-1);
  const openEnds = openEndsOf(table, columns, last && unshielded(cell(last, "sku")), report);
  return { products: [...bySku.values()], openEnds };
}

/** Without case, punctuation, or the leading zeros that a spreadsheet drops. */
function roughly(sku: string): string {
  return headingKey(sku).replace(/^0+/, "");
}
