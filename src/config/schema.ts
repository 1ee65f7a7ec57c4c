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
    /** The shop's name, addresses, currency and tax. */
    store: storeSection(currency, otherCurrencies),
    /**
     * The file of your products. A path alone, as in `catalog: products.csv`, stands for `file`.
     * Leave the section out if the products are synced from your platform, or sent with
     * `agent-offers import`.
     */
    catalog: CatalogSection.optional(),
    /** How far the store will discount, for whom, and with which perks. */
    policy: policySection(currency, calendarOf({ time_zone })).prefault({}),
    /** Which agents get offers, how often, and how their reputation is scored. */
    identity: IdentitySection.prefault({}),
    /**
     * Where an accepted offer is paid, in your order of preference. Each entry names a `platform`,
     * and each platform may be listed once. Without the section, the platform is `code`.
     */
    checkout: checkout.optional(),
    /**
     * The addresses of your own systems that are told about offers as they happen. They need
     * `AGENT_OFFERS_WEBHOOK_SECRET`.
     */
    webhooks: WebhooksSection.default([]),
    /** Haggling in plain language, for agents that speak negotiate.v1. */
    chat: ChatSection.prefault({}),
    /** The tools that the shop's pages give to an agent in the shopper's browser. */
    webmcp: WebMcpSection.prefault({}),
    /** How long records are kept. Totals, rankings, scores and blocks are kept for ever. */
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
  /** The heading of the SKU. */
  sku: Heading,
  /** The heading of the product's name. */
  title: Heading,
  /** The heading of the regular price. */
  price: Heading,
  /** The heading of the sale price. */
  sale_price: Heading,
  /** The heading of the sale's start. */
  sale_from: Heading,
  /** The heading of the sale's end. */
  sale_until: Heading,
  /** The heading of the cost. */
  cost: Heading,
  /** The heading of the floor. */
  floor: Heading,
  /** The heading of the minimum advertised price. */
  map: Heading,
  /** The heading of the date on which the stock came in. */
  stocked_at: Heading,
  /** The heading of the units in stock. */
  stock: Heading,
});

/** The fields whose column `catalog.columns` can name. */
export const NAMED_COLUMNS: readonly string[] = Object.keys(Columns.shape);

/** Every key but `file` and `costs` resolves something that a file can leave ambiguous. */
export const CatalogSettings = z.strictObject({
  /**
   * A product export or a sheet of your own, in CSV, `.xlsx`, JSON or XML. The path is relative to
   * the configuration. The file is read again whenever it changes.
   */
  file: text(4096),
  /** A second file, of costs and floors by SKU, that is laid over each import. */
  costs: text(4096).optional(),
  /** The decimal mark, which settles what `1,299` means where the file does not show it. */
  decimal: oneOf("point", "comma").optional(),
  /** What `03/02/2027` means where the file does not show it. */
  dates: oneOf("day-first", "month-first").optional(),
  /** The zone of sale dates that state none. Without it, they are in UTC. */
  time_zone: TimeZone.optional(),
  /**
   * The encoding of `file` and `costs`, by a name that browsers know. Without it, they are read as
   * UTF-8. A file's byte order mark overrules it.
   */
  encoding: Encoding.optional(),
  /** The catalog's sheet, in a workbook that has several with prices. */
  sheet: text(200).optional(),
  /**
   * The column of `file` that holds a field, where its heading is unusual or two could be meant.
   * Write `none` if the file has no such column.
   */
  columns: Columns.optional(),
  /**
   * For each other currency, the market whose columns in a Shopify export have its prices, as in
   * `{ EUR: Europe }`.
   */
  markets: z.record(z.string().max(3), text(200)).optional(),
  /** Headings in `file` that are not read, and do not refuse the file for looking like a price. */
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
  /**
   * Other sites that may use the tools from a frame of the shop, and call the store's MCP address
   * from a browser.
   */
  exposed_to: z.array(SecureOrigin).max(100).default([]),
});

const WEBHOOK_EVENTS = [
  /** An agent is made a first offer. */
  "offer.created",
  /** A bid is answered with a new offer. */
  "offer.countered",
  /** The agent has accepted, and has its handoff. */
  "offer.accepted",
  /** The agent walks away. */
  "offer.rejected",
  /**
   * The agent or the clock ends the offer, or you withdraw it. An offer that was only looked at may
   * lapse with no event.
   */
  "offer.expired",
  /** Payment is confirmed. This can follow `offer.expired`. */
  "offer.redeemed",
  /** A bid waits for your decision. */
  "review.requested",
  /** You have approved a bid, or named a price of your own. */
  "review.approved",
  /** You have declined a bid. */
  "review.declined",
  /** A platform could not make the handoff. The log has the cause. */
  "checkout.failed",
  /** An order takes the offer to payment. */
  "checkout.held",
  /** The order gives the offer back, or its hold ends. */
  "checkout.released",
  /**
   * A change to the policy or the catalog waits for you to confirm it. Its `data` is
   * `{id, subject, source, summary, products}`.
   */
  "change.held",
  /**
   * A configuration or a catalog could not be used. It is sent once for each cause, and its `data`
   * is `{subject, source, cause}`.
   */
  "change.refused",
] as const;
export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];

const Subscription = z.strictObject({
  /**
   * Where events are posted. It must answer with 2xx within 10 seconds, or the event is sent again,
   * for up to three days. An answer of 410 drops the event.
   */
  url: Endpoint,
  /** The events that it gets. Without this, it gets them all. */
  events: z
    .array(z.enum(WEBHOOK_EVENTS, `must be one of ${WEBHOOK_EVENTS.join(", ")}`))
    .min(1, "must name an event. Leave it out to get them all")
    .optional(),
});

const WebhooksSection = z.array(Subscription).max(10, "may have 10 entries at most");
export type WebhooksConfig = z.output<typeof WebhooksSection>;

const RetentionSection = z.strictObject({
  // The minimum outlasts stored responses, so a replayed response never names a deleted offer.
  /**
   * How long a negotiation, its events and its code are kept after it ends. One stays for as long
   * as an order holds its code, or its platform has yet to revoke its handoff.
   */
  negotiations: duration("7d", "3650d").prefault("90d"),
});

function oneOf<const T extends string>(...words: T[]): z.ZodType<T, string | number> {
  return scalar(words.join(" or "), (value) => words.find((word) => word === value.toLowerCase()));
}
