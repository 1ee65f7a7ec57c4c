import type { Figure } from "./figures.js";
import { anyOf, NEGATION, pattern } from "./phrases.js";

/** A shopper puts a figure forward, only names it, or sets it aside. Or the rules cannot tell. */
export type Role = "proposed" | "named" | "set_aside" | "unknown";

const HEDGES = `(?: ${anyOf(`
  a, an, the, of, to, at, for, with, on, is, be, it, them, this, that, me, you, up, down, price,
  like, about, around, maybe, say, just, only, even, closer, more, towards?, as, high, low, total`)})*`;

/** One of these phrases, then nothing of weight before the figure. */
function leadsUp(phrases: string): RegExp {
  return pattern(`${anyOf(phrases)}${HEDGES}$`);
}

/** An agent may speak of the person that it buys for. */
const BUYER = "(?:client|buyer|customer|user)";

const PROPOSES = leadsUp(`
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
const PROPOSES_AFTER = pattern(
  `^${anyOf(`
    and (?:you|we|its|ill|i will|im), is (?:my|all|as (?:high|far)),
    (?:is|would be) (?:a )?(?:fair|reasonable), max, tops, is the (?:most|max|highest|best),
    works?, would work, will work, sounds? (?:good|fair), cash`)}`,
);

const CEILING = pattern(
  `${NEGATION}.* ${anyOf("more than, higher than, above, over, past, beyond, exceed")}$`,
);
/** A negation reaches the figure unless a new subject comes between them. */
const NEGATED = pattern(`${NEGATION}(?<!why not)(?: (?!(?:i|ill|id|you|we|how|what|so)\\b)\\S+)*$`);
const DOUBTED = pattern(anyOf("dont (?:think|know|see), do not think, not sure, doubt, no way"));
const CITED = leadsUp(`
  instead of, rather than, from, than, listed, listing, lists?, asking, posted, said, says,
  quoted, do you have, you want, you wanted, (?<!if i |if we )offered,
  your (?:\\w+ )?(?:offer|price), your, retails?, costs?, worth, sells, sold, selling, goes, new,
  (?<!if i |if we )paid, spent, bought, got (?:mine|one), on sale, (?<!${BUYER} )offers,
  (?<!${BUYER} )is offering, was, were, saw, seen, found, (?<!${BUYER} )has(?: it)?, went,
  coupon, voucher, save, shipping, delivery, tax, fee, warranty, deposit, floor, margin, minimum,
  model, size, version, number, order, over, above`);
const TURNED_DOWN = pattern(
  `^(?:(?:is|seems?|sounds?|feels?|would be|thats)(?: \\w+){0,4} ${anyOf(`
    too, steep, high, pricey, expensive, much, more than, out of, outside, over, above, beyond,
    not, pushing, a lot, ridiculous, crazy`)}|(?:is |does |will |would )?${NEGATION}(?! more)|${anyOf(`
    too, elsewhere, online, on (?:ebay|amazon), warranty, one(?=[.?!]?$),
    (?:for|in|of) (?:shipping|delivery|tax), shipping, delivery, fee, deposit, extra, more, gift,
    coupon, voucher, new, rebate, back, down, in stock, (?:in )?(?:store )?credit(?! card), in gift`)})`,
);
const ASKS_FOR_FACTS = pattern(
  `^${anyOf("is, are, was, does, did, why, when, where, which, what(?! if| do you say)")}`,
);
const ASKS_FOR_ASSENT = pattern(
  anyOf("ok, okay, work, possible, acceptable, fair, enough, doable"),
);
const STANDS_ALONE = pattern(
  `(?:^|${anyOf(`
    ok, okay, yes, yeah, sure, alright, hm+, so, and, or, then, well, fine, probably, perhaps,
    maybe, say, at, to, think, would, will, does, about, around, least, now, total, x, between,
    unit price(?: of)?`)})$`,
);

/** What others pay or ask is no bid, unless the shopper speaks again before the figure. */
const OF_OTHERS = pattern(
  `${anyOf(`
    nobody, no one, who, someone, people, others, similar, they, friend, neighbou?r,
    competitors?, crazy to, (?:other|another) (?:shop|store|seller|site)s?,
    (?:its|it is|theyre|are) going for, elsewhere, fool, (?:silly|stupid|mad) to,
    (?:get|buy) (?:it|one|them) (?:at|from|on) \\w+ for, used one, (?:anything|something) for,
    ^(?!(?:i|we|you|u|that|it|${BUYER}) )\\w+ (?:will|can) (?:do|sell)`)}(?!.*\\b(?:i|ill|id|im|we|you|how|what)\\b)`,
);

/** The shopper speaks of paying or of a bid, and makes none. */
const MENTIONED = leadsUp(`
  (?:expect|want|ask)(?:ing)? (?:me|us) to pay, (?:do|will|would|must) (?:i|we) (?:have to )?pay,
  should (?:i|we) (?:pay|offer|bid), (?:used to|usually|normally|than) pay, what can (?:i|we) get,
  (?:withdraw|retract|cancel|forget|ignore|rejected|refused|did you (?:get|see)) (?:my|our) (?:offer|bid)`);
/** A remark on a figure, as in "$600 is a joke", makes it a bid only if it owns or welcomes it. */
const REMARK = /^(?:is|was|at) /;
const OWNED = pattern(
  anyOf(
    "i, im, id, my, me, we, our, us, most, max, best, good, better, fine, great, right, perfect",
  ),
);

/** "Another $20" is no bid, though "another $20 off" is. */
const ADDED = leadsUp("extra, another");
const RAISED = pattern(`${anyOf("(?:go|going|come|coming) up")}$`);

export function roleOf({ before, after }: Figure): Role {
  if (CEILING.test(before)) return "proposed";
  if (NEGATED.test(before) || DOUBTED.test(before) || TURNED_DOWN.test(after)) return "set_aside";
  if (CITED.test(before) && !/\b(?:how|what) about$/.test(before)) return "set_aside";
  if (OF_OTHERS.test(before) || MENTIONED.test(before) || RAISED.test(before)) return "set_aside";
  if (ADDED.test(before) && !after.startsWith("off")) return "set_aside";
  if (/^(?:why(?! not)|when|where|which|does it)\b/.test(before)) return "set_aside";
  if (PROPOSES.test(before) || PROPOSES_AFTER.test(after)) return "proposed";
  if (ASKS_FOR_FACTS.test(before)) {
    return ASKS_FOR_ASSENT.test(after) && !/\bthe$/.test(before) ? "named" : "set_aside";
  }
  if (REMARK.test(after) && !OWNED.test(after) && !ASKS_FOR_ASSENT.test(after)) return "unknown";
  return STANDS_ALONE.test(before) ? "named" : "unknown";
}
