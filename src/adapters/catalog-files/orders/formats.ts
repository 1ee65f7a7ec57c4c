// The order exports that can be read. WooCommerce has none of its own, so two plugins' are here.

import type { OrderLine } from "../../../core/orders/orders.js";
import { type Minor, prorate, scaleDown, sum } from "../../../protocol/money.js";
import { CellFault, FileFault } from "../../../protocol/written-amounts.js";
import { headingKey } from "../reader/columns.js";
import type { OrderContent, OrderFormat, OrderRow } from "./format.js";

/**
 * Use the file as it was downloaded, because Excel rounds the `Id` column. A code's discount is
 * spread over all the order's lines.
 */
const SHOPIFY: OrderFormat = {
  name: "Shopify's export of orders",
  signature: "Lineitem quantity, Lineitem price",
  columns: {
    order: "Name",
    id: "Id",
    date: "Created at",
    status: "Financial Status",
    currency: "Currency",
    subtotal: "Subtotal",
    total: "Total",
    refunded: "Refunded Amount",
    sku: "Lineitem sku",
    title: "Lineitem name",
    quantity: "Lineitem quantity",
    price: "Lineitem price",
    discount: "Lineitem discount",
  },
  required: [["id"], ["status"], ["subtotal"], ["total"], ["sku"]],
  amounts: ["subtotal", "total", "refunded", "price", "discount"],
  idOf(head) {
    const [, id] = /^(\d+)([.,]0)?$/.exec(head.name("id")) ?? [];
    if (!id) throw head.fault("id", new CellFault("is not an order's id"));
    return id;
  },
  // The subtotal is after every discount, but a line does not show its share of a code's.
  read(head, rows) {
    const listed = rows
      .filter((row) => row.isSet("sku") || row.text("title") !== "Tip")
      .map((row) => {
        const line = lineAt(row, "quantity", "price");
        return { ...line, total: Math.max(0, line.total - row.money("discount", 0)) };
      });
    const subtotal = head.money("subtotal");
    if (subtotal > totalOf(listed) + listed.length)
      throw head.fault("subtotal", new CellFault("is more than its lines. Is a row missing?"));
    return withRefund(head, scaledTo(subtotal, listed), head.refund("refunded"));
  },
};

/**
 * The plugin "Advanced Order Export for WooCommerce", in English. Its default columns are enough,
 * and are without tax. Add `Order ID` if you have your own order numbers, and
 * `Item Cost (inc. tax)` if your tax rates differ.
 */
const ADVANCED_ORDER_EXPORT: OrderFormat = {
  name: "an export of WooCommerce's orders by Advanced Order Export",
  signature: "Order Status, Item Cost",
  columns: {
    order: "Order ID, Order Number",
    date: "Order Date",
    status: "Order Status",
    currency: "Currency",
    subtotal: "Order Subtotal Amount",
    discount: "Cart Discount Amount",
    total: "Order Total Amount",
    tax: "Order Total Tax Amount",
    refunded: "Order Refund Amount",
    sku: "SKU",
    quantity: "Quantity",
    kept: "Quantity (- Refund)",
    price: "Item Cost",
    priceWithTax: "Item Cost (inc. tax)",
  },
  required: [["sku"], ["quantity", "kept"], ["total"], ["tax"]],
  amounts: ["subtotal", "discount", "total", "tax", "refunded", "price", "priceWithTax"],
  read(head, rows, withTax) {
    const [total, tax] = [head.money("total"), head.money("tax", 0)];
    const taxed = (net: Minor): Minor =>
      withTax && total > tax ? Math.round((net * total) / (total - tax)) : net;
    const linesBy = (units: string): OrderLine[] =>
      rows.map((row) => {
        if (withTax && row.has("priceWithTax")) return lineAt(row, units, "priceWithTax");
        const line = lineAt(row, units, "price");
        return { ...line, total: taxed(line.total) };
      });
    const refunded = head.refund("refunded");
    if (head.has("quantity")) {
      const returned = rows.map((row) => {
        const bought = row.units("quantity");
        return { sku: row.sku(), quantity: Math.max(0, bought - row.units("kept", bought)) };
      });
      return withRefund(head, linesBy("quantity"), refunded, returned);
    }
    // By default the units that came back are in no line, so only the rest of a refund is left.
    const lines = linesBy("kept");
    if (refunded === 0) return { lines };
    const goods = taxed(head.money("subtotal") - head.money("discount", 0));
    const amount = totalOf(lines) - (goods - goodsShare(head, goods, refunded));
    return { lines, refunded: amount > 0 ? { amount } : undefined };
  },
};

const WEBTOFFEE_COLUMNS = {
  order: "order_id",
  date: "order_date",
  status: "status",
  currency: "order_currency",
  total: "order_total",
  refunds: "refund_items",
  sku: "item_sku",
  quantity: "item_quantity",
  net: "item_total",
  tax: "item_total_tax",
  returned: "item_refunded_qty",
};

/** WebToffee's "Order Export & Order Import for WooCommerce", with a row for each line. */
const WEBTOFFEE_ROWS: OrderFormat = {
  name: "an export of WooCommerce's orders by WebToffee",
  signature: "order_total, item_sku, item_total",
  columns: WEBTOFFEE_COLUMNS,
  required: [["status"], ["quantity"]],
  amounts: ["total", "net", "tax"],
  read(head, rows, withTax) {
    const lines = rows.map((row) => ({
      sku: row.sku(),
      quantity: row.units("quantity"),
      total: row.money("net") + (withTax ? row.money("tax", 0) : 0),
    }));
    const refunds = [...head.text("refunds").matchAll(/(?:^|;)amount:([^|;]*)/g)];
    const refunded = sum(refunds, ([, amount = ""]) => head.with({ amount }).refund("amount"));
    const returned = rows.map((row) => ({ sku: row.sku(), quantity: row.units("returned", 0) }));
    return withRefund(head, lines, refunded, returned);
  },
};

/** The same by default, with each line in a cell such as `name:Hat|sku:H1|quantity:2|total:8.00`. */
const WEBTOFFEE: OrderFormat = {
  ...WEBTOFFEE_ROWS,
  signature: "order_total, line_item_1",
  required: [["status"]],
  unpack(header) {
    const packed = header.flatMap((name, at) => (/^lineitem\d+$/.test(headingKey(name)) ? at : []));
    return (cells) =>
      packed.flatMap((index) => {
        const cell = cells[index]?.trim();
        if (!cell) return [];
        // The product's name comes first, and may hold anything.
        const parts = `|${cell.slice(cell.indexOf("|product_id:") + 1)}`;
        const part = (key: string): string => parts.split(`|${key}:`)[1]?.split("|")[0] ?? "";
        return {
          sku: part("sku"),
          quantity: part("quantity"),
          net: part("total"),
          tax: part("tax"),
        };
      });
  },
};

/** A sheet of your own, with a row for each line of an order. */
const SHEET: OrderFormat = {
  name: "a sheet of orders",
  columns: {
    /** The order's id, which is the same on all its rows. */
    order: "order id, order, order number, order no",
    /** When the order was placed. */
    date: "placed at, date, order date, created at, paid at",
    /** Whether it is paid. An unpaid order is left out, and a cancelled one counts for nothing. */
    status: "status, order status",
    /** The order's currency. */
    currency: "currency",
    /** The line's product. */
    sku: "sku",
    /** Its units. */
    quantity: "quantity, qty, units",
    /** What was paid for one unit, after every discount. */
    price: "unit price, price",
    /** Or what was paid for all of them. */
    amount: "amount, line total",
    /** Must be empty or zero. Give prices as they were paid. */
    discount: "discount, discount amount, line discount",
    /** The money that was given back for the line. */
    refunded: "refunded, refund, refunded amount, refund amount",
    /** The units that came back. */
    returned: "returned, refunded quantity",
  },
  required: [["sku"], ["quantity"], ["price", "amount"]],
  amounts: ["price", "amount", "refunded"],
  read(head, rows) {
    const lines = rows.map((row) => {
      if (/[1-9]/.test(row.text("discount"))) {
        const cause = "may or may not be in the price. Give prices as paid, and delete the column";
        throw row.fault("discount", new FileFault(cause));
      }
      return row.isSet("amount") || !row.has("price")
        ? { sku: row.sku(), quantity: row.units("quantity"), total: row.money("amount") }
        : lineAt(row, "quantity", "price");
    });
    const refunds = rows
      .map((row, index) => {
        const { sku = "", quantity = 0, total = 0 } = lines[index] ?? {};
        const returned = row.units("returned", 0);
        const worth = quantity > 0 ? scaleDown(total, Math.min(returned, quantity), quantity) : 0;
        const refunded = row.isSet("refunded") ? row.refund("refunded") : worth;
        if (refunded > total && rows.length > 1)
          throw row.fault("refunded", new CellFault("is more than its line. Give each line's own"));
        const isUndone = refunded > 0 && refunded >= total;
        return { sku, quantity: isUndone ? quantity : returned, total: refunded };
      })
      .filter(({ total }) => total > 0);
    if (refunds.length === 0) return withRefund(head, lines, 0);
    return { lines, refunded: { amount: totalOf(refunds), lines: refunds } };
  },
};

/** The first whose signature a file has is its format. */
export const ORDER_FORMATS = [SHOPIFY, ADVANCED_ORDER_EXPORT, WEBTOFFEE_ROWS, WEBTOFFEE, SHEET];

function lineAt(row: OrderRow, units: string, price: string): OrderLine {
  const quantity = row.units(units);
  return { sku: row.sku(), quantity, total: quantity * row.money(price) };
}

function totalOf(lines: readonly OrderLine[]): Minor {
  return sum(lines, ({ total }) => total);
}

function scaledTo(amount: Minor, lines: readonly OrderLine[]): OrderLine[] {
  const shares = prorate(
    amount,
    lines.map(({ total }) => total),
  );
  return lines.map((line, index) => ({ ...line, total: shares[index] ?? 0 }));
}

/** A platform's refund is a part of the order's total, with its shipping and tax. */
function goodsShare(head: OrderRow, goods: Minor, refunded: Minor): Minor {
  const total = head.money("total");
  return refunded >= total ? goods : scaleDown(goods, refunded, total);
}

/** Units that are known to have come back are refunded in full, as far as the money goes. */
function withRefund(
  head: OrderRow,
  lines: readonly OrderLine[],
  refunded: Minor,
  returned: readonly Omit<OrderLine, "total">[] = [],
): OrderContent {
  const goods = totalOf(lines);
  if (/^(wc)?refunded$/.test(headingKey(head.text("status"))))
    return { lines, refunded: { amount: goods } };
  if (refunded === 0) return { lines };
  const worth = sum(lines, ({ quantity, total }, index) =>
    quantity > 0 ? scaleDown(total, returned[index]?.quantity ?? 0, quantity) : 0,
  );
  const amount = Math.max(goodsShare(head, goods, refunded), Math.min(worth, refunded));
  return { lines, refunded: { amount, lines: returned.filter(({ quantity }) => quantity > 0) } };
}
