import { and, eq } from "drizzle-orm";
import { fold } from "../../../core/catalog/catalog.js";
import { idPrefixAt } from "../../../core/negotiation/ids.js";
import type { Negotiation } from "../../../core/negotiation/negotiation.js";
import { hasReached, STAGES, type Subject } from "../../../core/reporting/reports.js";
import { agentName } from "../../../protocol/agent-url.js";
import { param, params, query, type Work } from "../database.js";

/** The term, or the stage, that every negotiation has. */
export const ANY = "";

const insertTerm = query(({ db, t }) =>
  db
    .insert(t.searchTerms)
    .values(params("term", "stage", "negotiationId"))
    .onConflictDoNothing(),
);

const deleteTerm = query(({ db, t: { searchTerms } }) =>
  db
    .delete(searchTerms)
    .where(
      and(
        eq(searchTerms.term, param("term")),
        eq(searchTerms.stage, param("stage")),
        eq(searchTerms.negotiationId, param("negotiationId")),
      ),
    ),
);

const insertWaiting = query(({ db, t }) =>
  db.insert(t.waitingReviews).values(params("key", "negotiationId")).onConflictDoNothing(),
);

const deleteWaiting = query(({ db, t }) =>
  db.delete(t.waitingReviews).where(eq(t.waitingReviews.key, param("key"))),
);

export function termOf({ kind, name }: Subject): string {
  return `${kind}:${kind === "agent" ? agentName(name) : fold(name)}`;
}

/** The rows that find a negotiation, each under a key of its own. */
function rowsOf(negotiation: Negotiation | undefined): Map<string, object> {
  const rows = new Map<string, object>();
  if (!negotiation) return rows;
  const { id: negotiationId, agent, items, payment } = negotiation;
  const terms = [ANY, termOf({ kind: "agent", name: agent })];
  for (const { sku } of items) terms.push(termOf({ kind: "sku", name: sku }));
  if (payment) terms.push(termOf({ kind: "order", name: payment.orderId }));
  for (const stage of [ANY, ...STAGES.filter((each) => hasReached(negotiation, each))]) {
    for (const term of terms) rows.set(`${stage} ${term}`, { term, stage, negotiationId });
  }
  // The negotiations' own table already lists them all.
  rows.delete(`${ANY} ${ANY}`);
  return rows;
}

function waitingKey(negotiation: Negotiation | undefined): string | undefined {
  if (!negotiation?.review || negotiation.review.decision) return undefined;
  const { id, state, review } = negotiation;
  return state === "open" || state === "accepting" ? idPrefixAt(review.until) + id : undefined;
}

/** Writes only the rows that differ. With no `after`, it removes a negotiation that is pruned. */
export function* reindex(before: Negotiation | undefined, after?: Negotiation): Work<void> {
  const [had, has] = [rowsOf(before), rowsOf(after)];
  for (const [key, row] of had) if (!has.has(key)) yield* deleteTerm(row);
  for (const [key, row] of has) if (!had.has(key)) yield* insertTerm(row);

  const [waited, waits] = [waitingKey(before), waitingKey(after)];
  if (waited === waits) return;
  if (waited) yield* deleteWaiting({ key: waited });
  if (waits) yield* insertWaiting({ key: waits, negotiationId: after?.id });
}
