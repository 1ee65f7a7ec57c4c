import { sha256 } from "@noble/hashes/sha2.js";
import type { Config } from "../../config/schema.js";
import { TAX_RATE_SCALE } from "../../config/store.js";
import { canSupply, listPrice, type Product } from "../../core/catalog/catalog.js";
import { includedTax } from "../../core/pricing/limits.js";
import { createPricing } from "../../core/pricing/pricing.js";
import type { Basket } from "../../core/pricing/quote.js";
import type { Instant } from "../../lib/time.js";
import { type Minor, sum } from "../../protocol/money.js";
import { BUYERS, MARKETS, type Outcome, play, profitOf, valuesIn } from "./buyers.js";
import { BASELINES, gatewaySeller, oneUnit } from "./sellers.js";

const MAX_PRODUCTS = 100;
const VALUES = MARKETS.flatMap(({ values }) => valuesIn(values, 100));

/** Of the list price, for a product whose cost is unknown. */
export const ASSUMED_COST = 0.6;

export interface SellerResult {
  readonly seller: string;
  /** The share of visits that end in a sale. */
  readonly dealRate: number;
  /** The share of the sold goods' list price that was given away. */
  readonly meanDiscount: number;
  /** Net of tax, cost and perks. */
  readonly profitPer100Visits: Minor;
}

export interface Simulation {
  readonly products: number;
  readonly withoutCost: number;
  readonly results: readonly SellerResult[];
}

export interface Setting {
  readonly config: Config;
  /** Without the store's own, each product gets a sample secret. */
  readonly secret?: Uint8Array;
  readonly deliverable: Basket["deliverable"];
  readonly now: Instant;
}

interface Visit {
  readonly seller: string;
  readonly list: Minor;
  readonly outcome: Outcome;
  /** As a fraction of list, tax included where the price includes it. */
  readonly cost: number;
}

/** The same secrets on every run, so that a figure can be reproduced. */
export function sampleSecret(index: number): Uint8Array {
  return sha256(new TextEncoder().encode(`sample ${index}`));
}

function evenSample<T>(items: readonly T[], size: number): T[] {
  const stride = Math.max(1, items.length / size);
  return items.filter(
    (_, index) => Math.floor(index / stride) !== Math.floor((index - 1) / stride),
  );
}

/** Plays the yardstick's buyers, each wanting one unit, against a store's own catalog and policy. */
export function simulate(setting: Setting, catalog: readonly Product[]): Simulation {
  const { config, now, deliverable } = setting;
  const onOffer = catalog.filter((product) => canSupply(product, 1) && listPrice(product, now) > 0);
  const products = evenSample(onOffer, MAX_PRODUCTS);
  const gross = 1 + includedTax(config.store) / TAX_RATE_SCALE;
  const buyers = Object.values(BUYERS);

  const visits = products.flatMap((product, index): Visit[] => {
    const pricing = createPricing(config, setting.secret ?? sampleSecret(index));
    const list = listPrice(product, now);
    const floor =
      sum(pricing.open(oneUnit(product, deliverable), now).notes, (note) => note.limit) / list;
    const cost = product.cost ? (product.cost * gross) / list : Math.min(ASSUMED_COST, floor);
    const ours = gatewaySeller({ pricing, policy: config.policy, now, deliverable }, product);
    const outcomes = [
      ["your policy", play(ours, buyers, VALUES)] as const,
      ["your policy, if every buyer probes", play(ours, ["prober"], VALUES)] as const,
      ...Object.entries(BASELINES).map(
        ([name, seller]) => [name, play(seller(cost, floor, VALUES), buyers, VALUES)] as const,
      ),
    ];
    return outcomes.map(([seller, outcome]) => ({ seller, list, outcome, cost }));
  });

  const results = [...new Set(visits.map(({ seller }) => seller))].map((seller) => {
    const own = visits.filter((visit) => visit.seller === seller);
    const atList = sum(own, ({ list, outcome }) => list * outcome.deals);
    const revenue = sum(own, ({ list, outcome }) => list * outcome.revenue);
    const profit = sum(own, ({ list, outcome, cost }) => {
      return (list * profitOf({ ...outcome, perkCost: outcome.perkCost * gross }, cost)) / gross;
    });
    return {
      seller,
      dealRate: sum(own, ({ outcome }) => outcome.deals) / own.length,
      meanDiscount: atList > 0 ? Math.max(0, 1 - revenue / atList) : 0,
      profitPer100Visits: Math.round((100 * profit) / own.length),
    };
  });
  const withoutCost = products.filter(({ cost }) => !cost).length;
  return { products: products.length, withoutCost, results };
}
