// A shopper's haggling over one product. They name every bid themselves, so there is no mandate.
import { z } from "zod";
import { plainText } from "../../../lib/plain-text.js";
import { LIMITS } from "../../../protocol/constants.js";
import { Currency, Language, Market, Quantity, Sku } from "../../../protocol/fields.js";
import { isCurrency, type Minor } from "../../../protocol/money.js";
import { readTypedAmount } from "../../../protocol/typed-amounts.js";
import { ACTIONS, type Action, browserHandoffs } from "../../desk/actions.js";
import { FieldError, readFields } from "../../desk/http.js";
import { type PageState, pageState } from "../../desk/state.js";
import { type Quote, totalOf } from "../../mandate/compare.js";
import { DeclinedError } from "../../purchase/errors.js";
import type { Negotiation } from "../../purchase/negotiation.js";
import type { Order } from "../../purchase/orders.js";
import type { Purchase } from "../../purchase/purchase.js";
import { orderView, type StoreView, storeView } from "../../purchase/view-models.js";

const MAX_REMARKS = 20;
/** These reasons tell an agent what the page shows anyway. */
const FOR_AGENTS = /^(agent_price|bid_met|counter_offer|last_round|review_pending)$/;

const Total = z.string().max(60).optional();
const Count = z
  .string()
  .regex(/^\d{1,9}$/, "must be a whole number")
  .transform(Number);
const Ask = z.object({
  sku: Sku,
  quantity: Count.pipe(Quantity),
  total: Total,
  currency: Currency.refine(isCurrency, "is not a currency"),
  market: Market.optional().catch(undefined),
  language: Language.optional().catch(undefined),
});
const OnOffer = z.object({ offer_id: z.string().max(500) });
const Bid = OnOffer.extend({
  total: Total,
  perks: z.array(z.string().max(64)).max(LIMITS.perks).optional(),
});

export interface PerkChoice {
  readonly code: string;
  readonly description: string;
  readonly isIncluded: boolean;
}

export interface ShopperState extends PageState {
  readonly deal?: StoreView;
  /** The store answered the last request with its list price. */
  readonly isListOnly: boolean;
  /** The perks that can be asked for, or declined. */
  readonly perks: PerkChoice[];
  readonly remarks: string[];
}

export function shopperState(purchase: Purchase, store: string): ShopperState {
  const negotiation = purchase.negotiations.get(store);
  const { options, terms, reasons = [] } = negotiation?.offer ?? {};
  const included = terms?.perks?.map(({ code }) => code) ?? [];
  return {
    ...pageState(purchase),
    deal: negotiation && storeView(purchase, negotiation),
    isListOnly: negotiation?.failure?.code === "list_prices",
    remarks: reasons
      .filter(({ code }) => !FOR_AGENTS.test(code))
      .slice(0, MAX_REMARKS)
      .map(({ message }) => plainText(message)),
    perks: (options?.perks ?? []).slice(0, LIMITS.perks).map(({ code, description }) => ({
      code,
      description: plainText(description),
      isIncluded: included.includes(code),
    })),
  };
}

export function shopperActions(store: string): Record<string, Action> {
  return {
    async ask(purchase, body) {
      const { sku, quantity, total, ...buyer } = readFields(Ask, body);
      const bid = readBid(total, buyer.currency);
      const negotiation = purchase.negotiationWith(store);
      // An offer that is left open holds some of the store's budget for discounts.
      await purchase.rejectAll();
      await negotiation.request(undefined, [{ sku, quantity }], buyer);
      if (bid === undefined || !negotiation.isLive) return;
      const quote = negotiation.quote();
      const { currency: offered, counters_left } = quote.offer;
      const canBid = offered === buyer.currency && counters_left > 0 && bid < totalOf(quote.offer);
      if (canBid) await negotiation.counter(quote, bid);
    },

    async bid(purchase, body) {
      const { offer_id, total, perks } = readFields(Bid, body);
      const negotiation = purchase.negotiationWith(store);
      const quote = shownQuote(negotiation, offer_id);
      const bid = readBid(total, quote.offer.currency);
      if (bid === undefined && !perks) throw totalFault("is required");
      if (bid !== undefined && !perks && bid >= totalOf(quote.offer)) {
        throw totalFault("is not below the store's offer, which you can simply accept");
      }
      await negotiation.counter(quote, bid, perks && { perks });
    },

    async accept(purchase, body) {
      const { offer_id } = readFields(OnOffer, body);
      const earlier = purchase.orders.find(({ handoff }) => handoff.offer_id === offer_id);
      const order = earlier ?? (await accept(purchase, store, offer_id));
      return { order: orderView(order, purchase.context.now()) };
    },

    reject(purchase, body) {
      const negotiation = purchase.negotiationWith(store);
      return negotiation.reject(shownQuote(negotiation, readFields(OnOffer, body).offer_id));
    },

    refresh: ACTIONS.refresh,
  };
}

/** The shopper's own press of the button is the approval. */
async function accept(purchase: Purchase, store: string, offerId: string): Promise<Order> {
  const quote = shownQuote(purchase.negotiationWith(store), offerId);
  const handoffs = browserHandoffs(quote.offer);
  if (!handoffs) {
    throw new DeclinedError("no_checkout", "This store has no checkout for offers made here.");
  }
  const { id, code } = purchase.requestApproval({ kind: "accept", quote }, "person");
  await purchase.approve(id, code);
  return purchase.accept(store, offerId, handoffs);
}

/** A second tab, or the merchant, may have replaced the offer that the shopper was looking at. */
function shownQuote(negotiation: Negotiation, offerId: string): Quote {
  const quote = negotiation.quote();
  if (quote.offer.offer_id === offerId) return quote;
  throw new DeclinedError("offer_changed", "The offer has changed. Look at the new one first.");
}

function readBid(total: string | undefined, currency: string): Minor | undefined {
  if (!total) return undefined;
  const read = readTypedAmount(total, currency);
  if ("fault" in read) throw totalFault(read.fault);
  if (read.amount === 0) throw totalFault("must be more than 0");
  return read.amount;
}

function totalFault(message: string): FieldError {
  return new FieldError([{ field: "total", message }]);
}
