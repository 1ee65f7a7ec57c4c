import { describe, expect, it } from "vitest";
import { CHUNK_BYTES } from "../../../src/adapters/catalog-files/reader/table.js";
import { FILE_LIMITS } from "../../../src/core/catalog/catalog.js";
import { productsIn, reading } from "../../support/catalog.js";

const HEAD = "sku,title,description,price\n";
const LINES = 'Soft, ""washed"" linen\n'.repeat(40);
/** They fill several chunks, and nearly all their line breaks lie inside quotes. */
const ROWS = Math.ceil((5 * CHUNK_BYTES) / LINES.length);

function sheet(title: (n: number) => string = () => "Shirt"): string {
  const rows = Array.from({ length: ROWS }, (_, n) => `S${n},${title(n)},"${LINES}",${n + 1}\n`);
  return HEAD + rows.join("");
}

describe("a CSV file of many chunks", () => {
  const prices = Array.from({ length: ROWS }, (_, n) => [`S${n}`, 100 * (n + 1)]);

  it.each([
    ["line breaks in its cells", sheet()],
    ["CRLF", sheet().replaceAll("\n", "\r\n")],
    ["CR", sheet().replaceAll("\n", "\r")],
    ["one stray quote", sheet((n) => (n === 3 ? 'Pizza 12"' : "Shirt"))],
    ["a stray quote in every row", sheet(() => 'Pizza 12"')],
    ["a cell of several chunks", sheet().replace(LINES, LINES.repeat(ROWS))],
    ["no last line break", sheet().trimEnd()],
  ])("is read whole with %s", async (_, csv) => {
    expect((await productsIn(csv)).map(({ sku, price }) => [sku, price])).toEqual(prices);
  });

  it.each([
    ["a quote that is never closed", 'X,Hat,"Felt,5\n', "has a quote that is never closed"],
    ["a long cell", `X,Hat,"${"a\n".repeat(FILE_LIMITS.rowBytes)}",5\n`, "is longer than 2 MB"],
    ["endless cells", `X${",".repeat(2 * FILE_LIMITS.rowBytes)}\n`, "is longer than 2 MB"],
  ])("is refused at the row that has %s", async (_, row, cause) => {
    await expect(reading(sheet() + row)).rejects.toThrow(`row ${ROWS + 2}: ${cause}`);
  });
});
