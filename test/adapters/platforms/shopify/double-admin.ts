import { GraphQLError } from "graphql";
import { connection, type Json, matcher, search } from "./double-graphql.js";
import { orderFields, protectedObject, webhookFields } from "./double-orders.js";
import type { FreeShipping, Made, ShopState } from "./double-state.js";
import { draftLineTotal, invoiceUrl } from "./double-storefront.js";

type Variant = ShopState["variants"][number];

const refused = (message: string, code?: string) => ({ userErrors: [{ message, code }] });

/** The root of the Admin API. */
export function adminRoot(shop: ShopState) {
  const scoped = (scope: string, resolve: (args: Json) => unknown) => (args: Json) => {
    if (shop.scopes.some((has) => has === scope || has === scope.replace("read", "write"))) {
      return resolve(args);
    }
    const extensions = { code: "ACCESS_DENIED" };
    throw new GraphQLError(`Access denied. Required access: ${scope}`, { extensions });
  };
  return {
    shop: () => ({
      name: "Example",
      currencyCode: shop.currency,
      taxesIncluded: shop.taxesIncluded,
      primaryDomain: { url: "https://shop.example" },
      shipsToCountries: shop.shipsTo,
    }),
    currentAppInstallation: () => ({ accessScopes: shop.scopes.map((handle) => ({ handle })) }),
    ...orderFields(shop, scoped),
    ...webhookFields(shop),
    ...productFields(shop, scoped),
    ...draftFields(shop, scoped),
    ...discountFields(shop, scoped),
  };
}

export type Scoped = (scope: string, resolve: (args: Json) => unknown) => unknown;

function productFields(shop: ShopState, scoped: Scoped) {
  const product = (variant: Variant) => ({
    id: variant.productId,
    handle: variant.handle,
    title: variant.title ?? variant.handle,
    status: variant.status ?? "ACTIVE",
    publishedAt: variant.unpublished ? null : "2026-01-01T00:00:00Z",
    publishedInContext: ({ context }: Json) => !variant.notSoldIn?.includes(context.country),
    vendor: "",
    description: variant.description ?? "",
    onlineStoreUrl: `https://shop.example/products/${variant.handle}`,
    tags: variant.tags ?? [],
    isGiftCard: !!variant.giftCard,
    requiresSellingPlan: !!variant.subscription,
  });
  const view = (variant: Variant) => ({
    id: variant.id,
    sku: variant.sku,
    price: Number(variant.price).toFixed(2),
    compareAtPrice: variant.compareAt ?? null,
    contextualPricing: ({ context: { country } }: Json) => ({
      price: shop.priceIn(variant, country),
      compareAtPrice: variant.compareAt && {
        amount: variant.compareAt,
        currencyCode: shop.currency,
      },
    }),
    barcode: variant.barcode,
    requiresComponents: !!variant.bundle,
    availableForSale: !!variant.oversell || (variant.stock ?? 1) > 0,
    inventoryQuantity: (variant.stock ?? 0) + (variant.stockElsewhere ?? 0),
    sellableOnlineQuantity: variant.stock ?? 0,
    inventoryPolicy: variant.oversell ? "CONTINUE" : "DENY",
    inventoryItem: {
      tracked: variant.stock !== undefined,
      unitCost: variant.cost && {
        amount: variant.cost,
        currencyCode: variant.costCurrency ?? shop.currency,
      },
    },
    selectedOptions: (variant.options ?? ["Default Title"]).map((value) => ({ value })),
    product: product(variant),
  });
  const variantPage = (
    variants: Variant[],
    args: Json,
    matches?: (variant: Variant) => boolean,
  ) => {
    const page = connection(variants, args, matches);
    return { ...page, nodes: page.nodes.map(view) };
  };
  function node(id: string) {
    const variant = shop.variants.find((each) => each.id === id || each.itemId === id);
    if (!variant) return null;
    if (variant.id === id) return { __typename: "ProductVariant", ...view(variant) };
    return { __typename: "InventoryItem", variants: (args: Json) => variantPage([variant], args) };
  }
  return {
    nodes: scoped("read_products", ({ ids }) => ids.map(node)),
    product: scoped("read_products", ({ id }) => {
      const variants = shop.variants.filter(({ productId }) => productId === id);
      const [first] = variants;
      return first && { ...product(first), variants: (args: Json) => variantPage(variants, args) };
    }),
    productVariant: scoped(
      "read_products",
      ({ id }) => shop.variants.filter((v) => v.id === id).map(view)[0],
    ),
    productVariants: scoped("read_products", (args) => {
      const matches = matcher<Variant>(args.query, {
        sku: ({ sku }) => [sku ?? ""],
        product_id: ({ productId }) => productId.split("/").slice(-1),
        product_status: ({ status }) => [status ?? "ACTIVE"],
        published_status: ({ unpublished }) => [unpublished ? "unpublished" : "published"],
      });
      return variantPage(shop.variants, args, matches);
    }),
    products: scoped("read_products", (args) => {
      const found = search(shop.variants, args.query, { handle: ({ handle }) => [handle] });
      return connection([...new Map(found.map((v) => [v.handle, product(v)])).values()], args);
    }),
  };
}

function draftFields(shop: ShopState, scoped: Scoped) {
  function view(draft: Made) {
    const bag = (minor: number) => shop.bag(minor, shop.currencyOf(draft));
    protectedObject(shop, "DraftOrder");
    const { id, input, order } = draft;
    const totals: number[] = input.lineItems.map((line: Json) => draftLineTotal(shop, draft, line));
    const lines = input.lineItems.map(({ variantId, quantity }: Json, index: number) => ({
      quantity,
      variant: { id: variantId },
      discountedTotalSet: bag(totals[index] ?? 0),
    }));
    return {
      id,
      ready: () => shop.slowReads-- <= 0,
      status: order ? "COMPLETED" : "OPEN",
      order: scoped("read_orders", () => order),
      invoiceUrl: invoiceUrl(draft),
      poNumber: input.poNumber,
      tags: input.tags ?? [],
      taxesIncluded: shop.includesTax(draft),
      acceptAutomaticDiscounts: input.acceptAutomaticDiscounts,
      allowDiscountCodesInCheckout: input.allowDiscountCodesInCheckout ?? true,
      subtotalPriceSet: bag(totals.reduce((sum, amount) => sum + amount, 0)),
      lineItems: (args: Json) => connection(lines, args),
    };
  }
  return {
    draftOrder: scoped(
      "read_draft_orders",
      ({ id }) => shop.drafts.filter((d) => d.id === id).map(view)[0],
    ),
    draftOrders: scoped("read_draft_orders", (args) => {
      const found = search(shop.drafts.filter(shop.indexed), args.query, {
        tag: ({ input }) => input.tags ?? [],
      });
      return connection(found.map(view), args);
    }),
    draftOrderCreate: scoped("write_draft_orders", ({ input }) => {
      shop.tamper(input);
      if (input.tags?.some((tag: string) => tag.length > 40)) return refused("A tag is too long");
      const sold = ({ variantId }: Json) => shop.variants.some(({ id }) => id === variantId);
      if (!input.lineItems.every(sold)) return refused("A product is no longer available");
      const draft = { id: shop.gid("DraftOrder"), input, at: shop.now() };
      shop.drafts.push(draft);
      return { draftOrder: view(draft), userErrors: [] };
    }),
    draftOrderDelete: scoped("write_draft_orders", ({ input: { id } }) => {
      const index = shop.drafts.findIndex((draft) => draft.id === id);
      if (index < 0) return refused("Draft order not found");
      shop.drafts.splice(index, 1);
      return { deletedId: id, userErrors: [] };
    }),
  };
}

function discountFields(shop: ShopState, scoped: Scoped) {
  const money = (amount: string) => shop.money(shop.minor(amount));
  const ids = (all: string[] | undefined) => (args: Json) =>
    connection(
      (all ?? []).map((id) => ({ id })),
      args,
    );
  function view(discount: Made) {
    const { title, code, endsAt, usageLimit, combinesWith, customerGets, minimumRequirement } =
      discount.input;
    const { amount, appliesOnEachItem } = customerGets.value.discountAmount;
    const { products } = customerGets.items;
    const subtotal = minimumRequirement?.subtotal?.greaterThanOrEqualToSubtotal;
    const uses = shop.orders.filter((order) => shop.indexed(order) && order.codes.includes(code));
    return {
      id: discount.id,
      codeDiscount: {
        __typename: "DiscountCodeBasic",
        title,
        status: shop.statusOf(discount),
        endsAt: endsAt && new Date(endsAt).toISOString().replace(/\.\d+/, ""),
        usageLimit,
        asyncUsageCount: uses.length,
        combinesWith,
        minimumRequirement: subtotal && {
          __typename: "DiscountMinimumSubtotal",
          greaterThanOrEqualToSubtotal: money(subtotal),
        },
        customerGets: {
          value: { __typename: "DiscountAmount", amount: money(amount), appliesOnEachItem },
          items: {
            __typename: products ? "DiscountProducts" : "AllDiscountItems",
            products: ids(products?.productsToAdd),
            productVariants: ids(products?.productVariantsToAdd),
          },
        },
      },
    };
  }
  const freeShippingView = (free: FreeShipping) => ({
    discount: {
      __typename: "DiscountAutomaticFreeShipping",
      title: free.title,
      status: free.scheduled ? "SCHEDULED" : "ACTIVE",
      appliesOnOneTimePurchase: true,
      combinesWith: { productDiscounts: free.combines },
      context: {
        __typename: free.forSegment ? "DiscountCustomerSegments" : "DiscountBuyerSelectionAll",
      },
      destinationSelection: {
        __typename: free.countries ? "DiscountCountries" : "DiscountCountryAll",
        countries: free.countries,
      },
      maximumShippingPrice: free.maxRate && money(free.maxRate),
      minimumRequirement: free.minimum && {
        __typename: "DiscountMinimumSubtotal",
        greaterThanOrEqualToSubtotal: money(free.minimum),
      },
    },
  });
  const change = (apply: (discount: Made, args: Json) => unknown) =>
    scoped("write_discounts", (args) => {
      const discount = shop.discounts.find((made) => made.id === args.id);
      if (!discount) return refused("Code discount does not exist.", "INVALID");
      apply(discount, args);
      return { codeDiscountNode: view(discount), userErrors: [] };
    });
  return {
    codeDiscountNodeByCode: scoped("read_discounts", ({ code }) => {
      const discount = shop.discount(code);
      return discount && view(discount);
    }),
    discountNodes: scoped("read_discounts", (args) => {
      const found = search(shop.automaticDiscounts, args.query, {
        method: () => ["automatic"],
        status: () => ["active"],
      });
      const nodes = found.map(({ title }) => ({
        discount: { __typename: "DiscountAutomaticBasic", title },
      }));
      return connection([...nodes, ...shop.freeShipping.map(freeShippingView)], args);
    }),
    // The schema lets every field be null. Shopify does not.
    discountCodeBasicCreate: scoped("write_discounts", ({ basicCodeDiscount: input }) => {
      shop.tamper(input);
      const blank = ["title", "code", "startsAt", "context", "customerGets"].find(
        (key) => !input[key],
      );
      if (blank) return refused(`${blank} can't be blank`, "BLANK");
      if (input.minimumRequirement?.quantity && input.minimumRequirement.subtotal) {
        return refused(
          "Only one minimum is allowed",
          "MINIMUM_SUBTOTAL_AND_QUANTITY_RANGE_BOTH_PRESENT",
        );
      }
      if (!(Number(input.customerGets.value.discountAmount.amount) > 0)) {
        return refused(`The value of ${input.code} must be greater than 0`, "GREATER_THAN");
      }
      if (shop.discount(input.code)) return refused("Code must be unique.", "TAKEN");
      const discount = { id: shop.gid("DiscountCodeNode"), input, at: shop.now() };
      shop.discounts.push(discount);
      return { codeDiscountNode: view(discount), userErrors: [] };
    }),
    discountCodeBasicUpdate: change(({ input }, { basicCodeDiscount: changes }) => {
      shop.tamper(changes);
      if (!(Number(changes.customerGets.value.discountAmount.amount) > 0)) return;
      const customerGets = { ...input.customerGets, ...changes.customerGets };
      Object.assign(input, changes, { customerGets });
    }),
    discountCodeDeactivate: change(({ input }) => {
      input.endsAt = new Date(shop.now()).toISOString();
    }),
    discountCodeDelete: change((discount) =>
      shop.discounts.splice(shop.discounts.indexOf(discount), 1),
    ),
  };
}
