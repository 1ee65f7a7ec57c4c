import { decimalsOf, parseMoney } from "../../../../protocol/money.js";
import { CellFault, isSign, readNumeral, standsFor } from "../../../../protocol/written-amounts.js";
import { anyOf } from "./text.js";

/** A number in a message that may be a price. */
export interface WrittenAmount {
  readonly text: string;
  /** `bare` has no currency sign or word, and `foreign` has another currency's. */
  readonly unit: "money" | "bare" | "foreign" | "percent";
  /** Minor units, or basis points for a percentage. Undefined unless it is exact and positive. */
  readonly value: number | undefined;
  /** The words on either side, up to the neighbouring amount. */
  readonly before: string;
  readonly after: string;
}

const SPOKEN_SIGNS = new Map(
  "dollar=$ buck=$ pound=£ quid=£ yen=¥ yuan=cny rupee=rs canadian=cad australian=aud peso=mxn franc=chf"
    .split(" ")
    .map((pair) => pair.split("=") as [string, string]),
);
/** A word or sign beside a number. ALL is a word too: "550 all in". */
const BESIDE_NUMBER =
  /(?<=\d(?: ?k)? ?(?:in |\()?)(?!all\b(?! in total))\p{L}+(?![\p{L}\p{Sc}])|(?<!\p{L})(?!all )(?:\p{L}{0,2}\p{Sc}|\p{L}+(?= ?\p{Sc}?\d))|\p{Sc}/gu;
const NUMBER =
  /(?<minus>(?<![\p{L}\d])-)?(?<lead>(?:[$¤] ?){1,2})?(?<![\d.,#/:]|[a-z]-?)(?<digits>\d+(?:[.,']\d+| \d{3}(?!\d))*)(?: ?(?<scale>k|grand|thousand|hundred)\b)?(?<trail> ?%|(?: ?(?:in |\()?[$¤](?! ?\d)){1,2})?/gu;
const ZEROS: Record<string, number> = { hundred: 2, k: 3, grand: 3, thousand: 3 };
/** How many characters are kept on either side of an amount. It bounds the cost of matching them. */
const CONTEXT_LENGTH = 80;

/** A number with no currency is a price only before one of these words: "300 bags" is not. */
export const FOLLOWS_PRICE = new RegExp(
  `^(?![a-z"”]|[/:]\\d|-[a-z]|-\\d+-) ?(?:$|[^\\p{L}\\d ]|${anyOf(`
    and, or, to, for, if, is, its, thats, would, will, could, can, might, seems?, sounds?,
    works?, be, then, so, as, since, because, with, without, in, on, at, instead, though, i, ill,
    id, im, you, we, it, that, this, cash, total, each, apiece, per, an?, all, altogether, even,
    flat, firm, max, tops, final, now, right, today, tonight, please, ok, okay, deal, off, less,
    cheaper, lower, plus, from, obo, possible, acceptable, doable, but, range, which, when, by,
    just, paid, including, shipped, delivered, take, how, what, do, does, fair, too, out`)})`,
  "u",
);

/** Writes each sign, code or name of the offer's currency as $, and of any other as ¤. */
export function withPlainSigns(text: string, currency: string): string {
  return text.replace(BESIDE_NUMBER, (word) => {
    const sign = SPOKEN_SIGNS.get(word.replace(/s$/, "")) ?? word;
    if (standsFor(sign, currency)) return "$";
    if (isSign(sign) && !/^(?:try|top|ft|r)$/.test(sign)) return "¤";
    // The space may be missing, as in "of$50".
    return word.replace(/\p{Sc}/u, (symbol) => (standsFor(symbol, currency) ? " $" : " ¤"));
  });
}

/** The numbers that may be prices, in text with plain signs. `follows` tests what comes after a bare one. */
export function findAmounts(
  text: string,
  currency: string,
  follows = FOLLOWS_PRICE,
): WrittenAmount[] {
  const matches = [...text.matchAll(NUMBER)].filter(
    ({ 0: { length }, index, groups }) =>
      groups?.lead ||
      groups?.trail ||
      follows.test(text.slice(index + length, index + length + CONTEXT_LENGTH)),
  );
  return matches.map(({ 0: found, index, groups = {} }, position) => {
    const { minus, lead = "", digits = "", scale = "", trail = "" } = groups;
    const previous = matches[position - 1];
    const before = text.slice(previous ? previous.index + previous[0].length : 0, index);
    const after = text.slice(index + found.length, matches[position + 1]?.index);
    const unit = unitOf(lead + trail);
    // Basis points are to a percentage as cents are to a dollar.
    const value = toMinor(digits, ZEROS[scale] ?? 0, unit === "percent" ? "USD" : currency);
    const isGarbled = minus || /^[a-z]|^ (?:million|cents?)\b/.test(after);
    return {
      ...{ text: found, unit, value: isGarbled ? undefined : value },
      before: before.slice(-CONTEXT_LENGTH).trim(),
      after: after.slice(0, CONTEXT_LENGTH).trim(),
    };
  });
}

function unitOf(signs: string): WrittenAmount["unit"] {
  if (signs.includes("%")) return "percent";
  return signs.includes("¤") ? "foreign" : signs ? "money" : "bare";
}

/** `zeros` are those that a word such as "k" adds. */
function toMinor(digits: string, zeros: number, currency: string): number | undefined {
  const numeral = readNumeral(digits);
  if (numeral instanceof CellFault) return undefined;
  const { whole, fraction, ambiguous, mark } = numeral;
  // "1.250" is a thousand and more, unless the currency has three decimals.
  const shift = zeros || (ambiguous && !(mark === "." && decimalsOf(currency) === 3) ? 3 : 0);
  const scaled = `${whole}${fraction.slice(0, shift).padEnd(shift, "0")}.${fraction.slice(shift)}`;
  const parsed = parseMoney(scaled.replace(/\.?0*$/, ""), currency);
  return "amount" in parsed && parsed.amount > 0 ? parsed.amount : undefined;
}
