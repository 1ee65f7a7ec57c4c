// Turns a file's amounts into minor units, and refuses any that could be read two ways.

import type { CatalogSettings } from "../../../config/schema.js";
import { PRODUCT_LIMITS } from "../../../core/catalog/catalog.js";
import { LIMIT_FIELDS } from "../../../core/catalog/catalog-store.js";
import { quoted } from "../../../lib/errors.js";
import { decimalsOf, type Minor } from "../../../protocol/money.js";
import {
  CellFault,
  currenciesOf,
  type DecimalMark,
  endsInK,
  FileFault,
  isSign,
  type Numeral,
  otherMark,
  ROUNDED,
  readNumeral,
  standsFor,
} from "../../../protocol/written-amounts.js";
import { isNone, isUnset } from "./cells.js";
import type { Draft } from "./draft.js";
import type { FileReport } from "./report.js";
import { forEachPausing, LIST_MARK } from "./table.js";

export const AMOUNT_FIELDS = [
  "price",
  "surcharge",
  "compare_at",
  "sale_price",
  "discount_amount",
  "cost",
  "floor",
  "map",
] as const;
export type AmountField = (typeof AMOUNT_FIELDS)[number];

export interface AmountOptions extends Pick<CatalogSettings, "decimal"> {
  readonly currency: string;
  /** Set for a platform's export, which is written by a program and not typed. */
  readonly isExport?: boolean;
  readonly roundsPrices?: boolean;
  /** Set if `currency` is one of the store's other currencies. */
  readonly isOther?: boolean;
}

/** A currency code, sign or other unit that a file gives for whole columns. */
export interface Unit {
  readonly subject: string;
  readonly sign: string;
}

/** A field as a message names it. */
export function nameOf(field: AmountField): string {
  if (field === "map") return "MAP";
  return field === "compare_at" ? "compare-at price" : field.replace("_", " ");
}

/** Leaves the row out, or refuses the file if the fault casts doubt on all of it. */
export function blame(draft: Draft, subject: string, fault: CellFault, report: FileReport): void {
  const message = `${subject} ${fault.cause}`.trim();
  if (fault instanceof FileFault) report.fault(draft.place, message);
  draft.fault ??= message;
}

const LIMITS: readonly AmountField[] = LIMIT_FIELDS;
const MARK_NAMES = { ".": "point", ",": "comma" } as const;
/** Few enough digits that a float holds the cents exactly, once rounded. */
const PLAIN_CENTS = /^\d{1,9}\.\d\d$/;

/**
 * Reads one file's amounts. `observe` them all before reading any, because only the other amounts
 * show whether the comma of `1,299` is a decimal mark.
 *
 * `1299`, `$1,299.00`, `1.299,00 €`, `1 299,00`, `1’299.00` and `1.299,-` are all read, and so is
 * the local sign of the store's currency. `5K`, a share and a count of cents are not. A currency in
 * a cell, a heading or a title must be the store's or its column's, since no price is converted.
 *
 * A file has one decimal mark, so `19.99` in one row and `12,50` in another refuse it. `1,299` is
 * thousands if another amount has a decimal point, and otherwise needs `catalog.decimal`. `1.300`
 * beside `19.99` is refused, since it is probably not 1.30. In a currency with three decimals,
 * other than IQD, `18.500` is eighteen and a half in an export, and in a sheet that writes all of
 * several amounts so.
 *
 * A price with more decimals than its currency leaves its row out, and so does an amount or SKU
 * that a spreadsheet has rounded to `1.23E+11`. A cost or floor is rounded up. A floor under 1% of
 * the price gets a note.
 */
export class Amounts {
  readonly #decimals: number;
  /** The decimal mark that `catalog.decimal` sets. */
  readonly #stated: DecimalMark | undefined;
  /** The decimal mark of the first amount that leaves no doubt. */
  #shown: { readonly mark: DecimalMark; readonly place: number } | undefined;
  /** The fields that are plainly written with three decimals or more somewhere. */
  readonly #precise = new Set<AmountField>();

  /** The points of amounts such as 18.500 in a currency that has three decimals. */
  #arePointsDecimal = false;
  readonly currency: string;

  constructor(
    readonly options: AmountOptions,
    readonly report: FileReport,
  ) {
    this.currency = options.currency;
    this.#decimals = decimalsOf(options.currency);
    this.#stated = options.decimal && (options.decimal === "point" ? "." : ",");
  }

  /** Throws a SetupError if a title or heading names a currency that is not the store's. */
  async observe(drafts: readonly Draft[], units: readonly Unit[]): Promise<void> {
    for (const { subject, sign } of units) {
      const fault = sign && this.#currencyFault(sign);
      if (fault) throw this.report.error(`${subject} ${fault.cause}`);
    }
    await forEachPausing(drafts, (draft) => {
      if (draft.strayCells) return;
      for (const field of AMOUNT_FIELDS) this.#observe(field, draft[field], draft.place);
    });
    // Nobody pays in the Iraqi dinar's thousandths, so there 25.000 may well be thousands.
    if (this.#decimals !== 3 || this.currency === "IQD") return;
    const written = drafts
      .flatMap((draft) => AMOUNT_FIELDS.map((field) => draft[field]))
      .filter((text) => !isUnset(text));
    this.#arePointsDecimal =
      this.options.isExport ||
      (written.length > 1 && written.every((text) => /\d\.\d{3}/.test(text)));
  }

  /** These two serve a file that has no drafts. Its amounts are read as prices are. */
  observeCell(text: string, place: number): void {
    this.#observe("price", text, place);
  }

  parseCell(text: string): Minor | CellFault {
    return this.#parse("price", text, 0);
  }

  #observe(field: AmountField, text: string, place: number): void {
    // Once the mark is known, only an amount with three decimals can tell anything more.
    if (text === "" || (this.#shown && !/[.,]\d{3}/.test(text))) return;
    const numeral = readNumeral(text);
    if (numeral instanceof CellFault || !numeral.mark) return;
    const { mark, ambiguous, fraction } = numeral;
    if (!ambiguous) {
      this.#shown ??= { mark, place };
      if (fraction.length > 2) this.#precise.add(field);
    } else if (this.#decimals === 0 && field === "price" && fraction !== "000") {
      // The currency has no decimals, so the mark of 1.299 yen separates thousands.
      this.#shown ??= { mark: otherMark(mark), place };
    }
  }

  /**
   * Undefined if the cell is empty, or has a fault, which goes to the draft. `price` is the
   * product's regular price, against which its other amounts are checked.
   */
  read(field: AmountField, draft: Draft, price = 0): Minor | undefined {
    const text = draft[field];
    if (isNone(text)) return undefined;
    const isDeduction = field === "surcharge" && /^[-−]/.test(text);
    const amount = this.#parse(field, isDeduction ? text.slice(1) : text, price);
    if (!(amount instanceof CellFault)) {
      // Such as 0.8 for 80%, or a 1.300 from which a spreadsheet has dropped the zeros.
      if (field === "floor" && amount > 0 && amount * 100 < price) {
        this.report.note(
          "the floor is under 1% of the price. Is it the amount you meant?",
          draft.place,
        );
      }
      return isDeduction ? -amount : amount;
    }
    // Faults reach the logs, so they never quote a cost or a floor.
    const isList = text.includes(LIST_MARK);
    const shown = isList || LIMITS.includes(field) ? "" : ` ${quoted(text)}`;
    const fault = isList
      ? new CellFault(
          "is a list, is given twice, or has elements inside it. Write it as one amount",
        )
      : amount;
    const currency = this.options.isOther ? `${this.currency} ` : "";
    blame(draft, `the ${currency}${nameOf(field)}${shown}`, fault, this.report);
    return undefined;
  }

  /** Whole units of stock. A negative count, from overselling, is zero. */
  quantity(text: string): number | CellFault {
    if (/^\d{1,9}$/.test(text)) return Number(text);
    const written = readNumeral(text.replace(/^[-−]/, ""));
    if (written instanceof CellFault) return written;
    if (!written.affixes.every((unit) => /^(pcs?|pieces?|units?|stk|stück)\.?$/i.test(unit))) {
      return new CellFault("is not a number");
    }
    const numeral = written.ambiguous ? this.#resolveMark(written, true) : written;
    if (numeral instanceof CellFault) return numeral;
    return /^[-−]/.test(text) ? 0 : Math.min(Number(numeral.whole), Number.MAX_SAFE_INTEGER);
  }

  /** Checks the cells of a row's currency columns. */
  checkCurrency(draft: Draft): void {
    const fault =
      (draft.currency && this.#currencyFault(draft.currency)) ||
      (draft.cost_currency && this.#currencyFault(draft.cost_currency));
    if (fault) blame(draft, "", fault, this.report);
  }

  #parse(field: AmountField, text: string, price: Minor): Minor | CellFault {
    // A fast path: nearly every amount is written so, and a file may have millions.
    if (this.#decimals === 2 && this.#shown?.mark === "." && PLAIN_CENTS.test(text)) {
      return Math.round(Number(text) * 100);
    }
    const written = readNumeral(text);
    if (written instanceof CellFault) return written;
    if (written.rounded && written.fraction.length < this.#decimals) return ROUNDED;
    for (const affix of written.affixes) {
      const fault = this.#currencyFault(affix);
      if (fault) return fault;
    }
    if (written.affixes.length > 0 && endsInK(text)) {
      return new CellFault("is ambiguous: a K after it could mean thousands. Leave the K out");
    }
    const numeral = this.#resolveMark(written, this.#decimals === 3 || this.#precise.has(field));
    if (numeral instanceof CellFault) return numeral;

    const [whole, fraction] = withoutFloatNoise(numeral);
    const decimals = this.#decimals;
    const amount = Number(whole + fraction.slice(0, decimals).padEnd(decimals, "0"));
    if (amount >= PRODUCT_LIMITS.amount) return new CellFault("is too large");
    // Whatever the rest of the file shows, a floor of 1.300 under a price of 1999 is not 1.30.
    if (written.ambiguous && fraction !== "" && amount * 100 < price) {
      return new FileFault(
        "is ambiguous: read with decimals, it is under 1% of the price. Write it without a " +
          "thousands separator, or else with a fourth decimal",
      );
    }
    if (!/[1-9]/.test(fraction.slice(decimals))) return amount;
    // An average cost has more decimals than a price. Rounding up favours the store.
    if (LIMITS.includes(field)) return amount + 1;
    if (this.options.roundsPrices) return amount + Number(fraction.charAt(decimals) >= "5");
    return new CellFault(`has more decimals than ${this.currency}, which has ${decimals}`);
  }

  /** Why a code or sign does not stand for the store's currency. */
  #currencyFault(sign: string): CellFault | undefined {
    if (standsFor(sign, this.currency)) return undefined;
    if (!isSign(sign)) return new CellFault(`has ${quoted(sign)}, which is not a currency`);
    const currencies = currenciesOf(sign);
    const name = currencies.length === 1 ? currencies[0] : `another currency (${sign})`;
    const expected = this.options.isOther ? "it should be in" : "store.currency is";
    return new FileFault(`is in ${name}, but ${expected} ${this.currency}`);
  }

  /** Decides whether the numeral's mark is a decimal mark or separates thousands. */
  #resolveMark(numeral: Numeral, mayHaveThreeDecimals: boolean): Numeral | CellFault {
    const { mark, ambiguous, whole, fraction } = numeral;
    const shown = this.#shown;
    if (!mark) return numeral;
    if (!ambiguous) {
      if (!shown || mark === shown.mark) return numeral;
      return new FileFault(
        `is written for a decimal ${MARK_NAMES[mark]}, but ${this.report.unit} ${shown.place} for ` +
          `a decimal ${MARK_NAMES[shown.mark]}. Write all amounts one way`,
      );
    }
    if (shown && this.#stated && shown.mark !== this.#stated) {
      return new FileFault(
        `is ambiguous: catalog.decimal says ${MARK_NAMES[this.#stated]}, but ${this.report.unit} ` +
          `${shown.place} is written for a decimal ${MARK_NAMES[shown.mark]}`,
      );
    }
    const decimalMark = this.#stated ?? shown?.mark ?? (this.#arePointsDecimal ? "." : undefined);
    if (decimalMark === otherMark(mark) && (this.#stated || shown)) {
      return { ...numeral, whole: whole + fraction, fraction: "" };
    }
    // Beside 19.99, a hand-typed 1.300 is more likely thirteen hundred than 1.30.
    if (decimalMark === mark && (this.#stated || mayHaveThreeDecimals)) return numeral;
    return new FileFault(
      `is ambiguous: its ${MARK_NAMES[mark]} could mark thousands or decimals. Write it without a ` +
        "thousands separator, or set catalog.decimal to point or comma",
    );
  }
}

/** A program that works in floating point writes 19.99 as 19.989999999999998. */
function withoutFloatNoise({ whole, fraction }: Numeral): readonly [string, string] {
  if (fraction.length < 9 || whole.length + fraction.length < 15) return [whole, fraction];
  const [rounded = "", decimals = ""] = Number(`${whole}.${fraction}`).toFixed(7).split(".");
  return [rounded, decimals];
}
