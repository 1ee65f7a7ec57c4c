// Puts a message into the plain form that the reader's patterns are written for.

const SMALL = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
  fifteen sixteen seventeen eighteen nineteen`.split(/\s+/);
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const NUMBER_VALUES = new Map([
  ...SMALL.map((word, value) => [word, value] as const),
  ...TENS.map((word, index) => [word, 20 + 10 * index] as const),
]);

export const NUMBER_WORD = anyOf([...NUMBER_VALUES.keys()].join(", "));
const SCALE = anyOf("hundred, thousand");
const SPELLED_NUMBER = new RegExp(
  `(?:${NUMBER_WORD}|\\ba(?= ${SCALE}))(?:[ -]${NUMBER_WORD}| ${SCALE}(?: and(?= ${NUMBER_WORD}))?){0,12}`,
  "g",
);

const CLAUSE_END = /(?<=[!?;])|(?<=[.,])(?!\d)|(?<=\D,)| - | (?=but |however )/;

/** Patterns match normalised text, so "can't" is written "cant". */
export const NEGATION = anyOf(`
  not, no, never, cannot, cant, wont, dont, doesnt, didnt, isnt, wouldnt, couldnt, shouldnt,
  arent, aint, wasnt, werent, havent, hasnt, shant, hardly, impossible, unable, unwilling,
  refuse, reject, decline`);

/** A negation applies to what comes next, unless a new subject, such as "I", comes between them. */
export const NEGATED = new RegExp(
  `${NEGATION}(?<!why not)(?: (?!(?:i|ill|id|you|we|how|what|so)\\b)[^\\s.,!?;]+)* ?$`,
);

/** Lower case, single spaces, no apostrophes in words, and numbers in digits. */
export function normalise(message: string): string {
  return message
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\p{Cf}*_§]|<\/?\w+>|(?<=\p{L}):(?= )/gu, "")
    .replace(/\bwe['’‘`]ll\b/g, "we will")
    .replace(/(?<=\p{L})['’‘`](?=\p{L})/gu, "")
    .replace(/\p{Pd}|−/gu, "-")
    .replace(/[\r\n]+/g, " ; ")
    .replace(/\s+/g, " ")
    .replace(/ ?\bper ?cent\b| %/g, "%")
    .replace(/\bhalf (?:off|(?:the )?price)\b/g, "50% off")
    .replace(SPELLED_NUMBER, (spelled) => (spelled === "one" ? spelled : toDigits(spelled)))
    .trim();
}

/** Each clause keeps its closing punctuation. The point in 12.50 does not end a clause. */
export function clausesOf(text: string): string[] {
  return text
    .split(CLAUSE_END)
    .map((clause) => clause.trim())
    .filter(Boolean);
}

/** A pattern for any of these comma-separated phrases, each itself a pattern, as whole words. */
export function anyOf(phrases: string): string {
  const list = phrases.trim().split(/,\s+/);
  return `\\b(?:${list.join("|")})\\b`;
}

export function oneOf(phrases: string): RegExp {
  return new RegExp(anyOf(phrases), "u");
}

/** "five hundred and fifty" is 550. "five fifty" could be 550 or 5.50, so it is left in words. */
function toDigits(spelled: string): string {
  let thousands = 0;
  let rest = 0;
  for (const word of spelled.split(/[ -]/)) {
    if (word === "hundred") rest *= 100;
    else if (word === "thousand") [thousands, rest] = [thousands + rest * 1000, 0];
    else if (word !== "and") {
      const value = NUMBER_VALUES.get(word) ?? 1;
      const fits = rest % 100 === 0 || (rest % 10 === 0 && rest % 100 >= 20 && value < 10);
      if (!fits) return spelled;
      rest += value;
    }
  }
  return String(thousands + rest);
}
