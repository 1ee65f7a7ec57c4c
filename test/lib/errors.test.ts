import { expect, test } from "vitest";
import { errorCode, rootCause } from "../../src/lib/errors.js";

test("a failed fetch is explained even if its host has several addresses", () => {
  const refusals = ["::1", "127.0.0.1"].map((host) => new Error(`connect ECONNREFUSED ${host}`));
  const failure = new TypeError("fetch failed", { cause: new AggregateError(refusals) });
  expect(rootCause(failure)).toBe("connect ECONNREFUSED ::1");
});

test("an error with no usable cause speaks for itself", () => {
  expect(rootCause(new Error("timed out"))).toBe("timed out");
  expect(rootCause(new Error("timed out", { cause: new Error() }))).toBe("timed out");
  expect(rootCause("thrown text")).toBe("thrown text");
});

test("whatever is thrown has a code, which may be empty", () => {
  const missing = Object.assign(new Error("gone"), { code: "ENOENT" });
  expect([missing, new Error("plain"), undefined].map(errorCode)).toEqual(["ENOENT", "", ""]);
});
