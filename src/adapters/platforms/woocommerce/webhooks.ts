// The shop's webhooks: registering them, and taking a delivery as a hint of what to read.

import { z } from "zod";
import { hashOf } from "../../../lib/crypto.js";
import { isLoopback } from "../../../lib/fetch-public.js";
import { jsonIn } from "../../../lib/json.js";
import type { Secrets } from "../../../lib/secrets.js";
import { verifyBase64Hmac } from "../common/hmac.js";
import type { Finding, PlatformServices } from "../common/platform.js";
import { answerWebhook, routeUrl } from "../common/routes.js";
import { type Api, credentials, PAGE_SIZE, Problem } from "./api.js";

const MAX_BODY_BYTES = 4 * 1024 * 1024;

const TOPICS = [
  "order.created",
  "order.updated",
  "order.deleted",
  "product.created",
  "product.updated",
  "product.deleted",
  "product.restored",
];

/** Under the checkout's own paths. */
export const WEBHOOK_PATH = "/webhooks";

/** Derived from the key's secret, so that the merchant has no other to keep. */
export function webhookSecret(secrets: Secrets): string {
  return hashOf(`agent-offers webhooks ${credentials(secrets).secret}`);
}

const Webhook = z.object({
  id: z.int(),
  name: z.string(),
  status: z.string(),
  topic: z.string(),
  delivery_url: z.string(),
});

const Outcomes = z.array(z.object({ error: Problem.optional() })).default([]);

export interface Webhooks {
  /** Makes the shop send every topic to this gateway, but for one that the merchant has paused. */
  register(signal: AbortSignal): Promise<void>;
  check(signal: AbortSignal): Promise<Finding>;
}

export function shopWebhooks(
  api: Api,
  shopUrl: string,
  { config: { store }, secrets }: Pick<PlatformServices, "config" | "secrets">,
): Webhooks {
  const secret = webhookSecret(secrets);
  // A secret cannot be read back, so the name shows which key a webhook belongs to.
  const name = `Agent offers ${hashOf(secret).slice(0, 6)}`;
  const delivery_url = routeUrl(store, "woocommerce", WEBHOOK_PATH);
  // A trial on the merchant's computer must not take the webhooks from a gateway that is live.
  const isOutOfReach = isLoopback(delivery_url) && !isLoopback(shopUrl);

  async function compare(
    signal: AbortSignal,
  ): Promise<{ create: object[]; update: object[]; paused: string[] }> {
    const query = { per_page: PAGE_SIZE };
    const { data } = await api({ path: "wc/v3/webhooks", query, answer: z.array(Webhook) }, signal);
    const [create, update, paused]: [object[], object[], string[]] = [[], [], []];
    for (const topic of TOPICS) {
      const wanted = { name, topic, delivery_url, secret, status: "active" };
      const found = data.find(
        (each) =>
          each.topic === topic && (each.name === name || each.delivery_url === delivery_url),
      );
      if (!found) create.push(wanted);
      else if (found.status === "paused") paused.push(topic);
      else if (
        found.status !== "active" ||
        found.name !== name ||
        found.delivery_url !== delivery_url
      ) {
        update.push({ ...wanted, id: found.id });
      }
    }
    return { create, update, paused };
  }

  return {
    async register(signal) {
      if (isOutOfReach) return;
      const { create, update } = await compare(signal);
      if (create.length + update.length === 0) return;
      const answer = z.object({ create: Outcomes, update: Outcomes });
      const call = { path: "wc/v3/webhooks/batch", body: { create, update }, answer };
      const { data } = await api(call, signal);
      const [error] = [...data.create, ...data.update].flatMap((outcome) => outcome.error ?? []);
      if (error) throw new Error(`WooCommerce would not save a webhook (${error.code}).`);
    },
    async check(signal) {
      const late = (why: string): Finding => ({
        level: "warning",
        message: `The shop's changes arrive late, because ${why}`,
      });
      if (isOutOfReach) return late("its webhooks cannot reach a gateway on this computer.");
      const { create, update, paused } = await compare(signal);
      if (create.length + update.length > 0) {
        return late(
          "webhooks are missing or switched off. A running gateway mends them within an hour.",
        );
      }
      if (paused.length > 0) return late(`these webhooks are paused: ${paused.join(", ")}.`);
      return { level: "ok", message: "WooCommerce's webhooks point at the gateway." };
    },
  };
}

/** A deletion gives only the id. */
const Delivery = z.object({
  id: z.int().positive(),
  parent_id: z.int().optional(),
  type: z.string().optional(),
  status: z.string().optional(),
});

interface Listeners {
  productsChanged(ids: readonly string[]): Promise<void>;
  orderChanged(id: string): Promise<void>;
}

/**
 * A delivery has no time in its signature and may be old, so only its id is used.
 *
 * @route POST /agent-offers/checkout/woocommerce/webhooks
 * Takes WooCommerce's signed webhooks, and then reads the product or order that changed.
 */
export function webhookRoute(
  secrets: Secrets,
  { productsChanged, orderChanged }: Listeners,
): (request: Request) => Promise<Response> {
  const secret = webhookSecret(secrets);
  return (request) =>
    answerWebhook(request, MAX_BODY_BYTES, async (body) => {
      const { headers } = request;
      const text = new TextDecoder().decode(body);
      // A new webhook's test is not signed.
      if (/^webhook_id=\d+$/.test(text)) return "received";
      if (!(await verifyBase64Hmac(secret, body, headers.get("x-wc-webhook-signature") ?? ""))) {
        return "bad_signature";
      }
      const { data } = Delivery.safeParse(jsonIn(text));
      const resource = headers.get("x-wc-webhook-resource");
      if (data && resource === "product") {
        await productsChanged([String((data.type === "variation" && data.parent_id) || data.id)]);
      }
      // The checkout saves a draft at each keystroke.
      if (data && resource === "order" && data.status !== "checkout-draft") {
        await orderChanged(String(data.id));
      }
      return "received";
    });
}
