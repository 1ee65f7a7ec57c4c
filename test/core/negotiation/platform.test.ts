import { afterEach, expect, test, vi } from "vitest";
import type { Intent, PlatformCheckout } from "../../../src/index.js";
import { HOUR, MINUTE } from "../../../src/lib/time.js";
import { PRODUCTS, testStore } from "../../support/gateway.js";
import { linkShop } from "../../support/link-shop.js";

afterEach(() => vi.useRealTimers());

async function setUp() {
  const shop = linkShop();
  const store = await testStore({ checkouts: [shop.checkout] });
  return { shop, store, offer: await store.offer() };
}

function stall(shop: ReturnType<typeof linkShop>) {
  let finish = () => {};
  const started = new Promise<void>((resolve) => {
    shop.next.push(
      (created) =>
        new Promise((done) => {
          finish = () => done(created);
          resolve();
        }),
    );
  });
  return { started, finish: () => finish() };
}

test.each([
  ["total", { total: 1 }],
  ["currency", { currency: "EUR" }],
  ["tax basis", { tax: "included" as const }],
  ["quantity", { lines: [{ sku: "V15", quantity: 2 }] }],
  [
    "goods",
    {
      lines: [
        { sku: "V15", quantity: 1 },
        { sku: "GIFT", quantity: 1 },
      ],
    },
  ],
])(
  "a handoff with another %s is revoked and never shown, and the Accept can be retried",
  async (_, wrong) => {
    const { shop, store, offer } = await setUp();
    shop.next.push((created) => ({ ...created, readBack: { ...created.readBack, ...wrong } }));
    const id = "the-same-message-id";
    const refused = await store.accept(offer, { id });
    expect([refused.status, refused.body.code, refused.text.includes("/links/")]).toEqual([
      503,
      "checkout_unavailable",
      false,
    ]);
    const { body } = await store.accept(offer, { id });
    await store.runJobs();
    expect([...shop.live]).toEqual([body.handoff.url]);
  },
);

test("while the platform is being called, other messages get in_progress", async () => {
  const { shop, store, offer } = await setUp();
  const call = stall(shop);
  const accepting = store.accept(offer);
  await call.started;
  for (const ask of [store.counter, store.accept, store.reject]) {
    expect((await ask(offer, { total: 1 })).body.code).toBe("in_progress");
  }
  expect((await store.get(offer)).body.status).toBe("open");
  call.finish();
  expect((await store.accept(offer).then(() => accepting)).status).toBe(200);
  expect(shop.live.size).toBe(1);
});

test("an Accept that outlasts its lease cannot disclose what has been swept", async () => {
  const { shop, store, offer } = await setUp();
  const call = stall(shop);
  const slow = store.accept(offer);
  await call.started;
  store.advance(MINUTE);
  await store.runJobs();
  expect(shop.live.size).toBe(0);
  const { body } = await store.accept(offer);
  call.finish();
  expect((await slow).body.handoff).toEqual(body.handoff);
  expect([...shop.live]).toEqual([body.handoff.url]);
});

test("what a platform makes after its attempt was swept is swept too", async () => {
  const { shop, store, offer } = await setUp();
  shop.next.push(async (created) => {
    store.advance(MINUTE);
    await store.runJobs();
    shop.live.add(created.handoff.url ?? "");
    return created;
  });
  expect((await store.accept(offer)).body.code).toBe("checkout_unavailable");
  await store.runJobs();
  expect(shop.live.size).toBe(0);
});

test("an offer that expires during the call discloses nothing", async () => {
  const { shop, store, offer } = await setUp();
  store.advance(HOUR - 5000);
  shop.next.push((created) => {
    store.advance(5000);
    return created;
  });
  expect((await store.accept(offer)).status).toBe(410);
  await store.runJobs();
  expect(shop.live.size).toBe(0);
});

test("a platform that never answers is given up on", async () => {
  const { shop, store, offer } = await setUp();
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const call = stall(shop);
  const accepting = store.accept(offer);
  await call.started;
  vi.advanceTimersByTime(20_000);
  expect((await accepting).body.code).toBe("checkout_unavailable");
});

test("a failing checkout gives way to the next, and its error reaches the log alone", async () => {
  const [first, second] = [linkShop("first"), linkShop("second")];
  const store = await testStore({ checkouts: [first.checkout, second.checkout] });
  first.next.push((_, { code }) => Promise.reject(new Error(`private detail about ${code}`)));
  const { body } = await store.accept(await store.offer());
  expect([...second.live]).toEqual([body.handoff.url]);
  expect(store.logs).toContainEqual(
    expect.objectContaining({ cause: "private detail about [code]" }),
  );
});

test("a kind that fails gives way to the next that the agent asked for", async () => {
  const shop = linkShop();
  const store = await testStore({
    checkouts: [{ ...shop.checkout, kinds: ["checkout_link", "discount_code"] }],
  });
  shop.next.push(() => Promise.reject(new Error("no codes today")));
  const { body } = await store.accept(await store.offer(), {
    handoffs: ["discount_code", "checkout_link"],
  });
  expect(body.handoff.kind).toBe("checkout_link");
});

test("at expiry, across a restart, an unpaid handoff is revoked and a paid one redeems its offer", async () => {
  const { shop, store, offer } = await setUp();
  await store.accept(await store.offer());
  const { url } = (await store.accept(offer)).body.handoff;
  shop.paid.add(url);
  store.advance(HOUR - MINUTE);
  await store.runJobs();
  expect(shop.live.size).toBe(2);
  await store.restart();
  store.advance(MINUTE);
  await store.runJobs();
  expect([...shop.live]).toEqual([url]);
  expect((await store.get(offer)).body.status).toBe("redeemed");
});

test("the agent's Expire revokes at once, and a failed revocation is retried", async () => {
  const { shop, store, offer } = await setUp();
  await store.accept(offer);
  await store.expire(offer);
  vi.spyOn(shop.checkout, "revoke").mockRejectedValueOnce(new Error("down"));
  await store.runJobs();
  expect(await store.gateway.current().jobs.failing(10)).toMatchObject([
    { kind: "revoke", lastError: "down" },
  ]);
  store.advance(2000);
  await store.runJobs();
  expect(shop.live.size).toBe(0);
});

test("a code made for a platform is worth nothing at the redemption API", async () => {
  const { shop, store, offer } = await setUp();
  shop.next.push((created, { code }) => ({ ...created, handoff: { code } }));
  expect((await store.redeem((await store.accept(offer)).body)).body.code).toBe("code_invalid");
});

test("a basket that no checkout can enforce gets list prices", async () => {
  const checkout = {
    ...linkShop().checkout,
    enforces: ({ lines }: Pick<Intent, "lines">) => lines[0]?.quantity === 1,
  };
  const store = await testStore({ checkouts: [checkout] });
  expect((await store.offer()).handoffs).toEqual(["checkout_link"]);
  expect((await store.request({ items: [{ sku: "V15", quantity: 2 }] })).body.type).toBe(
    "ListPrices",
  );
});

test("a held offer that a sale has brought down names only the handoffs that can still be made", async () => {
  const checkout: PlatformCheckout = {
    ...linkShop().checkout,
    kinds: ["discount_code", "checkout_link"],
    enforces: ({ total, listTotal }, kind) => kind === "checkout_link" || total < listTotal,
  };
  const store = await testStore({ checkouts: [checkout] });
  const offer = await store.offer();
  expect(offer.handoffs).toEqual(["discount_code", "checkout_link"]);
  await store.gateway.current().controls.setPaused(true);
  await store.setProducts(PRODUCTS.map((product) => ({ ...product, sale: { price: 50_000 } })));
  expect((await store.counter(offer, { total: 1 })).body.handoffs).toEqual(["checkout_link"]);
});
