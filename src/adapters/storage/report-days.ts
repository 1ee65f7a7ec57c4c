// The time zone that the reports' days are in. It is stored, so that every instance counts alike.

import { addDays, type Instant } from "../../lib/time.js";
import { calendarIn } from "../../lib/time-zone.js";
import type { Work } from "./database.js";
import { readSetting, writeSetting } from "./settings.js";

const DAYS = "reports_days";

/** A stored format. */
export interface ReportDays {
  readonly zone: string;
  /** Months that have lost negotiations cannot be counted again, so they keep their earlier zone. */
  readonly since?: { readonly day: string; readonly earlier: ReportDays };
}

export function* readDays(): Work<ReportDays> {
  return (yield* readSetting<ReportDays>(DAYS)) ?? { zone: "UTC" };
}

/** From the month after `keptDay`, if there is one. The reports must then be rebuilt. */
export function* changeZone(zone: string, keptDay: string | undefined): Work<void> {
  const earlier = yield* readDays();
  const day = keptDay && `${addDays(`${monthOf(keptDay)}-01`, 31).slice(0, 7)}-01`;
  const since = day && (earlier.since?.day === day ? earlier.since : { day, earlier });
  yield* writeSetting(DAYS, { zone, since: since || undefined } satisfies ReportDays);
}

/** The hours between two zones' midnights go to one side, so that no event counts twice or never. */
export function dayIn({ zone, since }: ReportDays, at: Instant): string {
  const calendar = calendarIn(zone);
  if (!since) return calendar.dayOf(at);
  const earlierDay = dayIn(since.earlier, at);
  if (earlierDay < since.day) return earlierDay;
  return calendar.dayOf(Math.max(at, calendar.startOf(since.day)));
}

export function monthOf(day: string): string {
  return day.slice(0, 7);
}
