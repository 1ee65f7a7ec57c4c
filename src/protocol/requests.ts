import { z } from "zod";
import { LIMITS, PAY_AT_CHECKOUT, VERSION } from "./constants.js";
import {
  BUYER_TYPES,
  Currency,
  Gtin,
  identifier,
  identifierOrEmpty,
  Language,
  Market,
  MessageId,
  MoneyInput,
  Quantity,
  Sku,
} from "./fields.js";

const Name = z.string().min(1).max(64);

const envelope = {
  version: z.literal(VERSION).optional(),
  id: MessageId,
  requires: z
    .array(Name)
    .max(16)
    .optional()
    .describe("Optional features that this message depends on. A store without one refuses it."),
};

const Day = z.iso.date("must be a date such as 2027-01-04");

export const DeliveryWindow = z
  .object({ earliest: Day.optional(), latest: Day.optional() })
  .refine(({ earliest, latest }) => !earliest || !latest || earliest <= latest, {
    message: "must not be before earliest",
    path: ["latest"],
  });
export type DeliveryWindow = z.infer<typeof DeliveryWindow>;

const Item = z.preprocess(
  withOneName,
  z
    .object({
      sku: Sku.optional(),
      gtin: Gtin.optional().describe(
        "A UPC, EAN or other GTIN. It is read only if there is no sku.",
      ),
      quantity: Quantity,
    })
    .refine(({ sku, gtin }) => sku ?? gtin, {
      message: "is required, unless there is a gtin",
      path: ["sku"],
      // So that it is named together with any other wrong field.
      when: ({ value }) => typeof value === "object" && value !== null,
    }),
);
export type Item = z.infer<typeof Item>;

/** Beside a SKU, `gtin` is ignored whatever it holds. Beside a GTIN, a blank SKU is no SKU. */
function withOneName(item: unknown): unknown {
  if (typeof item !== "object" || item === null || !("gtin" in item)) return item;
  const { sku, gtin, ...rest } = item as Record<string, unknown>;
  return (sku ?? "") === "" ? { ...rest, gtin } : { ...rest, sku };
}

const Items = z.array(Item).min(1).max(LIMITS.lines);

/** What a buyer may ask for beside a price. */
const terms = {
  delivery_window: DeliveryWindow.optional(),
  perks: z
    .array(identifier(64))
    .max(LIMITS.perks)
    .optional()
    .describe("The codes of all the perks that the buyer wants. An empty list declines them all."),
  payment_terms: identifier(64)
    .optional()
    .describe("Time to pay, such as net_30, or at_checkout for none."),
  reference: identifierOrEmpty(LIMITS.referenceLength)
    .optional()
    .describe(
      "The buyer's own, such as a purchase order's number, for the checkout. Empty for none.",
    ),
};

export const OfferRequest = z.object({
  type: z.literal("OfferRequest").optional(),
  ...envelope,
  items: Items.describe("What to buy, each by its sku or its gtin. Repeated products are summed."),
  buyer_type: z.enum(BUYER_TYPES).default("consumer"),
  currency: Currency.optional().describe("One of the store's currencies. Defaults to its first."),
  market: Market.optional().describe(
    "The buyer's country or subdivision. Defaults to the store's.",
  ),
  language: Language.optional().describe("The language for price labels."),
  ...terms,
});
export type OfferRequest = z.infer<typeof OfferRequest>;

/** A business names its payment terms even if they are the default, so that its offer lasts days. */
export function paymentTermsToAsk(buyerType?: string, wanted?: string): string | undefined {
  return wanted ?? (buyerType === "business" ? PAY_AT_CHECKOUT : undefined);
}

export const CounterOffer = z.object({
  type: z.literal("CounterOffer").optional(),
  ...envelope,
  total: MoneyInput.optional().describe(
    "The bid for the whole basket, in the offer's currency. Required unless a term is named.",
  ),
  currency: Currency.optional().describe("If given, it must be the offer's."),
  items: Items.optional().describe("The whole new basket."),
  ...terms,
});
export type CounterOffer = z.infer<typeof CounterOffer>;

export const Accept = z.object({
  type: z.literal("Accept").optional(),
  ...envelope,
  handoffs: z
    .array(Name)
    .min(1)
    .max(16)
    .optional()
    .describe("The kinds of handoff that the agent can use, best first."),
});
export type Accept = z.infer<typeof Accept>;

export const Reject = z.object({
  type: z.literal("Reject").optional(),
  ...envelope,
  reason: z.string().max(1000).optional(),
});
export type Reject = z.infer<typeof Reject>;

export const Expire = z.object({ type: z.literal("Expire").optional(), ...envelope });
export type Expire = z.infer<typeof Expire>;

export const CatalogQuery = z.object({
  query: identifier(LIMITS.queryLength)
    .optional()
    .describe(
      "Words, or a SKU, GTIN or MPN. The best matches come first, and later ones may have only some of the words.",
    ),
  cursor: identifier(2048).optional().describe("The `next_cursor` of the page before."),
  limit: z.int().min(1).max(LIMITS.pageSize).default(50),
  currency: Currency.optional().describe(
    "Lists only the products that have a price in it. Defaults to the store's first currency.",
  ),
});
export type CatalogQuery = z.infer<typeof CatalogQuery>;

export const GtinQuery = z.object({ gtin: Gtin });
