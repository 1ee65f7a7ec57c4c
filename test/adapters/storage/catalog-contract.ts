import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { catalogStore } from "../../../src/adapters/storage/catalog/store.js";
import { type Database, query } from "../../../src/adapters/storage/database.js";
import type { Product } from "../../../src/core/catalog/catalog.js";
import {
  type CatalogStore,
  importProducts,
  MAX_BATCH,
} from "../../../src/core/catalog/catalog-store.js";

const item = (sku: string, price = 100, more: Partial<Product> = {}): Product => ({
  sku,
  title: "Thing",
  price,
  ...more,
});

async function load(store: CatalogStore, products: Product[]) {
  const result = await importProducts(store, { source: "test", products, now: () => 5 });
  if (!result.ok) throw new Error(result.problem.detail);
  return result.value;
}

async function pages(store: CatalogStore, query: string | undefined, limit: number) {
  const all: (readonly Product[])[] = [];
  let cursor: string | undefined;
  do {
    const page = await store.search({ query, cursor, limit });
    all.push(page.products);
    cursor = page.nextCursor;
  } while (cursor);
  return all;
}

const everything = async (store: CatalogStore) => (await pages(store, undefined, 100)).flat();

const find = async (store: CatalogStore, query: string, limit = 100) =>
  (await pages(store, query, limit)).flat().map(({ sku }) => sku);

/** What every database must do as a catalog. `open` gives an empty one, which the test closes. */
export function catalogContract(open: () => Database | Promise<Database>) {
  async function setUp(products?: Product[]) {
    const database = await open();
    onTestFinished(() => database.close());
    const store = catalogStore(database, "USD");
    if (products) await load(store, products);
    const rows = () =>
      database.read(() =>
        query(({ db, t }) => db.select().from(t.products).orderBy(t.products.sku))(),
      );
    return { database, store, rows };
  }

  it("serves nothing before the first import", async () => {
    const { store } = await setUp();
    expect(await store.get(["A"])).toEqual([]);
    expect(await store.search({ limit: 5 })).toEqual({ products: [] });
    expect(await store.status()).toEqual({});
    expect(await store.isStale(1)).toBe(false);
  });

  it("returns every field as it was given", async () => {
    const product: Required<Product> = {
      sku: `it's "100%" \\ 😀`,
      title: "NUL \0 and half a pair \ud800",
      price: 9_999_999_999_999,
      sale: { price: 5, from: 1_800_000_000_000, until: 1_900_000_000_000 },
      cost: 2,
      floor: 3,
      stock: 0,
      available: false,
      tags: ["a", "b, c"],
      leadTime: 86_400_000,
      platformId: "7",
      url: "https://shop.example/a",
      gtin: "036000291452",
      mpn: "M-1",
      brand: "Fernhill",
      description: "Two\nlines",
    };
    const { store } = await setUp([product]);
    expect(await store.get([product.sku, "other", "\0", "\ud800"])).toStrictEqual([product]);
  });

  it("gets a basket of 250 SKUs, each matched exactly", async () => {
    const products = Array.from({ length: 250 }, (_, n) => item(`S${n}`));
    const { store } = await setUp(products);
    expect(await store.get(products.map(({ sku }) => sku))).toHaveLength(250);
    expect(await store.get(["s1", "S1 "])).toEqual([]);
  });

  it("switches all at once, and writes only what changed", async () => {
    const { store, rows } = await setUp([item("A"), item("B"), item("C")]);
    const [untouched] = await rows();
    const id = await store.begin("next.csv");
    await store.stage(id, 0, [{ price: 100, title: "Thing", sku: "A" }, item("B", 200), item("D")]);
    expect(await everything(store)).toEqual([item("A"), item("B"), item("C")]);

    const counts = { products: 3, added: 1, changed: 1, removed: 1 };
    const summary = { at: 9, source: "next.csv", currency: "USD", ...counts };
    expect(await store.activate(id, { now: 9 })).toEqual({ ok: true, value: summary });
    expect(await everything(store)).toEqual([item("A"), item("B", 200), item("D")]);
    expect(await rows()).toMatchObject([untouched, { sku: "B" }, { sku: "D" }]);
    expect(await store.activate(id, { now: 10 })).toEqual({ ok: true, value: summary });
    expect(await store.status()).toEqual({ last: summary });
  });

  it("takes the last of a batch that is sent twice", async () => {
    const { store } = await setUp();
    const id = await store.begin("test");
    await store.stage(id, 0, [item("A", 1), item("B")]);
    await store.stage(id, 0, [item("A", 2)]);
    await store.activate(id, { now: 1 });
    expect(await everything(store)).toEqual([item("A", 2)]);
  });

  it("refuses a repeated SKU, a lost batch and a batch that is too large", async () => {
    const { store } = await setUp([item("OLD")]);
    const id = await store.begin("test");
    const refused = (code: string) => ({ ok: false, problem: { code } });
    const many = Array.from({ length: MAX_BATCH + 1 }, (_, n) => item(`S${n}`));
    expect(await store.stage(id, 0, many)).toMatchObject(refused("too_large"));
    expect(await store.stage(id, 0, [item("A"), item("A")])).toMatchObject(
      refused("invalid_message"),
    );
    await store.stage(id, 0, [item("A")]);
    expect(await store.activate(id, { now: 1, products: 2 })).toMatchObject(
      refused("invalid_message"),
    );
    await store.stage(id, 1, [item("A", 5)]);
    expect(await store.activate(id, { now: 1 })).toMatchObject(refused("invalid_message"));
    expect(await everything(store)).toEqual([item("OLD")]);
  });

  it("lets another instance take over, or carry on", async () => {
    const { store, database } = await setUp();
    const other = catalogStore(database, "USD");
    const first = await store.begin("first");
    await store.stage(first, 0, [item("A")]);
    const second = await other.begin("second");
    const conflict = { problem: { code: "import_conflict" } };
    for (const id of [first, "nonsense"]) {
      expect(await store.stage(id, 1, [item("B")])).toMatchObject(conflict);
      expect(await store.activate(id, { now: 1 })).toMatchObject(conflict);
    }
    await store.stage(second, 0, [item("C")]);
    await other.activate(second, { now: 1 });
    expect(await everything(store)).toEqual([item("C")]);
    expect(await store.stage(second, 1, [item("D")])).toMatchObject(conflict);
  });

  it("serves exactly one whole import, wherever the others break off", async () => {
    const { store, database, rows } = await setUp([]);
    const catalogs = fc
      .dictionary(fc.constantFrom(..."ABCDE"), fc.integer({ min: 1, max: 2 }))
      .map((prices) =>
        Object.entries(prices)
          .toSorted()
          .map(([sku, price]) => item(sku, price)),
      );
    let serving: Product[] = [];
    for (const [products, writes] of fc.sample(fc.tuple(catalogs, fc.nat(7)), 80)) {
      let left = writes;
      const dying: Database = {
        read: (work) => database.read(work),
        write: (work) => (left-- > 0 ? database.write(work) : Promise.reject(new Error("crash"))),
        close: async () => {},
      };
      const summary = await load(catalogStore(dying, "USD"), products).catch(() => undefined);
      if (summary) {
        const kept = serving.filter((old) => products.some(({ sku }) => sku === old.sku));
        expect(summary.added).toBe(products.length - kept.length);
        expect(summary.removed).toBe(serving.length - kept.length);
        serving = products;
      }
      expect(await everything(store)).toEqual(serving);
      expect(await store.get([..."ABCDE"])).toHaveLength(serving.length);
    }
    await load(store, serving);
    expect(await rows()).toHaveLength(serving.length);
  });

  it("never serves a catalog in another currency", async () => {
    const { store, database } = await setUp([item("A")]);
    const yen = catalogStore(database, "JPY");
    expect(await yen.get(["A"])).toEqual([]);
    expect(await everything(yen)).toEqual([]);
    expect(await yen.status()).toEqual({});
    const id = await store.begin("dollars");
    expect((await yen.stage(id, 0, [item("B")])).ok).toBe(false);
    expect((await yen.activate(id, { now: 1 })).ok).toBe(false);
    await load(yen, [item("A")]);
    expect(await yen.get(["A"])).toEqual([item("A")]);
    expect(await store.get(["A"])).toEqual([]);
  });

  it("fills a page past products that are only staged", async () => {
    const { store } = await setUp([item("X"), item("Y"), item("Z")]);
    const staged = Array.from({ length: 20 }, (_, n) => item(`A${n}`));
    await store.stage(await store.begin("test"), 0, staged);
    expect(await pages(store, undefined, 2)).toEqual([[item("X"), item("Y")], [item("Z")]]);
  });

  it("keeps a failure until the next import, and knows when it is stale", async () => {
    const { store } = await setUp([item("A")]);
    const failed = { at: 7, source: "a\0.csv", cause: "row 2: \0" };
    await store.recordFailure(failed);
    expect(await store.status()).toMatchObject({ last: { products: 1 }, failed });
    await store.activate(await store.begin("sync"), { now: 8, staleAt: 1_900_000_000_000 });
    expect((await store.status()).failed).toBeUndefined();
    expect(await store.isStale(1_900_000_000_000)).toBe(false);
    expect(await store.isStale(1_900_000_000_001)).toBe(true);
  });

  it("finds words in any case, and exact identifiers first", async () => {
    const { store } = await setUp([
      item("A1", 1, { title: "Filter for the V15" }),
      item("B1", 1, { title: "CAFÉ table 100%", brand: "Fernhill", gtin: "036000291452" }),
      item("C1", 1, { title: "Чайник", mpn: "v15" }),
      item("V15", 1, { title: "Vacuum" }),
    ]);
    for (const limit of [1, 2, 3])
      expect(await find(store, "v15", limit)).toEqual(["C1", "V15", "A1"]);
    expect(await find(store, " fernhill  Cafe ")).toEqual(["B1"]);
    expect(await find(store, "ЧАЙНИК")).toEqual(["C1"]);
    expect(await find(store, "00036000291452")).toEqual(["B1"]);
    expect(await find(store, "100%")).toEqual(["B1"]);
    const manyWords = Array.from({ length: 100 }, (_, n) => String.fromCodePoint(0x4e00 + n));
    for (const query of ["%", "_", "\0", "x".repeat(200), manyWords.join(" ")]) {
      expect(await find(store, query)).toEqual([]);
    }
  });

  it("finds no staged product, and names none in a cursor", async () => {
    const { store } = await setUp([item("A"), item("Z")]);
    const staged = Array.from({ length: 50 }, (_, n) => item(`NEW-${n}`));
    await store.stage(await store.begin("unfinished"), 0, staged);
    expect((await store.search({ limit: 1 })).nextCursor).toBe(`s${btoa("A").replace(/=/g, "")}`);
    for (const query of [undefined, "thing"])
      expect(await pages(store, query, 1)).toEqual([[item("A")], [item("Z")]]);
    expect(await find(store, "new")).toEqual([]);
  });

  it("finds what the newest import says, whatever came before", async () => {
    const { store } = await setUp();
    const words = ["red", "oak", "lamp"];
    const catalog = fc.dictionary(fc.constantFrom("B", "C", "D", "E"), fc.subarray(words));
    await fc.assert(
      fc.asyncProperty(catalog, fc.integer({ min: 1, max: 2 }), async (texts, price) => {
        const entries = Object.entries(texts).sort();
        const products = entries.map(([sku, has]) => item(sku, price, { description: `${has}` }));
        await load(store, products);
        for (const word of words) {
          const expected = entries.filter(([, has]) => has.includes(word)).map(([sku]) => sku);
          expect((await find(store, word, 2)).sort()).toEqual(expected);
        }
      }),
      { numRuns: 20 },
    );
  });

  it("indexes the longest text that a product may have", async () => {
    const text = (length: number, from: number) =>
      Array.from({ length }, (_, n) => String.fromCodePoint(0x4e00 + ((from + n) % 20_000))).join(
        "",
      );
    const tags = Array.from({ length: 250 }, (_, n) => text(255, n * 255));
    const title = `${"x".repeat(39)}𐐨${"𐐩".repeat(200)}`;
    const { store } = await setUp([item("A1", 1, { title, tags, description: text(1000, 7) })]);
    expect(await find(store, title.slice(0, 45))).toEqual(["A1"]);
    expect(await find(store, text(2, 900))).toEqual(["A1"]);
  });

  it("answers a cursor that it never gave with a harmless page", async () => {
    const { store } = await setUp([item("A"), item("B")]);
    for (const cursor of ["", "x", "sA", "sAA", "s' or 1=1", "e\0", "\ud800"]) {
      expect(await store.search({ cursor, limit: 5 })).toEqual({ products: [] });
    }
  });

  it("searches a large catalog as soon as it is imported", async () => {
    const products = Array.from({ length: 11_000 }, (_, n) => item(`S${10_000 + n}`));
    const last = item("Z", 1, { title: "Needle", gtin: "4006381333931", mpn: "N-1" });
    const { store, rows } = await setUp([...products, last]);
    expect(await pages(store, "needle", 5)).toEqual([[last]]);
    for (const query of ["z", "4006381333931", "n-1"]) {
      expect((await store.search({ query, limit: 5 })).products).toEqual([last]);
    }
    const halved = products
      .filter((_, n) => n % 2 === 0)
      .map(({ sku }, n) => item(sku, 100 + (n % 2)));
    expect(await load(store, halved)).toMatchObject({ added: 0, changed: 2750, removed: 5501 });
    expect(await everything(store)).toEqual(halved);
    expect(await pages(store, "needle", 5)).toEqual([[]]);
    expect(await find(store, "things", 1000)).toEqual(halved.map(({ sku }) => sku));
    const dearer = halved.map(({ sku }) => item(sku, 500));
    expect(await load(store, dearer)).toMatchObject({ added: 0, changed: 5500, removed: 0 });
    expect(await everything(store)).toEqual(dearer);
    expect(await rows()).toHaveLength(5500);
  }, 60_000);
}
