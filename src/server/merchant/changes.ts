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
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { MerchantServices } from "./state.js";
import { optionalMoney } from "./views.js";

export interface ChangeView extends ChangeOutline {
  readonly status: HeldChange["status"];
  readonly at: string;
  readonly currency: string;
  readonly causes: readonly string[];
  readonly examples: readonly {
    readonly sku: string;
    readonly title: string;
    readonly cause: Cause;
    /** That of `from` and `to`, if it is not the change's own. */
    readonly currency?: string;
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

export async function changesHealth(
  services: MerchantServices,
): Promise<{ fields: ChangesHealth; warnings: string[] }> {
  const { changes, catalogStore } = services;
  const [latest, config, { last, failed: catalog }] = await Promise.all([
    changes.latest(),
    changes.refusedConfig(),
    catalogStore.status(),
  ]);
  const isInOtherCurrency =
    !last && services.catalog === catalogStore && (await changes.hasHadCatalog());
  const views = latest.map(viewOf);
  const held = views.filter(({ status }) => status === "held");
  const refused = [config, catalog].flatMap((each) =>
    each ? [{ ...each, at: timestamp(each.at) }] : [],
  );
  const discarded = latest
    .filter(({ subject, isEdit }) => subject === "policy" && !isEdit)
    .map(viewOf)
    .find(({ status }) => status === "discarded");
  return {
    fields: { held_changes: held, refused_changes: refused, discarded_policy: discarded },
    warnings: [
      ...held.map(({ source, summary }) => `A change from ${source} is held. ${summary}`),
      ...refused.map(({ source, cause }) => `A change from ${source} was refused: ${cause}`),
      ...(isInOtherCurrency
        ? [
            `Nothing is on offer until a catalog in ${services.config.store.currency} has been imported.`,
          ]
        : []),
    ],
  };
}

/** Safe to repeat, as a double click does. */
export async function settleChange(
  { changes, now, log }: MerchantServices,
  id: string,
  decision: Decision,
): Promise<Result<ChangeView>> {
  if (decision === "confirmed" && releasesCatalog(id, await changes.latest())) {
    return refuse(
      "change_blocked",
      "The catalog has a change that you have not confirmed, and in a new currency it would apply unchecked. " +
        "Confirm that change first, or go back to the old currency and correct the catalog.",
    );
  }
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

/** A catalog in a new currency is compared with nothing, so a slip that is still in it would apply. */
function releasesCatalog(id: string, latest: readonly HeldChange[]): boolean {
  return (
    latest.some(
      (change) => change.id === id && change.status === "held" && "currency" in change.causes,
    ) && latest.some(({ subject, status }) => subject === "catalog" && status !== "confirmed")
  );
}

export function viewOf(change: HeldChange): ChangeView {
  const { status, at, currency, causes, examples } = change;
  return {
    ...outlineOf(change),
    status,
    at: timestamp(at),
    currency,
    causes: Object.keys(causes),
    examples: examples.map(({ from, to, startsAt, ...example }) => ({
      ...example,
      from: optionalMoney(from, example.currency ?? currency),
      to: optionalMoney(to, example.currency ?? currency),
      starts_at: startsAt === undefined ? undefined : timestamp(startsAt),
    })),
  };
}
