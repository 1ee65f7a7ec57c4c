// Finds the columns that a format's table names.

import { type CatalogSettings, NAMED_COLUMNS } from "../../../config/schema.js";
import { fold } from "../../../core/catalog/catalog.js";
import { LIMIT_FIELDS } from "../../../core/catalog/catalog-store.js";
import { quoted } from "../../../lib/errors.js";
import { standsFor } from "../../../protocol/written-amounts.js";
import { AMOUNT_FIELDS } from "./amounts.js";
import type { Field } from "./draft.js";
import { type Format, LIMIT_HEADINGS, type Meaning } from "./format.js";
import { currencyInHeading, unitInHeading } from "./heading-currencies.js";
import type { FileReport } from "./report.js";

/** How much of a note may go on the names of columns. */
const MAX_NAMES_LENGTH = 1500;

const AMOUNTS: readonly Field[] = AMOUNT_FIELDS;

export interface ColumnOptions
  extends Pick<CatalogSettings, "columns" | "ignore_columns" | "markets"> {
  readonly currency?: string;
  readonly otherCurrencies?: readonly string[];
  /** Unknown where there is no configuration. */
  readonly pricesIncludeTax?: boolean;
}

export interface Column {
  readonly heading: string;
  readonly index: number;
  readonly key: string;
  /** The key without its currency. */
  readonly bare: string;
  /** The currency code, sign or other unit in the heading, if any. */
  readonly sign: string;
  /** Set if `catalog.ignore_columns` lists it. */
  readonly isIgnored: boolean;
}

/** Any format may have these, besides its own headings with a currency after them. */
const OTHER_HEADINGS = {
  price: "price",
  sale_price: "sale price",
  compare_at: "compare at price",
  /** Shopify's word for whether a product is sold in a market. */
  included: "included",
} as const;

type PriceField = keyof typeof OTHER_HEADINGS;

/** A column of one of the store's other currencies, such as `price_eur`. */
export interface OtherColumn extends Column {
  readonly currency: string;
  readonly field: PriceField;
}

export interface Columns {
  readonly fields: ReadonlyMap<Field, Column>;
  readonly meanings: readonly { readonly meaning: Meaning; readonly columns: readonly Column[] }[];
  /** Their cells go to a draft's `otherPrices`, in this order. */
  readonly others: readonly OtherColumn[];
  readonly unread: readonly Column[];
}

export function findColumns(
  header: readonly string[],
  format: Format,
  options: ColumnOptions,
  report: FileReport,
): Columns {
  const ignored = new Set(options.ignore_columns?.map(headingKey));
  const all = header.map((heading, index): Column => {
    const { name = heading, sign = unitInHeading(heading, options.currency) } =
      currencyInHeading(heading, options.currency) ?? {};
    const [key, bare] = [headingKey(heading), headingKey(name)];
    return { heading: heading.trim(), index, key, bare, sign, isIgnored: ignored.has(key) };
  });
  const wanted = all.filter(({ isIgnored }) => !isIgnored);
  const others = findOtherColumns(wanted, format, options, report);
  const usable = wanted.filter((column) => !others.some(({ index }) => index === column.index));
  const named = new Set(Object.values(options.columns ?? {}).map((name) => headingKey(name ?? "")));
  const free = usable.filter(({ key }) => !named.has(key));

  const fields = findFields(usable, free, format, options, report);
  const meanings = Object.entries(format.columns ?? {})
    .map(([headings, meaning]) => ({ meaning, columns: columnsUnder(headings, free) }))
    .filter(({ columns }) => columns.length > 0);
  const read = new Set([...fields.values(), ...meanings.flatMap(({ columns }) => columns)]);
  const unread = all.filter(
    (column) => !read.has(column) && (column.isIgnored || usable.includes(column)),
  );
  if (others.length > 0) meanings.push({ meaning: otherPrices, columns: others });
  return { fields, meanings, others, unread };
}

const otherPrices: Meaning = (cells, draft) => {
  draft.otherPrices = cells;
};

function findFields(
  usable: readonly Column[],
  free: readonly Column[],
  format: Format,
  { currency, columns = {}, pricesIncludeTax }: ColumnOptions,
  report: FileReport,
): Map<Field, Column> {
  const headings = { ...format.fields, price: priceHeadings(format, pricesIncludeTax) };
  const named: Readonly<Record<string, string | undefined>> = columns;
  for (const [field, name = "none"] of Object.entries(named)) {
    if (field in headings || name.toLowerCase() === "none") continue;
    throw report.error(`is in a format that has no ${field}. Remove catalog.columns.${field}`);
  }

  function candidates(field: Field, names: string): Column[] {
    const name = named[field];
    if (name !== undefined) {
      const found = usable.filter(({ key }) => key === headingKey(name));
      if (found.length > 0 || name.toLowerCase() === "none") return found;
      throw report.error(`has no column ${quoted(name)}, which catalog.columns.${field} names`);
    }
    for (const keys of names.split(";").map(keysOf)) {
      const found = free.filter(({ key, bare }) =>
        keys.includes(AMOUNTS.includes(field) ? bare : key),
      );
      const own = found.filter(({ sign }) => !sign || standsFor(sign, currency));
      if (found.length > 0) return own.length > 0 ? own : found;
    }
    return [];
  }

  const chosen = new Map<Field, Column>();
  for (const [field, names] of Object.entries(headings) as [Field, string][]) {
    const [column, rival] = candidates(field, names);
    if (column && rival) {
      let advice = "Rename or remove one";
      if (column.key !== rival.key && NAMED_COLUMNS.includes(field)) {
        advice = `Name the right one in catalog.columns.${field}`;
      }
      throw report.error(
        `both ${quoted(column.heading)} and ${quoted(rival.heading)} could be the ${field}. ${advice}`,
      );
    }
    if (column) chosen.set(field, column);
  }
  return chosen;
}

function findOtherColumns(
  columns: readonly Column[],
  format: Format,
  options: ColumnOptions,
  report: FileReport,
): OtherColumn[] {
  const { currency: home, otherCurrencies = [], markets = {} } = options;
  const stray = Object.keys(markets).find((code) => !otherCurrencies.includes(code));
  if (stray) throw report.error(`catalog.markets names ${stray}, which store.currencies lacks`);

  return otherCurrencies.flatMap((currency) => {
    const market = markets[currency];
    const suffix = headingKey(market ?? currency);
    // "$" could be any dollar, so a sign counts only if no other currency of the store has it.
    const rivals = [home, ...otherCurrencies.filter((other) => other !== currency)];
    const isOwnSign = (sign: string): boolean =>
      standsFor(sign, currency) && !rivals.some((rival) => standsFor(sign, rival));
    const under = (headings: string): Column[] => {
      const keys = keysOf(headings);
      return columns.filter(
        ({ key, bare, sign }) =>
          keys.some((each) => key === each + suffix) ||
          (market === undefined && keys.includes(bare) && isOwnSign(sign)),
      );
    };

    const [limit] = LIMIT_FIELDS.flatMap((field) => under(LIMIT_HEADINGS[field]));
    if (limit) {
      throw report.error(
        `the column ${quoted(limit.heading)} cannot be read: costs and floors are given in ${home}, and converted. Remove it, or list it under catalog.ignore_columns`,
      );
    }
    if (!format.fields.price) return [];
    const found = (Object.keys(OTHER_HEADINGS) as PriceField[]).flatMap((field) => {
      const own = field === "included" ? undefined : format.fields[field];
      const [column, rival] = under(`${OTHER_HEADINGS[field]}, ${own ?? ""}`);
      if (column && rival) {
        throw report.error(
          `both ${quoted(column.heading)} and ${quoted(rival.heading)} could be the ${currency} ${OTHER_HEADINGS[field]}. Rename or remove one`,
        );
      }
      return column ? [{ ...column, currency, field }] : [];
    });
    if (found.some(({ field }) => field === "price")) return found;
    const wanted = market === undefined ? `price_${currency.toLowerCase()}` : `Price / ${market}`;
    report.note(`has no column ${quoted(wanted)}, so nothing is offered in ${currency}`);
    return [];
  });
}

function priceHeadings({ fields, prices }: Format, includeTax: boolean | undefined): string {
  if (!prices) return fields.price ?? "";
  const { withTax, withoutTax } = prices;
  if (includeTax === undefined) return `${withTax}, ${withoutTax}; ${fields.price}`;
  const [own, other] = includeTax ? [withTax, withoutTax] : [withoutTax, withTax];
  return `${own}; ${fields.price}; ${other}`;
}

/** In the order of the list and then of their numbers, wherever they stand in the file. */
function columnsUnder(headings: string, columns: readonly Column[]): Column[] {
  return headings.split(",").flatMap((heading) => {
    const parts = heading.split(/([#*])/);
    const pattern = parts.map((part) => ({ "#": "\\d+", "*": ".+" })[part] ?? headingKey(part));
    const matcher = new RegExp(`^${pattern.join("")}$`, "u");
    return columns
      .filter(({ key }) => matcher.test(key))
      .sort((a, b) => a.key.localeCompare(b.key, "en", { numeric: true }));
  });
}

/** Counts the columns, and names as many as a note can hold. */
export function unreadNote(unread: readonly Column[]): string {
  let length = 0;
  const names = unread
    .map(({ heading, index }) => (heading ? quoted(heading) : `column ${index + 1}`))
    .filter((name) => {
      length += name.length + 2;
      return length <= MAX_NAMES_LENGTH;
    });
  const more = unread.length > names.length ? ` and ${unread.length - names.length} more` : "";
  const count = unread.length === 1 ? "1 column is" : `${unread.length} columns are`;
  return `${count} not read: ${names.join(", ")}${more}`;
}

/** "Sale price", "sale_price", "salePrice" and "g:sale_price" are the same heading. */
export function headingKey(heading: string): string {
  return fold(heading.slice(0, 300))
    .replace(/^\s*g:/, "")
    .replace(/[^\p{L}\p{N}]/gu, "");
}

export function keysOf(names: string): string[] {
  return names
    .split(/[,;]/)
    .map(headingKey)
    .filter((key) => key !== "");
}
