// Reads an Excel workbook into a table, in which each cell has the text that a CSV file would hold.

import { on } from "node:events";
import { createRequire } from "node:module";
import { finished } from "node:stream/promises";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { fromBufferPromise } from "yauzl";
import { FILE_LIMITS } from "../../core/catalog/catalog.js";
import { quoted, SetupError } from "../../lib/errors.js";
import { memoize } from "../../lib/memoize.js";
import { isSign } from "../../protocol/written-amounts.js";
import { HEAP_MB, requireHeap } from "./reader/memory.js";
import type { FileReport } from "./reader/report.js";
import {
  currenciesAbove,
  type FileTable,
  findHeader,
  forEachPausing,
  HEADER_WITHIN_ROWS,
  type Headings,
  isBlank,
  noHeader,
  numberText,
  tooManyColumns,
  tooManyRows,
} from "./reader/table.js";

const MAX_PARTS = 10_000;
const MAX_HEAP_MB = Math.min(1024, HEAP_MB);
/** As many as Excel keeps. */
const DIGITS = 15;
const ADVICE = "Save the sheet as CSV";

/** A number has the format in which it is shown, if it has one. */
type Cell = string | number | boolean | Date | null | { number: number; format: string };

interface Sheet {
  readonly name: string;
  readonly isHidden: boolean;
  /** Counted from 0, as in `merges`. */
  readonly hiddenRows: readonly number[];
  readonly merges: readonly { startRow: number; endRow: number; startCol: number }[];
  readonly rows: Cell[][];
}

/**
 * The library holds a whole workbook at once, so it runs on a thread whose memory is capped and
 * which keeps no request waiting. The thread posts each sheet, its rows in batches, and then null.
 */
const THREAD = `
  const { parentPort, workerData } = require("node:worker_threads");
  import(workerData.library).then(async ({ readXlsx }) => {
    const { sheets } = await readXlsx(workerData.bytes, { readStyles: true });
    for (const { name, hidden, veryHidden, rows, cells = [], rowDefs = [], merges = [] } of sheets) {
      for (const [address, { value, formula, style }] of cells) {
        const [row, column] = address.split(",");
        if (value === null && formula !== undefined) rows[row][column] = "#NOT-CALCULATED";
        else if (typeof value === "number" && style?.numFmt) {
          rows[row][column] = { number: value, format: style.numFmt };
        }
      }
      const hiddenRows = [...rowDefs].filter(([, row]) => row.hidden).map(([index]) => index);
      parentPort.postMessage({ name, isHidden: !!(hidden || veryHidden), hiddenRows, merges, rows: [] });
      while (rows.length > 0) parentPort.postMessage(rows.splice(0, 2000));
    }
    parentPort.postMessage(null);
  });`;

export function isZip(bytes: Buffer): boolean {
  return bytes.toString("hex", 0, 4) === "504b0304";
}

/** Which sheet to read, or which to pass over, where several could be meant. */
export interface SheetChoice {
  readonly only?: string;
  readonly except?: string;
}

/**
 * Reads one sheet as a table.
 *
 * A number is read as it is stored, with the currency, the percent sign or the leading zeros that
 * its format shows. A format with two or more decimals also rounds it. A SKU of more than 15 digits
 * must be text. A formula with an error or no saved result leaves its row out, and a cell that is
 * merged downwards counts in each row. `catalog.costs` may name the catalog's own workbook, if one
 * other sheet has the costs.
 */
export async function readWorkbook(
  bytes: Buffer,
  headings: Headings,
  choice: SheetChoice,
  report: FileReport,
): Promise<FileTable> {
  const sheets = await loadSheets(bytes, report);
  const { sheet, top } = chooseSheet(sheets, headings, choice, report);
  const others = sheets.filter((other) => other !== sheet && other.rows.length > 0);
  if (others.length > 0) {
    report.note(`only the sheet ${quoted(sheet.name)} is read, and not ${namesOf(others)}`);
  }
  const header = top.at(-1) ?? [];
  if (sheet.rows.length - top.length > FILE_LIMITS.rows) throw tooManyRows(report);
  if (header.findLastIndex(Boolean) >= FILE_LIMITS.columns) throw tooManyColumns(report);
  fillMergedCells(sheet, top.length);

  // A filter hides rows too, so a hidden row says nothing of whether its product is sold.
  const hidden = new Set(sheet.hiddenRows);
  return {
    syntax: "workbook",
    header: header.slice(0, FILE_LIMITS.columns),
    firstRow: sheet.rows[top.length]?.map(textOf),
    currencies: currenciesAbove(top),
    eachRow: (visit) =>
      forEachPausing(sheet.rows.entries(), ([index, row]) => {
        const cells = row.slice(0, FILE_LIMITS.columns).map(textOf);
        if (index < top.length || isBlank(cells)) return;
        if (hidden.has(index))
          report.note("hidden in the workbook, and read all the same", index + 1);
        visit({ place: index + 1, cells });
      }),
  };
}

async function loadSheets(bytes: Buffer, report: FileReport): Promise<Sheet[]> {
  let thread: Worker | undefined;
  try {
    await checkArchive(bytes, report);
    const library = pathToFileURL(createRequire(import.meta.url).resolve("hucre/xlsx")).href;
    thread = new Worker(THREAD, {
      eval: true,
      execArgv: [],
      workerData: { library, bytes },
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    const sheets: Sheet[] = [];
    for await (const [message] of on(thread, "message")) {
      if (message === null) break;
      requireHeap();
      if (Array.isArray(message)) sheets.at(-1)?.rows.push(...message);
      else sheets.push(message);
    }
    return sheets;
  } catch (error) {
    if (error instanceof SetupError) throw error;
    // The libraries' messages may quote the file, costs and all.
    const isTooLarge = (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY";
    throw report.error(
      isTooLarge
        ? `is a workbook that needs more than ${MAX_HEAP_MB} MB of memory. ${ADVICE}`
        : `is a workbook or zip archive that is damaged, cut short or too large. ${ADVICE}`,
    );
  } finally {
    await thread?.terminate();
  }
}

/** Unpacks every part and keeps none. The stream fails at the first byte past a part's stated size. */
async function checkArchive(bytes: Buffer, report: FileReport): Promise<void> {
  const archive = await fromBufferPromise(bytes);
  if (archive.entryCount > MAX_PARTS) {
    throw report.error(`is a zip archive of more than ${MAX_PARTS.toLocaleString("en")} parts`);
  }
  let size = 0;
  let isWorkbook = false;
  for await (const entry of archive.eachEntry()) {
    size += entry.uncompressedSize;
    if (size > FILE_LIMITS.bytes) {
      throw report.error(`unpacks to more than ${FILE_LIMITS.bytes / 1e6} MB, the limit`);
    }
    isWorkbook ||= /^xl\/workbook\d*\.xml$/i.test(entry.fileName);
    await finished((await archive.openReadStreamPromise(entry)).resume());
  }
  if (!isWorkbook) {
    throw report.error(`is a zip archive, but no .xlsx workbook. ${ADVICE}, or unpack it`);
  }
}

/** The one sheet that has amounts. Reading the first of two could leave the floors behind. */
function chooseSheet(
  sheets: readonly Sheet[],
  headings: Headings,
  { only, except }: SheetChoice,
  report: FileReport,
): { sheet: Sheet; top: string[][] } {
  const open = sheets.filter(({ name, isHidden }) => (only ? name === only : !isHidden));
  if (only && open.length === 0) {
    throw report.error(`has no sheet ${quoted(only)}, which catalog.sheet names`);
  }
  const tables = open.flatMap((sheet) => {
    const rows = sheet.rows.slice(0, HEADER_WITHIN_ROWS).map((row) => row.map(textOf));
    const top = findHeader(rows, headings)?.top;
    return top ? [{ sheet, top }] : [];
  });
  const priced = tables.filter(({ top }) => top.at(-1)?.some(headings.isAmount));
  const rest = priced.filter(({ sheet }) => sheet.name !== except);
  const [chosen, rival] = [rest, priced, tables.slice(0, 1)].find((some) => some.length > 0) ?? [];
  if (!chosen) throw noHeader(headings, report);
  if (!rival) return chosen;
  throw report.error(
    `has amounts in several sheets: ${namesOf(rest.map(({ sheet }) => sheet))}. ` +
      "Name the one that is meant in catalog.sheet, or save it as a file of its own",
  );
}

function namesOf(sheets: readonly Sheet[]): string {
  const more = sheets.length > 10 ? ` and ${sheets.length - 10} more` : "";
  return `${sheets
    .slice(0, 10)
    .map(({ name }) => quoted(name))
    .join(", ")}${more}`;
}

/** A floor that is merged down three rows holds for all three, though only the first stores it. */
function fillMergedCells({ rows, merges }: Sheet, firstRow: number): void {
  const filledTo = new Map<number, number>();
  for (const { startRow, endRow, startCol } of merges.toSorted((a, b) => a.startRow - b.startRow)) {
    if (startRow < (filledTo.get(startCol) ?? firstRow)) continue;
    filledTo.set(startCol, endRow + 1);
    const value = rows[startRow]?.[startCol] ?? null;
    for (const row of value === null ? [] : rows.slice(startRow, endRow + 1)) row[startCol] = value;
  }
}

function textOf(cell: Cell): string {
  if (cell === null) return "";
  if (typeof cell === "number") return numberText(withoutNoise(cell), 10 ** DIGITS - 1);
  if (typeof cell !== "object") return String(cell);
  if (cell instanceof Date) {
    // A workbook's dates have no zone, and the library gives them as if in UTC.
    const seconds = new Date(Math.round(cell.getTime() / 1000) * 1000).toJSON() ?? "#DATE";
    return seconds.replace(/(T00:00:00)?\.000Z$/, "");
  }
  return formatterOf(cell.format)(cell.number);
}

/** As a binary fraction, 19.99 may be stored as 19.989999999999998. */
function withoutNoise(number: number): number {
  return Number.isInteger(number) ? number : Number(number.toPrecision(DIGITS));
}

/** Only what changes a number's meaning is taken from its format: 80% is not 0.80, nor 00123 123. */
const formatterOf = memoize(500, (format): ((number: number) => string) => {
  const [section = ""] = format.replace(/[_*].|\[(?!\$[^-])[^\]]*\]/g, "").split(";");
  const digits = section.replace(/"[^"]*"|\[[^\]]*\]|\\./g, "");
  if (digits.includes("%")) return (number) => `${withoutNoise(number * 100)}%`;
  if (/^0{2,}$/.test(section)) {
    return (number) =>
      textOf(number).replace(/^\d+$/, (text) => text.padStart(section.length, "0"));
  }
  const literals = [...section.matchAll(/\[\$([^\]-]+)|"([^"]*)"|(\p{Sc})/gu)];
  const sign = literals.map((match) => match.slice(1).join("").trim()).find((text) => isSign(text));
  // A formula's 19.9917 is shown, and charged, as 19.99. But 19.99 shown as 20 is still 19.99.
  const decimals = /\.(0{2,15})(?![#?])/.exec(digits)?.[1]?.length;
  return (number) => {
    const scale = 10 ** (decimals ?? 0);
    const shown = decimals ? Math.round(withoutNoise(number * scale)) / scale : number;
    return sign ? `${textOf(shown)} ${sign}` : textOf(shown);
  };
});
