// The shop's paid orders and refunds, with or without an offer. They hold no personal data.

import { DAY, type Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import type { Result } from "../../protocol/problems.js";

export const ORDER_LIMITS = {
  idLength: 255,
  /** Of an order, and of all its refunds together. */
  lines: 1000,
  refunds: 100,
  /** Orders of a file that are sent together. */
  batch: 100,
  quantity: 1_000_000_000,
  /** Minor units, of a whole order or refund. */
  amount: 10 ** 13,
  /** An order is forgotten after this. An older one is refused, since it might be counted twice. */
  age: 400 * DAY,
} as const;

export interface OrderLine {
  /** Empty if the goods have none. */
  readonly sku: string;
  readonly quantity: number;
  /** For all the units, after every discount, on the store's tax basis, without shipping. */
  readonly total: Minor;
}

export interface PaidOrder {
  /** For an order that redeemed an offer, the id that its payment was confirmed under. */
  readonly orderId: string;
  readonly currency: string;
  /** Without it, the time at which the order was first reported. */
  readonly placedAt?: Instant;
  readonly lines: readonly OrderLine[];
}

/** Without a `total`, the units are valued at what was paid for them. */
export type RefundLine = Omit<OrderLine, "total"> & { readonly total?: Minor };

export interface Refund {
  readonly orderId: string;
  readonly refundId: string;
  /** On the basis of the order's lines. No more than was paid for the goods is counted. */
  readonly amount: Minor;
  /**
   * A refund is in its order's currency. Where that was not yet known, this is the currency whose
   * decimals its amounts were read with.
   */
  readonly readIn?: string;
  /** The goods that were refunded, where the shop says. */
  readonly lines?: readonly RefundLine[];
}

/** An order as an exported file has it. One with no lines was cancelled before it was paid. */
export interface ExportedOrder extends PaidOrder {
  /** All its refunds so far. */
  readonly refunded?: Pick<Refund, "amount" | "lines">;
}

/**
 * Where platforms, the merchant API and files report what was really paid. Each call is safe to
 * repeat, and may come before or after the offer's payment is confirmed. A later report under the
 * same id takes the earlier one's place, so a refund that failed is reported again as zero.
 */
export interface Orders {
  record(order: PaidOrder): Promise<Result<void>>;
  refund(refund: Refund): Promise<Result<void>>;
  /** A file says less than the shop's own reports, so it only fills in for those that are missing. */
  import(order: ExportedOrder): Promise<Result<void>>;
  /** That of its report, or else that of its offer if that is not the store's own. */
  currencyOf(orderId: string): Promise<string | undefined>;
}
