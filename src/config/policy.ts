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
  /** Products with one of these SKUs. */
  skus: oneOrMore(text(LIMITS.skuLength), 10_000).optional(),
  /** Products with one of these tags or categories, in any letter case. */
  tags: oneOrMore(text(255), 1000).optional(),
  /** Products of one of these brands, whatever the letter case, accents, spaces and punctuation. */
  brands: oneOrMore(text(255), 1000).optional(),
};

const discounts = {
  /**
   * The discount in the first offer, in place of what the stance would give. It needs a
   * `max_discount`, a floor or a margin that leaves room for it.
   */
  opening_discount: Percent.optional(),
  /**
   * The most that haggling takes off the regular price, so it does not add to a sale. A product
   * with no `max_discount`, no floor and no margin to work out stays at list.
   */
  max_discount: Percent.optional(),
};

const Tier = z.strictObject({
  /** The units on one line from which the tier applies, to all of them. */
  min_quantity: Quantity,
  ...discounts,
});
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
  /**
   * The share of the price, net of tax, that must be left after the cost. Not even a review goes
   * under it. It does nothing for a product with no cost.
   */
  min_margin: Percent.optional(),
  /**
   * Discounts by quantity, smallest first. Each needs one of its two discounts. A setting comes
   * from the first that has it: the rule's tiers, the rule, the policy's tiers, the policy.
   */
  tiers: z.array(Tier).max(20, "must list at most 20").optional(),
};

const Override = z.strictObject({
  /** A country, a region or `EU`. A country's label comes before the EU's. */
  market: Market,
  /** The language of the text. */
  language: Language.default("en"),
  /** The words that an agent must show beside the price. */
  text: text(500),
});

const LabelsSection = z.strictObject({
  /**
   * `false` drops the built-in labels that speak of personal data. The others and your own stay.
   */
  uses_personal_data: Flag.default(true),
  /** Your own labels. Each replaces the one for its market and language, or adds one. */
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
    /**
     * How fast the store gives way, from the list price towards its lowest offer. `firm` opens at
     * list, `balanced` a fifth of the way down, and `eager` 35% of the way. `adaptive` learns from
     * your orders how much to give.
     */
    stance: Stance.default("balanced"),
    /**
     * The share of products that is kept at list price each day, to measure what offers earn.
     * Without it, the share is 5% for the `adaptive` stance, and none for the others.
     */
    control: Percent.optional(),
    /** Products that stay at list price, whatever the rules say. */
    exclude: z.strictObject(productSelection).prefault({}),
    /**
     * Other settings for some products or buyers. Each line of a basket takes the first rule that
     * matches it. What that rule does not set comes from the policy.
     */
    rules: rulesSection(currency, calendar).prefault([]),
    /**
     * Things that the store can give in place of a price cut. It gives first the one with the best
     * value for its cost.
     */
    perks: perksSection(currency, calendar).prefault([]),
    /**
     * The times to pay that a buyer may ask for. Each needs `when.agents` or `policy.review`. The
     * gateway keeps no credit limit, and does not collect the money.
     */
    payment_terms: paymentTermsSection(currency, calendar).prefault([]),
    /** The notices that the law asks for beside a price. */
    labels: LabelsSection.prefault({}),
    /** How many times an agent may bid in one negotiation. */
    max_counter_offers: count(0, 10).default(3),
    /** How long an offer stands. Bids do not extend it. */
    offer_ttl: duration("1s", "30d").prefault("1h"),
    /**
     * How long an offer to a business stands, and never less than `offer_ttl`. Without it, that is
     * three days, or `offer_ttl` if you have set that under an hour.
     */
    business_offer_ttl: duration("1s", "30d").optional(),
    /** The least time to pay that a buyer gets on accepting, even past the offer's expiry. */
    checkout_grace: duration("0s", "7d").prefault("0s"),
    /** What any agent can read about your policy, as you wrote it. Put no figure in it. */
    summary: text(1000).default("Signed agents may ask for an offer."),
    /** The most units on one line. A larger request gets list prices. */
    max_quantity: count(1, 1_000_000).optional(),
    /**
     * The most discount, with the cost of perks, in one day's live and paid offers. Past it, agents
     * get list prices. Unpaid offers may hold a quarter of it for one agent, and half for all the
     * agents that are not in `identity.agents`.
     */
    daily_discount_budget: Amount.optional(),
    /** Lets you decide on large bids that haggling has not met. Without it, no bid waits. */
    review: z
      .strictObject({
        /** The total at list prices from which a last bid waits for you. */
        min_total: Amount,
        /**
         * The most that you can approve. It may be above the ordinary `max_discount`, but floors
         * and `min_margin` still hold.
         */
        max_discount: Percent.optional(),
        /** How long a bid waits. If you do nothing, it is declined. */
        wait: duration("1s", "14d").prefault("1d"),
        /** How long an offer that you approve stands. */
        offer_ttl: duration("1s", "30d").prefault("7d"),
      })
      .optional(),
  });
}
export type Policy = z.output<ReturnType<typeof policySection>>;

function rulesSection(currency: string, calendar: Calendar) {
  const Rule = z.strictObject({
    /** Shown to you, and never to an agent. Without it, rules are `rule 1`, `rule 2` and so on. */
    name: text(200).optional(),
    /**
     * The conditions, all of which must hold. With none, the rule matches every line. A list of one
     * may be written without brackets.
     */
    when: conditionsSection(currency, calendar).prefault({}),
    ...priceSettings,
    /** The stance for these lines, in place of the policy's. */
    stance: RuleStance.optional(),
    /** Keeps these lines at list price. */
    exclude: Flag.default(false),
    /**
     * Sets the cost and `min_margin` aside, to clear stock at a loss. Floors and `map` still hold.
     * The rule needs a `max_discount` and no `min_margin`, and must choose its products by `skus`,
     * `tags`, `brands`, `min_stock_age` or `min_stock`.
     */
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
    /** The name by which agents ask for it. Checkouts know `free_shipping`. */
    code: PerkCode,
    /** What the buyer is told. */
    description: text(200),
    /**
     * Makes it one free unit of this product, whose cost and stock are the catalog's. Leave `cost`
     * and `max_value` out beside it.
     */
    sku: text(LIMITS.skuLength).optional(),
    /** What it costs you for one order, net of tax. It is required, unless there is a `sku`. */
    cost: Amount.optional(),
    /**
     * What it is worth to the buyer, as you judge it. It is required, unless there is a `sku`,
     * whose list price then counts.
     */
    value: Amount.optional(),
    /**
     * The most that your checkout takes off for it, and the only amount that an agent sees.
     * `free_shipping` needs it.
     */
    max_value: Amount.optional(),
    /** When it may be given. One line that meets the conditions is enough. */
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
    /** The days to pay. */
    code: scalar(`net_ and up to ${MAX_DAYS_TO_PAY} days, such as net_30`, (value) =>
      daysToPay(value) <= MAX_DAYS_TO_PAY ? value : undefined,
    ),
    /** What waiting for the money costs you, as a share of the list total. */
    cost: Percent,
    /**
     * Every line must meet these. The `agents` named here get the terms at once. Any other waits
     * for your review, if its order reaches `review.min_total`.
     */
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
    /** The product's sale is running (`true`), or is not (`false`). */
    on_sale: Flag.optional(),
    /** At least this many are in stock. A product with no stock count does not match. */
    min_stock: Stock.optional(),
    /** At most this many are in stock. A product with no stock count does not match. */
    max_stock: Stock.optional(),
    /** At least this long has passed since the product's `stocked_at`, which it must have. */
    min_stock_age: StockAge.optional(),
    /** At most this long has passed since the product's `stocked_at`, which it must have. */
    max_stock_age: StockAge.optional(),
    /** The line has at least this many units. */
    min_quantity: Quantity.optional(),
    /** The line has at most this many units. */
    max_quantity: Quantity.optional(),
    /** The basket comes to at least this much at list prices. */
    min_total: amount(currency).optional(),
    /** The basket comes to at most this much at list prices. */
    max_total: amount(currency).optional(),
    /** What the agent claims its buyer is. Pair it with a quantity, a total or a named agent. */
    buyer_type: z.enum(BUYER_TYPES, "must be consumer or business").optional(),
    /**
     * The market that the agent claims, or else `store.market`, lies in one of these. `US` takes in
     * `US-NY`, and `EU` its member states.
     */
    markets: oneOrMore(Market, 500).optional(),
    /** The agent is one of these, and its signature covers the request's body. */
    agents: oneOrMore(AgentUrl, 1000).optional(),
    /** The agent's score is at least this. The store must keep scores. */
    min_reputation: Score.optional(),
    /** The buyer will wait this much longer than the store needs to deliver. */
    min_delivery_slack: duration("1d", "730d").optional(),
    /** From this time on. A date counts from its start in `store.time_zone`. */
    from: dateOrTime(calendar.startOf).optional(),
    /** Up to this time. A date counts to its end in `store.time_zone`. */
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
