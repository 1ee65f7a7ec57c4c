// Makes and revokes the handoff, and routes its link and Stripe's webhook.

import type { PlatformCheckout } from "../../../core/negotiation/checkout.js";
import type { PlatformServices } from "../common/platform.js";
import { noSuchRoute } from "../common/routes.js";
import type { Events } from "./events.js";
import { paymentLink } from "./link.js";
import { linkOf } from "./paths.js";
import { orderIdOf, type Sessions, stateOf } from "./sessions.js";
import type { Settlement } from "./settlement.js";
import type { Shipping } from "./shipping.js";

interface Parts {
  readonly sessions: Sessions;
  readonly settlement: Settlement;
  readonly events: Events;
  readonly shipping: Shipping;
}

export function stripeCheckout(
  { sessions, settlement, events, shipping }: Parts,
  services: PlatformServices,
): PlatformCheckout {
  const link = paymentLink({ sessions, settlement }, services);

  return {
    name: "stripe",
    kinds: ["checkout_link"],
    perks: shipping.perks,
    gifts: true,
    buyerReference: true,
    currencies: sessions.otherCurrencies,
    enforces: sessions.canCharge,

    // The first Session is made now, so that an agent gets no link to a deal that Stripe refuses.
    async create(intent) {
      const { session, readBack } = await sessions.create(intent);
      return {
        handoff: { url: linkOf(services.config.store, intent) },
        readBack,
        memo: session.id,
      };
    },

    // A delayed payment is left to go through. Its event confirms or frees the offer, even days later.
    async revoke(revocation) {
      const holder = revocation.payment?.orderId;
      for (const id of new Set([holder, revocation.memo])) {
        const session = id && (await sessions.close(id));
        if (!session || stateOf(session) !== "paid") continue;
        await settlement.recordOrder(session, revocation);
        return { paidOrderId: orderIdOf(session) };
      }
      // Its goods are freed now, and not only when Stripe's event comes.
      if (holder) await events.sessionChanged(holder);
      return undefined;
    },

    /**
     * @route GET /agent-offers/checkout/stripe/pay/:code
     * The buyer's checkout link. It leads to Stripe Checkout, or says that the offer is paid or has
     * ended. Stripe's page shows the first five shipping rates that hold in all its countries. The
     * order is recorded under the payment's id. A link takes 20 requests a minute.
     * @route POST /agent-offers/checkout/stripe/webhooks
     * Takes Stripe's signed events about payments and refunds.
     */
    async fetch(request, { path, payments }) {
      if (/^\/webhooks?\/?$/.test(path)) return events.webhook(request, payments);
      if (path.startsWith("/pay/")) return link(request, path.slice("/pay/".length), payments);
      return noSuchRoute();
    },
  };
}
