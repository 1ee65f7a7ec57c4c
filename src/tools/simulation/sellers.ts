// The sellers that a simulation compares: the gateway, and four simpler ways to set a price.
import type { Policy } from "../../config/policy.js";
import { listPrice, type Product } from "../../core/catalog/catalog.js";
import { arePerks } from "../../core/pricing/extras.js";
import type { Pricing } from "../../core/pricing/pricing.js";
import type { Draw } from "../../core/pricing/tactics.js";
import type { Ask, Basket } from "../../core/pricing/types.js";
import type { Instant } from "../../lib/time.js";
import { type Minor, sum } from "../../protocol/money.js";

const BASELINE_ROUNDS = 3;

export interface Seller {
  readonly rounds: number;
  readonly opening: SellerOffer;
}

/** An offer for one unit. Amounts are fractions of the list price. */
export interface SellerOffer {
  readonly price: number;
  /** What its perks are worth to the buyer. */
  readonly perkValue?: number;
  /** What its perks cost the store. */
  readonly perkCost?: number;
  /** The seller's answer to a bid below the price. Absent when no counter-offers are left. */
  readonly answer?: (bid: number) => SellerOffer;
}

interface StorePricing {
  readonly pricing: Pricing;
  readonly policy: Policy;
  readonly now: Instant;
  /** Whether the store's checkout can deliver the perk with this code. */
  readonly deliverable: Basket["deliverable"];
  /** The day's tactic, in an adaptive store or a control group. */
  readonly draw?: Draw;
}

/** What all the buyers make of the store's perks. */
export interface PerkTaste {
  /** They value a perk at this many times its stated value. */
  readonly appeal: number;
  /** The perks that they name, if they do not leave the choice to the store. */
  readonly asks?: readonly string[];
  /** They name them only with a bid, and not in the request. */
  readonly asksLate?: boolean;
}

/** The gateway's real pricing. */
export function gatewaySeller(
  store: StorePricing,
  product: Product,
  { appeal, asks, asksLate }: PerkTaste = { appeal: 1 },
): Seller {
  const { pricing, policy, now, deliverable, draw } = store;
  const plain = oneUnit(product, deliverable, draw);
  const basket = asks ? { ...plain, asked: { perks: asks } } : plain;
  const list = listPrice(product, now);
  const rounds = policy.max_counter_offers;
  const values = new Map(policy.perks.map(({ code, value }) => [code, value]));

  function offerOf(standing: Ask, earlier: readonly Minor[]): SellerOffer {
    // Answers are cached, since many buyers bid alike and pricing is deterministic.
    const answers = new Map<Minor, SellerOffer>();
    const answer = (fraction: number): SellerOffer => {
      // The 1e-6 keeps 0.57 x 100, which is 56.999..., from rounding down to 56.
      const bid = Math.floor(fraction * list + 1e-6);
      const bids = [...earlier, bid];
      const changes = asks && !arePerks(standing.perks, asks) ? { perks: true } : undefined;
      const round = { standing, bids, changes, countersLeft: rounds - bids.length };
      const next = answers.get(bid) ?? offerOf(pricing.counter(basket, round, now).ask, bids);
      answers.set(bid, next);
      return next;
    };
    return {
      price: sum(standing.lines, ({ unitPrice }) => unitPrice) / list,
      perkValue: (appeal * sum(standing.perks, ({ code }) => values.get(code) ?? 0)) / list,
      perkCost: sum(standing.perks, ({ cost }) => cost) / list,
      answer: earlier.length < rounds ? answer : undefined,
    };
  }
  return { rounds, opening: offerOf(pricing.open(asksLate ? plain : basket, now).ask, []) };
}

export function oneUnit(product: Product, deliverable: Basket["deliverable"], draw?: Draw): Basket {
  return { lines: [{ product, quantity: 1, draw }], buyerType: "consumer", deliverable };
}

export const LIST_ONLY: Seller = fixedPrice(1);

type Baseline = (cost: number, floor: number, values: readonly number[]) => Seller;

export const BASELINES: Readonly<Record<string, Baseline>> = {
  "list price only": () => LIST_ONLY,
  "auto-accept at the limit": (_, floor) => scripted((bid) => (bid >= floor ? bid : 1)),
  "best flat coupon": bestCoupon,
  "three equal steps to the limit": (_, floor) =>
    scripted((bid, round) => Math.max(bid, 1 - ((1 - floor) * round) / BASELINE_ROUNDS)),
};

/** The one price that earns most from these buyers, chosen with hindsight. */
function bestCoupon(cost: number, floor: number, values: readonly number[]): Seller {
  const profitAt = (price: number): number =>
    (price - cost) * values.filter((value) => value >= price).length;
  // Coupons are whole percents. A finer search would overfit the sampled values.
  const prices = Array.from({ length: 100 }, (_, off) => Math.max(floor, 1 - off / 100));
  return fixedPrice(
    prices.reduce((best, price) => (profitAt(price) > profitAt(best) ? price : best)),
  );
}

function fixedPrice(price: number): Seller {
  return { rounds: 0, opening: { price } };
}

/** A seller that opens at list, and whose answer depends only on the bid and the round. */
function scripted(answer: (bid: number, round: number) => number): Seller {
  const at = (price: number, round: number): SellerOffer =>
    round > BASELINE_ROUNDS
      ? { price }
      : { price, answer: (bid) => at(Math.min(price, answer(bid, round)), round + 1) };
  return { rounds: BASELINE_ROUNDS, opening: at(1, 1) };
}
