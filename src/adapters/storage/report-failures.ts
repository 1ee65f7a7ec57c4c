// Counts the Accepts in a row whose checkout could not be made. A batch does it, so no request pays.

import type { CheckoutFailures } from "../../core/reporting/reports.js";
import type { Work } from "./database.js";
import type { EventRange } from "./report-totals.js";
import { readSetting, writeSetting } from "./settings.js";

const FAILURES = "checkout_failures";

export function* readCheckoutFailures(): Work<CheckoutFailures | undefined> {
  return yield* readSetting<CheckoutFailures>(FAILURES);
}

export function* countCheckoutFailures(spans: readonly EventRange[]): Work<void> {
  const outcomes = spans
    .flatMap(({ history, from, to }) =>
      history.events.slice(from, to).map((event) => ({ ...event, id: history.negotiation.id })),
    )
    .filter(({ type }) => type === "accepted" || type === "accept_failed")
    .sort((a, b) => a.at - b.at);
  if (outcomes.length === 0) return;
  const before = yield* readCheckoutFailures();
  let failures = before;
  for (const { type, at, id } of outcomes) {
    const { count = 0, since = at } = failures ?? {};
    failures = type === "accepted" ? undefined : { count: count + 1, since, negotiationId: id };
  }
  if (failures !== before) yield* writeSetting(FAILURES, failures ?? null);
}
