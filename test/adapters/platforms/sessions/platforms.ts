import { expect, onTestFinished } from "vitest";
import { acp } from "../../../../src/adapters/platforms/acp/platform.js";
import { ucp } from "../../../../src/adapters/platforms/ucp/platform.js";
import { checkConfig } from "../../../../src/runtime/config.js";
import { AcpShop } from "./acp-shop.js";
import { API_KEY, SHOP_URL } from "./shop.js";
import { UcpShop } from "./ucp-shop.js";

export const WEBHOOK_SECRET = "order-events-secret";
export const SECRETS = {
  ACP_API_KEY: API_KEY,
  UCP_API_KEY: API_KEY,
  ACP_WEBHOOK_SECRET: WEBHOOK_SECRET,
};
export const VARIANTS = ["acp", "ucp rest", "ucp mcp", "ucp mcp with sessions"];

/** One of VARIANTS. Every message that it sees or sends must fit the official schemas. */
export function shopFor(variant: string, prices, codes) {
  const shop = variant === "acp" ? new AcpShop(prices, codes) : new UcpShop(prices, codes);
  if (shop instanceof UcpShop) shop.transport = variant.slice("ucp ".length);
  onTestFinished(() => expect(shop.violations).toEqual([]));
  return shop;
}

export const INTENT = {
  reference: "ao-1",
  offerId: "offer-1",
  code: "ABCD-2345",
  expiresAt: Date.parse("2027-01-04T12:00:00Z"),
  currency: "USD",
  tax: "excluded",
  buyerType: "consumer",
  perks: [],
  lines: [
    { sku: "A", title: "A", quantity: 2, listUnitPrice: 10000, unitPrice: 9000 },
    { sku: "B", title: "B", quantity: 3, listUnitPrice: 1999, unitPrice: 1800 },
  ],
  listTotal: 25997,
  total: 23400,
};

/** An adapter and its shop, with no gateway around them. The shop knows INTENT's code alone. */
export function adapterFor(variant: string, { secrets = SECRETS, codes, intercept, ...more } = {}) {
  const shop = shopFor(variant, { A: 10000, B: 1999 }, async (code) =>
    code === INTENT.code ? 2597 : undefined,
  );
  const clock = { now: INTENT.expiresAt - 3_600_000 };
  const name = variant.slice(0, 3);
  const platform = { acp, ucp }[name].open(
    { url: SHOP_URL },
    {
      config: checkConfig({ store: { name: "Shop", url: "https://shop.test", currency: "USD" } }),
      secrets,
      fetch: async (url, init) => (await intercept?.(url, init)) ?? shop.fetch(url, init),
      now: () => clock.now,
      log: () => {},
      ...more,
    },
    codes ?? { issue: ({ code }) => ({ code }) },
  );
  const { checkout } = platform;
  const confirmed = [];
  const payments = {
    referenceOf: async (code) =>
      code.toUpperCase() === INTENT.code ? INTENT.reference : undefined,
    find: async () => ({ intent: INTENT, payable: true }),
    confirm: async (reference, { orderId }) => ({ ok: confirmed.push([reference, orderId]) > 0 }),
  };
  const route = (path: string, init?) =>
    checkout.fetch(new Request(`https://shop.test${path}`, init), { path, payments });
  shop.fetchProfile = (url) =>
    route(url.replace("https://shop.test/agent-offers/checkout/ucp", ""));
  const signal = new AbortController().signal;
  return {
    shop,
    clock,
    platform,
    route,
    confirmed,
    create: (changes = {}) => checkout.create({ ...INTENT, ...changes }, signal),
    revoke: (changes = {}) => checkout.revoke({ ...INTENT, ...changes }, signal),
  };
}
