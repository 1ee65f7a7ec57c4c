import { SetupError } from "../../../lib/errors.js";
import type { Platform, PlatformDescriptor } from "../common/platform.js";
import { webhookUpkeep } from "../common/webhook-upkeep.js";
import { describeShop, keepWebhook, registerWebhook } from "./account.js";
import { currencyFault } from "./amounts.js";
import { stripeApi } from "./api.js";
import { checkStripe } from "./check.js";
import { stripeCheckout } from "./checkout.js";
import { EVENTS_JOB, SETTLE_JOB, stripeEvents } from "./events.js";
import { stripeSessions } from "./sessions.js";
import { StripeSettings } from "./settings.js";
import { stripeSettlement } from "./settlement.js";
import { readShipping } from "./shipping.js";

const WEBHOOK_JOB = "stripe-webhook";

/** Stripe Checkout, for a shop that has no platform. */
export const stripe = {
  name: "stripe",
  settings: StripeSettings,
  /**
   * @variable STRIPE_SECRET_KEY The key from Stripe's Dashboard that begins with `sk_` or `rk_`.
   * @variable STRIPE_WEBHOOK_SECRET The signing secret of Stripe's webhook. Without it, payments
   * are noticed later.
   */
  secrets: ["STRIPE_SECRET_KEY", "STRIPE_WEBHOOK_SECRET"],
  jobLabels: {
    [EVENTS_JOB]: "Read payments and refunds from Stripe",
    [SETTLE_JOB]: "Record a payment or refund from Stripe",
    [WEBHOOK_JOB]: "Keep Stripe's webhook switched on",
  },
  init: {
    flagHelp: "take payment through Stripe Checkout, for a shop with no platform",
    secrets: ["STRIPE_SECRET_KEY"],
    // The shop reports the orders that no offer made.
    needsCheckoutToken: true,
    checkoutComment: [
      "An accepted offer becomes a link to Stripe Checkout. Needs STRIPE_SECRET_KEY.",
      "It charges the shipping rates and the Stripe Tax of your account, and ships within your own market.",
      "To change that, add lines like these to the entry:",
      "  ship_to: [US, CA] # or none, for goods that need no address",
      "  shipping: [{ name: Standard, amount: 8 }]",
      "  tax: [txr_1AbC] # tax rates from the Dashboard, or none",
    ],
    describeShop,
    registerWebhooks: registerWebhook,
  },
  open(settings, services): Platform {
    const { store } = services.config;
    const fault = currencyFault(store);
    if (fault) throw new SetupError(fault);
    const api = stripeApi(settings, services);
    const shipping = readShipping(settings, store);
    const sessions = stripeSessions(api, settings, shipping, services);
    const settlement = stripeSettlement(api, services);
    const events = stripeEvents({ api, sessions, settlement }, services);
    const upkeep = webhookUpkeep(WEBHOOK_JOB, services.now, () => keepWebhook(api, services));
    return {
      checkout: stripeCheckout({ sessions, settlement, events, shipping }, services),
      handlers: upkeep.handlers,
      paymentHandlers: events.paymentHandlers,
      recurring: [...upkeep.recurring, ...events.recurring],
      check: () => checkStripe(api, settings, shipping, services),
    };
  },
} as const satisfies PlatformDescriptor<StripeSettings>;
