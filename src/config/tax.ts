// When a store must say whether its prices include tax. A cost is net of tax, so it cannot be
// compared with a price until that is known.

import { countryOf } from "../protocol/labels.js";
import { homesOf } from "../protocol/places.js";
import { type StoreConfig, sectionOf } from "./store.js";

/** Hungary's 27%, the highest standard rate of VAT, in the unit of `store.tax_rate`. */
export const HIGHEST_TAX_RATE = 27_000;

/**
 * Where tax is added at the till, or goods carry none. Everywhere else a shop's prices usually
 * include VAT or GST, so a place that is missing here only costs its merchants one line.
 */
export const NET_PRICE_COUNTRIES = new Set("US PR GU VI CA PA BM KY HK MO BN KW QA".split(" "));

type Seat = Pick<StoreConfig, "currency" | "market" | "markets">;

/** The store's currency or market, if prices in it usually include tax. */
export function grossPriceSign({ currency, market, markets = [] }: Seat): string | undefined {
  const isGross = (place: string): boolean => !NET_PRICE_COUNTRIES.has(countryOf(place));
  if (homesOf(currency).some(isGross)) return currency;
  // A store that names its own market writes its prices for that one, wherever else it sells.
  return (market ? [market] : markets).find(isGross);
}

/** What the merchant has yet to write before a cost can set a limit. It follows the word "needs". */
export function missingTaxSetting(store: StoreConfig): string | undefined {
  const section = sectionOf(store);
  if (store.prices_include_tax === undefined) {
    const sign = grossPriceSign(store);
    return (
      sign &&
      `${section}.prices_include_tax, because prices in ${sign} usually include tax and a cost does not. ` +
        `Under ${section}, write \`prices_include_tax: true\` and your rate, such as \`tax_rate: 19%\`, ` +
        "or else `prices_include_tax: false`"
    );
  }
  if (!store.prices_include_tax || store.tax_rate !== undefined) return undefined;
  return (
    `${section}.tax_rate, because prices include tax and a cost does not. ` +
    `Under ${section}, write your rate, such as \`tax_rate: 19%\``
  );
}

export function isTaxKnown(store: StoreConfig): boolean {
  return missingTaxSetting(store) === undefined;
}
