// What one negotiation adds to the totals and the rankings, as a pure function of its history.
//
// Storage counts a change as the contribution of all the events, less that of the events that it
// has counted already. It passes the present negotiation both times. So go by the events, and read
// from the negotiation only what can no longer change once that event has happened.

import type { Instant } from "../../lib/time.js";
import { scaleDown } from "../../protocol/money.js";
import { isLiveCheck } from "../agents/live-check.js";
import { standingDeal } from "../negotiation/deal.js";
import type { Event, EventType } from "../negotiation/lifecycle.js";
import { bidsOf, type Negotiation } from "../negotiation/negotiation.js";
import { type History, hasReached, type Rank, type RankingKind, type Totals } from "./reports.js";
import { saleOf } from "./sale.js";

/** What counts towards one day, and towards its month's rankings. */
export interface Contribution {
  readonly day: string;
  readonly totals?: Partial<Totals>;
  readonly ranks?: readonly RankEntry[];
}

type RankEntry = Partial<Rank> & { readonly kind: RankingKind; readonly name: string };

export function contributionOf(history: History, dayOf: (at: Instant) => string): Contribution[] {
  const { negotiation, events } = history;
  if (isLiveCheck(negotiation)) return [];
  const first = (...types: EventType[]): Event | undefined =>
    events.find(({ type }) => types.includes(type));
  const [offered, accepted, redeemed] = [first("offered"), first("accepted"), first("redeemed")];
  const lost = hasReached(negotiation, "lost") && first("rejected", "expired");

  const parts: Contribution[] = [];
  if (offered) parts.push({ day: dayOf(offered.at), totals: { offers: 1 } });
  if (accepted) parts.push({ day: dayOf(accepted.at), totals: { accepts: 1 } });
  if (lost) parts.push({ day: dayOf(lost.at), ranks: lostBids(negotiation) });
  if (redeemed) parts.push({ day: dayOf(redeemed.at), ...sale(history) });
  return parts;
}

/** A refund corrects the day of the sale. */
function sale(history: History): Omit<Contribution, "day"> {
  const { lines, revenue, discount, margin: known } = saleOf(history);
  const { margin = 0, net = 0 } = known ?? {};
  const products = lines.map(
    (line): RankEntry => ({
      kind: "products",
      name: line.sku,
      title: line.title,
      score: line.revenue,
      deals: 1,
      units: line.quantity,
      discount: line.discount,
    }),
  );
  return {
    totals: { redemptions: 1, revenue, discount, margin, marginBase: net },
    ranks: [
      { kind: "agents", name: history.negotiation.agent, score: revenue, deals: 1, discount },
      ...products,
    ],
  };
}

/** A bid is for the whole basket, so each line gets its share. */
function lostBids(negotiation: Negotiation): RankEntry[] {
  const { total, lines } = standingDeal(negotiation);
  const bid = bidsOf(negotiation).at(-1);
  if (bid === undefined) return [];
  return lines.map(({ sku, title, quantity, unitPrice }) => ({
    kind: "lost",
    name: sku,
    title,
    score: 1,
    deals: 1,
    units: quantity,
    bids: total === 0 ? 0 : scaleDown(unitPrice, bid, total),
    asks: unitPrice,
  }));
}
