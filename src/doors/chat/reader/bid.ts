import { type Minor, WHOLE } from "../../../protocol/money.js";
import type { Figure } from "./figures.js";
import { type Doubt, type Intent, type Table, unclear } from "./intent.js";
import { anyOf, pattern } from "./phrases.js";
import { type Role, roleOf } from "./role.js";

const EACH = pattern(`^(?:for |/ ?)?${anyOf("each, ea, apiece, a piece, a unit, per \\w+, unit")}`);
const EACH_BEFORE = pattern(anyOf("unit price, per unit, each (?:one )?(?:for|at)"));
const IN_ALL = pattern(
  anyOf("total, altogether, in all, all in, for (?:all|both|everything|the (?:lot|pair|set))"),
);
const OFF = pattern(`^(?:(?:each|per \\w+) )?${anyOf("off, discount, less, cheaper, lower")}`);
const OFF_BEFORE = pattern(`${anyOf("discount of, by, (?:knock|take|shave) off")}(?: another)?$`);
const OFF_THE_OFFER = pattern(
  anyOf("another, further, extra, additional, less, cheaper, lower, by, (?:off|of) (?:that|your)"),
);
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
  const perUnit = /\b(?:each|apiece|per)\b/.test(after);
  const total =
    unit === "percent"
      ? base - Number((BigInt(base) * BigInt(value)) / BigInt(WHOLE))
      : base - value * (perUnit ? table.quantity : 1);
  return total > 0 && total < table.total ? total : "odd_amount";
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
    EACH.test(after) || EACH_BEFORE.test(before)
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
      const inRange = index > 0 && JOINS_RANGE.test(figure.before) && role !== "set_aside";
      if (!inRange) role = roleOf(figure);
      const total = role === "set_aside" ? undefined : totalOf(figure, role, table);
      return total === undefined ? [] : [{ role, total }];
    });
  });

  // Beside a price of the shopper's own, the store's prices are only being repeated.
  const own = candidates.filter(({ total }) => total !== table.total && total !== table.listTotal);
  const pool = own.length > 0 ? own : candidates;
  const proposed = pool.filter(({ role }) => role === "proposed");
  const [total, rival] = new Set((proposed.length > 0 ? proposed : pool).map((bid) => bid.total));
  if (total === undefined) return undefined;
  if (rival !== undefined) return unclear("several_prices");
  return typeof total === "string" ? unclear(total) : { kind: "bid", total };
}

const COUNT = pattern(
  `(?<![\\p{Sc}\\d.,-])\\b(\\d{1,7})(?= ?${anyOf("units?, pieces?, pcs, items?, of (?:them|these|those), x")}| (?:for|at) \\p{Sc}?\\d)|` +
    `${anyOf("buy, order, all, quantity(?: of)?")} (\\d{1,7})(?![.,]?\\d|%)`,
  "gu",
);

/** Whether the text counts units, and not as many as the offer is for. */
export function namesOtherQuantity(text: string, table: Table): boolean {
  return [...text.matchAll(COUNT)].some(([, a, b]) => Number(a ?? b) !== table.quantity);
}
