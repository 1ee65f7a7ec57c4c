import type { Json } from "./double-graphql.js";
import type { CartLine, Made, Order, OrderLine, ShopState } from "./double-state.js";

export const SHIPPING = 900;

const total = (amounts: number[]) => amounts.reduce((sum, amount) => sum + amount, 0);

export function invoiceUrl({ id }: Made) {
  return `https://shop.example/invoices/${id.split("/").pop()}`;
}

/** A bundle's line loses its override, and automatic discounts apply unless they are turned off. */
export function draftLineTotal(shop: ShopState, { input }: Made, line: Json) {
  const variant = shop.variant(line.variantId);
  const unit = (!variant.bundle && line.priceOverride?.amount) || variant.price;
  const amount = shop.minor(unit) * line.quantity;
  return amount - (input.acceptAutomaticDiscounts === false ? 0 : automaticOff(shop, amount));
}

function automaticOff(shop: ShopState, amount: number) {
  const percent = Math.max(0, ...shop.automaticDiscounts.map((discount) => discount.percent));
  return Math.floor((amount * percent) / 100);
}

/** What a buyer can do in the shop. Amounts are minor units; a line's id may be a SKU. */
export function storefront(shop: ShopState) {
  const worth = (lines: CartLine[]) =>
    total(
      lines.map(
        ({ id, quantity }) =>
          shop.minor(shop.priceIn(shop.variant(id), shop.buyerCountry).amount) * quantity,
      ),
    );

  function shippingFor(goods: number, codes: string[]) {
    const isFree = shop.freeShipping.some(
      ({ minimum = "0", countries = shop.shipsTo, combines, scheduled, forSegment }) =>
        !scheduled &&
        !forSegment &&
        goods >= shop.minor(minimum) &&
        countries.includes(shop.buyerCountry) &&
        codes.every(
          (code) => combines && shop.discount(code)?.input.combinesWith.shippingDiscounts,
        ),
    );
    return isFree ? 0 : SHIPPING;
  }

  function amountOff(code: string, cart: CartLine[]): number | string {
    const discount = shop.discount(code);
    if (!discount) return "invalid";
    if (shop.statusOf(discount) !== "ACTIVE") return "expired";
    const { usageLimit, customerGets, minimumRequirement: minimum } = discount.input;
    const uses = shop.orders.filter(({ codes }) => codes.includes(discount.input.code)).length;
    if (usageLimit && uses >= usageLimit) return "usage_limit_reached";
    const entitled = customerGets.items.products?.productVariantsToAdd;
    const lines = cart.filter(({ id }) => !entitled || entitled.includes(shop.variant(id).id));
    const units = total(lines.map(({ quantity }) => quantity));
    const short =
      units < Number(minimum?.quantity?.greaterThanOrEqualToQuantity ?? 1) ||
      worth(lines) < shop.minor(minimum?.subtotal?.greaterThanOrEqualToSubtotal ?? "0");
    if (short) return "minimum_not_met";
    const { amount, appliesOnEachItem } = customerGets.value.discountAmount;
    return Math.min(worth(lines), shop.minor(amount) * (appliesOnEachItem ? units : 1));
  }

  const combines = (code: string) =>
    shop.discount(code)?.input.combinesWith?.productDiscounts !== false;

  function quote(cart: CartLine[], codes: string[] = []) {
    let applied: { code: string; amount: number }[] = [];
    const rejected: { code: string; reason: string }[] = [];
    for (const code of codes) {
      const amount = amountOff(code, cart);
      const clash = applied.some((other) => !combines(other.code) || !combines(code));
      if (typeof amount === "string") rejected.push({ code, reason: amount });
      else if (clash) rejected.push({ code, reason: "combination_disallowed" });
      else applied.push({ code: shop.discount(code)?.input.code, amount });
    }
    const subtotal = worth(cart);
    const byCode = total(applied.map(({ amount }) => amount));
    const automatic = automaticOff(shop, subtotal);
    // Of discounts that do not combine, the buyer gets the better.
    const stacks = applied.every(({ code }) => combines(code));
    if (!stacks && automatic > byCode) applied = [];
    const off = stacks ? byCode + automatic : Math.max(byCode, automatic);
    return { subtotal, total: subtotal - off, applied, rejected };
  }

  /** All that was taken off is put on the first line. */
  function place(
    cart: (CartLine & { price: number })[],
    sale: Pick<Order, "total" | "shipping" | "codes" | "tags">,
  ): Order {
    const { taxesIncluded, taxPercent } = shop;
    const lines = cart.map(({ id, quantity, price }, index): OrderLine => {
      const off = index === 0 ? total(cart.map((line) => line.price)) - sale.total : 0;
      const tax = Math.round(
        ((price - off) * taxPercent) / (taxesIncluded ? 100 + taxPercent : 100),
      );
      return {
        id: shop.gid("LineItem"),
        variantId: shop.variant(id).id,
        quantity,
        price,
        off,
        tax,
      };
    });
    const at = shop.now();
    const order = { id: shop.gid("Order"), ...sale, lines, refunds: [], status: "PAID" };
    shop.orders.push({ ...order, taxesIncluded, at, updatedAt: at });
    return shop.orders.at(-1) as Order;
  }

  return {
    quote,
    checkOut(cart: CartLine[], typed: string[] = []) {
      const { total: paid, applied } = quote(cart, typed);
      const codes = applied.map(({ code }) => code);
      return place(
        cart.map((line) => ({ ...line, price: worth([line]) })),
        { total: paid, shipping: shippingFor(paid, codes), codes, tags: [] },
      );
    },
    /** `units` is by line. Without `money`, the buyer gets what those and the shipping cost. */
    refund(order: Order, { units = [] as number[], shipping = 0, money = -1 }) {
      const lines = units.map((quantity, index) => {
        const line = order.lines[index];
        const share = (amount: number) => Math.round((amount * quantity) / line.quantity);
        return { line, quantity, subtotal: share(line.price - line.off), tax: share(line.tax) };
      });
      const due = total(
        lines.map(({ subtotal, tax }) => subtotal + (order.taxesIncluded ? 0 : tax)),
      );
      const refund = { id: shop.gid("Refund"), money: money < 0 ? due + shipping : money };
      order.refunds.push({ ...refund, shipping, lines });
      Object.assign(order, { status: "PARTIALLY_REFUNDED", updatedAt: shop.now() });
      return refund;
    },
    /** Undefined if the link leads to nothing that can be paid. */
    payLink(url: string | undefined, codes: string[] = []) {
      const draft = shop.drafts.find((made) => invoiceUrl(made) === url);
      if (!draft || draft.order) return undefined;
      const { lineItems, allowDiscountCodesInCheckout, shippingLine, tags = [] } = draft.input;
      const cart = lineItems.map((line: Json) => ({
        id: line.variantId,
        quantity: line.quantity,
        price: draftLineTotal(shop, draft, line),
      }));
      const applied = allowDiscountCodesInCheckout === false ? [] : quote(cart, codes).applied;
      const due = total(cart.map(({ price }: Json) => price));
      draft.order = place(cart, {
        total: due - total(applied.map(({ amount }) => amount)),
        shipping: shippingLine ? shop.minor(shippingLine.priceWithCurrency.amount) : SHIPPING,
        codes: applied.map(({ code }) => code),
        tags,
      });
      draft.order.currency = shop.currencyOf(draft);
      draft.order.taxesIncluded = shop.includesTax(draft);
      return draft.order;
    },
  };
}
