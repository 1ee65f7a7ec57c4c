import { type Context, Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import QuickLRU from "quick-lru";
import { listPrice } from "../../core/catalog/catalog.js";
import { createOperations } from "../../core/negotiation/operations.js";
import type { Gateway } from "../../gateway.js";
import { formatMoney, parseMoney, sum } from "../../protocol/money.js";
import { readBody } from "../../server/shared/request.js";
import { type Bill, cartPage, homePage, paidPage, productPage } from "./pages.js";

interface Cart {
  readonly quantities: Map<string, number>;
  code: string;
}

/** A small web shop that redeems the gateway's codes at its checkout. Its carts live in memory. */
export function exampleShop(gateway: Gateway): (request: Request) => Response | Promise<Response> {
  const carts = new QuickLRU<string, Cart>({ maxSize: 1000 });
  const operations = () => createOperations(gateway.current());
  let lastOrder = 1000;

  function cartOf(c: Context): Cart {
    const id = getCookie(c, "cart") ?? crypto.randomUUID();
    const cart = carts.get(id) ?? { quantities: new Map(), code: "" };
    carts.set(id, cart);
    setCookie(c, "cart", id, { httpOnly: true, sameSite: "Lax" });
    return cart;
  }

  const shop = new Hono()
    .get("/", async (c) => {
      const page = await operations().listProducts({});
      return c.html(homePage(page.ok ? page.value.products : []));
    })
    .get("/products/:sku", async (c) => {
      const found = await operations().getProduct(c.req.param("sku"));
      return found.ok && found.value ? c.html(productPage(found.value)) : c.notFound();
    })
    .get("/cart", async (c) => {
      const cart = cartOf(c);
      cart.code = c.req.query("code")?.slice(0, 100) ?? cart.code;
      return c.html(cartPage(await billFor(gateway, cart), cart.code));
    })
    .post("/cart", async (c) => {
      const body = await readBody(c);
      const form = new URLSearchParams(body.ok ? new TextDecoder().decode(body.value) : "");
      const found = await operations().getProduct(form.get("sku") ?? "");
      const product = found.ok && found.value;
      const quantity = form.get("quantity") ?? "";
      if (!product || !/^\d{1,3}$/.test(quantity))
        return c.text("Choose a product, and 0 to 999 of it.", 400);
      const { quantities } = cartOf(c);
      if (Number(quantity) > 0) quantities.set(product.sku, Number(quantity));
      else quantities.delete(product.sku);
      return c.redirect("/cart", 303);
    })
    .post("/orders", async (c) => {
      const cart = cartOf(c);
      if (cart.quantities.size === 0) return c.redirect("/cart", 303);
      const orderId = String(++lastOrder);
      const bill = await billFor(gateway, cart, orderId);
      if (bill.error) return c.html(cartPage(bill, cart.code), 409);
      // A real shop takes the payment here, and releases the code if that fails.
      if (bill.redemptionId) await gateway.redemptions.confirm(bill.redemptionId);
      cart.quantities.clear();
      cart.code = "";
      return c.html(paidPage(orderId, bill));
    });

  return (request) => (gateway.handles(request.url) ? gateway.fetch(request) : shop.fetch(request));
}

/** Prices the cart with its code. Given an order, it also holds the code for that order. */
async function billFor(gateway: Gateway, cart: Cart, orderId?: string): Promise<Bill> {
  const { catalog, config, now } = gateway.current();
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
  if (!held.ok) return { ...bill, error: `${held.problem.title}. ${held.problem.detail}` };
  const { discount, redemption_id: redemptionId } = held.value;
  const off = parseMoney(discount, currency);
  if ("fault" in off) throw new Error(`the discount ${off.fault}`);
  return { ...bill, discount, total: formatMoney(subtotal - off.amount, currency), redemptionId };
}
