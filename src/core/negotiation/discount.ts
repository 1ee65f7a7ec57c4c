import { type Minor, sum } from "../../protocol/money.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { Deal } from "./checkout.js";

export interface CartLine {
  readonly sku: string;
  readonly quantity: number;
  readonly unitPrice: Minor;
}

/**
 * The discount on each line of the deal. It brings the offered units to the deal's total and no line
 * below its offered price, so it shrinks if the shop has cut its prices since.
 */
export function discountsFor(deal: Deal, cart: readonly CartLine[]): Result<Minor[]> {
  const cheapestFirst = new Map<string, CartLine[]>(deal.lines.map(({ sku }) => [sku, []]));
  for (const line of cart.toSorted((a, b) => a.unitPrice - b.unitPrice))
    cheapestFirst.get(line.sku)?.push(line);

  const excesses: Minor[] = [];
  for (const { sku, quantity, unitPrice } of deal.lines) {
    const charged = chargeFor(quantity, cheapestFirst.get(sku) ?? []);
    if (charged === undefined) {
      return refuse(
        "cart_mismatch",
        `lines: the offer needs at least ${quantity} of ${JSON.stringify(sku)} in the cart.`,
      );
    }
    excesses.push(charged - unitPrice * quantity);
  }
  const discount = Math.max(
    0,
    sum(excesses, (excess) => excess),
  );
  return ok(
    prorate(
      discount,
      excesses.map((excess) => Math.max(0, excess)),
    ),
  );
}

/** Where a cart has one SKU at several prices, the cheapest units count, so that discounts never stack. */
function chargeFor(quantity: number, lines: readonly CartLine[]): Minor | undefined {
  let wanted = quantity;
  let charge = 0;
  for (const line of lines) {
    const units = Math.min(wanted, line.quantity);
    charge += units * line.unitPrice;
    wanted -= units;
  }
  return wanted === 0 ? charge : undefined;
}

/** Splits an amount in proportion to the weights, by largest remainder. */
function prorate(amount: Minor, weights: readonly Minor[]): Minor[] {
  const whole = BigInt(
    Math.max(
      1,
      sum(weights, (weight) => weight),
    ),
  );
  const parts = weights.map((weight) => {
    const exact = BigInt(amount) * BigInt(weight);
    return { share: Number(exact / whole), remainder: Number(exact % whole) };
  });
  const left = amount - sum(parts, ({ share }) => share);
  for (const part of parts.toSorted((a, b) => b.remainder - a.remainder).slice(0, left))
    part.share += 1;
  return parts.map(({ share }) => share);
}
