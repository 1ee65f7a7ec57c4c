// Finds which column holds which field, and spots columns that were probably meant to be read.

import { type CatalogSettings, NAMED_COLUMNS } from "../../config/schema.js";
import { fold } from "../../core/catalog/catalog.js";
import { LIMIT_FIELDS, type LimitField } from "../../core/catalog/catalog-store.js";
import { currencyInHeading, standsFor, unitInHeading } from "../../core/catalog/written-amounts.js";
import { quoted } from "../../lib/errors.js";
import { AMOUNT_FIELDS, type AmountField } from "./amounts.js";
import { isUnset } from "./cells.js";
import type { FileReport } from "./report.js";
import type { Row } from "./table.js";

/**
 * The names of each field's column, separated by commas. Names after a semicolon count only where
 * none before it is there: `id` is the SKU only in a file that has no `sku`.
 */
type Headings<Field extends string> = Readonly<Record<Field, string>>;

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
  /** The headings of the columns that hold no field. */
  readonly unread: readonly string[];
  /** The amount in the last column, if any. A file that is cut short there still looks complete. */
  readonly lastAmount: AmountField | undefined;
}

const AMOUNTS: readonly string[] = AMOUNT_FIELDS;

/** A merchant may add these columns to any export. */
export const LIMIT_HEADINGS = {
  cost: `cost, costs, cost price, unit cost, item cost, product cost, cost per item, cost per unit,
    cost of goods, cost of goods sold, cogs, purchase price, einkaufspreis, ek, prix d'achat, coût,
    coste, costo; Meta: _wc_cog_cost, Meta: _alg_wc_cog_cost, Meta: _cogs_total_value`,
  floor: `floor, floor price, price floor, min price, minimum price, lowest price, mindestpreis,
    prix minimum, prix plancher, precio mínimo; auto_pricing_min_price`,
  cost_currency: "cost currency",
} as const;

const PRICE = "(price|preis|prix|precio|prezzo|prijs)";
const SALE = "(sale|promo|offer|special|discount|angebot|aktion)";

/**
 * The fields that give money away if their column goes unread, as with a lost floor or a sale that
 * never ends. The patterns match a heading's key, which has no spaces or accents.
 */
const LOOKS_LIKE = {
  cost: anyOf(`cost(?!um) cogs einkauf achat inkoop acquisto ^wholesale$ ^kosten$ ^cout(unit|ht|de)
    ^ek(netto|brutto|preis) (buy|purchase|wholesale|supplier)\\w*price`),
  floor: anyOf(`^(flor|min|minimum|lowest|map)$ floor(\\d*|each)$ untergrenze plancher
    floor(price|amount|value|net|gross|in[cv]|ex|per) ^min(imum|dest)?(offer|bid|vk)
    (min|lowest|reserve|bottom|bodem|walkaway|limit|^map)\\w*${PRICE} ${PRICE}(min|floor|limit)`),
  sale_price: anyOf(`^(${SALE}|our|reduced|clearance|current)\\w*${PRICE}(?!\\w*(date|end|start))
    ^${PRICE}(de)?(promo|oferta)`),
  sale_from: anyOf(`^(valid|date)?from$ ${SALE}\\w*(from|start|begin) ^start(s|date|son)?$
    ^(gultig|angebot)(ab|von)$`),
  sale_until: anyOf(`^(valid|date)?(to|until|thru|through)$ ^end(s|date|son)?$ ^expir
    ${SALE}\\w*(until|end|expir|thru|through|todate) ^${SALE}(dates|period)$ ^(gultig|angebot)bis$`),
} as const;
type RiskyField = keyof typeof LOOKS_LIKE;

/** "Shipping cost" is no cost of the goods, but "Cost incl. shipping" is. */
const SHIPPING =
  /(?<!incl|inc|including|excl|ex|excluding|with|without|plus)(ship|deliver(?!ed)|freight|postage)/;

/** Google's fees to the buyer, and a French WooCommerce's purchase note. */
const HARMLESS = /^(pickup|subscription)cost|^note(del|d)achat$/;

export function findColumns<Field extends string>(
  header: readonly string[],
  headings: Headings<Field>,
  { currency, columns = {} }: ColumnOptions,
  report: FileReport,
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
  report: FileReport,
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

/** A message about an unread column that looks like one of `fields` which the file lacks. */
export function findLookalike<Field extends RiskyField>(
  { has, heading, unread }: Pick<Columns<NoInfer<Field>>, "has" | "heading" | "unread">,
  fields: readonly Field[],
  { currency, columns: named }: ColumnOptions,
): string | undefined {
  for (const field of fields) {
    if (has(field) || named?.[field] !== undefined) continue;
    const lookalike = unread.find((name) => {
      const key = bareKey(name, currency);
      return LOOKS_LIKE[field].test(key) && !SHIPPING.test(key) && !HARMLESS.test(key);
    });
    if (lookalike === undefined) continue;
    // Advising `none` would hide the export's own column once the shop fills it in.
    const own = heading(field);
    return `the column ${quoted(lookalike)} may be the ${field.replace("_", " ")}. Set catalog.columns.${field} to its name if it is, or to ${own ? quoted(own) : "none"}`;
  }
  return undefined;
}

/**
 * The same for costs and floors. Exports have such a column even if unused, so an empty one
 * counts as missing.
 */
export function findLimitLookalike(
  { heading, unread }: Pick<Columns<LimitField>, "heading" | "unread">,
  drafts: readonly Readonly<Record<LimitField, string>>[],
  options: ColumnOptions,
  fields: readonly LimitField[] = LIMIT_FIELDS,
): string | undefined {
  const has = (field: LimitField): boolean => drafts.some((draft) => !isUnset(draft[field]));
  return findLookalike({ has, heading, unread }, fields, options);
}

/** "Sale price", "sale_price", "salePrice" and "g:sale_price" are the same heading. */
export function headingKey(heading: string): string {
  return fold(heading.slice(0, 300))
    .replace(/^\s*g:/, "")
    .replace(/[^\p{L}\p{N}]/gu, "");
}

export function keysOf(names: string): string[] {
  return names.split(/[,;]/).map(headingKey);
}

/** A heading's key without its currency. */
function bareKey(heading: string, currency: string | undefined): string {
  // Shopify puts a metafield's key after its name.
  const name = heading.replace(/\(\w+\.metafields\..*/, "");
  return headingKey(currencyInHeading(name, currency)?.name ?? name);
}

function anyOf(patterns: string): RegExp {
  return new RegExp(patterns.trim().split(/\s+/).join("|"));
}
