import { z } from "zod";
import { Endpoint } from "./values.js";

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
