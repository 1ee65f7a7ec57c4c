// An order as it is stored, and all that follows from it: what is left after refunds, what each
// offer was really paid, and what the order adds to the daily sales. Each is a pure function of the
// stored order, so reports may arrive in any sequence, and a change is a subtraction and an addition.

import { toHome } from "../../config/currencies.js";
import { type Exchange, TAX_RATE_SCALE } from "../../config/store.js";
import { dayOf, type Instant } from "../../lib/time.js";
import { decimalsOf, type Minor, prorate, scaleDown, sum } from "../../protocol/money.js";
import type { ExportedOrder, OrderLine, Refund } from "./orders.js";
import type { ProductSales, SalesDay } from "./sales.js";

/** A refund or a redeemed offer may come first, and waits here for its order. This is a stored format. */
export interface StoredOrder {
  readonly id: string;
  /** Counts changes, from 1. */
  readonly revision: number;
  readonly keepUntil: Instant;
  readonly report?: {
    readonly currency: string;
    /** The rate when it was first reported, if `currency` is not the store's own. */
    readonly exchange?: Exchange;
    readonly placedAt: Instant;
    /** One for each SKU. */
    readonly lines: readonly StoredLine[];
    readonly isFromFile?: boolean;
  };
  readonly refunds: readonly Omit<Refund, "orderId">[];
  /** A file's sum of the refunds. It counts only while the shop has reported none of them itself. */
  readonly refundedInFile?: ExportedOrder["refunded"];
  readonly offers: readonly RedeemedOffer[];
}

export interface StoredLine extends OrderLine {
  /** As the catalog first gave it. Absent for an unknown SKU. */
  readonly product?: {
    readonly family: string;
    readonly group: string;
    /** Of one unit, in the store's own currency. Absent if it, or the tax inside the price, is unknown. */
    readonly cost?: Minor;
    readonly taxRate: number;
  };
}

export interface RedeemedOffer {
  readonly negotiationId: string;
  /** Both absent if it is in the store's own currency. */
  readonly currency?: string;
  readonly exchange?: Exchange;
  /** The day on which it was first offered. */
  readonly day: string;
  readonly lines: readonly (OrderLine & { readonly listUnitPrice: Minor })[];
  /** Of its perks and time to pay. Absent if it has neither. */
  readonly perkCost?: Minor;
  /** The SKUs of which it gave one unit. */
  readonly gifts?: readonly string[];
}

/** What a redeemed offer came to. Its lines are in the order of the offer's. */
export interface PaidDeal {
  /** The units that the buyer kept, and what was paid for them less refunds. */
  readonly lines: readonly { readonly quantity: number; readonly total: Minor }[];
  readonly refunded: Minor;
}

/** The currency of its amounts, as far as that is known. */
export function currencyOf({ report, offers }: StoredOrder): string | undefined {
  return report?.currency ?? offers[0]?.currency;
}

function refundsOf(order: StoredOrder): readonly Pick<Refund, "amount" | "lines">[] {
  const { refunds, refundedInFile } = order;
  if (refunds.length === 0 && refundedInFile) return [refundedInFile];
  const currency = currencyOf(order);
  return refunds.map((refund) => {
    const { amount, lines, readIn } = refund;
    if (!currency || !readIn) return refund;
    const rescale = (each: Minor): Minor =>
      scaleDown(each, 10 ** decimalsOf(currency), 10 ** decimalsOf(readIn));
    return {
      amount: rescale(amount),
      lines: lines?.map((line) => ({ ...line, total: line.total && rescale(line.total) })),
    };
  });
}

/** The lines less the refunds, in the same order. Units that were refunded are taken as returned. */
function afterRefunds<Line extends OrderLine>(lines: readonly Line[], order: StoredOrder): Line[] {
  const refunds = refundsOf(order);
  const left = new Map(lines.map((line) => [line.sku, { ...line }]));
  const bought = new Map(lines.map((line) => [line.sku, line]));
  let unassigned = 0;
  // A refund of nothing has failed, so its goods have not come back either.
  for (const { amount, lines: named = [] } of refunds.filter(({ amount }) => amount > 0)) {
    const values = named.map(({ sku, quantity, total }) => {
      const line = bought.get(sku);
      return total ?? (line ? shareOf(line, quantity) : 0);
    });
    const shares = prorate(Math.min(amount, totalOf(values)), values);
    unassigned += amount;
    for (const [index, { sku, quantity }] of named.entries()) {
      const line = left.get(sku);
      if (!line) continue;
      const share = Math.min(line.total, shares[index] ?? 0);
      const rest = { quantity: Math.max(0, line.quantity - quantity), total: line.total - share };
      left.set(sku, { ...line, ...rest });
      unassigned -= share;
    }
  }
  const totals = [...left.values()].map(({ total }) => total);
  // Once all the money is back, the sale is undone, whichever units the refunds named.
  const isAllRefunded = unassigned >= totalOf(totals) && lines.some(({ total }) => total > 0);
  const shares = prorate(Math.min(unassigned, totalOf(totals)), totals);
  return [...left.values()].map((line, index) => ({
    ...line,
    quantity: isAllRefunded ? 0 : line.quantity,
    total: line.total - (shares[index] ?? 0),
  }));
}

function totalOf(amounts: readonly Minor[]): Minor {
  return sum(amounts, (amount) => amount);
}

function shareOf({ quantity, total }: OrderLine, units: number): Minor {
  return units >= quantity ? total : scaleDown(total, units, quantity);
}

/** Lines of one SKU become one. */
export function mergeLines(lines: readonly OrderLine[]): OrderLine[] {
  const merged = new Map<string, OrderLine>();
  for (const { sku, quantity, total } of lines) {
    const earlier = merged.get(sku) ?? { quantity: 0, total: 0 };
    merged.set(sku, { sku, quantity: earlier.quantity + quantity, total: earlier.total + total });
  }
  return [...merged.values()];
}

/** By negotiation. Until the order is reported, the offers are taken to have been paid as held. */
export function paidDealsOf(order: StoredOrder): Map<string, PaidDeal> {
  const { report } = order;
  // An order that is reported in another currency says nothing exact of what an offer was paid.
  const offers = order.offers.filter(
    ({ currency }) => !report || currency === (report.exchange && report.currency),
  );
  const offered = mergeLines(offers.flatMap(({ lines }) => lines));
  const lines = report ? withOfferedSkus(report.lines, offered) : offered;
  const [before, after] = [takerOf(lines), takerOf(afterRefunds(lines, order))];
  return new Map(
    offers.map((offer) => {
      const [paid, kept] = [offer.lines.map(before), offer.lines.map(after)];
      const refunded = sum(paid, ({ total }) => total) - sum(kept, ({ total }) => total);
      return [offer.negotiationId, { lines: kept, refunded: Math.max(0, refunded) }];
    }),
  );
}

/** A shop may report the offer's goods under a SKU of its own. They must not read as unsold. */
function withOfferedSkus(lines: readonly StoredLine[], offered: readonly OrderLine[]): OrderLine[] {
  const reported = new Set(lines.map(({ sku }) => sku));
  const missing = offered.filter(({ sku }) => !reported.has(sku));
  const wanted = new Set(offered.map(({ sku }) => sku));
  const unknown = lines.filter(({ sku, product }) => !product && !wanted.has(sku));
  if (missing.length === 0 || unknown.length === 0) return [...lines];
  return [...lines.filter((line) => !unknown.includes(line)), ...missing];
}

/** Takes an offer's units out of the order, so that two offers cannot both claim them. */
function takerOf(
  lines: readonly OrderLine[],
): (offered: RedeemedOffer["lines"][number]) => PaidDeal["lines"][number] {
  const left = new Map(lines.map((line) => [line.sku, line]));
  return (offered) => {
    const { sku } = offered;
    const line = left.get(sku) ?? { sku, quantity: 0, total: 0 };
    const quantity = Math.min(offered.quantity, line.quantity);
    // Further units in the cart were not part of the offer, and cost no more than the list price.
    const further = line.quantity - quantity;
    const total = Math.max(
      line.total - further * offered.listUnitPrice,
      Math.min(shareOf(line, quantity), offered.total),
    );
    left.set(sku, { sku, quantity: further, total: line.total - total });
    return { quantity, total };
  };
}

type DaySums = Omit<SalesDay, "revision"> & { readonly currency: string };
type ProductSums = ProductSales & { readonly day: string; readonly currency: string };

/** Amounts to add to the daily sales. One day or family may have several entries. */
export interface SalesEntries {
  readonly days: readonly DaySums[];
  readonly products: readonly ProductSums[];
}

/** In the store's own currency, so that a trial of prices is judged by the sales in all of them. */
export function salesOf(order: StoredOrder): SalesEntries {
  const { report, offers } = order;
  if (!report) return { days: [], products: [] };
  const currency = report.exchange?.home ?? report.currency;
  const placedOn = dayOf(report.placedAt);
  const plainOrders = offers.length === 0 ? 1 : 0;
  const days: DaySums[] = [{ day: placedOn, currency, lines: 0, costedLines: 0, plainOrders }];
  const products: ProductSums[] = [];
  const kept = afterRefunds(report.lines, order).filter((line) => line.quantity + line.total > 0);
  const terms = termsOf(offers, kept, report);

  const gifts = offers.flatMap((offer) => offer.gifts ?? []);

  for (const { sku, quantity: units, total, product } of kept) {
    // A gift's cost is in its offer's perks, so its own line must not count it again.
    const quantity = Math.max(0, units - gifts.filter((gift) => gift === sku).length);
    if (!product || quantity + total === 0) continue;
    const { family, group, cost, taxRate } = product;
    const offer = terms.get(sku);
    const day = offer?.day ?? placedOn;
    days.push({ day, currency, lines: 1, costedLines: cost ? 1 : 0, plainOrders: 0 });
    if (!cost) continue;
    const profitOn = (paid: Minor): Minor =>
      scaleDown(paid, TAX_RATE_SCALE, TAX_RATE_SCALE + taxRate) - quantity * cost;
    const profit =
      profitOn(toHome(total, report.currency, report.exchange)) -
      (offer ? offer.atHome(offer.perkCost) : 0);
    const given = offer?.isGiven
      ? {
          offerLines: 1,
          offerProfit: profit,
          offerListProfit: profitOn(offer.atHome(quantity * offer.list)),
        }
      : { offerLines: 0, offerProfit: 0, offerListProfit: 0 };
    products.push({ day, currency, family, group, lines: 1, profit, ...given });
  }
  return { days, products };
}

interface LineTerms {
  readonly day: string;
  readonly list: Minor;
  /** Its share of what the offer's perks cost. */
  readonly perkCost: Minor;
  /** It had a discount or a perk. */
  readonly isGiven: boolean;
  /** Converts one of the offer's amounts to the store's own currency. */
  atHome(amount: Minor): Minor;
}

/** By SKU, for the lines of the order that an offer covers. */
function termsOf(
  offers: readonly RedeemedOffer[],
  kept: readonly OrderLine[],
  report: NonNullable<StoredOrder["report"]>,
): Map<string, LineTerms> {
  const skus = new Set(kept.map(({ sku }) => sku));
  const terms = new Map<string, LineTerms>();
  for (const { day, perkCost, lines: offered, currency = "", exchange } of offers) {
    // One rate for both, or a move in it would look like a discount.
    const rate = currency === report.currency ? report.exchange : exchange;
    const atHome = (amount: Minor): Minor => toHome(amount, currency, rate);
    const lines = offered.filter(({ sku }) => skus.has(sku));
    const listTotals = lines.map(({ quantity, listUnitPrice }) => quantity * listUnitPrice);
    const shares = prorate(perkCost ?? 0, listTotals);
    for (const [index, { sku, quantity, total, listUnitPrice: list }] of lines.entries()) {
      const earlier = terms.get(sku);
      terms.set(sku, {
        day: earlier?.day ?? day,
        list,
        atHome,
        perkCost: (earlier?.perkCost ?? 0) + (shares[index] ?? 0),
        isGiven: !!earlier?.isGiven || perkCost !== undefined || total < quantity * list,
      });
    }
  }
  return terms;
}
