// An amount is a bid if it stands alone or follows a word of bargaining, unless the words around it
// refuse it or make it someone else's.
import type { WrittenAmount } from "./amounts.js";
import { anyOf, NEGATED, NEGATION, oneOf } from "./text.js";

/** `proposed` in "how about 550", `limit` in "I can go up to 550" or "I was hoping for 550", `stated` in "550". */
export type AmountUse = "proposed" | "limit" | "stated" | "dismissed" | "unknown";

const FILLER = `(?: ${anyOf(`
  an?, the, of, to, at, for, with, on, is, be, it, them, this, that, me, you, up, down, off, by,
  price, like, about, around, maybe, say, just, only, even, still, closer, more, towards?, as, high,
  low, far, total, another, least`)})*`;
const PARTY = anyOf("i, ill, id, im, we, you, u, how, what, lets, client, buyer, customer, user");
/** The last subject before the amount is neither the shopper nor the store. */
const OF_OTHERS = new RegExp(
  `(?:(?<=\\w )(?<!(?:${PARTY}|${anyOf("so, and, but, ok, or, then, that, it, maybe, budget, range, offer, most")}) )${anyOf(`
    (?:can|will|would) (?!be |to |let |${PARTY})\\w+, has, gives, offers, sells, charges, lists,
    went, goes, retails,
    (?:is|are) (?:offering|selling|going|asking|charging|(?:\\w+ )?(?:at|around|about)$)`)}|` +
    `${anyOf("they, theyre, its \\w+ing, on sale, elsewhere, amazon, ebay, (?:other|another) (?:shop|store|seller|site)s?")})(?!.*${PARTY})`,
);
const BARGAINS = anyOf(`
  do, doing, pay(?:ing)?, offer(?:s|ing)?, bid, counter\\w*, propos\\w+, suggest, tak(?:e|ing),
  accept(?:ing)?, consider, giv(?:e|ing), go(?:ing)?, com(?:e|ing), meet, settle, agree, shake,
  swing, manage, afford, spend, spare, stretch, push, make, call, cap, say, lower(?:ed|ing)?,
  drop(?:ping)?, reduce, bring, knock, split, buy(?:ing)?, purchase, sell(?:ing)?, get, match, part,
  trade, have, hoping, think(?:ing)?, like, prefer, (?<=i |we )want, budget, limit, max, maximum,
  compromise, middle, negotiate, looking, interested, work, chance, difference, half ?way, highest,
  most, stick, firm, increase, raise, open, good, happy, comfortable, fine, ok, okay,
  (?<=my |my \\w+ |fair )price`);
const PROPOSES = new RegExp(
  `(?:${BARGAINS}(?:(?: \\S+){1,7}? (?:for|at|to|of|is|would be))?|${anyOf("for, (?:im|in) at, to be, (?:how|what) a?bout, hows, why not, how does, how would, if (?:i|we) \\w+, (?:i|ive|we) (?:only )?got")})${FILLER}$`,
);
const PROPOSES_AFTER = new RegExp(
  `^${anyOf(`
    and (?:you|we|its|ill|i|im), max, tops, at most, cash, works?, (?:would|will) (?:work|allow),
    sounds? (?:good|fair),
    (?:is|would be|seems?)(?: \\w+){0,4} (?:my|me|i|all|fair\\w*|reasonable|fine|good|great|better|perfect|ok|okay|about|possible|most|max\\w*|highest|best)`)}`,
);
const STANDS_ALONE = new RegExp(
  `^(?:${anyOf(`
    ok, okay, yes, yeah, sure, alright, hm+, so, and, or, well, fine, probably, perhaps, would, will,
    does, is, deal, at, but, another, somewhere, between, (?:an? )?(?:unit )?price(?: of)?, total, x`)} ?)*$|${anyOf("so, maybe, say, then, now, and, to, about, around")}$`,
);
const LIMIT = new RegExp(
  `${anyOf("up to, budget, limit, max, maximum")}${FILLER}$|\\bwas \\w+ing\\b`,
);

/** "I can't go above 570" proposes 570, despite the negation. */
const CEILING = new RegExp(
  `${NEGATION}.* ${anyOf("more than, higher than, above, over, past, beyond, exceed")}$`,
);
const DOUBTED = oneOf("(?:dont|not) (?:think|know|sure), doubt");
/** The amount is a fact about something else, or the shopper speaks of paying without offering to. */
const CITED = new RegExp(
  `${anyOf(`
    than(?: pay)?, instead of, from, your(?: \\w+){0,2} (?:offer|price|counteroffer),
    your(?: \\w+ of)?, costs?(?: were)?, appreciate you(?: \\w+){1,2}, (?<!if i )paid, number, over,
    listed, asking, said, offered, saw, seen, found, sold, bought, spent, got (?:mine|one), worth,
    others \\w+, coupon, (?:do )?you (?:have|want)(?: anything)?,
    (?:get|buy) (?:it|one) (?:at|from|on) (?!you)\\w+ for, (?:expect|want) me to pay,
    (?:do|should) i (?:have to )?pay, usually pay, (?:withdraw|retract|cancel) my \\w+,
    (?:go|come) up(?! to| with)`)}${FILLER}$`,
);
/** The words after the amount refuse it or say what else it is: "600 is too much", "$20 shipping". */
const DISMISSED_AFTER = new RegExp(
  `^(?:(?:is|seems?|sounds?|would be)(?: \\w+){0,4} ${anyOf(`
    too, steep, high, higher, expensive, much, more than, outside, over, above, beyond, pushing,
    a lot`)}|(?:is |does |will |would )?${NEGATION}(?! more)|${anyOf(`
    was, elsewhere, online, (?:on|at) (?:ebay|amazon), warranty,
    (?:for |in )?(?:shipping|delivery|tax), fee, deposit, extra, more, coupon, rebate, back, down,
    (?:in )?store credit`)})`,
);

export function useOf({ before, after }: WrittenAmount): AmountUse {
  if (CEILING.test(before)) return "limit";
  if ([NEGATED, DOUBTED, CITED, OF_OTHERS].some((words) => words.test(before))) return "dismissed";
  if (DISMISSED_AFTER.test(after)) return "dismissed";
  if (PROPOSES.test(before)) return LIMIT.test(before) ? "limit" : "proposed";
  if (PROPOSES_AFTER.test(after)) return "proposed";
  return STANDS_ALONE.test(before) && !/^(?:is|was|at) /.test(after) ? "stated" : "unknown";
}
