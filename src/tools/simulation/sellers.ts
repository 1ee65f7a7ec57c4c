import type { Policy } from "../../config/policy.js";
import { listPrice, type Product } from "../../core/catalog/catalog.js";
import type { Pricing } from "../../core/pricing/pricing.js";
import type { Ask, Basket } from "../../core/pricing/quote.js";
import type { Instant } from "../../lib/time.js";
import { type Minor, sum } from "../../protocol/money.js";
import type { Proposal, Seller } from "./buyers.js";

export interface Counter {
  readonly pricing: Pricing;
  readonly policy: Policy;
  readonly now: Instant;
  /** Whether the store's checkout can deliver the perk with this code. */
  readonly deliverable: Basket["deliverable"];
}

export function oneUnit(product: Product, deliverable: Basket["deliverable"]): Basket {
  return { lines: [{ product, quantity: 1 }], buyerType: "consumer", deliverable };
}

/** The real pricing, selling one unit to a consumer. Buyers value a perk at `belief` times its stated value. */
export function gatewaySeller(counter: Counter, product: Product, belief = 1): Seller {
  const { pricing, policy, now } = counter;
  const basket = oneUnit(product, counter.deliverable);
  const list = listPrice(product, now);
  const rounds = policy.max_counter_offers;
  const values = new Map(policy.perks.map(({ code, value }) => [code, value]));

  function proposal(standing: Ask, earlier: readonly Minor[]): Proposal {
    // Many simulated buyers bid alike, and the same bids always get the same answer.
    const answers = new Map<Minor, Proposal>();
    const answer = (fraction: number): Proposal => {
      // The hair added keeps 0.57 x 100, which is 56.999..., from rounding down to 56.
      const bid = Math.floor(fraction * list + 1e-6);
      const bids = [...earlier, bid];
      const round = { standing, bids, countersLeft: rounds - bids.length };
      const next = answers.get(bid) ?? proposal(pricing.counter(basket, round, now).ask, bids);
      answers.set(bid, next);
      return next;
    };
    return {
      price: sum(standing.lines, ({ unitPrice }) => unitPrice) / list,
      perkValue: (belief * sum(standing.perks, ({ code }) => values.get(code) ?? 0)) / list,
      perkCost: sum(standing.perks, ({ cost }) => cost) / list,
      answer: earlier.length < rounds ? answer : undefined,
    };
  }
  return { rounds, opening: proposal(pricing.open(basket, now).ask, []) };
}

const ROUNDS = 3;

/** A seller that opens at list, and whose answer depends on the bid and the round alone. */
function scripted(answer: (bid: number, round: number) => number): Seller {
  const at = (price: number, round: number): Proposal =>
    round > ROUNDS
      ? { price }
      : { price, answer: (bid) => at(Math.min(price, answer(bid, round)), round + 1) };
  return { rounds: ROUNDS, opening: at(1, 1) };
}

function fixedPrice(price: number): Seller {
  return { rounds: 0, opening: { price } };
}

/** Takes any bid at the floor or above, and otherwise stays at list. */
function autoAccept(floor: number): Seller {
  return scripted((bid) => (bid >= floor ? bid : 1));
}

/** Comes down to the floor in equal steps, which shows every buyer where it is. */
function equalSteps(floor: number): Seller {
  return scripted((bid, round) => Math.max(bid, 1 - ((1 - floor) * round) / ROUNDS));
}

/** The one price that earns most from these buyers, chosen with hindsight. */
function bestCoupon(cost: number, floor: number, values: readonly number[]): Seller {
  const profitAt = (price: number): number =>
    (price - cost) * values.filter((value) => value >= price).length;
  // Whole percents, as coupons are. A finer search would fit the gaps between the sampled values.
  const prices = Array.from({ length: 100 }, (_, off) => Math.max(floor, 1 - off / 100));
  return fixedPrice(
    prices.reduce((best, price) => (profitAt(price) > profitAt(best) ? price : best)),
  );
}

export const BASELINES: Readonly<Record<string, typeof bestCoupon>> = {
  "list price only": () => fixedPrice(1),
  "auto-accept at the limit": (_, floor) => autoAccept(floor),
  "best flat coupon": bestCoupon,
  "three equal steps to the limit": (_, floor) => equalSteps(floor),
};
