// Times the preview of a policy over a large catalog, and the offers that are asked for meanwhile.
// Usage: npx tsx bench/preview.ts [products]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openSqlite } from "../src/adapters/storage/sqlite/node.js";
import { importProducts } from "../src/core/catalog/catalog-store.js";
import { createOperations } from "../src/core/negotiation/operations.js";
import { createGateway } from "../src/gateway.js";
import { checkConfig } from "../src/runtime/config.js";
import { nodeFetchPublic } from "../src/runtime/node/fetch-public.js";
import { previewPolicy } from "../src/server/merchant/policy-preview.js";
import { cpuTime, median } from "./measure.js";

const SIZE = Number(process.argv[2] ?? 100_000);
const OFFER_EVERY_MS = 20;
const RUNS = 2;

const rules = (max_discount: string) =>
  Array.from({ length: 20 }, (_, n) => ({
    name: `Rule ${n}`,
    when: { tags: [`tag-${n}`], min_quantity: 1 + (n % 3) },
    max_discount,
  }));
const folder = mkdtempSync(join(tmpdir(), "agent-offers-bench-"));
const database = openSqlite(join(folder, "store"));
const gateway = await createGateway({
  config: checkConfig({
    store: { name: "Bench", url: "https://shop.example", currency: "USD" },
    policy: { max_discount: "10%", min_margin: "20%", rules: rules("15%") },
    identity: { rate_limit: "100000/min" },
  }),
  database,
  secrets: {},
  fetchPublic: nodeFetchPublic(),
  log: () => {},
});
const services = gateway.current();
const products = Array.from({ length: SIZE }, (_, n) => ({
  sku: `SKU-${n}`,
  title: `Product ${n}`,
  price: 5000 + (n % 9000),
  cost: 2000,
  stock: 50,
  tags: [`tag-${n % 40}`, `season-${n % 7}`],
}));
await importProducts(services.catalogStore, { source: "bench", products, now: Date.now });
while ((await gateway.runJobs()) > 0);

const operations = createOperations(services);
const caller = { strength: "bound", agent: "https://agent.example" } as const;
let asked = 0;

async function offer() {
  const items = [{ sku: `SKU-${(asked++ * 7919) % SIZE}`, quantity: 1 }];
  const answer = await operations.requestOffer(caller, { id: crypto.randomUUID(), items });
  if (!answer.ok || answer.value.message.type !== "Offer") throw new Error("No offer was made");
  return answer.value.message;
}

/** An offer's wait counts from when it was due, so a blocked process cannot hide it. */
async function withOffers(name: string, work: () => Promise<unknown>) {
  const start = performance.now();
  let took: number | undefined;
  const done = work().finally(() => {
    took = performance.now() - start;
  });
  const answers: Promise<number>[] = [];
  for (let due = start; took === undefined || due < start + took; due += OFFER_EVERY_MS) {
    if (due > performance.now()) await sleep(due - performance.now());
    answers.push(offer().then(() => performance.now() - due));
  }
  await done;
  const waits = await Promise.all(answers);
  const [usual, longest] = [median(waits), Math.max(...waits)].map((ms) => ms.toFixed(0));
  console.log(
    `${name}: ${took.toFixed(0)} ms. ${waits.length} offers: median ${usual} ms, longest ${longest} ms`,
  );
}

async function readCatalog() {
  for (let cursor: string | undefined, isFirst = true; cursor || isFirst; isFirst = false) {
    ({ nextCursor: cursor } = await services.catalog.search({ cursor, limit: 200 }));
    await sleep(0);
  }
}

async function preview() {
  const policy = { max_discount: "20%", min_margin: "20%", rules: rules("30%") };
  const result = await previewPolicy(services, { base_version: 1, policy });
  if (!result.ok || result.value.falls.count !== SIZE || !result.value.replay.is_sample)
    throw new Error("The preview did not move every product, or replayed no sample");
}

for (let n = 0; n < 700; n++) {
  let { offer_id } = await offer();
  for (const total of [10, 20, 30]) {
    const answer = await operations.counterOffer(caller, offer_id, {
      id: crypto.randomUUID(),
      total,
    });
    if (answer.ok) ({ offer_id } = answer.value.message);
  }
}
await withOffers("Idle", () => sleep(2000));
for (let run = 0; run < RUNS; run++) {
  const [reading, previewing] = [await cpuTime(readCatalog), await cpuTime(preview)];
  const ratio = (previewing / reading).toFixed(1);
  console.log(
    `The preview alone: ${previewing.toFixed(0)} ms of CPU, ${ratio} times a read of the catalog`,
  );
  await withOffers("The preview", preview);
}
await database.close();
rmSync(folder, { recursive: true });
