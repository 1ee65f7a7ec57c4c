import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { DAY } from "../../../src/lib/time.js";
import { OTHER_AGENT } from "../../support/gateway.js";
import { testWorker } from "../../support/worker.js";

const products = Array.from({ length: 250 }, (_, n) => ({
  sku: `V${n}`,
  title: "Cordless vacuum",
  price: 64_900,
  cost: 40_000,
}));

test("every limit outlasts the object's memory, and its row is pruned once it is full again", async () => {
  const worker = await testWorker({ products, settings: { identity: { rate_limit: "4/day" } } });
  const other = { agent: OTHER_AGENT };
  const wrongToken = { agent: null, headers: { authorization: "Bearer wrong" } };
  const guess = () => worker.send("GET", "/agent-offers/merchant/health", undefined, wrongToken);
  const read = () => {
    const signature = { components: ["@authority", "signature-agent"], nonce: randomUUID() };
    return worker.get(large, { ...other, signature });
  };

  for (let n = 0; n < 3; n++) await worker.offer();
  const large = await worker.offer(
    { items: products.map(({ sku }) => ({ sku, quantity: 1 })) },
    other,
  );
  for (let n = 0; n < 20; n++) expect((await read()).status).toBe(200);
  while ((await guess()).status === 401);

  await worker.restart();
  expect((await guess()).status).toBe(429);
  expect([(await worker.request()).status, (await worker.request()).status]).toEqual([201, 429]);
  expect((await worker.request({}, other)).status).toBe(429);
  expect((await read()).status).toBe(429);

  // Pruning believes a day at a time.
  for (let day = 0; day < 7; day++) {
    await worker.advance(DAY);
    await worker.runJobs();
  }
  expect(await worker.sql("select key from rate_limits")).toEqual([]);
});

test("ordinary offers save no limit", async () => {
  const worker = await testWorker();
  for (let n = 0; n < 15; n++) await worker.accept(await worker.offer());
  expect(await worker.sql("select key from rate_limits")).toEqual([]);
});
