// Subscribes the gateway to the shop's webhooks.

import { z } from "zod";
import type { Config } from "../../../config/schema.js";
import { type Secrets, secret } from "../../../lib/secrets.js";
import type { Finding } from "../common/platform.js";
import { routeUrl } from "../common/routes.js";
import { AccessDenied, type Admin } from "./admin-api.js";
import { UserErrors } from "./values.js";

/**
 * Each topic with the fields to send, so that a buyer's details never reach the gateway. Shopify
 * drops a delivery that equals the one before, hence `updated_at`.
 */
const ORDER_TOPICS = {
  ORDERS_PAID: ["id", "admin_graphql_api_id", "updated_at", "tags", "discount_codes"],
  DRAFT_ORDERS_UPDATE: ["id", "updated_at", "status", "order_id", "tags"],
  REFUNDS_CREATE: ["id", "order_id"],
};

const CATALOG_TOPICS = {
  PRODUCTS_CREATE: null,
  PRODUCTS_UPDATE: null,
  PRODUCTS_DELETE: null,
  INVENTORY_ITEMS_UPDATE: null,
  INVENTORY_LEVELS_UPDATE: null,
};

const SUBSCRIBED = {
  query: `query Subscriptions($uri: String!) {
    webhookSubscriptions(first: 100, uri: $uri) { nodes { topic } }
  }`,
  data: z.object({
    webhookSubscriptions: z.object({ nodes: z.array(z.object({ topic: z.string() })) }),
  }),
};

const SUBSCRIBE = {
  query: `mutation Subscribe($topic: WebhookSubscriptionTopic!, $input: WebhookSubscriptionInput!) {
    webhookSubscriptionCreate(topic: $topic, webhookSubscription: $input) { userErrors { message } }
  }`,
  data: z.object({ webhookSubscriptionCreate: z.object({ userErrors: UserErrors }) }),
};

interface Subscriber {
  readonly config: Config;
  readonly secrets: Secrets;
}

function webhookUrl({ store }: Config): string {
  return routeUrl(store, "shopify", "/webhooks");
}

/** Why the gateway makes no subscriptions, if it makes none. */
function obstacle({ config, secrets }: Subscriber, shopUrl: string): Finding | undefined {
  if (secret(secrets, "SHOPIFY_WEBHOOK_SECRET")) {
    const message = `SHOPIFY_WEBHOOK_SECRET is set, so the webhooks are yours to add. Send them to ${webhookUrl(config)}.`;
    return { level: "ok", message };
  }
  // Shopify signs an app's subscriptions with its client secret.
  if (!secret(secrets, "SHOPIFY_CLIENT_SECRET")) {
    const message =
      "Neither SHOPIFY_WEBHOOK_SECRET nor SHOPIFY_CLIENT_SECRET is set, so Shopify's webhooks are refused, and sales and changes are noticed only by the periodic reads.";
    return { level: "warning", message };
  }
  if (shopUrl.startsWith("https:") && !webhookUrl(config).startsWith("https:")) {
    const message =
      "Shopify sends webhooks only to an https address. The gateway subscribes once store.gateway_url is one.";
    return { level: "warning", message };
  }
  return undefined;
}

export interface Subscriptions {
  /** Makes those that are missing. Those for other addresses may be another gateway's, and stay. */
  register(signal: AbortSignal): Promise<Finding[]>;
  check(signal: AbortSignal): Promise<Finding[]>;
}

export function subscriptions(admin: Admin, shopUrl: string, context: Subscriber): Subscriptions {
  const uri = webhookUrl(context.config);
  const wanted = { ...ORDER_TOPICS, ...(context.config.catalog === undefined && CATALOG_TOPICS) };
  const stopped = obstacle(context, shopUrl);
  const done: Finding = { level: "ok", message: `Shopify sends its webhooks to ${uri}.` };

  async function missing(signal: AbortSignal): Promise<[string, string[] | null][]> {
    const { nodes } = (await admin(SUBSCRIBED, { uri }, signal)).webhookSubscriptions;
    return Object.entries(wanted).filter(([name]) => !nodes.some(({ topic }) => topic === name));
  }

  /** Returns Shopify's reason, if it refuses. */
  async function subscribe(topic: string, input: object, signal: AbortSignal): Promise<string> {
    try {
      const made = await admin(SUBSCRIBE, { topic, input }, signal);
      return made.webhookSubscriptionCreate.userErrors.map(({ message }) => message).join("; ");
    } catch (error) {
      if (error instanceof AccessDenied) return error.message;
      throw error;
    }
  }

  return {
    async register(signal) {
      if (stopped) return [stopped];
      const refused = new Map<string, string[]>();
      for (const [topic, includeFields] of await missing(signal)) {
        const reason = await subscribe(topic, { uri, format: "JSON", includeFields }, signal);
        if (reason) refused.set(reason, [...(refused.get(reason) ?? []), topic]);
      }
      if (refused.size === 0) return [done];
      return Array.from(refused, ([reason, topics]) => ({
        level: "warning",
        message: `Shopify would not send ${topics.join(", ")}: ${reason}`,
      }));
    },
    async check(signal) {
      if (stopped) return [stopped];
      const topics = (await missing(signal)).map(([topic]) => topic);
      if (topics.length === 0) return [done];
      const message = `Shopify does not yet send ${topics.join(", ")} to ${uri}. The running gateway subscribes each hour to what the app may read.`;
      return [{ level: "warning", message }];
    },
  };
}
