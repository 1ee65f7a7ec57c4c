// Checkout Sessions: what is asked of Stripe for a deal, and what became of it.

import type Stripe from "stripe";
import type { Created, Deal, Intent } from "../../../core/negotiation/checkout.js";
import { orderLinesOf } from "../../../core/negotiation/deal.js";
import { HOUR, type Instant, MINUTE, SECOND } from "../../../lib/time.js";
import { sum } from "../../../protocol/money.js";
import type { PlatformServices } from "../common/platform.js";
import { accountRates, hasStripeTax } from "./account.js";
import { fromStripe, isChargeable, isOnStep, toStripe } from "./amounts.js";
import { RequestRefused, type StripeApi } from "./api.js";
import { chargedCurrencies } from "./currencies.js";
import { linkOf } from "./paths.js";
import type { StripeSettings } from "./settings.js";
import type { Delivery, Rate, Shipping } from "./shipping.js";

/** Stripe allows 30 minutes to a day. An open Session can hold stock, so ours last an hour at most. */
const LIFETIME_MS = { least: 31 * MINUTE, most: HOUR };
const MAX_LINES = 100;
const MAX_UNITS = 999_999;
/** Stripe's maximum includes the tax, which is unknown until the buyer gives an address. */
const ROOM_FOR_TAX = 1.3;
const TAX_BEHAVIORS = { included: "inclusive", excluded: "exclusive" } as const;

/** Not `client_reference_id`, which a buyer can set on any Payment Link of the account. */
const REFERENCE_KEY = "agent_offers_reference";

export type Session = Stripe.Checkout.Session;

/** `pending` is a delayed payment, such as a bank debit. `void` has expired, or its payment failed. */
export type SessionState = "open" | "pending" | "paid" | "void";

export interface Sessions {
  /** Those that it charges in besides the store's own. */
  readonly otherCurrencies: readonly string[];
  /** Whether Stripe can charge this deal, as far as that is known without asking it. */
  canCharge(deal: Deal): boolean;
  create(intent: Intent): Promise<{ session: Session; readBack: Created["readBack"] }>;
  /** Undefined if the account has no such Session, as after a change from test keys to live ones. */
  read(id: string): Promise<Session | undefined>;
  /** Expires the Session if it is open, and gives it as it then is. */
  close(id: string): Promise<Session | undefined>;
}

export function stripeSessions(
  api: StripeApi,
  settings: StripeSettings,
  shipping: Shipping,
  { config, now }: Pick<PlatformServices, "config" | "now">,
): Sessions {
  const { store } = config;
  const others = new Map(
    chargedCurrencies(settings, store).map((other) => [other.store.currency, other]),
  );

  function canCharge(deal: Deal): boolean {
    const { currency, total } = deal;
    const lines = orderLinesOf(deal);
    const delivery = shipping.deliveryOf(deal);
    const isCharged = currency === store.currency || others.has(currency);
    if (!delivery || !isCharged || lines.length > MAX_LINES) return false;
    const rates = delivery.rates?.map(({ amount }) => amount) ?? [];
    const addsTax = deal.tax === "excluded" && settings.tax !== "none";
    const most = (total + Math.max(0, ...rates)) * (addsTax ? ROOM_FOR_TAX : 1);
    return (
      isChargeable(total, most, currency) &&
      lines.every(({ quantity }) => quantity <= MAX_UNITS) &&
      [...lines.map(({ unitPrice }) => unitPrice), ...rates].every((each) =>
        isOnStep(each, currency),
      )
    );
  }

  async function shippingOptions(
    { currency, tax }: Deal,
    { rates }: Delivery,
  ): Promise<Stripe.Checkout.SessionCreateParams.ShippingOption[]> {
    const own = rates ? [] : await accountRates(api, currency);
    if (own.length > 0) return own.map(({ id }) => ({ shipping_rate: id }));
    return (rates ?? (await convertedRates(currency))).map(({ name, amount }) => ({
      shipping_rate_data: {
        type: "fixed_amount",
        display_name: name,
        fixed_amount: { currency: currency.toLowerCase(), amount: toStripe(amount, currency) },
        tax_behavior: TAX_BEHAVIORS[tax],
      },
    }));
  }

  /** An account that has no shipping rate in another currency does not mean to ship for nothing. */
  async function convertedRates(currency: string): Promise<Rate[]> {
    const other = others.get(currency);
    if (!other) return [];
    return (await accountRates(api, store.currency)).map(({ display_name, fixed_amount }) => ({
      name: display_name ?? "Shipping",
      amount: other.convertDown(fromStripe(fixed_amount?.amount ?? 0, store.currency)),
    }));
  }

  async function paramsOf(intent: Intent): Promise<Stripe.Checkout.SessionCreateParams> {
    const { reference, offerId, buyerReference } = intent;
    const delivery = shipping.deliveryOf(intent);
    if (!delivery) throw new Error("the shop does not ship to the offer's market");
    const { countries } = delivery;
    const [tax, shipping_options] = await Promise.all([
      settings.tax ?? hasStripeTax(api).then((isActive) => (isActive ? "automatic" : "none")),
      shippingOptions(intent, delivery),
    ]);
    const currency = intent.currency.toLowerCase();
    const metadata = {
      [REFERENCE_KEY]: reference,
      offer_id: offerId,
      ...(buyerReference && { buyer_reference: buyerReference }),
    };
    return {
      mode: "payment",
      client_reference_id: reference,
      metadata,
      payment_intent_data: { description: packingList(intent), metadata },
      expires_at: Math.floor(endOf(intent, now()) / SECOND),
      success_url: settings.success_url ?? linkOf(store, intent),
      cancel_url: settings.cancel_url ?? store.url,
      line_items: orderLinesOf(intent).map(({ sku, title, quantity, unitPrice }) => ({
        quantity,
        metadata: { sku },
        price_data: {
          currency,
          unit_amount: toStripe(unitPrice, intent.currency),
          tax_behavior: TAX_BEHAVIORS[intent.tax],
          product_data: { name: shortened(title.trim() || sku, 250), description: `SKU ${sku}` },
        },
        tax_rates: Array.isArray(tax) ? tax : undefined,
      })),
      automatic_tax: { enabled: tax === "automatic" },
      shipping_address_collection:
        countries.length > 0 ? { allowed_countries: [...countries] } : undefined,
      shipping_options,
      allowed_payment_method_types: settings.payment_methods,
      // The Dashboard may switch this on, and the buyer would then pay a fee above the offer.
      adaptive_pricing: { enabled: false },
      expand: ["line_items"],
    };
  }

  async function create(intent: Intent): ReturnType<Sessions["create"]> {
    const params = await paramsOf(intent);
    const session = await api.call((stripe) => stripe.checkout.sessions.create(params));
    const lines =
      session.line_items?.has_more === false
        ? session.line_items
        : await api.call((stripe) =>
            stripe.checkout.sessions.listLineItems(session.id, { limit: MAX_LINES }),
          );
    return { session, readBack: readBack(session, lines.data) };
  }

  async function read(id: string): Promise<Session | undefined> {
    try {
      return await api.call((stripe) =>
        stripe.checkout.sessions.retrieve(id, { expand: ["payment_intent"] }),
      );
    } catch (error) {
      if (error instanceof RequestRefused && error.code === "resource_missing") return undefined;
      throw error;
    }
  }

  async function close(id: string): Promise<Session | undefined> {
    try {
      return await api.call((stripe) => stripe.checkout.sessions.expire(id));
    } catch (error) {
      if (!(error instanceof RequestRefused)) throw error;
      const session = await read(id);
      // Stripe also refuses while the buyer's payment is going through, so this is tried again.
      if (session?.status === "open") throw new Error(error.message);
      return session;
    }
  }

  return { otherCurrencies: [...others.keys()], canCharge, create, read, close };
}

export function stateOf({ status, payment_status, payment_intent }: Session): SessionState {
  if (status === "open") return "open";
  if (status === "expired") return "void";
  if (payment_status === "paid") return "paid";
  const attempt = typeof payment_intent === "object" ? payment_intent?.status : undefined;
  return attempt === "requires_payment_method" || attempt === "canceled" ? "void" : "pending";
}

/** The handoff that a gateway made this Session for, if one did. */
export function referenceIn({ metadata }: Session): string | undefined {
  return metadata?.[REFERENCE_KEY];
}

/** The payment's id, which the merchant can search the Dashboard for, and which refunds name. */
export function orderIdOf({ id, payment_intent }: Session): string {
  return (typeof payment_intent === "object" ? payment_intent?.id : payment_intent) ?? id;
}

/** With the offer, where Stripe allows that. Otherwise the link ends it early, or makes another. */
function endOf({ expiresAt }: Intent, now: Instant): Instant {
  return Math.max(now + LIFETIME_MS.least, Math.min(expiresAt, now + LIFETIME_MS.most));
}

/** What to ship. Stripe shows it in the list of payments, beside the buyer's address. */
function packingList(deal: Deal): string {
  const goods = orderLinesOf(deal).map(
    ({ quantity, sku, title }) => `${quantity} × ${title} (${sku})`,
  );
  const perks = deal.perks.flatMap(({ gift, description }) => (gift ? [] : description));
  const reference = deal.buyerReference
    ? [`buyer's reference ${JSON.stringify(deal.buyerReference)}`]
    : [];
  return shortened([...goods, ...perks, ...reference].join(", "), 1000);
}

function shortened(text: string, length: number): string {
  // Half of a surrogate pair cannot be put in a form.
  return text.length > length ? `${text.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…` : text;
}

function readBack(session: Session, lines: readonly Stripe.LineItem[]): Created["readBack"] {
  const currency = session.currency?.toUpperCase() ?? "";
  const goods = sum(lines, (line) => line.amount_subtotal - line.amount_discount);
  // A tax rate decides for itself whether it is inside the price, whatever the line says.
  const isIncluded = lines.some((line) => line.amount_tax > 0)
    ? sum(lines, (line) => line.amount_total) === goods
    : lines.every(({ price }) => price?.tax_behavior === "inclusive");
  return {
    currency,
    tax: isIncluded ? "included" : "excluded",
    total: fromStripe(goods, currency),
    lines: lines.map(({ metadata, quantity }) => ({
      sku: metadata?.sku ?? "",
      quantity: quantity ?? 0,
    })),
    buyerReference: session.metadata?.buyer_reference,
  };
}
