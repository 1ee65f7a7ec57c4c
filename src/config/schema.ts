import { z } from "zod";
import { CatalogSection } from "./catalog.js";
import { IdentitySection } from "./identity.js";
import { policySection } from "./policy.js";
import { StoreSection } from "./store.js";
import { count, duration, Endpoint, Flag, isConfidential, scalar, text } from "./values.js";

export const ChatSection = z.strictObject({
  enabled: Flag.default(false),
  rep_name: text(80).default("Offer Desk"),
  tagline: text(79).optional(),
  city: text(80).optional(),
  max_products: count(0, 1000).default(100),
});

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
] as const;
export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];

const Subscription = z.strictObject({
  url: Endpoint,
  events: z
    .array(z.enum(WEBHOOK_EVENTS, `must be one of ${WEBHOOK_EVENTS.join(", ")}`))
    .min(1, "must name an event. Leave it out to get them all")
    .optional(),
});

export const WebhooksSection = z.array(Subscription).max(10, "may have 10 entries at most");
export type WebhooksConfig = z.output<typeof WebhooksSection>;

export const RetentionSection = z.strictObject({
  /** The least is longer than stored answers last, so that no replay names an offer that is gone. */
  negotiations: duration("7d", "3650d").prefault("90d"),
});

/** An entry of the `checkout` list. Its other keys are known only to its platform. */
export interface CheckoutEntry {
  readonly platform: string;
}

export type CheckoutSchema = z.ZodType<readonly CheckoutEntry[]>;

/** Amounts are read in the store's currency. `checkout` is built from the list of platforms. */
export function configSchema<Checkout extends CheckoutSchema>(
  currency: string,
  checkout: Checkout,
) {
  return z.strictObject({
    store: StoreSection,
    catalog: CatalogSection.optional(),
    policy: policySection(currency).prefault({}),
    identity: IdentitySection.prefault({}),
    checkout: checkout.optional(),
    webhooks: WebhooksSection.default([]),
    chat: ChatSection.prefault({}),
    webmcp: WebMcpSection.prefault({}),
    retention: RetentionSection.prefault({}),
  });
}

/** The configuration under its own key names: amounts in minor units, times in milliseconds. */
export type Config = z.output<ReturnType<typeof configSchema<CheckoutSchema>>>;
