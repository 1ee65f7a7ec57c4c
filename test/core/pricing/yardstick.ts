import { createPricing } from "../../../src/core/pricing/pricing.js";
import { sum } from "../../../src/protocol/money.js";
import { type ConfigInput, checkConfig } from "../../../src/runtime/config.js";
import {
  type Buyer,
  expectedSales,
  MARKETS,
  type Market,
  profitOf,
  valuesIn,
} from "../../../src/tools/simulation/buyers.js";
import {
  gatewaySeller,
  type PerkTaste,
  type Seller,
} from "../../../src/tools/simulation/sellers.js";
import { sampleSecret } from "../../../src/tools/simulation/simulate.js";

/** The yardstick's product lists at 1,000.00. */
const LIST = 100_000;

/** The profit of a seller who knows each buyer's value and sells at it, between floor and list. */
function idealProfit(cost: number, floor: number, values: readonly number[]): number {
  const profit = (value: number): number =>
    value < floor ? 0 : Math.max(0, Math.min(value, 1) - cost);
  return sum(values, profit) / values.length;
}

export type SellerIn = (market: Market, values: readonly number[]) => Seller;

/** Expected profit as a share of the ideal seller's, averaged over the three markets. */
export function score(sellerIn: SellerIn, buyers: readonly Buyer[], valueCount: number): number {
  const scoreIn = (market: Market): number => {
    const values = valuesIn(market.values, valueCount);
    const profit = profitOf(expectedSales(sellerIn(market, values), buyers, values), market.cost);
    return profit / idealProfit(market.cost, market.floor, values);
  };
  return sum(MARKETS, scoreIn) / MARKETS.length;
}

/** The real pricing under this policy, once for each of `count` store secrets. */
export function gatewaySellers(
  policy: ConfigInput["policy"],
  count: number,
  taste?: PerkTaste,
): SellerIn[] {
  const store = { name: "Yardstick", url: "https://shop.example", currency: "USD" };
  const config = checkConfig({ store, policy });
  return Array.from({ length: count }, (_, index) => {
    const pricing = createPricing(config, sampleSecret(index));
    const storePricing = {
      pricing,
      policy: config.policy,
      now: 0,
      deliverable: (): boolean => true,
    };
    return ({ cost, floor }) => {
      const amounts = {
        price: LIST,
        cost: Math.round(cost * LIST),
        floor: Math.round(floor * LIST),
      };
      return gatewaySeller(
        storePricing,
        { sku: `item-${floor}`, title: "Item", ...amounts },
        taste,
      );
    };
  });
}
