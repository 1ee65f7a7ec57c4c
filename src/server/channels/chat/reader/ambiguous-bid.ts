// An amount can look like a bid in its own clause while the whole message says otherwise. A misread
// bid costs the shopper a round, so the chat asks instead.
import type { Minor } from "../../../../protocol/money.js";
import type { StandingOffer, UnclearReason } from "./intent.js";
import { anyOf, NEGATION } from "./text.js";

const AMOUNT = "\\p{Sc}?\\d";
/** "I'll pay 600. Wait, no." */
const TAKEN_BACK = new RegExp(
  `\\d[^?!.;]{0,12}[?!.;]+ (?:lol |ha |wait,? )?${anyOf(`
    no(?= ?(?:[.,!]|$)), no way, no chance, nope, never, too (?:high|much), (?:you must be|are you) (?:joking|kidding)`)}|` +
    anyOf("just kidding, i meant, scratch that, hypothetically"),
  "u",
);
/** An amount on its own, and then a protest: "$600? That's too much". */
const ECHOED = new RegExp(
  `(?:^|[?!.;] )${AMOUNT}[\\d.,]*(?: \\w+)? ?[?!.,-]+ (?:\\w+ ){0,3}` +
    `(?:${NEGATION}(?! (?:\\w+ ){0,2}(?:more|higher|less)\\b)|${anyOf("too, forget it, rip-?off, joke")})`,
  "u",
);
/** Commas cut a negation off from its verb: "I would never, ever, pay $600". */
const INTERRUPTED = new RegExp(
  `${NEGATION}(?<!\\bno), (?:[a-z ]{1,30}, )?${anyOf("pay, do, go, offer, spend")}(?! you)`,
);
/** A colon ends a clause, so the amount in "Walmart: $600" seems to stand alone. */
const LABELLED = new RegExp(
  `(?:^|[?!.;,] )(?!(?:\\w+ )?${anyOf(`
    my, our, offer, bid, counter\\w*, proposal, total, budget, max, final, this, ok, okay, deal,
    price(?<!\\w price), unit, buyer, shopper, user`)})(?:\\w+ )?[a-z]+: ?${AMOUNT}`,
  "u",
);
/** The amount is only an upper limit: "I need it under $600". */
const WANTS_LESS = new RegExp(
  `${anyOf("(?<!\\b(?:my|our) )(?:best|better|lowest) (?:price|offer), beat (?:that|it)")}|${anyOf("under, below, less than")} ${AMOUNT}`,
  "u",
);
/** Arithmetic that the reader does not do: "$600 minus $50". */
const SUMS = new RegExp(
  `(?:${anyOf("minus, between")}|% off(?: of| the)?) ${AMOUNT}|\\d (?:-|less) ${AMOUNT}`,
  "u",
);
const WITH_TAX = new RegExp(
  anyOf("(?:including|incl|with|after) (?:tax|taxes|vat), (?:tax|vat) included, out the door"),
);
const INSTALMENTS = new RegExp(
  `/ ?mo|${anyOf("(?:a|per|each|every) (?:month|week), monthly, weekly, payments?, instal+ments?, upfront, later, the rest")}`,
);

/** A quantity in digits: "3 units", "if I buy 3" or "I need 3". */
const COUNT = new RegExp(
  `(?<![\\p{Sc}\\d.,/-])\\b(\\d{1,7})(?= ?${anyOf("units?, pieces?, pcs, items?, of (?:them|these|those), x")}| (?:for|at) ${AMOUNT})|` +
    `(?:${anyOf("buy, order, all, quantity(?: of)?, qty")} |\\d for |\\p{Sc}[\\d.,]{1,12} ?x ?)(\\d{1,7})(?![.,]?\\d|%| ${anyOf("days?, weeks?, months?, years?")})|` +
    `${anyOf("(?:ill|will) take, need, want")} (\\d{1,2})(?= please|[.,!?](?!\\d)|$)`,
  "gu",
);
/** Phrases, each with the quantity that it means if that is known. */
const COUNTS_IN_WORDS: readonly (readonly [RegExp, number | undefined])[] = [
  [new RegExp(anyOf("for (?:both(?! of us)|the pair|a pair)")), 2],
  [new RegExp(anyOf("(?:take|buy|for|just|only) one(?= for| at|[.,!?]|$)")), 1],
  [
    new RegExp(anyOf("(?:per|a) (?:dozen|box|case|pack), per pair, for half(?=[.,!?]|$)")),
    undefined,
  ],
];

/** A reason to ask about a bid instead of making it, if the rest of the message gives one. */
export function ambiguityOf(
  bid: Minor,
  text: string,
  offer: StandingOffer,
): UnclearReason | undefined {
  const patterns = [TAKEN_BACK, ECHOED, INTERRUPTED, LABELLED, WANTS_LESS];
  if (patterns.some((pattern) => pattern.test(text))) return "unsure_bid";
  if (SUMS.test(text)) return "several_prices";
  const isInstalment = INSTALMENTS.test(text) && bid * 2 <= offer.total;
  return isInstalment || WITH_TAX.test(text) ? "other_terms" : undefined;
}

/** Whether the text names a quantity other than the offer's. */
export function namesOtherQuantity(text: string, { quantity }: StandingOffer): boolean {
  return (
    [...text.matchAll(COUNT)].some(([, a, b, c]) => Number(a ?? b ?? c) !== quantity) ||
    COUNTS_IN_WORDS.some(([words, count]) => count !== quantity && words.test(text))
  );
}
