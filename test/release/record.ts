// Writes the fixtures of the present stored format: npx tsx test/release/record.ts
// Those of a format that has been released are never written again.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openPostgres } from "../../src/adapters/storage/postgres/database.js";
import { migrations } from "../../src/adapters/storage/sqlite/migrations.generated.js";
import { openSqlite } from "../../src/adapters/storage/sqlite/node.js";
import { sqlTrials } from "../../src/adapters/storage/trials.js";
import { planTomorrow } from "../../src/core/learning/job.js";
import { keyedLottery } from "../../src/core/learning/trial.js";
import { HOUR } from "../../src/lib/time.js";
import { signedIn } from "../server/merchant/support.js";
import { type Json, PRODUCTS, type Send, type StoreOptions } from "../support/gateway.js";
import { postgresServer } from "../support/postgres.js";
import { allRows } from "../support/rows.js";
import { BEGAN, type Exchange, FIXTURES, type Recording, releasedStore } from "./store.js";

const OFFERS = "/agent-offers/offers";
const MERCHANT = "/agent-offers/merchant";
const CODE = { handoffs: ["discount_code"] };

async function record(openDatabase: StoreOptions["openDatabase"]) {
  const { store, send, platform } = await releasedStore({
    openDatabase,
    now: () => BEGAN,
    keep: true,
  });
  const [writes, reads] = [[], []] as [Exchange[], Exchange[]];

  async function exchange(method: string, path: string, message?: Json, how?: Send) {
    const { status, body, text } = await send(method, path, message, how);
    if (status >= 300) throw new Error(`${path}: ${text}`);
    if (method === "GET") reads.push({ method, path, status, body });
    else if (path.startsWith(OFFERS)) writes.push({ method, path, message, status, body });
    return body;
  }

  const tell = (offer: Json, verb: string, fields = {}) =>
    exchange("POST", `${OFFERS}/${offer.offer_id}/${verb}`, { id: randomUUID(), ...fields });

  async function haggle(sku = "V15", quantity = 1, bids: string[] = [], how?: Send) {
    const request = { id: randomUUID(), items: [{ sku, quantity }] };
    let offer = await exchange("POST", OFFERS, request, how);
    for (const total of bids) offer = await tell(offer, "counter", { total });
    return offer;
  }

  const inReview = () => haggle("HELMET", 100, ["1800", "1900", "2000"]);

  async function hold(order_id: string) {
    const handoff = await tell(await haggle("V15", 1, ["600"]), "accept", CODE);
    return (await store.redeem(handoff, { order_id })).body;
  }

  async function decided(verb: string) {
    return exchange("POST", `${MERCHANT}/reviews/${(await inReview()).offer_id}/${verb}`, {});
  }

  const forBusiness = () =>
    exchange("POST", OFFERS, {
      id: randomUUID(),
      items: [{ sku: "V15", quantity: 1 }],
      buyer_type: "business",
    });

  const longLived = await forBusiness();
  const lapsed = await haggle("V15", 1, ["400"]);
  const unpaid = await tell(await haggle(), "accept", CODE);
  store.advance(2 * HOUR);
  await store.runJobs();

  const loose = { signature: { components: ["@authority", "signature-agent"], nonce: "once" } };
  const offers = {
    longLived,
    lapsed,
    unpaid,
    open: await haggle("FILTER", 2, [], loose),
    countered: await haggle("V15", 1, ["500", "550"]),
    accepted: await tell(await haggle(), "accept", CODE),
    linked: await tell(await haggle(), "accept"),
    held: await hold("order-held"),
    redeemed: await hold("order-paid"),
    rejected: await tell(await haggle("V15", 1, ["300"]), "reject", { reason: "Too dear" }),
    withdrawn: await tell(await haggle(), "expire"),
    takenBack: await haggle(),
    waiting: await inReview(),
    approved: await decided("approve"),
    declined: await decided("decline"),
    accepting: await haggle(),
  };
  await exchange("POST", `${MERCHANT}/redemptions/${offers.redeemed.redemption_id}/confirm`, {});
  const lines = [{ sku: "V15", quantity: 1, unit_price: "599.00" }];
  for (const order_id of ["order-paid", "order-plain"])
    await exchange("POST", `${MERCHANT}/orders`, { order_id, currency: "USD", lines });
  await exchange("POST", `${MERCHANT}/orders/order-paid/refunds`, {
    refund_id: "1",
    amount: "9.00",
  });
  const { catalogStore, config, sales, storeSecret } = store.gateway.current();
  await planTomorrow({
    config: { ...config, policy: { ...config.policy, stance: "adaptive" } },
    sales,
    trials: sqlTrials(store.database),
    lottery: keyedLottery(storeSecret),
    now: store.now,
  });
  const [{ version, policy }] = (await send("GET", `${MERCHANT}/policy/versions`)).body.versions;
  const perks = [{ code: "gift_wrap", description: "Gift wrap", cost: "2.00", value: "5.00" }];
  await exchange("POST", `${MERCHANT}/policy/versions`, {
    policy: { ...policy, perks },
    base_version: version,
    note: "Gift wrap",
  });
  await exchange("GET", `${MERCHANT}/policy/versions`);
  await tell(await forBusiness(), "counter", {
    items: [{ sku: "V15", quantity: 2 }],
    perks: ["gift_wrap"],
    reference: "PO-1",
  });
  await exchange("POST", `${MERCHANT}/withdrawals`, { offer_id: offers.takenBack.offer_id });
  await store.proposeProducts(
    PRODUCTS.map((each) => (each.stock === 0 ? { ...each, price: 99 } : each)),
  );
  const filters = PRODUCTS.filter(({ sku }) => sku === "FILTER").map((each) => ({
    ...each,
    cost: 720,
  }));
  const families = new Map([["filters", filters]]);
  const updated = await catalogStore.update({ source: "test", readAt: store.now(), families });
  if (!updated.ok) throw new Error(updated.problem.detail);
  await exchange("POST", `${MERCHANT}/rotations/proof-key`, {});
  await exchange("POST", `${MERCHANT}/agents/block`, { agent: "https://blocked.example" });
  await (await signedIn(store)).submit("/sign-out");
  platform.isDown = true;
  void store.accept(offers.accepting);
  await sleep(500);

  const offerIds = new Set(writes.map(({ body }) => body.offer_id));
  for (const id of offerIds.add(offers.approved.offer_id)) await exchange("GET", `${OFFERS}/${id}`);
  for (const { offer_id } of Object.values(offers)) {
    await exchange("GET", `${MERCHANT}/negotiations/${offer_id}`);
  }
  const lists = ["overview", "reviews", "agents/blocked", "agents/reputations"];
  for (const list of [...lists, "negotiations?q=order-paid", "negotiations?stage=lost"]) {
    await exchange("GET", `${MERCHANT}/${list}`);
  }
  await exchange("GET", "/agent-offers/catalog");
  await exchange("GET", "/agent-offers/jwks.json");

  const tables = Object.entries(await allRows(store.database));
  const rows = Object.fromEntries(tables.map(([name, { length }]) => [name, length]));
  const recording: Recording = { at: store.now(), rows, offers, writes, reads };
  await store.close();
  return `${JSON.stringify(recording)}\n`;
}

const folder = `${FIXTURES}/format-${migrations.length}`;
if (existsSync(folder)) throw new Error(`${folder} has been written already.`);
mkdirSync(folder, { recursive: true });

writeFileSync(`${folder}/sqlite.json`, await record(() => openSqlite(`${folder}/store.sqlite`)));

const server = postgresServer("fsync=off");
await server.open();
try {
  const url = await server.create();
  writeFileSync(`${folder}/postgres.json`, await record(() => openPostgres(url)));
  const { stdout } = await server.tool("pg_dump", "--inserts", "--no-owner", url);
  // Lines that begin with a backslash are for psql.
  writeFileSync(`${folder}/postgres.sql`, stdout.replace(/^\\.*\n/gm, ""));
} finally {
  await server.close();
}
process.exit(0);
