import { CsvError, type Options, parse } from "csv-parse/sync";
import { FILE_LIMITS } from "../../core/catalog/catalog.js";
import { pause } from "./reader/memory.js";
import type { FileReport } from "./reader/report.js";
import {
  CHUNK_BYTES,
  currenciesAbove,
  type FileTable,
  findHeader,
  HEADER_WITHIN_ROWS,
  type Headings,
  isBlank,
  noHeader,
  type Row,
  tooManyColumns,
  tooManyRows,
} from "./reader/table.js";

const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_WITHIN_BYTES = 256 * 1024;
const [QUOTE, LF, CR] = [0x22, 0x0a, 0x0d];
const TOO_LONG = `is longer than ${FILE_LIMITS.rowBytes / 1e6} MB, or has a quote that is never closed`;

interface CsvLayout {
  readonly delimiter: string;
  /** The rows down to the header, which is the last of them. */
  readonly top: readonly string[][];
  readonly firstRow?: readonly string[];
}

export function readCsv(bytes: Buffer, headings: Headings, report: FileReport): FileTable {
  const layout = findLayout(bytes, headings);
  const header = layout?.top.at(-1);
  if (!layout || !header) throw noHeader(headings, report);
  if (hasMoreRows(bytes, FILE_LIMITS.rows + layout.top.length)) throw tooManyRows(report);
  if (header.length > FILE_LIMITS.columns) throw tooManyColumns(report);
  return {
    syntax: "csv",
    header,
    firstRow: layout.firstRow,
    currencies: currenciesAbove(layout.top),
    isUnterminated: ![LF, CR, QUOTE].includes(bytes.at(-1) ?? LF),
    eachRow: (visit, width) => eachRow(bytes, layout, width, report, visit),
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

function findLayout(bytes: Buffer, headings: Headings): CsvLayout | undefined {
  const start = bytes.subarray(0, HEADER_WITHIN_BYTES);
  const delimiters = DELIMITERS.filter((delimiter) => start.includes(delimiter));
  const layouts = delimiters.flatMap((delimiter) => {
    const rows = parse(start, {
      ...optionsFor(start, delimiter),
      to: HEADER_WITHIN_ROWS,
      skip_records_with_error: true,
    });
    const found = findHeader(rows, headings);
    return found ? [{ delimiter, ...found }] : [];
  });
  return layouts.sort((a, b) => b.known - a.known)[0];
}

async function eachRow(
  bytes: Buffer,
  { delimiter, top }: CsvLayout,
  leastWidth: number,
  report: FileReport,
  visit: (row: Row) => void,
): Promise<void> {
  const width = top.at(-1)?.length ?? 0;
  const widthsSeen = new Set([width]);
  let place = 0;

  // Even one empty cell too many or too few may mean that amounts have slid into other columns.
  function faultOf(cells: readonly string[], mayBeCut: boolean): string | undefined {
    const { length } = cells;
    if (length > width || length < leastWidth || (mayBeCut && !widthsSeen.has(length))) {
      const advice =
        length > width
          ? `Put quotes around any cell that holds ${JSON.stringify(delimiter)}`
          : "Is a cell missing, or is the file cut short?";
      return `has ${length} cells, but the header has ${width}. ${advice}`;
    }
    if (length < width) widthsSeen.add(length);
    return cells.some((cell, index) => spansRows(cell, index, length, delimiter))
      ? "has a quote that is not closed until a later row"
      : undefined;
  }

  function take(cells: string[], mayBeCut = false): void {
    if (++place <= top.length || isBlank(cells)) return;
    if (place - top.length > FILE_LIMITS.rows) throw tooManyRows(report);
    const fault = faultOf(cells, mayBeCut);
    visit({ place, cells, fault, isCutShort: mayBeCut && !!fault && cells.length < width });
  }

  // The parser's own stream takes 40% longer than giving it whole rows, a chunk at a time.
  const options = optionsFor(bytes, delimiter);
  for (let start = 0, end = 0; end < bytes.length; await pause()) {
    end = chunkEnd(bytes, start, end);
    let rows: string[][];
    try {
      rows = parse(bytes.subarray(start, end), options);
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      if (error.code === "CSV_QUOTE_NOT_CLOSED" && end < bytes.length) continue;
      throw report.error(causeOf(error), place + Number(error.records) + 1);
    }
    const endsInRow = bytes[end - 1] !== LF && bytes[end - 1] !== CR;
    if (endsInRow && end < bytes.length) throw report.error(TOO_LONG, place + rows.length);
    for (const cells of rows) take(cells, endsInRow && cells === rows.at(-1));
    start = end;
  }
}

/**
 * A line break that seems to lie outside quotes. A stray quote misleads the count, so the search
 * does not go far, and the parser decides. `tried` is above `start` if that end lay inside quotes.
 */
function chunkEnd(bytes: Buffer, start: number, tried: number): number {
  const size = Math.max(CHUNK_BYTES, tried - start);
  const last = Math.min(bytes.length, tried + 2 * size + FILE_LIMITS.rowBytes);
  let isQuoted = tried > start;
  for (let at = tried; at < last; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) isQuoted = !isQuoted;
    else if (byte === LF || (byte === CR && bytes[at + 1] !== LF)) {
      if (at - tried >= (isQuoted ? 2 * size : size)) return at + 1;
    }
  }
  return last;
}

/** Whether two stray quotes have joined rows into one cell, giving one row's SKU another's price. */
function spansRows(cell: string, index: number, width: number, delimiter: string): boolean {
  if (!cell.includes("\n")) return false;
  const counts = cell.split("\n").map((line) => line.split(delimiter).length);
  return counts[0] === width - index && counts.at(-1) === index + 1 && index < width - 1;
}

function causeOf({ code }: CsvError): string {
  if (code === "CSV_QUOTE_NOT_CLOSED") return "has a quote that is never closed";
  if (code === "CSV_MAX_RECORD_SIZE") return TOO_LONG;
  return "has a quote in a place where CSV allows none";
}
