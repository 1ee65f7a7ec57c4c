// An Accept or a Reject cannot be taken back, and no list of conditions or negations could be
// complete. So a message counts as one only if every clause is a known phrase from start to end.
import { anyOf, NEGATION } from "./text.js";

/** Stands for the offer's price in a clause. Normalised text is lower case, so a shopper cannot type it. */
export const THE_PRICE = "PRICE";

const LEAD_IN = anyOf("ok(?:ay)?(?: then)?, yes, yeah, yep, sure, alright, all right");
const THANKS = `${anyOf("thanks, thank you")}(?: (?:very|so) much)?(?: for (?:your|the) (?:help|offer|discount|time))?`;

const THE_OFFER = `(?:the|your|this|that) (?:${THE_PRICE} )?(?:offer|deal|price)`;
const ITS_TERMS = `(?:${THE_OFFER}|${THE_PRICE})`;
const IT = `(?:it|them|that|this|${THE_OFFER})`;
// A verb needs its subject, because "please accept" and "take it" tell the store what to do. Agreement
// must name the offer, because "let's do that" may answer "Do you want to end this chat?"
const ACCEPTS = anyOf(`
  (?:(?:i|we) (?:will |gladly |happily )?|ill |(?:im|i am) happy to |(?:id|i would) like to )accept(?: ${IT}| ${THE_PRICE})?,
  (?:ill|i will|we will) (?:take|buy) ${IT}, accept(?=[.!]?$), (?:offer )?accepted, sold,
  (?:i|we) agree to ${ITS_TERMS}, lets (?:do|go (?:ahead )?with) ${ITS_TERMS}, ${THE_PRICE} it is,
  (?:its a |thats a |done |(?:we|you) (?:have|got) (?:yourself )?a |youve got (?:yourself )?a )?deal,
  ${ITS_TERMS} works(?: for (?:me|us))?`);
const TO_CHECKOUT = `(?:please )?${anyOf(`
  go ahead, (?:proceed|continue|take me) to (?:the )?checkout,
  (?:send|give) (?:me |us |over )?the (?:checkout |discount )?(?:link|code)`)}(?: please)?`;
const AT_THE_PRICE = `(?:at|for|of) (?:${THE_PRICE}(?: total| each)?|that price)`;
const ACCEPTING = wholeClause(LEAD_IN, ACCEPTS, `${AT_THE_PRICE}|then|now|${THANKS}`);
const AGREEABLE = wholeClause(
  LEAD_IN,
  `${LEAD_IN}|${THANKS}|${TO_CHECKOUT}|${anyOf(`
    fine, great, perfect, excellent, wonderful, awesome, good, cheers, fair enough, i appreciate it,
    (?:that |${THE_PRICE} )?sounds (?:good|great|fair), that works(?: for (?:me|us))?, agreed,
    (?:thats|that is|${THE_PRICE} is) (?:fair|fine|great|good)`)}`,
  `then|${THANKS}`,
);
const HAPPY_EMOJI = /[👍🤝🎉🙂😊]/gu;
const DOUBTFUL_PUNCTUATION = /[^\p{L}\p{N}\p{Sc} .,!;'-]|\.\.|\S-|-\S/u;

/** "Go ahead, accept" tells the store to take the shopper's bid. */
const URGES = /\bgo ahead\W+accept\b/;

const ASSENT = new RegExp(
  `${ACCEPTS}|${anyOf("accept, agreed?, ok, okay, yes, yeah, sure, sounds good, works, lets do, go ahead")}`,
);
const NEGATING = new RegExp(NEGATION);

const REGRET = anyOf("ok, okay, no, then, so, well, sorry, but, thanks, i think, im afraid");
const LEAVING = wholeClause(
  REGRET,
  anyOf(`
    no deal, no thanks?(?: you)?, (?:(?:im|i am|were|we are) )?(?:not|no longer) interested(?: anymore)?,
    (?:(?:ill|i will|we will|i|im going to|im gonna) )?(?:have to |must )?(?:pass|walk away|decline|reject),
    (?:im|i am|were|we are) (?:walking away|out|leaving), (?:ill|i will|we will) (?:look|shop|buy|go) elsewhere,
    (?:good ?)?bye, forget it`),
  anyOf(`
    (?:on )?(?:it|this|that|(?:the|your|this) (?:offer|deal))(?: one)?, for now, this time, then,
    thanks, sorry`),
);
const POLITE_PARTING = wholeClause(
  REGRET,
  `${REGRET}|${THANKS}(?: anyway)?|${anyOf(`
    (?:(?:its|thats|it is|that is) )?(?:still |just )?(?:too (?:expensive|high|much)|(?:over|out of) (?:my|our) budget),
    (?:i|we) (?:cant|cannot) afford (?:it|that), have a (?:good|nice|great) day`)}`,
  "for (?:me|us)|though",
);

/** `text` is the whole message, because what lies between clauses counts too: "Deal. :(" is unclear. */
export function isAcceptance(text: string, clauses: readonly string[]): boolean {
  if (DOUBTFUL_PUNCTUATION.test(text.replace(HAPPY_EMOJI, "")) || URGES.test(text)) return false;
  const plain = clauses.map((words) => words.replace(HAPPY_EMOJI, "").replace(/ +/g, " ").trim());
  return (
    plain.some((words) => ACCEPTING.test(words)) &&
    plain.every((words) => ACCEPTING.test(words) || AGREEABLE.test(words))
  );
}

/** Whether the message sounds like agreement, so that the chat should ask for a plain "I accept". */
export function mayAccept(text: string): boolean {
  return ASSENT.test(text) && !NEGATING.test(text);
}

/** A threat to leave is a way to haggle, so any clause that says more keeps the chat open. */
export function isRejection(clauses: readonly string[]): boolean {
  return (
    clauses.every((words) => LEAVING.test(words) || POLITE_PARTING.test(words)) &&
    mayReject(clauses)
  );
}

export function mayReject(clauses: readonly string[]): boolean {
  return clauses.some((words) => LEAVING.test(words));
}

/** Matches one of the phrases, with any of the words that may come before and after it. */
function wholeClause(before: string, phrases: string, after: string): RegExp {
  return new RegExp(`^(?:${before} )*(?:${phrases})(?: (?:${after}))*[ .,!;]*$`);
}
