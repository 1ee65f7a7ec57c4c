// A negotiation's events. The first ones are stored in its own row, so that a change writes one row.
// Every change writes that row anew, so a large basket's or a long history's go to the `events` table.

import { asc, desc } from "drizzle-orm";
import type { Event, Transition } from "../../core/negotiation/lifecycle.js";
import type { Negotiation } from "../../core/negotiation/negotiation.js";
import type { History } from "../../core/reporting/reports.js";
import { inJson, query, type Work } from "./database.js";

/** An event may hold a note for each line of the basket. A row has room for this many of those. */
const LINES_IN_ROW = 48;

/** What to append to the row's `events`. Empty if the event needs a row of its own. */
export function eventInRow({ after: { revision, items }, event }: Transition): string {
  return revision * items.length <= LINES_IN_ROW ? `${JSON.stringify([revision, event])}\n` : "";
}

/** In the order of `ids`, without any that are not stored. */
export function* loadHistories(ids: readonly string[]): Work<History[]> {
  if (ids.length === 0) return [];
  const found = new Map<string, { negotiation: Negotiation; events: Event[] }>();
  const incomplete: string[] = [];
  for (const row of yield* selectNegotiations({ ids: JSON.stringify(ids) })) {
    const negotiation: Negotiation = JSON.parse(row.state);
    const lines = row.events.split("\n").slice(0, -1);
    const events: Event[] = [];
    for (const line of lines) {
      const [revision, event] = JSON.parse(line);
      events[revision - 1] = event;
    }
    found.set(row.id, { negotiation, events });
    if (lines.length < negotiation.revision) incomplete.push(row.id);
  }
  const rest =
    incomplete.length > 0 ? yield* selectEvents({ ids: JSON.stringify(incomplete) }) : [];
  for (const { id, revision, event } of rest) {
    const history = found.get(id);
    // An event may have been committed between the two statements.
    if (history && revision <= history.negotiation.revision)
      history.events[revision - 1] = JSON.parse(event);
  }
  // One that was pruned between them has lost its events.
  return ids.flatMap((id) => found.get(id) ?? []).filter(isWhole);
}

/** Empty if no negotiation is stored. */
export function* newestId(): Work<string> {
  return (yield* selectNewest())[0]?.id ?? "";
}

function isWhole({ negotiation, events }: History): boolean {
  return events[0] !== undefined && events.length === negotiation.revision;
}

const selectNewest = query(({ db, t: { negotiations } }) =>
  db.select({ id: negotiations.id }).from(negotiations).orderBy(desc(negotiations.id)).limit(1),
);

const selectNegotiations = query(({ db, t: { negotiations }, dialect }) =>
  db
    .select({ id: negotiations.id, state: negotiations.state, events: negotiations.events })
    .from(negotiations)
    .where(inJson(dialect, negotiations.id, "ids")),
);

const selectEvents = query(({ db, t: { events }, dialect }) =>
  db
    .select({ id: events.negotiationId, revision: events.revision, event: events.event })
    .from(events)
    .where(inJson(dialect, events.negotiationId, "ids"))
    .orderBy(asc(events.negotiationId), asc(events.revision)),
);
