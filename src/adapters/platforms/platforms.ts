import type { PlatformConfig } from "../../config/checkout/section.js";
import type { X402Settings } from "../../config/checkout/x402.js";
import { SetupError } from "../../lib/errors.js";
import { acpPlatform } from "./acp/platform.js";
import { codeCheckout } from "./code.js";
import type { Platform, PlatformContext } from "./platform.js";
import { shopifyPlatform } from "./shopify/platform.js";
import { ucpPlatform } from "./ucp/platform.js";

/** Heavy platforms are passed in, so that a store without them never loads or bundles them. */
export interface OptionalPlatforms {
  readonly x402?: (settings: X402Settings, context: PlatformContext) => Platform;
}

/** The configured platforms, in the store's order of preference. */
export function createPlatforms(
  entries: readonly PlatformConfig[],
  context: PlatformContext,
  optional: OptionalPlatforms,
): Platform[] {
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
