import { type Minor, WHOLE } from "../../../../protocol/money.js";
import { type AmountUse, useOf } from "./amount-use.js";
import type { WrittenAmount } from "./amounts.js";
import type { StandingOffer, UnclearReason } from "./intent.js";
import { anyOf } from "./text.js";

/** A total for the whole basket, or why the words do not give one. */
type BidReading = Minor | UnclearReason;

const EACH = new RegExp(
  `^(?:for |/ ?)?${anyOf("each, ea, apiece, a piece, a unit, per \\w+, unit")}`,
);
const PER_UNIT = new RegExp(anyOf("each, apiece, per, unit"));
const EACH_BEFORE = new RegExp(anyOf("unit price, per unit, each (?:one )?(?:for|at)"));
const IN_ALL = new RegExp(
  anyOf("total, altogether, in all, all in, for (?:all|both|everything|the (?:lot|pair|set))"),
);
const OFF = new RegExp(
  `^(?:(?:each|per \\w+) )?${anyOf("off, discount, less, cheaper, lower, (?:under|below|from) (?:the )?(?:list|price)")}`,
);
const LOWERS = anyOf(
  "down, (?:drop|lower|reduce|cut)(?: (?:it|that|(?:the|your) (?:price|offer)))?",
);
const OFF_BEFORE = new RegExp(
  `(?:${LOWERS}|${anyOf("discount of, by, (?:knock|take|shave) off")})(?: another)?$`,
);
const OFF_THE_OFFER = new RegExp(
  `${LOWERS}|${anyOf(`
    another, further, extra, additional, less, cheaper, by,
    (?:off|of|on) (?:that|this|your|the (?:current|offer|offered|quoted?))`)}`,
);
/** "Up by $20" counts from the shopper's last bid, which the reader is not given. */
const RAISES = new RegExp(`${anyOf("up, raise, increase, add, improve")}.* by$`);
/** A compromise replaces the prices named before it. */
const COMPROMISE = new RegExp(anyOf("meet, middle, half ?way, difference, compromise"));
const JOINS_RANGE = /^(?:-|or|to|and)$/;

/** Chooses the bid from the amounts in each clause. Undefined if the shopper bids nothing. */
export function readBid(
  clauses: readonly (readonly WrittenAmount[])[],
  offer: StandingOffer,
): BidReading | undefined {
  const candidates = clauses.flatMap((amounts) => candidatesIn(amounts, offer));
  // If the shopper names a price of their own, any of the store's prices is only being quoted.
  const own = candidates.filter(({ total }) => total !== offer.total && total !== offer.listTotal);
  const relevant = own.length > 0 ? own : candidates;
  const compromise = relevant.findIndex(({ isCompromise }) => isCompromise);
  const pool = compromise < 0 ? relevant : relevant.slice(compromise);
  const proposed = pool.filter(({ use }) => use === "proposed");
  const chosen = proposed.length > 0 ? proposed : pool.filter(({ use }) => use === "stated");
  const [total, rival] = new Set(chosen.map((bid) => bid.total));
  if (total === undefined) return pool.length > 0 ? "unsure_bid" : undefined;
  if (rival !== undefined) return "several_prices";
  if (typeof total === "string") return total;
  // The store may meet a bid, so reading the higher of two prices would cost the buyer.
  const hasLower = pool.some((other) => typeof other.total === "number" && other.total < total);
  return hasLower ? "several_prices" : total;
}

/** The amounts of one clause that could be a bid. */
function candidatesIn(amounts: readonly WrittenAmount[], offer: StandingOffer) {
  let use: AmountUse = "stated";
  return amounts.flatMap((amount, index) => {
    // Both ends of "500 to 550" are used alike, but "from 600 to 550" dismisses only the first.
    const movesOn = use === "dismissed" && /^(?:to|and)$/.test(amount.before);
    const inRange = index > 0 && JOINS_RANGE.test(amount.before) && !movesOn;
    if (!inRange) use = useOf(amount);
    if (use === "unknown" && isReduction(amount)) use = "stated";
    const total = use === "dismissed" ? undefined : totalOf(amount, use, offer);
    if (total === undefined) return [];
    return [{ use, total, isCompromise: COMPROMISE.test(amount.before) }];
  });
}

/** The bid for the whole basket that an amount stands for. Undefined if it is not a price. */
function totalOf(
  amount: WrittenAmount,
  use: AmountUse,
  offer: StandingOffer,
): BidReading | undefined {
  const { unit, value, before, after } = amount;
  if (unit === "percent" && !isReduction(amount)) return undefined;
  if (unit === "foreign") return "other_currency";
  if (value === undefined) return "odd_amount";
  if (isReduction(amount)) return applyReduction(amount, value, offer);

  const timesQuantity = value * offer.quantity;
  const totals =
    EACH.test(after) || (EACH_BEFORE.test(before) && !IN_ALL.test(before))
      ? [timesQuantity]
      : IN_ALL.test(`${before} ${after}`)
        ? [value]
        : [...new Set([value, timesQuantity])];
  const near = totals.filter((total) => isNear(total, offer));
  if (near.length > 0) return near.length === 1 ? near[0] : "unit_or_total";
  // Far from the offer, an amount needs a currency and a proposal: "I'll pay $1".
  if (unit === "bare" || use !== "proposed") return undefined;
  if (totals.length > 1) return "unit_or_total";
  return totals.find(Number.isSafeInteger) ?? "odd_amount";
}

function isReduction({ before, after }: WrittenAmount): boolean {
  return OFF.test(after) || OFF_BEFORE.test(before);
}

/** "10% off" counts from the list price, and "another 10% off" from the offer. */
function applyReduction(amount: WrittenAmount, value: number, offer: StandingOffer): BidReading {
  const { unit, before, after } = amount;
  const words = `${before} ${after}`;
  const fromOffer = OFF_THE_OFFER.test(words) && !/\blist\b/.test(words);
  const base = fromOffer ? offer.total : offer.listTotal;
  const perUnit = PER_UNIT.test(after);
  if (RAISES.test(before)) return "odd_amount";
  if (unit !== "percent" && offer.quantity > 1 && !perUnit && !IN_ALL.test(words)) {
    return "unit_or_total";
  }
  const total =
    unit === "percent"
      ? base - Number((BigInt(base) * BigInt(value)) / BigInt(WHOLE))
      : base - value * (perUnit ? offer.quantity : 1);
  // A reduction of half or more was probably meant as the price itself: "come down $550".
  const least = unit === "percent" ? 0 : base / 2;
  return total > least && total < offer.total ? total : "odd_amount";
}

/** Whether an amount could be a serious bid for the whole basket. */
function isNear(amount: Minor, offer: StandingOffer): boolean {
  return amount * 4 >= offer.total && amount <= offer.listTotal * 1.5;
}
