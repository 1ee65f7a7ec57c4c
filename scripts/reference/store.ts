// A gateway with every optional part turned on, in memory, and the routes that it answers.
import { openThrowaway } from "../../src/adapters/storage/sqlite/throwaway.js";
import { createGateway, type Gateway } from "../../src/gateway.js";
import { checkConfig } from "../../src/runtime/config.js";
import { LoadShedder } from "../../src/server/load-shedding.js";
import { createRoutes } from "../../src/server/routes.js";

const SHOP = "https://shop.example";

export const TOKENS = {
  AGENT_OFFERS_MERCHANT_TOKEN: "a-merchant-token-for-the-reference",
  AGENT_OFFERS_CHECKOUT_TOKEN: "a-checkout-token-for-the-reference",
};

const callNothing = (): Promise<never> => Promise.reject(new Error("Nothing is called."));

export function openStore(): Promise<Gateway> {
  return createGateway({
    config: checkConfig({
      store: { name: "Example", url: SHOP, currency: "USD" },
      chat: { enabled: true },
    }),
    database: openThrowaway(),
    secrets: TOKENS,
    fetch: callNothing,
    fetchPublic: callNothing,
    log() {},
  });
}

/** Sends a request in process. */
export function ask(
  gateway: Gateway,
  method: string,
  path: string,
  token?: string,
  body?: string,
): Promise<Response> {
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  return gateway.fetch(new Request(SHOP + path, { method, headers, body }));
}

/** Without the console's own pages, which may change, and a checkout's, which it routes by hand. */
export function routesOf(gateway: Gateway): { method: string; path: string }[] {
  const shedders = { verify: new LoadShedder(), negotiate: new LoadShedder() };
  return createRoutes(gateway.current(), callNothing, shedders, gateway.metrics)
    .flatMap((part) => part.routes)
    .filter(({ path }) => !path.startsWith("/agent-offers/console/") && !path.endsWith("/*"));
}
