// Picks the view of the store that a message or a negotiation is priced in.

import { configIn, currenciesOfStore, otherCurrencies } from "../../config/currencies.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { catalogIn } from "../catalog/in-currency.js";
import { createPricing } from "../pricing/pricing.js";
import type { Checkout } from "./checkout.js";
import type { CurrencyView, Services } from "./services.js";

/** By currency, with the store's own among them. Empty if it has no other. */
export function currencyViews(
  home: CurrencyView,
  secret: Uint8Array,
): ReadonlyMap<string, CurrencyView> {
  const views = new Map<string, CurrencyView>();
  for (const other of otherCurrencies(home.config.store)) {
    const { currency } = other.store;
    const config = configIn(home.config, other);
    views.set(home.config.store.currency, home).set(currency, {
      config,
      catalog: catalogIn(home.catalog, other),
      pricing: createPricing(config, secret),
      checkouts: home.checkouts.filter((checkout) => chargesIn(checkout, currency)),
    });
  }
  return views;
}

/** For a currency other than the store's own. */
export function chargesIn({ currencies }: Checkout, currency: string): boolean {
  return currencies === "all" || (currencies?.includes(currency) ?? false);
}

/**
 * The services for pricing in a currency. A change is committed with the original ones, since
 * currencies share one stock and one budget. If the store no longer has the currency, the result's
 * `store.currency` is another.
 */
export function inCurrency<S extends Services>(services: S, currency: string): S {
  if (currency === services.config.store.currency) return services;
  return { ...services, ...services.currencies.get(currency) };
}

/** The same for a currency that someone has asked for. Without one, it is the store's own. */
export function requireCurrency<S extends Services>(services: S, currency?: string): Result<S> {
  const view = currency === undefined ? services : inCurrency(services, currency);
  if (currency === undefined || currency === view.config.store.currency) return ok(view);
  const all = currenciesOfStore(services.config.store);
  return refuse(
    "unsupported_currency",
    `currency: this store sells in ${all.join(", ")}. Ask in ${all.length > 1 ? "one of those" : "that"}.`,
  );
}
