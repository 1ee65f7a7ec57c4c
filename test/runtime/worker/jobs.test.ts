import { createHmac } from "node:crypto";
import { expect, it } from "vitest";
import { HOUR, MINUTE } from "../../../src/lib/time.js";
import { shopifyDouble } from "../../adapters/platforms/shopify/double.js";
import { VARIANTS } from "../../adapters/platforms/shopify/setup.js";
import { testWorker } from "../../support/worker.js";

const PATIENCE = { timeout: 20_000 };

async function shopifyWorker() {
  const shop = shopifyDouble({ variants: VARIANTS, now: () => worker.now() });
  const worker = await testWorker({
    settings: { checkout: [{ platform: "shopify", url: shop.url }] },
    products: [],
    secrets: shop.clientSecrets,
    outside: shop.fetch,
  });
  const syncs = () => worker.logs.filter(({ event }) => event === "shopify_catalog_synced").length;
  expect(await worker.cron()).toBe(200);
  await expect.poll(syncs, PATIENCE).toBe(1);
  async function link() {
    const offer = (await worker.post("", { items: [{ sku: "KETTLE", quantity: 2 }] })).body;
    return worker.post(`/${offer.offer_id}/accept`, { handoffs: ["checkout_link"] });
  }
  return { shop, worker, syncs, link };
}

it("starts Shopify's sync with no request, and repeats it", async () => {
  const { worker, syncs } = await shopifyWorker();
  await worker.advance(HOUR);
  await expect.poll(syncs, PATIENCE).toBe(2);
});

it("revokes handoffs on the alarm after a restart, in batches, with no request", async () => {
  const { shop, worker, link } = await shopifyWorker();
  for (let count = 0; count < 20; count++) expect((await link()).status).toBe(200);
  await worker.restart();
  expect([...shop.drafts]).toHaveLength(20);

  await worker.advance(HOUR + MINUTE);
  await expect.poll(() => [...shop.drafts], PATIENCE).toEqual([]);
  const { requests, alarms } = await worker.usage();
  expect(requests).toBe(0);
  expect(alarms).toBeGreaterThanOrEqual(3);
});

it("sweeps what an Accept left when workerd was killed during the call", async () => {
  const { shop, worker, link } = await shopifyWorker();
  let restarted: Promise<void>;
  shop.wire.intercept = async ({ proceed }) => {
    const answer = proceed();
    if ([...shop.drafts].length === 0) return answer;
    restarted ??= worker.restart();
    await restarted;
    return answer;
  };
  await expect(link()).rejects.toThrow();
  await restarted;
  expect([...shop.drafts]).toHaveLength(1);

  await worker.advance(30 * MINUTE);
  await expect.poll(() => [...shop.drafts], PATIENCE).toEqual([]);
});

it("signs a webhook and delivers it on the alarm", async () => {
  const key = Buffer.alloc(32, 251);
  const received: { headers: Headers; body: string }[] = [];
  const worker = await testWorker({
    settings: { webhooks: [{ url: "https://erp.test/hooks" }] },
    secrets: { AGENT_OFFERS_WEBHOOK_SECRET: `whsec_${key.toString("base64")}` },
    async outside(request) {
      received.push({ headers: request.headers, body: await request.text() });
      return new Response(null, { status: 204 });
    },
  });
  await worker.post("", { items: [{ sku: "V15", quantity: 1 }] });
  await expect.poll(() => received, PATIENCE).toHaveLength(1);
  const [{ headers, body }] = received;
  const signed = `${headers.get("webhook-id")}.${headers.get("webhook-timestamp")}.${body}`;
  const signature = createHmac("sha256", key).update(signed).digest("base64");
  expect(headers.get("webhook-signature")).toBe(`v1,${signature}`);
});
