// How far an offer is honoured once the shop's price has risen. An ordinary rise is absorbed. A larger
// one means that a sale has ended or a mistake was corrected, and the agent must ask again.

import type { Instant } from "../../lib/time.js";
import { type BasisPoints, type Minor, scaleDown, WHOLE } from "../../protocol/money.js";
import { type Refusal, refuse } from "../../protocol/problems.js";
import { listPrice } from "../catalog/catalog.js";
import { priceToCover } from "../pricing/limits.js";
import type { PriceNote } from "../pricing/types.js";
import { productsFor } from "./basket.js";
import type { DealLine } from "./checkout.js";
import { inCurrency } from "./currencies.js";
import { standingDeal } from "./deal.js";
import type { EventType } from "./lifecycle.js";
import { firstRoundOfTerms, type Negotiation, offerAt } from "./negotiation.js";
import type { Services } from "./services.js";

const ORDINARY_RISE: BasisPoints = 1000;
/** The rise is allowed on so many units of a line, so that a huge quantity cannot multiply it. */
const MAX_UNITS_RISING = 100;
/** A sale of up to half off is ordinary, so a fixed total outlasts the end of one. */
const MAX_FIXED_TOTAL_RISE = 2;

/** Each of these made one round's offer. */
const OFFER_EVENTS: readonly EventType[] = ["offered", "countered", "review_approved"];

export type BoundedLine = DealLine & { readonly maxCartTotal: Minor };

/** What a line's price was worked out from. */
interface Basis {
  readonly list: Minor;
  /** That list price was under the product's own floor or cost. */
  readonly isUnderFloor: boolean;
}

/** The standing offer's lines, each with the most that a cart may charge for it before the code. */
export async function boundedLines(
  services: Services,
  negotiation: Negotiation,
): Promise<BoundedLine[]> {
  return (await linesWithBasis(services, negotiation)).map(({ line, list, isUnderFloor }) => {
    const { quantity, unitPrice } = line;
    const rise = scaleDown(list * Math.min(quantity, MAX_UNITS_RISING), ORDINARY_RISE, WHOLE);
    return { ...line, maxCartTotal: isUnderFloor ? unitPrice * quantity : list * quantity + rise };
  });
}

/**
 * A fixed total never meets the shop's cart, so today's catalog stands in for that. The refusal is the
 * same whichever bound was passed, so that it tells an agent nothing of a floor.
 */
export async function requireUncorrected(
  services: Services,
  negotiation: Negotiation,
): Promise<Refusal | undefined> {
  const view = inCurrency(services, negotiation.currency);
  if (view.config.store.currency !== negotiation.currency) return undefined;
  const products = await productsFor(view, negotiation.items);
  const now = services.now();
  const isOld = hasOutlivedOrdinaryOffer(services, negotiation, now);
  const corrected = (await linesWithBasis(services, negotiation)).find(
    ({ line, list, isUnderFloor }) => {
      const product = products.get(line.sku);
      const risen = isOld
        ? list + scaleDown(list, ORDINARY_RISE, WHOLE)
        : list * MAX_FIXED_TOTAL_RISE;
      return product && listPrice(product, now) > (isUnderFloor ? list : risen);
    },
  );
  return (
    corrected &&
    refuse(
      "item_unavailable",
      `The price of ${JSON.stringify(corrected.line.sku)} has changed too much since this offer. Request a new one.`,
    )
  );
}

/** A long life is free to ask for, so it must not be a way to keep an old price through a large rise. */
function hasOutlivedOrdinaryOffer(
  { config: { policy } }: Services,
  negotiation: Negotiation,
  now: Instant,
): boolean {
  if (negotiation.buyerType !== "business" || negotiation.review?.decision === "approved")
    return false;
  return now >= offerAt(negotiation, 0).issuedAt + policy.offer_ttl + policy.checkout_grace;
}

/**
 * An ask never rises, so a later round can show a corrected list price beside a unit price that came
 * from the mistaken one. A line's basis is therefore the last round that could have set its price.
 */
async function linesWithBasis(
  { ledger }: Services,
  negotiation: Negotiation,
): Promise<(Basis & { readonly line: DealLine })[]> {
  const events = await ledger.eventsOf(negotiation.id);
  const rounds = events.filter(({ type }) => OFFER_EVENTS.includes(type));
  const first = firstRoundOfTerms(negotiation);

  return standingDeal(negotiation).lines.map((line, index) => {
    let basis: Basis = { list: line.listUnitPrice, isUnderFloor: false };
    let floor = 0;
    let earlierPrice = Number.POSITIVE_INFINITY;
    for (const [round, { ask }] of negotiation.offers.entries()) {
      if (round < first) continue;
      const { listUnitPrice: list, unitPrice } = ask.lines[index] ?? line;
      const note = rounds[round]?.notes?.[index];
      if (note) floor = floorIn(note, negotiation);
      if (unitPrice < earlierPrice || (note && unitPrice >= note.limit))
        basis = { list: Math.min(list, line.listUnitPrice), isUnderFloor: list < floor };
      earlierPrice = unitPrice;
    }
    return { ...basis, line };
  });
}

/** A product that nothing discounts may have a cost and no hard floor. */
function floorIn(note: PriceNote, { taxRate = 0 }: Negotiation): Minor {
  const { hardFloor = 0, cost = 0, belowCost } = note;
  return belowCost ? hardFloor : Math.max(hardFloor, priceToCover(cost, taxRate));
}
