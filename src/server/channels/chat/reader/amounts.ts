import { decimalsOf, type Minor, parseMoney } from "../../../../protocol/money.js";
import { anyOf } from "./text.js";

/** A number in a clause that may be a price. */
export interface WrittenAmount {
  readonly text: string;
  /** `bare` has no currency sign or word, and `foreign` has another currency's. */
  readonly unit: "money" | "bare" | "foreign" | "percent";
  /** Minor units, or basis points for a percentage. Undefined unless it is exact and positive. */
  readonly value: number | undefined;
  /** The clause's words on either side, up to the neighbouring amount. */
  readonly before: string;
  readonly after: string;
}

const DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP BRL";
const CURRENCIES_BY_NAME: readonly (readonly [RegExp, string])[] = [
  [/^(\$|dollars?|bucks?)$/, DOLLARS],
  [/^(€|euros?)$/, "EUR"],
  [/^(£|pounds?|quid)$/, "GBP"],
  [/^(¥|yen|yuan)$/, "JPY CNY"],
  [/^(₹|rupees?)$/, "INR"],
  [/^₩$/, "KRW"],
  [/^us\$$/, "USD"],
  [/^(ca?\$|canadian)$/, "CAD"],
  [/^(au?\$|australian)$/, "AUD"],
  [/^nz\$$/, "NZD"],
  [/^hk\$$/, "HKD"],
  [/^sg?\$$/, "SGD"],
  [/^mx\$$/, "MXN"],
  [/^nt\$$/, "TWD"],
  [/^r\$$/, "BRL"],
];
// Not every ISO code: ALL, TRY and TOP are words too.
const CODES = `${DOLLARS} EUR GBP JPY CNY INR KRW CHF SEK NOK DKK PLN ZAR`.toLowerCase().split(" ");

/** A number with no currency is a price only before one of these words: "300 bags" is not. */
const FOLLOWS_PRICE = new RegExp(
  `^ ?(?:$|[^\\p{L}\\d ]|${anyOf(`
    and, or, to, for, if, is, its, thats, would, will, could, can, might, seems?, sounds?,
    works?, be, then, so, as, since, because, with, without, in, on, at, instead, though, i, ill,
    id, im, you, we, it, that, this, cash, total, each, apiece, per, an?, all, altogether, even,
    flat, firm, max, tops, final, now, right, today, tonight, please, ok, okay, deal, off, less,
    cheaper, lower, plus, from, obo, possible, acceptable, doable, but, range, which, when, by,
    just, paid, including, shipped, delivered, take, how, what, do, does, fair, too, out`)})`,
  "u",
);

const ZEROS: Record<string, number> = { hundred: 2, k: 3, grand: 3, thousand: 3 };
/** How many characters are kept on either side of an amount. It bounds the cost of matching them. */
const CONTEXT_LENGTH = 80;

/** Returns a function that finds the amounts in one normalised clause. */
export function amountFinder(currency: string): (clause: string) => WrittenAmount[] {
  const code = `(?:${[...CODES, currency.toLowerCase()].join("|")})`;
  const pattern = new RegExp(
    `(?<minus>(?<![\\p{L}\\d])-)?(?<lead>(?:\\b(?:us|ca?|au?|nz|hk|sg?|mx|nt|r))?\\$|\\p{Sc}|\\b${code})? ?` +
      `(?<![\\d.,#/:]|(?<!${code})\\p{L}-?)(?<digits>\\d+(?:[.,']\\d+| \\d{3}(?!\\d))*)` +
      `(?: ?(?<scale>k|grand|thousand|hundred)\\b)?` +
      `(?: ?(?:in |\\()?(?<trail>%|\\p{Sc}(?! ?\\d)|(?:${code}|dollars?|bucks?|euros?|pounds?|quid|yen|yuan|rupees?|canadian|australian)\\b))?`,
    "gu",
  );

  return (clause) => {
    const matches = [...clause.matchAll(pattern)].filter(({ 0: text, index, groups }) => {
      const next = clause.slice(index + text.length, index + text.length + CONTEXT_LENGTH);
      // Skip a number that is part of a word, a date, a time or a size in inches.
      if (/^(?:\p{L}|[-/:]\d+[-/:]\d|:\d|-\p{L}|["”])/u.test(next) && !groups?.lead) return false;
      return groups?.lead || groups?.trail || FOLLOWS_PRICE.test(next);
    });
    return matches.map(({ 0: text, index, groups = {} }, position): WrittenAmount => {
      const { minus, lead, digits = "", scale = "", trail } = groups;
      const previous = matches[position - 1];
      const start = previous ? previous.index + previous[0].length : 0;
      const before = clause.slice(start, index).slice(-CONTEXT_LENGTH).trim();
      const after = clause.slice(index + text.length, matches[position + 1]?.index);
      const context = { text, before, after: after.slice(0, CONTEXT_LENGTH).trim() };
      if (trail === "%") return { unit: "percent", value: toBasisPoints(digits), ...context };

      const marks = [lead, trail].filter((mark) => mark !== undefined);
      const isOwnCurrency = marks.every((mark) => isMarkOf(mark, currency));
      const garbled = minus || /^\p{L}|^ (?:million|cents?)\b/u.test(after);
      return {
        unit: marks.length === 0 ? "bare" : isOwnCurrency ? "money" : "foreign",
        value: garbled ? undefined : toMinor(digits, ZEROS[scale] ?? 0, currency),
        ...context,
      };
    });
  };
}

/** Reads both 1,250.50 and 1.250,50. A last group of three digits is thousands, unless the currency has three decimals. */
function toDecimal(digits: string, decimals: number): string | undefined {
  const plain = /^(\d+)(?:[.,](\d+))?$/.exec(digits);
  const [, whole, fraction] = plain ?? [];
  if (plain && (fraction?.length !== 3 || (decimals === 3 && digits.includes(".")))) {
    return fraction ? `${whole}.${fraction}` : whole;
  }
  const grouped = /^([1-9]\d{0,2}([.,' ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?$/.exec(digits);
  return grouped?.[1]?.replace(/\D/g, "").concat(grouped[3] ? `.${grouped[3]}` : "");
}

/** `scale` is the number of zeros that a word such as "k" adds. */
function toMinor(digits: string, scale: number, currency: string): Minor | undefined {
  const decimal = toDecimal(digits, scale > 0 ? 3 : decimalsOf(currency));
  if (decimal === undefined) return undefined;
  const [whole, fraction = ""] = decimal.split(".");
  const rest = fraction.slice(scale).replace(/0+$/, "");
  const scaled = whole + fraction.slice(0, scale).padEnd(scale, "0");
  const parsed = parseMoney(rest ? `${scaled}.${rest}` : scaled, currency);
  return "amount" in parsed && parsed.amount > 0 ? parsed.amount : undefined;
}

function toBasisPoints(digits: string): number | undefined {
  const [, whole, fraction = ""] = /^(\d{1,2})(?:[.,](\d{1,2}))?$/.exec(digits) ?? [];
  return (whole && Number(whole + fraction.padEnd(2, "0"))) || undefined;
}

/** Whether a sign, word or code such as "$", "bucks" or "usd" can mean this currency. */
function isMarkOf(mark: string, currency: string): boolean {
  const codes = CURRENCIES_BY_NAME.find(([name]) => name.test(mark))?.[1] ?? mark.toUpperCase();
  return codes.includes(currency);
}
