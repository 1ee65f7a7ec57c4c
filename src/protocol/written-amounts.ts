// Reads amounts as people and spreadsheets write them: the digits, and the currency's sign.

import { memoize } from "../lib/memoize.js";
import { isCurrency } from "./money.js";

/** Why a cell cannot be read. It completes a sentence that begins with the cell. */
export class CellFault {
  constructor(readonly cause: string) {}
}

/** A cell's fault that casts doubt on the others too, such as another currency's sign. */
export class FileFault extends CellFault {}

export type DecimalMark = "." | ",";

/** A number as it was written. */
export interface Numeral {
  readonly whole: string;
  readonly fraction: string;
  /** The decimal mark that its spelling implies, if any. */
  readonly mark?: DecimalMark;
  /** Set for `1,299` and `1.299`, where `mark` may just as well separate thousands. */
  readonly ambiguous?: boolean;
  /** Set for scientific notation, which says nothing of the digits after those it shows. */
  readonly rounded?: boolean;
  /** Whatever stood before and after it, such as a currency sign. */
  readonly affixes: readonly string[];
}

const MAX_LENGTH = 60;
const NO_AFFIXES: readonly string[] = [];
const UNREADABLE = new CellFault("is not a number");
export const ROUNDED = new CellFault(
  "is in scientific notation, which drops digits. Write it out in full",
);

/** `1,234,567`, or in the Indian manner `12,34,567`, with the same separator throughout. */
const GROUPED = /^[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*$|^[1-9]\d?(?:,\d\d)+,\d{3}$/;

/** Each way of writing a currency without its code, and the currencies that are written so. */
const SIGNS: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    $: `USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP CUP BBD BMD BND BSD BZD FJD GYD JMD KYD
        LRD NAD SBD SRD TTD XCD`,
    "us$|u$s|$us": "USD",
    "c$|ca$|can$|$ca": "CAD",
    "a$|au$": "AUD",
    nz$: "NZD",
    s$: "SGD",
    hk$: "HKD",
    nt$: "TWD",
    mx$: "MXN",
    r$: "BRL",
    "€|euro|euros": "EUR",
    "£": "GBP EGP FKP GIP SHP",
    "¥": "JPY CNY",
    円: "JPY",
    元: "CNY TWD",
    "₩|원": "KRW",
    "₹": "INR",
    rs: "INR PKR LKR NPR MUR",
    kr: "SEK NOK DKK ISK",
    "fr|sfr": "CHF",
    zł: "PLN",
    kč: "CZK",
    ft: "HUF",
    lei: "RON",
    "₽|руб": "RUB",
    "₴|грн": "UAH",
    "₺|tl": "TRY",
    "₪": "ILS",
    "₦": "NGN",
    "₱": "PHP",
    "฿": "THB",
    "₫|đ": "VND",
    rp: "IDR",
    rm: "MYR",
    r: "ZAR",
  }).flatMap(([signs, codes]) => signs.split("|").map((sign) => [sign, codes.split(/\s+/)])),
);

/** Takes a cell apart. What an ambiguous mark means is left to the caller. */
export function readNumeral(cell: string): Numeral | CellFault {
  const plain = /^(\d{1,20})(?:\.(\d\d?))?$/.exec(cell);
  if (plain) {
    const [, whole = "", fraction = ""] = plain;
    return { whole, fraction, mark: fraction ? "." : undefined, affixes: NO_AFFIXES };
  }
  if (cell.length > MAX_LENGTH) return UNREADABLE;
  const text = cell
    .replace(/[\uff01-\uff5e\uffe0-\uffe6]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[\u200b-\u200f\u2060]/g, "")
    .replace(/\s+/g, " ")
    .replaceAll("’", "'")
    // "49,-" is 49 with no cents.
    .replace(/(?<=\d[.,])[-–]{1,2}(?!\d)/, "00");
  if (isScientific(text)) return expandScientific(text);
  if (/^\D*[-−–(]\D*\d|\d-$/.test(text)) return new CellFault("is negative");
  // The point of "Rs.500" or "S/.50" belongs to the sign; that of "$.50" to the number.
  const [, before = "", digits, after = ""] =
    /^(\D*[\p{L}\p{M}/]\.|[^\d.,]*?) ?([.,]?\d(?:[\d., ']*\d)?) ?([^\d.,]\D*)?$/u.exec(text) ?? [];
  const number = digits === undefined ? undefined : readDigits(digits);
  if (!number) return UNREADABLE;
  return { ...number, affixes: [before.trim(), after.trim()].filter((affix) => affix !== "") };
}

function expandScientific(text: string): Numeral | CellFault {
  const [, first, mark, rest = "", exponent] = /^(\d)([.,])(\d+)e\+?(\d+)$/i.exec(text) ?? [];
  const shift = Number(exponent);
  if (first === undefined || shift > rest.length) return ROUNDED;
  const [whole, fraction] = [first + rest.slice(0, shift), rest.slice(shift)];
  return { whole, fraction, mark: mark as DecimalMark, rounded: true, affixes: NO_AFFIXES };
}

function readDigits(text: string): Omit<Numeral, "affixes"> | undefined {
  if (/^\d+$/.test(text)) return { whole: text, fraction: "" };
  const [, front = "", last, fraction = ""] = /^(.*)([.,])(\d+)$/.exec(text) ?? [];
  const mark = last as DecimalMark | undefined;
  if (GROUPED.test(text)) {
    if (mark && /^\d+$/.test(front)) return { whole: front, fraction, mark, ambiguous: true };
    return { whole: text.replace(/\D/g, ""), fraction: "", mark: mark && otherMark(mark) };
  }
  if (!mark || front.includes(mark) || !(/^\d*$/.test(front) || GROUPED.test(front))) {
    return undefined;
  }
  return { whole: front.replace(/\D/g, "") || "0", fraction, mark };
}

export function otherMark(mark: DecimalMark): DecimalMark {
  return mark === "." ? "," : ".";
}

/** A spreadsheet writes a long number as 1.23457E+11, and the other digits are gone. */
export function isScientific(text: string): boolean {
  return /^\d(?:[.,]\d+e[+-]?|e[+-])\d+$/i.test(text);
}

/** K is the sign of the kwacha, the kina and the kyat, but after a number it may mean thousands. */
export function endsInK(text: string): boolean {
  return /\p{N}\P{L}*k\P{L}*$/iu.test(text.normalize("NFKC"));
}

/** Whether a code or sign can mean this currency. Its local sign counts, such as Q for GTQ. */
export function standsFor(sign: string, currency: string | undefined): boolean {
  if (currency === undefined) return false;
  return (
    sign === currency ||
    currenciesOf(sign).includes(currency) ||
    localSignsOf(currency).has(signKey(sign))
  );
}

/** Whether this is a well-known code or sign of any currency, or a local sign of `currency`. */
export function isSign(sign: string, currency?: string): boolean {
  return currenciesOf(sign).length > 0 || /^(?!¢)\p{Sc}$/u.test(sign) || standsFor(sign, currency);
}

/** The currencies that a code or well-known sign can stand for: none, if it is neither. */
export function currenciesOf(sign: string): readonly string[] {
  const bare = signKey(sign);
  const known = SIGNS.get(bare);
  if (known) return known;
  // Such as "USD" or "CAD $".
  const [, before = "", letters = "", after = ""] =
    /^(\p{Sc}?)([a-z]{3})(\p{Sc}?)$/u.exec(bare) ?? [];
  const code = letters.toUpperCase();
  const agrees = [before, after].every((mark) => !mark || SIGNS.get(mark)?.includes(code));
  return isCurrency(code) && agrees ? [code] : [];
}

/** A currency's signs in English and in its own country. USD's country is US, and so on. */
const localSignsOf = memoize(200, (currency): ReadonlySet<string> => {
  const region = currency.slice(0, 2);
  const { language } = new Intl.Locale("und", { region }).maximize();
  const signs = ["en", `en-${region}`, `${language}-${region}`].flatMap((locale) =>
    (["symbol", "narrowSymbol"] as const).flatMap((currencyDisplay) =>
      new Intl.NumberFormat(locale, { style: "currency", currency, currencyDisplay })
        .formatToParts(1)
        .flatMap(({ type, value }) => (type === "currency" ? [signKey(value)] : [])),
    ),
  );
  const code = signKey(currency);
  return new Set(signs.filter(Boolean).flatMap((sign) => [sign, sign + code, code + sign]));
});

function signKey(sign: string): string {
  return sign
    .normalize("NFKC")
    .replace(/[\s.\p{Cf}]/gu, "")
    .toLowerCase();
}
