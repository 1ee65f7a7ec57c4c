// Reads a shop's cart, and works out what a code takes off it.

import { type Minor, parsePaddedMoney, sum } from "../../protocol/money.js";
import { invalidMessage } from "../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { OfferedLine, type RedemptionRequest } from "../../protocol/redemptions.js";
import { prorateInSteps } from "../pricing/price-step.js";
import type { Deal, DealLine } from "./checkout.js";
import { orderLinesOf } from "./deal.js";
import type { BoundedLine } from "./price-rises.js";

export interface CartLine {
  readonly sku: string;
  readonly quantity: number;
  readonly unitPrice: Minor;
}

/** The cart's lines for the offer's SKUs. The others may be anything, and are not read. */
export function cartOf(request: RedemptionRequest, deal: Deal): Result<CartLine[]> {
  const { currency } = deal;
  if (request.currency !== currency)
    return refuse("cart_mismatch", `currency: the offer is in ${currency}.`);
  const offered = new Set(orderLinesOf(deal).map(({ sku }) => sku));
  const cart: CartLine[] = [];
  for (const [index, line] of request.lines.entries()) {
    const sku = typeof line.sku === "number" ? String(line.sku) : line.sku;
    if (typeof sku !== "string" || !offered.has(sku)) continue;
    const fault = (field: string, message: string): Refusal =>
      invalidMessage([{ field: `lines[${index}].${field}`, message }]);
    const { data, error } = OfferedLine.safeParse({ ...line, sku });
    if (!data) return fault(String(error.issues[0]?.path[0]), error.issues[0]?.message ?? "");
    const price = parsePaddedMoney(data.unit_price, currency);
    if ("fault" in price) return fault("unit_price", price.fault);
    cart.push({ sku, quantity: Number(data.quantity), unitPrice: price.amount });
  }
  if (Number.isSafeInteger(sum(cart, (line) => line.unitPrice * line.quantity))) return ok(cart);
  return invalidMessage([{ field: "lines", message: "come to a total that is too large" }]);
}

/**
 * The discount on each line of the deal. It brings the offered units to the deal's total and no line
 * below its offered price, so it shrinks if the shop has cut its prices since. If they have risen past
 * a line's bound the cart is refused, because a capped discount would charge more than was offered.
 */
export function discountsFor(
  deal: { readonly lines: readonly BoundedLine[] },
  cart: readonly CartLine[],
  step: Minor = 1,
): Result<Minor[]> {
  const excesses: Minor[] = [];
  for (const line of deal.lines) {
    const { sku, quantity, unitPrice, maxCartTotal } = line;
    const charged = chargeFor(line, cart);
    if (charged === undefined) {
      return refuse(
        "cart_mismatch",
        `lines: the offer needs at least ${quantity} of ${JSON.stringify(sku)} in the cart.`,
      );
    }
    if (charged > maxCartTotal) {
      // A shop may show this to the buyer, so it does not say where the bound is, or why.
      return refuse(
        "cart_mismatch",
        `lines: the price of ${JSON.stringify(sku)} has risen too far since the offer. Take the code off the order, and tell the buyer to request a new offer.`,
      );
    }
    excesses.push(charged - unitPrice * quantity);
  }
  const discount = Math.max(
    0,
    sum(excesses, (excess) => excess),
  );
  return ok(
    prorateInSteps(
      discount,
      excesses.map((excess) => Math.max(0, excess)),
      step,
    ),
  );
}

/**
 * What the cart charges for a line's units, if it has that many. Where it has one SKU at several
 * prices, the cheapest units count, so that discounts never stack.
 */
export function chargeFor(
  { sku, quantity }: DealLine,
  cart: readonly CartLine[],
): Minor | undefined {
  const lines = cart.filter((line) => line.sku === sku).sort((a, b) => a.unitPrice - b.unitPrice);
  let wanted = quantity;
  let charge = 0;
  for (const line of lines) {
    const units = Math.min(wanted, line.quantity);
    charge += units * line.unitPrice;
    wanted -= units;
  }
  return wanted === 0 ? charge : undefined;
}
