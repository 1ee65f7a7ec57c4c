// An Accept or a Reject cannot be taken back. So one clause must state it outright, every other
// clause must be a courtesy, and no word may qualify it.
import { CONDITION, DEAL } from "./terms.js";
import { anyOf, NEGATION, NUMBER_WORD, oneOf } from "./text.js";

// PRICE stands for the offer's price. Normalised text is lower case, so a shopper cannot type it.
const THE_DEAL = `(?:(?:the|your|this|that) (?:\\w+[ -]){0,2}${DEAL}|PRICE)`;
const BUYING = `${anyOf("buy(?:ing)?, pay(?:ing)?, purchas(?:e|ing), selling, trad(?:e|ing), proceed, go ahead")}(?: \\w+){0,7}? ${THE_DEAL}`;
const CLOSING = `${anyOf("do, make, finali[sz]e, complete, conclude, close, (?:proceed|go|go ahead|move forward) with")} ${THE_DEAL}`;
const GLAD =
  "(?:(?:im|am|are|(?:id|would) be)(?: \\w+)? (?:happy|glad|pleased|ready|willing)|(?:id|would) like) to";
/** A verb needs its subject, because "please accept" and "take it" tell the store what to do. */
const ACCEPTS = new RegExp(
  `(?:^(?:(?:ok|okay|yes|alright|sure) )?|^i (?:understand|appreciate|agree)\\b.* and (?=accept|agree)|\\band (?=i |we |am ))${anyOf(`
    (?:i|we|ill|(?<=and )\\b|(?:i |we )?${GLAD})(?: ?(?:will|can|gladly|happily|hereby))* ?(?:accept|agree (?:to|on|with))(?: ${THE_DEAL}| ${BUYING}| (?:it|this|that)(?=[.,!]|$)|(?=[.,!]|$)),
    (?:ill|i will|we will) (?:take|buy) (?:it|them|(?!PRICE)${THE_DEAL}),
    (?:i |we )?${GLAD} (?:${BUYING}|${CLOSING}), (?:lets|we can) ${CLOSING}, PRICE it is,
    (?:(?:the|your|a) \\w+ of )?${THE_DEAL} (?:works|is (?:agreeable|acceptable)),
    (?:its a |thats a |done |(?:we have|youve got|you have|you got) (?:yourself )?a )?deal(?=[.,!]|$| (?:at|for) PRICE),
    (?:offer )?(?:accept(?:ed)?|sold)(?=[.!]?$)`)}` +
    // Whatever follows must leave the phrase's sense alone, as "the price is high" does not.
    `(?=[.,!;]|$| ${anyOf("for, at, of, to, and, as, so, since, with, in, on, from, then, now, each, total, thanks, which, PRICE")})`,
);
const COURTESY = new RegExp(
  `^\\S+$|${anyOf(`
    PRICE, thanks?, appreciat\\w+, hello, hi, dear, ok, understand\\w*, agree\\w*, fair\\w*,
    reasonable, acceptable, good, great, glad, happy, pleas(?:ed|ure), works, compromise, middle,
    budget, profit, costs?, benefi\\w+, forward, proceed, go ahead, finali[sz]ed?, complete,
    transaction, trade, deal, negotiat\\w+, checkout, link, let me know, consideration, approval,
    offer, price, excellent, perfect, wonderful, business, satisf\\w+, value, meet\\w*, exchange,
    purchase, needs, goals, excited, lets, enjoy, (?:send|transfer)(?: over)? the, payment`)}`,
);
const QUALIFIED = new RegExp(
  `${NEGATION}|${CONDITION.source}|[^\\p{Script=Latin}\\p{Sc} .,!;'-]|\\. ?\\.|[.!] ?-|^then|ahead\\W+accept|${anyOf(`
    but, however, only, except, also, too, instead, when, once, until, before,
    after(?! \\w* ?consider), first, later, tomorrow, maybe, might, may, perhaps,
    would(?! (?:like|be \\w+) to), almost, kidding, joking, ${NUMBER_WORD}(?<!one), wait, anyway,
    bye, off, less, lower, cheaper, better, another, (?<!me |us )as well, nothing, half, dozen, pair,
    for both(?! of| parties| sides), previous, original, earlier,
    (?:at|with|for) my (?:\\w+ )?(?:price|offer|bid), and (?:an?|the) \\w+(?=[.!]|$),
    from (?!you)\\w+, in (?:red|blue|black|white|green)`)}`,
  "u",
);

const LEAVES = new RegExp(
  `^(?:${anyOf("ok, no, so, well, sorry, but, unfortunately, i think, im afraid")} )*${anyOf(`
    no deal, no thanks?(?: you)?, (?:good ?)?bye, forget it,
    (?:im|i am|we are) (?:walking away|out|leaving),
    (?:im |i am |we are )?(?:not|no longer) interested(?: anymore)?,
    (?:ill |i will |we will |i |we )?(?:have to |must )?(?:pass|walk away|decline|reject|(?:look|shop|buy) elsewhere)`)}(?: (?:on )?(?:it|this|${THE_DEAL}))?(?: this time| then| thanks)?[.,!;]*$`,
);
const REGRET = oneOf(`
  ^no\\W*$, ^ok, thanks?, sorry, appreciate, understand, unfortunately, luck,
  too (?:expensive|high|much|far apart), budget, (?:cant|cannot) (?:afford|accept)`);
/** A threat to leave is a way to haggle. */
const HAGGLES = new RegExp(
  `\\?|${CONDITION.source}|${anyOf("or, otherwise, another, better, lower")}`,
);
/** Words that end the talk, however the rest is put. A price beside them is no longer a bid. */
export const PARTING = oneOf(`
  best of luck, impasse, too far apart,
  (?:will|must|i|we) (?:have to )?(?:reject|end (?:the |our |this )?negotiations?)`);

export const ASSENT = oneOf(
  "accept(?:ed)?, agreed?, deal, take it, ok, okay, yes, sure, sounds good, works, go ahead",
);

export function isAcceptance(clauses: readonly string[]): boolean {
  const plain = clauses.map((words) =>
    words
      .replace(/[👍🤝🎉🙂😊]/gu, "")
      .replace(/ +/g, " ")
      .trim(),
  );
  return (
    !QUALIFIED.test(plain.join(" ").replace(/(?<=let me know) (?:if|when)/g, "")) &&
    plain.some((words) => ACCEPTS.test(words)) &&
    plain.every((words) => ACCEPTS.test(words) || COURTESY.test(words) || !words)
  );
}

export function isRejection(clauses: readonly string[]): boolean {
  return (
    mayReject(clauses) &&
    !HAGGLES.test(clauses.join(" ")) &&
    clauses.every((words) => LEAVES.test(words) || REGRET.test(words))
  );
}

export function mayReject(clauses: readonly string[]): boolean {
  return clauses.some((words) => LEAVES.test(words));
}
