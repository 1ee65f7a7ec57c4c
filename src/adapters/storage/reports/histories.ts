import { asc } from "drizzle-orm";
import type { Event } from "../../../core/negotiation/lifecycle.js";
import type { Negotiation } from "../../../core/negotiation/negotiation.js";
import type { History } from "../../../core/reporting/reports.js";
import { inJson, query, type Work } from "../database.js";

const selectNegotiations = query((builder) => {
  const { negotiations } = builder.t;
  return builder.db
    .select({ id: negotiations.id, state: negotiations.state })
    .from(negotiations)
    .where(inJson(builder, negotiations.id, "ids"));
});

const selectEvents = query((builder) => {
  const { events } = builder.t;
  return builder.db
    .select({ id: events.negotiationId, event: events.event })
    .from(events)
    .where(inJson(builder, events.negotiationId, "ids"))
    .orderBy(asc(events.negotiationId), asc(events.revision));
});

/** In the order of `ids`, without any that are not stored. */
export function* loadHistories(ids: readonly string[]): Work<History[]> {
  if (ids.length === 0) return [];
  const wanted = { ids: JSON.stringify(ids) };
  const found = new Map<string, { negotiation: Negotiation; events: Event[] }>();
  for (const { id, state } of yield* selectNegotiations(wanted)) {
    found.set(id, { negotiation: JSON.parse(state), events: [] });
  }
  for (const { id, event } of yield* selectEvents(wanted)) {
    const history = found.get(id);
    // An event may have been committed between the two statements.
    if (history && history.events.length < history.negotiation.revision)
      history.events.push(JSON.parse(event));
  }
  return ids.flatMap((id) => found.get(id) ?? []);
}
