// The mandate: what a person wants bought, and the limits within which their agent may bid.
import { z } from "zod";
import { plainText } from "../../lib/plain-text.js";
import { LIMITS } from "../../protocol/constants.js";
import { BUYER_TYPES, Language, Market, Quantity } from "../../protocol/fields.js";
import {
  type BasisPoints,
  formatMoney,
  isCurrency,
  type Minor,
  moneyText,
  parseMoney,
  WHOLE,
} from "../../protocol/money.js";
import { readTypedAmount } from "../../protocol/typed-amounts.js";
import { Day, weekdayOf } from "./day.js";

const MAX_ITEMS = 50;

/** YAML reads `12345` as a number, though the person meant a name or an exact amount. */
const TextOrNumber = z
  .union([z.string(), z.number()], {
    error: ({ input }) => (input === undefined ? "is required" : "must be text or a number"),
  })
  .transform((value) => String(value).trim());

/** An agent may propose a mandate, so a name may hide nothing from the person who approves it. */
const Name = TextOrNumber.pipe(
  z
    .string()
    .regex(/^\P{Cc}{1,200}$/u, { error: "must be 1 to 200 characters", abort: true })
    .refine((name) => plainText(name) === name, "must not hold invisible characters or padding"),
);

const Code = z
  .string()
  .regex(/^[a-z][a-z0-9_]{0,63}$/, "must be a code such as free_shipping or net_30");

const Gtin = TextOrNumber.transform((text) => text.replace(/[\s-]/g, "")).pipe(
  z.string().regex(/^\d{8,14}$/, "must be 8 to 14 digits"),
);

const Percent = z
  .string()
  .regex(/^\d{1,2}(\.\d{1,2})? ?%$/, "must be a percentage below 100%, such as 25%");

/** Also takes 0.25 for 25%, which is how a program that writes JSON gives a rate. */
const PercentOrFraction = TextOrNumber.transform((text) =>
  /^0\.\d{1,4}$/.test(text) ? `${Math.round(Number(text) * WHOLE) / 100}%` : text,
).pipe(Percent);

const Weight = TextOrNumber.pipe(
  z.string().regex(/^\d{1,3}(\.\d{1,4})?$/, "must be a number such as 0.5"),
).transform(Number);

const MandateItem = z
  .strictObject({
    /** The barcode. It decides before the MPN and the SKU, and titles never count. */
    gtin: Gtin.optional(),
    /** The maker's part number. */
    mpn: Name.optional(),
    /** The brand that the MPN is of. */
    brand: Name.optional(),
    /** A store's own name for the product. Across stores, use a GTIN or an MPN. */
    sku: Name.optional(),
    /** How many to buy. */
    quantity: TextOrNumber.pipe(
      z.string().regex(/^\d+(\.0)?$/, "must be a whole number, in digits"),
    )
      .transform(Number)
      .pipe(Quantity),
  })
  .refine((item) => item.gtin ?? item.mpn ?? item.sku, "needs a gtin, an mpn or a sku");
export type MandateItem = z.infer<typeof MandateItem>;

/** Its output is valid input too, so a parsed mandate can be saved and read back. */
export const Mandate = z
  .strictObject({
    /** What to buy. */
    items: z.array(MandateItem).min(1).max(MAX_ITEMS),
    target: TextOrNumber.describe("The total to aim for, in major units."),
    walk_away: TextOrNumber.describe("The most to pay, the allowance included."),
    /** Offers in any other currency are dropped. Nothing is converted. */
    currency: TextOrNumber.transform((code) => code.toUpperCase()).refine(
      isCurrency,
      "must be an ISO 4217 code such as USD",
    ),
    /** An offer that delivers later, or states no date, is dropped. */
    deliver_by: Day.optional().describe("The last day for delivery, such as 2027-01-08."),
    concession: PercentOrFraction.default("25%").describe(
      "The share of the gap given up in each round.",
    ),
    allowance: z
      .strictObject(
        {
          /** An amount, from which a perk of free shipping is taken off. */
          shipping: TextOrNumber.optional(),
          /** A rate, for offers that exclude tax. */
          tax: TextOrNumber.pipe(Percent).optional(),
        },
        "must be written as { shipping: 40, tax: 8% }",
      )
      .default({})
      .describe("What checkout is expected to add: an amount for shipping, a rate for tax."),
    /** What counts in ranking the offers. Each is scored against the best on offer. */
    weights: z
      .strictObject({
        /** The weight of the price, with the allowance. */
        price: Weight.default(1),
        /** The weight of the days to delivery. */
        delivery: Weight.default(0),
        /** The weight of the stated value of perks. */
        perks: Weight.default(0),
      })
      .refine(({ price, delivery, perks }) => price + delivery + perks > 0, "must not all be 0")
      .prefault({}),
    /** Who is buying. With `market` and `language`, it decides which price labels apply. */
    buyer_type: z.enum(BUYER_TYPES).default("consumer"),
    /** The buyer's country or region. */
    market: Market.optional(),
    /** The language for price labels. */
    language: Language.optional(),
    perks: z
      .array(Code)
      .max(LIMITS.perks)
      .optional()
      .describe("The only perks wanted, such as free_shipping. An empty list declines all."),
    /** An offer with less time to pay is dropped. */
    payment_terms: Code.optional().describe(
      "The time to pay that a deal must have, such as net_30.",
    ),
    reference: Name.pipe(
      z
        .string()
        .max(LIMITS.referenceLength, `must be at most ${LIMITS.referenceLength} characters`),
    )
      .optional()
      .describe("Such as a purchase order's number. Every store that is asked sees it."),
  })
  .superRefine(({ target, walk_away, allowance, currency }, context) => {
    if (!isCurrency(currency)) return;
    const fault = (message: string, ...path: string[]): void =>
      context.addIssue({ code: "custom", message, path });
    const read = (text: string, ...path: string[]): Minor => {
      const parsed = readTypedAmount(text, currency);
      if ("fault" in parsed) fault(`${parsed.fault}, not "${text.slice(0, 40)}"`, ...path);
      return "amount" in parsed ? parsed.amount : Number.NaN;
    };
    const [aim, most] = [read(target, "target"), read(walk_away, "walk_away")];
    const shipping = read(allowance.shipping ?? "0", "allowance", "shipping");
    if (aim === 0) fault("must be more than 0", "target");
    if (aim > most) fault("must not be above walk_away", "target");
    if (shipping >= most) fault("must be below walk_away", "allowance", "shipping");
  })
  .overwrite((mandate) => {
    const { target, walk_away, allowance, currency } = mandate;
    if (!isCurrency(currency)) return mandate;
    const shipping = allowance.shipping && { shipping: plainAmount(allowance.shipping, currency) };
    return {
      ...mandate,
      target: plainAmount(target, currency),
      walk_away: plainAmount(walk_away, currency),
      allowance: { ...allowance, ...(shipping || {}) },
    };
  });
export type Mandate = z.infer<typeof Mandate>;

/** Turns "$1,250" into "1250.00", and leaves alone what is plain already or cannot be read. */
function plainAmount(text: string, currency: string): string {
  if ("amount" in parseMoney(text, currency)) return text;
  const read = readTypedAmount(text, currency);
  return "amount" in read ? formatMoney(read.amount, currency) : text;
}

/** The mandate's figures as integers. */
export interface MandateLimits {
  readonly target: Minor;
  readonly walkAway: Minor;
  readonly shipping: Minor;
  readonly tax: BasisPoints;
  readonly concession: BasisPoints;
}

export function limitsOf(mandate: Mandate): MandateLimits {
  const amount = (text: string): Minor => {
    const parsed = parseMoney(text, mandate.currency);
    if ("fault" in parsed) throw new TypeError("The mandate was not checked.");
    return parsed.amount;
  };
  const rate = (text: string): BasisPoints => Math.round((Number.parseFloat(text) * WHOLE) / 100);
  return {
    target: amount(mandate.target),
    walkAway: amount(mandate.walk_away),
    shipping: amount(mandate.allowance.shipping ?? "0"),
    tax: rate(mandate.allowance.tax ?? "0%"),
    concession: rate(mandate.concession),
  };
}

export function itemName({ gtin, mpn, brand, sku }: MandateItem): string {
  if (gtin) return `GTIN ${gtin}`;
  return mpn ? `${brand ? `${brand} ` : ""}MPN ${mpn}` : `SKU ${sku}`;
}

/** Each field in words, so that a person can see what a change would do. */
export function describeMandate(mandate: Mandate): Record<string, string> {
  const { currency, weights, allowance } = mandate;
  const limits = limitsOf(mandate);
  const money = (amount: Minor): string => moneyText(amount, currency);
  const goods = ({ quantity, ...names }: MandateItem): string => {
    const words = Object.entries(names).map(([key, name]) => `${key.toUpperCase()} ${name}`);
    return `${quantity} × ${words.join(", ")}`;
  };
  return {
    Goods: mandate.items.map(goods).join("; "),
    Target: money(limits.target),
    "Walk away": money(limits.walkAway),
    "Deliver by": mandate.deliver_by ? dayInWords(mandate.deliver_by) : "any day",
    Concession: mandate.concession,
    Allowance: `shipping ${money(limits.shipping)}, tax ${allowance.tax ?? "not set"}`,
    Weights: `price ${weights.price}, delivery ${weights.delivery}, perks ${weights.perks}`,
    Buyer: [mandate.buyer_type, mandate.market, mandate.language].filter(Boolean).join(", "),
    Terms: termsInWords(mandate),
  };
}

function termsInWords({ perks, payment_terms, reference }: Mandate): string {
  const terms = [
    perks && `perks ${perks.join(", ") || "declined"}`,
    payment_terms && `payment ${payment_terms}`,
    reference && `reference ${reference}`,
  ];
  return terms.filter(Boolean).join("; ") || "as the store proposes";
}

export function dayInWords(day: string): string {
  return `${weekdayOf(day)} ${day}`;
}
