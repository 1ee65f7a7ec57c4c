// On each runtime's own timer, because that is where one lane could wait for another.
import { expect, it, onTestFinished } from "vitest";
import { startJobTimer } from "../../../src/runtime/node/job-timer.js";
import { testStore } from "../../support/gateway.js";
import { testWorker } from "../../support/worker.js";

const EVENTS = 30;
const PATIENCE = { timeout: 20_000 };
const OPTIONS = {
  settings: { webhooks: [{ url: "https://slow.test/" }, { url: "https://healthy.test/" }] },
  secrets: { AGENT_OFFERS_WEBHOOK_SECRET: `whsec_${Buffer.alloc(32, 7).toString("base64")}` },
};

async function onNode(answer) {
  const store = await testStore({ ...OPTIONS, fetch: (...args) => answer(new Request(...args)) });
  onTestFinished(startJobTimer(store.gateway, () => {}).stop);
  return store;
}

it.each([
  ["Node", onNode],
  ["workerd", (outside) => testWorker({ ...OPTIONS, outside })],
])("on %s, a receiver that has not answered keeps no event from another", async (_, open) => {
  const received = { "slow.test": [], "healthy.test": [] };
  let letGo: () => void;
  const stalled = new Promise<void>((resolve) => {
    letGo = resolve;
  });
  const store = await open(async ({ url, headers }) => {
    const { hostname } = new URL(url);
    received[hostname].push(headers.get("webhook-id"));
    if (hostname === "slow.test") await stalled;
    return new Response(null, { status: 204 });
  });
  onTestFinished(() => letGo());

  await Promise.all(Array.from({ length: EVENTS }, () => store.offer()));
  await expect.poll(() => received["healthy.test"].length, PATIENCE).toBe(EVENTS);
  // Its first batch is still waiting, and has not timed out.
  expect(received["slow.test"].length).toBeLessThanOrEqual(4);
  expect(store.logs.filter(({ event }) => event === "job_failed")).toEqual([]);

  letGo();
  await expect
    .poll(() => received["slow.test"].toSorted(), PATIENCE)
    .toEqual(received["healthy.test"].toSorted());
});
