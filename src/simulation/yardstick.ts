import { sha256 } from "@noble/hashes/sha2.js";
import { checkConfig } from "../config/parse.js";
import type { ConfigInput } from "../config/schema.js";
import { createPricing } from "../pricing/create.js";
import { sum } from "../protocol/money.js";
import type { Buyer } from "./buyers.js";
import { gatewaySeller } from "./gateway-seller.js";
import { idealProfit, MARKETS, type Market, valuesIn } from "./markets.js";
import { play, profitOf, type Seller } from "./play.js";

/** The yardstick's product lists at 1,000.00. */
const LIST = 100_000;

/** The same secrets on every run, so that a figure can be reproduced. */
export function sampleSecret(index: number): Uint8Array {
  return sha256(new TextEncoder().encode(`sample ${index}`));
}

export type SellerIn = (market: Market, values: readonly number[]) => Seller;

/** Expected profit as a share of the ideal seller's, averaged over the three markets. */
export function score(sellerIn: SellerIn, buyers: readonly Buyer[], valueCount: number): number {
  const scoreIn = (market: Market): number => {
    const values = valuesIn(market.values, valueCount);
    const profit = profitOf(play(sellerIn(market, values), buyers, values), market.cost);
    return profit / idealProfit(market.cost, market.floor, values);
  };
  return sum(MARKETS, scoreIn) / MARKETS.length;
}

/** The real pricing under this policy, once for each of `count` store secrets. */
export function gatewaySellers(
  policy: ConfigInput["policy"],
  count: number,
  belief = 1,
): SellerIn[] {
  const store = { name: "Yardstick", url: "https://shop.example", currency: "USD" };
  const config = checkConfig({ store, policy });
  return Array.from({ length: count }, (_, index) => {
    const pricing = createPricing(config, sampleSecret(index));
    const counter = { pricing, policy: config.policy, now: 0, deliverable: (): boolean => true };
    return ({ cost, floor }) => {
      const amounts = {
        price: LIST,
        cost: Math.round(cost * LIST),
        floor: Math.round(floor * LIST),
      };
      return gatewaySeller(counter, { sku: `item-${floor}`, title: "Item", ...amounts }, belief);
    };
  });
}
