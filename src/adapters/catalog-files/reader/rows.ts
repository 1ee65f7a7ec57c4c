// The one reader of rows: it applies a format's table to each, and makes a draft of it.

import { descriptionOf } from "../../../core/catalog/product-text.js";
import { quoted } from "../../../lib/errors.js";
import { CellFault, isSign } from "../../../protocol/written-amounts.js";
import { AMOUNT_FIELDS, type Unit } from "./amounts.js";
import { unescapeCell } from "./cells.js";
import { type Column, type ColumnOptions, type Columns, findColumns } from "./columns.js";
import { Draft, type Field } from "./draft.js";
import type { Format } from "./format.js";
import type { FileReport } from "./report.js";
import type { FileTable, Row } from "./table.js";

const TOTAL = /^((grand|sub)[ -]?)?(totals?|totaa?le?|sum|summe|gesamt(summe)?)\b[\s:]*$/i;

export interface Drafts {
  readonly drafts: readonly Draft[];
  readonly columns: Columns;
  /** The unread columns that hold anything. */
  readonly filled: readonly Column[];
  readonly units: readonly Unit[];
}

/** `check` may refuse the columns that were found, before any row is read. */
export async function readRows(
  table: FileTable,
  format: Format,
  options: ColumnOptions,
  report: FileReport,
  check: (columns: Columns) => void,
): Promise<Drafts> {
  const columns = findColumns(table.header, format, options, report);
  check(columns);
  const fields = [...columns.fields].map(([field, { index }]) => ({ field, index }));
  const amounts = AMOUNT_FIELDS.flatMap((field) => columns.fields.get(field) ?? []);
  const unitOf = ({ heading }: Column, sign: string): Unit[] =>
    sign ? [{ subject: `the column ${quoted(heading)}`, sign }] : [];
  const units = [
    ...(table.currencies ?? []).map((sign) => ({ subject: "the file", sign })),
    ...amounts.flatMap((column) => unitOf(column, column.sign)),
  ];

  const drafts: Draft[] = [];
  let empty = columns.unread;
  await table.eachRow(
    (row) => {
      const draft = draftOf(row, fields, columns);
      format.adjust?.(draft);
      draft.description = descriptionOf(draft.description);
      const stated = drafts.length === 0 ? unitsIn(row, amounts, options.currency) : [];
      if (stated.some((sign) => sign !== "")) {
        units.push(...amounts.flatMap((column, at) => unitOf(column, stated[at] ?? "")));
        return report.leaveOut(row.place, "a row of units");
      }
      if (isTotal(row, draft, columns)) return report.leaveOut(row.place, "a total");
      if (row.isCutShort) throw report.error(row.fault ?? "is cut short", row.place);
      if (row.fault) distrust(draft, row, format);
      else if (empty.some(({ index }) => row.cells[index])) {
        empty = empty.filter(({ index }) => !row.cells[index]?.trim());
      }
      drafts.push(draft);
    },
    table.header.findLastIndex((heading) => !format.optionalTail?.test(heading)) + 1,
  );
  const filled = columns.unread.filter((column) => !empty.includes(column));
  return { drafts, columns, filled, units };
}

function draftOf(
  { place, cells }: Row,
  fields: readonly { field: Field; index: number }[],
  { meanings }: Columns,
): Draft {
  const draft = new Draft(place);
  for (const { field, index } of fields) {
    const text = cells[index];
    if (text) draft[field] = text.trim();
  }
  draft.sku = unescapeCell(draft.sku);
  draft.stock = unescapeCell(draft.stock);
  // A program may have saved 12 as 12.0.
  draft.id &&= draft.id.replace(/(?<=^\d+)[.,]0$/, "");
  for (const { meaning, columns } of meanings) {
    const texts = columns.map(({ index }) => cells[index]?.trim() ?? "");
    const outcome = meaning(texts, draft);
    if (!(outcome instanceof CellFault)) continue;
    const headings = columns.filter((_, at) => texts[at]).map(({ heading }) => quoted(heading));
    draft.fault ??= `the column ${headings.slice(0, 3).join(" or ")} ${outcome.cause}`;
  }
  return draft;
}

/** Nothing that a misshapen row says is believed, but its SKU and its variants are held back too. */
function distrust(draft: Draft, { fault, cells }: Row, { variants }: Format): void {
  draft.fault = fault;
  draft.strayCells = cells;
  draft.leftOut = undefined;
  // It may have been the row that begins a product, so the rows below do not go to the one above.
  if (variants === "by-position") draft.role = "first";
  else if (draft.role === "extra") [draft.role, draft.handle] = ["product", ""];
}

/** What a row such as `,,EUR,(EUR),pcs` says under each amount's heading. */
function unitsIn({ cells }: Row, amounts: readonly Column[], currency?: string): string[] {
  if (cells.some((cell) => /\d/.test(cell))) return [];
  return amounts.map(({ index }) => {
    const words = (cells[index] ?? "").split(/[\s()[\]]+|\/(?=\p{L})/u);
    return words.find((word) => isSign(word, currency) || /^(%|cents|pence)$/i.test(word)) ?? "";
  });
}

function isTotal(
  { cells, fault }: Row,
  { sku, title, options }: Draft,
  { fields }: Columns,
): boolean {
  const isComplete = sku !== "" && (title !== "" || !fields.has("title")) && !fault;
  if (isComplete || options.length > 0) return false;
  const [first = "", ...rest] = cells.filter((cell) => /\p{L}{3}/u.test(cell));
  return TOTAL.test(first.trim()) && rest.every((cell) => /\d/.test(cell));
}
