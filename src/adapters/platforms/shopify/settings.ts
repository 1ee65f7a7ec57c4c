import { z } from "zod";
import { BaseUrl, duration, isConfidential } from "../../../config/values.js";

export const ShopifyConfig = z
  .strictObject({
    platform: z.literal("shopify"),
    /** The shop's `myshopify.com` address. */
    url: BaseUrl.refine(
      isConfidential,
      "must begin with https://, because the access token is sent there",
    ),
    sync_every: duration("1min", "7d").prefault("1h"),
    stale_after: duration("5min", "30d").prefault("1d"),
  })
  .refine(({ sync_every, stale_after }) => stale_after > sync_every, {
    path: ["stale_after"],
    error: "must be longer than sync_every, or offers would stop between syncs",
  });
export type ShopifyConfig = z.output<typeof ShopifyConfig>;
