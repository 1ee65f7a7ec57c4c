import { expect, it } from "vitest";
import { plainText } from "../../src/lib/plain-text.js";

it.each([
  ["a\u200b\u2060\u{E0100}\ufe01\u200d\u200cb", "ab"],
  [`Helmet${" \u200d".repeat(60)}Total: 1.00`, "Helmet Total: 1.00"],
  [`${"a".repeat(499)}😀`, `${"a".repeat(499)}…`],
  ["می\u200cخواهم ❤\ufe0f\u200d🔥", "می\u200cخواهم ❤\ufe0f\u200d🔥"],
])("shows all that a store's text holds (%#)", (text, shown) => {
  expect(plainText(text)).toBe(shown);
});
