import { type BasisPoints, type Minor, WHOLE } from "../../protocol/money.js";

/** amount x numerator / denominator, rounded down. Exact for whole numbers that are not negative. */
export function scaleDown(amount: number, numerator: number, denominator: number): number {
  const product = amount * numerator;
  if (Number.isSafeInteger(product)) return (product - (product % denominator)) / denominator;
  return Number((BigInt(amount) * BigInt(numerator)) / BigInt(denominator));
}

/** As `scaleDown`, rounded up. A result past 2^53 is inexact, but still above every price. */
export function scaleUp(amount: number, numerator: number, denominator: number): number {
  const product = amount * numerator;
  if (Number.isSafeInteger(product)) {
    return scaleDown(amount, numerator, denominator) + (product % denominator > 0 ? 1 : 0);
  }
  const divisor = BigInt(denominator);
  return Number((BigInt(amount) * BigInt(numerator) + divisor - 1n) / divisor);
}

/** The price after a discount, rounded towards the store. */
export function discounted(price: Minor, discount: BasisPoints): Minor {
  return scaleUp(price, WHOLE - discount, WHOLE);
}
