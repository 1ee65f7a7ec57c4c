// What a visitor can call in the double: the Store API's cart, and an order's payment page.

import { Hono } from "hono";
import type { Json } from "../../../support/gateway.js";
import { invalidParam, type ShopState, WooError } from "./double-state.js";

const STORE = "/wp-json/wc/store/v1";

export function storefront(state: ShopState) {
  const { products, orders, settings } = state;
  const carts = new Map<string, Json[]>();
  const units = (amount: number) =>
    String(Math.round(state.round(amount) * 10 ** settings.price_num_decimals));

  const attributesOf = (variation: Json) =>
    (products.get(variation.parent_id)?.attributes ?? []).map(({ name }) => ({
      name,
      value: variation.attributes?.find((each) => each.name === name)?.option ?? null,
    }));

  function addItem(cart: Json[], { id, quantity, variation }: Json) {
    const refuse = (code: string, message: string) => ({
      status: 400,
      body: new WooError(400, `woocommerce_rest_${code}`, message).body,
    });
    const product = products.get(id);
    const shown = product && state.showProduct(product);
    if (!shown?.purchasable) return refuse("product_not_purchasable", "It is not available.");
    const isChosen = ({ name, value }) => value || variation.some((v) => v.attribute === name);
    if (!attributesOf(product).every(isChosen)) {
      return refuse("missing_variation_data", "Missing variation data for variable product.");
    }
    cart.push({ product, quantity });
    const wanted = cart
      .filter((line) => state.stockOf(line.product) === state.stockOf(product))
      .reduce((total, line) => total + line.quantity, 0);
    const isShort =
      shown.manage_stock && !shown.backorders_allowed && wanted > shown.stock_quantity;
    if (!isShort && shown.stock_status !== "outofstock") return { status: 201, body: {} };
    const message = `You cannot add that amount of &quot;${shown.name}&quot; to the cart because there is not enough stock.`;
    return refuse("product_partially_out_of_stock", message);
  }

  function showCart(cart: Json[], address?: Json) {
    const net = cart.reduce((sum, line) => sum + state.netPrice(line.product) * line.quantity, 0);
    const methods = [...state.shippingMethods.values()];
    const needs_shipping = methods.length > 0 && cart.some(({ product }) => !product.virtual);
    const isServed =
      settings.ship_to_countries !== "specific" ||
      settings.specific_ship_to_countries.includes(address?.country);
    const shipping_rates = (isServed ? methods : []).map(({ id, method_id, settings: own }) => ({
      ...{ rate_id: `${method_id}:${id}`, name: own.title, method_id, instance_id: id },
      ...{ price: units(+own.cost), taxes: units(state.taxOn(+own.cost, address)), meta_data: [] },
    }));
    return {
      items_count: cart.length,
      needs_shipping,
      shipping_rates: needs_shipping ? [{ name: "Shipment 1", shipping_rates }] : [],
      totals: {
        currency_minor_unit: Number(settings.price_num_decimals),
        total_items: units(net),
        total_items_tax: units(state.taxOn(net, address)),
      },
    };
  }

  function cartOf(token = "") {
    const cart = carts.get(token);
    if (!cart)
      throw new WooError(401, "woocommerce_rest_missing_nonce", "Missing the Nonce header.");
    return cart;
  }

  return new Hono()
    .get("/wp-json/", (c) =>
      c.json({
        name: "Kettles &amp; Co",
        home: new URL(c.req.url).origin,
        timezone_string: "America/New_York",
      }),
    )
    .get(`${STORE}/cart`, (c) => {
      const token = crypto.randomUUID();
      carts.set(token, []);
      return c.json(showCart([]), 200, { "cart-token": token });
    })
    .post(`${STORE}/batch`, async (c) => {
      const { requests } = await c.req.json();
      if (requests.length > 25) throw new WooError(400, "rest_invalid_param", "Too many requests.");
      const cart = cartOf(c.req.header("cart-token"));
      return c.json({ responses: requests.map(({ body }) => addItem(cart, body)) }, 207);
    })
    .post(`${STORE}/cart/update-customer`, async (c) => {
      const { shipping_address: address } = await c.req.json();
      const reasons: Record<string, string> = {};
      if (address.country === "US" && !/^\d{5}$/.test(address.postcode))
        reasons.invalid_postcode = "The provided postcode / ZIP is not valid";
      if (/[a-z]/i.test(address.phone))
        reasons.invalid_phone = "The provided phone number is not valid";
      if (Object.keys(reasons).length > 0) throw invalidParam("shipping_address", reasons);
      return c.json(showCart(cartOf(c.req.header("cart-token")), address));
    })
    .get(`${STORE}/products`, (c) => {
      const wanted = (c.req.query("include") ?? "").split(",").map((id) => products.get(+id));
      return c.json(
        wanted.filter(Boolean).map(({ id, attributes, variations }) => ({
          id,
          attributes: attributes.map(({ name, options }) => ({
            ...{ name, taxonomy: null },
            terms: options.map((option) => ({ name: option, slug: option })),
          })),
          variations: variations.map((id) => ({ id, attributes: attributesOf(products.get(id)) })),
        })),
      );
    })
    .all("/checkout/order-pay/:id/", async (c) => {
      const order = orders.get(Number(c.req.param("id")));
      const isOpen = order?.payment_url === c.req.url && /pending|failed/.test(order.status);
      if (!isOpen || settings.coming_soon === "yes") return c.html("It cannot be paid for.");
      if (c.req.method === "GET") {
        return c.html('<h1>Pay for order</h1><input name="woocommerce-pay-nonce" value="1" />');
      }
      const { payment_method } = await c.req.parseBody();
      const status = payment_method === "cod" ? "processing" : "on-hold";
      state.changeOrder(order, { payment_method, status });
      return c.redirect(`/checkout/order-received/${order.id}/`);
    });
}
