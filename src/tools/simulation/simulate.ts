import { sha256 } from "@noble/hashes/sha2.js";
import type { Config } from "../../config/schema.js";
import { type StoreConfig, TAX_RATE_SCALE } from "../../config/store.js";
import { canSupply, listPrice, type Product } from "../../core/catalog/catalog.js";
import { includedTax } from "../../core/pricing/limits.js";
import { createPricing } from "../../core/pricing/pricing.js";
import type { Basket } from "../../core/pricing/types.js";
import type { Instant } from "../../lib/time.js";
import { type Minor, sum } from "../../protocol/money.js";
import { type Buyer, EVERY_BUYER, expectedSales, MARKETS, profitOf, valuesIn } from "./buyers.js";
import { BASELINES, gatewaySeller, oneUnit, type Seller } from "./sellers.js";

const MAX_PRODUCTS = 100;
const VALUES = MARKETS.flatMap(({ values }) => valuesIn(values, 100));

/** The cost of a product that has none, as a fraction of its list price. */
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

interface Simulation {
  readonly products: number;
  readonly withoutCost: number;
  readonly results: readonly SellerResult[];
}

export interface SimulatedStore {
  readonly config: Config;
  /** If the store has no secret yet, each product gets a sample secret. */
  readonly secret?: Uint8Array;
  readonly deliverable: Basket["deliverable"];
  readonly now: Instant;
}

/** Compares a store's policy with the baselines, on its own products. Each buyer wants one unit. */
export function simulate(store: SimulatedStore, catalog: readonly Product[]): Simulation {
  const { config, now, deliverable } = store;
  const products = sampleOf(catalog, MAX_PRODUCTS, now);
  const gross = grossFactor(config.store);

  const rows = products.flatMap((product, index) => {
    const pricing = createPricing(config, store.secret ?? sampleSecret(index));
    const list = listPrice(product, now);
    // The floor and cost are fractions of list, and include tax where the list price does.
    const floor = limitOf(store, product) / list;
    const cost = ((product.cost || assumedCost(store, product)) * gross) / list;
    const row = (name: string, seller: Seller, buyers: readonly Buyer[] = EVERY_BUYER) => {
      const sales = expectedSales(seller, buyers, VALUES);
      const profit =
        (list * profitOf({ ...sales, perkCost: sales.perkCost * gross }, cost)) / gross;
      return { name, list, profit, ...sales };
    };
    const gateway = gatewaySeller({ pricing, policy: config.policy, now, deliverable }, product);
    return [
      row("your policy", gateway),
      row("your policy, if every buyer probes", gateway, ["prober"]),
      ...Object.entries(BASELINES).map(([name, seller]) => row(name, seller(cost, floor, VALUES))),
    ];
  });

  const results = [...new Set(rows.map(({ name }) => name))].map((seller) => {
    const own = rows.filter(({ name }) => name === seller);
    const atList = sum(own, ({ list, deals }) => list * deals);
    const paid = sum(own, ({ list, revenue }) => list * revenue);
    return {
      seller,
      dealRate: sum(own, ({ deals }) => deals) / own.length,
      meanDiscount: atList > 0 ? Math.max(0, 1 - paid / atList) : 0,
      profitPer100Visits: Math.round((100 * sum(own, ({ profit }) => profit)) / own.length),
    };
  });
  const withoutCost = products.filter(({ cost }) => !cost).length;
  return { products: products.length, withoutCost, results };
}

/** The same secrets on every run, so that a figure can be reproduced. */
export function sampleSecret(index: number): Uint8Array {
  return sha256(new TextEncoder().encode(`sample ${index}`));
}

/** The cost of a product that has none. It is net of tax, as a real one is. */
export function assumedCost(store: SimulatedStore, product: Product): Minor {
  const gross = grossFactor(store.config.store);
  const share = ASSUMED_COST * listPrice(product, store.now);
  return Math.round(Math.min(share, limitOf(store, product)) / gross);
}

/** A list price over its part that is net of tax. */
export function grossFactor(store: StoreConfig): number {
  return 1 + includedTax(store) / TAX_RATE_SCALE;
}

function limitOf({ config, deliverable, now }: SimulatedStore, product: Product): Minor {
  const { notes } = createPricing(config, sampleSecret(0)).open(oneUnit(product, deliverable), now);
  return sum(notes, ({ limit }) => limit);
}

/** Up to `size` of the products that can be bought, from all over the catalog. */
export function sampleOf(catalog: readonly Product[], size: number, now: Instant): Product[] {
  const items = catalog.filter((product) => canSupply(product, 1) && listPrice(product, now) > 0);
  const stride = Math.max(1, items.length / size);
  return items.filter(
    (_, index) => Math.floor(index / stride) !== Math.floor((index - 1) / stride),
  );
}
