import { describe, expect, it } from "vitest";
import { productsIn, reading } from "../../support/catalog.js";
import { encoded } from "../../support/encodings.js";

const sheet = (tag: string) => `sku,title,price,tags\nA,Hat,5,${tag}\n`;
const feed = (title: string, more = "") =>
  `<rss><item><g:id>A</g:id><title>${title}</title><g:price>5 USD</g:price>${more}</item></rss>`;
const declaring = (encoding: string, title: string) =>
  `<?xml version="1.0" encoding="${encoding}"?>\n${feed(title)}`;

describe("catalog.encoding", () => {
  it.each([
    ["windows-1250", "Łódź"],
    ["windows-1252", "“Café” €"],
  ])("is needed for %s", async (encoding, tag) => {
    const bytes = encoded(sheet(tag), encoding);
    expect(await productsIn(bytes, { encoding })).toMatchObject([{ tags: [tag] }]);
    await expect(reading(bytes)).rejects.toThrow(
      "products: line 2 is not UTF-8. Save the file as UTF-8, or name its encoding in catalog.encoding.",
    );
  });

  it("holds for the file of costs too", async () => {
    const catalog = "\ufeffsku,title,price\nŁ-1,Hat,5\n";
    const costs = encoded("sku,floor\nŁ-1,4\n", "windows-1250");
    expect(await productsIn(catalog, { encoding: "windows-1250" }, costs)).toMatchObject([
      { sku: "Ł-1", floor: 400 },
    ]);
    await expect(reading(catalog, {}, costs)).rejects.toThrow("costs: line 2 is not UTF-8");
  });

  it("is refused once the export has changed to UTF-8, unless that is plain ASCII", async () => {
    const options = { encoding: "windows-1250" };
    await expect(reading(sheet("Łódź"), options)).rejects.toThrow(
      "looks like UTF-8, but catalog.encoding is windows-1250",
    );
    expect(await productsIn(sheet("Lodz"), options)).toMatchObject([{ tags: ["Lodz"] }]);
  });

  it("must be known", async () => {
    await expect(reading(sheet("Łódź"), { encoding: "cp852" })).rejects.toThrow(
      'catalog.encoding is "cp852", which is not a known encoding',
    );
  });
});

describe("an XML feed's declaration", () => {
  // In Windows-1250, these bytes happen to be valid UTF-8 as well.
  it.each(["Łódź", "PÓŁKA"])("must agree with catalog.encoding for %s", async (title) => {
    const bytes = encoded(declaring("windows-1250", title), "windows-1250");
    await expect(reading(bytes)).rejects.toThrow(
      'declares the encoding "windows-1250". Set catalog.encoding to that',
    );
    await expect(reading(bytes, { encoding: "windows-1252" })).rejects.toThrow("catalog.encoding");
  });

  it.each([
    ["ISO-8859-2", "iso-8859-2", "latin2", "Łódź"],
    ["ISO-8859-1", "windows-1252", "windows-1252", "Café €"],
    ["ISO-8859-1", "utf-8", undefined, "Plain"],
    ["UTF-16", "utf-8", undefined, "Łódź"],
    ["UTF-8", "windows-1250", "windows-1250", "Łódź"],
  ])("of %s lets %s be read with the setting %s", async (declared, actual, encoding, title) => {
    const bytes = encoded(declaring(declared, title), actual);
    expect(await productsIn(bytes, { encoding })).toMatchObject([{ title }]);
  });

  it("gives way to a byte order mark", async () => {
    const bytes = encoded(`\ufeff${declaring("ISO-8859-1", "Łódź")}`, "utf-16le");
    expect(await productsIn(bytes)).toMatchObject([{ title: "Łódź" }]);
  });
});

it.each([
  ["UTF-16LE with no mark", encoded(sheet("a"), "utf-16le")],
  ["UTF-16BE with no mark", encoded(sheet("a"), "utf-16be")],
  ["UTF-32", encoded([...`\ufeff${sheet("a")}`, ""].join("\0"), "utf-16le")],
  ["a file that a crash has padded with zeros", Buffer.from(`${sheet("a")}\0\0\0\0`)],
])("refuses %s", async (_, bytes) => {
  for (const encoding of [undefined, "windows-1252"]) {
    await expect(reading(bytes, { encoding })).rejects.toThrow(/NUL.*Save the file as UTF-8/);
  }
});

describe("HTML entities", () => {
  it("are decoded in a description, if they end with a semicolon", async () => {
    const html = "<p>Caf&eacute; &frac12;&nbsp;kg &#8364;&#x35; salt&notes &unknown;</p>";
    expect(await productsIn(`sku,title,price,description\nA,Hat,5,${html}\n`)).toMatchObject([
      { description: "Café ½ kg €5 salt&notes &unknown;" },
    ]);
  });

  it("are decoded in WooCommerce's names and tags", async () => {
    const file = "ID,Type,SKU,Name,Regular price,Tags\n1,simple,A,Caf&eacute;,5,gift&nbsp;card\n";
    expect(await productsIn(file)).toMatchObject([{ title: "Café", tags: ["gift card"] }]);
  });

  it("are decoded in an XML feed", async () => {
    const file = feed(
      "Caf&eacute; &amp; Co",
      "<g:product_type>&Lstrok;&oacute;d&zacute;</g:product_type>",
    );
    expect(await productsIn(file)).toMatchObject([{ title: "Café & Co", tags: ["Łódź"] }]);
  });

  it.each(["&unknown;", "&constructor;", "Salt & pepper &amp; oil"])(
    "do not excuse %s in an XML feed",
    async (title) => {
      await expect(reading(feed(title))).rejects.toThrow("is not well-formed XML");
    },
  );
});
