import type { Instant } from "../../lib/time.js";
import { formatMoney, type Minor, parsePaddedMoney, sum } from "../../protocol/money.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import {
  OfferedLine,
  type Redemption,
  RedemptionRequest,
  type RedemptionStatus,
} from "../../protocol/redemptions.js";
import { priceStep, prorateInSteps } from "../pricing/price-step.js";
import type { Deal, DealLine, Payment } from "./checkout.js";
import { type Update, updateNegotiation } from "./commit.js";
import { inCurrency } from "./currencies.js";
import { giftsOf, orderLinesOf, standingDeal } from "./deal.js";
import { normaliseCode, offerIdOf, parseRedemptionId, redemptionIdOf } from "./ids.js";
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
import { type BoundedLine, boundedLines } from "./price-rises.js";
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
    (line, index) => (cheapestUnits(line, cart.value) ?? 0) - (discounts.value[index] ?? 0),
  );
  // A gift comes off only here, where the cart is known to hold all the offer's goods.
  const discounted = [
    ...deal.lines.map((line, index) => ({ ...line, discount: discounts.value[index] ?? 0 })),
    ...giftsOf(deal).flatMap((gift) => {
      const discount = cheapestUnits(gift, cart.value);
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

/** The cart's lines for the offer's SKUs. The others may be anything, and are not read. */
function cartOf(request: RedemptionRequest, deal: Deal): Result<CartLine[]> {
  const { currency } = deal;
  if (request.currency !== currency)
    return refuse("cart_mismatch", `currency: the offer is in ${currency}.`);
  const offered = new Set(orderLinesOf(deal).map(({ sku }) => sku));
  const cart: CartLine[] = [];
  for (const [index, line] of request.lines.entries()) {
    const sku = typeof line.sku === "number" ? String(line.sku) : line.sku;
    if (typeof sku !== "string" || !offered.has(sku)) continue;
    const fault = (field: string, message: string): Refusal =>
      invalidMessage([{ field: `lines[${index}].${field}`, message }]);
    const { data, error } = OfferedLine.safeParse({ ...line, sku });
    if (!data) return fault(String(error.issues[0]?.path[0]), error.issues[0]?.message ?? "");
    const price = parsePaddedMoney(data.unit_price, currency);
    if ("fault" in price) return fault("unit_price", price.fault);
    cart.push({ sku, quantity: Number(data.quantity), unitPrice: price.amount });
  }
  if (Number.isSafeInteger(sum(cart, (line) => line.unitPrice * line.quantity))) return ok(cart);
  return invalidMessage([{ field: "lines", message: "come to a total that is too large" }]);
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

export interface CartLine {
  readonly sku: string;
  readonly quantity: number;
  readonly unitPrice: Minor;
}

/**
 * The discount on each line of the deal. It brings the offered units to the deal's total and no line
 * below its offered price, so it shrinks if the shop has cut its prices since. If they have risen past
 * a line's bound the cart is refused, because a capped discount would charge more than was offered.
 */
export function discountsFor(
  deal: { readonly lines: readonly BoundedLine[] },
  cart: readonly CartLine[],
  step: Minor = 1,
): Result<Minor[]> {
  const cheapestFirst = new Map<string, CartLine[]>(deal.lines.map(({ sku }) => [sku, []]));
  for (const line of cart.toSorted((a, b) => a.unitPrice - b.unitPrice))
    cheapestFirst.get(line.sku)?.push(line);

  const excesses: Minor[] = [];
  for (const { sku, quantity, unitPrice, maxCartTotal } of deal.lines) {
    const charged = chargeFor(quantity, cheapestFirst.get(sku) ?? []);
    if (charged === undefined) {
      return refuse(
        "cart_mismatch",
        `lines: the offer needs at least ${quantity} of ${JSON.stringify(sku)} in the cart.`,
      );
    }
    if (charged > maxCartTotal) {
      // A shop may show this to the buyer, so it does not say where the bound is, or why.
      return refuse(
        "cart_mismatch",
        `lines: the price of ${JSON.stringify(sku)} has risen too far since the offer. Take the code off the order, and tell the buyer to request a new offer.`,
      );
    }
    excesses.push(charged - unitPrice * quantity);
  }
  const discount = Math.max(
    0,
    sum(excesses, (excess) => excess),
  );
  return ok(
    prorateInSteps(
      discount,
      excesses.map((excess) => Math.max(0, excess)),
      step,
    ),
  );
}

function cheapestUnits({ sku, quantity }: DealLine, cart: readonly CartLine[]): Minor | undefined {
  const own = cart.filter((line) => line.sku === sku);
  return chargeFor(
    quantity,
    own.sort((a, b) => a.unitPrice - b.unitPrice),
  );
}

/** Where a cart has one SKU at several prices, the cheapest units count, so that discounts never stack. */
function chargeFor(quantity: number, lines: readonly CartLine[]): Minor | undefined {
  let wanted = quantity;
  let charge = 0;
  for (const line of lines) {
    const units = Math.min(wanted, line.quantity);
    charge += units * line.unitPrice;
    wanted -= units;
  }
  return wanted === 0 ? charge : undefined;
}
