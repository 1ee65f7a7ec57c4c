// Every key of the policy, in a merchant's words. The forms, the summary and the comparison of
// versions are all made from this table, and a test holds it to the policy's schema.

import type { ListName } from "../../../../core/changes/written-policy.js";
import {
  AGENTS,
  AMOUNT,
  choice,
  DAYS,
  DAYS_TO_PAY,
  FLAG,
  type Kind,
  LENGTH,
  MARKETS,
  NAMES,
  NUMBER,
  PERCENT,
  SCORE,
  TEXT,
  time,
} from "./kinds.js";

export interface Field {
  /** Its path within the policy, or within an entry of one of the lists. */
  readonly key: string;
  readonly label: string;
  readonly kind: Kind;
  readonly hint?: string;
  /** What applies while it is not set, as it would be written. */
  readonly usual?: unknown;
}

export interface Group {
  readonly title: string;
  readonly hint?: string;
  readonly fields: readonly Field[];
  /** The key of a list, of which the fields are the columns. */
  readonly rows?: string;
  /** Its fields name products, and can be filled from a search. */
  readonly hasPicker?: boolean;
  /** Folded away while it is empty. */
  readonly isRare?: boolean;
}

/** What one form edits. */
export interface Part {
  readonly title: string;
  readonly hint: string;
  readonly groups: readonly Group[];
}

function field(key: string, label: string, kind: Kind, hint?: string, usual?: unknown): Field {
  return { key, label, kind, hint, usual };
}

const STANCES = {
  firm: "Firm: gives little, and late",
  balanced: "Balanced: gives way by steps",
  eager: "Eager: gives most of it early",
};

const TIERS: Group = {
  title: "Volume tiers",
  hint: "Other discounts for many units of one product. Begin with the smallest quantity, and empty a row to remove it.",
  rows: "tiers",
  isRare: true,
  fields: [
    field("min_quantity", "From quantity", NUMBER),
    field("opening_discount", "Opening discount", PERCENT),
    field("max_discount", "Largest discount", PERCENT),
  ],
};

function selection(within: string): Field[] {
  return [
    field(`${within}.skus`, "Products", NAMES, "One SKU to a line."),
    field(`${within}.tags`, "Tags", NAMES, "One to a line."),
    field(`${within}.brands`, "Brands", NAMES, "One to a line."),
  ];
}

const CONDITIONS: readonly Group[] = [
  {
    title: "Which products",
    hint: "Leave these empty for every product. If you fill in several, a product must be in each.",
    hasPicker: true,
    isRare: true,
    fields: selection("when"),
  },
  {
    title: "Which dates",
    isRare: true,
    fields: [
      field("when.from", "Starts", time("startOf")),
      field("when.until", "Ends", time("endOf")),
    ],
  },
  {
    title: "Which stock",
    isRare: true,
    fields: [
      field(
        "when.min_stock_age",
        "In stock for at least",
        DAYS,
        "By the catalog's stocked_at date.",
      ),
      field("when.max_stock_age", "In stock for at most", DAYS),
      field(
        "when.on_sale",
        "On sale in your shop",
        choice({ "": "Either way", true: "Yes", false: "No" }),
      ),
      field("when.min_stock", "Least units in stock", NUMBER),
      field("when.max_stock", "Most units in stock", NUMBER),
    ],
  },
  {
    title: "Which buyers",
    hint: "Any agent can claim a kind of buyer or a market, so add a quantity, a total or an agent.",
    isRare: true,
    fields: [
      field(
        "when.buyer_type",
        "Kind of buyer",
        choice({ "": "Any", consumer: "Consumer", business: "Business" }),
      ),
      field("when.min_quantity", "Least quantity", NUMBER, "Of one product."),
      field("when.max_quantity", "Greatest quantity", NUMBER, "Of one product."),
      field("when.min_total", "Least basket total", AMOUNT, "At list prices."),
      field("when.max_total", "Greatest basket total", AMOUNT, "At list prices."),
      field("when.markets", "Markets", MARKETS, "Such as US, US-NY or EU."),
      field("when.min_reputation", "Least reputation", SCORE, "From 0 to 1."),
      field("when.min_delivery_slack", "Buyer waits longer by", DAYS, "Than you need to deliver."),
      field("when.agents", "Agents", AGENTS, "One address to a line."),
    ],
  },
];

export const SECTIONS = {
  limits: {
    title: "Limits and stance",
    hint: "For every product, unless a rule says otherwise. No offer goes under a product's floor.",
    groups: [
      {
        title: "Limits",
        fields: [
          field(
            "max_discount",
            "Largest discount",
            PERCENT,
            "Off the regular price. Haggling stops a little short of it.",
          ),
          field(
            "min_margin",
            "Least margin",
            PERCENT,
            "What you keep of the price, where you have given a cost.",
          ),
        ],
      },
      {
        title: "Haggling",
        fields: [
          field(
            "stance",
            "Stance",
            choice({ ...STANCES, adaptive: "Adaptive: learns from your orders" }),
            "How fast the store gives way.",
            "balanced",
          ),
          field(
            "opening_discount",
            "Opening discount",
            PERCENT,
            "In the first offer. If empty, the stance decides.",
          ),
          field(
            "max_counter_offers",
            "Bids allowed",
            NUMBER,
            "In one negotiation, from 0 to 10.",
            3,
          ),
          field(
            "control",
            "Kept at list price to compare",
            PERCENT,
            "Of the products each day, to measure what offers earn. Adaptive keeps 5%.",
          ),
        ],
      },
      TIERS,
    ],
  },
  exclusions: {
    title: "Never discounted",
    hint: "These stay at list price, whatever any rule says.",
    groups: [{ title: "Products, tags and brands", hasPicker: true, fields: selection("exclude") }],
  },
  budget: {
    title: "Budget",
    hint: "Past either of these, agents get list prices.",
    groups: [
      {
        title: "Caps",
        fields: [
          field(
            "daily_discount_budget",
            "Daily budget",
            AMOUNT,
            "All the discount in one day's live and paid offers.",
          ),
          field("max_quantity", "Most units of a product", NUMBER, "In one offer."),
        ],
      },
    ],
  },
  reviews: {
    title: "Reviews",
    hint: "A large bid that the store does not meet can wait for your decision.",
    groups: [
      {
        title: "Bids that wait for you",
        hint: "Empty every field to turn reviews off.",
        fields: [
          field("review.min_total", "Review baskets from", AMOUNT, "The total at list prices."),
          field(
            "review.max_discount",
            "Largest discount in a review",
            PERCENT,
            "You can never approve a price under a floor.",
          ),
          field("review.wait", "A bid waits for", LENGTH, "1 day if empty, and 14 days at most."),
          field("review.offer_ttl", "An approved offer lasts", LENGTH, "7 days if empty."),
        ],
      },
    ],
  },
  offers: {
    title: "Offers and wording",
    hint: "How long an offer lasts, and what agents are told.",
    groups: [
      {
        title: "How long",
        fields: [
          field("offer_ttl", "An offer lasts", LENGTH, "Such as 30 minutes or 2 days.", "1h"),
          field(
            "business_offer_ttl",
            "An offer to a business lasts",
            LENGTH,
            "If empty, 3 days, unless other offers last under an hour.",
          ),
          field(
            "checkout_grace",
            "Least time to pay",
            LENGTH,
            "For an accepted offer, even past its end.",
          ),
        ],
      },
      {
        title: "What agents are told",
        fields: [
          field("summary", "Public summary", TEXT, "Anyone can read it, so put no figure in it."),
          field(
            "labels.uses_personal_data",
            "Say that prices use personal data",
            choice({ true: "Yes", false: "No" }),
            "Some markets require this notice.",
            true,
          ),
        ],
      },
      {
        title: "Your own price notices",
        hint: "Each replaces the notice that a market would get.",
        rows: "labels.overrides",
        isRare: true,
        fields: [
          field("market", "Market", TEXT),
          field("language", "Language", TEXT),
          field("text", "Notice", TEXT),
        ],
      },
    ],
  },
} satisfies Record<string, Part>;

/** The first field of each names its entries. */
export const LIST_PARTS: Record<ListName, Part & { readonly one: string }> = {
  rules: {
    title: "Rules",
    one: "rule",
    hint: "The first rule that fits a request applies. What it leaves empty comes from your general limits.",
    groups: [
      { title: "The rule", fields: [field("name", "Name", TEXT, "Only you see it.")] },
      ...CONDITIONS,
      {
        title: "What it gives",
        fields: [
          field("max_discount", "Largest discount", PERCENT),
          field("opening_discount", "Opening discount", PERCENT),
          field("min_margin", "Least margin", PERCENT),
          field("stance", "Stance", choice({ "": "As in general", ...STANCES })),
          field(
            "exclude",
            "Keep at list price",
            FLAG,
            "No discount at all, whatever is filled in above.",
          ),
          field(
            "below_cost",
            "May sell below cost",
            FLAG,
            "Floors and minimum advertised prices still hold.",
          ),
        ],
      },
      TIERS,
    ],
  },
  perks: {
    title: "Perks",
    one: "perk",
    hint: "Something to give in place of a price cut, which is worth more to the buyer than it costs you.",
    groups: [
      {
        title: "The perk",
        fields: [
          field("code", "Code", TEXT, "What your checkout knows it by, such as free_shipping."),
          field("description", "Description", TEXT, "The buyer sees it."),
          field(
            "sku",
            "Free product",
            TEXT,
            "A SKU, if the perk is one unit of it. The catalog then gives its cost.",
          ),
          field("cost", "Cost to you", AMOUNT, "For one order, before tax."),
          field("value", "Worth to the buyer", AMOUNT, "As you judge it."),
          field("max_value", "Most taken off at checkout", AMOUNT, "The buyer sees it."),
        ],
      },
      ...CONDITIONS,
    ],
  },
  payment_terms: {
    title: "Time to pay",
    one: "payment term",
    hint: "Agents that you name get it at once. Any other gets it only through a review.",
    groups: [
      {
        title: "The terms",
        fields: [
          field("code", "Time to pay", DAYS_TO_PAY),
          field(
            "cost",
            "Cost to you",
            PERCENT,
            "What the wait costs, of the total at list prices.",
          ),
        ],
      },
      ...CONDITIONS,
    ],
  },
};
