// What keeps a store from making offers in one of its other currencies.

import { configIn, type OtherCurrency, otherCurrencies } from "../../config/currencies.js";
import type { Config } from "../../config/schema.js";
import { sectionOf } from "../../config/store.js";
import { missingTaxSetting } from "../../config/tax.js";
import type { Instant } from "../../lib/time.js";
import type { Product } from "../catalog/catalog.js";
import {
  isAboveRate,
  isFarFromRate,
  MAX_MARKUP,
  MAX_PRICE_RATIO,
  productIn,
} from "../catalog/in-currency.js";
import { type PolicyRow, policyTable } from "./policy-table.js";
import { examples } from "./warnings.js";

export interface CurrencyFacts {
  readonly products: readonly Product[];
  /** False if those are only the catalog's first. */
  readonly isWholeCatalog: boolean;
  readonly secret: Uint8Array | undefined;
  readonly now: Instant;
  isCharged(currency: string): boolean;
}

export function currencyWarnings(config: Config, facts: CurrencyFacts): string[] {
  return otherCurrencies(config.store).flatMap((other) => [...warningsIn(other, config, facts)]);
}

function* warningsIn(
  other: OtherCurrency,
  config: Config,
  { products, isWholeCatalog, secret, now, isCharged }: CurrencyFacts,
): Generator<string> {
  const { currency } = other.store;
  if (!isCharged(currency))
    yield `No checkout can charge in ${currency}, so agents get only list prices in it.`;
  const missing = missingTaxSetting(other.store);
  if (missing) {
    yield `In ${currency}, products with a cost get no discount, and floors allow for the highest tax. The configuration needs ${missing}.`;
  }

  const priced = products.filter(({ prices }) => prices?.[currency]);
  if (isWholeCatalog && products.length > 0 && priced.length === 0)
    yield `No product has a price in ${currency}, so none is offered in it.`;
  const named = (some: readonly Product[]): string =>
    `${some.length} of ${isWholeCatalog ? "" : "the first "}${products.length} products (${examples(some.map(({ sku }) => sku))})`;

  const rate = `${sectionOf(other.store)}.rate, which is how many ${currency} one ${config.store.currency} buys`;
  const doubted = priced.filter((product) => isFarFromRate(product, other));
  if (doubted.length > 0) {
    yield `${named(doubted)} get no offer in ${currency}: the price there is over ${MAX_PRICE_RATIO} times the converted one, or under 1/${MAX_PRICE_RATIO} of it. Correct those prices, or ${rate}.`;
  }
  const dearer = priced.filter((product) => isAboveRate(product, other));
  if (2 * dearer.length > priced.length) {
    yield `${named(dearer)} cost over ${MAX_MARKUP}% more in ${currency} than the converted price, so their floors and costs are raised in step. Check ${rate}.`;
  }

  const atHome = policyTable(config, secret, now);
  const abroad = policyTable(configIn(config, other), secret, now);
  const undiscounted = priced.filter((product) => {
    const seen = productIn(product, other);
    return seen && !seen.isPriceHeld && !hasDiscount(abroad(seen)) && hasDiscount(atHome(product));
  });
  if (!missing && undiscounted.length > 0) {
    yield `${named(undiscounted)} get no discount in ${currency}: the price there is already at or under the lowest offer in ${config.store.currency}, converted.`;
  }
}

function hasDiscount({ deepest, listPrice }: PolicyRow): boolean {
  return deepest.lowest.min < listPrice;
}
