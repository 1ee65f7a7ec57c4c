import type { Instant } from "../../lib/time.js";
import { formatMoney, type Minor, sum } from "../../protocol/money.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import {
  type Redemption,
  RedemptionRequest,
  type RedemptionStatus,
} from "../../protocol/redemptions.js";
import { priceStep } from "../pricing/price-step.js";
import { cartOf, chargeFor, discountsFor } from "./cart.js";
import type { Payment } from "./checkout.js";
import { normaliseCode } from "./codes.js";
import { type Update, updateNegotiation } from "./commit.js";
import { inCurrency } from "./currencies.js";
import { giftsOf, standingDeal } from "./deal.js";
import { offerIdOf, parseRedemptionId, redemptionIdOf } from "./ids.js";
import { advance, type Transition } from "./lifecycle.js";
import { lastRound, type Negotiation } from "./negotiation.js";
import {
  confirmPayment,
  holdPayment,
  lapseHold,
  type PaymentChange,
  releasePayment,
  requireHoldable,
} from "./payments.js";
import { boundedLines } from "./price-rises.js";
import { renderExtras } from "./render.js";
import type { Services } from "./services.js";
import { keepsStock, requireUnitsLeft } from "./stock.js";

/**
 * How a shop's checkout uses a code. The merchant API's routes are these three calls.
 *
 * @example
 * ```ts
 * import type { RedemptionRequest, Redemptions } from "agent-offers";
 *
 * async function checkOut(
 *   redemptions: Redemptions,
 *   cart: RedemptionRequest,
 *   charge: (discount: string) => Promise<boolean>,
 * ): Promise<void> {
 *   const held = await redemptions.hold(cart);
 *   if (!held.ok) throw new Error(held.problem.detail);
 *   const { redemption_id: id = "", discount } = held.value;
 *   await ((await charge(discount)) ? redemptions.confirm(id) : redemptions.release(id));
 * }
 * ```
 */
export interface Redemptions {
  /** Checks the cart and holds the code for the order. With `dry_run` it only works out the discount. */
  hold(request: RedemptionRequest): Promise<Result<Redemption>>;
  /** Records the payment. It works after expiry too, and after the hold has ended. */
  confirm(redemptionId: string): Promise<Result<RedemptionStatus>>;
  /** Frees the code after a failed payment. */
  release(redemptionId: string): Promise<Result<RedemptionStatus>>;
}

export function createRedemptions(services: Services): Redemptions {
  return {
    async hold(input) {
      const request = parseInput(RedemptionRequest, input);
      if (!request.ok) return request;
      const code = normaliseCode(request.value.code);
      const { order_id: orderId, dry_run: isDryRun } = request.value;
      // The order may hold another code past its time, which no job has ended yet.
      if (orderId !== undefined && !isDryRun)
        await lapseHold(services, () => services.ledger.loadByOrder(orderId));
      return updateNegotiation(
        services,
        () => services.ledger.loadByCode(code),
        (negotiation, now) => {
          const { attempt } = negotiation ?? {};
          if (negotiation && attempt?.redeemsCode && normaliseCode(attempt.code) === code) {
            return hold(services, negotiation, request.value, now);
          }
          return refuse("code_invalid", "No offer has this code. Check it for typing mistakes.");
        },
      );
    },

    confirm: (redemptionId) =>
      settle(services, redemptionId, "confirmed", (negotiation, payment, now) =>
        payment
          ? confirmPayment(negotiation, payment, now)
          : refuse("redemption_closed", "It was released. Hold the code again, then confirm that."),
      ),

    release: (redemptionId) =>
      settle(services, redemptionId, "released", (negotiation, payment, now) =>
        payment ? releasePayment(negotiation, payment.orderId, now) : ok(undefined),
      ),
  };
}

async function hold(
  services: Services,
  negotiation: Negotiation,
  request: RedemptionRequest,
  now: Instant,
): Promise<Result<Update<Redemption>>> {
  const { order_id: orderId, dry_run: isDryRun } = request;
  const change =
    isDryRun || orderId === undefined
      ? (requireHoldable(negotiation, orderId, now) ?? ok(undefined))
      : holdPayment(negotiation, { orderId }, now);
  if (!change.ok) return change;
  const deal = standingDeal(negotiation);
  const cart = cartOf(request, deal);
  if (!cart.ok) return cart;
  const lines = await boundedLines(services, negotiation);
  const step = priceStep(
    inCurrency(services, deal.currency).config.store,
    lines.map(({ unitPrice }) => unitPrice),
  );
  const discounts = discountsFor({ lines }, cart.value, step);
  if (!discounts.ok) return discounts;
  // A shop that keeps its own stock may have set these units aside for this very order.
  const takesStock = keepsStock(services) && !negotiation.payment;
  const soldOut = takesStock && (await requireUnitsLeft(services, negotiation));
  if (soldOut) return soldOut;

  const charged = deal.lines.map(
    (line, index) => (chargeFor(line, cart.value) ?? 0) - (discounts.value[index] ?? 0),
  );
  // A gift comes off only here, where the cart is known to hold all the offer's goods.
  const discounted = [
    ...deal.lines.map((line, index) => ({ ...line, discount: discounts.value[index] ?? 0 })),
    ...giftsOf(deal).flatMap((gift) => {
      const discount = chargeFor(gift, cart.value);
      return discount === undefined ? [] : { ...gift, discount };
    }),
  ];
  const transition = isDryRun ? undefined : withCharges(negotiation, change.value, charged, now);
  const { holds } = transition?.after ?? negotiation;
  const value = {
    redemption_id: isDryRun ? undefined : redemptionIdOf(negotiation.id, holds),
    offer_id: offerIdOf(negotiation.id, lastRound(negotiation)),
    discount: formatMoney(
      sum(discounted, ({ discount }) => discount),
      deal.currency,
    ),
    lines: discounted.map(({ sku, quantity, discount }) => ({
      sku,
      quantity,
      discount: formatMoney(discount, deal.currency),
    })),
    ...renderExtras(deal),
  };
  return ok({ value, transition });
}

/** Notes what the cart charges, for the reports. An order may hold its code again with another cart. */
function withCharges(
  negotiation: Negotiation,
  held: Transition | undefined,
  amounts: readonly Minor[],
  at: Instant,
): Transition | undefined {
  const offered = standingDeal(negotiation).lines.map((line) => line.quantity * line.unitPrice);
  const charged = amounts.join() === offered.join() ? undefined : amounts;
  if (held) return { ...held, after: { ...held.after, charged } };
  if (charged?.join() === negotiation.charged?.join()) return undefined;
  const orderId = negotiation.payment?.orderId;
  return advance(negotiation, { type: "order_reported", at, orderId }, { charged });
}

/** `decide` is given the redemption's payment, or none if that redemption has been released. */
function settle(
  services: Services,
  redemptionId: string,
  status: RedemptionStatus["status"],
  decide: (negotiation: Negotiation, payment: Payment | undefined, now: Instant) => PaymentChange,
): Promise<Result<RedemptionStatus>> {
  const part = parseRedemptionId(redemptionId);
  return updateNegotiation(
    services,
    async () => part && services.ledger.load(part.negotiationId),
    (negotiation, now) => {
      if (!part || !negotiation || part.number < 1 || part.number > negotiation.holds) {
        return refuse(
          "redemption_not_found",
          "Use the redemption_id that holding the code returned.",
        );
      }
      const payment = part.number === negotiation.holds ? negotiation.payment : undefined;
      const change = decide(negotiation, payment, now);
      if (!change.ok) return change;
      const offerId = offerIdOf(negotiation.id, lastRound(negotiation));
      return ok({
        value: { redemption_id: redemptionId, offer_id: offerId, status },
        transition: change.value,
      });
    },
  );
}
