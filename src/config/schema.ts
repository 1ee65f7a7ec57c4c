// The configuration's schema, with its small sections. The large ones have files of their own.

import { z } from "zod";
import type { Minor } from "../protocol/money.js";
import { ChatSection } from "./chat.js";
import { IdentitySection } from "./identity.js";
import { policySection } from "./policy.js";
import { calendarOf, type StoreConfig, storeSection, TimeZone } from "./store.js";
import { duration, Endpoint, isConfidential, scalar, text } from "./values.js";

/** Amounts are read in the store's currency, and dates in its zone. `checkout` is built from the list of platforms. */
export function configSchema<Checkout extends CheckoutSchema>(
  currency: string,
  checkout: Checkout,
  otherCurrencies?: readonly string[],
  time_zone?: string,
) {
  return z.strictObject({
    store: storeSection(currency, otherCurrencies),
    catalog: CatalogSection.optional(),
    policy: policySection(currency, calendarOf({ time_zone })).prefault({}),
    identity: IdentitySection.prefault({}),
    checkout: checkout.optional(),
    webhooks: WebhooksSection.default([]),
    chat: ChatSection.prefault({}),
    webmcp: WebMcpSection.prefault({}),
    retention: RetentionSection.prefault({}),
  });
}

/** The configuration under its own key names: amounts in minor units, times in milliseconds. */
export type Config = z.output<ReturnType<typeof configSchema<CheckoutSchema>>> & {
  readonly store: StoreConfig;
  /** The `policy` section before it was read. It is stored in this form, which no release changes. */
  readonly policyAsWritten: unknown;
  /** These two come from the stored policy, and never from a file. */
  readonly policyVersion?: number;
  readonly ownLimits?: readonly OwnLimit[];
};

/** What the merchant has set for a product, in place of the catalog's. It is a stored format. */
export interface OwnLimit {
  readonly sku: string;
  readonly cost?: Minor;
  readonly floor?: Minor;
}

/** An entry of the `checkout` list. Its other keys are known only to its platform. */
export interface CheckoutEntry {
  readonly platform: string;
}

export type CheckoutSchema = z.ZodType<readonly CheckoutEntry[]>;

const Encoding = scalar("an encoding such as utf-8, windows-1250 or shift_jis", (value) =>
  /^[\w-]{2,30}$/.test(value) ? value.toLowerCase() : undefined,
);

const Heading = text(200).optional();
const Columns = z.strictObject({
  sku: Heading,
  title: Heading,
  price: Heading,
  sale_price: Heading,
  sale_from: Heading,
  sale_until: Heading,
  cost: Heading,
  floor: Heading,
  map: Heading,
  stocked_at: Heading,
  stock: Heading,
});

/** The fields whose column `catalog.columns` can name. */
export const NAMED_COLUMNS: readonly string[] = Object.keys(Columns.shape);

/** Every key but `file` and `costs` resolves something that a file can leave ambiguous. */
export const CatalogSettings = z.strictObject({
  file: text(4096),
  costs: text(4096).optional(),
  decimal: oneOf("point", "comma").optional(),
  dates: oneOf("day-first", "month-first").optional(),
  time_zone: TimeZone.optional(),
  encoding: Encoding.optional(),
  sheet: text(200).optional(),
  columns: Columns.optional(),
  /** For each other currency, the market whose columns in a Shopify export have its prices. */
  markets: z.record(z.string().max(3), text(200)).optional(),
  ignore_columns: z.array(text(200)).max(1000).optional(),
});
export type CatalogSettings = z.output<typeof CatalogSettings>;

/** A path alone stands for `{ file: path }`. */
const CatalogSection: z.ZodType<CatalogSettings, string | z.input<typeof CatalogSettings>> = z
  .custom<string | z.input<typeof CatalogSettings>>()
  .transform((value) => (typeof value === "string" ? { file: value } : value))
  .pipe(CatalogSettings);

/** A browser refuses to register a tool at all if one of its origins is not secure. */
const SecureOrigin = scalar(
  "an https origin with no path, such as https://buyer.example",
  (value) => {
    if (!URL.canParse(value) || value.includes("*")) return undefined;
    const { origin, href } = new URL(value);
    return isConfidential(href) && href === `${origin}/` ? origin : undefined;
  },
);

export const WebMcpSection = z.strictObject({
  exposed_to: z.array(SecureOrigin).max(100).default([]),
});

const WEBHOOK_EVENTS = [
  "offer.created",
  "offer.countered",
  "offer.accepted",
  "offer.rejected",
  "offer.expired",
  "offer.redeemed",
  "review.requested",
  "review.approved",
  "review.declined",
  "checkout.failed",
  "checkout.held",
  "checkout.released",
  "change.held",
  "change.refused",
] as const;
export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];

const Subscription = z.strictObject({
  url: Endpoint,
  events: z
    .array(z.enum(WEBHOOK_EVENTS, `must be one of ${WEBHOOK_EVENTS.join(", ")}`))
    .min(1, "must name an event. Leave it out to get them all")
    .optional(),
});

const WebhooksSection = z.array(Subscription).max(10, "may have 10 entries at most");
export type WebhooksConfig = z.output<typeof WebhooksSection>;

const RetentionSection = z.strictObject({
  /** The minimum outlasts stored responses, so a replayed response never names a deleted offer. */
  negotiations: duration("7d", "3650d").prefault("90d"),
});

function oneOf<const T extends string>(...words: T[]): z.ZodType<T, string | number> {
  return scalar(words.join(" or "), (value) => words.find((word) => word === value.toLowerCase()));
}
