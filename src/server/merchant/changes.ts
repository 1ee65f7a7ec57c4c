// Held and refused changes, as the merchant sees and settles them.

import {
  type Cause,
  type ChangeOutline,
  type Decision,
  type HeldChange,
  outlineOf,
  type RefusedChange,
} from "../../core/changes/changes.js";
import { timestamp } from "../../lib/time.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { MerchantServices } from "./state.js";

export interface ChangeView extends ChangeOutline {
  readonly status: HeldChange["status"];
  readonly at: string;
  readonly currency: string;
  readonly causes: readonly string[];
  readonly examples: readonly {
    readonly sku: string;
    readonly title: string;
    readonly cause: Cause;
    readonly from?: string;
    readonly to?: string;
    readonly starts_at?: string;
    readonly rule?: string;
  }[];
}

export interface ChangesHealth {
  readonly held_changes: readonly ChangeView[];
  readonly refused_changes: readonly (Omit<RefusedChange, "at"> & { readonly at: string })[];
  /** The configuration still has this policy, which is not the one in force. */
  readonly discarded_policy?: ChangeView;
}

export async function changesHealth({
  changes,
  catalogStore,
}: MerchantServices): Promise<{ fields: ChangesHealth; warnings: string[] }> {
  const [latest, config, { failed: catalog }] = await Promise.all([
    changes.latest(),
    changes.refusedConfig(),
    catalogStore.status(),
  ]);
  const views = latest.map(viewOf);
  const held = views.filter(({ status }) => status === "held");
  const refused = [config, catalog].flatMap((each) =>
    each ? [{ ...each, at: timestamp(each.at) }] : [],
  );
  const discarded = views.find((view) => view.subject === "policy" && view.status === "discarded");
  return {
    fields: { held_changes: held, refused_changes: refused, discarded_policy: discarded },
    warnings: [
      ...held.map(({ source, summary }) => `A change from ${source} is held. ${summary}`),
      ...refused.map(({ source, cause }) => `A change from ${source} was refused: ${cause}`),
    ],
  };
}

/** Safe to repeat, as a double click does. */
export async function settleChange(
  { changes, now, log }: MerchantServices,
  id: string,
  decision: Decision,
): Promise<Result<ChangeView>> {
  const change = await changes.settle(id, decision, now());
  if (!change) {
    return refuse(
      "not_found",
      "That change is no longer held. It has been corrected, or a newer one has taken its place.",
    );
  }
  if (change.status !== decision)
    return refuse("change_closed", `That change has been ${change.status} already.`);
  log("info", `change_${decision}`, { id, subject: change.subject });
  return ok(viewOf(change));
}

function viewOf(change: HeldChange): ChangeView {
  const { status, at, currency, causes, examples } = change;
  const money = (amount?: Minor): string | undefined =>
    amount === undefined ? undefined : formatMoney(amount, currency);
  return {
    ...outlineOf(change),
    status,
    at: timestamp(at),
    currency,
    causes: Object.keys(causes),
    examples: examples.map(({ from, to, startsAt, ...example }) => ({
      ...example,
      from: money(from),
      to: money(to),
      starts_at: startsAt === undefined ? undefined : timestamp(startsAt),
    })),
  };
}
