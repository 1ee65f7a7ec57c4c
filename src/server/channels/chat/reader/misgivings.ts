import type { Minor } from "../../../../protocol/money.js";
import type { Doubt, Table } from "./intent.js";
import { anyOf, NEGATION, pattern } from "./phrases.js";

// A figure can read as a bid in its own clause, while the message as a whole says otherwise.

const AMOUNT = "\\p{Sc}?\\d";
const TAKEN_BACK = pattern(
  `\\d[^?!.;]{0,12}[?!.;]+ (?:lol |ha |wait,? )?${anyOf(`
    no(?= ?(?:[.,!]|$)), no way, no chance, nope, never, too (?:high|much), (?:you must be|are you) (?:joking|kidding)`)}|` +
    anyOf("just kidding, i meant, scratch that, hypothetically"),
  "u",
);
/** A figure on its own, and then a protest: "$600? That's too much". */
const ECHOED = pattern(
  `(?:^|[?!.;] )${AMOUNT}[\\d.,]*(?: \\w+)? ?[?!.,-]+ (?:\\w+ ){0,3}` +
    `(?:${NEGATION}(?! (?:\\w+ ){0,2}(?:more|higher|less)\\b)|${anyOf("too, forget it, rip-?off, joke")})`,
  "u",
);
/** Commas cut a negation off from its verb: "I would never, ever, pay $600". */
const INTERRUPTED = pattern(
  `${NEGATION}(?<!\\bno), (?:[a-z ]{1,30}, )?${anyOf("pay, do, go, offer, spend")}(?! you)`,
);
/** A colon ends a clause, so the figure in "Walmart: $600" seems to stand alone. */
const LABELLED = pattern(
  `(?:^|[?!.;,] )(?!(?:\\w+ )?${anyOf(`
    my, our, offer, bid, counter\\w*, proposal, total, budget, max, final, this, ok, okay, deal,
    price(?<!\\w price), unit, buyer, shopper, user`)})(?:\\w+ )?[a-z]+: ?${AMOUNT}`,
  "u",
);
const WANTS_LESS = pattern(
  `${anyOf("(?<!\\b(?:my|our) )(?:best|better|lowest) (?:price|offer), beat (?:that|it)")}|${anyOf("under, below, less than")} ${AMOUNT}`,
  "u",
);
const SUMS = pattern(
  `(?:${anyOf("minus, between")}|% off(?: of| the)?) ${AMOUNT}|\\d (?:-|less) ${AMOUNT}`,
  "u",
);
const WITH_TAX = pattern(
  anyOf("(?:including|incl|with|after) (?:tax|taxes|vat), (?:tax|vat) included, out the door"),
);
const IN_PARTS = pattern(
  `/ ?mo|${anyOf("(?:a|per|each|every) (?:month|week), monthly, weekly, payments?, instal+ments?, upfront, later, the rest")}`,
);

/** A reason to ask about a bid that was read, if the rest of the message gives one. */
export function misgivingAbout(bid: Minor, text: string, table: Table): Doubt | undefined {
  const doubts = [TAKEN_BACK, ECHOED, INTERRUPTED, LABELLED, WANTS_LESS];
  if (doubts.some((doubt) => doubt.test(text))) return "unsure_bid";
  if (SUMS.test(text)) return "several_prices";
  const isPart = IN_PARTS.test(text) && bid * 2 <= table.total;
  return isPart || WITH_TAX.test(text) ? "other_terms" : undefined;
}

const COUNT = pattern(
  `(?<![\\p{Sc}\\d.,/-])\\b(\\d{1,7})(?= ?${anyOf("units?, pieces?, pcs, items?, of (?:them|these|those), x")}| (?:for|at) ${AMOUNT})|` +
    `(?:${anyOf("buy, order, all, quantity(?: of)?, qty")} |\\d for |\\p{Sc}[\\d.,]{1,12} ?x ?)(\\d{1,7})(?![.,]?\\d|%| ${anyOf("days?, weeks?, months?, years?")})|` +
    `${anyOf("(?:ill|will) take, need, want")} (\\d{1,2})(?= please|[.,!?](?!\\d)|$)`,
  "gu",
);
const COUNTS_IN_WORDS: readonly (readonly [RegExp, number | undefined])[] = [
  [pattern(anyOf("for (?:both(?! of us)|the pair|a pair)")), 2],
  [pattern(anyOf("(?:take|buy|for|just|only) one(?= for| at|[.,!?]|$)")), 1],
  [pattern(anyOf("(?:per|a) (?:dozen|box|case|pack), per pair, for half(?=[.,!?]|$)")), undefined],
];

/** Whether the text counts units, and not as many as the offer is for. */
export function namesOtherQuantity(text: string, { quantity }: Table): boolean {
  return (
    [...text.matchAll(COUNT)].some(([, a, b, c]) => Number(a ?? b ?? c) !== quantity) ||
    COUNTS_IN_WORDS.some(([words, count]) => count !== quantity && words.test(text))
  );
}
