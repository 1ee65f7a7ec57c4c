import type { JobHandlers } from "../../../core/jobs/jobs.js";
import type { RevokePayload } from "../../../core/negotiation/bookkeeping.js";
import type { Deal, PlatformCheckout, Revocation } from "../../../core/negotiation/checkout.js";
import { hidingCode } from "../../../core/negotiation/ids.js";
import { MINUTE } from "../../../lib/time.js";
import type { HandoffKind } from "../../../protocol/fields.js";
import type { PlatformContext } from "../common/platform.js";
import type { Admin } from "./admin-api.js";
import { codeEnforces, createCode } from "./create-code.js";
import { createDraft, deleteDrafts } from "./draft-orders.js";
import { REPRICE, repriceHandler } from "./reprice-code.js";
import { revokeCode } from "./revoke-code.js";
import { resolveLines } from "./variants.js";

const SWEEP = "shopify-sweep";
/** Long enough for Shopify's search and usage counts to catch up, and for a slow call to land. */
const SWEEP_AFTER_MS = 10 * MINUTE;

type Handoffs = Required<
  Pick<PlatformCheckout, "name" | "kinds" | "enforces" | "create" | "revoke">
> & {
  /** The variants, for a checkout session that must name them without minting a code. */
  itemsOf(deal: Deal, signal: AbortSignal): Promise<{ id: string; quantity: number }[]>;
};

/** Draft orders and discount codes: how they are made, revoked and swept up. */
export function shopifyHandoffs(
  admin: Admin,
  shopUrl: string,
  { jobs, now, log }: Pick<PlatformContext, "jobs" | "now" | "log">,
): { handoffs: Handoffs; handlers: JobHandlers } {
  const remove = (target: Revocation, signal: AbortSignal): Promise<string | undefined> =>
    target.kind === "discount_code"
      ? hidingCode(target.code, () => revokeCode(admin, target, signal))
      : deleteDrafts(admin, target, signal);

  const handoffs: Handoffs = {
    name: "shopify",
    kinds: ["checkout_link", "discount_code"],
    enforces,
    async itemsOf(deal, signal) {
      const lines = await resolveLines(admin, deal.lines, signal);
      return lines.map(({ variantId, quantity }) => ({ id: variantId, quantity }));
    },
    async create(intent, signal) {
      if (!enforces(intent, intent.kind)) {
        throw new TypeError(`Shopify cannot enforce this deal with a ${intent.kind}.`);
      }
      if (intent.kind === "checkout_link") return createDraft(admin, intent, signal);
      return createCode(admin, intent, { shopUrl, jobs, now: now(), signal });
    },
    async revoke(revocation, signal) {
      const paidOrderId = await remove(revocation, signal);
      if (paidOrderId) return { paidOrderId };
      await jobs.schedule({
        id: `${SWEEP}:${revocation.reference}`,
        kind: SWEEP,
        runAt: now() + SWEEP_AFTER_MS,
        payload: revocation,
      });
      return undefined;
    },
  };

  const handlers: JobHandlers = {
    [REPRICE]: repriceHandler(admin, { now, log }),
    async [SWEEP](job, signal) {
      const revocation = job.payload as Revocation;
      // Without its memo a code is deleted, and not only ended.
      const memo = revocation.kind === "discount_code" ? undefined : revocation.memo;
      const order = await remove({ ...revocation, memo }, signal);
      if (!order) return undefined;
      // Shopify counted the sale late. Revoking again names the order, which records it.
      const payload: RevokePayload = { checkout: handoffs.name, revocation };
      await jobs.schedule({ id: `${job.id}:paid`, kind: "revoke", runAt: now(), payload });
      return undefined;
    },
  };
  return { handoffs, handlers };
}

function enforces(deal: Deal, kind: HandoffKind): boolean {
  // Not even free shipping can be delivered: a draft's shipping line has no cap.
  if (deal.perks.length > 0) return false;
  return kind === "checkout_link" || (kind === "discount_code" && codeEnforces(deal));
}
