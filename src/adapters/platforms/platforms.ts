import { z } from "zod";
import type { CheckoutEntry } from "../../config/schema.js";
import { Endpoint } from "../../config/values.js";
import { SetupError } from "../../lib/errors.js";
import { acpPlatform } from "./acp/platform.js";
import { codeCheckout } from "./code/platform.js";
import type { Platform, PlatformContext } from "./common/platform.js";
import { AcpConfig, UcpConfig } from "./sessions/settings.js";
import { shopifyPlatform } from "./shopify/platform.js";
import { ShopifyConfig } from "./shopify/settings.js";
import { ucpPlatform } from "./ucp/platform.js";
import { X402Config, type X402Settings } from "./x402/settings.js";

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

/** Heavy platforms are passed in, so that a store without them never loads or bundles them. */
export interface OptionalPlatforms {
  readonly x402?: (settings: X402Settings, context: PlatformContext) => Platform;
}

/** The configured platforms, in the store's order of preference. */
export function createPlatforms(
  checked: readonly CheckoutEntry[],
  context: PlatformContext,
  optional: OptionalPlatforms,
): Platform[] {
  const entries = checked as readonly PlatformConfig[];
  const made = new Map<string, Platform>();

  function named(name: PlatformConfig["platform"]): Platform {
    const platform =
      made.get(name) ??
      create(entries.find((entry) => entry.platform === name) ?? { platform: "code" });
    made.set(name, platform);
    return platform;
  }

  function create(entry: PlatformConfig): Platform {
    switch (entry.platform) {
      case "code":
        return { checkout: codeCheckout(entry.url ?? context.config.store.url) };
      case "shopify":
        return shopifyPlatform(entry, context);
      case "acp":
        return acpPlatform(entry, named(entry.codes_from).checkout, context);
      case "ucp":
        return ucpPlatform(entry, named(entry.codes_from).checkout, context);
      case "x402":
        if (optional.x402) return optional.x402(entry, context);
        throw new SetupError(
          'The x402 checkout is not loaded. Pass x402Platform from "agent-offers/x402".',
        );
    }
  }

  return entries.map(({ platform }) => named(platform));
}
