import { anyOf, pattern } from "./phrases.js";

const SMALL = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
  fifteen sixteen seventeen eighteen nineteen`.split(/\s+/);
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const VALUES = new Map([
  ...SMALL.map((word, value) => [word, value] as const),
  ...TENS.map((word, index) => [word, 20 + 10 * index] as const),
]);

const WORD = anyOf([...VALUES.keys()].join(", "));
const SCALE = anyOf("hundred, thousand");
const SPELLED = pattern(
  `(?:${WORD}|\\ba(?= ${SCALE}))(?:[ -]${WORD}| ${SCALE}(?: and(?= ${WORD}))?){0,12}`,
  "g",
);

/** "five hundred and fifty" is 550. "five fifty" may be 5.50 too, so it stays as it is. */
function toDigits(spelled: string): string {
  let thousands = 0;
  let rest = 0;
  for (const word of spelled.split(/[ -]/)) {
    if (word === "hundred") rest *= 100;
    else if (word === "thousand") [thousands, rest] = [thousands + rest * 1000, 0];
    else if (word !== "and") {
      const value = VALUES.get(word) ?? 1;
      const fits = rest % 100 === 0 || (rest % 10 === 0 && rest % 100 >= 20 && value < 10);
      if (!fits) return spelled;
      rest += value;
    }
  }
  return String(thousands + rest);
}

/** Lower case, single spaces, no apostrophes in words, and numbers in digits. */
export function normalise(message: string): string {
  return message
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\p{Cf}*_]/gu, "")
    .replace(/\bwe['’‘`]ll\b/g, "we will")
    .replace(/(?<=\p{L})['’‘`](?=\p{L})/gu, "")
    .replace(/\p{Pd}|−/gu, "-")
    .replace(/[\r\n]+/g, " ; ")
    .replace(/\s+/g, " ")
    .replace(/ ?\bper ?cent\b| %/g, "%")
    .replace(/\bhalf (?:off|(?:the )?price)\b/g, "50% off")
    .replace(SPELLED, (spelled) => (spelled === "one" ? spelled : toDigits(spelled)))
    .trim();
}

const CLAUSE_END = /(?<=[!?;])|(?<=[.,:])(?!\d)|(?<=\D[,:])| - | (?=but |however )/;

/** Each clause keeps its closing mark. The point in 12.50 ends nothing. */
export function clausesOf(text: string): string[] {
  return text
    .split(CLAUSE_END)
    .map((clause) => clause.trim())
    .filter((clause) => /[\p{L}\p{N}?]/u.test(clause));
}
