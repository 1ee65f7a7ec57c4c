/** Why a cell cannot be read. It completes a sentence that begins with the cell. */
export class CellFault {
  constructor(readonly cause: string) {}
}
export type Mark = "." | ",";

/** A number as it was written. */
export interface Numeral {
  readonly whole: string;
  readonly fraction: string;
  /** The decimal mark that its spelling implies, if any. */
  readonly mark?: Mark;
  /** Set for `1,299` and `1.299`, where `mark` may just as well separate thousands. */
  readonly ambiguous?: boolean;
  /** Set for scientific notation, which says nothing of the digits after those it shows. */
  readonly rounded?: boolean;
  /** Whatever stood before and after it, such as a currency sign. */
  readonly affixes: readonly string[];
}

const MAX_LENGTH = 60;
const NONE: readonly string[] = [];
const UNREADABLE = new CellFault("is not a number");
export const ROUNDED = new CellFault(
  "is in scientific notation, which drops digits. Write it out in full",
);

/** `1,234,567`, or in the Indian manner `12,34,567`, with the same separator throughout. */
const GROUPED = /^[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*$|^[1-9]\d?(?:,\d\d)+,\d{3}$/;

export function otherMark(mark: Mark): Mark {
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

export function readNumeral(cell: string): Numeral | CellFault {
  const plain = /^(\d{1,20})(?:\.(\d\d?))?$/.exec(cell);
  if (plain) {
    const [, whole = "", fraction = ""] = plain;
    return { whole, fraction, mark: fraction ? "." : undefined, affixes: NONE };
  }
  if (cell.length > MAX_LENGTH) return UNREADABLE;
  const text = cell
    .replace(/[\uff01-\uff5e\uffe0-\uffe6]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[\u200b-\u200f\u2060]/g, "")
    .replace(/\s+/g, " ")
    .replaceAll("’", "'")
    // "49,-" is 49 with no cents.
    .replace(/(?<=\d[.,])[-–]{1,2}(?!\d)/, "00");
  if (isScientific(text)) return expand(text);
  if (/^\D*[-−–(]\D*\d|\d-$/.test(text)) return new CellFault("is negative");
  // The point of "Rs.500" or "S/.50" belongs to the sign; that of "$.50" to the number.
  const [, before = "", digits, after = ""] =
    /^(\D*[\p{L}\p{M}/]\.|[^\d.,]*?) ?([.,]?\d(?:[\d., ']*\d)?) ?([^\d.,]\D*)?$/u.exec(text) ?? [];
  const number = digits === undefined ? undefined : readDigits(digits);
  if (!number) return UNREADABLE;
  return { ...number, affixes: [before.trim(), after.trim()].filter((affix) => affix !== "") };
}

function expand(text: string): Numeral | CellFault {
  const [, first, mark, rest = "", exponent] = /^(\d)([.,])(\d+)e\+?(\d+)$/i.exec(text) ?? [];
  const shift = Number(exponent);
  if (first === undefined || shift > rest.length) return ROUNDED;
  const [whole, fraction] = [first + rest.slice(0, shift), rest.slice(shift)];
  return { whole, fraction, mark: mark as Mark, rounded: true, affixes: NONE };
}

function readDigits(text: string): Omit<Numeral, "affixes"> | undefined {
  if (/^\d+$/.test(text)) return { whole: text, fraction: "" };
  const [, front = "", last, fraction = ""] = /^(.*)([.,])(\d+)$/.exec(text) ?? [];
  const mark = last as Mark | undefined;
  if (GROUPED.test(text)) {
    if (mark && /^\d+$/.test(front)) return { whole: front, fraction, mark, ambiguous: true };
    return { whole: text.replace(/\D/g, ""), fraction: "", mark: mark && otherMark(mark) };
  }
  if (!mark || front.includes(mark) || !(/^\d*$/.test(front) || GROUPED.test(front))) {
    return undefined;
  }
  return { whole: front.replace(/\D/g, "") || "0", fraction, mark };
}
