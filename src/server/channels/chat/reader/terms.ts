// Finds the conditions of a message. Those that a CounterOffer can carry become its terms.
import { addDays } from "../../../../lib/time.js";
import type { AskedTerms, StandingOffer } from "./move.js";
import { anyOf, NEGATED, normalise, oneOf } from "./text.js";

export const DEAL = anyOf(`
  PRICE, (?:counter)?(?:offer|proposal), deal, price, amount, terms, trade, sale, purchase, exchange,
  transaction`);
/** Wide on purpose: a false alarm costs only a sentence of the reply, or a question. */
export const CONDITION = oneOf(`
  if, unless, provid(?:ed|ing), (?:as|so) long as, assuming, condition\\w*, contingent, subject to,
  pending, includ\\w+, throw\\w*, add, plus, free, spare, without, ship\\w*, deliver\\w*, arriv\\w+,
  install\\w*, warranty, guarantee\\w*, returns?, by, \\d\\S* and (?:an?|the|some), within \\d+, net,
  with(?! (?:me|you|us|my|this|that|it|PRICE|\\p{Sc}?\\d+|\\w+ (?:\\w+ )?${DEAL})\\b)`);

const UNITS = anyOf("units?, pieces?, pcs, items?, of (?:them|these|those)");
const ENDS_COUNT = `(?= ?(?:[.,!?](?!\\d)|$|${anyOf("for, at, and, if, with, in total, please, i, ill")}))`;
/** "3 units", "if I buy 3", "3 for $900", "$900 for 3" and "$300 x 3". */
const QUANTITY = new RegExp(
  `(?<![\\p{Sc}\\d.,/-])\\b(\\d{1,7})(?: ?${UNITS}| ?x\\b|(?<!\\d{3})(?= (?:for|at) \\p{Sc}?\\d\\d))|` +
    `(?:${anyOf("buy, order, quantity(?: of)?, qty")} |(?<=\\d )for |(?<=\\d ?)x ?|` +
    `${anyOf("(?:ill|will) take, need, want, just, only")} (?=(?:\\d\\d?|one)(?: for| at| please|[.,!?]|$)))(\\d{1,7}|one)\\b(?: ${UNITS})?${ENDS_COUNT}`,
  "u",
);
const PAYMENT =
  /\bnet[ -]?(\d{1,3})\b(?: (?:days|terms))?|\bpay(?:ment)? (?:with)?in (\d{1,3}) days/;
const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
const DEADLINE = new RegExp(
  `(?<!(?:pay|decide|answer|know) )\\b(?:by (tomorrow|${WEEKDAYS.join("|")}|\\d{4}-\\d\\d-\\d\\d)|within (\\d{1,2}) days)\\b`,
);
const WANTS = anyOf("with, includ\\w+, throw in, add, cover, and, get, want, like, free");
const DECLINES = anyOf("without, no, drop, skip, remove, dont (?:need|want)");
/** The words that lead up to a term which has been read, when nothing else hangs on them. */
const LEAD_UP = new RegExp(
  `(?:(?:${anyOf("if, provided, that, with, and, you, i, it, is, can, get, need, on, includ\\w+, throw in, arrives?, deliver\\w*, ship\\w*")}|§) )*§(?: included)?(?! (?:and|plus|with)\\b)`,
  "g",
);

/** The terms that differ from the offer's, and the text without them, so that no count reads as a price. */
export function readTerms(text: string, offer: StandingOffer): { terms: AskedTerms; rest: string } {
  let rest = text;
  /** Cuts the first match out of the text, and returns the group that matched. */
  function take(pattern: RegExp): string | undefined {
    const found = pattern.exec(rest);
    if (!found || NEGATED.test(rest.slice(0, found.index))) return undefined;
    rest = rest.replace(pattern, " § ").replace(/ +/g, " ");
    return found.slice(1).find(Boolean);
  }
  const days = take(PAYMENT);
  const deadline = take(DEADLINE);
  const count = take(QUANTITY)?.replace("one", "1");
  const beforePerks = rest;
  const perks = offer.perks.filter(({ code, description, isIncluded }) => {
    // Only the perk's own words may describe it: "express shipping" is not "free shipping".
    const own = [code, description].map(
      (name) => normalise(name.replaceAll("_", " ")).match(/[\p{L}\d]+/gu) ?? ["perk"],
    );
    const name = `(?:(?:an?|the|free|${own.flat().join("|")})[ -])*(${own.map((words) => words.at(-1)).join("|")})\\b`;
    if (take(new RegExp(`${DECLINES} ${name}`))) return false;
    return (
      take(new RegExp(`${WANTS} ${name}|(?<=if )${name} (?:is )?(?:free|included)`)) || isIncluded
    );
  });
  const isSame = offer.perks.every((perk) => perk.isIncluded === perks.includes(perk));
  // New terms are priced afresh, so a perk that the offer has must then be asked for again.
  const keepsPerk = rest !== beforePerks && (count || days || deadline);
  const terms = {
    ...(count && Number(count) !== offer.quantity && { quantity: Number(count) }),
    ...((!isSame || keepsPerk) && { perks: perks.map(({ code }) => code) }),
    ...(days && { paymentTerms: `net_${Number(days)}` }),
    ...(deadline && { neededBy: dayMeant(deadline, offer.day) }),
  };
  return { terms, rest: rest.replace(LEAD_UP, "").replaceAll("§", "").replace(/ +/g, " ").trim() };
}

function dayMeant(words: string, today: string): string {
  if (words.includes("-")) return words;
  const weekday = WEEKDAYS.indexOf(words);
  if (weekday < 0) return addDays(today, words === "tomorrow" ? 1 : Number(words));
  return addDays(today, ((weekday - new Date(today).getUTCDay() + 6) % 7) + 1);
}
