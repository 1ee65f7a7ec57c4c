// The store's other currencies. Shopify sets prices by market, and is asked for them by country.

import { otherCurrencies } from "../../../config/currencies.js";
import type { StoreConfig } from "../../../config/store.js";
import { isWithin } from "../../../protocol/labels.js";
import { homesOf } from "../../../protocol/places.js";
import { shopifyCountry } from "./prices.js";

export interface OtherMarket {
  /** The store in that currency. */
  readonly store: StoreConfig;
  readonly country: string;
}

/** A currency's `market` says where its prices are read. Without one, it is where the currency is at home. */
export function otherMarkets(home: StoreConfig): OtherMarket[] {
  return otherCurrencies(home).flatMap(({ store }) => {
    const { currency, market } = store;
    const homes = currency === "EUR" ? ["DE", "EU"] : homesOf(currency);
    const isAtHome = market && homes.some((area) => isWithin(market, area));
    const places = [home.currencies?.[currency]?.market, isAtHome ? market : undefined, ...homes];
    const country = places.map(shopifyCountry).find(Boolean);
    return country ? [{ store, country }] : [];
  });
}
