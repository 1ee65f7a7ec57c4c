// Dates and times on a shop's own clock. It uses `Intl`, to keep Temporal out of the Worker.

import { memoize } from "./memoize.js";
import { addDays, DAY, dayOf, HOUR, type Instant, MINUTE, SECOND, timestamp } from "./time.js";

const LOCAL_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?)?$/;
const OFFSET = /([+-])(\d\d):(\d\d)(?::(\d\d))?$/;
/** Today's zones change their offset only on a quarter hour. */
const QUARTER = 15 * MINUTE;

export interface Calendar {
  /** Its IANA name. */
  readonly zone: string;
  /** What the clock reads, as `2027-01-04T09:30:00`. */
  localTime(at: Instant): string;
  /** As `2027-01-04`. */
  dayOf(at: Instant): string;
  /** The first instant of a day that exists. */
  startOf(day: string): Instant;
  /** The first instant of the next day, which can be 23 or 25 hours later. */
  endOf(day: string): Instant;
  /**
   * Reads `2027-01-04` or `2027-01-04T09:30`, or gives undefined. A time that the clock shows twice
   * is the first, and one that it skips is moved on by the gap.
   */
  read(text: string): Instant | undefined;
}

/** Throws a RangeError if there is no such zone. */
export const calendarIn = memoize(20, (zone): Calendar => {
  const offsetAt = zone === "UTC" ? () => 0 : offsetsIn(zone);

  /** `reading` is the clock's reading, taken as if it were UTC. */
  function instantAt(reading: number): Instant {
    const before = reading - offsetAt(reading - DAY);
    const after = reading - offsetAt(reading + DAY);
    return [before, after].find((at) => at + offsetAt(at) === reading) ?? before;
  }

  return {
    zone,
    localTime: (at) => timestamp(at + offsetAt(at)).slice(0, -".000Z".length),
    dayOf: (at) => dayOf(at + offsetAt(at)),
    startOf: (day) => instantAt(Date.parse(day)),
    endOf: (day) => instantAt(Date.parse(addDays(day, 1))),
    read(text) {
      const [, day, time = "00:00", seconds = ":00"] = LOCAL_TIME.exec(text) ?? [];
      const reading = Date.parse(`${day}T${time}${seconds}Z`);
      // `Date.parse` takes 30 February for a day in March.
      return Number.isNaN(reading) || dayOf(reading) !== day ? undefined : instantAt(reading);
    },
  };
});

function offsetsIn(timeZone: string): (at: Instant) => number {
  const format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  const inQuarter = memoize(1000, (quarter) => {
    const name = format.format(Number(quarter) * QUARTER);
    const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(name) ?? [];
    const size = Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
    return sign === "-" ? -size : size;
  });
  return (at) => inQuarter(String(Math.floor(at / QUARTER)));
}
