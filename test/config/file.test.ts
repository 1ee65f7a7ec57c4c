import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { parseSettings } from "../../src/config/parse.js";
import { SetupError } from "../../src/lib/errors.js";
import { parseConfig } from "../../src/runtime/config.js";
import { readConfigFile } from "../../src/runtime/node/input-file.js";
import { encoded } from "../support/encodings.js";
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
  ["UTF-16", encoded(`\ufeff${YAML}`, "utf-16le")],
  ["CRLF", YAML.replaceAll("\n", "\r\n")],
  ["anything in a comment", `${YAML}#\u00a0“Spring”\u200b\n`],
  ["a section that is commented out", `${YAML}identity:\n  # agents: []\n`],
  ["the catalog as a map", YAML.replace("products.csv", "{ file: products.csv }")],
])("reads the same configuration with %s", async (_, content) => {
  expect(await saved(content)).toEqual(parseConfig(YAML));
});

it.each<[string, string | Buffer, string]>([
  ["Windows-1252", encoded(YAML, "windows-1252"), ": line 2 is not UTF-8. Save the file as UTF-8."],
  ["UTF-16 with no mark", encoded(YAML.replace("é", "e"), "utf-16le"), ": line 1 has a NUL"],
  ["CR", YAML.replaceAll("\n", "\r"), ":1: ends with a lone CR"],
  ["tabs", YAML.replaceAll("  ", "\t"), ":2: is indented with a tab"],
  ["no-break spaces", YAML.replaceAll(" ", "\u00a0"), ":2: has a no-break space"],
  ["curly quotes", YAML.replace(/"(.*?)"/g, "“$1”"), ":2: has curly quotes"],
  ["a code fence", `\`\`\`yaml\n${YAML}\`\`\`\n`, ":1: "],
])("refuses a configuration with %s", async (_, content, message) => {
  await expect(saved(content)).rejects.toThrow(`shop.yaml${message}`);
});

describe("an excluded tag", () => {
  const excluding = (tags: string) => `${YAML.replace("é", "e")}  exclude:\n    tags: ${tags}\n`;
  const polish = encoded(excluding("[Łódź]"), "windows-1250");

  it("is refused in Windows-1250, and read in UTF-8", async () => {
    await expect(saved(polish)).rejects.toThrow("line 10 is not UTF-8. Save the file as UTF-8.");
    expect((await saved(excluding("[Łódź]"))).policy.exclude.tags).toEqual(["Łódź"]);
  });

  it("is refused when a bundler has already failed to decode it", () => {
    expect(() => parseConfig(polish.toString())).toThrow(":10: is not UTF-8");
  });

  it.each([
    ["“sale”", "has curly quotes"],
    ["[new, ‘sale’]", "has curly quotes"],
    ["»sale«", "has curly quotes"],
    ["“sale #1”", "has curly quotes"],
    ["[gift\u00a0card]", "has a no-break space"],
    ['"gift\u202fcard"', "has a no-break space"],
    ["sale\u00a0# for now", "has a no-break space"],
    ["[\u200bsale]", "has an invisible zero-width character"],
    ["[\ufeffsale]", "has an invisible zero-width character"],
    ["[sale] # and\r    skus: [V15]", "ends with a lone CR"],
  ])("is refused as %j", (tags, cause) => {
    expect(() => parseConfig(excluding(tags))).toThrow(`:10: ${cause}`);
  });

  it("may hold an apostrophe, or any character between straight quotes as an escape", () => {
    const { tags } = parseConfig(excluding('[men’s, "“new”", "a\\u200bb"]')).policy.exclude;
    expect(tags).toEqual(["men’s", "“new”", "a\u200bb"]);
  });
});

it("leaves the typography of other people's prose alone", () => {
  const schema = z.object({ tagline: z.string() });
  expect(
    parseSettings("tagline: «\u00a0Oui\u00a0»", "list", schema, { allowTypography: true }),
  ).toEqual({
    tagline: "«\u00a0Oui\u00a0»",
  });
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
