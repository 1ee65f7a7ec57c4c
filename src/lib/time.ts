/** Milliseconds since the epoch. */
export type Instant = number;

export type Clock = () => Instant;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** `toISOString` is slow, and nearly every call is about the same day as the last. */
let latest = { day: Number.NaN, date: "" };

/** The UTC date, as `2027-01-04`. */
export function dayOf(at: Instant): string {
  const day = Math.floor(at / DAY);
  if (day !== latest.day) latest = { day, date: new Date(at).toISOString().slice(0, -14) };
  return latest.date;
}

/** As `toISOString` writes it. */
export function timestamp(at: Instant): string {
  const time = at - Math.floor(at / DAY) * DAY;
  const count = (unit: number, within: number, digits = 2): string =>
    String(Math.floor((time % within) / unit)).padStart(digits, "0");
  const clock = `${count(HOUR, DAY)}:${count(MINUTE, HOUR)}:${count(SECOND, MINUTE)}`;
  return `${dayOf(at)}T${clock}.${count(1, SECOND, 3)}Z`;
}
