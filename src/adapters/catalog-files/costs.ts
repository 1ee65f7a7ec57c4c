import type { Product } from "../../core/catalog/catalog.js";
import { LIMIT_FIELDS } from "../../core/catalog/catalog-store.js";
import { quoted } from "../../lib/errors.js";
import { Amounts } from "./amounts.js";
import { unescapeCell } from "./cells.js";
import { findColumns, findLookalike, headingKey, LIMIT_HEADINGS, unreadNote } from "./columns.js";
import { type Draft, type ReadOptions, skuChecker } from "./products.js";
import type { FileReport } from "./report.js";
import { SHEET_HEADINGS } from "./sheet.js";
import { type FileTable, forEachPausing, type Row } from "./table.js";
import { type UnterminatedAmount, unterminatedAmounts } from "./truncation.js";

const { sku, currency } = SHEET_HEADINGS;
const HEADINGS = { sku, currency, ...LIMIT_HEADINGS };

/** Lays a table of costs and floors over the products. An empty cell leaves the catalog's value. */
export async function overlayCosts(
  { products, drafts }: { products: readonly Product[]; drafts: readonly Draft[] },
  table: FileTable,
  options: ReadOptions,
  report: FileReport,
): Promise<{ products: Product[]; unterminated: UnterminatedAmount[] }> {
  // catalog.columns describes the catalog's file, not this one.
  const own = { currency: options.currency };
  const columns = findColumns(table.header, HEADINGS, own, report);
  const { cell, has } = columns;
  if (!has("sku") || !(has("cost") || has("floor")) || findLookalike(columns, LIMIT_FIELDS, own)) {
    throw report.error(
      'must head its columns "sku", and "cost" or "floor" or both' +
        (columns.unread.length > 0 ? `; ${unreadNote(columns)}` : ""),
    );
  }
  if (columns.unread.length > 0) report.note(unreadNote(columns));
  const amounts = new Amounts(options.currency, options.decimal, report);
  amounts.checkFileCurrency(table, columns.signs);

  const rows: Row[] = [];
  await table.eachRow((row) => {
    amounts.observe("cost", cell(row, "cost"), row.place);
    amounts.observe("floor", cell(row, "floor"), row.place);
    rows.push(row);
  });

  const bySku = new Map<string, Product>();
  await forEachPausing(products, (product) => bySku.set(product.sku, product));
  const checkSku = skuChecker(report);
  const listed = new Set<string>();
  const unknown = new Map<string, Row>();
  await forEachPausing(rows, (row) => {
    const sku = unescapeCell(cell(row, "sku"));
    checkSku(sku, row.place);
    amounts.checkRowCurrency([cell(row, "currency"), cell(row, "cost_currency")], row.place);
    const product = bySku.get(sku);
    const cost = amounts.read("cost", cell(row, "cost"), row.place, product?.price);
    const floor = amounts.read("floor", cell(row, "floor"), row.place, product?.price);
    if (product) {
      listed.add(sku);
      bySku.set(sku, { ...product, ...(cost ? { cost } : {}), ...(floor ? { floor } : {}) });
    } else {
      unknown.set(looseSku(sku), row);
      report.note("ignored, as the catalog sells no such SKU", row.place);
    }
  });

  // A discontinued SKU is harmless. A misspelt one, or a parent's, leaves a product unprotected.
  await forEachPausing(unknown.size > 0 ? drafts : [], ({ sku, parent }) => {
    if (listed.has(sku) || !bySku.has(sku)) return;
    const misspelt = unknown.get(looseSku(sku));
    const row = misspelt ?? (parent ? unknown.get(looseSku(parent)) : undefined);
    if (!row) return;
    const cause = misspelt
      ? `is not in the catalog. Is it ${quoted(sku)}?`
      : `is sold as variants. Give its variant ${quoted(sku)} a row of its own`;
    report.fault(row.place, `the SKU ${quoted(cell(row, "sku"))} ${cause}`);
  });
  report.throwFaults();
  if (listed.size === 0) throw report.error("names no SKU that the catalog sells");
  const last = rows.at(-1);
  const unterminated = unterminatedAmounts(
    table,
    columns,
    last && unescapeCell(cell(last, "sku")),
    report,
  );
  return { products: [...bySku.values()], unterminated };
}

/** Without case, punctuation, or the leading zeros that a spreadsheet drops. */
function looseSku(sku: string): string {
  return headingKey(sku).replace(/^0+/, "");
}
