import type { Proposal, Seller } from "./play.js";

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
