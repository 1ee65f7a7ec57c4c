// The terms that a WooCommerce order can carry beside its goods: free shipping and time to pay.

import type { Deal } from "../../../core/negotiation/checkout.js";
import { DAY, dayOf, type Instant } from "../../../lib/time.js";
import { FREE_SHIPPING } from "../../../protocol/constants.js";
import type { ShippingRate } from "./cart.js";
import { META } from "./order.js";
import { type Micros, toMicros } from "./values.js";

/**
 * The chosen rates, less the perk's `max_value` in all, so that a dearer rate costs the buyer the
 * difference. That amount is on the offer's tax basis. `step` is the last place of the shop's totals.
 */
export function withFreeShipping(
  rates: readonly ShippingRate[],
  { perks, currency, tax }: Deal,
  step: Micros,
): ShippingRate[] {
  let left = toMicros(perks.find(({ code }) => code === FREE_SHIPPING)?.maxValue ?? 0, currency);
  return rates.map((rate) => {
    const cost = tax === "included" ? rate.price + rate.taxes : rate.price;
    // biome-ignore lint/complexity/useMathMinMax: Math.min takes no BigInt
    const waived = cost < left ? cost : left;
    if (waived === 0n) return rate;
    left -= waived;
    const rest = (amount: Micros): Micros => amount - ((amount * waived) / cost / step) * step;
    return { ...rate, price: rest(rate.price), taxes: rest(rate.taxes) };
  });
}

/**
 * Places an order that is paid later, as WooCommerce does for a bank transfer. Any later status would
 * give it a date of payment.
 */
export function onAccount(days: number, now: Instant): object {
  const due = dayOf(now + days * DAY);
  return {
    status: "on-hold",
    payment_method: "bacs",
    payment_method_title: `Invoice, ${days} days to pay (due ${due})`,
    meta_data: [{ key: META.dueOn, value: due }],
  };
}
