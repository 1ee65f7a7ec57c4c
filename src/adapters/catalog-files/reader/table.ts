import { FILE_LIMITS } from "../../../core/catalog/catalog.js";
import { currenciesInTitle } from "./heading-currencies.js";
import { pause } from "./memory.js";
import type { FileReport } from "./report.js";

/** Ends each member of a list that the file itself kept apart, such as a JSON array. */
export const LIST_MARK = "\u001f";

/** Reading pauses after this much, so that a running gateway keeps answering. */
export const CHUNK_BYTES = 64 * 1024;
const CHUNK_ITEMS = 2000;

export const HEADER_WITHIN_ROWS = 30;

export interface Row {
  /** Its row, line or item number. */
  readonly place: number;
  readonly cells: readonly string[];
  /** Why its cells cannot be matched to the columns. */
  readonly fault?: string;
  /** Set if that is because the file breaks off in it. */
  readonly isCutShort?: boolean;
}

/** What every kind of file is first read into. */
export interface FileTable {
  readonly syntax: "csv" | "xml" | "json" | "workbook";
  readonly header: readonly string[];
  /** The row under the header, in a sheet. Its values may show a format that its headings do not. */
  readonly firstRow?: readonly string[];
  /** The currency codes or signs that the file states outside its rows and headings. */
  readonly currencies?: readonly string[];
  /** True if no line break or quote follows the last cell, which may therefore be cut short. */
  readonly isUnterminated?: boolean;
  /** A row must have at least `width` cells, and no more than the header. */
  eachRow(visit: (row: Row) => void, width: number): Promise<void>;
}

/** Tells a header's cells from others. */
export interface Headings {
  isKnown(cell: string): boolean;
  isAmount(cell: string): boolean;
  /** Completes "A row must name the columns,". */
  readonly advice: string;
}

/** The rows down to the header, which is the one with the most known headings, and at least two. */
export function findHeader(
  rows: readonly string[][],
  { isKnown }: Headings,
): { top: string[][]; firstRow?: string[]; known: number } | undefined {
  const counts = rows.map(
    (cells) => new Set(cells.slice(0, FILE_LIMITS.columns).filter(isKnown)).size,
  );
  const known = Math.max(...counts);
  const below = counts.indexOf(known) + 1;
  return known > 1 ? { top: rows.slice(0, below), firstRow: rows[below], known } : undefined;
}

export function noHeader({ advice }: Headings, report: FileReport): Error {
  return report.error(
    `has no header in its first ${HEADER_WITHIN_ROWS} rows. A row must name the columns, ${advice}`,
  );
}

/** The currencies that a title above the header states. */
export function currenciesAbove(top: readonly string[][]): string[] {
  return currenciesInTitle(top.slice(0, -1).flat().join(" "));
}

export function isBlank(cells: readonly string[]): boolean {
  return cells.every((cell) => cell.trim() === "");
}

/** The text of a cell that the file holds as a number, in which at most `largest` is exact. */
export function numberText(value: number, largest: number): string {
  // Digits have been lost. Scientific notation makes the later checks refuse the value.
  if (Math.abs(value) > largest) return value.toExponential(5);
  // A number's 1.299 is never thousands. A fourth decimal keeps it from being read as ambiguous.
  return String(value).replace(/\.\d{3}$/, "$&0");
}

/** Pauses now and then, so that a long loop does not block requests. */
export async function forEachPausing<T>(
  items: Iterable<T>,
  visit: (item: T) => void,
): Promise<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % CHUNK_ITEMS === 0) await pause();
  }
}

export function tooManyRows(report: FileReport): Error {
  return report.error(`has more than ${FILE_LIMITS.rows.toLocaleString("en")} rows, the limit`);
}

export function tooManyColumns(report: FileReport): Error {
  return report.error(`has more than ${FILE_LIMITS.columns} columns, the limit`);
}

/** Makes a table of records that each name their own fields. */
export class TableBuilder {
  readonly #columns = new Map<string, number>();
  readonly #rows: Row[] = [];

  constructor(readonly report: FileReport) {}

  add(place: number, fields: Iterable<readonly [string, string]>, fault?: string): void {
    const cells: string[] = [];
    for (const [name, value] of fields) {
      const index = this.#columns.get(name) ?? this.#columns.size;
      if (index === FILE_LIMITS.columns) throw tooManyColumns(this.report);
      this.#columns.set(name, index);
      const earlier = cells[index];
      cells[index] = earlier === undefined ? value : `${earlier}${LIST_MARK}${value}`;
    }
    if (this.#rows.push({ place, cells, fault }) > FILE_LIMITS.rows) throw tooManyRows(this.report);
  }

  table(syntax: FileTable["syntax"], currencies?: readonly string[]): FileTable {
    if (this.#rows.length === 0) throw this.report.error("holds no products");
    const header = [...this.#columns.keys()];
    return { syntax, header, currencies, eachRow: (visit) => forEachPausing(this.#rows, visit) };
  }
}
