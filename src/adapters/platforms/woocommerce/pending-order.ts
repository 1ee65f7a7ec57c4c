// The handoff: a pending order whose lines have the offer's totals. No coupon can promise as much.

import { z } from "zod";
import type { Created, DealLine, Intent, Revocation } from "../../../core/negotiation/checkout.js";
import { orderLinesOf } from "../../../core/negotiation/deal.js";
import { timestamp } from "../../../lib/time.js";
import { isCurrency } from "../../../protocol/money.js";
import { type Api, PAGE_SIZE } from "./api.js";
import {
  CREATED_VIA,
  chargedForGoods,
  goodsId,
  grossOf,
  hasOtherFees,
  isCancelledByGateway,
  isPaidLater,
  isPayable,
  isTaken,
  type LineItem,
  META,
  ORDERS,
  Order,
  orderCall,
  ROUNDING_FEE,
  readOrder,
  referenceIn,
} from "./order.js";
import { formatMicros, idInName, type Micros, metaValue, toMicros, toMinor } from "./values.js";

/** A file's ids may be those of another copy of the shop, so its SKUs are trusted instead. */
function idOf({ sku, platformId }: DealLine, isSynced: boolean): string | undefined {
  return (isSynced ? platformId : undefined) ?? idInName(sku);
}

export async function createOrder(
  api: Api,
  intent: Intent,
  isSynced: boolean,
  signal: AbortSignal,
): Promise<Order> {
  const { buyerReference, paymentTerms } = intent;
  const body = {
    status: "pending",
    // Unlike a custom field, the note is on the order's page and in its emails.
    customer_note: buyerReference && `Reference: ${buyerReference}`,
    created_via: CREATED_VIA,
    meta_data: [
      { key: META.reference, value: intent.reference },
      { key: META.expiresAt, value: timestamp(intent.expiresAt) },
      { key: META.buyerReference, value: buyerReference },
      { key: META.daysToPay, value: paymentTerms && String(paymentTerms.days) },
    ].filter(({ value }) => value !== undefined),
    line_items: orderLinesOf(intent).map((line) => {
      const id = idOf(line, isSynced);
      const goods = id ? { product_id: Number(id) } : { sku: line.sku };
      return { ...goods, quantity: line.quantity, ...netTotals(line, intent.currency) };
    }),
  };
  const { data } = await api({ ...ORDERS, body, answer: Order }, signal);
  return withOfferedTotal(api, data, intent, 1n, signal);
}

/** What a line is written as. For a gross price, `taxed` shows how much of it is tax. */
function netTotals(
  { listUnitPrice, unitPrice, quantity }: DealLine,
  currency: string,
  taxed?: LineItem,
  nudge: Micros = 0n,
): { subtotal: string; total: string } {
  const net = (price: number): string => {
    const amount = toMicros(price * quantity, currency) + nudge;
    if (!taxed?.total) return formatMicros(amount);
    const gross = grossOf(taxed);
    return formatMicros((amount * taxed.total + gross / 2n) / gross);
  };
  // A gift has no tax from which to work out its net list price, so it shows none.
  if (unitPrice === 0) return { subtotal: "0", total: "0" };
  return { subtotal: net(Math.max(listUnitPrice, unitPrice)), total: net(unitPrice) };
}

/**
 * WooCommerce adds the tax of the order's address to net lines. For an offer that includes tax,
 * this rewrites the lines until they and their tax, each rounded as the shop rounds, make its total.
 */
export async function withOfferedTotal(
  api: Api,
  saved: Order,
  intent: Intent,
  shopStep: Micros,
  signal: AbortSignal,
): Promise<Order> {
  const { currency, tax } = intent;
  const lines = orderLinesOf(intent);
  if (tax !== "included" || hasOtherFees(saved) || saved.line_items.length !== lines.length)
    return saved;
  let order = saved;
  /** Nothing can be done about it once the order has been paid. */
  const excess = (): Micros =>
    isPayable(order)
      ? chargedForGoods(order, tax, shopStep) - toMicros(intent.total, currency)
      : 0n;
  const write = async (change: object): Promise<void> => {
    order = (await api(orderCall(order.id, change), signal)).data;
  };
  const reprice = (nudge: Micros): Promise<void> =>
    write({
      line_items: lines.map((line, index) => {
        const item = order.line_items[index];
        return { id: item?.id, ...netTotals(line, currency, item, index === 0 ? nudge : 0n) };
      }),
      // A null removes the fee of an earlier address.
      fee_lines: order.fee_lines.map(({ id }) => ({ id, name: null })),
    });

  if (excess() !== 0n) await reprice(0n);
  // Where several taxes are rounded apart, a few cents are left. The first line takes them up.
  const nudge = -excess();
  if (nudge !== 0n) await reprice(nudge);
  if (excess() > 0n) await reprice(nudge - excess());
  // Two equal taxes round up together, so some totals come from no net price at all.
  if (excess() < 0n) {
    await write({
      fee_lines: [{ name: ROUNDING_FEE, tax_status: "none", total: formatMicros(-excess()) }],
    });
  }
  return order;
}

export function readBack(
  order: Order,
  intent: Intent,
  isSynced: boolean,
  shopStep: Micros = 1n,
): Created["readBack"] {
  const { currency, prices_include_tax, total_tax } = order;
  const shopBasis = prices_include_tax ? "included" : "excluded";
  const skuOf = (item: LineItem, line: DealLine | undefined): string => {
    const id = line && idOf(line, isSynced);
    const isAsAsked = id
      ? id === String(goodsId(item))
      : item.sku?.toLowerCase() === line?.sku.toLowerCase();
    return line && isAsAsked ? line.sku : `WooCommerce's product ${goodsId(item)}`;
  };
  const charged = chargedForGoods(order, intent.tax, shopStep);
  const lines = orderLinesOf(intent);
  const days = metaValue(order.meta_data, META.daysToPay);
  return {
    currency,
    // With no tax, the two bases are one.
    tax: total_tax === 0n ? intent.tax : shopBasis,
    total: toMinor(charged, isCurrency(currency) ? currency : intent.currency),
    lines: order.line_items.map((item, index) => ({
      sku: skuOf(item, lines[index]),
      quantity: item.quantity,
    })),
    paymentTerms: days === undefined ? undefined : { days: Number(days) },
    buyerReference: metaValue(order.meta_data, META.buyerReference),
  };
}

/** Cancels the intent's order unless it has been taken. Then it gives the order's id. */
export async function revokeOrder(
  api: Api,
  { reference, memo }: Revocation,
  signal: AbortSignal,
): Promise<string | undefined> {
  const found = memo ? await readOrder(api, memo, signal) : await findLost(api, reference, signal);
  if (!found || referenceIn(found) !== reference) return undefined;
  return isTaken(await cancelUnpaid(api, found, signal)) ? String(found.id) : undefined;
}

/** For a `create` whose answer never came. WooCommerce cannot search metadata. */
async function findLost(
  api: Api,
  reference: string,
  signal: AbortSignal,
): Promise<Order | undefined> {
  const query = {
    ...ORDERS.query,
    created_via: CREATED_VIA,
    status: "pending",
    per_page: PAGE_SIZE,
  };
  const { data } = await api({ ...ORDERS, query, answer: z.array(Order) }, signal);
  return data.find((order) => referenceIn(order) === reference);
}

/** WooCommerce cancels even a paid order, so one that was taken since it was read is restored. */
export async function cancelUnpaid(api: Api, read: Order, signal: AbortSignal): Promise<Order> {
  const change = async (status: string, mark: string): Promise<Order> => {
    const body = { status, meta_data: [{ key: META.cancelled, value: mark }] };
    return (await api(orderCall(read.id, body), signal)).data;
  };
  const order = isPayable(read) && !isTaken(read) ? await change("cancelled", "yes") : read;
  if (order.status !== "cancelled" || !isCancelledByGateway(order)) return order;
  if (isTaken(order)) return change("processing", "");
  if (!isPaidLater(order) || isPaidLater(read)) return order;
  return change(order.payment_method === "cod" ? "processing" : "on-hold", "");
}
