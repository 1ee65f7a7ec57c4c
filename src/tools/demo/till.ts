import { listPrice } from "../../core/catalog/catalog.js";
import type { Gateway } from "../../gateway.js";
import { formatMoney, parseMoney, sum } from "../../protocol/money.js";

export interface Cart {
  readonly quantities: Map<string, number>;
  code: string;
}

export interface Bill {
  readonly currency: string;
  readonly lines: readonly {
    readonly title: string;
    readonly quantity: number;
    readonly amount: string;
  }[];
  readonly discount?: string;
  readonly total: string;
  /** Why the code gave nothing. */
  readonly fault?: string;
  readonly redemptionId?: string;
}

/** Prices the cart with its code. Given an order, it also holds the code for that order. */
export async function billFor(gateway: Gateway, cart: Cart, orderId?: string): Promise<Bill> {
  const { catalog, config, now } = gateway.current().services;
  const { currency } = config.store;
  const lines = (await catalog.get([...cart.quantities.keys()])).map((product) => ({
    ...product,
    quantity: cart.quantities.get(product.sku) ?? 0,
    price: listPrice(product, now()),
  }));
  const subtotal = sum(lines, ({ price, quantity }) => price * quantity);
  const bill = {
    currency,
    lines: lines.map(({ title, quantity, price }) => ({
      title,
      quantity,
      amount: formatMoney(price * quantity, currency),
    })),
    total: formatMoney(subtotal, currency),
  };
  if (!cart.code) return bill;

  const held = await gateway.redemptions.hold({
    code: cart.code,
    order_id: orderId,
    dry_run: orderId === undefined,
    currency,
    lines: lines.map(({ sku, quantity, price }) => ({
      sku,
      quantity,
      unit_price: formatMoney(price, currency),
    })),
  });
  if (!held.ok) return { ...bill, fault: `${held.problem.title}. ${held.problem.detail}` };
  const { discount, redemption_id: redemptionId } = held.value;
  const off = parseMoney(discount, currency);
  if ("fault" in off) throw new Error(`the discount ${off.fault}`);
  return { ...bill, discount, total: formatMoney(subtotal - off.amount, currency), redemptionId };
}
