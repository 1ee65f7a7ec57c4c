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
import { optionalMoney, optionalTime } from "./views.js";

/** A change to the policy or the catalog that could cost you money, and so was held. */
export interface ChangeView extends ChangeOutline {
  /** Whether it still waits. */
  readonly status: HeldChange["status"];
  /** When it was held. */
  readonly at: string;
  readonly currency: string;
  /** The `summary` as codes. Neither holds an amount. */
  readonly causes: readonly string[];
  /** Why it cannot be discarded, while that is so. */
  readonly discard_refusal?: string;
  /** About 20 of the products in doubt, with their amounts before and after. */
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
  /** The changes that wait for you to confirm them. */
  readonly held_changes: readonly ChangeView[];
  /** A configuration or a catalog that could not be used, and so changed nothing. */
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
  const held = latest
    .filter(({ status }) => status === "held")
    .map((change) => ({
      ...changeView(change),
      discard_refusal: discardRefusal(services, change),
    }));
  const refused = [config, catalog].flatMap((each) =>
    each ? [{ ...each, at: timestamp(each.at) }] : [],
  );
  const discarded = latest
    .filter(({ subject, isEdit }) => subject === "policy" && !isEdit)
    .map(changeView)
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

/**
 * Safe to repeat, as a double click does.
 *
 * @route POST /agent-offers/merchant/changes/:id/confirm
 * Puts a held change in force, and answers with it as a {@link ChangeView}.
 * @route POST /agent-offers/merchant/changes/:id/discard
 * Drops a held change, and answers with it as a {@link ChangeView}.
 */
export async function settleChange(
  services: MerchantServices,
  id: string,
  decision: Decision,
): Promise<Result<ChangeView>> {
  const { changes, now, log } = services;
  const latest = await changes.latest();
  const held = latest.find((change) => change.id === id && change.status === "held");
  const refusal = decision === "discarded" && held && discardRefusal(services, held);
  if (refusal) return refuse("change_blocked", refusal);
  if (decision === "confirmed" && releasesCatalog(id, latest)) {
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
  return ok(changeView(change));
}

/** The shop really asks a synced price, so an offer from the old one could be above list. */
function discardRefusal(
  { isShopSynced, config }: MerchantServices,
  { subject, causes, source }: HeldChange,
): string | undefined {
  const cutsPrice = subject === "catalog" && ("price" in causes || "sale" in causes);
  if (!cutsPrice || !isShopSynced || config.catalog) return undefined;
  return `Your shop is selling at the new prices now. Correct any slip in ${source}, and this change goes away.`;
}

/** A catalog in a new currency is compared with nothing, so a slip that is still in it would apply. */
function releasesCatalog(id: string, latest: readonly HeldChange[]): boolean {
  return (
    latest.some(
      (change) => change.id === id && change.status === "held" && "currency" in change.causes,
    ) && latest.some(({ subject, status }) => subject === "catalog" && status !== "confirmed")
  );
}

export function changeView(change: HeldChange): ChangeView {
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
      starts_at: optionalTime(startsAt),
    })),
  };
}
