import { z } from "zod";
import { CatalogSection } from "./catalog.js";
import { ChatSection } from "./chat.js";
import { CheckoutSection } from "./checkout/section.js";
import { IdentitySection } from "./identity.js";
import { policySection } from "./policy.js";
import { RetentionSection } from "./retention.js";
import { StoreSection } from "./store.js";
import { WebhooksSection } from "./webhooks.js";
import { WebMcpSection } from "./webmcp.js";

/** Amounts are read in the store's currency, so the schema depends on it. */
export function configSchema(currency: string) {
  return z.strictObject({
    store: StoreSection,
    catalog: CatalogSection.optional(),
    policy: policySection(currency).prefault({}),
    identity: IdentitySection.prefault({}),
    checkout: CheckoutSection.optional(),
    webhooks: WebhooksSection.default([]),
    chat: ChatSection.prefault({}),
    webmcp: WebMcpSection.prefault({}),
    retention: RetentionSection.prefault({}),
  });
}

/** The configuration under its own key names: amounts in minor units, times in milliseconds. */
export type Config = z.output<ReturnType<typeof configSchema>>;

/** The configuration as a file or a program writes it. */
export type ConfigInput = z.input<ReturnType<typeof configSchema>>;
