import { type Minor, WHOLE } from "../../../../protocol/money.js";
import type { Figure } from "./figures.js";
import { type Doubt, type Intent, type Table, unclear } from "./intent.js";
import { anyOf, pattern } from "./phrases.js";
import { type Role, roleOf } from "./role.js";

const EACH = pattern(`^(?:for |/ ?)?${anyOf("each, ea, apiece, a piece, a unit, per \\w+, unit")}`);
const PER_UNIT = pattern(anyOf("each, apiece, per, unit"));
const EACH_BEFORE = pattern(anyOf("unit price, per unit, each (?:one )?(?:for|at)"));
const IN_ALL = pattern(
  anyOf("total, altogether, in all, all in, for (?:all|both|everything|the (?:lot|pair|set))"),
);
const OFF = pattern(
  `^(?:(?:each|per \\w+) )?${anyOf("off, discount, less, cheaper, lower, (?:under|below|from) (?:the )?(?:list|price)")}`,
);
const LOWERS = anyOf(
  "down, (?:drop|lower|reduce|cut)(?: (?:it|that|(?:the|your) (?:price|offer)))?",
);
const OFF_BEFORE = pattern(
  `(?:${LOWERS}|${anyOf("discount of, by, (?:knock|take|shave) off")})(?: another)?$`,
);
const OFF_THE_OFFER = pattern(
  `${LOWERS}|${anyOf(`
    another, further, extra, additional, less, cheaper, by,
    (?:off|of|on) (?:that|this|your|the (?:current|offer|offered|quoted?))`)}`,
);
/** "Up by $20" counts from a bid that the reader does not see. */
const RAISES = pattern(`${anyOf("up, raise, increase, add, improve")}.* by$`);
/** A compromise replaces the prices named before it. */
const SPLITS = pattern(anyOf("meet, middle, half ?way, difference, compromise"));
const JOINS_RANGE = /^(?:-|or|to|and)$/;

/** Whether an amount could be a serious bid for the whole basket. */
function isNear(amount: Minor, table: Table): boolean {
  return amount * 4 >= table.total && amount <= table.listTotal * 1.5;
}

/** "10% off" counts from the list price, and "another 10% off" from the offer. */
function reduced({ unit, before, after }: Figure, value: number, table: Table): Minor | Doubt {
  const words = `${before} ${after}`;
  const fromOffer = OFF_THE_OFFER.test(words) && !/\blist\b/.test(words);
  const base = fromOffer ? table.total : table.listTotal;
  const perUnit = PER_UNIT.test(after);
  if (RAISES.test(before)) return "odd_amount";
  if (unit !== "percent" && table.quantity > 1 && !perUnit && !IN_ALL.test(words)) {
    return "unit_or_total";
  }
  const total =
    unit === "percent"
      ? base - Number((BigInt(base) * BigInt(value)) / BigInt(WHOLE))
      : base - value * (perUnit ? table.quantity : 1);
  // An amount as large as a price is more likely one: "come down $550".
  const least = unit === "percent" ? 0 : base / 2;
  return total > least && total < table.total ? total : "odd_amount";
}

function isReduction({ before, after }: Figure): boolean {
  return OFF.test(after) || OFF_BEFORE.test(before);
}

/** The bid for the whole basket that a figure stands for. Undefined if it is no price at all. */
function totalOf(figure: Figure, role: Role, table: Table): Minor | Doubt | undefined {
  const { unit, value, before, after } = figure;
  if (unit === "percent" && !isReduction(figure)) return undefined;
  if (unit === "foreign") return "other_currency";
  if (value === undefined) return "odd_amount";
  if (isReduction(figure)) return reduced(figure, value, table);

  const timesQuantity = value * table.quantity;
  const readings =
    EACH.test(after) || (EACH_BEFORE.test(before) && !IN_ALL.test(before))
      ? [timesQuantity]
      : IN_ALL.test(`${before} ${after}`)
        ? [value]
        : [...new Set([value, timesQuantity])];
  const near = readings.filter((total) => isNear(total, table));
  if (near.length > 0) return near.length === 1 ? near[0] : "unit_or_total";
  // Far from the price, only a plain proposal of money counts: "I'll pay $1".
  if (unit === "bare" || role !== "proposed") return undefined;
  if (readings.length > 1) return "unit_or_total";
  return readings.find(Number.isSafeInteger) ?? "odd_amount";
}

/** The one bid among the figures of each clause. Undefined if the shopper puts none forward. */
export function readBid(clauses: readonly (readonly Figure[])[], table: Table): Intent | undefined {
  const candidates = clauses.flatMap((figures) => {
    let role: Role = "named";
    return figures.flatMap((figure, index) => {
      // Both ends of "500 to 550" have one role, but "from 600 to 550" moves to the second.
      const movesOn = role === "set_aside" && /^(?:to|and)$/.test(figure.before);
      const inRange = index > 0 && JOINS_RANGE.test(figure.before) && !movesOn;
      if (!inRange) role = roleOf(figure);
      if (role === "unknown" && isReduction(figure)) role = "named";
      const total = role === "set_aside" ? undefined : totalOf(figure, role, table);
      return total === undefined ? [] : [{ role, total, splits: SPLITS.test(figure.before) }];
    });
  });

  // Beside a price of the shopper's own, the store's prices are only being repeated.
  const own = candidates.filter(({ total }) => total !== table.total && total !== table.listTotal);
  const named = own.length > 0 ? own : candidates;
  const compromise = named.findIndex(({ splits }) => splits);
  const pool = compromise < 0 ? named : named.slice(compromise);
  const proposed = pool.filter(({ role }) => role === "proposed");
  const chosen = proposed.length > 0 ? proposed : pool.filter(({ role }) => role === "named");
  const [total, rival] = new Set(chosen.map((bid) => bid.total));
  if (total === undefined) return pool.length > 0 ? unclear("unsure_bid") : undefined;
  if (rival !== undefined) return unclear("several_prices");
  if (typeof total === "string") return unclear(total);
  // The store may meet a bid, so reading the higher of two prices would cost the buyer.
  const hasLower = pool.some((other) => typeof other.total === "number" && other.total < total);
  return hasLower ? unclear("several_prices") : { kind: "bid", total };
}
