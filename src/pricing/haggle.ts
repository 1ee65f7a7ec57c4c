import { type BasisPoints, type Minor, sum, WHOLE } from "../protocol/money.js";
import { scaleDown } from "./arithmetic.js";
import type { GivenPerk } from "./pricing.js";
import { spread } from "./spread.js";
import { type Stance, stepOf } from "./stances.js";

/** All that haggling knows of a line. Cost, floor and rule are not here, so no answer can betray them. */
export interface HaggleLine {
  readonly quantity: number;
  readonly list: Minor;
  readonly reserve: Minor;
  readonly stance: Stance;
  /** The first unit price, where the policy fixes one. From the reserve to list. */
  readonly opening?: Minor;
}

export interface Table {
  readonly lines: readonly HaggleLine[];
  /** The perks that this basket may get, best value for cost first. */
  readonly perks: readonly GivenPerk[];
  /** How much of the lines' room a perk uses up. */
  charge(perk: GivenPerk): Minor;
}

export interface Position {
  readonly unitPrices: readonly Minor[];
  readonly perks: readonly GivenPerk[];
}

/** A line in one round: its unit price now, and the one that its stance would move to. */
interface Move {
  readonly quantity: number;
  readonly high: Minor;
  readonly low: Minor;
}

export function priceAt({ list, reserve }: HaggleLine, share: BasisPoints): Minor {
  return list - scaleDown(list - reserve, share, WHOLE);
}

export function openingPrice(line: HaggleLine): Minor {
  return line.opening ?? priceAt(line, line.stance.opening);
}

export function openingPosition(table: Table): Position {
  const moves = table.lines.map((line) => ({
    quantity: line.quantity,
    high: line.opening ?? line.list,
    low: openingPrice(line),
  }));
  const meets = sum(table.lines, (line) => line.quantity * priceAt(line, line.stance.meets[0]));
  return concede(table, moves, [], meets);
}

/** `standing` holds no price above today's list. */
export function answerBid(
  table: Table,
  standing: Position,
  round: { readonly bid: Minor; readonly number: number; readonly countersLeft: number },
): Position {
  const lines = table.lines.map((line, index) => {
    const high = standing.unitPrices[index] ?? line.list;
    const step = stepOf(line.stance, round.number, round.countersLeft);
    return {
      quantity: line.quantity,
      high,
      low: Math.min(high, priceAt(line, step.ask)),
      meet: Math.min(high, priceAt(line, step.meet)),
      bottom: Math.min(high, line.reserve),
    };
  });
  const least =
    sum(lines, (line) => line.quantity * line.bottom) + sum(standing.perks, table.charge);
  const meets = Math.max(
    least,
    sum(lines, (line) => line.quantity * line.meet),
  );
  if (round.bid < meets) {
    // After the last round no bid is left to meet, so perks may use all the room.
    return concede(
      table,
      lines,
      standing.perks,
      round.countersLeft > 0 ? meets : Infinity,
      round.bid,
    );
  }
  const spans = lines.map(({ quantity, high, bottom }) => ({ quantity, high, low: bottom }));
  return { unitPrices: spread(spans, round.bid, least), perks: standing.perks };
}

/**
 * Gives what the moves are worth, in perks first and the rest in price. Perks never lift the lowest
 * total above `meets`, so that a bid which would be met now is still met later.
 */
function concede(
  table: Table,
  moves: readonly Move[],
  given: readonly GivenPerk[],
  meets: Minor,
  bid: Minor = 0,
): Position {
  const standing = sum(moves, ({ quantity, high }) => quantity * high);
  const planned = sum(moves, ({ quantity, low }) => quantity * low);
  const reserve = sum(table.lines, (line) => line.quantity * line.reserve);
  const perks = [...given];
  let charged = sum(given, table.charge);
  for (const perk of table.perks) {
    if (planned + charged >= standing) break;
    if (given.some(({ code }) => code === perk.code)) continue;
    if (reserve + charged + table.charge(perk) > Math.min(standing, meets)) continue;
    perks.push(perk);
    charged += table.charge(perk);
  }
  return { unitPrices: spread(moves, Math.max(bid, planned + charged)), perks };
}
