import { describe, expect, it } from "vitest";
import { decodeText } from "../../src/lib/text.js";
import { encoded } from "../support/encodings.js";

const TEXT = "city\nŁódź €\n";
const setting = (value?: string) => ({ key: "catalog.encoding", value });

describe("decodeText", () => {
  it("reads UTF-8 unless told otherwise", () => {
    expect(decodeText(Buffer.from(TEXT), "a.csv")).toBe(TEXT);
  });

  it.each(["utf-8", "utf-16le", "utf-16be"])("puts the mark of %s before the setting", (name) => {
    expect(decodeText(encoded(`\ufeff${TEXT}`, name), "a.csv", setting("windows-1250"))).toBe(TEXT);
  });

  it.each([
    ["windows-1250", "a3f3649f", "Łódź"],
    ["windows-1252", "8093e994", "€“é”"],
    ["shift_jis", "93fa967b", "日本"],
  ])("reads %s when the setting names it", (name, hex, text) => {
    expect(decodeText(Buffer.from(hex, "hex"), "a.csv", setting(name))).toBe(text);
  });

  it("names the file, the line and the remedy for text that does not decode", () => {
    const bytes = encoded(TEXT, "windows-1250");
    expect(() => decodeText(bytes, "a.yaml")).toThrow(
      "a.yaml: line 2 is not UTF-8. Save the file as UTF-8.",
    );
    expect(() => decodeText(bytes, "a.csv", setting())).toThrow(
      "a.csv: line 2 is not UTF-8. Save the file as UTF-8, or name its encoding in catalog.encoding.",
    );
  });

  it.each([
    ["UTF-16LE with no mark", encoded("sku", "utf-16le")],
    ["UTF-16BE with no mark", encoded("sku", "utf-16be")],
    ["UTF-16 that is cut short", encoded("\ufeffsku", "utf-16le").subarray(0, -1)],
    ["UTF-32LE", Buffer.from("fffe000073000000", "hex")],
    ["UTF-32BE", Buffer.from("0000feff00000073", "hex")],
    ["a zip archive", Buffer.from("504b030414000600", "hex")],
  ])("refuses %s, whatever the setting", (_, bytes) => {
    for (const value of [undefined, "windows-1252"]) {
      expect(() => decodeText(bytes, "a.csv", setting(value))).toThrow(/^a\.csv: .* as UTF-8/);
    }
  });

  it.each(["utf-32", "iso-2022-kr"])("refuses the setting %s", (name) => {
    expect(() => decodeText(Buffer.from("sku"), "a.csv", setting(name))).toThrow(
      `a.csv: catalog.encoding is "${name}", which is not a known encoding`,
    );
  });
});
