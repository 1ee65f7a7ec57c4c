// Finds the fields of a date as people write it. The caller checks that such a day exists.

export type DateOrder = "day-first" | "month-first";
export type DateFields = readonly [year: number, month: number, day: number];

const MONTHS =
  `jan january, feb february, mar march, apr april, may, jun june, jul july, aug august,
  sep sept september, oct october, nov november, dec december`
    .split(",")
    .map((names) => names.trim().split(" "));

const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})\b/;
const NAMED_MONTH = /^(?:(\d\d?)[ -]([a-z]+)\.?[ -]|([a-z]+)\.?[ -](\d\d?),? )(\d{4})$/i;

/** A time after a date. No zone is more than 14 hours from UTC. */
export const TIME =
  /(?:T|,? )(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)? ?(Z|UTC|[+-](?:(?:0\d|1[0-3])(?::?\d\d)?|14(?::?00)?))?$/i;

/** The order that a date such as 14/02/2027 proves, since no month is above 12. */
export function orderShownBy(text: string): DateOrder | undefined {
  const [, first, , second] = (text !== "" && YEAR_LAST.exec(text)) || [];
  if (Number(first) > 12) return "day-first";
  return Number(second) > 12 ? "month-first" : undefined;
}

/** `order` settles a date that has its year last. Undefined if the text is no date. */
export function dateFields(text: string, order?: DateOrder): DateFields | "ambiguous" | undefined {
  const iso = YEAR_FIRST.exec(text);
  if (iso) return [Number(iso[1]), Number(iso[2]), Number(iso[3])];

  const named = NAMED_MONTH.exec(text);
  if (named) {
    const name = (named[2] ?? named[3] ?? "").toLowerCase();
    const month = MONTHS.findIndex((names) => names.includes(name)) + 1;
    return [Number(named[5]), month, Number(named[1] ?? named[4])];
  }

  const [all, first, separator, second, year] = YEAR_LAST.exec(text) ?? [];
  if (all !== text) return undefined;
  if (order === "month-first") return [Number(year), Number(first), Number(second)];
  // Countries that write dates with points put the day first.
  const isDayFirst = order === "day-first" || separator === "." || Number(first) === Number(second);
  return isDayFirst ? [Number(year), Number(second), Number(first)] : "ambiguous";
}
