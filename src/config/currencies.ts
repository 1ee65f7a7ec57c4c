// A store's other currencies. Each is a view of the store: a configuration in that currency, with the
// policy's amounts converted. Pricing and negotiation work in one view, and so in one currency.

import { isWithin } from "../protocol/labels.js";
import { decimalsOf, type Minor } from "../protocol/money.js";
import { homesOf } from "../protocol/places.js";
import type { Conditions, Policy } from "./policy.js";
import type { Config } from "./schema.js";
import { type CurrencySettings, type Exchange, type StoreConfig, TAX_RATE_SCALE } from "./store.js";
import { HIGHEST_TAX_RATE, isTaxKnown } from "./tax.js";

/** One of the store's other currencies. */
export interface OtherCurrency {
  readonly store: StoreConfig;
  readonly home: StoreConfig;
  /** Rounds up. */
  convert(amount: Minor): Minor;
  /** Rounds down to the currency's step, for an amount that a buyer sees. */
  convertDown(amount: Minor): Minor;
  /** Rounds up, and moves an amount from the tax basis of the store's own prices to this currency's. */
  convertPrice(amount: Minor): Minor;
  /** The same currency, at the rate that converts the one price to the other. */
  atRateOf(homePrice: Minor, price: Minor): OtherCurrency;
}

type Fraction = readonly [numerator: bigint, denominator: bigint];

/** The store's own comes first. */
export function currenciesOfStore({ currency, currencies = {} }: StoreConfig): string[] {
  return [currency, ...Object.keys(currencies)];
}

export function otherCurrencies(home: StoreConfig): OtherCurrency[] {
  return Object.entries(home.currencies ?? {}).map(([currency, settings]) => {
    const store = storeIn(home, currency, settings);
    // Where a tax is unknown, the guess is the one that gives the higher floor.
    const taxAtHome = (home.prices_include_tax && home.tax_rate) || 0;
    const tax = isTaxKnown(store) ? store.prices_include_tax && store.tax_rate : HIGHEST_TAX_RATE;
    const [taxed, untaxed] = [
      BigInt(TAX_RATE_SCALE + (tax || 0)),
      BigInt(TAX_RATE_SCALE + taxAtHome),
    ];
    const at = (rate: Fraction): OtherCurrency => ({
      store,
      home,
      convert: (amount) => timesUp(amount, rate),
      convertDown(amount) {
        const converted = Number((BigInt(amount) * rate[0]) / rate[1]);
        return converted - (converted % (settings.price_step ?? 1));
      },
      convertPrice: (amount) => timesUp(amount, [rate[0] * taxed, rate[1] * untaxed]),
      atRateOf: (homePrice, price) => at([BigInt(price) * untaxed, BigInt(homePrice) * taxed]),
    });
    return at(minorRate({ home: home.currency, rate: settings.rate }, currency));
  });
}

/** The `store` section for one of its currencies. Undefined if it does not sell in that. */
export function storeFor(home: StoreConfig, currency: string): StoreConfig | undefined {
  if (currency === home.currency) return home;
  const settings = home.currencies?.[currency];
  return settings && storeIn(home, currency, settings);
}

export function configIn(config: Config, other: OtherCurrency): Config {
  return { ...config, store: other.store, policy: policyIn(config.policy, other) };
}

/** An amount of `currency` in the store's own, rounded up. */
export function toHome(amount: Minor, currency: string, exchange: Exchange | undefined): Minor {
  if (!exchange) return amount;
  const [numerator, denominator] = minorRate(exchange, currency);
  return timesUp(amount, [denominator, numerator]);
}

function storeIn(home: StoreConfig, currency: string, settings: CurrencySettings): StoreConfig {
  const { rate, prices_include_tax, tax_rate, price_step } = settings;
  return {
    ...home,
    ...{ currency, prices_include_tax, tax_rate, price_step },
    market: settings.market ?? marketFor(currency, home),
    exchange: { home: home.currency, rate },
  };
}

/** With no market, an offer has the labels of wherever its currency is at home. */
function marketFor(currency: string, { market, markets }: StoreConfig): string | undefined {
  const usesIt = (place: string): boolean =>
    homesOf(currency).some((area) => isWithin(place, area));
  if (market && usesIt(market)) return market;
  return markets && (markets.find(usesIt) ?? market);
}

/** `daily_discount_budget` is left as it is, because all currencies draw on the one budget. */
function policyIn(policy: Policy, { convert, convertDown, convertPrice }: OtherCurrency): Policy {
  // Bounds that met before still meet, so that no total falls between two rules.
  const atMost = (amount: Minor): Minor => convert(amount + 1) - 1;
  const conditions = (when: Conditions): Conditions => ({
    ...when,
    min_total: when.min_total && convert(when.min_total),
    max_total: when.max_total && atMost(when.max_total),
  });
  return {
    ...policy,
    rules: policy.rules.map((rule) => ({ ...rule, when: conditions(rule.when) })),
    perks: policy.perks.map((perk) => ({
      ...perk,
      cost: perk.cost && convert(perk.cost),
      value: perk.value && convertPrice(perk.value),
      max_value: perk.max_value && convertDown(perk.max_value),
      when: conditions(perk.when),
    })),
    payment_terms: policy.payment_terms.map((each) => ({ ...each, when: conditions(each.when) })),
    review: policy.review && { ...policy.review, min_total: convert(policy.review.min_total) },
  };
}

/** Minor units of `currency` for one of the store's own. */
function minorRate({ home, rate }: Exchange, currency: string): Fraction {
  const [whole = "", fraction = ""] = rate.split(".");
  return [
    BigInt(whole + fraction) * 10n ** BigInt(decimalsOf(currency)),
    10n ** BigInt(fraction.length + decimalsOf(home)),
  ];
}

/** A result past 2^53 is inexact, but still above every price. */
function timesUp(amount: Minor, [numerator, denominator]: Fraction): Minor {
  const product = BigInt(amount) * numerator;
  return Number(product / denominator + (product % denominator > 0n ? 1n : 0n));
}
