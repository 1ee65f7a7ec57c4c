// The `store` section: the shop's name, addresses, currency and tax.

import { z } from "zod";
import { type Calendar, calendarIn } from "../lib/time-zone.js";
import { Market } from "../protocol/fields.js";
import { isCurrency, shortestDecimal } from "../protocol/money.js";
import { amount, BaseUrl, duration, Flag, scalar, text } from "./values.js";

/** In thousandths of a percent, because sales taxes such as 8.875% need the third decimal. */
export const TaxRate = scalar("a percentage such as 19% or 8.875%", (value) => {
  const [, whole, fraction = ""] = /^(\d{1,2})(?:[.,](\d{1,3}))?\s*%$/.exec(value) ?? [];
  return whole === undefined ? undefined : Number(whole + fraction.padEnd(3, "0"));
});

/** 100%, in the unit of `store.tax_rate`. */
export const TAX_RATE_SCALE = 100_000;

export const StoreCurrency = scalar("an ISO 4217 currency code such as USD", (value) =>
  isCurrency(value.toUpperCase()) ? value.toUpperCase() : undefined,
);

export const TimeZone = scalar("a time zone such as Europe/Berlin", (value) => {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: value }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
});

export const StoreSection = z.strictObject({
  /** The shop's name, which agents see. */
  name: text(200),
  /** The shop's public address. It may have a path. */
  url: BaseUrl,
  /**
   * The gateway's public address, if it is not the shop's. Signatures are checked against this or
   * else `url`, so it must be the address that agents call.
   */
  gateway_url: BaseUrl.optional(),
  /**
   * The address of your own hosted agent. The offer form then sends people there to make an offer.
   */
  agent_url: BaseUrl.optional(),
  /** The currency of your prices, costs and floors, and of every amount in this file. */
  currency: StoreCurrency,
  /** The buyer's country or region when a request names none. It chooses the price labels. */
  market: Market.optional(),
  /**
   * Offers are made only to buyers in these markets, and others get list prices. `US` takes in
   * `US-NY`, and `EU` its member states. Without it, offers are made everywhere.
   */
  markets: z.array(Market).min(1).max(500).optional(),
  /**
   * Whether your prices and floors include tax. A cost never does. A store with costs or a
   * `min_margin` must state it, unless both its currency and its market are at home where tax is
   * added at the till, as in the US and Canada. There it counts as false.
   */
  prices_include_tax: Flag.optional(),
  /**
   * The tax that your prices include, which is needed to compare them with costs. If your rates
   * vary, give the highest.
   */
  tax_rate: TaxRate.optional(),
  /**
   * The shop's own. Reports, the dates of rules and the budget's day follow it. Without it, they
   * follow UTC.
   */
  time_zone: TimeZone.optional(),
  /**
   * The time from order to delivery, for products that have none of their own. With it, offers
   * carry delivery dates.
   */
  lead_time: duration("0d", "730d").optional(),
});

const MAX_CURRENCIES = 20;

/** Kept as text, so that it is exact. */
const ExchangeRate = scalar("a number above 0 such as 0.92, with at most 12 decimals", (value) =>
  /^\d{1,9}(\.\d{1,12})?$/.test(value) && Number(value) > 0 ? shortestDecimal(value) : undefined,
);

function priceStepIn(currency: string) {
  return amount(currency).refine((value) => value > 0, "must be more than 0");
}

function currencySection(currency: string) {
  return z.strictObject({
    /**
     * Whether prices in this currency include tax. It is never taken from the store's own. While it
     * is unknown, floors allow for a tax of 27%.
     */
    prices_include_tax: Flag.optional(),
    /** The tax that prices in this currency include. */
    tax_rate: TaxRate.optional(),
    /**
     * The market of a request in this currency that names none. Without it, one of the store's
     * markets that uses the currency.
     */
    market: Market.optional(),
    /**
     * What one unit of `store.currency` buys. You keep it up to date. A higher rate gives higher
     * floors.
     */
    rate: ExchangeRate,
    /** The step of offered unit prices, as an amount in this currency. */
    price_step: priceStepIn(currency).optional(),
  });
}
export type CurrencySettings = z.output<ReturnType<typeof currencySection>>;
type CurrencyInput = z.input<ReturnType<typeof currencySection>>;

/** Each entry's step is read in its own currency, so the schema is built from the keys as written. */
function currenciesSection(written: readonly string[]) {
  const entries = written.filter(isCurrency).map((code) => [code, currencySection(code)]);
  return z
    .object(Object.fromEntries(entries))
    .catchall(z.custom(() => false, "is not an ISO 4217 currency code in capitals, such as EUR"))
    .refine((all) => Object.keys(all).length > 0, "must name a currency, or be left out")
    .refine(
      (all) => Object.keys(all).length <= MAX_CURRENCIES,
      `may have ${MAX_CURRENCIES} entries at most`,
    ) as z.ZodType<Record<string, CurrencySettings>, Record<string, CurrencyInput>>;
}

/** The whole section, with the keys that are amounts. `others` are the keys under `currencies`. */
export function storeSection(currency: string, others: readonly string[] = []) {
  return StoreSection.extend({
    /**
     * Every offered unit price below list is rounded up to a multiple of this, such as `1` or
     * `0.05`. Without it, the step is the smallest coin. It is a whole unit where nobody pays in
     * cents, as in HUF, and for a product with whole prices where few do, as in SEK.
     */
    price_step: priceStepIn(currency).optional(),
    /**
     * The other currencies that you sell in, each under its code, such as `EUR`. Their list prices
     * come from the catalog. Costs, floors and the policy's amounts are converted.
     */
    currencies: currenciesSection(others).optional(),
  });
}

export type StoreConfig = z.output<ReturnType<typeof storeSection>> & {
  /** Set in the view of one of the store's other currencies. */
  readonly exchange?: Exchange;
};

/** A rate as a negotiation or an order records it. It is a stored format. */
export interface Exchange {
  /** The store's own currency. */
  readonly home: string;
  /** What one of its units is worth in the other, as an exact decimal. */
  readonly rate: string;
}

/** Where a message tells the merchant to write one of this currency's settings. */
export function sectionOf({ currency, exchange }: StoreConfig): string {
  return exchange ? `store.currencies.${currency}` : "store";
}

/** Where agents reach the gateway. Signatures are checked against this, never against a header. */
export function publicUrl(store: StoreConfig): string {
  return store.gateway_url ?? store.url;
}

/** The shop's days, months and times of day. */
export function calendarOf(store: Pick<StoreConfig, "time_zone">): Calendar {
  return calendarIn(store.time_zone ?? "UTC");
}

export function taxBasis(store: StoreConfig): "included" | "excluded" {
  return store.prices_include_tax ? "included" : "excluded";
}

/** A tax rate as the configuration writes it, such as `19%`. */
export function taxRateText(rate: number): string {
  return `${(100 * rate) / TAX_RATE_SCALE}%`;
}
