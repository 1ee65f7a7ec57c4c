import { expect, test } from "vitest";
import type { Catalog } from "../../src/core/catalog/catalog.js";
import type { FetchPublic } from "../../src/lib/fetch-public.js";
import { createSigner } from "../../src/protocol/signatures/sign.js";
import { CAPACITY } from "../../src/server/load-shedding.js";
import { atOnce } from "../adapters/storage/set-up.js";
import {
  AGENT,
  OTHER_AGENT,
  PRODUCTS,
  type Send,
  type StoreOptions,
  testStore,
} from "../support/gateway.js";

const { eachCaller, allStrangers } = CAPACITY;
const EXTRA = 20;
const stranger = (n: number) => ({ agent: { ...AGENT, url: `https://stranger-${n}.example` } });
const directory = () =>
  Response.json(
    { keys: [AGENT.publicKey] },
    { headers: { "content-type": "application/http-message-signatures-directory+json" } },
  );

/** A store whose lookups of FILTER, and of key directories if asked, hang until they are let go. */
async function jammedStore({
  jamDirectories = false,
  ...options
}: StoreOptions & { jamDirectories?: boolean } = {}) {
  let letGo = () => {};
  const jam = new Promise<void>((resolve) => {
    letGo = resolve;
  });
  const fetched: string[] = [];
  const fetchPublic: FetchPublic = async (url) => {
    fetched.push(url);
    if (jamDirectories) await jam;
    return directory();
  };
  const catalog: Catalog = {
    async get(skus) {
      if (skus.includes("FILTER")) await jam;
      return PRODUCTS.filter(({ sku }) => skus.includes(sku));
    },
    search: async () => ({ products: [] }),
  };
  const settings = { identity: { rate_limit: "9999/min" } };
  const store = await testStore({ catalog, fetchPublic, settings, ...options });

  /** Resolves once `shed` requests have been refused, which must happen while the rest still hang. */
  async function flood(count: number, shed: number, how: (n: number) => Send) {
    const codes: string[] = [];
    const done = atOnce(count, async (n) => {
      const { body } = await store.request({ items: [{ sku: "FILTER", quantity: 1 }] }, how(n));
      codes.push(body.code ?? body.type);
    });
    await expect.poll(() => codes.length, { timeout: 50_000 }).toBeGreaterThanOrEqual(shed);
    expect(codes.slice(0, shed)).toEqual(Array(shed).fill("unavailable"));
    return async () => {
      letGo();
      await done;
      return codes.slice(shed);
    };
  }

  async function expectDeal(how?: Send) {
    const { body } = await store.accept(await store.offer({}, how), {}, how);
    expect((await store.redeem(body, { order_id: body.offer_id })).status).toBe(200);
  }
  return { store, fetched, flood, expectDeal };
}

test("one caller's flood is shed, and leaves room for everyone else", async () => {
  const { store, flood, expectDeal } = await jammedStore();
  const finishListed = await flood(eachCaller + EXTRA, EXTRA, () => ({ agent: OTHER_AGENT }));
  const finishUnsigned = await flood(eachCaller + EXTRA, EXTRA, () => ({ agent: null }));
  await expectDeal();
  await expectDeal(stranger(1));
  expect((await store.merchant("/metrics", undefined, "GET")).text).toContain(
    `shed_total{stage="negotiate"} ${2 * EXTRA}\n`,
  );
  expect(await finishListed()).toEqual(Array(eachCaller).fill("Offer"));
  expect(await finishUnsigned()).toEqual(Array(eachCaller).fill("ListPrices"));
  await expectDeal({ agent: OTHER_AGENT });
});

test("a flood of many identities starves neither a listed agent nor the shop's checkout", async () => {
  const { store, fetched, flood, expectDeal } = await jammedStore();
  const finish = await flood(allStrangers + EXTRA, EXTRA, (n) => stranger(n % 50));
  await expectDeal();
  expect((await store.send("GET", "/agent-offers/health")).status).toBe(200);
  expect(await finish()).toEqual(Array(allStrangers).fill("Offer"));
  expect(fetched).toHaveLength(50);
});

test("requests that wait for one slow directory are bounded, and cause one fetch", async () => {
  const { fetched, flood, expectDeal } = await jammedStore({ jamDirectories: true });
  const finish = await flood(eachCaller + EXTRA, EXTRA, () => stranger(1));
  expect(fetched).toHaveLength(1);
  await expectDeal();
  await finish();
});

test("forgeries in a listed agent's name, and bodies that never end, take none of its room", async () => {
  const { store, expectDeal } = await jammedStore();
  const url = `${store.url}/agent-offers/offers`;
  const sign = await createSigner({ key: AGENT.key, agent: AGENT.url });
  const headers = await sign({ method: "POST", url: `${url}/elsewhere`, body: "{}" });
  for (let n = 0; n < allStrangers + EXTRA; n++)
    void store.fetch(url, {
      method: "POST",
      headers,
      body: new ReadableStream(),
      duplex: "half",
    } as RequestInit);
  const forged = atOnce(allStrangers + EXTRA, () =>
    store.fetch(url, { method: "POST", headers, body: "{}" }),
  );
  await expectDeal();
  await expectDeal(stranger(1));
  expect(new Set((await forged).map(({ status }) => status))).toEqual(new Set([403]));
});
