// Joins redeemed offers to the shop's orders, and records on each what was really paid.

import { isSameJson } from "../../lib/json.js";
import { dayOf } from "../../lib/time.js";
import { ok, orThrow } from "../../protocol/problems.js";
import type { JobHandlers } from "../jobs/jobs.js";
import type { OrderBook, RedeemedOffers } from "../orders/order-book.js";
import type { RedeemedOffer } from "../orders/stored-order.js";
import { costedIn, costOfExtras } from "../pricing/extras.js";
import { updateNegotiation } from "./commit.js";
import { chargedDeal, standingDeal } from "./deal.js";
import { advance, type Observer } from "./lifecycle.js";
import { type Negotiation, offerAt, standingOffer } from "./negotiation.js";
import type { Services } from "./services.js";

/** The services are fetched late, because the platforms among them are made with the orders. */
export function redeemedOffers(services: () => Services): RedeemedOffers {
  return {
    ofOrder: async (orderId) => redeemedOfferOf(await services().ledger.loadByOrder(orderId)),
    ofNegotiation: async (id) => redeemedOfferOf(await services().ledger.load(id)),
    async notePaid(id, paid) {
      const load = (): Promise<Negotiation | undefined> => services().ledger.load(id);
      const noted = await updateNegotiation(services(), load, (negotiation, at) => {
        const known = negotiation && (negotiation.paid ?? chargedDeal(negotiation));
        if (!negotiation || isSameJson(known, paid)) return ok({ value: false });
        const orderId = negotiation.payment?.orderId;
        const event = { type: "order_reported", at, orderId, paid } as const;
        return ok({ value: true, transition: advance(negotiation, event, { paid }) });
      });
      return orThrow(noted);
    },
  };
}

function redeemedOfferOf(negotiation: Negotiation | undefined): RedeemedOffer | undefined {
  if (negotiation?.state !== "redeemed") return undefined;
  const { ask } = standingOffer(negotiation);
  const gifts = ask.perks.flatMap(({ gift }) => gift?.sku ?? []);
  const charged = chargedDeal(negotiation).lines;
  return {
    negotiationId: negotiation.id,
    currency: negotiation.exchange && negotiation.currency,
    exchange: negotiation.exchange,
    day: dayOf(offerAt(negotiation, 0).issuedAt),
    lines: standingDeal(negotiation).lines.map(({ sku, quantity, listUnitPrice }, index) => ({
      sku,
      quantity,
      total: charged[index]?.total ?? 0,
      listUnitPrice,
    })),
    perkCost: costedIn(ask).length > 0 ? costOfExtras(ask) : undefined,
    gifts: gifts.length > 0 ? gifts : undefined,
  };
}

interface MatchPayload {
  readonly orderId: string;
  readonly negotiationId: string;
}

/** The order may have been reported before the payment was confirmed, or at the same moment. */
export const matchOrderObserver: Observer = ({ type, at, orderId }, { id }) => {
  if (type !== "redeemed" || orderId === undefined) return [];
  const payload: MatchPayload = { orderId, negotiationId: id };
  return [{ id: `match_order:${id}`, kind: "match_order", runAt: at, payload }];
};

export function matchOrderHandlers(orders: Pick<OrderBook, "match">): JobHandlers {
  return {
    async match_order({ payload }) {
      const { orderId, negotiationId } = payload as MatchPayload;
      orThrow(await orders.match(orderId, negotiationId));
      return undefined;
    },
  };
}
