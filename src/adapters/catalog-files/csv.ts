import { finished } from "node:stream/promises";
import { setImmediate as pause } from "node:timers/promises";
import { CsvError, type Options, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { FILE_LIMITS } from "../../core/catalog/catalog.js";
import { currenciesInTitle } from "../../core/catalog/written-amounts.js";
import type { FileReport } from "./report.js";
import { CHUNK_BYTES, type FileTable, type Row, tooManyColumns, tooManyRows } from "./table.js";

const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_WITHIN_ROWS = 30;
const HEADER_WITHIN_BYTES = 256 * 1024;
const [QUOTE, LF, CR] = [0x22, 0x0a, 0x0d];

interface CsvLayout {
  readonly delimiter: string;
  /** The rows down to the header, which is the last of them. */
  readonly top: readonly string[][];
}

/** The header is the row near the top with the most cells that `isHeading` knows. */
export function readCsv(
  bytes: Buffer,
  isHeading: (cell: string) => boolean,
  report: FileReport,
): FileTable {
  const layout = findLayout(bytes, isHeading);
  const header = layout?.top.at(-1);
  if (!layout || !header) {
    throw report.error(
      `has no header in its first ${HEADER_WITHIN_ROWS} rows. A row must name the columns, such as: ` +
        "sku, title, price. If yours have other names, give them under catalog.columns.",
    );
  }
  if (hasMoreRows(bytes, FILE_LIMITS.rows + layout.top.length)) throw tooManyRows(report);
  if (header.length > FILE_LIMITS.columns) throw tooManyColumns(report);
  return {
    syntax: "csv",
    header,
    currencies: currenciesInTitle(layout.top.slice(0, -1).flat().join(" ")),
    isUnterminated: ![LF, CR, QUOTE].includes(bytes.at(-1) ?? LF),
    eachRow: (visit) => eachRow(bytes, layout, report, visit),
  };
}

/** Accepting CRs and spaces before quotes slows the parser, so each is on only if needed. */
function optionsFor(bytes: Buffer, delimiter: string): Options {
  return {
    delimiter,
    record_delimiter: bytes.includes(CR) ? ["\r\n", "\n", "\r"] : "\n",
    relax_column_count: true,
    relax_quotes: true,
    ltrim: delimiter !== "\t" && bytes.includes(' "'),
    max_record_size: FILE_LIMITS.rowBytes,
  };
}

/** Counts line breaks without parsing, and looks at quotes only if there are too many. */
function hasMoreRows(bytes: Buffer, limit: number): boolean {
  let breaks = 0;
  const end = bytes.includes(LF) ? LF : CR;
  for (let at = bytes.indexOf(end); at >= 0 && breaks <= limit; at = bytes.indexOf(end, at + 1)) {
    breaks++;
  }
  if (breaks <= limit) return false;
  let rows = 0;
  let quoted = false;
  for (let at = 0; at < bytes.length && rows <= limit; at++) {
    if (bytes[at] === QUOTE) quoted = !quoted;
    else if (bytes[at] === end && !quoted) rows++;
  }
  return rows > limit;
}

function findLayout(bytes: Buffer, isHeading: (cell: string) => boolean): CsvLayout | undefined {
  const start = bytes.subarray(0, HEADER_WITHIN_BYTES);
  let best: CsvLayout | undefined;
  let most = 1;
  for (const delimiter of DELIMITERS) {
    const rows = parseAll(start, {
      ...optionsFor(start, delimiter),
      to: HEADER_WITHIN_ROWS,
      skip_records_with_error: true,
    });
    rows.forEach((cells, index) => {
      const known = new Set(cells.slice(0, FILE_LIMITS.columns).filter(isHeading)).size;
      if (known <= most) return;
      most = known;
      best = { delimiter, top: rows.slice(0, index + 1) };
    });
  }
  return best;
}

async function eachRow(
  bytes: Buffer,
  { delimiter, top }: CsvLayout,
  report: FileReport,
  visit: (row: Row) => void,
): Promise<void> {
  const width = top.at(-1)?.length ?? 0;
  let place = 0;

  function take(cells: string[]): void {
    if (++place <= top.length || cells.every((cell) => cell.trim() === "")) return;
    if (place - top.length > FILE_LIMITS.rows) throw tooManyRows(report);
    // Even one empty cell too many or too few may mean that amounts have slid into other columns.
    if (cells.length !== width) {
      const advice =
        cells.length > width
          ? `Put quotes around any cell that holds ${JSON.stringify(delimiter)}`
          : "Is a cell missing, or is the file cut short?";
      report.fault(place, `has ${cells.length} cells, but the header has ${width}. ${advice}`);
    } else if (cells.some((cell, index) => spansRows(cell, index, width, delimiter))) {
      report.fault(place, "has a quote that is not closed until a later row");
    } else visit({ place, cells });
  }

  const parser = parse(optionsFor(bytes, delimiter));
  const parsed: string[][] = [];
  let failure: unknown;
  const done = finished(parser.on("data", (cells) => parsed.push(cells))).catch((error) => {
    failure = error;
  });
  for (let start = 0; start < bytes.length && !failure; start += CHUNK_BYTES) {
    parser.write(bytes.subarray(start, start + CHUNK_BYTES));
    await pause();
    parsed.splice(0).forEach(take);
  }
  parser.end();
  await done;
  parsed.forEach(take);
  if (failure instanceof CsvError)
    throw report.error(causeOf(failure), Number(failure.records) + 1);
  if (failure) throw failure;
}

/** Whether two stray quotes have joined rows into one cell, giving one row's SKU another's price. */
function spansRows(cell: string, index: number, width: number, delimiter: string): boolean {
  if (!cell.includes("\n")) return false;
  const counts = cell.split("\n").map((line) => line.split(delimiter).length);
  return counts[0] === width - index && counts.at(-1) === index + 1 && index < width - 1;
}

function causeOf({ code }: CsvError): string {
  if (code === "CSV_QUOTE_NOT_CLOSED") return "has a quote that is never closed";
  if (code === "CSV_MAX_RECORD_SIZE") {
    return `is longer than ${FILE_LIMITS.rowBytes / 1e6} MB, or has a quote that is never closed`;
  }
  return "has a quote in a place where CSV allows none";
}
