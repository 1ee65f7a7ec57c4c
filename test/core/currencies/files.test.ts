import { describe, expect, test } from "vitest";
import { readOrders } from "../../../src/adapters/catalog-files/orders/read.js";
import { readCatalog } from "../../../src/adapters/catalog-files/read.js";
import type { ReadOptions } from "../../../src/adapters/catalog-files/reader/products.js";
import { refuseTruncation } from "../../../src/adapters/catalog-files/truncation.js";
import { toWire, wireProduct } from "../../../src/core/catalog/wire.js";
import { VACUUM, withEuros } from "./shop.js";

const file = (text: string, name = "products.csv") => ({ name, bytes: Buffer.from(text) });

const read = (text: string, options?: Partial<ReadOptions>, costs?: string) =>
  readCatalog(
    file(text),
    { currency: "USD", otherCurrencies: ["EUR", "JPY"], ...options },
    costs ? file(costs, "costs.csv") : undefined,
  );

const pricesIn = async (...args: Parameters<typeof read>) =>
  (await read(...args)).products.map(({ prices }) => prices);

describe("a catalog file", () => {
  test("gives each currency its prices, with its own decimals and the sale's dates", async () => {
    const text = `sku,title,price,price_eur,sale_price_eur,price_jpy,sale_until
A,Kettle,100.00,"109,90","99,90","16,800",2027-01-31
B,Cup,5.00,,,800,
C,Lid,2.00,,,,
`;
    const until = Date.parse("2027-02-01");
    const { products, notes } = await read(text, {}, "sku,cost\nA,40.00\n");
    expect(products[0]).toMatchObject({ price: 10_000, sale: undefined, cost: 4000 });
    expect(products.map(({ prices }) => prices)).toEqual([
      { EUR: { price: 10_990, sale: { price: 9990, until } }, JPY: { price: 16_800 } },
      { JPY: { price: 800 } },
      undefined,
    ]);
    expect(notes.join()).not.toMatch(/eur|jpy/i);
  });

  test.each(["Price (EUR)", "Price €", "Price / EUR", "priceEur", "Preis in EUR"])(
    "may head the column %s",
    async (heading) => {
      const text = `sku,title,price,${heading}\nA,Kettle,100.00,109.00\n`;
      expect(await pricesIn(text)).toEqual([{ EUR: { price: 10_900 } }]);
    },
  );

  test("may be JSON", async () => {
    const text = '[{"sku": "A", "title": "Kettle", "price": 100, "price_eur": 109.9}]';
    expect(await pricesIn(text)).toEqual([{ EUR: { price: 10_990 } }]);
  });

  test("loses only that currency to a price that cannot be read, and says so", async () => {
    const text = "sku,title,price,price_eur,price_jpy\nA,Kettle,100.00,ask us,168.50\n";
    const { products, notes } = await read(text);
    expect(products).toMatchObject([{ price: 10_000 }]);
    expect(products[0]?.prices).toBeUndefined();
    expect(notes.join("\n")).toMatch(/row 2: is not offered in EUR: the EUR price "ask us"/);
    expect(notes.join("\n")).toMatch(/not offered in JPY: .* more decimals than JPY/);
  });

  test("says which currency it has no column for, and reads none that the store lacks", async () => {
    const { products, notes } = await read("sku,title,price,price_gbp\nA,Kettle,100.00,90.00\n");
    expect(products[0]?.prices).toBeUndefined();
    expect(notes.join()).toContain('has no column "price_eur", so nothing is offered in EUR');
  });

  test.each([
    ["price_eur\nA,Kettle,100.00,$109.00", "but it should be in EUR"],
    ["price_eur\nA,Kettle,100.00,1.099", 'the EUR price "1.099" is ambiguous'],
    ["price_eur,Price (EUR)\nA,Kettle,100.00,109,108", "could be the EUR price"],
    ["floor,floor_eur\nA,Kettle,100.00,80,95", "floors are given in USD, and converted"],
  ])("is refused for %j", async (rest, fault) => {
    await expect(read(`sku,title,price,${rest}\n`)).rejects.toThrow(fault);
  });

  test("is refused if it breaks off in its last price", async () => {
    const { unterminated, products } = await read("sku,title,price,price_eur\nV15,V,649.00,699");
    const served = withEuros(69_950);
    const catalog = { get: async () => served, search: async () => ({ products: served }) };
    await expect(refuseTruncation(unterminated, products, catalog, "USD")).rejects.toThrow(
      "looks cut short",
    );
  });

  test("from Shopify gives a market's columns to the currency that names it", async () => {
    const text = `Handle,Title,Option1 Value,Variant SKU,Variant Price,Included / Europe,Price / Europe,Compare At Price / Europe
kettle,Kettle,Red,K-R,100.00,TRUE,99.00,109.00
kettle,,Blue,K-B,100.00,,,
cup,Cup,Red,C-R,5.00,FALSE,5.50,
cup,,Blue,C-B,5.00,,5.50,
`;
    expect(await pricesIn(text, { markets: { EUR: "Europe" } })).toEqual([
      { EUR: { price: 10_900, sale: { price: 9900 } } },
      ...[undefined, undefined, undefined],
    ]);
    // The export does not say which currency a market has.
    expect(await pricesIn(text)).toEqual([undefined, undefined, undefined, undefined]);
    await expect(read(text, { markets: { GBP: "Europe" } })).rejects.toThrow("names GBP");
  });
});

test("the merchant API carries the prices of the store's currencies, and no others", () => {
  const [product = VACUUM] = withEuros(69_900, { price: 64_900, until: 1_800_000_000_000 });
  const sent = JSON.parse(JSON.stringify(toWire(product, "USD")));
  expect(sent.prices).toMatchObject({ JPY: { price: "108000" }, KWD: { price: "199.500" } });
  expect(wireProduct("USD", ["EUR", "JPY", "KWD", "GBP"]).parse(sent)).toEqual(product);
  expect(wireProduct("USD", ["EUR", "JPY"]).safeParse(sent).error?.message).toContain("KWD");
});

test("a file of orders is read in each order's currency", async () => {
  const text = `order_id,placed_at,currency,sku,quantity,unit_price
1,2027-01-04,USD,A,1,100.50
2,2027-01-04,JPY,A,2,"16,800"
3,2027-01-04,GBP,A,1,90.00
`;
  const options = { currency: "USD", pricesIncludeTax: false, others: { JPY: true } };
  const { orders, report } = await readOrders(file(text, "orders.csv"), options);
  expect(orders.map(({ order }) => order)).toMatchObject([
    { currency: "USD", lines: [{ total: 10_050 }] },
    { currency: "JPY", lines: [{ total: 33_600 }] },
  ]);
  expect(report.rejected).toBe(1);
});
