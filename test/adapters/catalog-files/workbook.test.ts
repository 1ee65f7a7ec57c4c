import { crc32, deflateRawSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { productsIn, reading } from "../../support/catalog.js";

const OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/** A zip archive. A part may state a size other than its own. */
function zip(parts: Record<string, string | Buffer>, stated: Record<string, number> = {}): Buffer {
  const words = (...values: number[]) => Buffer.from(new Uint32Array(values).buffer);
  const halves = (...values: number[]) => Buffer.from(new Uint16Array(values).buffer);
  let [body, directory] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const [path, content] of Object.entries(parts)) {
    const [name, data] = [Buffer.from(path), Buffer.from(content)];
    const packed = deflateRawSync(data);
    const sizes = words(crc32(data), packed.length, stated[path] ?? data.length);
    const entry = [halves(20, 0, 8, 0, 0), sizes, halves(name.length, 0)];
    const listed = [
      words(0x02014b50),
      halves(20),
      ...entry,
      halves(0, 0, 0),
      words(0, body.length),
    ];
    directory = Buffer.concat([directory, ...listed, name]);
    body = Buffer.concat([body, words(0x04034b50), ...entry, name, packed]);
  }
  const count = Object.keys(parts).length;
  const end = [words(0x06054b50), halves(0, 0, count, count), words(directory.length, body.length)];
  return Buffer.concat([body, directory, ...end, halves(0)]);
}

/** Text, a number, a number in a format, or the XML of the cell after its address. */
type Cell = string | number | [number, string] | { xml: string };

interface Sheet {
  rows: Cell[][];
  isHidden?: boolean;
  hiddenRow?: number;
  merge?: string;
}

function partsOf(sheets: Record<string, Sheet>): Record<string, string> {
  const formats: string[] = [];
  const cellXml = (cell: Cell): string => {
    if (typeof cell === "string") return ` t="inlineStr"><is><t>${cell}</t></is>`;
    if (typeof cell === "number") return `><v>${cell}</v>`;
    return Array.isArray(cell) ? ` s="${formats.push(cell[1])}"><v>${cell[0]}</v>` : cell.xml;
  };
  const sheetXml = ({ rows, hiddenRow, merge }: Sheet): string => {
    const data = rows.map((cells, index) => {
      const xml = cells.map(
        (cell, at) => `<c r="${"ABCDEFGH"[at]}${index + 1}"${cellXml(cell)}</c>`,
      );
      return `<row r="${index + 1}" hidden="${Number(index + 1 === hiddenRow)}">${xml.join("")}</row>`;
    });
    const merges = merge ? `<mergeCells><mergeCell ref="${merge}"/></mergeCells>` : "";
    return `<worksheet><sheetData>${data.join("")}</sheetData>${merges}</worksheet>`;
  };
  const link = (id: string, type: string, target: string) =>
    `<Relationship Id="${id}" Type="${OFFICE}/${type}" Target="${target}"/>`;
  const each = (xml: (name: string, sheet: Sheet, id: number) => string) =>
    Object.entries(sheets)
      .map(([name, sheet], index) => xml(name, sheet, index + 1))
      .join("");
  const eachFormat = (xml: (id: number, code: string) => string) =>
    formats.map((code, index) => xml(164 + index, code.replaceAll('"', "&quot;"))).join("");
  return {
    "[Content_Types].xml": "<Types/>",
    "_rels/.rels": `<Relationships>${link("book", "officeDocument", "xl/workbook.xml")}</Relationships>`,
    "xl/workbook.xml": `<workbook xmlns:r="${OFFICE}"><sheets>${each((name, { isHidden }, id) => `<sheet name="${name}" sheetId="${id}" state="${isHidden ? "hidden" : "visible"}" r:id="s${id}"/>`)}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${link("styles", "styles", "styles.xml")}${each((_, __, id) => link(`s${id}`, "worksheet", `${id}.xml`))}</Relationships>`,
    ...Object.fromEntries(
      Object.values(sheets).map((sheet, index) => [`xl/${index + 1}.xml`, sheetXml(sheet)]),
    ),
    "xl/styles.xml": `<styleSheet><numFmts>${eachFormat((id, code) => `<numFmt numFmtId="${id}" formatCode="${code}"/>`)}</numFmts><cellXfs><xf numFmtId="0"/>${eachFormat((id) => `<xf numFmtId="${id}"/>`)}</cellXfs></styleSheet>`,
  };
}

const workbook = (sheets: Record<string, Sheet>) => zip(partsOf(sheets));
const HEADER = ["sku", "title", "price", "floor", "sale price", "sale until"];
const CAP = ["G", "Cap", 5];
const sheetOf = (...rows: Cell[][]) => workbook({ Products: { rows: [HEADER, ...rows] } });

describe("a workbook's cells", () => {
  it("are read for what they mean", async () => {
    const products = await productsIn(
      sheetOf(
        [
          [123, "00000"],
          "Hat",
          { xml: "><v>19.989999999999998</v>" },
          1.125,
          10,
          [46_418, "d/m/yy"],
        ],
        [
          4_006_381_333_931,
          "Bag",
          [19.995, '"$"#,##0.00'],
          "",
          10,
          [46_418.75, "yyyy-mm-dd hh:mm"],
        ],
        ["C", "Mug", [19.99, "#,##0_ ;[Red]-#,##0"], { xml: "><f>C4*0.8</f><v>15.992</v>" }],
        [
          "D",
          "Pen",
          [1299, "_-* #,##0.00\\ _€_-;\\-* #,##0.00\\ _€_-"],
          { xml: ' t="str"><f>""</f><v></v>' },
        ],
      ),
    );
    expect(products).toEqual([
      {
        sku: "00123",
        title: "Hat",
        price: 1999,
        floor: 113,
        sale: { price: 1000, until: Date.parse("2027-02-01") },
      },
      {
        sku: "4006381333931",
        title: "Bag",
        price: 2000,
        sale: { price: 1000, until: Date.parse("2027-01-31T18:00Z") },
      },
      { sku: "C", title: "Mug", price: 1999, floor: 1600 },
      { sku: "D", title: "Pen", price: 129_900 },
    ]);
  });

  it("leave a product out where they hold no amount, or a SKU has lost digits", async () => {
    const floors: Cell[] = [
      [0.8, "0%"],
      { xml: ' t="e"><f>X1</f><v>#N/A</v>' },
      { xml: "><f>C4*0.8</f>" },
      [46_418, "d-mmm"],
    ];
    const bad = floors.map((floor, n) => [`A${n}`, "Hat", 20, floor]);
    const { products, notes } = await reading(
      sheetOf(...bad, [1_234_567_890_123_450, "Hat", 20], CAP),
      { isReplacement: true },
    );
    expect(products).toMatchObject([{ sku: "G" }]);
    expect(notes[0]).toBe("products: 5 rows are left out");
  });

  it.each(["#,##0.00\\ [$€-407]", '#,##0.00\\ "€"', "[$EUR]\\ 0"])(
    "in the format %s are in euros",
    async (format) => {
      await expect(reading(sheetOf(["A", "Hat", [20, format]]))).rejects.toThrow("is in EUR");
    },
  );

  it("count in hidden rows, and in every row that they are merged over", async () => {
    const rows = [["Price list"], [], HEADER, ["A", "Hat", 20, 15], ["B", "Hat", 20], CAP];
    const { products, notes } = await reading(
      workbook({ Products: { rows, hiddenRow: 5, merge: "D4:D5" } }),
    );
    expect(products.map(({ floor }) => floor)).toEqual([1500, 1500, undefined]);
    expect(notes).toEqual(["products: row 5: hidden in the workbook, and read all the same"]);
  });
});

describe("a workbook of several sheets", () => {
  const Products = { rows: [HEADER, CAP] };
  const Floors = {
    rows: [
      ["sku", "floor"],
      ["G", 4],
    ],
  };

  it("is read where one that is shown has amounts, and the others are named", async () => {
    const Help = {
      rows: [
        ["Name", "Description"],
        ["sku", "Yours"],
      ],
    };
    const { products, notes } = await reading(
      workbook({ Help, Old: { ...Products, isHidden: true }, Products }),
    );
    expect(products).toMatchObject([{ sku: "G" }]);
    expect(notes).toEqual(['products: only the sheet "Products" is read, and not "Help", "Old"']);
  });

  it("needs the catalog's sheet named, and may then be the file of costs too", async () => {
    const both = workbook({ Products, Floors });
    await expect(reading(both)).rejects.toThrow(
      /several sheets: "Products", "Floors".*catalog\.sheet/,
    );
    await expect(reading(both, { sheet: "Prices" })).rejects.toThrow('has no sheet "Prices"');
    expect(await productsIn(both, { sheet: "Products" }, both)).toMatchObject([{ floor: 400 }]);
  });
});

describe("a zip archive is refused", () => {
  const parts = partsOf({ Products: { rows: [HEADER, CAP] } });

  it("by the sizes that it states, before those parts are unpacked", async () => {
    await expect(reading(zip(parts, { "xl/1.xml": 200_000_001 }))).rejects.toThrow(
      "products: unpacks to more than 200 MB, the limit",
    );
  });

  it("as soon as a part is larger than it states", async () => {
    const padded = { ...parts, "xl/1.xml": parts["xl/1.xml"] + " ".repeat(5_000_000) };
    expect(await productsIn(zip(padded))).toHaveLength(1);
    await expect(reading(zip(padded, { "xl/1.xml": 1000 }))).rejects.toThrow("damaged");
  });

  it.each([
    ["it is cut short", zip(parts).subarray(0, -30), "cut short"],
    [
      "its sheet is",
      zip({ ...parts, "xl/1.xml": parts["xl/1.xml"]?.slice(0, -40) ?? "" }),
      "cut short",
    ],
    ["it is no workbook", zip({ "products.csv": "sku,title,price" }), "no .xlsx workbook"],
  ])("if %s", async (_, bytes, cause) => {
    await expect(reading(bytes)).rejects.toThrow(cause);
  });
});
