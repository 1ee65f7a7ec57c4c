import { type Context, Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import QuickLRU from "quick-lru";
import { createOperations } from "../../core/negotiation/operations.js";
import type { Gateway } from "../../gateway.js";
import { KeyedMutex } from "../../lib/concurrency.js";
import { LIMITS } from "../../protocol/constants.js";
import { readBody } from "../../server/shared/request.js";
import { type Bill, type Cart, Till } from "./checkout.js";
import { MAX_QUANTITY, shopPages } from "./pages.js";

const REMEMBERED = { maxSize: 1000 };
const BAD_QUANTITY = `A quantity is a whole number from 0 to ${MAX_QUANTITY}.`;

/** A small web shop that redeems the gateway's codes at its checkout. Its carts live in memory. */
export function exampleShop(gateway: Gateway): (request: Request) => Response | Promise<Response> {
  const carts = new QuickLRU<string, Cart>(REMEMBERED);
  /** By the key of the form that placed each, so that a second click finds the first one's order. */
  const orders = new QuickLRU<string, { id: string; bill: Bill }>(REMEMBERED);
  const till = new Till(gateway);
  const mutex = new KeyedMutex();
  const pages = () => shopPages(gateway.current().config.store);
  const operations = () => createOperations(gateway.current());
  let lastOrder = 1000;

  function cartOf(c: Context): Cart {
    const id = getCookie(c, "cart") ?? crypto.randomUUID();
    const cart = carts.get(id) ?? { quantities: new Map(), code: "" };
    carts.set(id, cart);
    setCookie(c, "cart", id, { httpOnly: true, sameSite: "Lax" });
    return cart;
  }

  async function showCart(c: Context, cart: Cart, fault?: string): Promise<Response> {
    const bill = await till.bill(cart);
    const faults = fault && bill.faults.length === 0 ? [fault] : bill.faults;
    return c.html(pages().cart({ ...bill, faults }, cart.code), fault ? 409 : 200);
  }

  async function placeOrder(c: Context, form: URLSearchParams): Promise<Response> {
    const key = form.get("order") ?? crypto.randomUUID();
    if (!orders.has(key)) {
      const cart = cartOf(c);
      if (!edit(cart, form)) return showCart(c, cart, BAD_QUANTITY);
      const { lines, total } = await till.bill(cart);
      if (lines.length === 0) return c.redirect("/cart", 303);
      if (total > Number(form.get("shown") ?? total))
        return showCart(c, cart, "The total has changed. Check it, and press Pay again.");
      const id = String(lastOrder + 1);
      const bill = await till.pay(cart, id);
      if (bill.faults.length > 0) return showCart(c, cart, bill.faults.join(" "));
      lastOrder++;
      orders.set(key, { id, bill });
      cart.quantities.clear();
      cart.code = "";
    }
    return c.redirect(`/orders/${encodeURIComponent(key)}`, 303);
  }

  const shop = new Hono()
    .get("/", async (c) => {
      const page = await operations().listProducts({});
      return c.html(pages().home(page.ok ? page.value.products : []));
    })
    .get("/products/:sku", async (c) => {
      const found = await operations().getProduct(c.req.param("sku"));
      return found.ok && found.value ? c.html(pages().product(found.value)) : c.notFound();
    })
    .get("/cart", (c) => {
      const [cart, link] = [cartOf(c), new URL(c.req.url).searchParams];
      if (link.size === 0) return showCart(c, cart);
      // A handoff's link. The redirect keeps a reload from filling the cart again.
      return edit(cart, link) ? c.redirect("/cart", 303) : showCart(c, cart, BAD_QUANTITY);
    })
    .post("/cart", async (c) => {
      const cart = cartOf(c);
      const isEdited = edit(cart, await formOf(c));
      return isEdited ? c.redirect("/cart", 303) : showCart(c, cart, BAD_QUANTITY);
    })
    .post("/orders", async (c) => {
      const form = await formOf(c);
      return mutex.runExclusive("orders", () => placeOrder(c, form));
    })
    .get("/orders/:key", (c) => {
      const order = orders.get(c.req.param("key"));
      return order ? c.html(pages().paid(order.id, order.bill)) : c.notFound();
    });

  return (request) => (gateway.handles(request.url) ? gateway.fetch(request) : shop.fetch(request));
}

async function formOf(c: Context): Promise<URLSearchParams> {
  const body = await readBody(c);
  return new URLSearchParams(body.ok ? new TextDecoder().decode(body.value) : "");
}

/** Takes a code, and pairs of `sku` and `quantity`. False if a quantity cannot be read. */
function edit(cart: Cart, fields: URLSearchParams): boolean {
  cart.code = fields.get("code")?.trim().slice(0, 100) ?? cart.code;
  const quantities = fields.getAll("quantity");
  if (!quantities.every((text) => /^\d+$/.test(text) && Number(text) <= MAX_QUANTITY)) return false;
  for (const [index, sku] of fields.getAll("sku").entries()) {
    const quantity = sku === fields.get("remove") ? 0 : Number(quantities[index] ?? 0);
    if (quantity === 0) cart.quantities.delete(sku);
    else if (cart.quantities.has(sku) || cart.quantities.size < LIMITS.lines)
      cart.quantities.set(sku, quantity);
  }
  return true;
}
