// The order source: Shopify's webhooks, which report orders, refunds and changed products.

import QuickLRU from "quick-lru";
import { z } from "zod";
import type { Payments, PlatformCheckout } from "../../../core/negotiation/checkout.js";
import { jsonIn } from "../../../lib/json.js";
import { type Secrets, secret } from "../../../lib/secrets.js";
import type { CatalogSync } from "../common/catalog-sync.js";
import { verifyBase64Hmac } from "../common/hmac.js";
import type { OrderSync, ShopOrder } from "../common/order-sync.js";
import type { PlatformServices } from "../common/platform.js";
import { answerWebhook, noSuchRoute } from "../common/routes.js";
import { numericId } from "./values.js";

/** A product with all its variants is the largest thing that Shopify sends. */
const MAX_BODY_BYTES = 4 * 1024 * 1024;
const REMEMBERED_DELIVERIES = 5000;

const CATALOG_TOPIC = /^(products|inventory_items|inventory_levels)\//;
const ORDER_TOPIC = /^(orders|refunds)\//;

const Digits = z.string().regex(/^\d{1,20}$/);
const Id = z.union([z.int(), Digits]).transform(String);

const Sale = z.object({
  tags: z.string().nullish(),
  discount_codes: z.array(z.object({ code: z.string() })).nullish(),
});

function marksOf({ tags, discount_codes }: z.output<typeof Sale>): Marks {
  return {
    references: (tags ?? "").split(",").map((tag) => tag.trim()),
    codes: (discount_codes ?? []).map(({ code }) => code),
  };
}

type Marks = Pick<ShopOrder, "references" | "codes">;

/** The topics that tell of a sale. */
const SALES = new Map<string, z.ZodType<Marks>>([
  ["orders/paid", Sale.transform(marksOf)],
  ["draft_orders/update", Sale.extend({ status: z.literal("completed") }).transform(marksOf)],
]);

const Changed = z.object({
  id: Id.optional().catch(undefined),
  inventory_item_id: Id.optional(),
  admin_graphql_api_id: z.string().transform(numericId).pipe(Digits).optional().catch(undefined),
  order_id: Id.optional().catch(undefined),
});

/**
 * @route POST /agent-offers/checkout/shopify/webhooks
 * Takes Shopify's signed webhooks. A paid order or a completed draft redeems its offer. An order, a
 * refund, a product or an inventory item that has changed is read again. To add them by hand, open
 * Settings, Notifications in the shop's admin, send them here as JSON, and put the key shown there
 * in `SHOPIFY_WEBHOOK_SECRET`. The topics are `orders/paid`, `draft_orders/update`,
 * `refunds/create`, `products/create`, `products/update`, `products/delete`,
 * `inventory_items/update` and `inventory_levels/update`. A delivery that does not verify gets 401,
 * and one over 4 MiB gets 413.
 */
export function shopifyWebhooks(
  { secrets }: Pick<PlatformServices, "secrets">,
  catalog: Pick<CatalogSync, "changed">,
  orders: Pick<OrderSync, "changed" | "report">,
): NonNullable<PlatformCheckout["fetch"]> {
  const key = webhookSecret(secrets);
  // Skipping a repeated delivery only saves work. A restart forgets these, so each effect is safe
  // to repeat.
  const seen = new QuickLRU<string, true>({ maxSize: REMEMBERED_DELIVERIES });

  async function receive(topic: string, payload: unknown, payments: Payments): Promise<void> {
    const changed = Changed.safeParse(payload).data;
    // A numeric id can be too large for a JSON number to hold exactly.
    const id = changed?.admin_graphql_api_id ?? changed?.id;
    if (CATALOG_TOPIC.test(topic)) {
      const type = topic.startsWith("products/") ? "Product" : "InventoryItem";
      const number = changed?.inventory_item_id ?? id;
      return catalog.changed(number ? [`gid://shopify/${type}/${number}`] : undefined);
    }
    const orderId = topic.startsWith("orders/") ? id : changed?.order_id;
    if (!orderId) return;
    // The offer is redeemed at once, since that must not wait for a call to Shopify.
    const sale = SALES.get(topic)?.safeParse(payload).data;
    if (sale) await orders.report({ ...sale, orderId, refunds: [] }, payments);
    if (ORDER_TOPIC.test(topic)) await orders.changed(orderId);
  }

  return async (request, { path, payments }) => {
    if (!/^\/?webhooks\/?$/.test(path)) return noSuchRoute();
    const header = (name: string): string => request.headers.get(`x-shopify-${name}`) ?? "";
    return answerWebhook(request, MAX_BODY_BYTES, async (body) => {
      if (!key || !(await verifyBase64Hmac(key, body, header("hmac-sha256"))))
        return "bad_signature";
      const delivery = header("webhook-id");
      if (seen.has(delivery)) return "repeated";

      await receive(header("topic"), jsonIn(new TextDecoder().decode(body)), payments);
      // Last, so that a delivery that failed halfway is taken again.
      if (delivery) seen.set(delivery, true);
      return "received";
    });
  };
}

/** Webhooks made in the Shopify admin have a secret of their own. An app's use its client secret. */
function webhookSecret(secrets: Secrets): string | undefined {
  return secret(secrets, "SHOPIFY_WEBHOOK_SECRET") ?? secret(secrets, "SHOPIFY_CLIENT_SECRET");
}
