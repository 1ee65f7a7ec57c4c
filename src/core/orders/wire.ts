// Orders and refunds as a shop reports them, through the merchant API or the middleware's object.

import { z } from "zod";
import { currenciesOfStore } from "../../config/currencies.js";
import type { Config } from "../../config/schema.js";
import { memoize } from "../../lib/memoize.js";
import { timestamp } from "../../lib/time.js";
import { Currency, identifier, MoneyInput } from "../../protocol/fields.js";
import { decimalsOf, formatMoney, type Minor, parsePaddedMoney } from "../../protocol/money.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import type { Catalog } from "../catalog/catalog.js";
import { unsoldCurrency } from "./order-book.js";
import { type ExportedOrder, ORDER_LIMITS, type Orders, type RefundLine } from "./orders.js";

interface ReportedLine {
  readonly sku: string;
  readonly quantity: number;
  /** In major units, after every discount, on the store's tax basis. */
  readonly unit_price?: string | number;
  /** Instead of `unit_price`: for all the line's units together. */
  readonly amount?: string | number;
}

/**
 * A paid order of the shop, with or without an offer.
 *
 * @example
 * ```ts
 * import type { OrderReport } from "agent-offers";
 *
 * export const order: OrderReport = {
 *   order_id: "order-1042",
 *   currency: "USD",
 *   lines: [{ sku: "VAC-100", quantity: 1, unit_price: "599.00" }],
 * };
 * ```
 */
export interface OrderReport {
  /** If the order redeemed a code, the `order_id` that held it. */
  readonly order_id: string;
  readonly currency: string;
  /** With its zone, such as `2027-01-04T09:00:00Z`. Without it, the time of the first report. */
  readonly placed_at?: string;
  readonly lines: readonly ReportedLine[];
}

/**
 * Money that was given back for an order's goods.
 *
 * @example
 * ```ts
 * import type { RefundReport } from "agent-offers";
 *
 * export const refund: RefundReport = {
 *   refund_id: "refund-7",
 *   amount: "599.00",
 *   lines: [{ sku: "VAC-100", quantity: 1 }],
 * };
 * ```
 */
export interface RefundReport {
  readonly refund_id: string;
  /** In major units of the order's currency, on its tax basis, without shipping. */
  readonly amount: string | number;
  /** The units that came back, if any did. */
  readonly lines?: readonly ReportedLine[];
}

interface RecordedOrder {
  readonly order_id: string;
  /** The catalog does not have these, so they count towards no product's profit. */
  readonly unknown_skus: readonly string[];
}

/**
 * How a shop tells the gateway what was really paid. Both calls are safe to repeat.
 *
 * @example
 * ```ts
 * import type { OrderReport, OrderReports } from "agent-offers";
 *
 * export async function onPaid(orders: OrderReports, order: OrderReport): Promise<void> {
 *   const recorded = await orders.record(order);
 *   if (!recorded.ok) console.error(recorded.problem.detail);
 * }
 * ```
 */
export interface OrderReports {
  record(order: OrderReport): Promise<Result<RecordedOrder>>;
  /** It may come before its order. */
  refund(
    orderId: string,
    refund: RefundReport,
  ): Promise<Result<{ readonly order_id: string; readonly refund_id: string }>>;
}

const Id = identifier(ORDER_LIMITS.idLength);
/** A shop's database often holds these as numbers. */
const Name = z.preprocess((name) => (Number.isSafeInteger(name) ? String(name) : name), Id);

/** Other keys are dropped, so a shop's own order can be passed on without its buyer being stored. */
const schemasIn = memoize(32, (currency) => {
  const Amount = MoneyInput.transform((value, context) => {
    const parsed = parsePaddedMoney(value, currency);
    if ("amount" in parsed && parsed.amount <= ORDER_LIMITS.amount) return parsed.amount;
    context.addIssue("fault" in parsed ? parsed.fault : "is too large");
    return z.NEVER;
  });
  const lineOf = (leastUnits: number) =>
    z
      .object({
        sku: Name,
        quantity: z.int().min(leastUnits).max(ORDER_LIMITS.quantity),
        unit_price: Amount.optional(),
        amount: Amount.optional(),
      })
      .refine((line) => line.unit_price === undefined || line.amount === undefined, {
        path: ["amount"],
        error: "cannot be given with unit_price",
      })
      .transform(({ sku, quantity, unit_price: price, amount }) => ({
        sku,
        quantity,
        total: price === undefined ? amount : price * quantity,
      }))
      .refine(({ total = 0 }) => total <= ORDER_LIMITS.amount, {
        path: ["unit_price"],
        error: "comes to a total that is too large",
      });
  const OrderLine = lineOf(1)
    .refine(({ total }) => total !== undefined, { path: ["unit_price"], error: "is required" })
    .transform(({ total = 0, ...line }) => ({ ...line, total }));
  const Refunded = z.object({
    amount: Amount,
    lines: z.array(lineOf(0)).max(ORDER_LIMITS.lines).optional(),
  });
  const Order = z.object({
    order_id: Name,
    currency: Currency,
    placed_at: z.iso
      .datetime({ offset: true, error: "must be a time such as 2027-01-04T09:00:00Z" })
      .transform(Date.parse)
      .optional(),
    lines: z.array(OrderLine).max(ORDER_LIMITS.lines),
  });
  return {
    Order: Order.extend({ lines: Order.shape.lines.min(1, "must hold at least one line") }),
    Refund: Refunded.extend({ refund_id: Name }),
    Exported: Order.extend({ refunded: Refunded.optional() }),
  };
});

interface WireServices {
  readonly config: Config;
  readonly catalog: Catalog;
  readonly orders: Orders;
}

export interface OrderIntake extends OrderReports {
  /** Takes one order of an exported file, as `exportedToWire` writes it. */
  import(order: unknown): Promise<Result<RecordedOrder>>;
}

export function orderIntake({ config, catalog, orders }: WireServices): OrderIntake {
  const currencies = currenciesOfStore(config.store);
  const finest = currencies.reduce((a, b) => (decimalsOf(b) > decimalsOf(a) ? b : a));

  async function take(
    kind: "Order" | "Exported",
    input: unknown,
    record: (order: ExportedOrder) => Promise<Result<void>>,
  ): Promise<Result<RecordedOrder>> {
    // The currency comes first, because another's amounts may have other decimals.
    const stated = Currency.safeParse((input as Partial<OrderReport> | null)?.currency).data;
    if (stated && !currencies.includes(stated)) return unsoldCurrency(config.store);
    const schemas = schemasIn(stated ?? finest);
    const parsed = parseInput<z.output<typeof schemas.Exported>>(schemas[kind], input);
    if (!parsed.ok) return parsed;
    const { order_id: orderId, placed_at: placedAt, ...order } = parsed.value;
    const recorded = await record({ ...order, orderId, placedAt });
    if (!recorded.ok) return recorded;
    const unknown = new Set(order.lines.map(({ sku }) => sku));
    for (const { sku } of await catalog.get([...unknown])) unknown.delete(sku);
    return ok({ order_id: orderId, unknown_skus: [...unknown] });
  }

  return {
    /**
     * @route POST /agent-offers/merchant/orders
     * Reports a paid order, with an offer or without, in at most 1 MiB, and answers
     * `{order_id, unknown_skus}`. A line has a `unit_price`, or an `amount` for all its units,
     * after every discount and on your prices' tax basis. An order that redeemed a code has the
     * `order_id` that held it. The same id again replaces the report. Other fields are dropped
     * unread.
     */
    record: (input) => take("Order", input, orders.record),
    import: (input) => take("Exported", input, orders.import),
    /**
     * @route POST /agent-offers/merchant/orders/:id/refunds
     * Reports money that was given back for an order's goods, without shipping, and answers
     * `{order_id, refund_id}`. `lines` are the units that came back, and need no price. It may come
     * before its order. To undo it, send it again with an `amount` of 0. An order may have 100
     * refunds, and no more is taken off than was paid.
     */
    async refund(order, input) {
      const { data: orderId, error } = Name.safeParse(order);
      if (orderId === undefined)
        return invalidMessage([{ field: "order_id", message: error.issues[0]?.message ?? "" }]);
      const known = await orders.currencyOf(orderId);
      const readIn = known || currencies.length === 1 ? undefined : finest;
      const parsed = parseInput(schemasIn(known ?? finest).Refund, input);
      if (!parsed.ok) return parsed;
      const { refund_id: refundId, ...refund } = parsed.value;
      const recorded = await orders.refund({ ...refund, orderId, refundId, readIn });
      return recorded.ok ? ok({ order_id: orderId, refund_id: refundId }) : recorded;
    },
  };
}

export function exportedToWire(order: ExportedOrder): object {
  const { orderId, currency, placedAt, lines, refunded } = order;
  const money = (amount: Minor): string => formatMoney(amount, currency);
  const lineOf = ({ sku, quantity, total }: RefundLine): ReportedLine => ({
    sku,
    quantity,
    amount: total === undefined ? undefined : money(total),
  });
  return {
    order_id: orderId,
    currency,
    placed_at: placedAt === undefined ? undefined : timestamp(placedAt),
    lines: lines.map(lineOf),
    refunded: refunded && { amount: money(refunded.amount), lines: refunded.lines?.map(lineOf) },
  };
}
