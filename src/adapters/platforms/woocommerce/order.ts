// An order as the gateway reads it, with nothing about the buyer, and what its status means.

import { z } from "zod";
import type { TaxBasis } from "../../../protocol/fields.js";
import { type Api, type Call, Refused } from "./api.js";
import {
  Amount,
  Metadata,
  MICRO_DECIMALS,
  type Micros,
  metaValue,
  Time,
  totalOf,
} from "./values.js";

export const CREATED_VIA = "agent-offers";

/** The metadata of the gateway's own orders. */
export const META = {
  reference: "agent_offers_reference",
  expiresAt: "agent_offers_expires_at",
  buyerReference: "agent_offers_buyer_reference",
  daysToPay: "agent_offers_days_to_pay",
  dueOn: "agent_offers_due_on",
  /** Set with a cancellation, which tells it from one by the merchant. */
  cancelled: "agent_offers_cancelled",
} as const;

/** The name of the one fee that the gateway may add. */
export const ROUNDING_FEE = "Rounding";

/** Goods, shipping or a fee. Its total is net, whatever the shop's prices are. */
export const Charge = z.object({
  id: z.int(),
  total: Amount,
  /** Unlike `total_tax`, these are not rounded. A rate that does not apply has no amount. */
  taxes: z.array(z.object({ total: Amount.catch(0n) })),
});
type Charge = z.output<typeof Charge>;

export const LineItem = Charge.extend({
  /** Zero if the product does not exist. */
  product_id: z.int(),
  variation_id: z.int(),
  sku: z.string().nullable(),
  quantity: z.number(),
});
export type LineItem = z.output<typeof LineItem>;

export const Order = z.object({
  id: z.int(),
  status: z.string(),
  currency: z.string(),
  prices_include_tax: z.boolean(),
  date_created_gmt: Time,
  date_paid_gmt: Time.nullable(),
  payment_method: z.string(),
  payment_url: z.string(),
  total: Amount,
  total_tax: Amount,
  shipping_total: Amount,
  shipping_tax: Amount,
  line_items: z.array(LineItem),
  shipping_lines: z.array(Charge),
  fee_lines: z.array(Charge.extend({ name: z.string() })),
  refunds: z.array(z.object({ total: Amount })),
  meta_data: Metadata,
});
export type Order = z.output<typeof Order>;

export const ORDERS = { path: "wc/v3/orders", query: { dp: MICRO_DECIMALS } };

/** Reads an order or, with a body, changes it. */
export function orderCall(id: number | string, body?: object): Call<Order> {
  return { ...ORDERS, path: `${ORDERS.path}/${id}`, body, answer: Order };
}

/** Undefined if the merchant has deleted it. */
export async function readOrder(
  api: Api,
  id: number | string,
  signal: AbortSignal,
): Promise<Order | undefined> {
  try {
    return (await api(orderCall(id), signal)).data;
  } catch (error) {
    if (error instanceof Refused && error.problem.code.endsWith("order_invalid_id"))
      return undefined;
    throw error;
  }
}

export function referenceIn({ meta_data }: Order): string | undefined {
  return metaValue(meta_data, META.reference);
}

export function isCancelledByGateway({ meta_data }: Order): boolean {
  return metaValue(meta_data, META.cancelled) !== undefined;
}

/** Its payment page takes a payment. A failed order can be tried again. */
export function isPayable({ status }: Order): boolean {
  return status === "pending" || status === "failed";
}

export function isCalledOff({ status }: Order): boolean {
  return status === "cancelled" || status === "trash";
}

/** The buyer has paid, or has chosen to pay by transfer or on delivery. */
export function isTaken(order: Order): boolean {
  if (order.date_paid_gmt !== null) return true;
  return !isPayable(order) && !isCalledOff(order) && !order.status.endsWith("-draft");
}

/** By transfer, by cheque or on delivery. Such an order is placed with no date of payment. */
export function isPaidLater({ payment_method }: Order): boolean {
  return ["bacs", "cheque", "cod"].includes(payment_method);
}

export function goodsId({ product_id, variation_id }: LineItem): number {
  return variation_id || product_id;
}

export function grossOf({ total, taxes }: Charge): Micros {
  return total + totalOf(taxes.map((tax) => tax.total));
}

export function hasOtherFees({ fee_lines }: Order): boolean {
  return fee_lines.some(({ name }) => name !== ROUNDING_FEE);
}

/**
 * Worked back from what the payment page charges, so that a fee or a rounding shows in it.
 * `shopStep` is the last place of the shop's totals, which matters once there is shipping.
 */
export function chargedForGoods(order: Order, tax: TaxBasis, shopStep: Micros): Micros {
  const shippingTax = ((order.shipping_tax + shopStep / 2n) / shopStep) * shopStep;
  return order.total - order.shipping_total - (tax === "included" ? shippingTax : order.total_tax);
}
