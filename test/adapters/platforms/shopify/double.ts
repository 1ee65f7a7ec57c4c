import { createHmac, randomUUID } from "node:crypto";
import { adminRoot } from "./double-admin.js";
import { type Json, prepare } from "./double-graphql.js";
import { type Order, type ShopOptions, shopState } from "./double-state.js";
import { storefront } from "./double-storefront.js";

const SHOP_URL = "https://example.myshopify.com";
const STATIC_TOKEN = "shpat_static_token";
const CLIENT = { SHOPIFY_CLIENT_ID: "client-id", SHOPIFY_CLIENT_SECRET: "shpss_client_secret" };
const TOKEN_LIFE_S = 86_399;

/** Stands between the caller and the shop. `proceed` lets the call take effect. */
export type Interceptor = (call: {
  name: string;
  proceed(): Response;
}) => Response | Promise<Response>;

/** A Shopify shop in memory: its Admin API as a `fetch`, its storefront, and its webhooks. */
export function shopifyDouble(options: ShopOptions = {}) {
  const state = shopState(options);
  const root = adminRoot(state);
  const wire = {
    /** The name of each operation that was sent, and "token" for a grant. */
    calls: [] as string[],
    /** Each token's expiry. */
    tokens: new Map([[STATIC_TOKEN, Number.POSITIVE_INFINITY]]),
    /** It refills in real time, because the caller really waits. */
    bucket: { available: 2000, size: 2000, restoreRate: 20_000, at: performance.now() },
    intercept: (({ proceed }) => proceed()) as Interceptor,
  };

  function grant(body: Json) {
    const known =
      body.grant_type === "client_credentials" &&
      body.client_id === CLIENT.SHOPIFY_CLIENT_ID &&
      body.client_secret === CLIENT.SHOPIFY_CLIENT_SECRET;
    if (!known) return Response.json({ error: "invalid_client" }, { status: 400 });
    const token = `shpat_${randomUUID()}`;
    wire.tokens.set(token, state.now() + TOKEN_LIFE_S * 1000);
    return Response.json({
      access_token: token,
      scope: state.scopes.join(),
      expires_in: TOKEN_LIFE_S,
    });
  }

  function run(operation: ReturnType<typeof prepare>, variables: Json, token: string) {
    if (state.now() >= (wire.tokens.get(token) ?? Number.NEGATIVE_INFINITY)) {
      return Response.json({ errors: "Invalid API key or access token" }, { status: 401 });
    }
    const refusal = (message: string, code: string) => ({
      errors: [{ message, extensions: { code } }],
    });
    if (operation.cost > 1000) return Response.json(refusal("Too costly", "MAX_COST_EXCEEDED"));
    const { bucket } = wire;
    const restored = ((performance.now() - bucket.at) / 1000) * bucket.restoreRate;
    bucket.available = Math.min(bucket.size, bucket.available + restored);
    bucket.at = performance.now();
    const throttled = bucket.available < operation.cost;
    if (!throttled) bucket.available -= operation.cost;
    const throttleStatus = {
      maximumAvailable: bucket.size,
      currentlyAvailable: Math.floor(bucket.available),
      restoreRate: bucket.restoreRate,
    };
    return Response.json({
      ...(throttled ? refusal("Throttled", "THROTTLED") : operation.run(root, variables)),
      extensions: { cost: { requestedQueryCost: operation.cost, throttleStatus } },
    });
  }

  async function answer(input: RequestInfo | URL, init?: RequestInit) {
    const request = new Request(input, init);
    request.signal.throwIfAborted();
    const { pathname } = new URL(request.url);
    const body: Json = await request.json();
    const call = (name: string, proceed: () => Response) => {
      wire.calls.push(name);
      return wire.intercept({ name, proceed });
    };
    if (pathname === "/admin/oauth/access_token") return call("token", () => grant(body));
    if (pathname !== "/admin/api/2026-10/graphql.json") return new Response(null, { status: 404 });
    const operation = prepare(body.query);
    const token = request.headers.get("x-shopify-access-token") ?? "";
    return call(operation.name, () => run(operation, body.variables, token));
  }

  /** A signed delivery. Clone it to deliver it twice. */
  function webhook(
    topic: string,
    payload: unknown,
    { secret = CLIENT.SHOPIFY_CLIENT_SECRET, gateway = "https://shop.example" } = {},
  ) {
    const body = typeof payload === "string" ? payload : JSON.stringify(payload);
    return new Request(`${gateway}/agent-offers/checkout/shopify/webhooks`, {
      method: "POST",
      body,
      headers: {
        "content-type": "application/json",
        "x-shopify-topic": topic,
        "x-shopify-webhook-id": randomUUID(),
        "x-shopify-hmac-sha256": createHmac("sha256", secret).update(body).digest("base64"),
      },
    });
  }

  return Object.assign(state, storefront(state), {
    url: SHOP_URL,
    fetch: answer as typeof fetch,
    wire,
    secrets: {
      SHOPIFY_ACCESS_TOKEN: STATIC_TOKEN,
      SHOPIFY_WEBHOOK_SECRET: CLIENT.SHOPIFY_CLIENT_SECRET,
    },
    clientSecrets: CLIENT,
    webhook,
  });
}

export type ShopifyDouble = ReturnType<typeof shopifyDouble>;

export const orderNumber = (order: Order | undefined) => order?.id.split("/").pop();

/** The body of `orders/paid`. */
export function paidPayload(order: Order | undefined) {
  return {
    id: Number(orderNumber(order)),
    admin_graphql_api_id: order?.id,
    financial_status: "paid",
    tags: order?.tags.join(", "),
    discount_codes: order?.codes.map((code) => ({ code, type: "fixed_amount" })),
  };
}

/** The body of `draft_orders/update` for the draft that became this order. */
export function completedPayload(order: Order | undefined) {
  return {
    status: "completed",
    order_id: Number(orderNumber(order)),
    tags: order?.tags.join(", "),
  };
}
