import type { Transport } from "../../buyer/client/transport.js";
import { PATHS } from "../../protocol/constants.js";
import type { Discovery } from "../../protocol/discovery.js";
import type { Call, Door } from "./exchange.js";
import { textOf } from "./json.js";
import type { Sign } from "./signatures.js";
import type { Operation } from "./suite.js";
import { transmit } from "./wire.js";

const MERCHANT_PATHS: Partial<Record<Operation, (id: string) => string>> = {
  hold: () => "/redemptions",
  confirm: (id) => `/redemptions/${id}/confirm`,
  release: (id) => `/redemptions/${id}/release`,
  approve: (id) => `/reviews/${id}/approve`,
  decline: (id) => `/reviews/${id}/decline`,
};

/** Where the protocol's fixed paths begin. A gateway may live under a prefix. */
export function baseOf({ offer_endpoint: offers }: Discovery): string {
  return offers.endsWith(PATHS.offers)
    ? offers.slice(0, -PATHS.offers.length)
    : new URL(offers).origin;
}

function routeOf(
  { operation, on = "", method, message }: Call,
  store: Discovery,
): [string, string] {
  // Half a surrogate pair cannot be encoded.
  const id = encodeURIComponent(on.replace(/\p{Surrogate}/gu, "\ufffd"));
  const merchantPath = MERCHANT_PATHS[operation]?.(id);
  if (merchantPath) return ["POST", baseOf(store) + PATHS.merchant + merchantPath];
  switch (operation) {
    case "fetch":
      return [method ?? "GET", on.startsWith("/") ? baseOf(store) + on : on];
    case "list_products": {
      const url = new URL(store.catalog_endpoint);
      for (const [name, value] of Object.entries(message ?? {}))
        url.searchParams.set(name, textOf(value));
      return ["GET", url.href];
    }
    case "request_offer":
      return ["POST", store.offer_endpoint];
    case "get_offer":
      return ["GET", `${store.offer_endpoint}/${id}`];
    default:
      return ["POST", `${store.offer_endpoint}/${id}/${operation.replace("_offer", "")}`];
  }
}

export function httpDoor(transport: Transport, store: Discovery, sign: Sign, token?: string): Door {
  return async (call) => {
    const [method, url] = routeOf(call, store);
    const body = method === "POST" ? (call.raw ?? JSON.stringify(call.message ?? {})) : undefined;
    const request = { method, url, body };
    const headers: Record<string, string> = body ? { "content-type": "application/json" } : {};
    if (call.operation in MERCHANT_PATHS) {
      if (token && call.by !== "nobody") headers.authorization = `Bearer ${token}`;
    } else Object.assign(headers, await sign(call, request));
    return transmit(transport, request, { ...headers, ...call.headers });
  };
}
