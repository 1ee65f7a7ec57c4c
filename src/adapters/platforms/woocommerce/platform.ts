import { z } from "zod";
import { publicUrl } from "../../../config/store.js";
import { BaseUrl, isConfidential } from "../../../config/values.js";
import type { PlatformCheckout } from "../../../core/negotiation/checkout.js";
import { orderLinesOf } from "../../../core/negotiation/deal.js";
import { urlFault } from "../../../lib/fetch-public.js";
import { FREE_SHIPPING } from "../../../protocol/constants.js";
import {
  catalogSync,
  SYNC_SETTINGS,
  staleAfterSync,
  syncJobLabels,
} from "../common/catalog-sync.js";
import { orderJobLabels, orderSync } from "../common/order-sync.js";
import type { Platform, PlatformDescriptor, PlatformServices } from "../common/platform.js";
import { noSuchRoute, routeUrl } from "../common/routes.js";
import { webhookUpkeep } from "../common/webhook-upkeep.js";
import { SECRETS, wooApi } from "./api.js";
import { wooCatalog } from "./catalog.js";
import { checkWooCommerce, describeShop, obstaclesToPaying } from "./check.js";
import { CANCEL_JOB, leftoverOrders, paymentWatch, WATCH_JOB } from "./follow-up.js";
import { payRoute } from "./pay-route.js";
import { createOrder, readBack, revokeOrder } from "./pending-order.js";
import { wooSales } from "./sales.js";
import { shopWebhooks, WEBHOOK_PATH, webhookRoute } from "./webhooks.js";

const NAME = "woocommerce";
const WEBHOOKS_JOB = "woocommerce-webhooks";
const LLMS_FILE = "wordpress/llms.txt";
const PAY_PATH = "/pay/";
/** The page puts every line in a cart at the shop, whose time grows with the square of their number. */
const MAX_LINES = 50;

const Settings = z
  .strictObject({
    /** WordPress's Site Address. */
    url: BaseUrl.refine(
      isConfidential,
      "must begin with https://, because buyers' addresses are sent there",
    ),
    ...SYNC_SETTINGS,
  })
  .check(staleAfterSync);
type Settings = z.output<typeof Settings>;

/** A shop on WooCommerce, through its REST API, with nothing installed in WordPress. */
export const woocommerce = {
  name: NAME,
  settings: Settings,
  secrets: SECRETS,
  syncsCatalog: true,
  jobLabels: {
    ...syncJobLabels(NAME, "WooCommerce"),
    ...orderJobLabels(NAME, "WooCommerce"),
    [WEBHOOKS_JOB]: "Keep WooCommerce's webhooks switched on",
    [WATCH_JOB]: "Look for a payment in WooCommerce",
    [CANCEL_JOB]: "Cancel a leftover order in WooCommerce",
  },
  init: {
    flagHelp: "the address of a WooCommerce shop, to check out there",
    exportFormat: "woocommerce",
    exportNote:
      "WooCommerce cannot redeem this project's codes, so it is only a trial. To sell, run init with --woocommerce and the shop's API key.",
    url: {
      description: "the shop's address",
      placeholder: "https://your-shop.invalid",
      isShopAddress: true,
    },
    needsOwnOrigin: true,
    secrets: SECRETS,
    checkoutComment: [
      "An accepted offer becomes a link to a WooCommerce order at the offer's prices.",
      `Needs ${SECRETS.join(" and ")}, of a Read/Write key.`,
      "For a trial without them, delete this section. WooCommerce cannot redeem the codes that you then get.",
    ],
    catalogComment:
      "Delete this section to sync products, costs and stock from WooCommerce instead.",
    describeShop: ({ url }, access) => describeShop(wooApi(url, access), access.signal),
    async registerWebhooks({ url }, access) {
      const { signal } = access;
      const api = wooApi(url, access);
      const webhooks = shopWebhooks(api, url, access);
      await webhooks.register(signal);
      // A shop that is still being built can be set up, so these do not fail `init`.
      const obstacles = await obstaclesToPaying(api, "warning", signal);
      return { findings: [await webhooks.check(signal), ...obstacles] };
    },
    files: ({ config, llmsSection }) => ({
      [LLMS_FILE]: `# ${config.store.name}\n\n${llmsSection}`,
    }),
    steps: ({ config: { store } }) => [
      ...(urlFault(new URL(publicUrl(store)), false)
        ? [
            `When you go live, replace each ${publicUrl(store)} in ${LLMS_FILE} with the gateway's public address.`,
          ]
        : []),
      `Upload ${LLMS_FILE} to the folder that holds wp-config.php, so that agents find the gateway.`,
      "If the shop has an /llms.txt already, add the file's last section to that instead.",
    ],
  },
  open,
} as const satisfies PlatformDescriptor<Settings>;

function open(settings: Settings, services: PlatformServices): Platform {
  const { config, secrets, now } = services;
  const api = wooApi(settings.url, services);
  const isSynced = config.catalog === undefined;
  const catalogSource = wooCatalog(api, config.store);
  const catalog = catalogSync(catalogSource, settings, services);
  const leftovers = leftoverOrders(api, services);
  const orders = orderSync(wooSales(api, services, leftovers.notice), services);
  const payment = paymentWatch(services, orders.changed);
  const webhooks = shopWebhooks(api, settings.url, services);
  const upkeep = webhookUpkeep(WEBHOOKS_JOB, now, webhooks.register);
  const pay = payRoute(api, isSynced, services, payment.expect);
  const hear = webhookRoute(secrets, {
    productsChanged: catalog.changed,
    orderChanged: orders.changed,
  });

  const checkout: PlatformCheckout = {
    name: NAME,
    kinds: ["checkout_link"],
    perks: [FREE_SHIPPING],
    gifts: true,
    paymentDays: "all",
    buyerReference: true,
    enforces: (deal) => orderLinesOf(deal).length <= MAX_LINES,
    async create(intent, signal) {
      const order = await createOrder(api, intent, isSynced, signal);
      return {
        handoff: { url: routeUrl(config.store, NAME, PAY_PATH + intent.code) },
        readBack: readBack(order, intent, isSynced),
        memo: String(order.id),
      };
    },
    async revoke(revocation, signal) {
      const paidOrderId = await revokeOrder(api, revocation, signal);
      if (!paidOrderId) return undefined;
      await orders.changed(paidOrderId);
      return { paidOrderId };
    },
    async fetch(request, { path, payments }) {
      if (path === WEBHOOK_PATH) return hear(request);
      if (path.startsWith(PAY_PATH)) return pay(request, path.slice(PAY_PATH.length), payments);
      return noSuchRoute();
    },
  };
  return {
    checkout,
    handlers: {
      ...catalog.handlers,
      ...upkeep.handlers,
      [CANCEL_JOB]: leftovers.handler,
      [WATCH_JOB]: payment.handler,
    },
    paymentHandlers: orders.paymentHandlers,
    recurring: [...catalog.recurring, ...orders.recurring, ...upkeep.recurring],
    catalogSource,
    check: () => checkWooCommerce(api, webhooks, config.store),
  };
}
