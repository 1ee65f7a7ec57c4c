import type { Policy } from "../../config/policy.js";
import { listPrice, type Product } from "../../core/catalog/catalog.js";
import type { Ask, Basket, Pricing } from "../../core/pricing/pricing.js";
import type { Instant } from "../../lib/time.js";
import { type Minor, sum } from "../../protocol/money.js";
import type { Proposal, Seller } from "./play.js";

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
