// What an edit of the policy would do, worked out in one pass over the catalog. Nothing is stored.

import { type ChangeOutline, summaryOf } from "../../core/changes/changes.js";
import { overlay } from "../../core/changes/guarded-settings.js";
import { policyDangers } from "../../core/changes/policy-dangers.js";
import { confirmationOf, hasProducts } from "../../core/changes/policy-guard.js";
import { settingsAfter } from "../../core/changes/policy-versions.js";
import { type PriceMove, PriceMoves } from "../../core/changes/price-moves.js";
import type { Difference } from "../../core/changes/written-policy.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import { ok, type Result } from "../../protocol/problems.js";
import { heldEdit, type ReadEdit, readEdit } from "./policy-edits.js";
import { differences } from "./policy-history.js";
import { type Replay, replayMonth } from "./policy-replay.js";
import { PreviewWarnings } from "./policy-warnings.js";
import type { MerchantServices } from "./state.js";
import { optionalMoney, optionalTime } from "./views.js";

/** Amounts are for one unit. */
export interface MoveView {
  readonly sku: string;
  readonly title: string;
  readonly price: string;
  readonly from: string;
  readonly to: string;
  readonly rule?: string;
  readonly starts_at?: string;
}

export interface Preview {
  readonly currency: string;
  /** The store's other currencies. The policy holds in them too, but no figure here covers them. */
  readonly currencies_left_out: readonly string[];
  readonly differences: readonly Difference[];
  readonly warnings: readonly string[];
  /** Absent if saving would put it in force. Sent with the edit, `confirm` does so all the same. */
  readonly held?: { readonly summary: string; readonly confirm: string };
  /** An earlier edit that is held, and that saving would drop. */
  readonly drops?: ChangeOutline;
  readonly products: number;
  readonly falls: { readonly count: number; readonly largest: readonly MoveView[] };
  readonly rises: Preview["falls"];
  readonly worst_case: {
    readonly extra: string;
    readonly units: number;
    readonly products_without_stock: number;
    readonly before: string;
    readonly after: string;
    readonly daily_budget?: string;
  };
  readonly replay: Replay;
}

/**
 * @route POST /agent-offers/merchant/policy/preview
 * Says what an edit, as for `POST /policy/versions`, would do, and saves nothing: `differences`,
 * `warnings`, `held`, the `falls` and `rises` of limits, the `worst_case`, a `replay` of the last
 * 30 days, and in `drops` any held edit that it would replace. It covers `store.currency` alone,
 * and names any others in `currencies_left_out`.
 */
export async function previewPolicy(
  services: MerchantServices,
  input: unknown,
): Promise<Result<Preview>> {
  const edit = await readEdit(services, input, "a preview");
  // One at a time, so that impatient clicks cannot take the processor from offers.
  return edit.ok
    ? ok(await services.mutex.runExclusive("preview", () => previewOf(services, edit.value)))
    : edit;
}

async function previewOf(
  services: MerchantServices,
  { inForce, proposal }: ReadEdit,
): Promise<Preview> {
  const guard = services.policyServices();
  const settings = settingsAfter(inForce.settings, proposal);
  const before = overlay(services.config, inForce.settings);
  const after = overlay(services.config, settings);
  const { currency } = before.store;
  const catalog = guard.catalogIn(currency);
  const now = services.now();

  const moves = new PriceMoves();
  const warnings = new PreviewWarnings(before, after, now);
  const dangers = await policyDangers(before, after, catalog, now, (product, limits) => {
    moves.add(product, limits);
    warnings.add(product);
  });
  const isHeld = !dangers.isEmpty && (await hasProducts(guard));

  const money = (amount: Minor): string =>
    formatMoney(Math.min(amount, Number.MAX_SAFE_INTEGER), currency);
  const view = ({ product, from, to, rule, startsAt }: PriceMove): MoveView => ({
    sku: product.sku,
    title: product.title,
    price: money(product.price),
    from: money(from),
    to: money(to),
    rule,
    starts_at: optionalTime(startsAt),
  });
  const { falls, rises, worstCase } = moves;
  return {
    currency,
    currencies_left_out: Object.keys(after.store.currencies ?? {}),
    differences: differences(inForce.settings, settings),
    warnings: warnings.list(services.storeSecret),
    held: isHeld
      ? {
          summary: summaryOf({ subject: "policy", ...dangers }),
          confirm: confirmationOf(inForce, proposal, dangers),
        }
      : undefined,
    drops: await heldEdit(services),
    products: moves.products,
    falls: { count: falls.count, largest: falls.top().map(view) },
    rises: { count: rises.count, largest: rises.top().map(view) },
    worst_case: {
      extra: money(worstCase.extra),
      units: worstCase.units,
      products_without_stock: worstCase.uncounted,
      before: money(worstCase.before),
      after: money(worstCase.after),
      daily_budget: optionalMoney(after.policy.daily_discount_budget, currency),
    },
    replay: await replayMonth(
      services,
      { before, after },
      catalog,
      Math.max(now, moves.startsAt ?? now),
    ),
  };
}
