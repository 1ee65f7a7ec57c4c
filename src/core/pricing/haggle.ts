import type { FixedStance } from "../../config/policy.js";
import { type BasisPoints, type Minor, scaleDown, sum, WHOLE } from "../../protocol/money.js";
import { stepUp } from "./price-step.js";
import { highTotal, lowTotal, type Span, spread } from "./spread.js";
import type { GivenPerk } from "./types.js";

// How much of the room between list price and reserve each answer gives away.

/** Shares of the room between list price and reserve. bench/yardstick.ts scores them. */
export interface Stance {
  /** Given in the first offer. */
  readonly opening: BasisPoints;
  /** Conceded to an unmet bid in the first round, and in the last but one. Rounds between lie between. */
  readonly asks: readonly [BasisPoints, BasisPoints];
  /** Given to a last bid that is not met. */
  readonly lastAsk: BasisPoints;
  /** A bid within this share is met at once. No less than `asks`. */
  readonly meets: BasisPoints;
}

/** `at_once` gives all in the first offer. Only the adaptive stance uses it. */
export type StanceName = FixedStance | "at_once";

export const STANCES: Readonly<Record<StanceName, Stance>> = {
  firm: { opening: 0, asks: [2000, 3200], lastAsk: 7000, meets: 4500 },
  balanced: { opening: 2000, asks: [4100, 5200], lastAsk: WHOLE, meets: 6300 },
  eager: { opening: 3500, asks: [6200, 7500], lastAsk: WHOLE, meets: 8800 },
  at_once: { opening: WHOLE, asks: [WHOLE, WHOLE], lastAsk: WHOLE, meets: WHOLE },
};

/** The share given in answer to counter-offer number `round`, from 1. */
function askShare(stance: Stance, round: number, countersLeft: number): BasisPoints {
  if (countersLeft === 0) return stance.lastAsk;
  const [first, last] = stance.asks;
  const steps = round + countersLeft - 2;
  return Math.floor(first + (last - first) * (steps === 0 ? 0.5 : (round - 1) / steps));
}

/** All that haggling knows of a line. Cost, floor and rule are not here, so no answer can reveal them. */
export interface HaggleLine {
  readonly quantity: number;
  /** Any price below list is a multiple of this. */
  readonly step: Minor;
  readonly list: Minor;
  readonly reserve: Minor;
  readonly stance: Stance;
  /** The first unit price, where the policy fixes one. From the reserve to list. */
  readonly opening?: Minor;
}

/** What an extra takes from the room. */
export interface Claim {
  /** How much of a concession it stands in for. */
  readonly charge: Minor;
  /** How much of the lines' room is kept back for it: at least the most that it can cost. */
  readonly cover: Minor;
}

/** The lines and perks that haggling can trade. */
export interface HaggleBasket {
  readonly lines: readonly HaggleLine[];
  /** The perks that the store may give unasked, best value for cost first. */
  readonly perks: readonly GivenPerk[];
  claimOf(perk: GivenPerk): Claim;
  /** Of all the extras that the buyer asked for and is given. They are in no position's `perks`. */
  readonly agreed: Claim;
}

/** What the store is asking at one point in the haggling. */
export interface Position {
  readonly unitPrices: readonly Minor[];
  readonly perks: readonly GivenPerk[];
}

export interface BidAnswer extends Position {
  /** Whether the store agreed to the bid, even if whole unit prices leave the total above it. */
  readonly agreed: boolean;
}

function priceAt({ step, list, reserve }: HaggleLine, share: BasisPoints): Minor {
  return stepUp(list - scaleDown(list - reserve, share, WHOLE), step, list);
}

/** Leaves haggling only this share of its room. It knows the reserve alone, so it shows no more. */
export function withDepth(line: HaggleLine, depth: BasisPoints): HaggleLine {
  return { ...line, reserve: Math.min(priceAt(line, depth), line.opening ?? line.list) };
}

export function openingPrice(line: HaggleLine): Minor {
  return line.opening ?? priceAt(line, line.stance.opening);
}

export function openingPosition(basket: HaggleBasket): Position {
  const { charge, cover } = basket.agreed;
  const moves = basket.lines.map((line) => ({
    quantity: line.quantity,
    step: line.step,
    // What the buyer asks for is paid for out of a fixed opening discount too.
    high: cover > 0 ? line.list : (line.opening ?? line.list),
    low: openingPrice(line),
  }));
  const meets = sum(basket.lines, (line) => line.quantity * priceAt(line, line.stance.meets));
  return concede(basket, moves, [], meets + charge);
}

/** From each standing unit price down to a share of the line's room. */
function spansTo(
  { lines }: HaggleBasket,
  { unitPrices }: Position,
  share: (stance: Stance) => BasisPoints,
): Span[] {
  return lines.map((line, index) => {
    const high = unitPrices[index] ?? line.list;
    const low = Math.min(high, priceAt(line, share(line.stance)));
    return { quantity: line.quantity, step: line.step, high, low };
  });
}

/** The least bids that are met: at once, and as the buyer's last word. */
function thresholds(basket: HaggleBasket, standing: Position): { meets: Minor; least: Minor } {
  const { agreed, claimOf } = basket;
  const covers = agreed.cover + sum(standing.perks, (perk) => claimOf(perk).cover);
  const least = lowTotal(spansTo(basket, standing, () => WHOLE)) + covers;
  const atOnce = lowTotal(spansTo(basket, standing, (stance) => stance.meets)) + agreed.charge;
  return { meets: Math.max(least, atOnce), least };
}

/** Whether the agreed extras fit under the standing prices: a bid of those prices would be met. */
export function hasRoom(basket: HaggleBasket, standing: Position, isFinal: boolean): boolean {
  const { meets, least } = thresholds(basket, standing);
  return highTotal(spansTo(basket, standing, () => 0)) >= (isFinal ? least : meets);
}

export interface Round {
  /** Of the counter-offer, from 1. */
  readonly number: number;
  readonly countersLeft: number;
  readonly bid: Minor;
  /** The bids before this one on the same terms. */
  readonly earlier: readonly Minor[];
}

/** Meets the bid, or concedes a step towards it. `standing` holds no price above today's list. */
export function answerBid(basket: HaggleBasket, standing: Position, round: Round): BidAnswer {
  const { number, countersLeft, bid, earlier } = round;
  const { meets, least } = thresholds(basket, standing);

  // A buyer who repeats a bid has most likely reached its limit, and would leave if refused again.
  const isFinal = countersLeft === 0 || earlier.includes(bid);
  if (bid >= (isFinal ? least : meets)) {
    const wholeRoom = spansTo(basket, standing, () => WHOLE);
    return { unitPrices: spread(wholeRoom, bid, least), perks: standing.perks, agreed: true };
  }
  const moves = spansTo(basket, standing, (stance) => askShare(stance, number, countersLeft));
  const stillToMeet = Math.min(meets, ...earlier.filter((each) => each >= least));
  const position = concede(
    basket,
    moves,
    standing.perks,
    countersLeft > 0 ? stillToMeet : Infinity,
  );
  return { ...position, agreed: false };
}

/**
 * Gives what the moves are worth, in perks first and the rest in price. Perks never lift the least
 * total above `stillToMeet`, so that a bid which would be met now is also met later.
 */
function concede(
  basket: HaggleBasket,
  moves: readonly Span[],
  given: readonly GivenPerk[],
  stillToMeet: Minor,
): Position {
  const standing = highTotal(moves);
  const planned = lowTotal(moves);
  const reserve = sum(
    basket.lines,
    (line, index) => line.quantity * Math.min(line.reserve, moves[index]?.high ?? line.list),
  );
  const perks = [...given];
  const claims = [basket.agreed, ...given.map(basket.claimOf)];
  let charged = sum(claims, ({ charge }) => charge);
  let least = reserve + sum(claims, ({ cover }) => cover);
  for (const perk of basket.perks) {
    if (planned + charged >= standing) break;
    if (given.some(({ code }) => code === perk.code)) continue;
    const { charge, cover } = basket.claimOf(perk);
    if (least + cover > Math.min(standing, stillToMeet)) continue;
    perks.push(perk);
    charged += charge;
    least += cover;
  }
  return { unitPrices: spread(moves, Math.max(planned + charged, least)), perks };
}
