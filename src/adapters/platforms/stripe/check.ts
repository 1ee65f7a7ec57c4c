// What `agent-offers check` says about the Stripe account. It changes nothing there.

import { otherCurrencies } from "../../../config/currencies.js";
import { type StoreConfig, taxBasis } from "../../../config/store.js";
import { errorText } from "../../../lib/errors.js";
import { isLoopback } from "../../../lib/fetch-public.js";
import { secret } from "../../../lib/secrets.js";
import { homesOf } from "../../../protocol/places.js";
import type { Finding, PlatformServices } from "../common/platform.js";
import { accountRates, EVENT_TYPES, findWebhook, hasStripeTax, isComplete } from "./account.js";
import type { StripeApi } from "./api.js";
import { whyNotCharged } from "./currencies.js";
import { webhookUrl } from "./paths.js";
import type { StripeSettings } from "./settings.js";
import type { Shipping } from "./shipping.js";

const ok = (message: string): Finding => ({ level: "ok", message });
const warning = (message: string): Finding => ({ level: "warning", message });
const error = (message: string): Finding => ({ level: "error", message });

export async function checkStripe(
  api: StripeApi,
  settings: StripeSettings,
  shipping: Shipping,
  services: Pick<PlatformServices, "config" | "secrets">,
): Promise<Finding[]> {
  await api.call((stripe) => stripe.checkout.sessions.list({ limit: 1 }));
  const unchecked = (what: string, finding: typeof ok) => (cause: unknown) =>
    finding(`${what} could not be checked. ${errorText(cause)}`);
  const findings = await Promise.all([
    checkAccount(api, services.config.store).catch(unchecked("Stripe's account", warning)),
    checkTax(api, settings, services.config.store).catch(unchecked("Stripe's tax", error)),
    checkShipping(api, settings, shipping, services.config.store).catch(
      unchecked("Stripe's shipping rates", error),
    ),
    checkReading(api).catch(unchecked("Payments and refunds", error)),
    checkWebhook(api, services).catch(unchecked("Stripe's webhook", warning)),
  ]);
  return [
    ...findings,
    ...checkReach(shipping, services.config.store),
    ...checkCurrencies(settings, shipping, services.config.store),
  ];
}

function checkCurrencies(
  settings: StripeSettings,
  shipping: Shipping,
  store: StoreConfig,
): Finding[] {
  return otherCurrencies(store).map((other) => {
    const { currency, market } = other.store;
    const fault = whyNotCharged(settings, other);
    if (fault) return warning(`${fault} It is not offered for ${currency}.`);
    const places = market ? [market] : homesOf(currency);
    return places.some((place) => shipping.deliveryOf({ currency, market: place, perks: [] }))
      ? ok(`Stripe charges in ${currency} too. Allow for its conversion fee in the rate.`)
      : warning(
          `Stripe does not ship to ${places[0]}, where ${currency} is used. Add it to \`ship_to\`.`,
        );
  });
}

async function checkAccount(api: StripeApi, { currency }: StoreConfig): Promise<Finding> {
  if (api.isTestMode) {
    return warning(
      "STRIPE_SECRET_KEY is a test key, so a buyer can pay with a test card. Ship nothing.",
    );
  }
  const account = await api.call((stripe) => stripe.accounts.retrieveCurrent());
  if (!account.charges_enabled) {
    return error(
      "Stripe takes no payments for this account yet. Finish activating it in the Dashboard.",
    );
  }
  const paidIn = account.default_currency?.toUpperCase() ?? currency;
  return paidIn === currency
    ? ok(`Stripe takes live payments in ${currency}.`)
    : warning(
        `Stripe converts ${currency} to ${paidIn} for a fee, unless you have a bank account for each. Allow for that in your floors.`,
      );
}

async function checkTax(
  api: StripeApi,
  { tax }: StripeSettings,
  store: StoreConfig,
): Promise<Finding> {
  if (tax === "none") return ok("Stripe works out no tax, as the configuration says.");
  if (Array.isArray(tax)) {
    const isIncluded = taxBasis(store) === "included";
    for (const id of tax) {
      const { active, inclusive } = await api.call((stripe) => stripe.taxRates.retrieve(id));
      if (!active) return error(`Stripe's tax rate ${id} is archived.`);
      if (inclusive !== isIncluded) {
        const wanted = isIncluded ? "inclusive" : "exclusive";
        return error(
          `Stripe's tax rate ${id} must be ${wanted}, to agree with store.prices_include_tax.`,
        );
      }
    }
    return ok(`Stripe applies the tax rates ${tax.join(", ")}.`);
  }
  if (await hasStripeTax(api)) return ok("Stripe Tax works out the tax from the buyer's address.");
  if (tax === "automatic")
    return error("Stripe Tax is not set up. Do that under Tax in the Dashboard.");
  return taxBasis(store) === "included"
    ? ok("Stripe adds no tax, because prices include it.")
    : warning(
        "Prices exclude tax, and Stripe adds none. Set up Stripe Tax, list tax rates under `tax`, or write `tax: none`.",
      );
}

async function checkShipping(
  api: StripeApi,
  { shipping: rates }: StripeSettings,
  { places }: Shipping,
  { currency }: StoreConfig,
): Promise<Finding> {
  if (places.length === 0) return ok("Stripe asks for no shipping address.");
  const where = `Stripe ships to ${places.join(", ")}, and agents elsewhere get list prices.`;
  if (rates) return ok(where);
  const names = (await accountRates(api, currency)).map(
    ({ display_name, id }) => display_name ?? id,
  );
  return names.length > 0
    ? ok(`${where} Buyers choose from your account's shipping rates: ${names.join(", ")}.`)
    : warning(
        `${where} Shipping is free, because your account has no shipping rate in ${currency}. Add one in the Dashboard or under \`shipping\`, or write \`shipping: []\`.`,
      );
}

/** Names the agents that get no offer, or a narrower one, because of where Stripe can ship. */
function checkReach(
  { places, unreached, deliveryOf }: Shipping,
  { currency, market, markets }: StoreConfig,
): Finding[] {
  const countriesFor = (named?: string): readonly string[] | undefined =>
    deliveryOf({ currency, market: named, perks: [] })?.countries;
  const advice = "Each country needs a place in `ship_to`, and a rate under `shipping`.";
  if (!(markets ?? [undefined]).some(countriesFor)) {
    return [error(`Stripe can ship to none of your markets, so no agent gets an offer. ${advice}`)];
  }
  const findings: Finding[] = [];
  const closed = [...unreached, ...(markets ?? []).filter((each) => !countriesFor(each))];
  if (closed.length > 0) {
    const names = [...new Set(closed)].join(", ");
    findings.push(
      warning(`Stripe cannot ship to ${names}, so agents there get no offer. ${advice}`),
    );
  }
  const byDefault = countriesFor(market);
  if (!byDefault) {
    findings.push(
      error(
        `Stripe cannot ship to ${market}, which is store.market, so an agent that names no market gets no offer. ${advice}`,
      ),
    );
  } else if (!market && !markets && places.length > 1) {
    findings.push(
      ok(`An offer to an agent that names no market can be shipped to ${byDefault.join(", ")}.`),
    );
  }
  return findings;
}

/** A restricted key that lacks one of these would take payments, and never record them. */
async function checkReading(api: StripeApi): Promise<Finding> {
  await api.call((stripe) => stripe.paymentIntents.list({ limit: 1 }));
  await api.call((stripe) => stripe.refunds.list({ limit: 1 }));
  await api.call((stripe) => stripe.events.list({ limit: 1 }));
  return ok("STRIPE_SECRET_KEY may read payments, refunds and events.");
}

async function checkWebhook(
  api: StripeApi,
  { config: { store }, secrets }: Pick<PlatformServices, "config" | "secrets">,
): Promise<Finding> {
  const url = webhookUrl(store);
  const late = (fault: string): Finding =>
    warning(`${fault} Until then, payments and refunds take up to 15 minutes to show.`);
  if (isLoopback(url)) {
    return late(
      `Stripe cannot reach this machine. For a trial, run \`stripe listen --forward-to ${url}\`, and put the secret that it prints in STRIPE_WEBHOOK_SECRET.`,
    );
  }
  const endpoint = await findWebhook(api, store);
  const wanted = `webhook for ${url}, with the events ${EVENT_TYPES.join(", ")}`;
  if (!endpoint) {
    // A secret that is set belongs to another webhook, such as that of test mode.
    return late(
      `In Stripe's Dashboard, add a ${wanted}. Put its signing secret in STRIPE_WEBHOOK_SECRET.`,
    );
  }
  if (!isComplete(endpoint)) return late(`In Stripe's Dashboard, switch on the ${wanted}.`);
  return secret(secrets, "STRIPE_WEBHOOK_SECRET")
    ? ok(`Stripe sends payments and refunds to ${url}.`)
    : late("Copy the webhook's signing secret from Stripe's Dashboard into STRIPE_WEBHOOK_SECRET.");
}
