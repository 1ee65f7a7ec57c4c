// Which of the store's other currencies Stripe charges in.

import { type OtherCurrency, otherCurrencies } from "../../../config/currencies.js";
import { type StoreConfig, taxBasis } from "../../../config/store.js";
import { currencyFault } from "./amounts.js";
import type { StripeSettings } from "./settings.js";

export function chargedCurrencies(settings: StripeSettings, store: StoreConfig): OtherCurrency[] {
  return otherCurrencies(store).filter((other) => !whyNotCharged(settings, other));
}

export function whyNotCharged(
  { tax }: StripeSettings,
  { store, home }: OtherCurrency,
): string | undefined {
  const hasOwnTax = taxBasis(store) !== taxBasis(home) || store.tax_rate !== home.tax_rate;
  return Array.isArray(tax) && hasOwnTax
    ? `Stripe's tax rates under \`tax\` are for ${home.currency}, and ${store.currency} has another tax. Use Stripe Tax to charge in both.`
    : currencyFault(store);
}
