import { z } from "zod";
import { Endpoint } from "../values.js";
import { AcpConfig, UcpConfig } from "./session.js";
import { ShopifyConfig } from "./shopify.js";
import { X402Config } from "./x402.js";

const CodeConfig = z.strictObject({
  platform: z.literal("code"),
  /** Where the buyer enters the code. `{code}` in it is filled in. */
  url: Endpoint.optional(),
});

const Platform = z.discriminatedUnion(
  "platform",
  [CodeConfig, ShopifyConfig, AcpConfig, UcpConfig, X402Config],
  {
    error: "must be code, shopify, acp, ucp or x402",
  },
);
export type PlatformConfig = z.output<typeof Platform>;

export const CheckoutSection = z
  .array(Platform)
  .min(1)
  .superRefine((entries, context) => {
    const names = entries.map(({ platform }) => platform);
    for (const [index, entry] of entries.entries()) {
      if (names.indexOf(entry.platform) < index) {
        context.addIssue({
          code: "custom",
          path: [index, "platform"],
          message: "is listed for the second time",
        });
      }
      if ("codes_from" in entry && entry.codes_from === "shopify" && !names.includes("shopify")) {
        context.addIssue({
          code: "custom",
          path: [index, "codes_from"],
          message: "needs a shopify entry in this list",
        });
      }
    }
  });
