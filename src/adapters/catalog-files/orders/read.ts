// Reads an exported file of orders, with the catalog's readers of tables, amounts and dates.

import type { CatalogSettings } from "../../../config/schema.js";
import type { ExportedOrder } from "../../../core/orders/orders.js";
import { quoted } from "../../../lib/errors.js";
import { CellFault, standsFor } from "../../../protocol/written-amounts.js";
import { readCsv } from "../csv.js";
import { toUtf8 } from "../encoding.js";
import type { NamedBytes } from "../read.js";
import { Amounts, type Unit } from "../reader/amounts.js";
import { headingKey, keysOf } from "../reader/columns.js";
import { Dates } from "../reader/dates.js";
import { currencyInHeading } from "../reader/heading-currencies.js";
import { FileReport } from "../reader/report.js";
import type { FileTable } from "../reader/table.js";
import { isZip, readWorkbook } from "../workbook.js";
import { OrderFault, type OrderFormat, OrderRow, type RowContext } from "./format.js";
import { ORDER_FORMATS } from "./formats.js";

const KNOWN_HEADINGS = new Set(
  ORDER_FORMATS.flatMap(({ columns }) => Object.values(columns).flatMap(keysOf)),
);

const STATUSES = Object.entries({
  paid: `paid, processing, completed, complete, shipped, delivered, fulfilled, refunded,
    partially refunded`,
  unpaid: `unpaid, pending, pending payment, on hold, authorized, partially paid, draft,
    checkout draft`,
  cancelled: "cancelled, canceled, failed, voided, expired",
}).map(([status, words]) => ({ status, keys: keysOf(words) }));

export interface OrderFileOptions
  extends Pick<CatalogSettings, "decimal" | "dates" | "time_zone" | "encoding" | "sheet"> {
  readonly currency: string;
  readonly pricesIncludeTax: boolean;
  /** The store's other currencies, each with whether its prices include tax. */
  readonly others?: Readonly<Record<string, boolean>>;
}

export interface OrderFile {
  readonly formatName: string;
  /** Each with its first row. */
  readonly orders: readonly { readonly place: number; readonly order: ExportedOrder }[];
  /** Has the orders that were left out, and takes those that the gateway refuses. */
  readonly report: FileReport;
}

interface Column {
  readonly index: number;
  readonly heading: string;
  /** The currency that the heading names. */
  readonly sign: string;
}

/**
 * An order with a row that cannot be read is left out whole, with a note. A fault that casts doubt
 * on the whole file throws a SetupError.
 */
export async function readOrders(file: NamedBytes, options: OrderFileOptions): Promise<OrderFile> {
  const report = new FileReport(file.name);
  const table = await readTable(file.bytes, options, report);
  const { format, columns } = findFormat(table.header, options.currency, report);
  const isExport = format.signature !== undefined;
  const amountsIn = (currency: string): Amounts => {
    const isOther = currency !== options.currency;
    return new Amounts({ ...options, currency, isOther, isExport, roundsPrices: true }, report);
  };
  const context: RowContext = {
    headings: new Map([...columns].map(([field, { heading }]) => [field, heading])),
    amounts: amountsIn(options.currency),
    dates: new Dates(options, report, "dates"),
  };
  const units = unitsOf(table, columns);
  await context.amounts.observe([], units);
  // A heading that names the store's own currency holds for every row.
  const codes = units.some(({ sign }) => sign) ? [] : Object.keys(options.others ?? {});
  const others = codes.map((code) => ({ ...context, amounts: amountsIn(code) }));
  const read = await rowsByOrder(table, format, columns, context);

  const orders: { place: number; order: ExportedOrder }[] = [];
  for (const rows of read.map((each) => inOwnCurrency(each, format, others))) {
    const head = rows.find((row) => row.isSet("status")) ?? rows[0];
    try {
      const order = orderOf(head, rows, format, options);
      if (order) orders.push({ place: head.place, order });
      else report.note("left out as not paid", head.place);
    } catch (fault) {
      if (!(fault instanceof OrderFault)) throw fault;
      report.reject(fault.place, fault.message);
    }
  }
  report.throwFaults();
  return { formatName: format.name, orders, report };
}

function readTable(
  raw: Buffer,
  { currency, encoding, sheet }: OrderFileOptions,
  report: FileReport,
): Promise<FileTable> | FileTable {
  const isKnown = (cell: string): boolean =>
    KNOWN_HEADINGS.has(headingKey(currencyInHeading(cell, currency)?.name ?? cell));
  const advice = "such as: order_id, placed_at, sku, quantity, unit_price.";
  const headings = { isKnown, isAmount: isKnown, advice };
  if (isZip(raw)) return readWorkbook(raw, headings, { only: sheet }, report);
  return readCsv(toUtf8(raw, encoding, report), headings, report);
}

function findFormat(
  header: readonly string[],
  currency: string,
  report: FileReport,
): { format: OrderFormat; columns: Map<string, Column> } {
  const all = header.map((heading, index) => {
    const { name = heading, sign = "" } = currencyInHeading(heading, currency) ?? {};
    return { index, heading: heading.trim(), sign, key: headingKey(name) };
  });
  const under = (key: string): Column[] => all.filter((column) => column.key === key);
  const format = ORDER_FORMATS.find(
    ({ signature }) => !signature || keysOf(signature).every((key) => under(key).length > 0),
  );
  if (!format) throw report.error("is no export of orders");

  const columns = new Map<string, Column>();
  for (const [field, names] of Object.entries(format.columns)) {
    const [column, twin] =
      keysOf(names)
        .map(under)
        .find((found) => found.length > 0) ?? [];
    if (twin) throw report.error(`has two columns named ${quoted(twin.heading)}`);
    if (column) columns.set(field, column);
  }
  for (const fields of [["order"], ["date"], ...format.required]) {
    if (fields.some((field) => columns.has(field))) continue;
    const names = fields.map((field) => quoted(format.columns[field]?.split(",")[0] ?? field));
    throw report.error(`has no column ${names.join(" or ")}, which ${format.name} needs`);
  }
  return { format, columns };
}

function unitsOf({ currencies = [] }: FileTable, columns: ReadonlyMap<string, Column>): Unit[] {
  return [
    ...currencies.map((sign) => ({ subject: "the file", sign })),
    ...[...columns.values()].map(({ heading, sign }) => ({
      subject: `the column ${quoted(heading)}`,
      sign,
    })),
  ];
}

type Rows = [OrderRow, ...OrderRow[]];

/** An order's rows need not be together, since a sheet is easily sorted. */
async function rowsByOrder(
  table: FileTable,
  format: OrderFormat,
  columns: ReadonlyMap<string, Column>,
  context: RowContext,
): Promise<Rows[]> {
  const { dates } = context;
  const { report } = context.amounts;
  const unpack = format.unpack?.(table.header) ?? (() => [{}]);
  const orders = new Map<string, Rows>();
  const width = Math.max(...[...columns.values()].map(({ index }) => index + 1));

  await table.eachRow(({ place, cells, fault }) => {
    // Its order cannot be told, and must not be recorded without it.
    if (fault) return report.fault(place, fault);
    const own = Object.fromEntries(
      [...columns].map(([field, { index }]) => [field, cells[index]?.trim() ?? ""]),
    );
    if (own.order === columns.get("order")?.heading) return;
    const isTotal = !own.sku && !own.date && /^((grand )?totals?|sum)?:?$/i.test(own.order ?? "");
    if (isTotal) return report.note("skipped as belonging to no order", place);
    if (!own.order) return report.fault(place, "names no order. Give its id on every row");
    dates.observe(own.date ?? "");
    for (const line of unpack(cells)) {
      const row = new OrderRow(place, { ...own, ...line }, context);
      const rows = orders.get(own.order);
      if (rows) rows.push(row);
      else orders.set(own.order, [row]);
    }
  }, width);
  report.throwFaults();
  if (orders.size === 0) throw report.error("holds no orders");
  return [...orders.values()];
}

/** Has an order's amounts read in the currency that its rows name, and shows them to that reader. */
function inOwnCurrency(rows: Rows, format: OrderFormat, others: readonly RowContext[]): Rows {
  const named = rows.find((row) => row.isSet("currency"))?.text("currency");
  const context =
    others.find(({ amounts }) => named?.toUpperCase() === amounts.currency) ?? rows[0].context;
  const own = rows.map(({ place, cells }) => new OrderRow(place, cells, context)) as Rows;
  for (const row of own) {
    for (const field of format.amounts) context.amounts.observeCell(row.text(field), row.place);
  }
  return own;
}

/** Undefined if it is still to be paid. */
function orderOf(
  head: OrderRow,
  rows: Rows,
  format: OrderFormat,
  options: OrderFileOptions,
): ExportedOrder | undefined {
  const { currency } = head.context.amounts;
  const pricesIncludeTax = options.others?.[currency] ?? options.pricesIncludeTax;
  const key = headingKey(head.text("status")).replace(/^wc/, "");
  const status = head.has("status")
    ? STATUSES.find(({ keys }) => keys.includes(key))?.status
    : "paid";
  if (!status) throw head.fault("status", new CellFault("does not say whether it was paid"));
  if (status === "unpaid") return undefined;
  const foreign = rows.find(
    (row) => row.isSet("currency") && !standsFor(row.text("currency"), currency),
  );
  if (foreign) throw foreign.fault("currency", new CellFault(`is not the store's ${currency}`));

  const orderId = format.idOf?.(head) ?? head.name("order");
  const placedAt = (rows.find((row) => row.isSet("date")) ?? head).time("date");
  if (status === "cancelled") return { orderId, currency, placedAt, lines: [] };
  const { lines, refunded } = format.read(head, rows, pricesIncludeTax);
  return {
    orderId,
    currency,
    placedAt,
    lines: lines.filter((line) => line.quantity > 0),
    refunded,
  };
}
