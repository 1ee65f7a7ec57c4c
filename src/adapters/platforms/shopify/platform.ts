import { z } from "zod";
import { BaseUrl, isConfidential } from "../../../config/values.js";
import {
  catalogSync,
  SYNC_SETTINGS,
  staleAfterSync,
  syncJobLabels,
} from "../common/catalog-sync.js";
import { orderJobLabels, orderSync } from "../common/order-sync.js";
import type { Platform, PlatformDescriptor } from "../common/platform.js";
import { webhookUpkeep } from "../common/webhook-upkeep.js";
import { adminApi } from "./admin-api.js";
import { shopifyCatalog } from "./catalog.js";
import { checkShopify } from "./check.js";
import { SWEEP_JOB, shopifyCheckout, sweepHandler } from "./checkout.js";
import { REPRICE_JOB, repriceHandler } from "./discount-codes.js";
import { shopifyInit } from "./init.js";
import { shopifyOrders } from "./order-source.js";
import { subscriptions } from "./subscriptions.js";
import { shopifyWebhooks } from "./webhooks.js";

const WEBHOOKS_JOB = "shopify-webhooks";

const Settings = z
  .strictObject({
    /** The shop's `myshopify.com` address. */
    url: BaseUrl.refine(
      isConfidential,
      "must begin with https://, because the access token is sent there",
    ),
    ...SYNC_SETTINGS,
  })
  .check(staleAfterSync);

/** A shop on Shopify, through its Admin API. */
export const shopify = {
  name: "shopify",
  settings: Settings,
  /**
   * @variable SHOPIFY_CLIENT_ID The id of your Shopify app. With its secret, the gateway gets
   * tokens and renews them.
   * @variable SHOPIFY_CLIENT_SECRET The app's secret. With it and an https address, the gateway
   * also subscribes to the shop's webhooks.
   * @variable SHOPIFY_ACCESS_TOKEN A fixed token from an older custom app, in place of the id and
   * secret. It wins if both are set.
   * @variable SHOPIFY_WEBHOOK_SECRET The key that signs the shop's webhooks, only if you add them
   * yourself.
   */
  secrets: [
    "SHOPIFY_ACCESS_TOKEN",
    "SHOPIFY_CLIENT_ID",
    "SHOPIFY_CLIENT_SECRET",
    "SHOPIFY_WEBHOOK_SECRET",
  ],
  makesCodes: true,
  syncsCatalog: true,
  jobLabels: {
    ...syncJobLabels("shopify", "Shopify"),
    ...orderJobLabels("shopify", "Shopify"),
    [WEBHOOKS_JOB]: "Subscribe to Shopify's webhooks",
    [REPRICE_JOB]: "Keep a code in step with its price",
    [SWEEP_JOB]: "Clear up a leftover link or code",
  },
  init: shopifyInit,
  open(settings, services): Platform {
    const admin = adminApi(settings.url, services);
    const catalogSource = shopifyCatalog(admin, services);
    const catalog = catalogSync(catalogSource, settings, services);
    const orders = orderSync(shopifyOrders(admin, services), services);
    const webhooks = subscriptions(admin, settings.url, services);
    const upkeep = webhookUpkeep(WEBHOOKS_JOB, services.now, webhooks.register);
    return {
      checkout: {
        ...shopifyCheckout(admin, settings.url, services),
        fetch: shopifyWebhooks(services, catalog, orders),
      },
      handlers: {
        ...catalog.handlers,
        ...upkeep.handlers,
        [REPRICE_JOB]: repriceHandler(admin, services),
        [SWEEP_JOB]: sweepHandler(admin, services),
      },
      paymentHandlers: orders.paymentHandlers,
      recurring: [...catalog.recurring, ...orders.recurring, ...upkeep.recurring],
      catalogSource,
      check: () => checkShopify(admin, webhooks, services.config),
    };
  },
} as const satisfies PlatformDescriptor<z.output<typeof Settings>>;
