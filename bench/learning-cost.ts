// What learning costs: the CPU that it adds to an offer, and its job in local workerd when each of
// 100,000 products sells every day. Run: npx tsx bench/learning-cost.ts
import { setTimeout as sleep } from "node:timers/promises";
import { openSqlite } from "../src/adapters/storage/sqlite/node.js";
import { DAY, dayOf, HOUR, MINUTE } from "../src/lib/time.js";
import { type TestStore, testStore } from "../test/support/gateway.js";
import { testWorker } from "../test/support/worker.js";
import { cpuTime, median } from "./measure.js";

const PRODUCTS = 100_000;
const ROUNDS = 40;
const OFFERS = 150;
const TARGET = 1.05;

const products = Array.from({ length: 20_000 }, (_, n) => ({
  sku: `P${n}`,
  title: "Lamp",
  price: 10_000,
  cost: 6000,
}));
const settingsOf = (stance: string) => ({
  policy: { stance },
  identity: { rate_limit: "999999/s" },
});
const untilPlanning = (now: number): number => DAY - ((now + 19 * MINUTE) % DAY);

async function learningStore(stance: string): Promise<TestStore> {
  const openDatabase = () => openSqlite(":memory:");
  const store = await testStore({
    products,
    settings: settingsOf(stance),
    openDatabase,
    keep: true,
  });
  const lines = [{ sku: "P0", quantity: 1, total: 10_000 }];
  await store.gateway.current().orders.record({ orderId: "1", currency: "USD", lines });
  for (const step of [untilPlanning(store.now()), HOUR]) {
    store.advance(step);
    await store.runJobs();
  }
  return store;
}

/** Each offer is for another product, so no draw is ever found in the cache. */
async function offerRatio(): Promise<number> {
  const [balanced, adaptive] = [await learningStore("balanced"), await learningStore("adaptive")];
  const { mode } = await adaptive.gateway.current().learning.status();
  if (mode !== "learning") throw new Error(`The adaptive store is ${mode}`);
  const cpuOf = (store: TestStore, round: number): Promise<number> =>
    cpuTime(async () => {
      for (let n = round * OFFERS; n < (round + 1) * OFFERS; n++)
        await store.offer({ items: [{ sku: `P${n}`, quantity: 1 }] });
    });
  const ratios: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const order = round % 2 ? [balanced, adaptive] : [adaptive, balanced];
    const times = new Map<TestStore, number>();
    for (const store of order) times.set(store, await cpuOf(store, round));
    ratios.push((times.get(adaptive) ?? 0) / (times.get(balanced) ?? 0));
  }
  await Promise.all([balanced.close(), adaptive.close()]);
  return median(ratios);
}

async function jobOnWorkers(): Promise<void> {
  const worker = await testWorker({
    settings: settingsOf("adaptive"),
    products: products.slice(0, 1),
    keep: true,
  });
  const runDue = async (): Promise<void> => {
    while (
      (await worker.sql(`select 1 from jobs where kind = 'learn' and run_at <= ${worker.now()}`))
        .length > 0
    )
      await sleep(20);
  };
  for (let day = 0; day < 3; day++) {
    const today = dayOf(worker.now());
    await worker.sql(
      `insert into sales_days values ('${today}', 'USD', 1, ${PRODUCTS}, ${PRODUCTS}, ${PRODUCTS})`,
    );
    await worker.sql(`insert into product_sales
      with recursive n(i) as (select 1 union all select i + 1 from n where i < ${PRODUCTS})
      select '${today}', 'USD', 'P' || i, 'group ' || (i % 5), 1, 4000, 0, 0, 0 from n`);
    const [before, started] = [await worker.usage(), performance.now()];
    await worker.advance(untilPlanning(worker.now()));
    await runDue();
    const [after, took] = [await worker.usage(), performance.now() - started];
    const [failing] = await worker.sql(
      "select last_error from jobs where kind = 'learn' and last_error is not null",
    );
    if (failing) throw new Error(failing.last_error);
    console.log(
      `Day ${day + 1}: counting and planning took ${(took / 1000).toFixed(1)} s, read ` +
        `${after.rowsRead - before.rowsRead} rows and wrote ${after.rowsWritten - before.rowsWritten}`,
    );
    await worker.advance(HOUR);
    await runDue();
  }
  await worker.close();
}

const ratio = await offerRatio();
console.log(`An adaptive offer takes ${ratio.toFixed(3)} times the CPU of a balanced one`);
if (ratio > TARGET) process.exitCode = 1;
await jobOnWorkers();
