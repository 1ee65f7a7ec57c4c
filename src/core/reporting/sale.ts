// What a redeemed offer really came to, as every report counts it.

import { type Minor, sum } from "../../protocol/money.js";
import { chargedDeal, standingDeal } from "../negotiation/deal.js";
import { standingOffer } from "../negotiation/negotiation.js";
import { latestNotes, type Margin, marginOf } from "./margin.js";
import type { History } from "./reports.js";

interface SoldLine {
  readonly sku: string;
  readonly title: string;
  /** The units that the buyer kept. */
  readonly quantity: number;
  /** What was paid, less refunds. */
  readonly revenue: Minor;
  /** How far that is below the list price of those units. */
  readonly discount: Minor;
}

export interface Sale extends Pick<SoldLine, "revenue" | "discount"> {
  readonly lines: readonly SoldLine[];
  readonly refunded: Minor;
  readonly margin?: Margin;
}

/** Goes by the events, so that a part of the history gives the sale as it then stood. */
export function saleOf({ negotiation, events }: History): Sale {
  const paid = events.findLast((event) => event.paid)?.paid ?? chargedDeal(negotiation);
  const lines = standingDeal(negotiation).lines.map(({ sku, title, listUnitPrice }, index) => {
    const { quantity = 0, total: revenue = 0 } = paid.lines[index] ?? {};
    const discount = Math.max(0, quantity * listUnitPrice - revenue);
    return { sku, title, quantity, revenue, discount };
  });
  const revenue = sum(lines, (line) => line.revenue);
  const isKept = lines.some(({ quantity }) => quantity > 0);
  const extras = isKept ? standingOffer(negotiation).ask : { perks: [] };
  return {
    lines,
    revenue,
    discount: sum(lines, (line) => line.discount),
    refunded: paid.refunded,
    margin: marginOf({ ...negotiation, items: lines }, extras, latestNotes(events), revenue),
  };
}
