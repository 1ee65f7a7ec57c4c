import { expect, it } from "vitest";
import { HOUR, SECOND } from "../../../../src/lib/time.js";
import { signedIn } from "../../../server/merchant/support.js";
import { doubleShop } from "./shop.js";

/** Cloudflare's free plan allows an invocation this many outside requests. */
const WORKER_REQUESTS = 50;

it("resumes after a restart, and skips nothing when products are deleted meanwhile", async () => {
  const { shop, store, requests, catalog } = await doubleShop();
  shop.stock(450);
  const simple = [...shop.products.values()];
  for (const product of simple) product.sku = `S${product.id}`;
  shop.stock(20, 3);
  shop.stock(1, 250);
  const step = async () => {
    const before = requests.length;
    await store.gateway.runJobs();
    store.advance(SECOND);
    expect(requests.length - before).toBeLessThanOrEqual(WORKER_REQUESTS / 2);
  };
  await step();
  await step();
  await store.restart();
  for (const { id } of simple.slice(0, 120)) shop.products.delete(id);
  for (let steps = 0; steps < 50 && !(await catalog().status()).last; steps++) await step();

  expect((await catalog().status()).last).toMatchObject({ products: 450 + 60 + 250 });
  const firstPages = requests.filter(
    ({ url }) => url.pathname.endsWith("/products") && url.searchParams.get("offset") === "0",
  );
  expect(firstPages).toHaveLength(1);
});

it.each(["regular_price", "sale_price"])(
  "makes no offer from an old price while the shop asks a mistyped %s",
  async (field) => {
    const { shop, store, sync, tell, elapse } = await doubleShop();
    shop.stock(1);
    await sync();
    const [product] = shop.products.values();
    const before = product[field];
    const type = async (price: string) => {
      product[field] = price;
      await tell("product", product);
      await elapse(10 * SECOND);
    };
    const request = async () => (await store.request({ items: [{ sku: "P0", quantity: 1 }] })).body;
    await type("10");
    const [{ id, discard_refusal }] = (await store.health()).held_changes;
    expect(discard_refusal).toContain("Correct any slip in WooCommerce");
    const { text } = await (await signedIn(store)).get("/health");
    expect([text.includes(discard_refusal), text.includes("Discard it")]).toEqual([true, false]);
    expect((await store.merchant(`/changes/${id}/discard`)).body.code).toBe("change_blocked");
    expect((await request()).type).toBe("ListPrices");

    await type(before);
    expect((await store.health()).held_changes).toEqual([]);
    expect((await request()).list_total).toBe("100.00");
  },
);

it("does not ask the merchant for the orders that it reads itself", async () => {
  const { store } = await doubleShop();
  const { text } = await (await signedIn(store)).get("");
  expect(text).toContain("Your shop reports its orders by itself");
  expect(text).not.toContain("orders FILE");
});

it("reads every order of a busy quarter of an hour", async () => {
  const { shop, store, sync, elapse } = await doubleShop();
  shop.stock(1);
  await sync();
  const line_items = [{ sku: "P0", quantity: 1 }];
  const fee_lines = [{ total: "-5" }];
  for (let n = 0; n < 230; n++) shop.addOrder({ line_items, fee_lines, set_paid: true });
  await elapse(HOUR / 4);
  for (let pages = 0; pages < 3; pages++) await elapse(SECOND);
  const days = await store.gateway.current().sales.days("2000-01-01");
  expect(days).toMatchObject([{ plainOrders: 230 }]);
  const [product] = await store.gateway.current().sales.products(days[0].day, "", 10);
  expect(product.profit).toBe(230 * (10_000 - 500 - 4000));
});

it.each([
  [{ currency: "EUR" }, "WooCommerce sells in EUR, but store.currency is USD."],
  [{ calc_taxes: "yes", prices_include_tax: "yes" }, "set store.prices_include_tax to true"],
  [{ price_num_decimals: "0" }, "set store.price_step to 1."],
])(
  "keeps the last catalog if the shop's prices come to mean something else: %o",
  async (change, cause) => {
    const { shop, sync, tell, elapse, catalog } = await doubleShop();
    shop.stock(1);
    await sync();
    const [product] = shop.products.values();
    Object.assign(shop.settings, change);
    product.regular_price = "95";
    await tell("product", product);
    await elapse(HOUR);
    expect((await catalog().status()).failed.cause).toContain(cause);
    expect(await catalog().get(["P0"])).toMatchObject([{ price: 10_000 }]);
  },
);
