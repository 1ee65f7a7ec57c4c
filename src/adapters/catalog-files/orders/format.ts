// What a format of order exports must say, and the row that it is given to read.

import type { ExportedOrder } from "../../../core/orders/orders.js";
import { quoted } from "../../../lib/errors.js";
import type { Instant } from "../../../lib/time.js";
import type { Minor } from "../../../protocol/money.js";
import { CellFault, FileFault, isScientific } from "../../../protocol/written-amounts.js";
import type { Amounts } from "../reader/amounts.js";
import { isNone, unescapeCell } from "../reader/cells.js";
import type { Dates } from "../reader/dates.js";

/** Stands for goods that have none, whose share of a discount or refund must still be theirs. */
const NO_SKU = "(no SKU)";

export interface OrderFormat {
  /** Completes the sentence "The file is". */
  readonly name: string;
  /** The headings that mark it, separated by commas. A plain sheet has none. */
  readonly signature?: string;
  /**
   * The headings of each field, best first. No other column is read, so no buyer's details are.
   * `order` is the same on all of an order's rows.
   */
  readonly columns: Readonly<Record<"order" | "date" | "status" | "currency", string>> &
    Readonly<Record<string, string>>;
  /** A file needs one field of each entry, besides `order` and `date`. */
  readonly required: readonly (readonly string[])[];
  /** The fields that hold money. */
  readonly amounts: readonly string[];
  /** For a format that packs several lines into a row: the fields of each. */
  unpack?(header: readonly string[]): (cells: readonly string[]) => Record<string, string>[];
  /** The id under which the platform itself reports the order. */
  idOf?(head: OrderRow): string;
  /** `head` is the row that carries the order's own fields. */
  read(head: OrderRow, rows: readonly OrderRow[], withTax: boolean): OrderContent;
}

export type OrderContent = Pick<ExportedOrder, "lines" | "refunded">;

/** Thrown while an order is read, to leave it out. */
export class OrderFault {
  constructor(
    readonly place: number,
    readonly message: string,
  ) {}
}

/** What all of a file's rows share. */
export interface RowContext {
  /** By field, for the columns that the file has. */
  readonly headings: ReadonlyMap<string, string>;
  readonly amounts: Amounts;
  readonly dates: Dates;
}

/** One line of an order. A cell that cannot be read throws an `OrderFault`. */
export class OrderRow {
  constructor(
    readonly place: number,
    readonly cells: Readonly<Record<string, string>>,
    readonly context: RowContext,
  ) {}

  /** The same row with further fields, such as one that is part of a cell. */
  with(cells: Readonly<Record<string, string>>): OrderRow {
    return new OrderRow(this.place, { ...this.cells, ...cells }, this.context);
  }

  /** Whether the file has this column. */
  has(field: string): boolean {
    return this.context.headings.has(field);
  }

  isSet(field: string): boolean {
    return !isNone(this.text(field));
  }

  text(field: string): string {
    return this.cells[field] ?? "";
  }

  /** A SKU or an id. */
  name(field: string): string {
    const text = unescapeCell(this.text(field));
    if (!isScientific(text)) return text;
    const cause = "has lost digits to scientific notation. Use the export as it was downloaded";
    throw this.fault(field, new FileFault(cause));
  }

  sku(): string {
    return this.name("sku") || NO_SKU;
  }

  /** An empty cell is a fault, unless there is a value for it. */
  money(field: string, ifEmpty?: Minor): Minor {
    return this.#read(field, (text) => this.context.amounts.parseCell(text), ifEmpty);
  }

  /** Some programs write a refund with a minus sign. */
  refund(field: string): Minor {
    return this.#read(field, (text) => this.context.amounts.parseCell(unsigned(text)), 0);
  }

  units(field: string, ifEmpty?: number): number {
    const read = (text: string): number | CellFault =>
      /^[-−(]|[.,]\d?[1-9]0?$/.test(text)
        ? new CellFault("is not a whole number of units")
        : this.context.amounts.quantity(text);
    return this.#read(field, read, ifEmpty);
  }

  /** A day with no time is taken at noon, which is on the same UTC day nearly everywhere. */
  time(field: string): Instant {
    const { dates } = this.context;
    return this.#read(field, (text) =>
      dates.instant("from", text.includes(":") ? text : `${text} 12:00`),
    );
  }

  fault(field: string, fault: CellFault): OrderFault {
    const { headings, amounts } = this.context;
    const value = this.text(field) && ` ${quoted(this.text(field))}`;
    const message = `${headings.get(field) ?? field}${value} ${fault.cause}`;
    if (fault instanceof FileFault) amounts.report.fault(this.place, message);
    return new OrderFault(this.place, message);
  }

  #read(field: string, parse: (text: string) => number | CellFault, ifEmpty?: number): number {
    const value = this.isSet(field)
      ? parse(this.text(field))
      : (ifEmpty ?? new CellFault("has no value"));
    if (value instanceof CellFault) throw this.fault(field, value);
    return value;
  }
}

function unsigned(text: string): string {
  return text.replace(/^'?[-−]/, "");
}
