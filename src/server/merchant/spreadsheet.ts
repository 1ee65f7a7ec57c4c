// CSV that a spreadsheet opens as it was written.

import { stringify } from "csv-stringify/browser/esm/sync";

/** In some locales Excel starts a cell at every semicolon, even in quotes, so a formula could follow. */
const BEFORE_FORMULA = /;(?="*[=+\-@＝＋－＠])/g;

/** What a spreadsheet would rewrite: `000123`, a long number, `12E3`, `3-4`, `1:30`, `MAR-1` and `TRUE`. */
const READ_AS_VALUE = [
  /^\s*[($£€]?[\d\s.,:/-]*\d(e[+-]?\d+|\s*[%)]|\s*[ap]m)?\s*$/i,
  /^(?=.*\d)[\d\s./-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\d\s.,/-]*$/i,
  /^(true|false)$/i,
];
/** These come back as they went in. */
const SURVIVES = /^([1-9]\d{0,10}|\d{4}-\d\d-\d\d)$/;

export interface Sheet {
  readonly type: string;
  readonly head: string;
  rows(records: readonly object[]): string;
}

/** The columns named in `figures` hold numbers. In any other, text stays text. */
export function sheet(figures: readonly string[], columns: readonly string[]): Sheet {
  return {
    type: "text/csv; charset=utf-8",
    // Without the byte order mark, Excel does not read the file as UTF-8.
    head: `\uFEFF${columns.join(",")}\r\n`,
    rows: (records) =>
      stringify([...records], {
        columns,
        record_delimiter: "\r\n",
        quoted_match: /[\r\n;]/,
        escape_formulas: true,
        cast: {
          // A margin below zero is a number, and must stay one.
          string: (value, { column }) =>
            figures.includes(String(column)) ? { value, escape_formulas: false } : asText(value),
        },
      }),
  };
}

function asText(value: string): string {
  const isAtRisk = !SURVIVES.test(value) && READ_AS_VALUE.some((form) => form.test(value));
  return isAtRisk ? `'${value}` : value.replace(BEFORE_FORMULA, ";'");
}
