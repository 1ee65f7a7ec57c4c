import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { z } from "zod";
import { parseSettings } from "../../src/config/parse.js";
import { SetupError } from "../../src/lib/errors.js";
import { parseConfig } from "../../src/runtime/config.js";
import { readConfigFile } from "../../src/runtime/node/config-file.js";
import { scratch } from "../support/gateway.js";

const YAML = `store:
  name: "Fernhill Café"
  url: https://shop.example
  currency: USD
  markets: ["US", "CA"]
catalog: products.csv
policy:
  max_discount: 15%
`;

function saved(content: string | Buffer) {
  const path = join(scratch(), "shop.yaml");
  writeFileSync(path, content);
  return readConfigFile(path);
}

it("reads a path as the catalog's file", () => {
  expect(parseConfig(YAML)).toMatchObject({
    store: { name: "Fernhill Café", markets: ["US", "CA"] },
    catalog: { file: "products.csv" },
  });
});

it.each<[string, string | Buffer]>([
  ["a byte order mark", `\ufeff${YAML}`],
  ["UTF-16", iconv.encode(YAML, "utf-16le", { addBOM: true })],
  ["Windows-1252", iconv.encode(YAML, "windows-1252")],
  ["CRLF", YAML.replaceAll("\n", "\r\n")],
  ["CR", YAML.replaceAll("\n", "\r")],
  ["tabs", YAML.replaceAll("  ", "\t")],
  ["no-break spaces", YAML.replaceAll(" ", "\u00a0")],
  ["curly quotes", YAML.replace(/"(.*?)"/g, "“$1”")],
  ["a code fence", `\`\`\`yaml\n${YAML}\`\`\`\n`],
  ["a section that is commented out", `${YAML}identity:\n  # agents: []\n`],
  ["the catalog as a map", YAML.replace("products.csv", "{ file: products.csv }")],
])("reads the same configuration with %s", async (_, content) => {
  expect(await saved(content)).toEqual(parseConfig(YAML));
});

it.each([
  [
    "max_discount",
    "max-discont",
    ':8: policy["max-discont"] is not a known key. Is it max_discount?',
  ],
  ["policy", "Policy", ":7: Policy is not a known key. Is it policy?"],
  [" 15%", "", ":8: policy.max_discount has no value"],
  [" 15%", "15%", ":7: policy must be a set of keys"],
  ["  url", "\turl", ":3: is indented with a tab"],
  ["  url", "  name: Twice\n  url", ":3: repeats a key"],
  ['"US", "CA"', "“US, CA”", ":5: has curly quotes"],
  ["products.csv", '"C:\\shop\\products.csv"', ":6: has a backslash"],
  ["products.csv", "{ file: a.csv, time_zone: Mars }", ":6: catalog.time_zone must be a time zone"],
  ["products.csv", "[a.csv]", ":6: catalog must be"],
])("locates the fault when %j becomes %j", async (from, to, message) => {
  await expect(saved(YAML.replace(from, to))).rejects.toThrow(`shop.yaml${message}`);
});

it("keeps numbers as they were written", () => {
  const schema = z.strictObject({ skus: z.array(z.string()) });
  expect(parseSettings("skus: [00123, 1.300, 1e3]", "list", schema).skus).toEqual([
    "00123",
    "1.300",
    "1e3",
  ]);
});

it("names a file that is missing, a folder, or too large", async () => {
  await expect(readConfigFile(join(scratch(), "none.yaml"))).rejects.toThrow("no such file");
  await expect(readConfigFile(scratch())).rejects.toThrow("is not a file");
  await expect(saved("#".repeat(1_000_001))).rejects.toThrow("larger than 1 MB");
});

it.each([
  ["deep nesting", "[".repeat(20_000)],
  ["an alias of itself", "store: &a [*a]"],
  [
    "aliases that multiply",
    `a0: &a0 [x]\n${Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join("")}`,
  ],
])("refuses %s", (_, text) => {
  expect(() => parseConfig(text)).toThrow(SetupError);
});

it("gives a configuration or a SetupError, whatever the text", () => {
  const junk = fc.string({
    unit: fc.constantFrom(...":-[]{}&*!|>'\"#%@?,\t\n 1a“\0"),
    maxLength: 5,
  });
  fc.assert(
    fc.property(fc.nat(YAML.length), fc.nat(20), junk, (at, cut, insert) => {
      try {
        parseConfig(YAML.slice(0, at) + insert + YAML.slice(at + cut));
      } catch (error) {
        expect(error).toBeInstanceOf(SetupError);
      }
    }),
    { numRuns: 300 },
  );
}, 60_000);
