import type { Intent, PlatformCheckout } from "agent-offers";
import { type Admin, adminApi, each, type VendureSettings } from "./admin-api.js";
import { tryCart } from "./trial-cart.js";

/** Hands an accepted offer to Vendure as a single-use coupon. The shop needs shop/offer-action.js. */
export function vendureCheckout(settings: VendureSettings): PlatformCheckout {
  const connect = adminApi(settings);
  return {
    name: "vendure",
    kinds: ["discount_code"],

    async create(intent, signal) {
      const admin = connect(signal);
      const items = await findVariants(admin, intent);
      await createPromotion(admin, intent, items);
      const readBack = await tryCart(admin, intent.code, items);
      return { handoff: { code: intent.code, items }, readBack };
    },

    // It looks for the code, and so needs no memo: that finds a half-made handoff too.
    async revoke({ code }, signal) {
      const admin = connect(signal);
      const promotion = await findPromotion(admin, code);
      if (!promotion) return undefined;
      // First, so that no payment can slip in between the search and the deletion.
      await setEnabled(admin, promotion, false);
      const orders = await ordersWith(admin, code, promotion.createdAt);
      for (const { id } of orders.filter(({ state }) => state === "Draft")) {
        await admin(`mutation ($id: ID!) { deleteDraftOrder(orderId: $id) { result } }`, { id });
      }
      const paid = orders.find((order) => order.orderPlacedAt && order.state !== "Cancelled");
      if (paid) {
        // Its one use is spent. Editing the order later would lose a disabled promotion.
        await setEnabled(admin, promotion, true);
        return { paidOrderId: paid.code };
      }
      await admin(`mutation ($id: ID!) { deletePromotion(id: $id) { result } }`, promotion);
      return undefined;
    },
  };
}

interface Item {
  readonly id: string;
  readonly quantity: number;
}

async function findVariants(admin: Admin, { lines }: Intent): Promise<Item[]> {
  const query = `query ($skus: [String!]!, $skip: Int!) {
    list: productVariants(options: { filter: { sku: { in: $skus } }, sort: { id: ASC }, skip: $skip }) {
      totalItems items { id sku }
    }
  }`;
  const ids = new Map<string, string>();
  const skus = lines.map(({ sku }) => sku);
  for await (const { id, sku } of each<{ id: string; sku: string }>(admin, query, { skus })) {
    if (ids.has(sku)) throw new Error(`Several of Vendure's variants have the SKU ${sku}.`);
    ids.set(sku, id);
  }
  return lines.map(({ sku, quantity }) => {
    const id = ids.get(sku);
    if (id === undefined) throw new Error(`Vendure has no variant with the SKU ${sku}.`);
    return { id, quantity };
  });
}

function operation(code: string, args: Record<string, unknown>): object {
  const text = (value: unknown): string =>
    typeof value === "string" ? value : JSON.stringify(value);
  return {
    code,
    arguments: Object.entries(args).map(([name, value]) => ({ name, value: text(value) })),
  };
}

async function createPromotion(admin: Admin, intent: Intent, items: Item[]): Promise<void> {
  const quantities = Object.fromEntries(intent.lines.map((line) => [line.sku, line.quantity]));
  const maxCartTotals = Object.fromEntries(
    intent.lines.map((line) => [line.sku, line.maxCartTotal]),
  );
  const input = {
    enabled: true,
    couponCode: intent.code,
    usageLimit: 1,
    endsAt: new Date(intent.expiresAt).toISOString(),
    translations: [{ languageCode: "en", name: `Agent offer ${intent.reference}` }],
    // One for each line. A single condition would pool the quantities.
    conditions: items.map(({ id, quantity }) =>
      operation("contains_products", { minimum: quantity, productVariantIds: [id] }),
    ),
    actions: [operation("agent_offer", { total: intent.total, quantities, maxCartTotals })],
  };
  const { made } = await admin<{ made: { endsAt?: string; usageLimit?: number } }>(
    `mutation ($input: CreatePromotionInput!) {
      made: createPromotion(input: $input) { ... on Promotion { endsAt usageLimit } }
    }`,
    { input },
  );
  // Some databases keep whole seconds.
  const onTime = Math.abs(Date.parse(made.endsAt ?? "") - intent.expiresAt) < 1000;
  if (!onTime || made.usageLimit !== 1)
    throw new Error("Vendure lost the coupon's expiry or limit.");
}

interface Promotion {
  readonly id: string;
  readonly createdAt: string;
}

async function findPromotion(admin: Admin, code: string): Promise<Promotion | undefined> {
  const { promotions } = await admin<{ promotions: { items: Promotion[] } }>(
    `query ($code: String!) {
      promotions(options: { filter: { couponCode: { eq: $code } } }) { items { id createdAt } }
    }`,
    { code },
  );
  return promotions.items[0];
}

async function setEnabled(admin: Admin, { id }: Promotion, enabled: boolean): Promise<void> {
  await admin(
    "mutation ($input: UpdatePromotionInput!) { updatePromotion(input: $input) { __typename } }",
    { input: { id, enabled } },
  );
}

interface Order {
  readonly id: string;
  readonly code: string;
  readonly state: string;
  readonly orderPlacedAt: string | null;
  readonly promotions: readonly { readonly couponCode: string | null }[];
  readonly couponCodes: readonly string[];
}

/** Vendure cannot filter orders by coupon, so this reads those that changed in the coupon's life. */
async function ordersWith(admin: Admin, code: string, since: string): Promise<Order[]> {
  const query = `query ($after: DateTime!, $skip: Int!) {
    list: orders(options: {
      filter: { active: { eq: false }, updatedAt: { after: $after } }, sort: { id: ASC }, skip: $skip, take: 100
    }) { totalItems items { id code state orderPlacedAt couponCodes promotions { couponCode } } }
  }`;
  const after = new Date(Date.parse(since) - 1000).toISOString();
  const found: Order[] = [];
  for await (const order of each<Order>(admin, query, { after })) {
    const applied = order.promotions.some(({ couponCode }) => couponCode === code);
    if (order.state === "Draft" ? order.couponCodes.includes(code) : applied) found.push(order);
  }
  return found;
}
