import type { CatalogSettings } from "../../config/schema.js";
import { PRODUCT_LIMITS } from "../../core/catalog/catalog.js";
import {
  CellFault,
  currenciesOf,
  endsInK,
  isSign,
  type Mark,
  type Numeral,
  otherMark,
  ROUNDED,
  readNumeral,
  standsFor,
} from "../../core/catalog/written-amounts.js";
import { quoted } from "../../lib/errors.js";
import { decimalsOf, type Minor } from "../../protocol/money.js";
import type { Report } from "./report.js";

export const AMOUNT_FIELDS = ["price", "sale_price", "cost", "floor"] as const;
export type AmountField = (typeof AMOUNT_FIELDS)[number];

const MARK_NAMES = { ".": "point", ",": "comma" } as const;
/** Few enough digits that a float holds the cents exactly, once rounded. */
const PLAIN_CENTS = /^\d{1,9}\.\d\d$/;

/**
 * Reads one file's amounts. Show it all of them with `observe` before asking for any: `1,299` means
 * something only beside the others.
 */
export class Amounts {
  readonly #decimals: number;
  readonly #stated: Mark | undefined;
  #shown: { readonly mark: Mark; readonly place: number } | undefined;
  /** The fields that are plainly written with three decimals or more somewhere. */
  readonly #precise = new Set<AmountField>();

  constructor(
    readonly currency: string,
    decimal: CatalogSettings["decimal"],
    readonly report: Report,
  ) {
    this.#decimals = decimalsOf(currency);
    this.#stated = decimal && (decimal === "point" ? "." : ",");
  }

  observe(field: AmountField, text: string, place: number): void {
    // Once the mark is known, only a third decimal is news.
    if (text === "" || (this.#shown && !/[.,]\d{3}/.test(text))) return;
    const numeral = readNumeral(text);
    if (numeral instanceof CellFault || !numeral.mark) return;
    const { mark, ambiguous, fraction } = numeral;
    if (!ambiguous) {
      this.#shown ??= { mark, place };
      if (fraction.length > 2) this.#precise.add(field);
    } else if (this.#decimals === 0 && field === "price" && fraction !== "000") {
      // Nobody charges 1.299 yen.
      this.#shown ??= { mark: otherMark(mark), place };
    }
  }

  /** For any other field, `price` is its product's regular one. */
  amount(field: AmountField, text: string, price = 0): Minor | CellFault {
    // Nearly every amount is written so, and a large file has hundreds of thousands.
    if (this.#decimals === 2 && this.#shown?.mark === "." && PLAIN_CENTS.test(text)) {
      return Math.round(Number(text) * 100);
    }
    const written = readNumeral(text);
    if (written instanceof CellFault) return written;
    if (written.rounded && written.fraction.length < this.#decimals) return ROUNDED;
    for (const affix of written.affixes) {
      const fault = this.foreign(affix);
      if (fault) return fault;
    }
    if (written.affixes.length > 0 && endsInK(text)) {
      return new CellFault("is ambiguous: a K after it could mean thousands. Leave the K out");
    }
    const numeral = this.#settle(written, this.#decimals === 3 || this.#precise.has(field));
    if (numeral instanceof CellFault) return numeral;

    const [whole, fraction] = withoutFloatNoise(numeral);
    const decimals = this.#decimals;
    const amount = Number(whole + fraction.slice(0, decimals).padEnd(decimals, "0"));
    if (amount >= PRODUCT_LIMITS.amount) return new CellFault("is too large");
    // Whatever the rest of the file shows, a floor of 1.300 under a price of 1999 is not 1.30.
    if (written.ambiguous && fraction !== "" && amount * 100 < price) {
      return new CellFault(
        "is ambiguous: read with decimals, it is under 1% of the price. Write it without a " +
          "thousands separator, or else with a fourth decimal",
      );
    }
    if (!/[1-9]/.test(fraction.slice(decimals))) return amount;
    // An average cost has more decimals than a price. Rounding up favours the store.
    if (field === "cost" || field === "floor") return amount + 1;
    return new CellFault(`has more decimals than ${this.currency}, which has ${decimals}`);
  }

  /** Whole units. A shop that has oversold has none. */
  quantity(text: string): number | CellFault {
    if (/^\d{1,9}$/.test(text)) return Number(text);
    const written = readNumeral(text.replace(/^[-−]/, ""));
    if (written instanceof CellFault) return written;
    if (!written.affixes.every((unit) => /^(pcs?|pieces?|units?|stk|stück)\.?$/i.test(unit))) {
      return new CellFault("is not a number");
    }
    const numeral = written.ambiguous ? this.#settle(written, true) : written;
    if (numeral instanceof CellFault) return numeral;
    return /^[-−]/.test(text) ? 0 : Math.min(Number(numeral.whole), Number.MAX_SAFE_INTEGER);
  }

  /** Why a code or sign does not stand for the store's currency. */
  foreign(sign: string): CellFault | undefined {
    if (standsFor(sign, this.currency)) return undefined;
    if (!isSign(sign)) return new CellFault(`has ${quoted(sign)}, which is not a currency`);
    const currencies = currenciesOf(sign);
    const name = currencies.length === 1 ? currencies[0] : `another currency (${sign})`;
    return new CellFault(`is in ${name}, but store.currency is ${this.currency}`);
  }

  #settle(numeral: Numeral, mayHaveThreeDecimals: boolean): Numeral | CellFault {
    const { mark, ambiguous, whole, fraction } = numeral;
    const shown = this.#shown;
    if (!mark) return numeral;
    if (!ambiguous) {
      if (!shown || mark === shown.mark) return numeral;
      return new CellFault(
        `is written for a decimal ${MARK_NAMES[mark]}, but ${this.report.unit} ${shown.place} for ` +
          `a decimal ${MARK_NAMES[shown.mark]}. Write all amounts one way`,
      );
    }
    if (shown && this.#stated && shown.mark !== this.#stated) {
      return new CellFault(
        `is ambiguous: catalog.decimal says ${MARK_NAMES[this.#stated]}, but ${this.report.unit} ` +
          `${shown.place} is written for a decimal ${MARK_NAMES[shown.mark]}`,
      );
    }
    const decimalMark = this.#stated ?? shown?.mark;
    if (decimalMark === otherMark(mark))
      return { ...numeral, whole: whole + fraction, fraction: "" };
    // Beside 19.99, a hand-typed 1.300 is more likely thirteen hundred than 1.30.
    if (decimalMark === mark && (this.#stated || mayHaveThreeDecimals)) return numeral;
    return new CellFault(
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
