import { type Minor, WHOLE } from "../../../../protocol/money.js";
import { type AmountUse, useOf } from "./amount-use.js";
import type { WrittenAmount } from "./amounts.js";
import type { StandingOffer, UnclearReason } from "./move.js";
import { anyOf, NEGATION, oneOf } from "./text.js";

/** A total for the whole basket, or why the words do not give one. */
type BidReading = Minor | UnclearReason;

const EACH = oneOf("each, ea, apiece, a piece, per, unit");
const IN_ALL = oneOf(
  "total, altogether, in all, all in, for (?:all|both|everything|the (?:lot|pair|set))",
);
const LOWERS = anyOf(
  "down, (?:drop|lower|reduce|cut)(?: (?:it|that|(?:the|your) (?:price|offer)))?",
);
const OFF = oneOf(
  "^(?:each |per \\w+ )?(?:off|discount|less|cheaper|lower|(?:under|below|from) (?:the )?(?:list|price))",
);
const OFF_BEFORE = oneOf(`(?:${LOWERS}|discount of|by|(?:knock|take|shave) off)(?: another)?$`);
const OFF_THE_OFFER = oneOf(`
  ${LOWERS}, another, further, extra, additional, less, cheaper, by,
  (?:off|of|on) (?:that|this|your|the current)`);
/** A compromise replaces the prices named before it. */
const COMPROMISE = oneOf("meet, middle, half ?way, difference");
const RANKED: readonly AmountUse[] = ["proposed", "limit", "stated"];

/** An amount can look like a bid in its own clause, while the whole message says otherwise. */
const DOUBTS: readonly (readonly [RegExp, UnclearReason])[] = [
  // "I'll pay 600. Wait, no." and "$600? That's too much."
  [
    /\d[?!.]+ (?:wait,? )?(?:no(?=[.,!]|$)|no way|nope|never)|kidding|joking|i meant|, ever,/,
    "unsure_bid",
  ],
  [
    new RegExp(
      `^\\S?\\d[\\d.,]* ?[?!.,-]+ (?:\\w+ ){0,3}(?:${NEGATION}(?! (?:\\w+ ){0,2}(?:more|higher))|too|forget)\\b`,
    ),
    "unsure_bid",
  ],
  [oneOf("your (?:best|lowest) (?:price|offer), (?:raise|increase) my \\w+ by"), "unsure_bid"],
  [/(?:minus|% off(?: of| the)?) \p{Sc}?\d/u, "several_prices"],
  [
    oneOf("(?:including|incl|with|after) (?:tax|taxes|vat), (?:tax|vat) included, out the door"),
    "other_terms",
  ],
  [/\b(?:per|a) (?:dozen|box|pack|pair)\b|\d\$? for \d+ (?!day|week|month|year)/, "other_quantity"],
];
const INSTALMENTS = oneOf(
  "(?:a|per|each|every) (?:month|week), monthly, weekly, payments?, later, the rest",
);
const FOR_TWO = oneOf("for (?:both(?! of us)|the pair|a pair)(?=[.,!?]|$)");

/** Chooses the bid from the amounts in each clause. Undefined if the shopper bids nothing. */
export function readBid(
  clauses: readonly WrittenAmount[][],
  offer: StandingOffer,
): BidReading | undefined {
  const all = clauses.flatMap((amounts) => candidatesIn(amounts, offer));
  // If the shopper names a price of their own, any of the store's prices is only being quoted.
  const own = all.filter(({ total }) => total !== offer.total && total !== offer.listTotal);
  const relevant = own.length > 0 ? own : all;
  const compromise = relevant.findIndex(({ isCompromise }) => isCompromise);
  const pool = relevant.slice(Math.max(compromise, 0));
  const best = RANKED.find((rank) => pool.some(({ use }) => use === rank));
  const [total, rival] = new Set(pool.filter(({ use }) => use === best).map((bid) => bid.total));
  if (total === undefined) return pool.length > 0 ? "unsure_bid" : undefined;
  if (typeof total === "string") return total;
  // The store may meet a bid, so reading the higher of two prices would cost the buyer.
  const hasLower = pool.some((other) => other.use !== "limit" && Number(other.total) < total);
  // A limit that comes last may be the real bid: "I'd like 500, but I can go up to 550".
  const endsInLimit = pool.at(-1)?.use === "limit" && pool.at(-1)?.total !== total;
  return rival !== undefined || hasLower || endsInLimit ? "several_prices" : total;
}

/** A reason to ask instead of acting, since a misread message costs the shopper a round. */
export function doubtAbout(
  bid: Minor | undefined,
  text: string,
  offer: StandingOffer,
): UnclearReason | undefined {
  if (bid !== undefined && bid * 2 <= offer.total && INSTALMENTS.test(text)) return "other_terms";
  if (offer.quantity !== 2 && FOR_TWO.test(text)) return "other_quantity";
  return DOUBTS.find(([pattern]) => pattern.test(text))?.[1];
}

/** The offer as it would stand for another quantity at the same unit prices. */
export function forQuantity(offer: StandingOffer, quantity = offer.quantity): StandingOffer {
  const scaled = (total: Minor): Minor => Math.round((total / offer.quantity) * quantity);
  return { ...offer, quantity, total: scaled(offer.total), listTotal: scaled(offer.listTotal) };
}

/** `base` less an amount, or less a percentage in basis points. */
export function reduced(base: Minor, value: number, isPercent: boolean): Minor {
  return base - (isPercent ? Number((BigInt(base) * BigInt(value)) / BigInt(WHOLE)) : value);
}

function candidatesIn(amounts: readonly WrittenAmount[], offer: StandingOffer) {
  let use: AmountUse = "stated";
  return amounts.flatMap((amount, index) => {
    // Both ends of "500 to 550" are used alike, but "from 600 to 550" dismisses only the first.
    if (index === 0 || !/^(?:-|or|to|and)$/.test(amount.before)) use = useOf(amount);
    else if (use === "dismissed" && amount.before === "to") use = "proposed";
    const total = use === "dismissed" ? undefined : totalOf(amount, use, offer);
    return total === undefined
      ? []
      : [{ use, total, isCompromise: COMPROMISE.test(amount.before) }];
  });
}

/** The bid for the whole basket that an amount stands for. Undefined if it is not a price. */
function totalOf(
  amount: WrittenAmount,
  use: AmountUse,
  offer: StandingOffer,
): BidReading | undefined {
  const { unit, value, before, after } = amount;
  const isReduction = OFF.test(after) || OFF_BEFORE.test(before);
  if (unit === "percent" && !isReduction) return undefined;
  if (unit === "foreign") return "other_currency";
  if (value === undefined) return "odd_amount";
  const totals = multiples(amount, offer.quantity).map((count) => value * count);
  if (isReduction) {
    // "10% off" counts from the list price, and "another 10% off" from the offer.
    const words = `${before} ${after}`;
    const base =
      OFF_THE_OFFER.test(words) && !/\blist\b/.test(words) ? offer.total : offer.listTotal;
    const total = reduced(base, totals[0] ?? 0, unit === "percent");
    // A reduction of half or more was probably meant as the price itself: "come down $550".
    const isSound = total > (unit === "percent" ? 0 : base / 2) && total < offer.total;
    return totals.length > 1 ? "unit_or_total" : isSound ? total : "odd_amount";
  }
  const serious = totals.filter(
    (total) => total * 4 >= offer.total && total <= offer.listTotal * 1.5,
  );
  // Far from the offer, an amount needs a currency and a proposal: "I'll pay $1".
  if (serious.length === 0 && (unit === "bare" || use !== "proposed")) return undefined;
  const [total, rival] = serious.length > 0 ? serious : totals;
  return rival !== undefined ? "unit_or_total" : Number.isSafeInteger(total) ? total : "odd_amount";
}

/** What the amount is to be multiplied by. There are two answers if the words do not say. */
function multiples({ unit, before, after }: WrittenAmount, quantity: number): number[] {
  const near = `${before.split(" ").slice(-3).join(" ")} ${after.split(" ", 3).join(" ")}`;
  if (unit === "percent" || quantity === 1 || IN_ALL.test(before)) return [1];
  if (EACH.test(near)) return [quantity];
  return IN_ALL.test(near) ? [1] : [1, quantity];
}
