// Reads the shop's orders and refunds. No query here asks for anything about the buyer.

import { z } from "zod";
import { storeFor } from "../../../config/currencies.js";
import type { OrderLine } from "../../../core/orders/orders.js";
import { timestamp } from "../../../lib/time.js";
import { type Minor, sum } from "../../../protocol/money.js";
import type { OrderSource, ShopOrder } from "../common/order-sync.js";
import type { PlatformServices } from "../common/platform.js";
import type { Admin } from "./admin-api.js";
import { Money, Node, nextCursor, numericId, PageInfo, Time, toMinor } from "./values.js";
import { fallbackSku, VARIANT_FRAGMENT, Variant } from "./variants.js";

const PAID = ["PAID", "PARTIALLY_REFUNDED", "REFUNDED"];
const MAX_PAGES_OF_LINES = 4;

const FRAGMENTS = `fragment Amount on MoneyBag {
  shopMoney { amount currencyCode } presentmentMoney @include(if: $hasOthers) { amount currencyCode }
}
fragment Sale on Order {
  id test processedAt displayFinancialStatus currencyCode presentmentCurrencyCode taxesIncluded
  tags discountCodes
}
fragment Lines on LineItemConnection {
  nodes {
    id sku quantity variant { ...Variant }
    originalTotalSet { ...Amount }
    discountAllocations { allocatedAmountSet { ...Amount } }
    taxLines { priceSet { ...Amount } }
  }
  pageInfo { hasNextPage endCursor }
} ${VARIANT_FRAGMENT}`;

const Amount = z.object({ shopMoney: Money, presentmentMoney: Money.optional() });
type Amount = z.output<typeof Amount>;

const Line = Node.extend({
  sku: z.string().nullable(),
  quantity: z.int(),
  variant: Variant.nullable(),
  originalTotalSet: Amount,
  discountAllocations: z.array(z.object({ allocatedAmountSet: Amount })),
  taxLines: z.array(z.object({ priceSet: Amount })),
});
type Line = z.output<typeof Line>;

const Sale = Node.extend({
  test: z.boolean(),
  processedAt: Time,
  displayFinancialStatus: z.string().nullable(),
  currencyCode: z.string(),
  presentmentCurrencyCode: z.string(),
  taxesIncluded: z.boolean(),
  tags: z.array(z.string()),
  discountCodes: z.array(z.string()),
  lineItems: z.object({ nodes: z.array(Line), pageInfo: PageInfo }),
});
type Sale = z.output<typeof Sale>;

const Refund = Node.extend({
  totalRefundedSet: Amount,
  duties: z.array(z.object({ amountSet: Amount })).nullable(),
  refundShippingLines: z.object({
    nodes: z.array(z.object({ subtotalAmountSet: Amount, taxAmountSet: Amount })),
  }),
  refundLineItems: z.object({
    nodes: z.array(
      z.object({ quantity: z.int(), lineItem: Node, subtotalSet: Amount, totalTaxSet: Amount }),
    ),
  }),
});
type Refund = z.output<typeof Refund>;

/** Small, because every order pays for the size of its largest list. Others are read singly. */
const CHANGED = {
  query: `query ChangedOrders($search: String!, $after: String, $hasOthers: Boolean!) {
    orders(first: 25, after: $after, query: $search, sortKey: UPDATED_AT) {
      nodes { ...Sale lineItems(first: 10) { ...Lines } refunds(first: 1) { id } }
      pageInfo { hasNextPage endCursor }
    }
  } ${FRAGMENTS}`,
  data: z.object({
    orders: z.object({
      nodes: z.array(z.union([Sale.extend({ refunds: z.tuple([]) }), Node])),
      pageInfo: PageInfo,
    }),
  }),
  isBulk: true,
};

const ORDER = {
  query: `query ReadOrder($id: ID!, $after: String, $hasOthers: Boolean!) {
    order(id: $id) {
      ...Sale
      lineItems(first: 250, after: $after) { ...Lines }
      refunds {
        id totalRefundedSet { ...Amount } duties { amountSet { ...Amount } }
        refundShippingLines(first: 10) {
          nodes { subtotalAmountSet { ...Amount } taxAmountSet { ...Amount } }
        }
        refundLineItems(first: 250) {
          nodes { quantity lineItem { id } subtotalSet { ...Amount } totalTaxSet { ...Amount } }
        }
      }
    }
  } ${FRAGMENTS}`,
  data: z.object({ order: Sale.extend({ refunds: z.array(Refund) }).nullable() }),
};

export function shopifyOrders(
  admin: Admin,
  { config, catalogStore }: Pick<PlatformServices, "config" | "catalogStore">,
): OrderSource {
  const hasOthers = config.store.currencies !== undefined;

  /** By line. The catalog has another name for a variant whose SKU is blank or repeated. */
  async function skusOf(lines: readonly Line[]): Promise<Map<string, string>> {
    const products = await catalogStore.get(lines.flatMap(namesOf));
    const byVariant = new Map(products.map(({ platformId = "", sku }) => [platformId, sku]));
    const skuOf = (line: Line): string =>
      (line.variant && byVariant.get(line.variant.id)) ?? namesOf(line)[0] ?? "";
    return new Map(lines.map((line) => [line.id, skuOf(line)]));
  }

  async function shopOrder(sale: Sale, refunds: readonly Refund[]): Promise<ShopOrder> {
    const orderId = numericId(sale.id);
    const unpaid = { orderId, references: [], codes: [], refunds: [] };
    if (!PAID.includes(sale.displayFinancialStatus ?? "")) return unpaid;
    const sold = { ...unpaid, references: sale.tags, codes: sale.discountCodes };
    if (sale.test) return sold;
    // An order that was paid in one of the store's other currencies is in that, as its offer was.
    const store = storeFor(config.store, sale.presentmentCurrencyCode) ?? config.store;
    const basis: Basis = {
      skus: await skusOf(sale.lineItems.nodes),
      sale,
      storeIncludesTax: store.prices_include_tax ?? false,
      minor: ({ shopMoney, presentmentMoney }) =>
        toMinor((store.exchange && presentmentMoney) ?? shopMoney),
    };
    const currency = store.exchange ? store.currency : sale.currencyCode;
    const lines = sale.lineItems.nodes.map((line) => paidLine(line, basis));
    return {
      ...sold,
      paid: { currency, placedAt: sale.processedAt, lines },
      refunds: refundsOf(refunds, basis),
    };
  }

  return {
    name: "shopify",
    async readChanged(since, after, signal) {
      const search = `updated_at:>='${timestamp(since)}'`;
      const { nodes, pageInfo } = (await admin(CHANGED, { search, after, hasOthers }, signal))
        .orders;
      const orders: (ShopOrder | string)[] = [];
      for (const node of nodes) {
        const isWhole = "lineItems" in node && !node.lineItems.pageInfo.hasNextPage;
        const order = isWhole && (await shopOrder(node, []).catch(() => undefined));
        orders.push(order || numericId(node.id));
      }
      return { orders, next: nextCursor(pageInfo) };
    },
    async readOrder(orderId, signal) {
      const id = `gid://shopify/Order/${orderId}`;
      const nodes: Line[] = [];
      let after: string | undefined;
      for (let page = 0; page < MAX_PAGES_OF_LINES; page++) {
        const { order } = await admin(ORDER, { id, after, hasOthers }, signal);
        if (!order) return undefined;
        const { lineItems, refunds } = order;
        nodes.push(...lineItems.nodes);
        after = nextCursor(lineItems.pageInfo);
        if (!after) return shopOrder({ ...order, lineItems: { ...lineItems, nodes } }, refunds);
      }
      throw new Error(`Shopify's order ${orderId} has more than ${nodes.length} lines.`);
    },
  };
}

function namesOf({ sku, variant }: Line): string[] {
  const names = variant ? [variant.sku, fallbackSku(variant), variant.id] : [sku];
  return names.flatMap((name) => name?.trim() || []);
}

interface Basis {
  readonly skus: ReadonlyMap<string, string>;
  readonly sale: Sale;
  readonly storeIncludesTax: boolean;
  minor(amount: Amount): Minor;
}

/** A market can show its prices on another tax basis than the store's. */
function onStoreBasis(amount: Minor, tax: Minor, { sale, storeIncludesTax }: Basis): Minor {
  if (sale.taxesIncluded === storeIncludesTax) return amount;
  return storeIncludesTax ? amount + tax : amount - tax;
}

function paidLine(line: Line, basis: Basis): OrderLine {
  const { minor } = basis;
  const off = sum(line.discountAllocations, (each) => minor(each.allocatedAmountSet));
  const tax = sum(line.taxLines, ({ priceSet }) => minor(priceSet));
  const total = onStoreBasis(minor(line.originalTotalSet) - off, tax, basis);
  return { sku: basis.skus.get(line.id) ?? "", quantity: line.quantity, total };
}

/**
 * An edit or an exchange takes goods off an order in a refund that moves no money. They count as
 * refunded then, so the money that may follow in a later refund is not counted again.
 */
function refundsOf(refunds: readonly Refund[], basis: Basis): ShopOrder["refunds"] {
  const { minor } = basis;
  let owed = 0;
  return refunds.map((refund) => {
    const refundId = numericId(refund.id);
    const items = refund.refundLineItems.nodes;
    const lines = items.map(({ lineItem, quantity, subtotalSet, totalTaxSet }) => ({
      sku: basis.skus.get(lineItem.id) ?? "",
      quantity,
      total: onStoreBasis(minor(subtotalSet), minor(totalTaxSet), basis),
    }));
    const value = sum(lines, ({ total }) => total);
    const tax = basis.storeIncludesTax ? 0 : sum(items, ({ totalTaxSet }) => minor(totalTaxSet));
    if (minor(refund.totalRefundedSet) === 0) {
      owed += value + tax;
      return { refundId, amount: value, lines };
    }
    const money = Math.max(0, moneyForGoods(refund, basis) - tax);
    const settled = Math.min(owed, Math.max(0, money - value));
    owed -= settled;
    return { refundId, amount: money - settled, lines };
  });
}

function moneyForGoods(
  { totalRefundedSet, refundShippingLines, duties }: Refund,
  { minor }: Basis,
): Minor {
  const others = [
    ...refundShippingLines.nodes.flatMap((line) => [line.subtotalAmountSet, line.taxAmountSet]),
    ...(duties ?? []).map(({ amountSet }) => amountSet),
  ];
  return minor(totalRefundedSet) - sum(others, minor);
}
