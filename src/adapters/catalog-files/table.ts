import { setImmediate as pause } from "node:timers/promises";
import { FILE_LIMITS } from "../../core/catalog/catalog.js";
import type { FileReport } from "./report.js";

/** Ends each member of a list that the file itself kept apart, such as a JSON array. */
export const LIST_MARK = "\u001f";

/** Reading pauses after this much, so that a running gateway keeps answering. */
export const CHUNK_BYTES = 64 * 1024;
const CHUNK_ITEMS = 2000;

export interface Row {
  /** Its row, line or item number. */
  readonly place: number;
  readonly cells: readonly string[];
}

/** What every kind of file is first read into. */
export interface FileTable {
  readonly syntax: "csv" | "xml" | "json";
  readonly header: readonly string[];
  /** The currency codes or signs that the file states outside its rows and headings. */
  readonly currencies?: readonly string[];
  /** True if no line break or quote follows the last cell, which may therefore be cut short. */
  readonly isUnterminated?: boolean;
  eachRow(visit: (row: Row) => void): Promise<void>;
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

  add(place: number, fields: Iterable<readonly [string, string]>): void {
    const cells: string[] = [];
    for (const [name, value] of fields) {
      const index = this.#columns.get(name) ?? this.#columns.size;
      if (index === FILE_LIMITS.columns) throw tooManyColumns(this.report);
      this.#columns.set(name, index);
      const earlier = cells[index];
      cells[index] = earlier === undefined ? value : `${earlier}${LIST_MARK}${value}`;
    }
    if (this.#rows.push({ place, cells }) > FILE_LIMITS.rows) throw tooManyRows(this.report);
  }

  table(syntax: FileTable["syntax"], currencies?: readonly string[]): FileTable {
    if (this.#rows.length === 0) throw this.report.error("holds no products");
    const header = [...this.#columns.keys()];
    return { syntax, header, currencies, eachRow: (visit) => forEachPausing(this.#rows, visit) };
  }
}
