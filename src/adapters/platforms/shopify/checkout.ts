// Hands a deal to Shopify as a draft order or a discount code, and clears up what goes unpaid.

import type { JobHandler } from "../../../core/jobs/jobs.js";
import type { RevokePayload } from "../../../core/negotiation/bookkeeping.js";
import type { Deal, PlatformCheckout, Revocation } from "../../../core/negotiation/checkout.js";
import { hidingCode } from "../../../core/negotiation/codes.js";
import { orderLinesOf } from "../../../core/negotiation/deal.js";
import { PermanentError } from "../../../lib/errors.js";
import { MINUTE } from "../../../lib/time.js";
import type { HandoffKind } from "../../../protocol/fields.js";
import type { CodeCheckout, PlatformServices } from "../common/platform.js";
import type { Admin } from "./admin-api.js";
import { codeEnforces, createCode, revokeCode } from "./discount-codes.js";
import { createDraft, deleteDrafts, MAX_DRAFT_LINES } from "./draft-orders.js";
import { otherMarkets } from "./markets.js";
import { shopifyCountry } from "./prices.js";
import { resolveLines } from "./variants.js";

const NAME = "shopify";

export const SWEEP_JOB = "shopify-sweep";
/** Long enough for Shopify's search and usage counts to catch up, and for a slow call to finish. */
const SWEEP_AFTER_MS = 10 * MINUTE;

export function shopifyCheckout(
  admin: Admin,
  shopUrl: string,
  { config, jobs, now }: Pick<PlatformServices, "config" | "jobs" | "now">,
): PlatformCheckout & CodeCheckout {
  const countries = new Map(
    otherMarkets(config.store).map(({ store, country }) => [store.currency, country]),
  );
  // A code takes off an amount in the shop's currency, which Shopify converts at its own rate.
  const enforces = (deal: Deal, kind: HandoffKind): boolean =>
    (kind === "checkout_link" || !countries.has(deal.currency)) && canEnforce(deal, kind);
  return {
    name: NAME,
    kinds: ["checkout_link", "discount_code"],
    gifts: true,
    // Time to pay is left out: Shopify documents it only for a company that it knows.
    buyerReference: true,
    currencies: [...countries.keys()],
    enforces,
    async itemsOf(deal, signal) {
      const lines = await resolveLines(admin, deal.lines, signal);
      return lines.map(({ variantId, quantity }) => ({ id: variantId, quantity }));
    },
    async create(intent, signal) {
      if (!enforces(intent, intent.kind)) {
        throw new TypeError(`Shopify cannot enforce this deal with a ${intent.kind}.`);
      }
      const abroad = countries.get(intent.currency);
      const local = abroad ? (shopifyCountry(intent.market) ?? abroad) : intent.market;
      const markets = { home: config.store.market, local };
      if (intent.kind === "checkout_link") return createDraft(admin, intent, markets, signal);
      return createCode(admin, intent, { shopUrl, markets, jobs, now: now(), signal });
    },
    async revoke(revocation, signal) {
      const paidOrderId = await remove(admin, revocation, signal);
      if (paidOrderId) return { paidOrderId };
      await jobs.schedule({
        id: `${SWEEP_JOB}:${revocation.reference}`,
        kind: SWEEP_JOB,
        runAt: now() + SWEEP_AFTER_MS,
        payload: revocation,
      });
      return undefined;
    },
  };
}

/** Looks again some time after a revocation, for anything that Shopify did not yet show then. */
export function sweepHandler(
  admin: Admin,
  { jobs, now }: Pick<PlatformServices, "jobs" | "now">,
): JobHandler {
  return async (job, signal) => {
    const revocation = job.payload as Revocation;
    // Leaving out the memo makes `revokeCode` delete the code, which so far was only deactivated.
    const memo = revocation.kind === "discount_code" ? undefined : revocation.memo;
    // The revocation itself succeeded, so a permission that has gone since then ends the search.
    const order = await remove(admin, { ...revocation, memo }, signal).catch((error: unknown) =>
      error instanceof PermanentError ? undefined : Promise.reject(error),
    );
    if (!order) return undefined;
    // Shopify reported the sale late. A second revocation finds the order, and so records it.
    const payload: RevokePayload = { checkout: NAME, revocation };
    await jobs.schedule({ id: `${job.id}:paid`, kind: "revoke", runAt: now(), payload });
    return undefined;
  };
}

/** Makes the handoff unusable. Returns the order instead, if it was paid. */
function remove(
  admin: Admin,
  target: Revocation,
  signal: AbortSignal,
): Promise<string | undefined> {
  return target.kind === "discount_code"
    ? hidingCode(target.code, () => revokeCode(admin, target, signal))
    : deleteDrafts(admin, target, signal);
}

function canEnforce(deal: Deal, kind: HandoffKind): boolean {
  // Free shipping cannot be delivered, because a draft cannot cap what shipping costs.
  if (deal.perks.some(({ gift }) => !gift)) return false;
  if (kind === "checkout_link") return orderLinesOf(deal).length <= MAX_DRAFT_LINES;
  // A code cannot tie a gift to the goods, or write on the order.
  const isPlain = deal.perks.length === 0 && deal.buyerReference === undefined;
  return kind === "discount_code" && isPlain && codeEnforces(deal);
}
