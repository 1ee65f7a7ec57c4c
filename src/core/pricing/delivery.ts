import { longestLife, type Policy } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { dayOf, type Instant } from "../../lib/time.js";
import type { ReasonCode } from "../../protocol/problems.js";
import type { Delivery } from "../../protocol/responses.js";
import type { Ask, Basket } from "./types.js";

// An offer's delivery dates.

export interface DeliveryPlan {
  readonly dates?: Delivery;
  /** How much longer the buyer will wait than the store needs, in milliseconds. */
  readonly slack?: number;
  readonly reasons: readonly ReasonCode[];
}

/** A basket arrives together, so its slowest line sets the date. Days are UTC calendar days. */
export function planDelivery(
  { store, policy }: Config,
  basket: Basket,
  now: Instant,
  life: number = lifeCovered(policy, basket),
): DeliveryPlan {
  const wanted = basket.deliveryWindow ?? {};
  const deadline = wanted.latest ?? wanted.earliest;
  let leadTime = 0;
  for (const { product } of basket.lines) {
    const own = product.leadTime ?? store.lead_time;
    if (own === undefined) return { reasons: deadline ? ["delivery_unconfirmed"] : [] };
    leadTime = Math.max(leadTime, own);
  }
  const ready = dayOf(now + leadTime);
  // The order may come as late as the offer's last moment. A long life gives way to a deadline.
  const readyAtExpiry = dayOf(now + policy.offer_ttl + leadTime);
  if (wanted.latest && wanted.latest < readyAtExpiry) {
    const dates = { earliest: ready, latest: readyAtExpiry };
    return { dates, reasons: ["delivery_window_unmet"] };
  }
  const earliest = later(ready, wanted.earliest);
  const latest = later(readyAtExpiry, dayOf(now + life + leadTime));
  return {
    dates: { earliest, latest: wanted.latest ?? later(earliest, latest) },
    slack: deadline ? Date.parse(deadline) - Date.parse(ready) : undefined,
    reasons: [],
  };
}

/**
 * How late an order the dates allow for. Later dates can lose a buyer that keeps its deadline to
 * itself, so they need a merchant who has chosen the long life, or a buyer that negotiates terms.
 */
function lifeCovered(policy: Policy, { buyerType, asked }: Basket): number {
  const isChosen = policy.business_offer_ttl !== undefined || asked !== undefined;
  return isChosen ? longestLife(policy, buyerType) : policy.offer_ttl;
}

/** What an ask says of its dates, if they are not those that the buyer wanted. */
export function deliveryReasons({ reasons }: Ask): ReasonCode[] {
  return reasons.filter((code) => code.startsWith("delivery_"));
}

function later(day: string, other = day): string {
  return other > day ? other : day;
}
