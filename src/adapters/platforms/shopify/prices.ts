// What a variant costs in the shop now. Each of Shopify's markets can have a price of its own.

import { z } from "zod";
import { countryOf } from "../../../protocol/labels.js";
import { jurisdictionOf } from "../../../protocol/places.js";
import type { Admin } from "./admin-api.js";
import { Shop } from "./shop.js";
import { Money, Node } from "./values.js";

/** Shopify counts these as states of the US. */
const US_STATES = ["AS", "FM", "GU", "MH", "MP", "PR", "PW", "VI"];
const NOT_COUNTRIES = ["AQ", "EU"];

/** Undefined if Shopify has no such country. It would refuse a whole query that named one. */
export function shopifyCountry(market: string | undefined): string | undefined {
  const country = market && jurisdictionOf(market) && countryOf(market);
  if (!country || NOT_COUNTRIES.includes(country)) return undefined;
  return US_STATES.includes(country) ? "US" : country;
}

/** The store's own market, and the buyer's. */
export interface Markets {
  readonly home?: string;
  readonly local?: string;
}

export const MARKET_PARAMETERS =
  "$home: CountryCode, $hasHome: Boolean!, $local: CountryCode, $hasLocal: Boolean!";

export function marketVariables(markets: Markets): object {
  const [home, local] = [markets.home, markets.local].map(shopifyCountry);
  return { home, hasHome: !!home, local, hasLocal: !!local && local !== home };
}

export const PRICES_FRAGMENT = `fragment Prices on ProductVariant {
  id price
  home: contextualPricing(context: { country: $home }) @include(if: $hasHome) {
    price { amount currencyCode }
  }
  local: contextualPricing(context: { country: $local }) @include(if: $hasLocal) {
    price { amount currencyCode }
  }
}`;

const InMarket = z.object({ price: Money }).optional();
export const Prices = Node.extend({ price: z.string(), home: InMarket, local: InMarket });

export interface UnitPrices {
  /** In the shop's currency. The synced catalog has this one. */
  readonly home: Money;
  /** What the buyer would pay without an offer. It may be in another currency. */
  readonly local: Money;
}

export function unitPrices(prices: z.output<typeof Prices>, currencyCode: string): UnitPrices {
  const base = { amount: prices.price, currencyCode };
  const home = prices.home?.price ?? base;
  return {
    home: home.currencyCode === currencyCode ? home : base,
    local: prices.local?.price ?? home,
  };
}

const PRICES = {
  query: `query VariantPrices($ids: [ID!]!, ${MARKET_PARAMETERS}) {
    shop { currencyCode taxesIncluded }
    nodes(ids: $ids) { ...Prices }
  } ${PRICES_FRAGMENT}`,
  data: z.object({ shop: Shop, nodes: z.array(Prices.nullable()) }),
};

export async function withPrices<Line extends { sku: string; variantId: string }>(
  admin: Admin,
  lines: readonly Line[],
  markets: Markets,
  signal: AbortSignal,
): Promise<{ shop: Shop; lines: (Line & UnitPrices)[] }> {
  const ids = lines.map(({ variantId }) => variantId);
  const { shop, nodes } = await admin(PRICES, { ids, ...marketVariables(markets) }, signal);
  return {
    shop,
    lines: lines.map((line, index) => {
      const prices = nodes[index];
      if (!prices) throw new Error(`Shopify no longer has ${JSON.stringify(line.sku)}.`);
      return { ...line, ...unitPrices(prices, shop.currencyCode) };
    }),
  };
}
