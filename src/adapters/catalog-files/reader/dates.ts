// Reads the dates of sales and orders. The patterns only find the fields, and Temporal checks them.

import { Temporal } from "temporal-polyfill";
import type { CatalogSettings } from "../../../config/schema.js";
import type { Instant } from "../../../lib/time.js";
import {
  type DateFields,
  type DateOrder,
  dateFields,
  orderShownBy,
  TIME,
} from "../../../lib/written-dates.js";
import { CellFault, FileFault } from "../../../protocol/written-amounts.js";
import type { FileReport } from "./report.js";

const MAX_LENGTH = 60;

/** Some systems write 9999-12-31 for "never". That day ends in a year that the API cannot carry. */
const LATEST = Date.parse("9999-12-31T23:59:59Z");

const UNREADABLE = new CellFault("is not a date. Write it as 2027-01-31 or 2027-01-31 18:00");
const AMBIGUOUS = new FileFault(
  "is ambiguous: the day or the month could come first. Write it as 2027-01-31, or set " +
    "catalog.dates to day-first or month-first",
);

/**
 * Reads one file's dates. `observe` them all first: 14/02/2027 shows what 03/02/2027 means.
 *
 * `2027-01-31`, `31.01.2027`, `1/31/2027`, `31 Jan 2027` and `January 31, 2027` are all read, with
 * months in English. A time may follow, such as `18:00`, `6:00 pm` or `T18:00:00+01:00`.
 * `03/02/2027` refuses the file, unless another date shows the order or `catalog.dates` is set.
 *
 * A day, time or offset that does not exist leaves its row out. A time that the clocks repeat means
 * the first of the two, and one that they skip moves forward with them.
 */
export class Dates {
  readonly #ordersSeen = new Set<DateOrder>();
  readonly #known = new Map<string, Instant | CellFault>();

  constructor(
    readonly settings: Pick<CatalogSettings, "dates" | "time_zone">,
    readonly report: FileReport,
    /** What a note calls them. */
    readonly subject = "sale dates",
  ) {}

  observe(text: string): void {
    const order = text && orderShownBy(text);
    if (order) this.#ordersSeen.add(order);
  }

  /** A sale that ends on a day, or at 23:59:59, includes that day or second. */
  instant(edge: "from" | "until", text: string): Instant | CellFault {
    const key = edge + text;
    const instant = this.#known.get(key) ?? this.#read(edge, text.replace(/\s/g, " "));
    this.#known.set(key, instant);
    return instant;
  }

  /** The date's midnight in UTC, for where some hours make no difference. */
  day(text: string): Instant | CellFault {
    return this.instant("from", `${text.replace(/\s/g, " ").replace(TIME, "").trim()} 00:00Z`);
  }

  #read(edge: "from" | "until", text: string): Instant | CellFault {
    if (text.length > MAX_LENGTH) return UNREADABLE;
    const [time = "", hours = "0", minutes = "0", seconds = "0", amPm, offset] =
      TIME.exec(text) ?? [];
    const date = this.#dateFields(text.slice(0, text.length - time.length).trim());
    if (date instanceof CellFault) return date;
    if (date[0] < 1970) return UNREADABLE;
    const zone = offset?.replace(/z/i, "UTC") ?? this.#shopZone();
    const hour = hourOfDay(Number(hours), amPm);
    const isEndOfDay = time ? hour === 24 && Number(minutes + seconds) === 0 : edge === "until";

    try {
      let local = isEndOfDay
        ? new Temporal.PlainDateTime(...date).add({ days: 1 })
        : new Temporal.PlainDateTime(...date, hour, Number(minutes), Number(seconds));
      if (edge === "until" && seconds === "59") local = local.add({ seconds: 1 });
      return Math.min(local.toZonedDateTime(zone).epochMilliseconds, LATEST);
    } catch (error) {
      if (error instanceof RangeError) return UNREADABLE;
      throw error;
    }
  }

  #dateFields(text: string): DateFields | CellFault {
    const [seen] = this.#ordersSeen.size === 1 ? this.#ordersSeen : [];
    const fields = dateFields(text, this.settings.dates ?? seen) ?? UNREADABLE;
    return fields === "ambiguous" ? AMBIGUOUS : fields;
  }

  #shopZone(): string {
    if (this.settings.time_zone) return this.settings.time_zone;
    this.report.note(`${this.subject} were read as UTC. Set catalog.time_zone to the shop's own`);
    return "UTC";
  }
}

/** NaN, which Temporal refuses, for an hour that no 12-hour clock has. */
function hourOfDay(hour: number, amPm: string | undefined): number {
  if (!amPm) return hour;
  return hour > 12 ? Number.NaN : (hour % 12) + (/p/i.test(amPm) ? 12 : 0);
}
