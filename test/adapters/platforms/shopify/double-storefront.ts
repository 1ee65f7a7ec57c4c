import type { Json } from "./double-graphql.js";
import type { CartLine, Made, Order, ShopState } from "./double-state.js";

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
    total(lines.map(({ id, quantity }) => shop.minor(shop.variant(id).price) * quantity));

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

  function place(paid: number, codes: string[], tags: string[]): Order {
    const order = { id: shop.gid("Order"), total: paid, codes, tags, at: shop.now() };
    shop.orders.push(order);
    return order;
  }

  return {
    quote,
    checkOut(cart: CartLine[], codes: string[] = []) {
      const { total: paid, applied } = quote(cart, codes);
      return place(
        paid,
        applied.map(({ code }) => code),
        [],
      );
    },
    /** Undefined if the link leads to nothing that can be paid. */
    payLink(url: string | undefined, codes: string[] = []) {
      const draft = shop.drafts.find((made) => invoiceUrl(made) === url);
      if (!draft || draft.order) return undefined;
      const { lineItems, allowDiscountCodesInCheckout, tags = [] } = draft.input;
      const cart = lineItems.map(({ variantId, quantity }: Json) => ({ id: variantId, quantity }));
      const applied = allowDiscountCodesInCheckout === false ? [] : quote(cart, codes).applied;
      const due = total(lineItems.map((line: Json) => draftLineTotal(shop, draft, line)));
      const off = total(applied.map(({ amount }) => amount));
      draft.order = place(
        due - off,
        applied.map(({ code }) => code),
        tags,
      );
      return draft.order;
    },
  };
}
