import { expect, it } from "vitest";
import { jsonIn } from "../../src/lib/json.js";
import { parseJson } from "../../src/server/shared/request.js";

const nested = (depth: number, inner = "") => "[".repeat(depth) + inner + "]".repeat(depth);

it.each([
  ["32 levels", nested(31, "{}"), true],
  ["33 levels", nested(32, "{}"), false],
  ["many siblings", nested(1, Array(99).fill("{}").join()), true],
  ["brackets in a string", JSON.stringify([`é"${"[".repeat(99)}`]), true],
  ["depth after an escaped backslash", `["\\\\",${nested(32)}]`, false],
  ["depth under a key that is given again", `{"a":${nested(32)},"a":1}`, false],
])("a request and an answer have the same limit: %s", (_, text, isRead) => {
  expect(parseJson(new TextEncoder().encode(text)).ok).toBe(isRead);
  expect(jsonIn(text) !== undefined).toBe(isRead);
});
