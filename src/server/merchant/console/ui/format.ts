import { memoize } from "../../../../lib/memoize.js";
import { DAY, HOUR, type Instant, MINUTE } from "../../../../lib/time.js";
import { decimalsOf, formatMoney } from "../../../../protocol/money.js";
import { readTypedAmount } from "../../../../protocol/typed-amounts.js";

export const UNKNOWN = "–";

const COUNT = new Intl.NumberFormat("en");
const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const MONTH = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });

export type MoneyFormat = (amount: string | undefined) => string;

/** Formats the API's decimal strings exactly, without passing through floating point. */
export const moneyIn = memoize(50, (currency): MoneyFormat => {
  const digits = decimalsOf(currency);
  const format = new Intl.NumberFormat("en", {
    style: "currency",
    currency,
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
  return (amount) => (amount === undefined ? UNKNOWN : format.format(amount as `${number}`));
});

/** Text that is unclear is returned as it is, for the operation to refuse. */
export function typedAmount(text: string, currency: string): string {
  const read = readTypedAmount(text, currency);
  return "amount" in read ? formatMoney(read.amount, currency) : text;
}

export function count(value: number): string {
  return COUNT.format(value);
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function share(
  part: string | number | undefined,
  whole: string | number | undefined,
): string {
  const ratio = Number(part) / Number(whole);
  return Number.isFinite(ratio) ? PERCENT.format(ratio) : UNKNOWN;
}

export function score(reputation: number | undefined): string {
  return reputation?.toFixed(2) ?? UNKNOWN;
}

export function monthName(month: string): string {
  return MONTH.format(Date.parse(`${month}-01`));
}

export function hostOf(agent: string): string {
  return agent.replace(/^https:\/\//, "");
}

export function timeLeft(until: string, now: Instant): string {
  const left = Date.parse(until) - now;
  if (left >= 2 * DAY) return plural(Math.floor(left / DAY), "day");
  if (left >= 2 * HOUR) return plural(Math.floor(left / HOUR), "hour");
  return left < MINUTE ? "under a minute" : plural(Math.floor(left / MINUTE), "minute");
}

export function words(code: string): string {
  return sentenceCase(code.replaceAll("_", " "));
}

export function sentenceCase(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
