import type { HandoffKind } from "../../protocol/fields.js";
import { sum } from "../../protocol/money.js";
import type { PaidDeal } from "../orders/stored-order.js";
import type { Ask, Extras } from "../pricing/types.js";
import type { Checkout, Created, Deal, DealLine, Intent } from "./checkout.js";
import { offerIdOf } from "./ids.js";
import {
  type Attempt,
  type Item,
  itemsAt,
  lastRound,
  type Negotiation,
  offerAt,
  standingOffer,
} from "./negotiation.js";

export type DealSubject = Pick<Negotiation, "currency" | "tax" | "buyerType" | "market" | "items">;

function linesOf(items: readonly Item[], ask: Ask): DealLine[] {
  return items.map(({ sku, title, quantity, platformId }, index) => {
    const prices = ask.lines[index];
    if (!prices) throw new RangeError(`the ask has no price for line ${index}`);
    const { listUnitPrice, unitPrice } = prices;
    return { sku, title, quantity, platformId, listUnitPrice, unitPrice };
  });
}

/** An ask's prices and perks, without the perks' costs, so that it can leave the gateway. */
export function dealOf({ currency, tax, buyerType, market, items }: DealSubject, ask: Ask): Deal {
  const lines = linesOf(items, ask);
  return {
    currency,
    tax,
    buyerType,
    market,
    lines,
    listTotal: sum(lines, (line) => line.listUnitPrice * line.quantity),
    total: sum(lines, (line) => line.unitPrice * line.quantity),
    ...extrasOf(ask),
  };
}

/** The terms beside goods and prices that a checkout must deliver. */
export type DealExtras = Pick<Deal, "perks" | "paymentTerms" | "buyerReference">;

export function extrasOf({ perks, credit, reference }: Extras): DealExtras {
  return {
    perks: perks.map(({ code, description, maxValue, gift }) => ({
      code,
      description,
      maxValue,
      gift: gift && { ...gift, quantity: 1, unitPrice: 0 },
    })),
    paymentTerms: credit && { code: credit.code, days: credit.days },
    buyerReference: reference,
  };
}

/** The lines that a deal's perks add to the order, each at a unit price of 0. */
export function giftsOf({ perks }: Pick<Deal, "perks">): DealLine[] {
  return perks.flatMap(({ gift }) => gift ?? []);
}

/** All that goes on the order: the deal's lines, and then its gifts. */
export function orderLinesOf(deal: Pick<Deal, "lines" | "perks">): DealLine[] {
  return [...deal.lines, ...giftsOf(deal)];
}

export function standingDeal(negotiation: Negotiation): Deal {
  return dealOf(negotiation, standingOffer(negotiation).ask);
}

export function dealAt(negotiation: Negotiation, round: number): Deal {
  const { currency, tax, buyerType, market } = negotiation;
  const items = itemsAt(negotiation, round);
  return dealOf({ currency, tax, buyerType, market, items }, offerAt(negotiation, round).ask);
}

/** The standing offer's goods and gifts: all that paying for it takes from stock. */
export function goodsOf(negotiation: Negotiation): readonly Item[] {
  return [...negotiation.items, ...giftsOf(extrasOf(standingOffer(negotiation).ask))];
}

/** What the checkout charged. It is the offer, unless the shop had cut its prices below that. */
export function chargedDeal(negotiation: Negotiation): PaidDeal {
  const lines = standingDeal(negotiation).lines.map(({ quantity, unitPrice }, index) => ({
    quantity,
    total: negotiation.charged?.[index] ?? quantity * unitPrice,
  }));
  return { lines, refunded: 0 };
}

export function intentOf(
  negotiation: Negotiation,
  { reference, kind, code, expiresAt }: Attempt,
): Intent {
  const offerId = offerIdOf(negotiation.id, lastRound(negotiation));
  return { ...standingDeal(negotiation), reference, offerId, kind, code, expiresAt };
}

export function delivers(
  checkout: Checkout,
  { perks, paymentTerms, buyerReference }: DealExtras,
): boolean {
  const has = <T>(list: readonly T[] | "all" | undefined, item: T): boolean =>
    list === "all" || !!list?.includes(item);
  return (
    perks.every(({ code, gift }) => (gift ? checkout.gifts : has(checkout.perks, code))) &&
    (!paymentTerms || has(checkout.paymentDays, paymentTerms.days)) &&
    (buyerReference === undefined || !!checkout.buyerReference)
  );
}

/** A checkout, and one kind of handoff that it can make. */
export interface CheckoutOption {
  readonly checkout: Checkout;
  readonly kind: HandoffKind;
}

/** The ways to check out that can enforce the deal, in the store's order of preference. */
export function checkoutOptions(checkouts: readonly Checkout[], deal: Deal): CheckoutOption[] {
  return checkouts
    .filter((checkout) => delivers(checkout, deal))
    .flatMap((checkout) => checkout.kinds.map((kind) => ({ checkout, kind })))
    .filter(({ checkout, kind }) => checkout.enforces?.(deal, kind) ?? true);
}

export function handoffsFor(checkouts: readonly Checkout[], deal: Deal): HandoffKind[] {
  return [...new Set(checkoutOptions(checkouts, deal).map(({ kind }) => kind))];
}

/** How what a platform made differs from the deal, if it does. */
export function discrepancy(deal: Deal, made: Created["readBack"]): string | undefined {
  if (made.currency.toUpperCase() !== deal.currency) return `its currency is ${made.currency}`;
  if (made.tax !== deal.tax) return `tax is ${made.tax} in its prices`;
  if (made.total !== deal.total) return `its total is ${made.total} minor units, not ${deal.total}`;
  if (made.paymentTerms?.days !== deal.paymentTerms?.days) return "its time to pay differs";
  if (deal.buyerReference !== undefined && made.buyerReference !== deal.buyerReference)
    return "it lacks the buyer's reference";
  const surplus = new Map(orderLinesOf(deal).map(({ sku, quantity }) => [sku, -quantity]));
  for (const { sku, quantity } of made.lines) surplus.set(sku, (surplus.get(sku) ?? 0) + quantity);
  const wrong = [...surplus].find(([, units]) => units !== 0);
  return wrong && `its quantity of ${wrong[0]} differs`;
}
