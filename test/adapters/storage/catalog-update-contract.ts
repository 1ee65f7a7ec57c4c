import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { heldProducts } from "../../../src/adapters/storage/catalog/held.js";
import { changeStock } from "../../../src/adapters/storage/catalog/stock.js";
import { catalogStore } from "../../../src/adapters/storage/catalog/store.js";
import { sqlChanges } from "../../../src/adapters/storage/changes.js";
import type { Database } from "../../../src/adapters/storage/database.js";
import type { Product } from "../../../src/core/catalog/catalog.js";
import { importProducts, MAX_UPDATE } from "../../../src/core/catalog/catalog-store.js";
import { catalogGuard } from "../../../src/core/changes/catalog-guard.js";
import { checkConfig } from "../../../src/runtime/config.js";

/** The SKU's first letter is its family. */
const item = (sku: string, more: Partial<Product> = {}): Product => ({
  sku,
  family: sku.slice(0, 1),
  platformId: `id-${sku}`,
  title: `Thing ${sku}`,
  price: 10_000,
  ...more,
});
const TWENTY = [..."ABCDEFGHIJKLMNOPQRST"].map((sku) => item(sku));

/** What every database must do with updates of a few products. */
export function catalogUpdateContract(open: () => Database | Promise<Database>) {
  async function setUp(products?: Product[]) {
    const database = await open();
    onTestFinished(() => database.close());
    let time = 1000;
    const now = () => time++;
    const config = checkConfig({
      store: { name: "Shop", url: "https://shop.example", currency: "USD" },
      policy: { max_discount: "10%" },
    });
    const random = (length: number) => crypto.getRandomValues(new Uint8Array(length));
    const guard = catalogGuard(config, { announce: () => [], random, now, log: () => {} });
    const store = catalogStore(database, "USD", guard);
    const changes = sqlChanges(database, heldProducts);
    const load = (all: Product[]) => importProducts(store, { source: "shop", products: all, now });
    if (products) await load(products);
    const held = async () => (await changes.latest()).find(({ status }) => status === "held");
    return {
      database,
      store,
      now,
      load,
      held,
      confirm: async () => changes.settle((await held())?.id ?? "", "confirmed", now()),
      discard: async () => changes.settle((await held())?.id ?? "", "discarded", now()),
      update: (families: Record<string, Product[]>, readAt = now()) =>
        store.update({ source: "shop", readAt, families: new Map(Object.entries(families)) }),
      get: async (sku: string) => (await store.get([sku]))[0],
      find: async (query?: string) => (await store.search({ query, limit: 100 })).products,
    };
  }

  it("adds, changes and removes variants of the named families, and search follows", async () => {
    const { update, find } = await setUp([
      item("A1"),
      item("A2"),
      item("A3"),
      item("B"),
      item("C"),
    ]);
    const [kettle, teapot] = [item("A1", { title: "Kettle" }), item("D", { title: "Teapot" })];
    const families = { A: [kettle, item("A3")], C: [], D: [teapot] };
    expect((await update(families)).value).toEqual({ added: 1, changed: 1, removed: 2 });
    expect((await update(families)).value).toEqual({ added: 0, changed: 0, removed: 0 });
    expect(await find()).toEqual([kettle, item("A3"), item("B"), teapot]);
    expect([await find("kettle"), await find("teapot")]).toEqual([[kettle], [teapot]]);
    expect(await find("thing")).toEqual([item("A3"), item("B")]);
  });

  it("refuses an update before any import, too large a one, and a repeated SKU", async () => {
    const { update, load, find } = await setUp();
    expect((await update({ A: [item("A")] })).problem?.code).toBe("import_conflict");
    await load([item("A")]);
    const many = Array.from({ length: MAX_UPDATE.products + 1 }, (_, index) => item(`A${index}`));
    expect((await update({ A: many })).problem?.code).toBe("too_large");
    expect((await update({ A: [item("B")], B: [item("B")] })).problem?.detail).toContain('"B"');
    expect(await find()).toEqual([item("A")]);
  });

  it("ignores an update that was read before the last one", async () => {
    const { update, get } = await setUp([item("A")]);
    await update({ A: [item("A", { stock: 1 })] }, 5000);
    await update({ A: [item("A", { stock: 2 })] }, 4000);
    expect((await get("A"))?.stock).toBe(1);
  });

  it("holds a slip until it is mended, and keeps one that waits beside it", async () => {
    const { update, get, held } = await setUp([item("A"), item("B", { floor: 9500 })]);
    expect((await update({ A: [item("A", { price: 100 })] })).value?.held?.products).toBe(1);
    const first = await held();
    await update({ A: [item("A", { price: 100, stock: 3 })] });
    expect(await held()).toEqual(first);
    expect(await get("A")).toMatchObject({ price: 10_000, stock: 3, isPriceHeld: true });
    await update({ B: [item("B")] });
    expect((await held())?.causes).toEqual({ price: 1, floor: 1 });
    await update({ A: [item("A")], B: [item("B", { floor: 9400 })] });
    expect([await held(), await get("A")]).toEqual([undefined, item("A")]);
  });

  it("serves exactly the old limits and price while a slip is held, and after it is discarded", async () => {
    const before = item("A", { floor: 9500, tags: ["lamp"] });
    const slip = item("A", { sale: { price: 100 }, tags: ["lamp"], stock: 3 });
    const mended = { ...before, stock: 3 };
    const { load, update, get, held, confirm, discard } = await setUp([before]);
    await load([slip]);
    expect(await get("A")).toStrictEqual({ ...mended, isPriceHeld: true });
    await discard();
    expect([await held(), await get("A")]).toStrictEqual([undefined, mended]);
    expect((await load([mended])).value).toMatchObject({ changed: 0 });
    expect((await update({ A: [mended] })).value).toMatchObject({ changed: 0 });
    await load([slip]);
    expect((await held())?.causes).toEqual({ sale: 1, floor: 1 });
    await confirm();
    expect(await get("A")).toStrictEqual(slip);
  });

  it("keeps the old floor of a held product whose removal is then held too", async () => {
    const { load, get, held, discard } = await setUp([
      item("A", { floor: 9500 }),
      ...TWENTY.slice(1),
    ]);
    await load(TWENTY);
    await load(TWENTY.slice(10));
    expect((await held())?.causes).toEqual({ removal: 10 });
    await discard();
    expect(await get("A")).toStrictEqual(item("A", { floor: 9500 }));
  });

  it("holds small cuts that add up, through the next import too, until they are confirmed", async () => {
    const { update, load, get, held, confirm } = await setUp([item("A"), item("B")]);
    const at = (sku: string, price: number) => item(sku, { price });
    await update({ A: [at("A", 8000)], B: [at("B", 8000)] });
    expect(await held()).toBeUndefined();
    await update({ A: [at("A", 6400)] });
    expect((await get("A"))?.isPriceHeld).toBe(true);
    await load([at("A", 6400), at("B", 6400)]);
    expect((await held())?.causes).toEqual({ price: 2 });
    await confirm();
    await update({ A: [at("A", 5000)] });
    await update({ A: [at("A", 4000)] });
    await confirm();
    await update({ A: [item("A", { price: 4000, stock: 1 })] });
    expect([await held(), (await get("A"))?.stock]).toEqual([undefined, 1]);
  });

  it("keeps the floor of a variant that is renamed, or that leaves and comes back", async () => {
    const { update, get } = await setUp([item("A1", { floor: 9500 }), item("B", { floor: 9500 })]);
    await update({ A: [item("A2", { platformId: "id-A1" })], B: [] });
    await update({ B: [item("B")] });
    expect([(await get("A2"))?.floor, (await get("B"))?.floor]).toEqual([9500, 9500]);
  });

  it("holds removals that add up, through the next import too", async () => {
    const { update, load, find, held, confirm } = await setUp(TWENTY);
    for (let count = 0; count < 6; count++) {
      await update({ T: [] });
      await update({ T: [item("T")] });
    }
    expect(await held()).toBeUndefined();
    for (const family of "ABCDE") await update({ [family]: [] });
    expect([(await find()).length, (await held())?.causes]).toEqual([16, { removal: 1 }]);
    await load(TWENTY.slice(5));
    expect([(await find()).length, (await held())?.causes]).toEqual([16, { removal: 1 }]);
    await confirm();
    await update({ F: [] });
    expect([(await find()).length, await held()]).toEqual([14, undefined]);
  });

  it("counts a sale as in the figure that is read after it, and no earlier one", async () => {
    const { database, update, get } = await setUp([item("A", { stock: 5 })]);
    const items = [{ sku: "A", quantity: 2 }];
    const sale = { kind: "sale", negotiationId: "n", items, currency: "USD", at: 5000 } as const;
    await database.write(() => changeStock(sale));
    await update({ A: [item("A", { stock: 5 })] }, 4000);
    expect((await get("A"))?.stock).toBe(3);
    await update({ A: [item("A", { stock: 5 })] }, 6000);
    expect((await get("A"))?.stock).toBe(5);
  });

  it("is not undone by an import that is under way, wherever it comes in", async () => {
    const { store, now, load, update, find, held } = await setUp();
    const padding = TWENTY.slice(3).flatMap(({ sku }) => [item(`${sku}1`), item(`${sku}2`)]);
    const family = (name: string) =>
      fc
        .uniqueArray(fc.tuple(fc.integer({ min: 1, max: 2 }), fc.nat(1)), { selector: ([n]) => n })
        .map((all) => all.map(([n, stock]) => item(name + n, { stock, title: `Thing ${stock}` })));
    const shop = fc.record({ A: family("A"), B: family("B"), C: family("C") });
    const sorted = (families: object) =>
      [...Object.values(families).flat(), ...padding].sort((a, b) => (a.sku < b.sku ? -1 : 1));

    await fc.assert(
      fc.asyncProperty(shop, shop, shop, fc.nat(2), async (first, imported, { A, B }, moment) => {
        await load(sorted(first));
        const id = await store.begin("shop");
        if (moment === 0) await update({ A, B });
        await store.stage(id, 0, sorted(imported));
        if (moment === 1) await update({ A, B });
        const activation = store.activate(id, { now: now() });
        if (moment === 2) await update({ A }).then(() => update({ B }));
        expect((await activation).ok).toBe(true);
        const expected = sorted({ ...imported, A, B });
        expect([await find(), await held()]).toEqual([expected, undefined]);
        expect(await store.get(expected.map(({ sku }) => sku))).toEqual(expected);
        if (moment < 2) expect((await store.status()).last?.products).toBe(expected.length);
      }),
      { numRuns: 25 },
    );
  });

  it("keeps a notice that comes again while it is read, and refuses a flood", async () => {
    const { changeNotices: notices } = (await setUp()).store;
    await notices.add(["a", "b", "c"]);
    const read = (await notices.waiting()).slice(0, 2);
    await notices.add(["a"]);
    await notices.remove(read);
    expect(await notices.add(Array.from({ length: 500 }, (_, index) => `${index}`))).toBe(false);
    expect((await notices.waiting()).map(({ id }) => id)).toEqual(["c", "a"]);
  });
}
