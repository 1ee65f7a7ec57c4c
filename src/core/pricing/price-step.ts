// The step of offered unit prices: whole units where a shop does not use its currency's cents.

import type { StoreConfig } from "../../config/store.js";
import { decimalsOf, type Minor, prorate, scaleUp } from "../../protocol/money.js";

/** ISO 4217 gives these decimals that nobody pays in, and that some card processors refuse. */
export const NO_CENTS = new Set(
  `AFN ALL AMD CDF COP CRC GYD HUF IDR IQD IRR KHR KPW KZT LAK LBP MGA MMK MNT PKR RSD SOS SYP TWD
  TZS UZS YER`.split(/\s+/),
);

/** In these, some shops use cents and many do not. */
export const RARE_CENTS = new Set(
  "ARS BDT CZK DKK EGP HKD INR KES KGS LKR MKD MOP MUR NGN NOK NPR PHP RUB SEK THB UAH".split(" "),
);

/** `prices` are the shop's own amounts for the goods, which show whether it uses cents. */
export function priceStep(
  { currency, price_step }: Pick<StoreConfig, "currency" | "price_step">,
  prices: readonly Minor[],
): Minor {
  if (price_step !== undefined) return price_step;
  const unit = 10 ** decimalsOf(currency);
  if (NO_CENTS.has(currency)) return unit;
  return RARE_CENTS.has(currency) && prices.every((price) => price % unit === 0) ? unit : 1;
}

/** The price on a step at or above this one, or else `ceiling`, which need not be on a step. */
export function stepUp(price: Minor, step: Minor, ceiling: Minor): Minor {
  return price >= ceiling ? ceiling : Math.min(ceiling, scaleUp(price, 1, step) * step);
}

/** As `prorate`, but in whole steps if the amount and the weights are. No share passes its weight. */
export function prorateInSteps(amount: Minor, weights: readonly Minor[], step: Minor): Minor[] {
  if ([amount, ...weights].some((each) => each % step !== 0)) return prorate(amount, weights);
  const steps = weights.map((weight) => weight / step);
  return prorate(amount / step, steps).map((share) => share * step);
}
