// The shop's settings, and where they disagree with the configuration.

import { z } from "zod";
import type { StoreConfig } from "../../../config/store.js";
import { priceStep } from "../../../core/pricing/price-step.js";
import { decimalsOf, formatMoney, shortestDecimal } from "../../../protocol/money.js";
import { type Api, PAGE_SIZE } from "./api.js";
import { Amount, type Micros, stepOf, toMicros } from "./values.js";

/** A shop with more rates has them by postcode, in a country whose prices exclude tax. */
const MAX_TAX_PAGES = 10;

const SettingList = z.array(z.object({ id: z.string(), value: z.unknown() }));
const Countries = z.array(z.string()).catch([]);

const General = z.object({
  currency: z.string(),
  price_num_decimals: z.coerce.number().int().min(0),
  calc_taxes: z.string(),
  /** Such as `US:CA`. */
  default_country: z.string(),
  allowed_countries: z.string(),
  all_except_countries: Countries,
  specific_allowed_countries: Countries,
});
export type GeneralSettings = z.output<typeof General>;

async function readSettings(api: Api, group: string, signal: AbortSignal): Promise<object> {
  const { data } = await api({ path: `wc/v3/settings/${group}`, answer: SettingList }, signal);
  return Object.fromEntries(data.map(({ id, value }) => [id.replace("woocommerce_", ""), value]));
}

export async function readGeneralSettings(api: Api, signal: AbortSignal): Promise<GeneralSettings> {
  const { data } = General.safeParse(await readSettings(api, "general", signal));
  if (!data) throw new Error("WooCommerce's general settings cannot be read.");
  return data;
}

export function sellsTo(settings: GeneralSettings, country: string): boolean {
  const { allowed_countries, all_except_countries, specific_allowed_countries } = settings;
  if (allowed_countries === "specific") return specific_allowed_countries.includes(country);
  return allowed_countries !== "all_except" || !all_except_countries.includes(country);
}

/** What a price in the shop means. */
export interface PriceBasis {
  readonly currency: string;
  readonly decimals: number;
  /** Absent if the shop works out no tax, so that it charges its prices on either basis. */
  readonly includesTax?: boolean;
}

export async function readPriceBasis(api: Api, signal: AbortSignal): Promise<PriceBasis> {
  const { currency, price_num_decimals, calc_taxes } = await readGeneralSettings(api, signal);
  const basis = { currency, decimals: price_num_decimals };
  if (calc_taxes !== "yes") return basis;
  const tax = await readSettings(api, "tax", signal);
  return { ...basis, includesTax: "prices_include_tax" in tax && tax.prices_include_tax === "yes" };
}

/** The `price_step` that a shop needs if it rounds its totals more than its currency does. */
export function stepNeeded({ currency, decimals }: PriceBasis): string | undefined {
  const missing = decimalsOf(currency) - decimals;
  return missing > 0 ? shortestDecimal(formatMoney(10 ** missing, currency)) : undefined;
}

export function disagreements(shop: PriceBasis, store: StoreConfig): string[] {
  if (shop.currency !== store.currency) {
    return [`WooCommerce sells in ${shop.currency}, but store.currency is ${store.currency}.`];
  }
  const found: string[] = [];
  if (shop.includesTax === !store.prices_include_tax) {
    found.push(
      shop.includesTax
        ? "WooCommerce's prices include tax: set store.prices_include_tax to true, and store.tax_rate to your highest rate."
        : "WooCommerce's prices exclude tax: set store.prices_include_tax to false.",
    );
  }
  if (toMicros(priceStep(store, []), store.currency) % stepOf(shop.decimals) !== 0n) {
    found.push(
      `WooCommerce rounds its totals to ${shop.decimals} decimals: set store.price_step to ${stepNeeded(shop)}.`,
    );
  }
  return found;
}

const TaxRate = z.object({
  country: z.string(),
  class: z.string(),
  /** A percentage. */
  rate: Amount,
  priority: z.number(),
  compound: z.boolean(),
});
type TaxRate = z.output<typeof TaxRate>;

const WHOLE: Micros = 100n * stepOf(0);

/** The most tax that any goods carry anywhere, in the unit of `store.tax_rate`. */
export async function readHighestTaxRate(api: Api, signal: AbortSignal): Promise<number> {
  const rates: TaxRate[] = [];
  for (let page = 1; page <= MAX_TAX_PAGES && rates.length === (page - 1) * PAGE_SIZE; page++) {
    const query = { page, per_page: PAGE_SIZE };
    rates.push(
      ...(await api({ path: "wc/v3/taxes", query, answer: z.array(TaxRate) }, signal)).data,
    );
  }
  const totals = rates.map(({ country, class: goods }) =>
    stacked(rates.filter((each) => each.class === goods && [country, ""].includes(each.country))),
  );
  return Math.ceil(Math.max(0, ...totals.map(Number)) / Number(stepOf(3)));
}

/** WooCommerce applies one rate of each priority. This takes the highest, whatever its region. */
function stacked(rates: readonly TaxRate[]): Micros {
  const ascending = rates.toSorted((a, b) => Number(a.rate - b.rate));
  return [...new Map(ascending.map((each) => [each.priority, each])).values()]
    .sort((a, b) => Number(a.compound) - Number(b.compound))
    .reduce(
      (total, { rate, compound }) => total + rate + (compound ? (total * rate) / WHOLE : 0n),
      0n,
    );
}
