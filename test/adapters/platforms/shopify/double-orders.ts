import { GraphQLError } from "graphql";
import type { Scoped } from "./double-admin.js";
import { connection, type Json, search } from "./double-graphql.js";
import type { Order, OrderLine, Refund, ShopState } from "./double-state.js";

/** Shopify refuses each object that it would show, so an empty list is no error. */
export function protectedObject(shop: ShopState, type: string) {
  if (shop.protectedData) return;
  throw new GraphQLError(
    `This app is not approved to access the ${type} object. See https://shopify.dev/docs/apps/launch/protected-customer-data for more details.`,
    { extensions: { code: "ACCESS_DENIED" } },
  );
}

type Bag = (minor: number) => object;

export function orderFields(shop: ShopState, scoped: Scoped) {
  const list = (nodes: unknown[]) => (args: Json) => connection(nodes, args);

  function lineView({ id, variantId, quantity, price, off, tax }: OrderLine, bag: Bag) {
    const variant = shop.variants.find((each) => each.id === variantId);
    return {
      id,
      quantity,
      sku: variant?.sku,
      variant: variant && {
        id: variantId,
        sku: variant.sku,
        requiresComponents: false,
        selectedOptions: (variant.options ?? ["Default Title"]).map((value) => ({ value })),
        product: {
          handle: variant.handle,
          status: "ACTIVE",
          isGiftCard: false,
          requiresSellingPlan: false,
        },
      },
      originalTotalSet: bag(price),
      discountAllocations: off ? [{ allocatedAmountSet: bag(off) }] : [],
      taxLines: tax ? [{ priceSet: bag(tax) }] : [],
    };
  }

  const refundView = ({ id, money, shipping, lines }: Refund, bag: Bag) => ({
    id,
    totalRefundedSet: bag(money),
    refundShippingLines: list(
      shipping ? [{ subtotalAmountSet: bag(shipping), taxAmountSet: bag(0) }] : [],
    ),
    refundLineItems: list(
      lines.map(({ line, quantity, subtotal, tax }) => ({
        quantity,
        lineItem: { id: line.id },
        subtotalSet: bag(subtotal),
        totalTaxSet: bag(tax),
      })),
    ),
  });

  function view(order: Order) {
    protectedObject(shop, "Order");
    const bag: Bag = (minor) => shop.bag(minor, order.currency);
    return {
      id: order.id,
      test: !!order.test,
      processedAt: new Date(order.at).toISOString(),
      displayFinancialStatus: order.status,
      currencyCode: shop.currency,
      presentmentCurrencyCode: order.currency ?? shop.currency,
      taxesIncluded: order.taxesIncluded,
      tags: order.tags,
      discountCodes: order.codes,
      lineItems: list(order.lines.map((line) => lineView(line, bag))),
      refunds: ({ first }: Json) =>
        order.refunds.slice(0, first).map((refund) => refundView(refund, bag)),
    };
  }

  return {
    order: scoped("read_orders", ({ id }) => shop.orders.filter((o) => o.id === id).map(view)[0]),
    orders: scoped("read_orders", (args) => {
      const indexed = shop.orders.filter(shop.indexed);
      const [, since] = /^updated_at:>='(.+)'$/.exec(args.query) ?? [];
      const found = since
        ? indexed
            .filter(({ updatedAt }) => updatedAt >= Date.parse(since))
            .sort((a, b) => a.updatedAt - b.updatedAt)
        : search(indexed, args.query, {
            discount_code: ({ codes }) => codes,
            tag: ({ tags }) => tags,
          });
      return connection(found.map(view), args);
    }),
  };
}

export function webhookFields(shop: ShopState) {
  function faultOf(topic: string, uri: string) {
    if (shop.subscriptions.some((made) => made.topic === topic && made.uri === uri)) {
      return "Address for this topic has already been taken";
    }
    if (/ORDERS|REFUNDS/.test(topic) && !shop.protectedData) {
      return "This app is not approved to subscribe to webhook topics containing protected customer data.";
    }
    if (topic.startsWith("INVENTORY_LEVELS") && !shop.scopes.includes("read_inventory")) {
      return "You cannot create a webhook subscription with the specified topic";
    }
    return undefined;
  }
  return {
    webhookSubscriptions: (args: Json) =>
      connection(
        shop.subscriptions.filter(({ uri }) => uri === args.uri),
        args,
      ),
    webhookSubscriptionCreate({ topic, webhookSubscription }: Json) {
      const message = faultOf(topic, webhookSubscription.uri);
      if (!message) shop.subscriptions.push({ topic, ...webhookSubscription });
      return { userErrors: message ? [{ message }] : [] };
    },
  };
}
