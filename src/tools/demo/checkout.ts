// The example shop's checkout: what a cart costs with its offer code, and how it becomes an order.

import { canSupply, listPrice } from "../../core/catalog/catalog.js";
import type { Gateway } from "../../gateway.js";
import { formatMoney, type Minor, parseMoney, sum } from "../../protocol/money.js";
import type { Redemption } from "../../protocol/redemptions.js";

export interface Cart {
  readonly quantities: Map<string, number>;
  code: string;
}

/** A cart with its prices. */
export interface Bill {
  readonly currency: string;
  readonly lines: readonly { sku: string; title: string; quantity: number; unitPrice: Minor }[];
  readonly total: Minor;
  readonly redemption?: Redemption;
  /** Why it cannot be paid as it is. */
  readonly faults: readonly string[];
}

export class Till {
  readonly #gateway: Gateway;
  /** The gateway takes an offer's units from the stock. The shop counts the others. */
  readonly #soldAtList = new Map<string, number>();

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
  }

  /** Given an order, it also holds the code for that order. */
  async bill({ quantities, code }: Cart, orderId?: string): Promise<Bill> {
    const { catalog, config, now } = this.#gateway.current();
    const { currency } = config.store;
    const faults: string[] = [];
    const lines = (await catalog.get([...quantities.keys()])).map((product) => {
      const { sku, title, stock = 0 } = product;
      const [quantity = 0, sold = 0] = [quantities.get(sku), this.#soldAtList.get(sku)];
      if (!canSupply(product, quantity + sold)) {
        const left = product.available === false ? 0 : stock - sold;
        faults.push(`${title}: ${left > 0 ? `only ${left} left in stock` : "sold out"}.`);
      }
      return { sku, title, quantity, unitPrice: listPrice(product, now()) };
    });
    const subtotal = sum(lines, ({ unitPrice, quantity }) => unitPrice * quantity);
    const bill = { currency, lines, total: subtotal, faults };
    if (!code || lines.length === 0 || faults.length > 0) return bill;

    const held = await this.#gateway.redemptions.hold({
      code,
      order_id: orderId,
      dry_run: orderId === undefined,
      currency,
      lines: lines.map(({ sku, quantity, unitPrice }) => ({
        sku,
        quantity,
        unit_price: formatMoney(unitPrice, currency),
      })),
    });
    if (!held.ok) return { ...bill, faults: [codeFault(held.problem)] };
    const discount = parseMoney(held.value.discount, currency);
    if ("fault" in discount) throw new Error(`the discount ${discount.fault}`);
    return { ...bill, total: subtotal - discount.amount, redemption: held.value };
  }

  /** Takes the order unless the bill that it returns has a fault. Call it for one order at a time. */
  async pay(cart: Cart, orderId: string): Promise<Bill> {
    const bill = await this.bill(cart, orderId);
    if (bill.faults.length > 0) return bill;
    const { redemption_id: id, lines: offered = [] } = bill.redemption ?? {};
    // A real shop takes the payment here, and releases the code if that fails.
    if (id) await this.#gateway.redemptions.confirm(id);
    for (const { sku, quantity } of bill.lines) {
      const atList = quantity - (offered.find((line) => line.sku === sku)?.quantity ?? 0);
      this.#soldAtList.set(sku, (this.#soldAtList.get(sku) ?? 0) + atList);
    }
    return bill;
  }
}

/** A problem's detail is written for the shop's developer, and not for its customer. */
function codeFault({ code, title }: { code: string; title: string }): string {
  const advice =
    code === "cart_mismatch"
      ? "Put the offer's goods back in the cart"
      : code === "code_invalid"
        ? "Check it for typing mistakes"
        : "Ask for a new offer";
  return `${title}. ${advice}, or clear the code to pay the list price.`;
}
