// A day in a mandate, written in any way that can mean only one day.
import { z } from "zod";
import { dateFields, orderShownBy, TIME } from "../../lib/written-dates.js";

const MAX_LENGTH = 60;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
const NO_DATE = "must be a date written as 2027-01-08";

/** Gives the day as 2027-01-08. Of a time, the day counts as it is written, whatever the zone. */
export const Day = z.union([z.string(), z.number()], NO_DATE).transform((input, context) => {
  const read = readDay(String(input));
  if ("day" in read) return read.day;
  context.addIssue(read.fault);
  return z.NEVER;
});

function readDay(written: string): { day: string } | { fault: string } {
  if (written.length > MAX_LENGTH) return { fault: NO_DATE };
  const spaced = written.normalize("NFKC").trim().replace(/\s+/g, " ");
  const text = spaced
    .replace(WEEKDAY, "")
    .replace(TIME, "")
    .replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")
    .replace(/^(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?) ?[日일.]?$/, "$1-$2-$3")
    .replace(/(\d)(?:st|nd|rd|th)(?: of)?\b/i, "$1")
    .replace(/([a-z]), /i, "$1 ");
  const fields = dateFields(text, orderShownBy(text));
  if (fields === "ambiguous") {
    return { fault: `${NO_DATE}, because the day or the month could come first in ${text}` };
  }
  const day = fields?.map((field) => String(field).padStart(2, "0")).join("-");
  if (!day || !z.iso.date().safeParse(day).success) return { fault: NO_DATE };
  const [named, actual] = [WEEKDAY.exec(spaced)?.[1], weekdayOf(day)];
  if (named && !actual.toLowerCase().startsWith(named.toLowerCase())) {
    return { fault: `names the wrong weekday: ${day} is a ${actual}` };
  }
  return { day };
}

export function weekdayOf(day: string): string {
  return new Date(day).toLocaleDateString("en", { weekday: "long", timeZone: "UTC" });
}
