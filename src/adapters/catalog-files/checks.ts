import { CellFault, isScientific } from "../../core/catalog/written-amounts.js";
import { quoted } from "../../lib/errors.js";
import { LIMITS } from "../../protocol/constants.js";
import type { Minor } from "../../protocol/money.js";
import type { AmountField, Amounts } from "./amounts.js";
import type { Drafts } from "./draft.js";
import type { Report } from "./report.js";
import { LIST_MARK, type Table } from "./table.js";

/**
 * What people type for "none", and the `$ -` of a spreadsheet's accounting format. Its #N/A is a
 * lookup that failed, and is refused.
 */
export function isNone(text: string): boolean {
  return text === "" || /^(\p{Sc}?\s*[-–—]|-\s*\p{Sc}|n\/a|none|null)$/iu.test(text);
}

/** A cost or floor of zero says as little as an empty one. */
export function isUnset(amount: string): boolean {
  return isNone(amount) || /^[^\p{N}#]*0+([.,]0+)?\P{N}*$/u.test(amount);
}

/** Refuses a file whose title or headings name a currency that is not the store's. */
export function checkCurrency(table: Table, { signs }: Drafts["columns"], amounts: Amounts): void {
  const claims = signs.map(({ heading, sign }) => [`the column ${quoted(heading)}`, sign]);
  const stated = (table.currencies ?? []).map((sign) => ["the file", sign]);
  for (const [subject, sign] of [...stated, ...claims]) {
    const fault = sign && amounts.foreign(sign);
    if (fault) throw amounts.report.error(`${subject} ${fault.cause}`);
  }
}

/** Undefined if the cell is empty or at fault. */
export function amountAt(
  amounts: Amounts,
  field: AmountField,
  text: string,
  place: number,
  price?: Minor,
): Minor | undefined {
  if (isNone(text)) return undefined;
  const amount = amounts.amount(field, text, price);
  if (!(amount instanceof CellFault)) {
    // Such as 0.8 for 80%, or a 1.300 from which a spreadsheet has dropped the zeros.
    if (field === "floor" && amount > 0 && amount * 100 < (price ?? 0)) {
      amounts.report.note("the floor is under 1% of the price. Is it the amount you meant?", place);
    }
    return amount;
  }
  // Faults reach logs, where no cost or floor may stand.
  const isList = text.includes(LIST_MARK);
  const shown = isList || field === "cost" || field === "floor" ? "" : ` ${quoted(text)}`;
  const cause = isList
    ? "is a list, is given twice, or has elements inside it. Write it as one amount"
    : amount.cause;
  amounts.report.fault(place, `the ${field.replace("_", " ")}${shown} ${cause}`);
  return undefined;
}

/** Checks each SKU, and that no two rows share one. */
export function skuChecker(report: Report): (sku: string, place: number) => void {
  const places = new Map<string, number>();
  return (sku, place) => {
    const earlier = places.get(sku);
    places.set(sku, earlier ?? place);
    const cause = earlier ? `is a duplicate: ${report.unit} ${earlier} has it too` : skuFault(sku);
    if (sku === "") report.fault(place, "has no SKU");
    else if (cause) report.fault(place, `the SKU ${quoted(sku)} ${cause}`);
  };
}

function skuFault(sku: string): string | undefined {
  if (sku.length > LIMITS.skuLength) return `is longer than ${LIMITS.skuLength} characters`;
  if (/[\p{Cc}\p{Cs}\ufffd]|^\{…\}$/u.test(sku)) return "is not one line of text";
  if (!isScientific(sku)) return undefined;
  return "has lost digits to scientific notation. Keep SKUs as text, not as numbers";
}

export function checkCurrencyCells(
  signs: readonly string[],
  place: number,
  amounts: Amounts,
): void {
  for (const sign of signs) {
    const fault = sign && amounts.foreign(sign);
    if (fault) amounts.report.fault(place, fault.cause);
  }
}
