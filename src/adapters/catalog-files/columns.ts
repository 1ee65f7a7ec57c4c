import { type CatalogSettings, NAMED_COLUMNS } from "../../config/schema.js";
import { fold } from "../../core/catalog/catalog.js";
import { currencyInHeading, standsFor, unitInHeading } from "../../core/catalog/written-amounts.js";
import { quoted } from "../../lib/errors.js";
import { AMOUNT_FIELDS, type AmountField } from "./amounts.js";
import type { Report } from "./report.js";
import type { Row } from "./table.js";

/**
 * The names of each field's column, separated by commas. Names after a semicolon count only where
 * none before it is there: `id` is the SKU only in a file that has no `sku`.
 */
export type Headings<Field extends string> = Readonly<Record<Field, string>>;

export interface ColumnOptions {
  readonly currency?: string;
  readonly columns?: CatalogSettings["columns"];
}

export interface Columns<Field extends string> {
  has(field: Field): boolean;
  heading(field: Field): string | undefined;
  /** Trimmed, and empty if there is no such column. */
  cell(row: Row, field: Field): string;
  /** The currency codes, signs or other units in the headings of the amounts that are read. */
  readonly signs: readonly { readonly heading: string; readonly sign: string }[];
  readonly unread: readonly string[];
  /** The amount in the last column, which is where a file that was cut short still looks whole. */
  readonly lastAmount: AmountField | undefined;
}

const AMOUNTS: readonly string[] = AMOUNT_FIELDS;

/** "Sale price", "sale_price", "salePrice" and "g:sale_price" are the same heading. */
export function headingKey(heading: string): string {
  return fold(heading.slice(0, 300))
    .replace(/^\s*g:/, "")
    .replace(/[^\p{L}\p{N}]/gu, "");
}

export function keysOf(names: string): string[] {
  return names.split(/[,;]/).map(headingKey);
}

export function findColumns<Field extends string>(
  header: readonly string[],
  headings: Headings<Field>,
  { currency, columns = {} }: ColumnOptions,
  report: Report,
): Columns<Field> {
  const all = header.map((heading, index) => {
    const { name = heading, sign = unitInHeading(heading, currency) } =
      currencyInHeading(heading, currency) ?? {};
    return {
      heading: heading.trim(),
      index,
      key: headingKey(heading),
      bare: headingKey(name),
      sign,
    };
  });
  type Column = (typeof all)[number];
  const named: Readonly<Record<string, string | undefined>> = columns;
  for (const [field, name = "none"] of Object.entries(named)) {
    if (field in headings || name.toLowerCase() === "none") continue;
    throw report.error(`is in a format that has no ${field}. Remove catalog.columns.${field}`);
  }
  const taken = Object.values(named).map((name) => headingKey(name ?? ""));

  function candidates(field: Field): Column[] {
    const name = named[field];
    if (name !== undefined) {
      const found = all.filter(({ key }) => key === headingKey(name));
      if (found.length > 0 || name.toLowerCase() === "none") return found;
      throw report.error(`has no column ${quoted(name)}, which catalog.columns.${field} names`);
    }
    const free = all.filter(({ key }) => !taken.includes(key));
    for (const keys of headings[field].split(";").map(keysOf)) {
      const found = free.filter(({ key, bare }) =>
        keys.includes(AMOUNTS.includes(field) ? bare : key),
      );
      const own = found.filter(({ sign }) => !sign || standsFor(sign, currency));
      if (found.length > 0) return own.length > 0 ? own : found;
    }
    return [];
  }

  const chosen = new Map<Field, Column>();
  for (const field of Object.keys(headings) as Field[]) {
    const [column, rival] = candidates(field);
    if (column && rival) {
      const advice =
        NAMED_COLUMNS.includes(field) && column.key !== rival.key
          ? `Name the right one in catalog.columns.${field}`
          : "Rename or remove one";
      throw report.error(
        `both ${quoted(column.heading)} and ${quoted(rival.heading)} could be the ${field}. ${advice}`,
      );
    }
    if (column) chosen.set(field, column);
  }

  const read = new Set(chosen.values());
  return {
    has: (field) => chosen.has(field),
    heading: (field) => chosen.get(field)?.heading,
    cell(row, field) {
      const column = chosen.get(field);
      return column ? (row.cells[column.index]?.trim() ?? "") : "";
    },
    signs: [...chosen].flatMap(([field, column]) =>
      AMOUNTS.includes(field) && column.sign ? [column] : [],
    ),
    lastAmount: AMOUNT_FIELDS.find(
      (field) => chosen.get(field as Field)?.index === header.length - 1,
    ),
    unread: all.filter((column) => column.key && !read.has(column)).map(({ heading }) => heading),
  };
}

export function requireColumns<Field extends string>(
  columns: Columns<Field>,
  fields: readonly Field[],
  report: Report,
): void {
  const missing = fields.find((field) => !columns.has(field));
  if (missing === undefined) return;
  throw report.error(
    `has no ${missing} column. Head one "${missing}", or name it in catalog.columns.${missing}` +
      (columns.unread.length > 0 ? `; ${unreadNote(columns)}` : ""),
  );
}

export function unreadNote({ unread }: Pick<Columns<string>, "unread">): string {
  return `these columns are not read: ${unread.slice(0, 20).map(quoted).join(", ")}`;
}
