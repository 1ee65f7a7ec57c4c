import type { StoreConfig } from "../../../config/store.js";
import type { Intent } from "../../../core/negotiation/checkout.js";
import { routeUrl } from "../common/routes.js";

export function webhookUrl(store: StoreConfig): string {
  return routeUrl(store, "stripe", "/webhooks");
}

/** By the code, because an agent may show others its offer's id, and the reference follows from that. */
export function linkOf(store: StoreConfig, { code }: Intent): string {
  return routeUrl(store, "stripe", `/pay/${code}`);
}
