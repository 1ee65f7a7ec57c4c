// Brings the gateway's books into line with Stripe's. Each step reads what is true now, so it is safe
// to repeat, and the order in which news arrives does not matter.

import type { Intent, Payments } from "../../../core/negotiation/checkout.js";
import { SECOND } from "../../../lib/time.js";
import { scaleUp } from "../../../protocol/money.js";
import { orThrow } from "../../../protocol/problems.js";
import { noteRefusal } from "../common/order-sync.js";
import type { PlatformServices } from "../common/platform.js";
import { fromStripe } from "./amounts.js";
import type { StripeApi } from "./api.js";
import { orderIdOf, referenceIn, type Session, stateOf } from "./sessions.js";

export interface Settlement {
  /** Records the Session's order if it is paid. It leaves the offer to the caller. */
  recordOrder(session: Session, intent: Intent): Promise<void>;
  /** Confirms the offer if the Session is paid, and frees it if the Session is void. */
  settle(session: Session, payments: Payments): Promise<void>;
  /** Records every refund of a payment, if an offer's Session took it. */
  settleRefunds(paymentId: string): Promise<void>;
}

export function stripeSettlement(
  api: StripeApi,
  { orders, log }: Pick<PlatformServices, "orders" | "log">,
): Settlement {
  async function recordOrder(session: Session, { currency, lines }: Intent): Promise<void> {
    const { payment_intent: payment } = session;
    const order = {
      orderId: orderIdOf(session),
      currency,
      placedAt: payment && typeof payment === "object" ? payment.created * SECOND : undefined,
      lines: lines.map(({ sku, quantity, unitPrice }) => ({
        sku,
        quantity,
        total: unitPrice * quantity,
      })),
    };
    // A final refusal, as of an order in the store's old currency, must not leave the offer unpaid.
    noteRefusal(log, "stripe", order.orderId, await orders.record(order));
  }

  async function settle(session: Session, payments: Payments): Promise<void> {
    const reference = referenceIn(session);
    // Several stores may share one account.
    const found = reference && (await payments.find(reference));
    if (!found) return;
    const state = stateOf(session);
    if (state === "void") orThrow(await payments.release(reference, session.id));
    if (state !== "paid") return;
    await recordOrder(session, found.intent);
    orThrow(await payments.confirm(reference, { orderId: orderIdOf(session) }));
  }

  async function settleRefunds(payment_intent: string): Promise<void> {
    const paid = await api.call((stripe) => stripe.checkout.sessions.list({ payment_intent }));
    const [session] = paid.data;
    if (!session?.currency || !session.amount_total || !referenceIn(session)) return;
    const goods = fromStripe(session.amount_subtotal ?? 0, session.currency.toUpperCase());
    const refunds = await api.call((stripe) => stripe.refunds.list({ payment_intent, limit: 100 }));
    for (const { id, status, amount } of refunds.data) {
      // Stripe does not say what a refund is for, so the goods bear their share of it.
      const share = scaleUp(goods, amount, session.amount_total);
      const isVoid = status === "failed" || status === "canceled";
      const refund = { orderId: payment_intent, refundId: id, amount: isVoid ? 0 : share };
      noteRefusal(log, "stripe", payment_intent, await orders.refund(refund));
    }
  }

  return { recordOrder, settle, settleRefunds };
}
