// How Stripe writes amounts, and which it can charge. From https://docs.stripe.com/currencies.

import { type StoreConfig, sectionOf } from "../../../config/store.js";
import { decimalsOf, type Minor } from "../../../protocol/money.js";

const UNSUPPORTED = "BTN CUP ERN IQD IRR KPW LYD MRU SDG SSP SYP TMT VED VES ZWG".split(" ");

/** Stripe's decimals, where they are not ISO's. */
const DECIMALS: Readonly<Record<string, number>> = { ISK: 2, UGX: 2, MGA: 0 };

/** In Stripe's units. It judges other currencies by the day's rate, which only it knows. */
// biome-ignore format: a table
const MINIMUMS: Readonly<Record<string, number>> = {
  AED: 200, AUD: 50, BGN: 100, BRL: 50, CAD: 50, CHF: 50, CZK: 1500, DKK: 250, EUR: 50, GBP: 30,
  HKD: 400, HUF: 17_500, INR: 50, JPY: 50, MXN: 1000, MYR: 200, NOK: 300, NZD: 50, PLN: 200,
  RON: 200, SEK: 300, SGD: 50, THB: 1000, USD: 50,
};

/** These hold for every payment method. Cards allow more. */
const MAX_DIGITS: Readonly<Record<string, number>> = { IDR: 12, COP: 10, INR: 9 };
const USUAL_MAX_DIGITS = 8;

function extraDecimals(currency: string): number {
  const iso = decimalsOf(currency);
  return (DECIMALS[currency] ?? iso) - iso;
}

function shifted(amount: number, places: number): number {
  return places < 0 ? amount / 10 ** -places : amount * 10 ** places;
}

/** Whole, if the amount is on the currency's step. */
export function toStripe(amount: Minor, currency: string): number {
  return shifted(amount, extraDecimals(currency));
}

export function fromStripe(amount: number, currency: string): Minor {
  return shifted(amount, -extraDecimals(currency));
}

/** Stripe takes whole ariary, and the last of three decimals must be 0. */
export function isOnStep(amount: Minor, currency: string): boolean {
  const charged = toStripe(amount, currency);
  return Number.isInteger(decimalsOf(currency) === 3 ? charged / 10 : charged);
}

/** `least` and `most` bound what the buyer may be asked for, with shipping and tax. */
export function isChargeable(least: Minor, most: Minor, currency: string): boolean {
  return (
    toStripe(least, currency) >= (MINIMUMS[currency] ?? 1) &&
    toStripe(most, currency) < 10 ** (MAX_DIGITS[currency] ?? USUAL_MAX_DIGITS)
  );
}

/** Why Stripe could seldom or never charge an offer in this currency. */
export function currencyFault(store: StoreConfig): string | undefined {
  const { currency, price_step } = store;
  if (UNSUPPORTED.includes(currency)) return `Stripe cannot charge in ${currency}.`;
  // Only with three decimals is the usual step too fine.
  const step = price_step ?? (decimalsOf(currency) === 3 ? 1 : 0);
  if (isOnStep(step, currency)) return undefined;
  const needed = decimalsOf(currency) === 3 ? "0.01" : "1";
  return `Stripe charges ${currency} in steps of ${needed}. Set ${sectionOf(store)}.price_step to ${needed}.`;
}
