import { readDuration } from "../../config/values.js";
import { PRODUCT_LIMITS } from "../../core/catalog/catalog.js";
import { quoted } from "../../lib/errors.js";
import { memoize } from "../../lib/memoize.js";
import { descriptionOf, splitList, unescapeCell, yesOrNo } from "./cells.js";
import {
  findColumns,
  findLimitLookalike,
  findLookalike,
  LIMIT_HEADINGS,
  requireColumns,
  unreadNote,
} from "./columns.js";
import type { Draft, FormatReader } from "./products.js";
import type { FileReport } from "./report.js";
import { LIST_MARK, type Row } from "./table.js";

/** Google's attribute names are among these, so a feed is read as a sheet. */
export const SHEET_HEADINGS = {
  sku: `sku, variant sku, product sku, item sku, sku code; item number, item no, item code,
    product code, article number, artikelnummer, art nr, référence, referencia; id, product id,
    item id, offer id, code`,
  parent: "item_group_id; parent sku",
  title: `title, product title, product name, item name; name, bezeichnung, titel, nom, nombre;
    product, item`,
  price: `price, regular price, list price, retail price, selling price, sales price, unit price,
    preis, verkaufspreis, prix, precio, prezzo, prijs`,
  sale_price: "sale price, special price, promo price, discounted price, angebotspreis",
  sale_from: "sale from, sale start, sale starts, sale start date",
  sale_until: "sale until, sale to, sale end, sale ends, sale end date",
  sale_dates: "sale_price_effective_date",
  ...LIMIT_HEADINGS,
  currency: "currency, currency code, price currency, währung, devise, moneda",
  stock: `stock, stock quantity, stock level, inventory, inventory quantity, on hand, bestand,
    lagerbestand; quantity, qty`,
  available: "available, availability; in stock, active",
  tags: "tags, tag",
  category: "product_type; category, categories",
  label0: "custom_label_0",
  label1: "custom_label_1",
  label2: "custom_label_2",
  label3: "custom_label_3",
  label4: "custom_label_4",
  lead_time: "lead time",
  lead_days: "lead time days, lead days",
  platform_id: "platform id",
  url: "url, product url; link",
  gtin: "gtin; ean; upc; barcode; isbn",
  mpn: "mpn, manufacturer part number",
  brand: "brand, marke, marque, marca; manufacturer",
  description: "description, beschreibung, descripción; summary",
} as const;

const GROUPS = ["category", "label0", "label1", "label2", "label3", "label4"] as const;
const SALE_DATES = ["sale_from", "sale_until"] as const;
const SOLD = /^(in.?stock|available|pre.?order|back.?order|limited.availability|build.to.order)$/i;
const NOT_SOLD = /^(out.?of.?stock|sold.?out|unavailable|discontinued)$/i;

/** A merchant's own sheet, JSON, or a Google Merchant feed: one product to a row. */
export function sheetReader({ isFeed }: { isFeed: boolean }): FormatReader {
  return async (table, options, report) => {
    const columns = findColumns(table.header, SHEET_HEADINGS, options, report);
    requireColumns(columns, ["sku", "title", "price"], report);
    // A feed's attributes have fixed names. In a sheet, a sale with unread dates would never end.
    const sale = columns.has("sale_price") ? SALE_DATES : (["sale_price"] as const);
    const hasOwnNames = !isFeed && !columns.has("sale_dates");
    const lookalike = findLookalike(columns, hasOwnNames ? sale : [], options);
    if (lookalike) throw report.error(lookalike);
    if (!isFeed && columns.unread.length > 0) report.note(unreadNote(columns));
    const { cell } = columns;
    const groups = GROUPS.filter(columns.has);
    const currencies = (["currency", "cost_currency"] as const).filter(columns.has);

    // Most products share their list of tags with others, so this saves both time and memory.
    const tagsOf = memoize(2000, (list) => splitList(list, /[,;|]/));

    const drafts: Draft[] = [];
    await table.eachRow((row) => {
      const [from, until] = saleDates(cell(row, "sale_dates"), row, report);
      const available = cell(row, "available");
      // In an inventory report, the column "Available" holds the number of units.
      const isCount = !columns.has("stock") && /^(?![01]$)-?\d/.test(available);
      const tags = tagsOf(cell(row, "tags"));
      const days = cell(row, "lead_days");
      drafts.push({
        place: row.place,
        sku: unescapeCell(cell(row, "sku")),
        parent: cell(row, "parent"),
        title: cell(row, "title"),
        price: cell(row, "price"),
        sale_price: cell(row, "sale_price"),
        sale_from: from ?? cell(row, "sale_from"),
        sale_until: until ?? cell(row, "sale_until"),
        cost: cell(row, "cost"),
        floor: cell(row, "floor"),
        stock: isCount ? available : cell(row, "stock"),
        currencies: currencies.length > 0 ? currencies.map((name) => cell(row, name)) : undefined,
        available: isCount || availability(available, row, report),
        tags: groups.reduce((all, name) => all.concat(levelsOf(cell(row, name))), tags),
        leadTime: leadTime(days ? `${days} days` : cell(row, "lead_time"), row, report),
        platformId: cell(row, "platform_id"),
        url: firstOf(cell(row, "url")),
        gtin: firstOf(cell(row, "gtin")),
        mpn: cell(row, "mpn"),
        brand: cell(row, "brand"),
        description: descriptionOf(cell(row, "description")),
      });
    });
    const limit = findLimitLookalike(columns, drafts, options);
    if (limit) throw report.error(limit);
    return { drafts, columns };
  };
}

function firstOf(list: string): string {
  return list.includes(LIST_MARK) ? list.slice(0, list.indexOf(LIST_MARK)) : list;
}

/** "Home > Kitchen" is both Home and Kitchen. */
function levelsOf(categories: string): string[] {
  return splitList(categories, /,/).flatMap((path) => splitList(path, />/));
}

function saleDates(range: string, { place }: Row, report: FileReport): string[] {
  const ends = range === "" ? [] : range.split("/").map((end) => end.trim());
  if (ends.length === 0 || ends.length === 2) return ends;
  report.fault(
    place,
    `the sale's dates ${quoted(range)} must be a start and an end around one "/"`,
  );
  return [];
}

function availability(text: string, { place }: Row, report: FileReport): boolean {
  if (text === "" || SOLD.test(text)) return true;
  const available = NOT_SOLD.test(text) ? false : yesOrNo(text);
  if (available === undefined) {
    report.fault(
      place,
      `the availability ${quoted(text)} must be yes, no, in stock or out of stock`,
    );
  }
  return available ?? false;
}

function leadTime(text: string, { place }: Row, report: FileReport): number | undefined {
  if (text === "") return undefined;
  const length = readDuration(text);
  if (length !== undefined && length <= PRODUCT_LIMITS.leadTime) return length;
  report.fault(place, `the lead time ${quoted(text)} must be at most 730 days, with its unit: 5d`);
  return undefined;
}
