/** Milliseconds since the epoch. */
export type Instant = number;

export type Clock = () => Instant;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** As `2027-01-04T09:30:00.000Z`. */
export function timestamp(at: Instant): string {
  return new Date(at).toISOString();
}

/** The UTC date, as `2027-01-04`. */
export function dayOf(at: Instant): string {
  return timestamp(at).slice(0, -"T00:00:00.000Z".length);
}

/** A timestamp or a local time as people read it: `2027-01-04 09:30`. */
export function toTheMinute(time: string): string {
  return time.slice(0, "2027-01-04T09:30".length).replace("T", " ");
}

export function addDays(day: string, days: number): string {
  return dayOf(Date.parse(day) + days * DAY);
}

export function daysBetween(from: string, to: string): number {
  return (Date.parse(to) - Date.parse(from)) / DAY;
}

/** A clock for measuring waits. It leaves out each step back, so its readings are not dates. */
export function forwardOnly(now: Clock): Clock {
  let latest = Number.NEGATIVE_INFINITY;
  let offset = 0;
  return () => {
    const reading = now();
    offset = Math.max(offset, latest - reading);
    latest = reading + offset;
    return latest;
  };
}
