// The merchant's own catalog and policy in several kinds of shop. Discounts win in some and lose in
// others, and only real orders can tell which kind the merchant has.

import { controlShare } from "../../config/policy.js";
import type { Product } from "../../core/catalog/catalog.js";
import type { LearningStatus } from "../../core/learning/learning.js";
import { CONTROL } from "../../core/learning/trial.js";
import { createPricing } from "../../core/pricing/pricing.js";
import type { Draw } from "../../core/pricing/tactics.js";
import { type Minor, sum, WHOLE } from "../../protocol/money.js";
import {
  BUYERS,
  type Buyer,
  EVERY_BUYER,
  meanOf,
  possibleSales,
  type Sale,
  valuesIn,
} from "./buyers.js";
import { meanProfit, playSeason, type Shelf } from "./season.js";
import { gatewaySeller, LIST_ONLY, type Seller } from "./sellers.js";
import { assumedCost, type SimulatedStore, sampleOf, sampleSecret } from "./simulate.js";

const PRODUCTS = 20;
const VALUES = 40;
export const VISITS_A_DAY = 100;
/** The year is reported in these parts. Each number is the day on which one ends. */
export const PERIODS = { "Month 1": 30, "Months 2-3": 91, "Months 4-12": 365 } as const;
/** With fewer order lines, what has been learnt is still mostly the first guess. */
export const LINES_TO_TELL_KIND = 200;

const SELDOM_BIDS = [BUYERS.taker, BUYERS.taker, BUYERS.taker, BUYERS.truthful] as Buyer[];

/** `values` is what buyers would pay, as shares of the list price. */
const KINDS: readonly { name: string; values: [number, number]; buyers: readonly Buyer[] }[] = [
  { name: "loyal", values: [0.95, 1.4], buyers: EVERY_BUYER },
  { name: "mostly loyal", values: [0.8, 1.5], buyers: EVERY_BUYER },
  { name: "thrifty", values: [0.7, 1.1], buyers: EVERY_BUYER },
  { name: "thrifty, seldom bidding", values: [0.7, 1.1], buyers: SELDOM_BIDS },
  { name: "bargain hunters", values: [0.5, 1.02], buyers: EVERY_BUYER },
];

/** Profits are for 100 visits. */
export interface Outlook {
  readonly kind: string;
  /** Of the buyers who would buy from `balanced`, the share who would pay list anyway. */
  readonly wouldPayList: number;
  readonly atList: Minor;
  /** For an adaptive store, the mean of its first year. */
  readonly withPolicy: Minor;
  /** With the adaptive stance, in each of `PERIODS`. */
  readonly learning: readonly Minor[];
}

const BALANCED: Draw = { tactic: "balanced", why: "trial" };

export async function outlooks(
  store: SimulatedStore,
  catalog: readonly Product[],
): Promise<Outlook[]> {
  const { config, now } = store;
  const adaptive = { ...config, policy: { ...config.policy, stance: "adaptive" as const } };
  const goods = sampleOf(catalog, PRODUCTS, now).map((product, index) => ({
    product: { ...product, cost: product.cost || assumedCost(store, product) },
    own: sellersOf(store, product, index),
    learner: sellersOf({ ...store, config: adaptive }, product, index),
  }));
  const control = controlShare(config.policy) / WHOLE;

  const results: Outlook[] = [];
  for (const { name, values, buyers } of KINDS) {
    const salesBy = (seller: Seller): Sale[] =>
      possibleSales(seller, buyers, valuesIn(values, VALUES));
    const per100Visits = (draw?: Draw): number =>
      (100 / goods.length) *
      sum(goods, ({ product, own }) => meanProfit(config, product, salesBy(own(draw)), now));
    const dealsUnder = (draw: Draw): number =>
      sum(goods, ({ learner }) => meanOf(salesBy(learner(draw))).deals);

    const shelves = goods.map(({ product, learner }) => ({
      product,
      visits: () => VISITS_A_DAY / goods.length,
      salesUnder: byTactic((draw) => salesBy(learner(draw))),
    }));
    const days = await playYear({ ...store, config: adaptive }, shelves);
    const meanOver = (from: number, to: number): number =>
      (100 * sum(days.slice(from, to), (profit) => profit)) / (VISITS_A_DAY * (to - from));
    const ends = Object.values(PERIODS);
    const fixed = (1 - control) * per100Visits() + (control && control * per100Visits(CONTROL));
    const atList = sum(shelves, ({ product }) =>
      meanProfit(config, product, salesBy(LIST_ONLY), now),
    );
    results.push({
      kind: name,
      wouldPayList: Math.min(
        1,
        (goods.length * meanOf(salesBy(LIST_ONLY)).deals) / dealsUnder(BALANCED),
      ),
      atList: Math.round((100 * atList) / goods.length),
      withPolicy: Math.round(
        config.policy.stance === "adaptive" ? meanOver(0, days.length) : fixed,
      ),
      learning: ends.map((end, index) => Math.round(meanOver(ends[index - 1] ?? 0, end))),
    });
  }
  return results;
}

/** The kind whose buyers are nearest to those that the store's real trials have shown. */
export function likeliestKind(
  { groups, lines }: LearningStatus,
  kinds: readonly Outlook[],
): { kind: string; wouldPayList: number } | undefined {
  const beliefs = groups.flatMap(({ belief }) => belief ?? []);
  if (beliefs.length === 0 || lines < LINES_TO_TELL_KIND) return undefined;
  const wouldPayList = sum(beliefs, (belief) => belief.wouldPayList) / (WHOLE * beliefs.length);
  const distance = (kind: Outlook): number => Math.abs(kind.wouldPayList - wouldPayList);
  const [nearest] = kinds.toSorted((a, b) => distance(a) - distance(b));
  return nearest && { kind: nearest.kind, wouldPayList };
}

function sellersOf(
  store: SimulatedStore,
  product: Product,
  index: number,
): (draw?: Draw) => Seller {
  const { config, now, deliverable } = store;
  const pricing = createPricing(config, store.secret ?? sampleSecret(index));
  return byTactic((draw) =>
    gatewaySeller({ pricing, policy: config.policy, now, deliverable, draw }, product),
  );
}

function byTactic<T>(make: (draw?: Draw) => T): (draw?: Draw) => T {
  const made = new Map<Draw["tactic"] | undefined, T>();
  return (draw) => {
    const value = made.get(draw?.tactic) ?? make(draw);
    made.set(draw?.tactic, value);
    return value;
  };
}

/** Each day's expected profit. The secret is a sample, so that no real day's draws are shown. */
async function playYear(
  { config, now }: SimulatedStore,
  shelves: readonly Shelf[],
): Promise<Minor[]> {
  const season = {
    config,
    shelves,
    secret: sampleSecret(0),
    seed: 0.5,
    days: PERIODS["Months 4-12"],
  };
  const profits: Minor[] = [];
  for await (const { expected } of playSeason({ ...season, start: now })) profits.push(expected);
  return profits;
}
