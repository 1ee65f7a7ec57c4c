import { expect, it } from "vitest";
import { type AnyStore, onEachRuntime } from "../../support/runtimes.js";

const DESK = { sku: "DESK", title: "Desk", price: 10_000 };
const LAMP = { sku: "LAMP", title: "Lamp", price: 10_000 };
const RUG = { sku: "RUG", title: "Rug", price: 10_000, gtin: "4006381333931" };
const PAN = { sku: "PAN", title: "Pan", price: 10_000 };
const FLOORED = { ...RUG, floor: 9500 };
const policy = {
  max_discount: "30%",
  exclude: { skus: ["DESK"] },
  rules: [{ when: { skus: ["LAMP"] }, max_discount: "2%" }],
};
const shop = { products: [DESK, LAMP, FLOORED, PAN], settings: { policy } };

const causes = async (store: AnyStore) =>
  (await store.health()).held_changes.flatMap(({ examples }) =>
    examples.map(({ sku, cause }) => `${sku} ${cause}`),
  );
const limitOf = async (store: AnyStore, sku: string) =>
  (await store.merchant(`/policy?query=${sku}`, undefined, "GET")).body.products[0].deepest.limit;

onEachRuntime((open) => {
  it("keeps an exclusion and a rule through a new SKU, until that is confirmed", async () => {
    const store = await open(shop);
    const renamed = (end: string) => [
      { ...DESK, sku: `DESK${end}` },
      { ...LAMP, sku: `LAMP${end}` },
      FLOORED,
      PAN,
    ];
    for (const end of ["1", "1", "2"]) {
      await store.proposeProducts(renamed(end));
      expect(await causes(store)).toEqual([`DESK${end} exclusion`, `LAMP${end} lowest_price`]);
      expect(await limitOf(store, `DESK${end}`)).toBe("100.00");
      expect(await limitOf(store, `LAMP${end}`)).toBe("98.00");
    }
    await store.proposeProducts(renamed(""));
    expect(await causes(store)).toEqual([]);

    await store.proposeProducts(renamed("3"));
    await store.settleAll("confirm");
    await store.proposeProducts(renamed("3"));
    expect([await causes(store), await limitOf(store, "DESK3")]).toEqual([[], "70.00"]);
  });

  it.each([
    ["its title", { sku: "RUG1", gtin: undefined, tags: ["new"] }],
    ["its GTIN", { sku: "RUG1", title: "Rug, wool" }],
  ])("knows a product by %s, at once or after it has been away", async (_, change) => {
    for (const isAway of [false, true]) {
      const store = await open(shop);
      if (isAway) await store.proposeProducts([DESK, LAMP, PAN]);
      await store.proposeProducts([DESK, LAMP, PAN, { ...RUG, ...change }]);
      expect([await causes(store), await limitOf(store, "RUG1")]).toEqual([
        ["RUG1 floor"],
        "95.00",
      ]);
    }
  });

  it("holds a slip in the price that comes with a new SKU", async () => {
    const store = await open(shop);
    await store.proposeProducts([DESK, LAMP, FLOORED, { ...PAN, sku: "PAN1", price: 100 }]);
    expect(await causes(store)).toEqual(["PAN1 price"]);
  });

  it("lets variants that share a title take new SKUs", async () => {
    const pans = (end: string) => [
      { ...PAN, sku: `L${end}`, floor: 9000 },
      { ...PAN, sku: `S${end}`, price: 2000, floor: 1800 },
    ];
    const store = await open({ ...shop, products: [DESK, ...pans("")] });
    await store.proposeProducts([DESK, ...pans("1")]);
    expect([await causes(store), await limitOf(store, "S1")]).toEqual([[], "18.00"]);
  });
});
