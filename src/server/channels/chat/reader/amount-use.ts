import type { WrittenAmount } from "./amounts.js";
import { anyOf, NEGATION } from "./text.js";

/**
 * How a shopper uses an amount, judged by the words around it: `proposed` in "how about 550",
 * `stated` in "550", and `dismissed` in "I won't pay 600" or "Amazon has it for 599".
 */
export type AmountUse = "proposed" | "stated" | "dismissed" | "unknown";

const FILLER = `(?: ${anyOf(`
  a, an, the, of, to, at, for, with, on, is, be, it, them, this, that, me, you, up, down, price,
  like, about, around, maybe, say, just, only, even, closer, more, towards?, as, high, low, total`)})*`;

/** An agent may speak of the person that it buys for. */
const BUYER = "(?:client|buyer|customer|user)";

const PROPOSES = justBefore(`
  how about, what about, hows, why not, how does, how would, do, doing, pay, paying, offer,
  offering, bid, ${BUYER} (?:offers|bids|has), (?:what )?if (?:i|we) (?:did|paid|gave|offered),
  how bout, think (?:of|about), open to, negotiate, upon, shake, as far as, counter,
  counter-?offer, take, taking, accept, consider, give, go, going, come, meet, middle, settle,
  agree, swing, manage, afford, spend, spare, make it, call it, lets say, propose, suggest,
  lower, drop, reduce, bring, knock, buy, get, sell, match, budget, limit, max, maximum, have,
  got, hoping, thinking, difference, for, (?:id|would) (?:like|prefer), (?:i|we) want, off,
  chance, try, accepting, giving, coming, lowering, dropping, half ?way, compromise, do you say,
  would you say, my (?:\\w+ )?(?:price|total),
  (?:good|happy|comfortable|fine|ok|okay) (?:with|at)`);
const PROPOSES_AFTER = new RegExp(
  `^${anyOf(`
    and (?:you|we|its|ill|i will|im), is (?:my|all|as (?:high|far)),
    (?:is|would be) (?:a )?(?:fair|reasonable), max, tops, is the (?:most|max|highest|best),
    works?, would work, will work, sounds? (?:good|fair), cash`)}`,
);

/** "I can't go above 570" proposes 570, despite the negation. */
const CEILING = new RegExp(
  `${NEGATION}.* ${anyOf("more than, higher than, above, over, past, beyond, exceed")}$`,
);
/** A negation applies to the amount unless a new subject, such as "I", comes between them. */
const NEGATED = new RegExp(
  `${NEGATION}(?<!why not)(?: (?!(?:i|ill|id|you|we|how|what|so)\\b)\\S+)*$`,
);
const DOUBTED = new RegExp(anyOf("dont (?:think|know|see), do not think, not sure, doubt, no way"));
/** The amount is a fact about something else, such as a list price or a fee. */
const CITED = justBefore(`
  instead of, rather than, from, than, listed, listing, lists?, asking, posted, said, says,
  quoted, do you have, you want, you wanted, (?<!if i |if we )offered,
  your (?:\\w+ )?(?:offer|price), your, retails?, costs?, worth, sells, sold, selling, goes, new,
  (?<!if i |if we )paid, spent, bought, got (?:mine|one), on sale, (?<!${BUYER} )offers,
  (?<!${BUYER} )is offering, was, were, saw, seen, found, (?<!${BUYER} )has(?: it)?, went,
  coupon, voucher, save, shipping, delivery, tax, fee, warranty, deposit, floor, margin, minimum,
  model, size, version, number, order, over, above`);
/** The words after the amount refuse it or say what else it is: "600 is too much", "$20 shipping". */
const DISMISSED_AFTER = new RegExp(
  `^(?:(?:is|seems?|sounds?|feels?|would be|thats)(?: \\w+){0,4} ${anyOf(`
    too, steep, high, pricey, expensive, much, more than, out of, outside, over, above, beyond,
    not, pushing, a lot, ridiculous, crazy`)}|(?:is |does |will |would )?${NEGATION}(?! more)|${anyOf(`
    too, elsewhere, online, on (?:ebay|amazon), warranty, one(?=[.?!]?$),
    (?:for|in|of) (?:shipping|delivery|tax), shipping, delivery, fee, deposit, extra, more, gift,
    coupon, voucher, new, rebate, back, down, in stock, (?:in )?(?:store )?credit(?! card), in gift`)})`,
);
const ASKS_FOR_FACTS = new RegExp(
  `^${anyOf("is, are, was, does, did, why, when, where, which, what(?! if| do you say)")}`,
);
const ASKS_FOR_ASSENT = new RegExp(
  anyOf("ok, okay, work, possible, acceptable, fair, enough, doable"),
);
/** Nothing comes before the amount but a word such as "ok" or "maybe". */
const STANDS_ALONE = new RegExp(
  `(?:^|${anyOf(`
    ok, okay, yes, yeah, sure, alright, hm+, so, and, or, then, well, fine, probably, perhaps,
    maybe, say, at, to, think, would, will, does, about, around, least, now, total, x, between,
    unit price(?: of)?`)})$`,
);

/** What others pay or ask is not a bid, unless "I", "we" or the like follows before the amount. */
const OF_OTHERS = new RegExp(
  `${anyOf(`
    nobody, no one, who, someone, people, others, similar, they, friend, neighbou?r,
    competitors?, crazy to, (?:other|another) (?:shop|store|seller|site)s?,
    (?:its|it is|theyre|are) going for, elsewhere, fool, (?:silly|stupid|mad) to,
    (?:get|buy) (?:it|one|them) (?:at|from|on) \\w+ for, used one, (?:anything|something) for,
    ^(?!(?:i|we|you|u|that|it|${BUYER}) )\\w+ (?:will|can) (?:do|sell)`)}(?!.*\\b(?:i|ill|id|im|we|you|how|what)\\b)`,
);

/** The shopper talks about paying without offering to: "You expect me to pay $600?" */
const MENTIONED = justBefore(`
  (?:expect|want|ask)(?:ing)? (?:me|us) to pay, (?:do|will|would|must) (?:i|we) (?:have to )?pay,
  should (?:i|we) (?:pay|offer|bid), (?:used to|usually|normally|than) pay, what can (?:i|we) get,
  (?:withdraw|retract|cancel|forget|ignore|rejected|refused|did you (?:get|see)) (?:my|our) (?:offer|bid)`);
/** A remark on an amount can be a bid if it approves: "$550 is fine", but not "$600 is a joke". */
const REMARK = /^(?:is|was|at) /;
const APPROVES = new RegExp(
  anyOf(
    "i, im, id, my, me, we, our, us, most, max, best, good, better, fine, great, right, perfect",
  ),
);

/** "Another $20" is not a bid, though "another $20 off" is. */
const ADDED = justBefore("extra, another");
const RAISED = new RegExp(`${anyOf("(?:go|going|come|coming) up")}$`);

export function useOf({ before, after }: WrittenAmount): AmountUse {
  if (CEILING.test(before)) return "proposed";
  if (NEGATED.test(before) || DOUBTED.test(before) || DISMISSED_AFTER.test(after))
    return "dismissed";
  if (CITED.test(before) && !/\b(?:how|what) about$/.test(before)) return "dismissed";
  if (OF_OTHERS.test(before) || MENTIONED.test(before) || RAISED.test(before)) return "dismissed";
  if (ADDED.test(before) && !after.startsWith("off")) return "dismissed";
  if (/^(?:why(?! not)|when|where|which|does it)\b/.test(before)) return "dismissed";
  if (PROPOSES.test(before) || PROPOSES_AFTER.test(after)) return "proposed";
  if (ASKS_FOR_FACTS.test(before)) {
    return ASKS_FOR_ASSENT.test(after) && !/\bthe$/.test(before) ? "stated" : "dismissed";
  }
  if (REMARK.test(after) && !APPROVES.test(after) && !ASKS_FOR_ASSENT.test(after)) return "unknown";
  return STANDS_ALONE.test(before) ? "stated" : "unknown";
}

/** Matches one of these phrases when only filler words lie between it and the amount. */
function justBefore(phrases: string): RegExp {
  return new RegExp(`${anyOf(phrases)}${FILLER}$`);
}
