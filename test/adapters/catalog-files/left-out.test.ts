import { describe, expect, it } from "vitest";
import { MAX_NOTES } from "../../../src/core/catalog/catalog.js";
import { fixture, productsIn, reading } from "../../support/catalog.js";
import { testStore } from "../../support/gateway.js";

const HEAD = "sku,title,price,cost,floor\n";
const GOOD = "G,Cap,9.50,,\n";
const SHOPIFY = "Handle,Title,Tags,Option1 Value,Variant SKU,Variant Price,Floor\n";

async function skusAndNotes(...args: Parameters<typeof reading>) {
  const { products, notes } = await reading(...args);
  return { skus: products.map(({ sku }) => sku), notes: notes.join("\n") };
}

function rows(count: number, row: (n: number) => string): string {
  return Array.from({ length: count }, (_, n) => `${row(n)}\n`).join("");
}

describe("one bad row", () => {
  it.each([
    ["A,Hat,ask,,", 'row 2: left out: the price "ask" is not a number'],
    ["A,Hat,5,#N/A,", "row 2: left out: the cost is not a number"],
    ["A,Hat,5,,80%", "row 2: left out: the floor has"],
    ["A,,5,,", "row 2: left out: has no title"],
    [",Hat,5,,", "row 2: left out: has no SKU"],
    [`${"A".repeat(256)},Hat,5,,`, "is longer than 255 characters"],
    ["4.00638E+12,Hat,5,,", "has lost digits"],
    ["A,Hat,5,,4\nA,Hat,6,,", 'rows 2, 3: left out: the SKU "A" is shared'],
    ["A,Hat, red,5,,4\nA,Hat,6,,", 'row 3: left out: the SKU "A" is shared'],
    ["A,Hat, red,€5,,", "row 2: left out: has 6 cells"],
    ["A,Hat,5", "row 2: left out: has 3 cells"],
    ['A,"Big hat,500,,\nB,Pizza 12",5,,', "row 2: left out: has a quote that is not closed"],
    ["Total,,5,,", "row 2: left out as a total"],
    [",Grand total:,$5.00,2,", "row 2: left out as a total"],
    [",,USD,($),", "row 2: left out as a row of units"],
    ["text,text,USD/unit,,", "row 2: left out as a row of units"],
  ])("such as %j is left out, and the rest is sold", async (row, note) => {
    expect(await skusAndNotes(`${HEAD}${row}\n${GOOD}`)).toEqual({
      skus: ["G"],
      notes: expect.stringContaining(note),
    });
  });

  it("is not a product that happens to be called Total", async () => {
    expect(await productsIn(`${HEAD}SUM,Total,5,,\n`, {}, "sku,floor\nSUM,4\n")).toMatchObject([
      { floor: 400 },
    ]);
  });

  it.each([
    [`${GOOD}A,Hat,1.300,,\n`, "is ambiguous"],
    [`${GOOD}A,Hat,"12,50",,\n`, "Write all amounts one way"],
    [`${GOOD}A,Hat,5,€2,\n`, "is in EUR"],
    [`,,USD,EUR,\n${GOOD}`, 'the column "cost" is in EUR'],
    [`,,cents,,\n${GOOD}`, 'the column "price" has "cents"'],
    [`${GOOD}A,Hat,5`, "cut short"],
    [`${GOOD}A,"Hat`, "never closed"],
  ])("that casts doubt on the file refuses it: %j", async (content, cause) => {
    await expect(reading(HEAD + content)).rejects.toThrow(cause);
  });

  it.each([
    ["hat,Hat,vip, new,S,A,5,\nhat,,,M,B,5,\n", "its product's row 2 cannot be read"],
    ["hat,Hat,,S,A,5,?\nhat,,,M,B,5,\n", "rows 2, 3: left out: the floor is not a number"],
    ["hat,Hat,,S,A,5,\nhat,,,M,B,5,\nhat,,,,,,4\n", "row 4: left out: has a cost or floor, but no"],
    ["hat,,,,,,4\nhat,Hat,,S,A,5,\nhat,,,M,B,5,\n", "row 2: left out: has a cost or floor, but no"],
  ])("takes with it the variants that would lose a tag or a floor: %j", async (hat, note) => {
    expect(await skusAndNotes(`${SHOPIFY}${hat}cap,Cap,,S,G,5,\n`)).toEqual({
      skus: ["G"],
      notes: expect.stringContaining(note),
    });
  });
});

describe("a SKU that cannot be the key", () => {
  const tees = `${SHOPIFY}tee,Tee,,S,TEE,20,\ntee,,,M,TEE,20,\n`;

  it("gives way to the handle and options, or the id", async () => {
    const long = `${SHOPIFY}tee,Tee,,S,${"T".repeat(256)},20,\n`;
    expect(await skusAndNotes(long)).toEqual({
      skus: ["tee/S"],
      notes: expect.stringContaining("row 2: has a SKU that is too long"),
    });
    const woo = "ID,Type,SKU,Name,Regular price\n1,simple,A,Hat,5\n2,simple,A,Cap,6\n";
    expect((await skusAndNotes(woo)).skus).toEqual(["id:1", "id:2"]);
  });

  it("still carries its floor from the file of costs, unless a variant has its own", async () => {
    expect(await productsIn(tees, {}, "sku,cost,floor\nTEE,8,15\ntee/M,,17\n")).toMatchObject([
      { sku: "tee/S", shopSku: "TEE", cost: 800, floor: 1500 },
      { sku: "tee/M", shopSku: "TEE", cost: 800, floor: 1700 },
    ]);
  });

  it("is still named by the policy", async () => {
    const products = await productsIn(`${tees}cap,Cap,,S,CAP,20,\n`);
    const policy = { max_discount: "10%", exclude: { skus: ["TEE"] } };
    const store = await testStore({ products, settings: { policy } });
    const totalOf = async (sku: string) =>
      Number((await store.offer({ items: [{ sku, quantity: 1 }] })).total);
    expect(await totalOf("tee/S")).toBe(20);
    expect(await totalOf("CAP")).toBeLessThan(20);
  });

  it("is not one that is only repeated down the rows of its images", async () => {
    const repeated = `${SHOPIFY}${"tee,Tee,,S,TEE,20,\n".repeat(3)}`;
    expect(await skusAndNotes(repeated)).toEqual({
      skus: ["TEE"],
      notes: "products: rows 3, 4: skipped as a repeat of the row above",
    });
  });
});

describe("a row of the costs that cannot be read", () => {
  const overlaid = (costs: string) => skusAndNotes(fixture("sheet.csv"), {}, `sku,floor\n${costs}`);

  it.each([
    ["V15,#REF!\n", "costs: row 2: the floor is not a number"],
    ["V15,1,100\n", "costs: row 2: has 3 cells"],
    ["V15\n", "costs: row 2: has 1 cells"],
    ["V15,5\nV15,6\n", 'costs: row 3: the SKU "V15" is a duplicate'],
    ["v15,5\n", 'costs: row 2: the SKU "v15" is not in the catalog. Is it "V15"?'],
  ])("leaves its product out: %j", async (costs, note) => {
    expect(await overlaid(`${costs}B-2,3\nB-2,3\nTotal,8\n`)).toEqual({
      skus: ["00123", "B-2"],
      notes: expect.stringContaining(`products: row 2: left out: ${note}`),
    });
  });

  it("leaves out the product whose leading zeros it has lost", async () => {
    expect((await overlaid("V15,5\n123,5\n")).skus).toEqual(["V15", "B-2"]);
  });

  it.each([
    [",900\n", "row 3: has no SKU"],
    ["1.23E+11,900\n", "lost digits"],
    ["V15 900\n", "row 3: has 1 cells"],
    ["V1", "row 3: has 1 cells"],
  ])("refuses the file if its product cannot be told: %j", async (costs, cause) => {
    await expect(overlaid(`B-2,3\n${costs}`)).rejects.toThrow(cause);
  });
});

describe("a file of which most rows cannot be read", () => {
  const file = (bad: number) => HEAD + rows(10, (n) => `S${n},Hat,${n < bad ? "ask" : 5},,`);

  it("is refused as a first catalog, and left to the guard as a later one", async () => {
    expect(await productsIn(file(5))).toHaveLength(5);
    await expect(reading(file(6))).rejects.toThrow(
      /most of its rows cannot be read: 6 of them\n.*rows 2, 3, 4, 5, 6 and 1 more: the price "ask"/,
    );
    expect(await productsIn(file(9), { isReplacement: true })).toHaveLength(1);
    await expect(reading(file(10), { isReplacement: true })).rejects.toThrow("holds no products");
  });

  it("is not one of which the shop hides most", async () => {
    const hidden = rows(10, (n) => `S${n},Hat,5,${n === 0 ? "active" : "draft"}`);
    expect(await productsIn(`sku,title,price,status\n${hidden}`)).toHaveLength(1);
  });
});

it("counts every row and column in notes that the merchant API takes whole", async () => {
  const extra = Array.from({ length: 900 }, (_, n) => `A long heading of no meaning ${n}`);
  const cells = ",".repeat(900);
  const body = rows(400, (n) => `S${n},Hat,${n < 150 ? `ask ${"x".repeat(n)}` : 5}${cells}`);
  const { notes } = await reading(`sku,title,price,${extra}\n${body}`);
  expect(notes[0]).toBe("products: 150 rows are left out");
  expect(notes.at(-2)).toMatch(/: rows 22, 23, 24, 25, 26 and 125 more: left out: other faults/);
  expect(notes.at(-1)).toMatch(/^products: 900 columns are not read: .* and 857 more$/);
  expect(notes.length).toBeLessThan(MAX_NOTES.count / 2);
  expect(Math.max(...notes.map(({ length }) => length))).toBeLessThan(MAX_NOTES.length - 255);
});

describe("a sheet's column that changes what is sold, or its price", () => {
  const sheet = (heading: string, cell: string) =>
    `sku,title,price,sale price,${heading}\nA,Hat,20,12,${cell}\nG,Cap,5,,\n`;

  it.each([
    ["On Sale", "No", { price: 2000, sale: undefined }],
    ["On Sale", "Yes", { price: 2000, sale: { price: 1200 } }],
    ["Compare at price", "30", { price: 3000, sale: { price: 1200 } }],
    ["stock_quantity", "3", { stock: 3 }],
    ["Current stock", "3", { stock: 3 }],
    ["stock_status", "outofstock", { available: false }],
    ["Status", "Active", { available: undefined }],
    ["Status", "Sold out", { available: false }],
  ])("is read: %s of %s", async (heading, cell, expected) => {
    expect((await productsIn(sheet(heading, cell)))[0]).toMatchObject({ sku: "A", ...expected });
  });

  it.each([
    ["Visible", "No"],
    ["status", "draft"],
    ["status", "who knows"],
    ["Published", "FALSE"],
    ["isHidden", "1"],
    ["Discontinued", "y"],
    ["Gift card", "yes"],
  ])("leaves the product out: %s of %s", async (heading, cell) => {
    expect((await skusAndNotes(sheet(heading, cell))).skus).toEqual(["G"]);
  });

  it.each([
    ...["discountValue", "Discount %", "Rabatt", "Surcharge", "Variant price", "Sale active"],
    ...["Show in store", "Web visibility", "Listing status", "Aktiv", "Units left", "Total qty"],
    ...["% off", "Inventory status", "Product state", "Do not sell", "deleted_at", "Private"],
    ...["countInStock", "Qty avail", "Pubblicato", "Show", "Sold", "Deal", "Net price"],
  ])("refuses the file by name, unless it is empty or ignored: %s", async (heading) => {
    await expect(reading(sheet(heading, "1"))).rejects.toThrow(`the column "${heading}" may `);
    expect(await productsIn(sheet(heading, ""))).toHaveLength(2);
    const { notes } = await reading(sheet(heading, "1"), { ignore_columns: [heading] });
    expect(notes).toEqual([`products: 1 column is not read: "${heading}"`]);
  });

  it("is not read once it is ignored", async () => {
    const options = { ignore_columns: ["status"] };
    expect(await productsIn(sheet("Status", "used"), options)).toHaveLength(2);
  });

  it("refuses an export that it was added to", async () => {
    await expect(reading(`${SHOPIFY.trim()},Discount\nhat,Hat,,S,A,5,,2\n`)).rejects.toThrow(
      'the column "Discount" may change what is sold or at what price',
    );
  });

  it.each(["Tax status", "Low stock", "Min order qty", "MSRP", "Shipping discount", "State"])(
    "is not %s",
    async (heading) => expect(await productsIn(sheet(heading, "1"))).toHaveLength(2),
  );
});
