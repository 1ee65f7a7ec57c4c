import { fileURLToPath } from "node:url";
import type { PlatformCheckout } from "../../src/index.js";
import { type Json, type Send, type StoreOptions, TOKEN, testStore } from "../support/gateway.js";

export const FIXTURES = fileURLToPath(new URL("fixtures", import.meta.url));

export const BEGAN = Date.parse("2027-01-04T09:00:00Z");

/** A request and its answer. One by the merchant is sent with the token, and not signed. */
export interface Exchange {
  method: string;
  path: string;
  message?: Json;
  status: number;
  body: Json;
}

/** What a release saw in the database that it wrote. */
export interface Recording {
  at: number;
  rows: Record<string, number>;
  /** The latest offer of each negotiation, under the name of its state. */
  offers: Record<string, Json>;
  writes: Exchange[];
  reads: Exchange[];
}

/** The store that wrote the fixtures, with every optional part that stores something. */
export async function releasedStore(options: StoreOptions) {
  const platform = { isDown: false, revoked: [] as string[] };
  const links: PlatformCheckout = {
    name: "links",
    kinds: ["checkout_link"],
    async create(intent) {
      if (platform.isDown) await new Promise(() => {});
      return { handoff: { url: `https://shop.example/pay/${intent.reference}` }, readBack: intent };
    },
    async revoke({ offerId }) {
      platform.revoked.push(offerId);
      return undefined;
    },
  };
  const delivered: Json[] = [];
  const store = await testStore({
    settings: {
      policy: {
        daily_discount_budget: "5000",
        review: { min_total: "1000", max_discount: "25%" },
      },
      identity: { reputation: {} },
      checkout: [{ platform: "code" }],
      webhooks: [{ url: "https://erp.example/hook" }],
    },
    secrets: { AGENT_OFFERS_WEBHOOK_SECRET: `whsec_${btoa("a-secret-for-the-fixture-store!!")}` },
    checkouts: [links],
    async fetch(_, init) {
      delivered.push(JSON.parse(String(init?.body)));
      return new Response();
    },
    ...options,
  });

  function send(method: string, path: string, message?: Json, how?: Send) {
    const merchant = { agent: null, headers: { authorization: `Bearer ${TOKEN}` } };
    return store.send(method, path, message, path.includes("/merchant/") ? merchant : how);
  }

  return { store, send, platform, delivered };
}
