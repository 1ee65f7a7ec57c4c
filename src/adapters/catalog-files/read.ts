// Reads a catalog file in steps: its bytes to a table (CSV, XML, JSON or a workbook), the table's
// rows to drafts by the columns of its format, and the drafts to checked products.

import { FILE_LIMITS, type Product } from "../../core/catalog/catalog.js";
import { quoted } from "../../lib/errors.js";
import { CellFault, currenciesOf, readNumeral, standsFor } from "../../protocol/written-amounts.js";
import { overlayCosts } from "./costs.js";
import { readCsv } from "./csv.js";
import { toUtf8 } from "./encoding.js";
import { AMOUNT_HEADINGS, formatOf, KNOWN_HEADINGS } from "./formats/formats.js";
import { readJson } from "./json.js";
import { isNone } from "./reader/cells.js";
import {
  type ColumnOptions,
  type Columns,
  headingKey,
  keysOf,
  unreadNote,
} from "./reader/columns.js";
import type { Draft } from "./reader/draft.js";
import type { Format } from "./reader/format.js";
import { currencyInHeading } from "./reader/heading-currencies.js";
import { looksLike, refuseLookalikes } from "./reader/lookalikes.js";
import { TooLargeForHeap } from "./reader/memory.js";
import { type Listing, type ReadOptions, toListings } from "./reader/products.js";
import { FileReport } from "./reader/report.js";
import { type Drafts, readRows } from "./reader/rows.js";
import { type FileTable, forEachPausing, type Headings, tooManyRows } from "./reader/table.js";
import { joinVariants } from "./reader/variants.js";
import { type UnterminatedAmount, unterminatedAmounts } from "./truncation.js";
import { isZip, readWorkbook, type SheetChoice } from "./workbook.js";
import { readXml } from "./xml.js";

/** Up to this many rows that cannot be read are a slip, however few the others. */
const FEW_ROWS = 3;

export interface NamedBytes {
  readonly name: string;
  readonly bytes: Buffer;
}

interface Findings {
  /** Such as `shopify` or `sheet`. */
  readonly format: string;
  /** Completes the sentence "The catalog is". */
  readonly formatName: string;
  readonly notes: readonly string[];
}

export interface ParsedCatalog extends Findings {
  readonly products: Product[];
  /** The amounts that may have been cut short, for `refuseTruncation`. */
  readonly unterminated: readonly UnterminatedAmount[];
}

/** What `init` can tell about a file before there is a configuration. */
export interface Inspection extends Findings {
  /** Only if the file leaves no doubt: "$" does not name one. */
  readonly currency?: string;
  readonly products: number;
  readonly withCosts: number;
  readonly withFloors: number;
}

/**
 * Recognises the file by its content. A row that cannot be read is left out with a note. A fault
 * that casts doubt on the whole file throws a SetupError, which gives its row and cause.
 */
export function readCatalog(
  file: NamedBytes,
  options: ReadOptions,
  costs?: NamedBytes,
): Promise<ParsedCatalog> {
  return readProducts(file, options, costs).catch((error: unknown) => {
    if (!(error instanceof TooLargeForHeap)) throw error;
    throw new TooLargeForHeap(costs ? `${file.name}, with ${costs.name},` : file.name);
  });
}

async function readProducts(
  file: NamedBytes,
  options: ReadOptions,
  costs?: NamedBytes,
): Promise<ParsedCatalog> {
  const report = new FileReport(file.name);
  const table = await readTable(file.bytes, options, { only: options.sheet }, report);
  const format = formatOf(table, report);
  const read = await readDrafts(table, format, options, report);
  refuseOtherTaxBasis(read.columns, format, options, report);
  let listings = await toListings(read, format, options, report);
  const last = listings.at(-1)?.draft;
  const lastSku = last && last.place === read.lastPlace ? last.sku : undefined;
  const unterminated = unterminatedAmounts(table, read, lastSku, report);

  const costsReport = new FileReport(costs?.name ?? "");
  if (costs && listings.length > 0) {
    const costsTable = await readTable(
      costs.bytes,
      options,
      { except: options.sheet },
      costsReport,
    );
    const overlay = await overlayCosts(listings, costsTable, options, costsReport);
    listings = overlay.listings;
    unterminated.unshift(...overlay.unterminated);
  }
  const products = await productsOf(listings, options, report);
  const notes = [...report.notes(), ...costsReport.notes()];
  return { format: format.id, formatName: format.name, products, notes, unterminated };
}

/** Says what a file is, before the store's currency is known. It does not check the amounts. */
export async function inspect(file: NamedBytes): Promise<Inspection> {
  const report = new FileReport(file.name);
  const table = await readTable(file.bytes, {}, {}, report);
  const format = formatOf(table, report);
  const found = await readDrafts(table, format, { pricesIncludeTax: false }, report);
  const isSet = (amount: string): boolean => !isNone(amount) && /[1-9１-９]/.test(amount);
  const priced = found.drafts.filter(
    ({ price, surcharge, fault }) => !fault && isSet(price + surcharge),
  );
  return {
    format: format.id,
    formatName: format.name,
    currency: statedCurrency({ ...found, drafts: priced }),
    products: priced.length,
    withCosts: priced.filter(({ cost }) => isSet(cost)).length,
    withFloors: priced.filter(({ floor }) => isSet(floor)).length,
    notes: report.notes(),
  };
}

async function readTable(
  raw: Buffer,
  options: ColumnOptions & { encoding?: string },
  sheet: SheetChoice,
  report: FileReport,
): Promise<FileTable> {
  if (isZip(raw)) return readWorkbook(raw, headingsFor(options), sheet, report);
  const bytes = toUtf8(raw, options.encoding, report);
  const start = bytes.toString("utf8", 0, 4096).trimStart();
  if (start === "" && bytes.length <= 4096) throw report.error("is empty");
  if (/^<(!doctype )?html/i.test(start)) throw report.error("is a web page, not a product export");
  if (start.startsWith("<")) return readXml(bytes, report);
  // A .json file that begins with a comment gets the JSON reader's message, not the CSV reader's.
  const isCommentedJson = /\.json$/i.test(report.file) && start.startsWith("/");
  if (/^(\{|\[\s*([[\]{"\d]|$))/.test(start) || isCommentedJson) return readJson(bytes, report);
  return readCsv(bytes, headingsFor(options), report);
}

function headingsFor({ columns = {}, currency }: ColumnOptions): Headings {
  const named = new Set(Object.values(columns).map((name) => headingKey(name ?? "")));
  const isAmong = (keys: ReadonlySet<string>, cell: string): boolean =>
    keys.has(headingKey(cell)) ||
    keys.has(headingKey(currencyInHeading(cell, currency)?.name ?? ""));
  return {
    isKnown: (cell) => named.has(headingKey(cell)) || isAmong(KNOWN_HEADINGS, cell),
    isAmount: (cell) =>
      isAmong(AMOUNT_HEADINGS, cell) ||
      headingKey(cell) === headingKey(columns.price ?? "price") ||
      looksLike("cost", cell, currency) ||
      looksLike("floor", cell, currency),
    advice:
      "such as: sku, title, price. If yours have other names, give them under catalog.columns.",
  };
}

/** The drafts of what the shop sells. `lastPlace` is that of the file's last row, sold or not. */
async function readDrafts(
  table: FileTable,
  format: Format,
  options: ColumnOptions,
  report: FileReport,
): Promise<Drafts & { lastPlace: number | undefined }> {
  const read = await readRows(table, format, options, report, ({ fields, unread }) => {
    const required = [...(format.keyedBy ? [] : ["sku" as const]), "title", "price"] as const;
    const missing = required.find((field) => !fields.has(field));
    if (missing === undefined) return;
    throw report.error(
      `has no ${missing} column. Head one "${missing}", or name it in catalog.columns.${missing}` +
        (unread.length > 0 ? `; ${unreadNote(unread)}` : ""),
    );
  });
  const { columns, filled } = read;
  const rows: Draft[] = [];
  await forEachPausing(format.regroup?.(read.drafts) ?? read.drafts, (draft) => {
    if (rows.push(draft) > FILE_LIMITS.rows) throw tooManyRows(report);
  });
  refuseLookalikes(read, format, options, report);
  const drafts = await joinVariants(rows, format, report);

  const caveat = format.caveat?.(drafts, (field) => columns.fields.has(field));
  if (caveat) report.note(caveat);
  const empty = columns.unread.filter((column) => column.key && !filled.includes(column));
  if (filled.length + empty.length > 0) report.note(unreadNote([...filled, ...empty]));
  return { ...read, drafts, lastPlace: rows.at(-1)?.place };
}

function refuseOtherTaxBasis(
  { fields }: Columns,
  { prices }: Format,
  { pricesIncludeTax }: ReadOptions,
  report: FileReport,
): void {
  const column = fields.get("price");
  if (!prices || !column || pricesIncludeTax === undefined) return;
  if (!keysOf(pricesIncludeTax ? prices.withoutTax : prices.withTax).includes(column.bare)) return;
  throw report.error(
    `the column ${quoted(column.heading)} is ${pricesIncludeTax ? "without" : "with"} tax, but ` +
      `store.prices_include_tax is ${pricesIncludeTax}`,
  );
}

/** Throws a SetupError if too little is left to be taken for the shop's catalog. */
async function productsOf(
  listings: readonly Listing[],
  { isReplacement }: ReadOptions,
  report: FileReport,
): Promise<Product[]> {
  const products: Product[] = [];
  await forEachPausing(listings, ({ draft, product }) => {
    if (draft.fault) report.reject(draft.place, draft.fault);
    else products.push(product);
  });
  if (products.length === 0) throw report.refusal("holds no products that can be sold");
  const { rejected, unit } = report;
  if (!isReplacement && rejected > Math.max(products.length, FEW_ROWS)) {
    throw report.refusal(`most of its ${unit}s cannot be read: ${rejected} of them`);
  }
  return products;
}

function statedCurrency({ drafts, units }: Drafts): string | undefined {
  const stated = new Set(units.map(({ sign }) => sign));
  for (const { price, currency } of drafts) {
    const numeral = readNumeral(price);
    for (const sign of numeral instanceof CellFault ? [] : numeral.affixes) stated.add(sign);
    stated.add(currency);
  }
  const signs = [...stated].filter((sign) => sign !== "");
  const named = new Set(signs.flatMap(currenciesOf));
  const agreed = [...named].filter((code) => signs.every((sign) => standsFor(sign, code)));
  return agreed.length === 1 ? agreed[0] : undefined;
}
