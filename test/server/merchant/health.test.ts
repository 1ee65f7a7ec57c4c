import { expect, it } from "vitest";
import { HOUR } from "../../../src/lib/time.js";
import { KINDS, offered } from "../../adapters/platforms/shopify/store.js";
import { testStore } from "../../support/gateway.js";
import { ask, idOf, signedIn } from "./support.js";

it.each(KINDS)("shows a %s that Shopify would not revoke, and retries it", async (kind) => {
  const { shop, store, offer, accept, pay, onShopify } = await offered();
  const { handoff } = (await accept(kind)).body;
  const healthy = shop.wire.intercept;
  shop.wire.intercept = () => new Response(null, { status: 403 });
  await store.expire(offer);
  await store.runJobs();

  const stuck = async () => (await ask(store, "/health")).body.stuck_jobs;
  const jobs = await stuck();
  expect(jobs).toMatchObject([
    { kind: "revoke", negotiation_id: idOf(offer), error: expect.stringContaining("403") },
  ]);
  const merchant = await signedIn(store);
  const { text } = await merchant.get("/health");
  expect(text).toContain("Withdraw a checkout link or code");
  expect(text).toContain(`href="/agent-offers/console/negotiations/${idOf(offer)}"`);

  // The clock stands still, so only the button can make the job due.
  shop.wire.intercept = healthy;
  await store.runJobs();
  expect(await stuck()).toEqual(jobs);
  expect(onShopify()).toHaveLength(1);

  const [, id] = /name="id" value="([^"]+)"/.exec(text) ?? [];
  expect((await merchant.submit("/jobs/retry", { id })).status).toBe(303);
  await store.runJobs();
  expect(pay({ ...handoff, items: [{ id: "KETTLE", quantity: 2 }] })).toBeUndefined();
  expect((await merchant.get("/health")).text).toContain("Nothing is stuck.");
});

it("shows a job that the configuration no longer runs for a week, and then drops it", async () => {
  const store = await testStore();
  const job = { id: "sync", kind: "shopify-sync-schedule", runAt: store.now(), payload: null };
  await store.gateway.current().jobs.schedule(job);
  async function stuckAfter(days: number) {
    for (let hour = 0; hour < days * 24; hour++) {
      await store.runJobs();
      store.advance(HOUR);
    }
    return (await ask(store, "/health")).body.stuck_jobs;
  }
  expect(await stuckAfter(6)).toMatchObject([{ id: "sync" }]);
  expect(await stuckAfter(2)).toEqual([]);
  expect(store.logs.filter(({ event }) => event === "job_dropped")).toHaveLength(1);
});

it("describes a platform's stuck job in that platform's words", async () => {
  const store = await testStore();
  const job = { id: "sync", kind: "shopify-sync", runAt: store.now(), payload: null };
  await store.gateway.current().jobs.schedule(job);
  await store.runJobs();
  const { text } = await (await signedIn(store)).get("/health");
  expect(text).toContain("Read the catalog from Shopify");
});
