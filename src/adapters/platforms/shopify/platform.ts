import type { PlatformCheckout } from "../../../core/negotiation/checkout.js";
import type { Platform, PlatformContext } from "../common/platform.js";
import { adminApi } from "./admin-api.js";
import { checkShopify } from "./check.js";
import { shopifyHandoffs } from "./handoffs.js";
import type { ShopifyConfig } from "./settings.js";
import { catalogSync } from "./sync.js";
import { shopifyWebhooks } from "./webhooks.js";

export function shopifyPlatform(
  settings: ShopifyConfig,
  context: PlatformContext,
): Platform & { readonly checkout: PlatformCheckout } {
  const admin = adminApi(settings.url, context);
  const { handoffs, handlers } = shopifyHandoffs(admin, settings.url, context);
  const sync = catalogSync(admin, settings, context);
  return {
    checkout: { ...handoffs, fetch: shopifyWebhooks(context, sync.changed) },
    handlers: { ...handlers, ...sync.handlers },
    recurring: sync.recurring,
    check: () => checkShopify(admin, context),
  };
}
