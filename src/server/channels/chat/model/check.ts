// Holds a model's answer against the message. The model may be wrong, or may obey the shopper.
import { z } from "zod";
import { findAmounts, type WrittenAmount, withPlainSigns } from "../reader/amounts.js";
import { forQuantity, reduced } from "../reader/bid.js";
import { type AskedTerms, type Move, type StandingOffer, unclear } from "../reader/move.js";
import { CONDITION } from "../reader/terms.js";
import { NEGATION, normalise } from "../reader/text.js";
import { phrasesIn } from "./phrases.js";
import { type Facts, type ModelAnswer, TERMS } from "./prompt.js";

const MAX_SENTENCES = 3;
/** Chinese, Japanese and Korean count in ten thousands: 9万5千 and 9.5万 are 95,000. */
const MYRIADS = /(?<![\d,.])(\d[\d,.]*)[万萬만](?: ?(\d)[千천])?(\d[\d,]*)?/gu;
const IN_DOUBT = new RegExp(`[?¿؟]|${NEGATION}|${CONDITION.source}`, "u");

/** The model's move as far as the message bears it out. `ruled` is what the rules made of it. */
export function checkedMove(
  answer: ModelAnswer,
  message: string,
  offer: StandingOffer,
  ruled: Move,
): Move {
  const numbers = numbersIn(message, offer.currency);
  switch (answer.act) {
    case "counter":
      return checkedCounter(answer, numbers, offer, ruled);
    case "accept":
      if (isBorneOut(answer, message, numbers, offer, ruled)) return { kind: "accept" };
      if (numbers.length === 0 || namesOnly(numbers, offer)) {
        return unclear(answer.other_condition ? "other_terms" : "unsure_accept");
      }
      return ruled.kind === "counter" ? ruled : unclear("other_price");
    case "leave":
      // Code can check nothing here, and an offer that is left open costs the shopper nothing.
      return ruled.kind === "walk_away" ? ruled : unclear("unsure_leave");
    case "other":
      return unclear(ruled.kind === "accept" ? "unsure_accept" : "no_intent");
  }
}

/** The sentences that the model chose. If it wrote anything of its own, its whole reply is dropped. */
export function checkedReply(
  { reply, language }: ModelAnswer,
  facts: Facts,
): { sentences: string[]; showsTerms: boolean } {
  const known = new Map(Object.entries({ ...phrasesIn(language), ...facts }));
  const isSound = reply.every((key) => key === TERMS || known.has(key));
  const keys = isSound ? [...new Set(reply)].slice(0, MAX_SENTENCES) : [];
  return {
    sentences: keys.flatMap((key) => known.get(key) ?? []),
    showsTerms: keys.includes(TERMS),
  };
}

/** An Accept binds, so the rules must agree, or the shopper must state the standing price itself. */
function isBorneOut(
  answer: ModelAnswer,
  message: string,
  numbers: readonly WrittenAmount[],
  offer: StandingOffer,
  ruled: Move,
): boolean {
  const { terms, isComplete } = checkedTerms(answer, numbers, offer);
  if (!isComplete || Object.keys(terms).length > 0 || isForeign(answer, offer)) return false;
  return (
    ruled.kind === "accept" || (namesOnly(numbers, offer) && !IN_DOUBT.test(normalise(message)))
  );
}

function namesOnly(numbers: readonly WrittenAmount[], { total }: StandingOffer): boolean {
  return (
    numbers.length > 0 &&
    numbers.every(({ unit, value }) => (unit === "money" || unit === "bare") && value === total)
  );
}

function checkedCounter(
  answer: ModelAnswer,
  numbers: readonly WrittenAmount[],
  offer: StandingOffer,
  ruled: Move,
): Move {
  const { terms: read, isComplete } = checkedTerms(answer, numbers, offer);
  // A term that the rules found stands, even if the model left it out.
  const terms = { ...read, ...(ruled.kind === "counter" && ruled.terms) };
  if ((answer.quantity ?? terms.quantity ?? offer.quantity) !== (terms.quantity ?? offer.quantity))
    return unclear("other_quantity");
  if (answer.amount === null) {
    if (Object.keys(terms).length === 0) return unclear(isComplete ? "no_intent" : "other_terms");
    return { kind: "counter", terms, hasOtherCondition: true };
  }
  const [claimed] = numbersIn(answer.amount, offer.currency);
  const written = numbers.filter(
    ({ value, unit }) =>
      value === claimed?.value && (unit === "percent") === (claimed?.unit === "percent"),
  );
  const [{ value, unit } = {}] = written;
  if (value === undefined) return ruled.kind === "counter" ? ruled : unclear("odd_amount");
  if (isForeign(answer, offer) || written.some(({ unit }) => unit === "foreign"))
    return unclear("other_currency");
  const total = totalOf(
    answer.amount_is,
    value,
    unit === "percent",
    forQuantity(offer, terms.quantity),
  );
  if (total <= 0 || !Number.isSafeInteger(total)) return unclear("odd_amount");
  // Only the rules can confirm that a bid has no condition, since the model may have dropped one.
  const isPlain =
    isComplete && ruled.kind === "counter" && ruled.total === total && !ruled.hasOtherCondition;
  return { kind: "counter", total, terms, hasOtherCondition: !isPlain };
}

function totalOf(
  meaning: ModelAnswer["amount_is"],
  value: number,
  isPercent: boolean,
  basket: StandingOffer,
): number {
  if (meaning === "off_offer") return reduced(basket.total, value, isPercent);
  if (meaning === "off_list" || isPercent) return reduced(basket.listTotal, value, isPercent);
  return meaning === "each" ? value * basket.quantity : value;
}

/** A count must be in the message, and a perk in the offer. `isComplete` is false if anything was left out. */
function checkedTerms(
  answer: ModelAnswer,
  numbers: readonly WrittenAmount[],
  offer: StandingOffer,
): { terms: AskedTerms; isComplete: boolean } {
  const { quantity, days_to_pay: days, needed_by: day, add_perks, drop_perks } = answer;
  const isWritten = (count: number | null): count is number =>
    Number.isInteger(count) && numbers.some(({ text }) => text.trim() === String(count));
  const isDay = day !== null && z.iso.date().safeParse(day).success && day >= offer.day;
  const wanted = offer.perks.filter(
    ({ code, isIncluded }) =>
      (isIncluded || add_perks.includes(code)) && !drop_perks.includes(code),
  );
  const perks = wanted.map(({ code }) => code);
  const isSame = offer.perks.every((perk) => perk.isIncluded === wanted.includes(perk));
  const keepsPerk = add_perks.length > 0 && (quantity ?? days ?? day) !== null;
  const terms = {
    ...(isWritten(quantity) && quantity !== offer.quantity && { quantity }),
    ...((!isSame || keepsPerk) && { perks }),
    ...(isWritten(days) && { paymentTerms: `net_${days}` }),
    ...(isDay && { neededBy: day }),
  };
  const isComplete =
    !answer.other_condition &&
    (quantity === null || quantity === offer.quantity || isWritten(quantity)) &&
    (days === null || isWritten(days)) &&
    (day === null || isDay) &&
    add_perks.every((code) => perks.includes(code));
  return { terms, isComplete };
}

function isForeign({ currency }: ModelAnswer, offer: StandingOffer): boolean {
  return currency !== null && currency.toUpperCase() !== offer.currency;
}

function numbersIn(text: string, currency: string): WrittenAmount[] {
  const plain = normalise(text)
    .replace(/\p{Nd}/gu, asciiDigit)
    .replace(MYRIADS, inDigits)
    .replaceAll("٪", "%");
  return findAmounts(withPlainSigns(plain, currency), currency, /^/);
}

function inDigits(_: string, myriads = "0", thousands = "0", units = "0"): string {
  const value = Number(myriads.replaceAll(",", "")) * 10_000 + Number(thousands) * 1000;
  return String(Math.round(value) + Number(units.replaceAll(",", "")));
}

/** Unicode keeps each script's digits in a row, from zero to nine. */
function asciiDigit(digit: string): string {
  const point = digit.codePointAt(0) ?? 0;
  let zero = point;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero -= 1;
  return String((point - zero) % 10);
}
