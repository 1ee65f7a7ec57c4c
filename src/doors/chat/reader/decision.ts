import { anyOf, NEGATION, pattern } from "./phrases.js";

/** Stands in a clause for the offer's own price. No normalised text holds a capital. */
export const THE_PRICE = "PRICE";

const IT = `(?:it|them|that|this|${THE_PRICE}|(?:the|your|this|that) (?:${THE_PRICE} )?(?:offer|deal|price))`;
const ACCEPTS = anyOf(`
  (?:(?:i|we) (?:will |gladly |happily )?|ill |(?:im|i am) happy to |(?:id|i would) like to )?accept(?: ${IT})?,
  (?:ill|well|i will|we will) (?:take|buy) ${IT}, (?:offer )?accepted, (?:i |we )?agreed?(?: to ${IT})?,
  (?:its a |thats a |done |(?:we|you) (?:have|got) (?:yourself )?a |youve got (?:yourself )?a )?deal,
  sold, lets (?:do|go (?:ahead )?with) ${IT}, ${IT} works(?: for (?:me|us))?, ${THE_PRICE} it is`);
const COURTESY = anyOf(`
  ok, okay, yes, yeah, yep, sure, alright, all right, fine, great, perfect, excellent, wonderful,
  awesome, good, then, and, so, now, please, thanks, thank you, (?:very|so) much, cheers, fair enough,
  (?:that |${THE_PRICE} )?sounds (?:good|great|fair), (?:thats|that is|${THE_PRICE} is) (?:fair|fine|great|good),
  (?:(?:at|for|of) )?${THE_PRICE}(?: total| each)?, (?:at|for) that price, i appreciate it, go ahead,
  for (?:your|the) (?:help|offer|discount), (?:proceed|continue|take me) to (?:the )?checkout,
  (?:send|give) (?:me |us |over )?the (?:checkout |discount )?(?:link|code)`);
const ACCEPTING = pattern(ACCEPTS);
const NEGATING = pattern(NEGATION);
const HARMLESS = pattern(`${ACCEPTS}|${COURTESY}|[ .,!;:-]|[👍🤝🎉🙂😊]`, "gu");
const ASSENT = pattern(`${ACCEPTS}|${anyOf("ok, okay, yes, yeah, sure, sounds good")}`);

/**
 * An Accept cannot be taken back, so every word must be known: one acceptance, and courtesies.
 * No list of conditions or negations could be complete.
 */
export function accepts(text: string): boolean {
  return ACCEPTING.test(text) && text.replace(HARMLESS, "") === "";
}

export function mayAccept(text: string): boolean {
  return ASSENT.test(text) && !NEGATING.test(text);
}

const LEAVES = pattern(
  `^(?:${anyOf("ok, okay, no, then, so, well, sorry, but, thanks, i think, im afraid")} )*` +
    anyOf(`
      no deal, no thanks?(?: you)?, (?:(?:im|i am|were|we are) )?(?:not|no longer) interested(?: anymore)?,
      (?:(?:ill|i will|well|we will|i|im going to|im gonna) )?(?:have to |must )?(?:pass|walk away|decline|reject),
      (?:im|i am|were|we are) (?:walking away|out|leaving), (?:ill|i will|we will) (?:look|shop|buy|go) elsewhere,
      (?:good ?)?bye, forget it, never ?mind, cancel`) +
    `(?: ${anyOf("(?:on )?(?:it|this|that|(?:the|your|this) (?:offer|deal))(?: one)?, for now, this time, then, thanks, sorry")})*[ .,!;]*$`,
);
const KEEPS_TALKING = pattern(
  `\\?|${anyOf("if, unless, or, otherwise, else, until, except, without, kidding, maybe, lower, better, can you, could you")}`,
);

/** A threat to leave is a way to haggle, so a condition or a question keeps the chat open. */
export function walksAway(clauses: readonly string[]): boolean {
  const stays = (clause: string): boolean =>
    KEEPS_TALKING.test(clause) || (ACCEPTING.test(clause) && !NEGATING.test(clause));
  return clauses.some((clause) => LEAVES.test(clause)) && !clauses.some(stays);
}
