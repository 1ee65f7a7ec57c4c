// Reads a catalog file in four steps: bytes to UTF-8, text to a table (CSV, XML or JSON), the table
// to drafts (a reader for each export format), and the drafts to checked products.

import type { Product } from "../../core/catalog/catalog.js";
import {
  CellFault,
  currenciesOf,
  currencyInHeading,
  readNumeral,
  standsFor,
} from "../../core/catalog/written-amounts.js";
import { isNone } from "./cells.js";
import { type ColumnOptions, headingKey, keysOf } from "./columns.js";
import { overlayCosts } from "./costs.js";
import { readCsv } from "./csv.js";
import { toUtf8 } from "./encoding.js";
import { readJson } from "./json.js";
import { type Drafts, type FormatReader, type ReadOptions, toProducts } from "./products.js";
import { FileReport } from "./report.js";
import { SHEET_HEADINGS, sheetReader } from "./sheet.js";
import { readShopify, SHOPIFY_HEADINGS } from "./shopify.js";
import type { FileTable } from "./table.js";
import { type UnterminatedAmount, unterminatedAmounts } from "./truncation.js";
import { readWooCommerce, WOOCOMMERCE_HEADINGS } from "./woocommerce.js";
import { readXml } from "./xml.js";

export type CatalogFormat = "shopify" | "woocommerce" | "google" | "json" | "sheet";

export interface NamedBytes {
  readonly name: string;
  readonly bytes: Buffer;
}

export interface ParsedCatalog {
  readonly format: CatalogFormat;
  readonly products: Product[];
  readonly notes: string[];
  /** The amounts that may have been cut short, for `refuseTruncation`. */
  readonly unterminated: readonly UnterminatedAmount[];
}

/** What `init` can tell about a file before there is a configuration. */
export interface Inspection {
  readonly format: CatalogFormat;
  /** Only if the file leaves no doubt: "$" does not name one. */
  readonly currency?: string;
  readonly products: number;
  readonly withCosts: number;
  readonly withFloors: number;
  readonly notes: readonly string[];
}

const READERS: Record<CatalogFormat, FormatReader> = {
  shopify: readShopify,
  woocommerce: readWooCommerce,
  google: sheetReader({ isFeed: true }),
  json: sheetReader({ isFeed: false }),
  sheet: sheetReader({ isFeed: false }),
};

/** Each completes the sentence "The catalog is". */
export const FORMAT_NAMES: Record<CatalogFormat, string> = {
  shopify: "a Shopify export",
  woocommerce: "a WooCommerce export",
  google: "a Google Merchant feed",
  json: "a JSON file",
  sheet: "a sheet",
};

const KNOWN_HEADINGS = [SHEET_HEADINGS, SHOPIFY_HEADINGS, WOOCOMMERCE_HEADINGS]
  .flatMap((headings) => Object.values<string>(headings))
  .flatMap(keysOf);

/** Recognises the file by its content. Throws a SetupError that gives each fault's row and cause. */
export async function readCatalog(
  file: NamedBytes,
  options: ReadOptions,
  costs?: NamedBytes,
): Promise<ParsedCatalog> {
  const report = new FileReport(file.name);
  const table = await readTable(file.bytes, options, report);
  const format = formatOf(table);
  const drafts = await READERS[format](table, options, report);
  const products = await toProducts(table, drafts, options, report);
  const unterminated = unterminatedAmounts(table, drafts.columns, products.at(-1)?.sku, report);
  if (!costs) return { format, products, notes: report.notes(), unterminated };

  const costsReport = new FileReport(costs.name);
  const costsTable = await readTable(costs.bytes, options, costsReport);
  const overlaid = await overlayCosts({ ...drafts, products }, costsTable, options, costsReport);
  return {
    format,
    products: overlaid.products,
    notes: [...report.notes(), ...costsReport.notes()],
    unterminated: [...overlaid.unterminated, ...unterminated],
  };
}

/** Says what a file is, before the store's currency is known. It does not check the amounts. */
export async function inspect(file: NamedBytes): Promise<Inspection> {
  const report = new FileReport(file.name);
  const table = await readTable(file.bytes, {}, report);
  const format = formatOf(table);
  const found = await READERS[format](table, {}, report);
  report.throwFaults();
  const isSet = (amount: string): boolean => !isNone(amount) && /[1-9１-９]/.test(amount);
  const priced = found.drafts.filter(({ price }) => isSet(price));
  return {
    format,
    currency: statedCurrency(table, found),
    products: priced.length,
    withCosts: priced.filter(({ cost }) => isSet(cost)).length,
    withFloors: priced.filter(({ floor }) => isSet(floor)).length,
    notes: report.notes(),
  };
}

async function readTable(
  raw: Buffer,
  options: ColumnOptions & { encoding?: string },
  report: FileReport,
): Promise<FileTable> {
  const bytes = toUtf8(raw, options.encoding, report);
  const start = bytes.toString("utf8", 0, 4096).trimStart();
  if (start === "" && bytes.length <= 4096) throw report.error("is empty");
  if (/^<(!doctype )?html/i.test(start)) throw report.error("is a web page, not a product export");
  if (start.startsWith("<")) return readXml(bytes, report);
  // A .json file that begins with a comment gets the JSON reader's message, not the CSV reader's.
  const isCommentedJson = /\.json$/i.test(report.file) && start.startsWith("/");
  if (/^(\{|\[\s*([[\]{"\d]|$))/.test(start) || isCommentedJson) return readJson(bytes, report);

  const named = Object.values(options.columns ?? {}).map((name) => headingKey(name ?? ""));
  const known = new Set([...KNOWN_HEADINGS, ...named]);
  const isHeading = (cell: string): boolean =>
    known.has(headingKey(cell)) ||
    known.has(headingKey(currencyInHeading(cell, options.currency)?.name ?? ""));
  return readCsv(bytes, isHeading, report);
}

function formatOf({ syntax, header }: FileTable): CatalogFormat {
  if (syntax !== "csv") return syntax === "xml" ? "google" : "json";
  const keys = new Set(header.map(headingKey));
  const has = (names: string): boolean => keysOf(names).some((key) => keys.has(key));
  if (has(SHOPIFY_HEADINGS.handle) && has("Option1 value, Variant Price, URL handle")) {
    return "shopify";
  }
  const woo = WOOCOMMERCE_HEADINGS;
  if (has(woo.type) && has(woo.price) && has(`${woo.id}, ${woo.published}, ${woo.parent}`)) {
    return "woocommerce";
  }
  return has("id") && has("link, image_link") && has("availability") ? "google" : "sheet";
}

function statedCurrency(table: FileTable, { drafts, columns }: Drafts): string | undefined {
  const stated = new Set<string | undefined>([
    ...(table.currencies ?? []),
    ...columns.signs.map(({ sign }) => sign),
  ]);
  for (const { price, currencies = [] } of drafts) {
    const numeral = readNumeral(price);
    for (const sign of numeral instanceof CellFault ? [] : numeral.affixes) stated.add(sign);
    stated.add(currencies[0]);
  }
  const signs = [...stated].flatMap((sign) => sign || []);
  const named = new Set(signs.flatMap(currenciesOf));
  const agreed = [...named].filter((code) => signs.every((sign) => standsFor(sign, code)));
  return agreed.length === 1 ? agreed[0] : undefined;
}
