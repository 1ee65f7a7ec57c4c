import type { Figure } from "./figures.js";
import { anyOf, NEGATION, pattern } from "./phrases.js";

/** What a shopper does with a figure: puts it forward, only names it, or sets it aside. */
export type Role = "proposed" | "named" | "set_aside";

const HEDGES = `(?: ${anyOf(`
  a, an, the, of, to, at, for, with, on, is, be, it, them, this, that, me, you, up, down, price,
  like, about, around, maybe, say, just, only, even, closer, more, towards?, as, high, low, total`)})*`;

/** One of these phrases, then nothing of weight before the figure. */
function leadsUp(phrases: string): RegExp {
  return pattern(`${anyOf(phrases)}${HEDGES}$`);
}

const PROPOSES = leadsUp(`
  how about, what about, hows, why not, how does, how would, do, pay, paying, offer, offering, bid,
  counter, counter-?offer, take, taking, accept, consider, give, go, going, come, meet, middle,
  settle, agree, swing, manage, afford, spend, spare, make it, call it, lets say, propose, suggest,
  lower, drop, reduce, bring, knock, buy, get, sell, match, budget, limit, max, maximum, have, got,
  hoping, thinking, difference, for`);
const PROPOSES_AFTER = pattern(
  `^${anyOf(`
    and (?:you|we|its|ill|i will|im), is (?:my|all|as (?:high|far)), (?:is|would be) fair, max, tops,
    is the (?:most|max|highest|best), works?, would work, will work, sounds? (?:good|fair), cash`)}`,
);

const CEILING = pattern(
  `${NEGATION}.* ${anyOf("more than, higher than, above, over, past, beyond, exceed")}$`,
);
/** A negation reaches the figure unless a new subject comes between them. */
const NEGATED = pattern(`${NEGATION}(?<!why not)(?: (?!(?:i|ill|id|you|we|how|what|so)\\b)\\S+)*$`);
const DOUBTED = pattern(anyOf("dont (?:think|know|see), do not think, not sure, doubt, no way"));
const CITED = leadsUp(`
  instead of, rather than, from, than, listed, listing, lists?, asking, posted, said, says, quoted,
  you want, you wanted, you offered, your (?:\\w+ )?(?:offer|price), your, retails?, costs?, worth,
  sells, sold, selling, goes, new, paid, spent, was, were, saw, seen, found, has it,
  save, shipping, delivery, tax, fee, warranty, deposit, floor, margin, minimum, model, size,
  version, number, order, over, above`);
const TURNED_DOWN = pattern(
  `^(?:(?:is|seems?|sounds?|feels?|would be|thats)(?: \\w+){0,4} ${anyOf(`
    too, steep, high, pricey, expensive, much, more than, out of, outside, over, above, beyond, not,
    pushing, a lot, ridiculous, crazy`)}|(?:is |does |will |would )?${NEGATION}(?! more)|${anyOf(`
    too, elsewhere, (?:for|in|of) (?:shipping|delivery|tax), shipping, delivery, fee, deposit, extra,
    more, gift, coupon, voucher, new`)})`,
);
const ASKS_FOR_FACTS = pattern(
  `^${anyOf("is, are, was, does, did, why, when, where, which, what")}`,
);
const ASKS_FOR_ASSENT = pattern(
  anyOf("ok, okay, work, possible, acceptable, fair, enough, doable"),
);
const STANDS_ALONE = pattern(
  `(?:^|${anyOf("ok, okay, so, and, or, then, well, fine, probably, perhaps, maybe, say, at, to, think, would, will, does, about, around, least")})$`,
);

/** "Another $20" is no bid, though "another $20 off" is. */
const ADDED = leadsUp("extra, another");

export function roleOf({ unit, before, after }: Figure): Role {
  if (CEILING.test(before)) return "proposed";
  if (NEGATED.test(before) || DOUBTED.test(before) || TURNED_DOWN.test(after)) return "set_aside";
  if (CITED.test(before) && !/\b(?:how|what) about$/.test(before)) return "set_aside";
  if (ADDED.test(before) && !after.startsWith("off")) return "set_aside";
  if (/^(?:why(?! not)|when|where|which|does it)\b/.test(before)) return "set_aside";
  if (PROPOSES.test(before) || PROPOSES_AFTER.test(after)) return "proposed";
  if (ASKS_FOR_FACTS.test(before) && !ASKS_FOR_ASSENT.test(after)) return "set_aside";
  return unit !== "bare" || STANDS_ALONE.test(before) ? "named" : "set_aside";
}
