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
