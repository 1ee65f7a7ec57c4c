import fc from "fast-check";
import { Temporal } from "temporal-polyfill";
import { expect, it } from "vitest";
import { HOUR, MINUTE, timestamp } from "../../src/lib/time.js";
import { calendarIn } from "../../src/lib/time-zone.js";

const ZONES = [
  ...["UTC", "Europe/Berlin", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Kiritimati"],
  // One moves its clocks at midnight, and the other by half an hour.
  ...["America/Santiago", "Australia/Lord_Howe"],
];

it.each(ZONES)("agrees with Temporal in %s, around each change of the clocks", (zone) => {
  const calendar = calendarIn(zone);
  const minutes = fc.integer({ min: -26 * 60, max: 26 * 60 });
  const property = fc.property(fc.integer({ min: 2020, max: 2035 }), fc.boolean(), minutes, check);
  fc.assert(property, { numRuns: 200 });

  function check(year: number, isLate: boolean, away: number) {
    const from = Temporal.ZonedDateTime.from({
      year,
      month: isLate ? 7 : 1,
      day: 1,
      timeZone: zone,
    });
    const change = from.getTimeZoneTransition("next") ?? from;
    const moment = change.add({ minutes: away });
    const day = moment.toPlainDate().toString();
    expect(calendar.localTime(moment.epochMilliseconds)).toBe(moment.toPlainDateTime().toString());
    expect(calendar.dayOf(moment.epochMilliseconds)).toBe(day);
    expect(calendar.startOf(day)).toBe(moment.startOfDay().epochMilliseconds);
    const typed = timestamp(change.epochMilliseconds + away * MINUTE).slice(0, 16);
    const meant = Temporal.PlainDateTime.from(typed).toZonedDateTime(zone);
    expect(calendar.read(typed)).toBe(meant.epochMilliseconds);
  }
});

it("ends a short day on time, and reads no day that does not exist", () => {
  const berlin = calendarIn("Europe/Berlin");
  expect(berlin.endOf("2027-03-28") - berlin.startOf("2027-03-28")).toBe(23 * HOUR);
  for (const text of ["2027-02-30", "2027-01-04T24:00", "2027-01-04T09:30Z", "4 January", ""])
    expect(berlin.read(text), text).toBeUndefined();
});
