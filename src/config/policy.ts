// The `policy` section: how far the store will discount, for whom, and with which perks.

import { z } from "zod";
import { DAY, HOUR, type Instant } from "../lib/time.js";
import type { Calendar } from "../lib/time-zone.js";
import { LIMITS } from "../protocol/constants.js";
import { BUYER_TYPES, type BuyerType, Language, Market } from "../protocol/fields.js";
import type { BasisPoints } from "../protocol/money.js";
import {
  AgentUrl,
  amount,
  count,
  duration,
  Flag,
  Percent,
  type Scalar,
  Score,
  scalar,
  text,
} from "./values.js";

const Quantity = count(1, LIMITS.unitsPerLine);
const Stock = count(0, 1_000_000_000);
const StockAge = duration("1d", "3650d");

const productSelection = {
  skus: oneOrMore(text(LIMITS.skuLength), 10_000).optional(),
  tags: oneOrMore(text(255), 1000).optional(),
  brands: oneOrMore(text(255), 1000).optional(),
};

const discounts = { opening_discount: Percent.optional(), max_discount: Percent.optional() };

const Tier = z.strictObject({ min_quantity: Quantity, ...discounts });
export type Tier = z.output<typeof Tier>;

const FIXED_STANCES = ["firm", "balanced", "eager"] as const;
export type FixedStance = (typeof FIXED_STANCES)[number];

const RuleStance = z.enum(
  FIXED_STANCES,
  "must be firm, balanced or eager. Leave it out to follow the policy's stance",
);
const Stance = z.enum([...FIXED_STANCES, "adaptive"], "must be firm, balanced, eager or adaptive");

const ADAPTIVE_CONTROL: BasisPoints = 500;

/** The share of product-days that is kept at list price, to measure what offers earn. */
export function controlShare({ control, stance }: Policy): BasisPoints {
  return control ?? (stance === "adaptive" ? ADAPTIVE_CONTROL : 0);
}

const BUSINESS_OFFER_TTL = 3 * DAY;

/**
 * The longest that a first offer lasts. Anyone can claim to be a business, so a store that has cut
 * `offer_ttl` under an hour gets no longer offers unless it asks for them.
 */
export function longestLife(policy: Policy, buyerType: BuyerType): number {
  const { offer_ttl, business_offer_ttl = offer_ttl < HOUR ? 0 : BUSINESS_OFFER_TTL } = policy;
  return buyerType === "business" ? Math.max(offer_ttl, business_offer_ttl) : offer_ttl;
}

/** The policy sets these for all products, and a rule for those that it matches. */
const priceSettings = {
  ...discounts,
  min_margin: Percent.optional(),
  tiers: z.array(Tier).max(20, "must list at most 20").optional(),
};

const Override = z.strictObject({
  market: Market,
  language: Language.default("en"),
  text: text(500),
});

const LabelsSection = z.strictObject({
  uses_personal_data: Flag.default(true),
  overrides: z.array(Override).max(200, "must list at most 200").default([]),
});
export type LabelsConfig = z.output<typeof LabelsSection>;

const PerkCode = scalar("lower-case letters, digits and _, such as free_shipping", (value) =>
  /^[a-z][a-z0-9_]{0,63}$/.test(value) ? value : undefined,
);

export function policySection(currency: string, calendar: Calendar) {
  const Amount = amount(currency);
  return z.strictObject({
    ...priceSettings,
    stance: Stance.default("balanced"),
    control: Percent.optional(),
    exclude: z.strictObject(productSelection).prefault({}),
    rules: rulesSection(currency, calendar).prefault([]),
    perks: perksSection(currency, calendar).prefault([]),
    payment_terms: paymentTermsSection(currency, calendar).prefault([]),
    labels: LabelsSection.prefault({}),
    max_counter_offers: count(0, 10).default(3),
    offer_ttl: duration("1s", "30d").prefault("1h"),
    business_offer_ttl: duration("1s", "30d").optional(),
    checkout_grace: duration("0s", "7d").prefault("0s"),
    summary: text(1000).default("Signed agents may ask for an offer."),
    max_quantity: count(1, 1_000_000).optional(),
    daily_discount_budget: Amount.optional(),
    review: z
      .strictObject({
        min_total: Amount,
        max_discount: Percent.optional(),
        wait: duration("1s", "14d").prefault("1d"),
        offer_ttl: duration("1s", "30d").prefault("7d"),
      })
      .optional(),
  });
}
export type Policy = z.output<ReturnType<typeof policySection>>;

function rulesSection(currency: string, calendar: Calendar) {
  const Rule = z.strictObject({
    name: text(200).optional(),
    when: conditionsSection(currency, calendar).prefault({}),
    ...priceSettings,
    stance: RuleStance.optional(),
    exclude: Flag.default(false),
    /** Sets the product's cost and `min_margin` aside. Its `floor` and `map` still hold. */
    below_cost: Flag.default(false),
  });
  return z
    .array(Rule)
    .max(500, "must list at most 500")
    .transform((rules) =>
      rules.map((rule, index) => ({ ...rule, name: rule.name ?? `rule ${index + 1}` })),
    );
}
export type Rule = z.output<ReturnType<typeof rulesSection>>[number];

function perksSection(currency: string, calendar: Calendar) {
  const Amount = amount(currency);
  const Perk = z.strictObject({
    code: PerkCode,
    description: text(200),
    /** Makes it one free unit of this product, whose cost and stock are the catalog's. */
    sku: text(LIMITS.skuLength).optional(),
    /** What it costs the store for one order, net of tax. Required, unless there is a `sku`. */
    cost: Amount.optional(),
    /** What it is worth to the buyer, as the merchant judges it. A product's is its list price. */
    value: Amount.optional(),
    /** The most that the checkout takes off for it. The only amount that an agent sees. */
    max_value: Amount.optional(),
    when: conditionsSection(currency, calendar).prefault({}),
  });
  return z.array(Perk).max(LIMITS.perks, `must list at most ${LIMITS.perks}`);
}
export type PerkConfig = z.output<ReturnType<typeof perksSection>>[number];

const MAX_DAYS_TO_PAY = 365;

/** The days in a code such as `net_30`. */
export function daysToPay(code: string): number {
  return Number(/^net_([1-9]\d*)$/.exec(code)?.[1]);
}

function paymentTermsSection(currency: string, calendar: Calendar) {
  const PaymentTerms = z.strictObject({
    code: scalar(`net_ and up to ${MAX_DAYS_TO_PAY} days, such as net_30`, (value) =>
      daysToPay(value) <= MAX_DAYS_TO_PAY ? value : undefined,
    ),
    /** What waiting for the money costs the store, as a share of the list total. */
    cost: Percent,
    /** The `agents` named here get it at once. Any other gets it only through a review. */
    when: conditionsSection(currency, calendar).prefault({}),
  });
  return z.array(PaymentTerms).max(10, "must list at most 10");
}
export type PaymentTermsConfig = z.output<ReturnType<typeof paymentTermsSection>>[number];

/** The conditions that are the two ends of a range. */
export const RANGES = [
  ["min_quantity", "max_quantity"],
  ["min_total", "max_total"],
  ["min_stock", "max_stock"],
  ["min_stock_age", "max_stock_age"],
] as const;

/** The `when` of a rule, a perk or payment terms. */
function conditionsSection(currency: string, calendar: Calendar) {
  return z.strictObject({
    ...productSelection,
    on_sale: Flag.optional(),
    min_stock: Stock.optional(),
    max_stock: Stock.optional(),
    min_stock_age: StockAge.optional(),
    max_stock_age: StockAge.optional(),
    min_quantity: Quantity.optional(),
    max_quantity: Quantity.optional(),
    min_total: amount(currency).optional(),
    max_total: amount(currency).optional(),
    buyer_type: z.enum(BUYER_TYPES, "must be consumer or business").optional(),
    markets: oneOrMore(Market, 500).optional(),
    agents: oneOrMore(AgentUrl, 1000).optional(),
    min_reputation: Score.optional(),
    min_delivery_slack: duration("1d", "730d").optional(),
    from: dateOrTime(calendar.startOf).optional(),
    until: dateOrTime(calendar.endOf).optional(),
  });
}
export type Conditions = z.output<ReturnType<typeof conditionsSection>>;

/** A list, of which a single item may be written without brackets. */
function oneOrMore<T, Input>(
  item: z.ZodType<T, Input>,
  max: number,
): z.ZodType<T[], Input | Input[]> {
  const list = z
    .array(item)
    .min(1, "must not be an empty list")
    .max(max, `must list at most ${max}`);
  return z.preprocess((input: Input | Input[]) => (Array.isArray(input) ? input : [input]), list);
}

/** A date without a time stands for the start or the end of that day in the shop. */
function dateOrTime(edgeOf: (day: string) => Instant): Scalar<Instant> {
  return scalar(
    "a date such as 2027-01-04, or a time such as 2027-01-04T09:00:00+01:00",
    (value) => {
      if (z.iso.date().safeParse(value).success) return edgeOf(value);
      return z.iso.datetime({ offset: true }).safeParse(value).success
        ? Date.parse(value)
        : undefined;
    },
  );
}
