// The `store` section: the shop's name, addresses, currency and tax.

import { z } from "zod";
import { type Calendar, calendarIn } from "../lib/time-zone.js";
import { Market } from "../protocol/fields.js";
import { isCurrency } from "../protocol/money.js";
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
  name: text(200),
  url: BaseUrl,
  gateway_url: BaseUrl.optional(),
  /** The store's own hosted agent, through which people make offers. */
  agent_url: BaseUrl.optional(),
  currency: StoreCurrency,
  market: Market.optional(),
  markets: z.array(Market).min(1).max(500).optional(),
  /** Unstated, it counts as false, except where `missingTaxSetting` asks for it. */
  prices_include_tax: Flag.optional(),
  tax_rate: TaxRate.optional(),
  time_zone: TimeZone.optional(),
  lead_time: duration("0d", "730d").optional(),
});

/** The whole section, with the keys that are amounts in the store's currency. */
export function storeSection(currency: string) {
  const step = amount(currency).refine((value) => value > 0, "must be more than 0");
  return StoreSection.extend({ price_step: step.optional() });
}
export type StoreConfig = z.output<ReturnType<typeof storeSection>>;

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
