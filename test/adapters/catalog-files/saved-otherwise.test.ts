import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { writeXlsx } from "hucre/xlsx";
import { describe, expect, it } from "vitest";
import { toWire, wireProduct } from "../../../src/core/catalog/wire.js";
import { SetupError } from "../../../src/lib/errors.js";
import { fixture, productsIn, reading } from "../../support/catalog.js";
import { encoded } from "../../support/encodings.js";

const SAVES: Record<string, (csv: string) => string | Buffer> = {
  "a byte order mark": (csv) => `\ufeff${csv}`,
  "two byte order marks": (csv) => `\ufeff\ufeff${csv}`,
  "UTF-16": (csv) => encoded(`\ufeff${csv}`, "utf-16le"),
  "big-endian UTF-16": (csv) => encoded(`\ufeff${csv}`, "utf-16be"),
  CRLF: (csv) => csv.replaceAll("\n", "\r\n"),
  CR: (csv) => csv.replaceAll("\n", "\r"),
  tabs: (csv) => stringify(parse(csv), { delimiter: "\t" }),
  "spaces before quoted cells": (csv) => stringify(parse(csv), { delimiter: ", ", quoted: true }),
  "semicolons and decimal commas": (csv) =>
    stringify(
      parse(csv).map((row) => row.map((cell) => cell.replace(/^(-?\d+)\.(\d+)$/, "$1,$2"))),
      { delimiter: ";" },
    ),
  "whole numbers with a point": (csv) =>
    stringify(parse(csv).map((row) => row.map((cell) => cell.replace(/^[012]$/, "$&.0")))),
  "spaces for underscores in the header": (csv) =>
    csv.replace(/.*/, (header) => header.replace(/(?<!Meta: \w*)_/g, " ")),
  "a header in capitals": (csv) => csv.replace(/.*/, (header) => header.toUpperCase()),
  "a title and empty rows": (csv) => `sep=,\nPrice list, spring\n\n${csv},,,\n \n`,
  "columns reversed": (csv) => stringify(parse(csv).map((row) => row.toReversed())),
};

const EXPORTS =
  `bigcommerce bigcommerce-bulk-edit etsy magento prestashop-import prestashop-list square
  squarespace wix wix-new woocommerce-api`
    .split(/\s+/)
    .map((name) => `${name}.csv`);

describe.each(["sheet.csv", "shopify-old.csv", "woocommerce.csv", ...EXPORTS])("%s", (name) => {
  it("gives the same products however its columns are ordered and its cells written", async () => {
    const rows: string[][] = parse(fixture(name));
    const indexes = [...(rows[0] ?? []).keys()];
    const save = fc.record({
      order: fc.shuffledSubarray(indexes, { minLength: indexes.length }),
      delimiter: fc.constantFrom(",", ";", "\t"),
      record_delimiter: fc.constantFrom("\n", "\r\n"),
      quoted: fc.boolean(),
      bom: fc.boolean(),
      eof: fc.boolean(),
      padding: fc.constantFrom("", " "),
    });
    const expected = await productsIn(fixture(name));
    await fc.assert(
      fc.asyncProperty(save, async ({ order, padding, ...options }) => {
        const saved = rows.map((row) => order.map((index) => row[index] + padding));
        expect(await productsIn(stringify(saved, options))).toEqual(expected);
      }),
      { numRuns: 8 },
    );
  });

  it("gives the same products as a workbook", async () => {
    const rows = parse(fixture(name)).map((row: string[]) =>
      row.map((cell) => (/^[1-9]\d{0,8}(\.\d+)?$/.test(cell) ? Number(cell) : cell)),
    );
    const workbook = Buffer.from(await writeXlsx({ sheets: [{ name: "Products", rows }] }));
    expect(await productsIn(workbook)).toEqual(await productsIn(fixture(name)));
  });

  it.each(Object.entries(SAVES))("gives the same products with %s", async (_, save) => {
    expect(await productsIn(save(fixture(name)))).toEqual(await productsIn(fixture(name)));
  });

  it("gives the same products in Windows-1252, once that is named", async () => {
    const bytes = encoded(fixture(name), "windows-1252");
    expect(await productsIn(bytes, { encoding: "windows-1252" })).toEqual(
      await productsIn(fixture(name)),
    );
  });
});

it("asks for the encoding of text that is not Western", async () => {
  const bytes = encoded("sku,title,price\nA,Чайник,5\n", "windows-1251");
  await expect(reading(bytes)).rejects.toThrow(/line 2 is not UTF-8.*catalog\.encoding/);
  expect(await productsIn(bytes, { encoding: "windows-1251" })).toMatchObject([
    { title: "Чайник" },
  ]);
});

const HEAD = "sku,title,price,cost\n";
const SHOPIFY = "Handle,Title,Option1 Value,Variant SKU,Variant Price";
const WOO = "ID,Type,SKU,Name,Regular price,Parent";
const feed = (fields: string) =>
  `<rss><item><g:id>A</g:id><title>Hat</title>${fields}</item></rss>`;

it.each([
  [`${HEAD}A,Hat,5,\n\nA,Cap,6,\n`, 'rows 2, 4: the SKU "A" is shared'],
  [`${HEAD}A,Hat,1,299.00,\n`, "row 2: has 5 cells, but the header has 4"],
  [`${HEAD}A,Hat,12`, "row 2: has 3 cells"],
  [
    `${HEAD}A,"Big hat,500,\nB,Pizza 12",5,\n`,
    "row 2: has a quote that is not closed until a later row",
  ],
  [`${HEAD}A,Hat,5,\nB,"Cap,5,\n`, "row 3: has a quote that is never closed"],
  [`${HEAD}4.00638E+12,Hat,5,\n`, "lost digits"],
  [`${HEAD}${",Hat,5,\n".repeat(50)}`, "rows 2, 3, 4, 5, 6 and 45 more: has no SKU"],
  [
    HEAD + Array.from({ length: 50 }, (_, n) => `${n},Hat,€5,\n`).join(""),
    "more faults than these",
  ],
  [`Prices in EUR\n${HEAD}A,Hat,5,\n`, "the file is in EUR"],
  ["sku,title,price,Cost (CNY)\nA,Hat,5,9\n", 'the column "Cost (CNY)" is in CNY'],
  ["sku,title,price,currency\nA,Hat,5,eur\n", "row 2: is in EUR"],
  ["sku,title,price,list price\nA,Hat,5,6\n", 'both "price" and "list price" could be the price'],
  ["sku,title,price_cents\nA,Hat,500\n", "has no price column"],
  ["sku,title,price,cost incl. VAT\nA,Hat,5,2\n", '"cost incl. VAT" may be the cost'],
  ["sku,title,price,min selling price\nA,Hat,5,2\n", "may be the floor"],
  ["sku,title,price,Dealer MAP\nA,Hat,5,2\n", '"Dealer MAP" may be the MAP'],
  [`${SHOPIFY},Floor price (net)\nhat,Hat,S,A,5,4\n`, "may be the floor"],
  [`${SHOPIFY},Floor (product.metafields.custom.x)\nhat,Hat,S,A,5,4\n`, "may be the floor"],
  [`${SHOPIFY},Floor\nhat,Hat,S,A,5,\nhat,,,,,4\n`, "row 3: has a cost or floor, but no variant"],
  [`${WOO},Minimum\n1,simple,A,Hat,5,,4\n`, '"Minimum" may be the floor'],
  ["sku,title,price,Discount price\nA,Hat,5,2\n", "may be the sale price"],
  ["sku,title,price,Prezzo in offerta\nA,Hat,5,2\n", "may be the sale price"],
  ["sku,title,price,Aanbiedingsprijs\nA,Hat,5,2\n", "may be the sale price"],
  ["sku,title,price,sale price,Valid until\nA,Hat,5,2,2020-01-01\n", "columns.sale_until"],
  ["sku,title,price,sale price,Promo start\nA,Hat,5,2,2030-01-01\n", "columns.sale_from"],
  [`${HEAD}A,Hat,19.99,4.1234\nB,Bike,1999,1.300\n`, "row 3: the cost is ambiguous"],
  [`Preisliste EUR 2027\n${HEAD}A,Hat,5,\n`, "the file is in EUR"],
  ["sku,title,Price€\nA,Hat,5\n", 'the column "Price€" is in EUR'],
  ["sku,title,price,€ Cost\nA,Hat,5,2\n", 'the column "€ Cost" is in EUR'],
  ["sku,title,price,Cost (£)*\nA,Hat,5,2\n", "is in another currency (£)"],
  ["sku,title,Price (¢)\nA,Hat,500\n", 'has "¢", which is not a currency'],
  ["sku,title,price,Floor %\nA,Hat,500,80\n", 'the column "Floor %" has "%"'],
  [`Prices in USD; costs in EUR\n${HEAD}A,Hat,5,2\n`, "the file is in EUR"],
  [`,,USD,EUR\n${HEAD}A,Hat,5,2\n`, "the file is in EUR"],
  [`Prices in cents\n${HEAD}A,Hat,500,\n`, 'the file has "cents"'],
  ['{"currencyCode":"EUR","items":[{"sku":"A","title":"Hat","price":5}]}', "the file is in EUR"],
  [`${SHOPIFY},Cost per item,Cost currency\nhat,Hat,S,A,5,2,EUR\n`, "row 2: is in EUR"],
  [`${WOO},Cost,Cost currency\n1,variable,P,Hat,,,2,EUR\n2,variation,A,,5,P,,\n`, "is in EUR"],
  [`${SHOPIFY},Cost per item,Landed cost\nhat,Hat,S,A,5,,2\n`, '"Landed cost" may be the cost'],
  ["sku,title,price,floor,Lowest\nA,Hat,5,0,2\n", '"Lowest" may be the floor'],
  ["sku,title,price,sale price\nA,Bike,1999,1.300\nB,Pin,2,0.500\n", 'sale price "1.300" is ambig'],
  [`${WOO},Cost\n1,variable,P,Hat,,,2\n2,variation,A,,5,P,#DIV/0!\n`, "row 3: the cost"],
  ["A,Hat,5\n", "has no header"],
  [HEAD, "holds no products"],
  [`${HEAD}A,Hat,5,\n\x1a`, "row 3: has 1 cells"],
  ["", "is empty"],
  ["PK\x03\x04", "Save the sheet as CSV"],
  ["<!DOCTYPE html><html>", "is a web page"],
  [feed("<g:price>5 USD</g:price><g:price>6 USD</g:price>"), "is given twice"],
  [feed("<g:shipping><g:price>5 USD</g:price></g:shipping>"), "has no price column"],
  [feed('<price currency="EUR">5</price>'), "is in EUR"],
  [feed("<g:price>5 USD</g:price>").slice(0, -6), "line 1: is not well-formed XML"],
  [`<!DOCTYPE r [<!ENTITY p "5">]>${feed("<g:price>&p;</g:price>")}`, "undefined entity"],
  ['[{"sku":"A","title":"Hat","price":5,\n"price":1}]', 'line 2 repeats the key "price"'],
  ['[{"sku":"A","title":"Hat","price":1.299}]', 'item 1: the price "1.2990" has more decimals'],
  ['[{"sku":12345678901234567890,"title":"Hat","price":5}]', "lost digits"],
  ['[{"sku":"A","title":"Hat","price":{"amount":500}}]', "is not a number"],
  ['[{"id":1,"title":"Hat","price":500,"variants":[{}]}]', "has variants inside it"],
  ['{"currency":"EUR","products":[{"sku":"A","title":"Hat","price":5}]}', "the file is in EUR"],
])("refuses %j", async (content, cause) => {
  await expect(reading(content)).rejects.toThrow(cause);
});

it.each([
  ["floor", ["Variant Floor", "Floor per unit", "Minimum offer"]],
  ["map", ["iMAP", "Variant MAP (USD)", "Lowest advertised", "Min. advertised retail price"]],
  ["floor", ["Min. Preis", "Preisuntergrenze", "Prezzo minimo", "Floor incl. shipping"]],
  ["cost", ["EK netto", "Inkoopprijs", "Coût unitaire", "Cost incl. freight"]],
  ["sale_price", ["Current price", "Aktionspreis", "Prix promo"]],
  ["sale_from", ["special_from_date", "Gültig ab"]],
  ["sale_until", ["Expires", "Sale dates", "Special To Date", "Gültig bis", "Valid through"]],
])("asks whether the %s is in %j", async (field, headings) => {
  const other = field === "sale_price" ? "stock" : "sale price";
  for (const heading of headings) {
    await expect(reading(`sku,title,price,${other},${heading}\nA,Hat,5,4,3\n`)).rejects.toThrow(
      `Set catalog.columns.${field} `,
    );
  }
});

it("reads a minimum advertised price and the date of the stock, in either file", async () => {
  const read = { map: 450, stockedAt: Date.parse("2026-03-14") };
  for (const heading of ["MAP", "MAP (USD)", "Minimum Advertised Price"]) {
    const { products, notes } = await reading(
      `sku,title,price,${heading},In stock since\nA,Hat,5,4.50,14/03/2026 09:30\n`,
    );
    expect([products, notes]).toMatchObject([[read], []]);
  }
  const costs = "sku,map,stocked_at\nA,4.50,2026-03-14\n";
  expect(await productsIn("sku,title,price\nA,Hat,5\n", {}, costs)).toMatchObject([read]);
  expect(await productsIn(`${SHOPIFY},MAP\nhat,Hat,S,A,5,4\nhat,,M,B,5,\n`)).toMatchObject([
    { map: 400 },
    { map: 400 },
  ]);
});

it("takes no placeholder for the date of old stock, and does not guess a date", async () => {
  const sheet = (date: string) => `sku,title,price,stocked_at\nA,Hat,5,${date}\n`;
  for (const none of ["1970-01-01", "0000-00-00", "n/a"])
    expect((await productsIn(sheet(none)))[0]?.stockedAt).toBeUndefined();
  await expect(reading(sheet("03/04/2026"))).rejects.toThrow("catalog.dates");
  await expect(reading(sheet("last spring"))).rejects.toThrow("is not a date");
});

it("reads past columns that only share a word with a limit", async () => {
  const others = "Cost %,Floor type,Flooring,Shipping cost,Min order qty,Sitemap";
  expect(await productsIn(`sku,title,price,cost,${others}\nA,Hat,5,2,40,a,b,1,2,c\n`)).toEqual([
    { sku: "A", title: "Hat", price: 500, cost: 200 },
  ]);
});

it("checks the unit of a column that the configuration names", async () => {
  const named = (cost: string) =>
    productsIn(`sku,title,price,${cost}\nA,Hat,5,2\n`, { columns: { cost } });
  await expect(named("EUR landed")).rejects.toThrow("is in EUR");
  await expect(named("C$ landed")).rejects.toThrow("is in CAD");
  expect(await named("Landed with 5% duty")).toMatchObject([{ cost: 200 }]);
});

it.each(["0", "0.00", "$0", "-", "n/a", " $-   "])(
  "keeps the parent's limits for a variation that has %j",
  async (none) => {
    const rows = `1,variable,P,Hat,,,2,4\n2,variation,A,Hat,5,P,${none},${none}\n`;
    expect(await productsIn(`${WOO},Cost,Floor\n${rows}`)).toMatchObject([
      { cost: 200, floor: 400 },
    ]);
  },
);

it("refuses a million rows before it reads them", async () => {
  await expect(reading(HEAD + "x\n".repeat(1_000_001))).rejects.toThrow(
    /^products: has more than 1,000,000 rows/,
  );
});

it("reads a sale's end from the column that the configuration names", async () => {
  const sheet = "sku,title,price,sale price,Valid until\nA,Hat,5,2,2020-01-01\n";
  expect(await productsIn(sheet, { columns: { sale_until: "Valid until" } })).toMatchObject([
    { sale: { price: 200, until: Date.parse("2020-01-02") } },
  ]);
});

it("reads flags that were saved as 1.0 and 0.0", async () => {
  expect(
    await productsIn(`${WOO},Published,In stock?\n1.0,simple,A,Hat,5,,1.0,0.0\n`),
  ).toMatchObject([{ sku: "A", available: false }]);
});

it("refuses a named column that the format cannot use", async () => {
  await expect(
    reading(`${SHOPIFY},Promo\nhat,Hat,S,A,5,4\n`, { columns: { sale_price: "Promo" } }),
  ).rejects.toThrow("Remove catalog.columns.sale_price");
});

it.each([
  [`${WOO},Meta: _min_price\n1,simple,A,Hat,5,,4\n`, "may be the floor"],
  [`${WOO},Cost of goods,Meta: _wc_cog_cost\n1,simple,A,Hat,5,,,4\n`, "may be the cost"],
  ["sku,title,price,floor\nA,Hat,200,0.8\n", "row 2: the floor is under 1% of the price"],
  [`${SHOPIFY},Floor\nhat,Hat,S,A,5,4\nhat,,M,B,5,\n`, "row 3: has no floor"],
])("reads %j with a note", async (content, note) => {
  expect((await reading(content)).notes).toContainEqual(expect.stringContaining(note));
});

describe("an export's other columns", () => {
  const GOOGLE = "id,title,link,availability,price";

  it.each([
    `${SHOPIFY},Included / Costa Rica,Price / Costa Rica\nhat,Hat,S,A,5,TRUE,2500\n`,
    `${SHOPIFY},Price / Minnesota,Compare At Price / Minnesota\nhat,Hat,S,A,5,6,7\n`,
    `${WOO},Note de l'achat,Méta : _min_variation_price\n1,simple,A,Hat,5,,Merci,4\n`,
    `${GOOGLE},subscription_cost,pickup_cost,expiration_date\nA,Hat,,,5,month:12:3 USD,1 USD,2027-01-01\n`,
  ])("do not stop %j", async (content) => {
    expect(await productsIn(content)).toMatchObject([
      { sku: "A", price: 500, cost: undefined, floor: undefined },
    ]);
  });

  it("are no market's for a slash alone", async () => {
    const content = `${SHOPIFY},Price / Minimum\nhat,Hat,S,A,5,4\n`;
    await expect(reading(content)).rejects.toThrow("may be the floor");
  });

  it("are settled without giving up the export's own cost", async () => {
    const content = `${SHOPIFY},Cost per item,Cost per wear\nhat,Hat,S,A,5,,1\n`;
    await expect(reading(content)).rejects.toThrow('if it is, or to "Cost per item"');
    expect(await productsIn(content, { columns: { cost: "Cost per item" } })).toHaveLength(1);
  });

  it("include both French names for backorders", async () => {
    const content = `${WOO},Stock,Autoriser les commandes de produits en rupture ?\n1,simple,A,Hat,5,,0,1\n`;
    expect(await productsIn(content)).toMatchObject([{ stock: undefined }]);
  });
});

describe("a file of costs", () => {
  const overlaid = (costs: string) => reading(fixture("sheet.csv"), {}, costs);

  it("replaces the values that it has, and leaves the rest", async () => {
    expect((await overlaid(fixture("costs.csv"))).products).toMatchObject([
      { sku: "V15", price: 129_900, cost: 101_025, floor: 110_000 },
      { sku: "00123", cost: 800, floor: 1250 },
      { sku: "B-2", cost: undefined, floor: undefined },
    ]);
  });

  it("may be saved another way than the catalog, and name SKUs that have gone", async () => {
    const { products, notes } = await overlaid("SKU;Floor price\nV15;1.100\nOLD;2,50\n");
    expect(products[0]?.floor).toBe(110_000);
    expect(notes).toContain("costs: row 3: ignored, as the catalog sells no such SKU");
  });

  it("does not let the catalog's decimal mark turn a floor of 1,100 into 1.10", async () => {
    await expect(
      reading("sku;title;price\nA;Bike;1.299\n", { decimal: "comma" }, 'sku,floor\nA,"1,100"\n'),
    ).rejects.toThrow("costs: row 2: the floor is ambiguous");
  });

  it.each([
    `${SHOPIFY}\nhat,Hat,S,A,5\ncap,Cap,S,B,5\n`,
    `${WOO}\n1,variable,hat,Hat,,\n2,variation,A,Hat,5,hat\n3,simple,B,Cap,5,\n`,
    "id,item_group_id,title,price\nA,hat,Hat,5\nB,,Cap,5\n",
  ])("leaves out a variant that the floor for its parent does not reach in %j", async (catalog) => {
    const costs = "sku,floor\nhat,4\nB,4\n";
    const { products, notes } = await reading(catalog, {}, costs);
    expect(products.map(({ sku }) => sku)).toEqual(["B"]);
    expect(notes[1]).toContain(
      'costs: row 2: the SKU "hat" is sold as variants. Give its variant "A" a row',
    );
    expect((await productsIn(catalog, {}, `${costs}A,3\n`))[0]?.floor).toBe(300);
  });

  it.each([
    ['sku,floor\nV15,"1,100"\n', "costs: row 2: the floor is ambiguous"],
    ["sku,floor\nOTHER,5\n", "names no SKU that the catalog sells"],
    ["sku,cost,flor\nV15,5,6\n", 'not read: "flor"'],
  ])("refuses %j", async (costs, cause) => {
    await expect(overlaid(costs)).rejects.toThrow(cause);
  });
});

it("gives valid products or a SetupError, whatever the bytes", async () => {
  const names = [
    "sheet.csv",
    "shopify-new.csv",
    "woocommerce.csv",
    "google.tsv",
    "google.xml",
    "products.json",
    ...EXPORTS,
  ];
  const junk = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc
      .constantFrom(
        ...'",;\t\n\r<>&{}[]\\.0-\0'.split(""),
        "&#0;",
        "&#xd800;",
        "\\ud800",
        "__proto__",
      )
      .map((text) => Buffer.from(text)),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(12), junk), { maxLength: 4 });
  const damaged = fc.tuple(fc.constantFrom(...names.map(fixture)), edits).map(([text, changes]) =>
    changes.reduce((bytes, [place, cut, insert]) => {
      const at = place % bytes.length;
      return Buffer.concat([bytes.subarray(0, at), insert, bytes.subarray(at + cut)]);
    }, Buffer.from(text)),
  );
  const anything = fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes));
  const Wire = wireProduct("USD");
  await fc.assert(
    fc.asyncProperty(
      fc.oneof({ weight: 9, arbitrary: damaged }, { weight: 1, arbitrary: anything }),
      async (bytes) => {
        const read = await productsIn(bytes).catch((error) => error);
        if (!Array.isArray(read)) return void expect(read).toBeInstanceOf(SetupError);
        for (const product of read) expect(Wire.parse(toWire(product, "USD"))).toEqual(product);
      },
    ),
    { numRuns: 1000 },
  );
}, 60_000);
