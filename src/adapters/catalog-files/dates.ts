import type { CatalogSettings } from "../../config/schema.js";
import { CellFault } from "../../core/catalog/written-amounts.js";
import { DAY, HOUR, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import type { Report } from "./report.js";

type Order = NonNullable<CatalogSettings["dates"]>;
type Day = readonly [year: number, month: number, day: number];

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const TIME =
  /(?:T|,? )(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})\b/;
const UNREADABLE = new CellFault("is not a date. Write it as 2027-01-31 or 2027-01-31 18:00");

/** Reads one file's sale dates. As with amounts, `observe` them all first. */
export class Dates {
  readonly #shown = new Set<Order>();
  readonly #known = new Map<string, Instant | CellFault>();
  #zone: Intl.DateTimeFormat | undefined;

  constructor(
    readonly settings: Pick<CatalogSettings, "dates" | "time_zone">,
    readonly report: Report,
  ) {}

  observe(text: string): void {
    const [, first, , second] = (text !== "" && YEAR_LAST.exec(text)) || [];
    if (Number(first) > 12) this.#shown.add("day-first");
    if (Number(second) > 12) this.#shown.add("month-first");
  }

  /** A sale that ends on a day, or at 23:59:59, includes that day or second. */
  instant(edge: "from" | "until", text: string): Instant | CellFault {
    const key = edge + text;
    const instant = this.#known.get(key) ?? this.#read(edge, text);
    this.#known.set(key, instant);
    return instant;
  }

  #read(edge: "from" | "until", text: string): Instant | CellFault {
    if (text.length > 60) return UNREADABLE;
    const [time = "", hours, minutes = "0", seconds = "0", half, offset] = TIME.exec(text) ?? [];
    const date = this.#day(text.slice(0, text.length - time.length).trim());
    if (date instanceof CellFault) return date;
    const [year, month, day] = date;
    const midnight = Date.UTC(year, month - 1, day);
    const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours ?? 0);
    const exists = new Date(midnight).getUTCMonth() === month - 1 && year >= 1970;
    if (!exists || hour > 24 || Number(minutes) > 59 || Number(seconds) > 59) return UNREADABLE;

    let wall = midnight + hour * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
    if (edge === "until" && hours === undefined) wall += DAY;
    if (edge === "until" && seconds === "59") wall += SECOND;
    return offset ? wall - offsetOf(offset) : this.#inZone(wall);
  }

  #day(text: string): Day | CellFault {
    const iso = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text);
    if (iso) return [Number(iso[1]), Number(iso[2]), Number(iso[3])];

    const named = /^(?:(\d\d?)[ -])?([a-z]{3})[a-z]*\.?[ -](?:(\d\d?),? )?(\d{4})$/i.exec(text);
    if (named) {
      const month = MONTHS.indexOf(named[2]?.toLowerCase() ?? "") + 1;
      return [Number(named[4]), month, Number(named[1] ?? named[3])];
    }

    const [all, first, separator, second, year] = YEAR_LAST.exec(text) ?? [];
    if (all !== text) return UNREADABLE;
    const [only] = this.#shown.size === 1 ? this.#shown : [];
    const plain = separator === "." || Number(first) === Number(second);
    const order = this.settings.dates ?? only ?? (plain ? "day-first" : undefined);
    if (order === "day-first") return [Number(year), Number(second), Number(first)];
    if (order === "month-first") return [Number(year), Number(first), Number(second)];
    return new CellFault(
      "is ambiguous: the day or the month could come first. Write it as 2027-01-31, or set " +
        "catalog.dates to day-first or month-first",
    );
  }

  #inZone(wall: number): Instant {
    const timeZone = this.settings.time_zone;
    if (!timeZone) {
      this.report.note("sale dates were read as UTC. Set catalog.time_zone to the shop's own");
      return wall;
    }
    this.#zone ??= new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
    const zone = this.#zone;
    // The second look is for the days on which the clocks change.
    return wall - offsetOf(zone.format(wall - offsetOf(zone.format(wall))));
  }
}

function offsetOf(text: string): number {
  const [, sign, hours = "0", minutes = "0"] = /([+-])(\d\d):?(\d\d)?/.exec(text) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}
