// Counts what Cloudflare bills, in local workerd: npx tsx bench/worker-rows.ts
import { setTimeout as sleep } from "node:timers/promises";
import { DAY, HOUR } from "../src/lib/time.js";
import { TOKEN } from "../test/support/gateway.js";
import { testWorker } from "../test/support/worker.js";

const PRODUCTS = 2000;
const NEGOTIATIONS = 10;
const RETENTION_DAYS = 7;

const products = Array.from({ length: PRODUCTS }, (_, index) => ({
  sku: `SKU-${index}`,
  title: `Cordless vacuum, model ${index}`,
  price: 64_900,
  cost: 40_000,
}));
const worker = await testWorker({
  settings: { retention: { negotiations: `${RETENTION_DAYS}d` } },
  products: [],
  keep: true,
});

/** Waits until the alarm has run every job that is due. */
async function settle() {
  const due = () =>
    worker.sql(`select 1 from jobs where run_at < ${worker.now() + 120_000} limit 1`);
  while ((await due()).length > 0) await sleep(100);
}

async function cost(action: () => Promise<unknown>) {
  const before = await worker.usage();
  await action();
  const after = await worker.usage();
  const spent = (key: string) => after[key] - before[key];
  return {
    written: spent("rowsWritten") + spent("alarmsSet"),
    read: spent("rowsRead"),
    requests: spent("requests") + spent("alarms"),
  };
}

async function measure(
  what: string,
  count: number,
  action: () => Promise<unknown>,
  idle = { written: 0, read: 0, requests: 0 },
) {
  const total = await cost(action);
  const each = (key: keyof typeof total) => ((total[key] - idle[key]) / count).toFixed(1);
  console.log(
    `${what}: ${each("written")} rows written, ${each("read")} read, ${each("requests")} requests`,
  );
}

/** Includes expiry and the later pruning. Each is run alone, so that no two share an alarm. */
async function lives(negotiate: (sku: string) => Promise<unknown>) {
  for (const { sku } of products.slice(0, NEGOTIATIONS)) {
    await negotiate(sku);
    // A day at a time, because pruning does not believe a longer jump of the clock.
    for (const wait of [2 * HOUR, ...Array(RETENTION_DAYS + 2).fill(DAY)]) {
      await worker.advance(wait);
      await settle();
    }
  }
}

async function post(path: string, message?: object) {
  const { status, body, text } = await worker.post(path, message);
  if (status >= 300) throw new Error(text);
  return body;
}

async function merchant(path: string, message?: object) {
  const how = { agent: null, headers: { authorization: `Bearer ${TOKEN}` } };
  const { status, body, text } = await worker.send(
    "POST",
    `/agent-offers/merchant${path}`,
    message,
    how,
  );
  if (status !== 200) throw new Error(text);
  return body;
}

const ask = (sku: string) => post("", { items: [{ sku, quantity: 1 }] });

async function buy(sku: string) {
  let offer = await ask(sku);
  for (const total of ["400.00", "450.00", "500.00"]) {
    offer = await post(`/${offer.offer_id}/counter`, { total });
  }
  const { handoff } = await post(`/${offer.offer_id}/accept`);
  const lines = [{ sku, quantity: 1, unit_price: "649.00" }];
  const held = await merchant("/redemptions", {
    code: handoff.code,
    order_id: sku,
    currency: "USD",
    lines,
  });
  await merchant(`/redemptions/${held.redemption_id}/confirm`);
}

try {
  await fetch(`${worker.url}/agent-offers/health`);
  await measure("A product in a first import", PRODUCTS, () => worker.setProducts(products));
  await measure("An unchanged product", PRODUCTS, () => worker.setProducts(products));
  const changed = products.map((product) => ({ ...product, cost: 41_000 }));
  await measure("A changed product", PRODUCTS, () => worker.setProducts(changed));
  const renamed = changed.map((product) => ({ ...product, title: `New ${product.title}` }));
  await measure("A product whose text changed", PRODUCTS, () => worker.setProducts(renamed));
  const list = (query: string) => () => fetch(`${worker.url}/agent-offers/catalog?query=${query}`);
  await measure("A page of the catalog", 1, list(""));
  await measure("A search that finds nothing", 1, list("absent"));
  await measure("A search for a word that every product has", 1, list("vacuum"));
  // The same time passing with no negotiation, which is taken off.
  const idle = await cost(() => lives(async () => {}));
  await measure("An offer that lapses", NEGOTIATIONS, () => lives(ask), idle);
  await measure(
    "An offer, three counters, Accept and payment",
    NEGOTIATIONS,
    () => lives(buy),
    idle,
  );
  await measure("An idle hour", 1, () => worker.advance(HOUR).then(settle));
  const [{ kept }] = await worker.sql("select count(*) as kept from negotiations");
  if (kept > 0) throw new Error("Negotiations were not pruned, so the figures are too low.");
} finally {
  await worker.close();
}
