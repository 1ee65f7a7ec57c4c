// Takes reports of orders and refunds, and keeps the daily sales and the redeemed offers in step.

import { z } from "zod";
import { currenciesOfStore, storeFor } from "../../config/currencies.js";
import type { Config } from "../../config/schema.js";
import type { StoreConfig } from "../../config/store.js";
import { isTaxKnown } from "../../config/tax.js";
import { isSameJson } from "../../lib/json.js";
import { type Clock, DAY, type Instant } from "../../lib/time.js";
import { identifier } from "../../protocol/fields.js";
import { isCurrency, sum } from "../../protocol/money.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import type { Catalog } from "../catalog/catalog.js";
import { includedTax } from "../pricing/limits.js";
import {
  type ExportedOrder,
  ORDER_LIMITS,
  type OrderLine,
  type Orders,
  type PaidOrder,
  type Refund,
} from "./orders.js";
import { familyOf, groupOf } from "./sales.js";
import {
  currencyOf,
  mergeLines,
  type PaidDeal,
  paidDealsOf,
  type RedeemedOffer,
  type SalesEntries,
  type StoredLine,
  type StoredOrder,
  salesOf,
} from "./stored-order.js";

/** A retry follows another report of the same order. */
const MAX_TRIES = 24;
/** Covers a shop whose clock, or time zone, is ahead. */
const MAX_AHEAD_MS = DAY;

export interface OrderStore {
  load(orderId: string): Promise<StoredOrder | undefined>;
  /** Writes the order and the change in sales together. False if another revision came first. */
  save(order: StoredOrder, sales: { remove: SalesEntries; add: SalesEntries }): Promise<boolean>;
}

/** The negotiations' side of an order. */
export interface RedeemedOffers {
  /** An offer whose payment was confirmed under this order's id. */
  ofOrder(orderId: string): Promise<RedeemedOffer | undefined>;
  ofNegotiation(negotiationId: string): Promise<RedeemedOffer | undefined>;
  /** True if that changed the negotiation. */
  notePaid(negotiationId: string, paid: PaidDeal): Promise<boolean>;
}

interface OrderServices {
  readonly config: Config;
  readonly catalog: Catalog;
  readonly store: OrderStore;
  readonly offers: RedeemedOffers;
  readonly now: Clock;
}

const Id = identifier(ORDER_LIMITS.idLength);
const Amount = z.int().min(0).max(ORDER_LIMITS.amount);
const Line = z.object({
  sku: z.string().max(ORDER_LIMITS.idLength),
  quantity: z.int().min(0).max(ORDER_LIMITS.quantity),
  total: Amount,
});

/** Platforms read these from a shop's answers, so their types alone prove nothing. */
const CheckedOrder = z.object({
  orderId: Id,
  currency: z.string().max(3).toUpperCase(),
  placedAt: z.number().optional(),
  lines: z.array(Line).max(ORDER_LIMITS.lines),
});
const CheckedRefund = z.object({
  orderId: Id,
  refundId: Id,
  amount: Amount,
  readIn: z.string().refine(isCurrency).optional(),
  lines: z
    .array(Line.partial({ total: true }))
    .max(ORDER_LIMITS.lines)
    .optional(),
});

type Edit = (order: StoredOrder) => Promise<Result<StoredOrder>> | Result<StoredOrder>;

export class OrderBook implements Orders {
  readonly #services: OrderServices;

  constructor(services: OrderServices) {
    this.#services = services;
  }

  readonly record = async (input: PaidOrder): Promise<Result<void>> => {
    const checked = this.#check(input);
    if (!checked.ok) return checked;
    const { orderId } = checked.value;
    return this.#update(orderId, await this.#services.offers.ofOrder(orderId), async (order) =>
      ok(await this.#withReport(order, checked.value)),
    );
  };

  readonly import = async ({ refunded, ...input }: ExportedOrder): Promise<Result<void>> => {
    const checked = this.#check(input);
    if (!checked.ok) return checked;
    const { orderId, lines } = checked.value;
    return this.#update(orderId, await this.#services.offers.ofOrder(orderId), async (order) => {
      const isTaken = order.report ? order.report.isFromFile : lines.length > 0;
      const reported = isTaken ? await this.#withReport(order, checked.value, true) : order;
      return ok({ ...reported, refundedInFile: refunded });
    });
  };

  readonly refund = async (input: Refund): Promise<Result<void>> => {
    const checked = parseInput(CheckedRefund, input);
    if (!checked.ok) return checked;
    const { orderId, ...refund } = checked.value;
    return this.#update(orderId, await this.#services.offers.ofOrder(orderId), (order) => {
      const others = order.refunds.filter(({ refundId }) => refundId !== refund.refundId);
      // A refund of nothing only takes an earlier report's place.
      const refunds = [...others, ...(refund.amount > 0 ? [refund] : [])].sort((a, b) =>
        a.refundId < b.refundId ? -1 : 1,
      );
      if (refunds.length > ORDER_LIMITS.refunds)
        return fault("refund_id", `an order may have ${ORDER_LIMITS.refunds} refunds at most`);
      if (sum(refunds, ({ lines = [] }) => lines.length) > ORDER_LIMITS.lines)
        return fault("lines", `an order's refunds may have ${ORDER_LIMITS.lines} lines at most`);
      return ok({ ...order, refunds });
    });
  };

  readonly currencyOf = async (orderId: string): Promise<string | undefined> => {
    const { store, offers } = this.#services;
    const order = await store.load(orderId);
    return (order && currencyOf(order)) ?? (await offers.ofOrder(orderId))?.currency;
  };

  /** Notes that an order redeemed an offer, whether or not the shop has reported that order. */
  async match(orderId: string, negotiationId: string): Promise<Result<void>> {
    return this.#update(orderId, await this.#services.offers.ofNegotiation(negotiationId), ok);
  }

  #check(input: PaidOrder): Result<PaidOrder> {
    const { config, now } = this.#services;
    const checked = parseInput(CheckedOrder, input);
    if (!checked.ok) return checked;
    return requireRecordable(checked.value, config.store, now()) ?? checked;
  }

  async #withReport(order: StoredOrder, paid: PaidOrder, isFromFile?: true): Promise<StoredOrder> {
    const placedAt = paid.placedAt ?? order.report?.placedAt ?? this.#services.now();
    const { currency } = paid;
    const { store: home } = this.#services.config;
    const store = storeFor(home, currency) ?? home;
    const earlier = order.report?.currency === currency ? order.report : undefined;
    const lines = await this.#withProducts(mergeLines(paid.lines), earlier?.lines ?? [], store);
    const exchange = earlier?.exchange ?? store.exchange;
    const report = { currency, exchange, placedAt, lines, isFromFile };
    return { ...order, report, keepUntil: placedAt + ORDER_LIMITS.age + DAY };
  }

  /** Decides and commits, as a negotiation does. A repeat writes nothing. */
  async #update(id: string, offer: RedeemedOffer | undefined, edit: Edit): Promise<Result<void>> {
    const { store, now } = this.#services;
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const before = (await store.load(id)) ?? newOrder(id, now());
      const edited = await edit(withOffer(before, offer));
      if (!edited.ok) return edited;
      const after = { ...edited.value, revision: before.revision + 1 };
      const isDone =
        isSameJson(edited.value, before) ||
        (await store.save(after, { remove: salesOf(before), add: salesOf(after) }));
      if (!isDone) continue;
      if (after.offers.length > 0) await this.#notePaid(id);
      return ok(undefined);
    }
    return refuse("in_progress", "Other reports keep changing this order. Send it again shortly.");
  }

  /** Reads the order again after each write, so that a slow report cannot have the last word. */
  async #notePaid(orderId: string): Promise<void> {
    const { store, offers } = this.#services;
    const order = await store.load(orderId);
    let hasWritten = false;
    for (const [negotiationId, paid] of order ? paidDealsOf(order) : [])
      if (await offers.notePaid(negotiationId, paid)) hasWritten = true;
    if (hasWritten) await this.#notePaid(orderId);
  }

  /** A line keeps the cost that it was first seen with. One that had none is looked up again. */
  async #withProducts(
    lines: readonly OrderLine[],
    earlier: readonly StoredLine[],
    store: StoreConfig,
  ): Promise<StoredLine[]> {
    const { catalog } = this.#services;
    const known = new Map(earlier.map(({ sku, product }) => [sku, product]));
    const wanted = new Map(
      lines.filter(({ sku }) => sku && !known.get(sku)?.cost).map((line) => [line.sku, line]),
    );
    for (const product of wanted.size > 0 ? await catalog.get([...wanted.keys()]) : []) {
      const goods = (product.cost ?? 0) * (wanted.get(product.sku)?.quantity ?? 0);
      const hasCost = goods > 0 && goods <= ORDER_LIMITS.amount && isTaxKnown(store);
      known.set(product.sku, {
        family: familyOf(product),
        group: groupOf(product),
        cost: hasCost ? product.cost : undefined,
        taxRate: includedTax(store),
      });
    }
    return lines.map((line) => ({ ...line, product: known.get(line.sku) }));
  }
}

function requireRecordable(
  { currency, placedAt, lines }: PaidOrder,
  store: StoreConfig,
  now: Instant,
): Refusal | undefined {
  if (!storeFor(store, currency)) return unsoldCurrency(store);
  if (placedAt !== undefined && placedAt > now + MAX_AHEAD_MS)
    return fault("placed_at", "is in the future");
  if (placedAt !== undefined && placedAt < now - ORDER_LIMITS.age)
    return fault("placed_at", `is more than ${ORDER_LIMITS.age / DAY} days ago`);
  if (sum(lines, ({ total }) => total) > ORDER_LIMITS.amount)
    return fault("lines", "come to a total that is too large");
  return undefined;
}

export function unsoldCurrency(store: StoreConfig): Refusal {
  const sold = currenciesOfStore(store).join(", ");
  return refuse("unsupported_currency", `currency: this store sells in ${sold}.`);
}

function fault(field: string, message: string): Refusal {
  return invalidMessage([{ field, message }]);
}

function newOrder(id: string, now: Instant): StoredOrder {
  return { id, revision: 0, keepUntil: now + ORDER_LIMITS.age, refunds: [], offers: [] };
}

function withOffer(order: StoredOrder, offer: RedeemedOffer | undefined): StoredOrder {
  if (!offer || order.offers.some((each) => each.negotiationId === offer.negotiationId))
    return order;
  const offers = [...order.offers, offer];
  return { ...order, offers: offers.sort((a, b) => (a.negotiationId < b.negotiationId ? -1 : 1)) };
}
